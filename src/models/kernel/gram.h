/* The kernel matrix, as its users see it: fill in a batch of rows for a stretch of columns.
 * A value never depends on the batch or the stretch that it was computed in. */
#ifndef CLEAVE_MODELS_KERNEL_GRAM_H
#define CLEAVE_MODELS_KERNEL_GRAM_H

#include "models/kernel/inverted.h"
#include "models/kernel/points.h"

enum {
    BATCH_ROWS = 120,
    MAX_STRETCH = 256,
    /* Rows of scratch space lie this many values apart, so that they do not share cache sets. */
    STRETCH_STRIDE = MAX_STRETCH + 16,
};

/* Products of all pairs of some points, which serve every gamma of a sweep. */
typedef struct Products {
    float *values;
    size_t stride;
} Products;

typedef struct Gram {
    Kernel kernel;
    const Points *points;     /* NULL for a precomputed kernel */
    const Products *products; /* of those points, or NULL */
    const double *table;      /* a precomputed kernel's values */
    size_t row_step, column_step;
} Gram;

/* Start from {0}. Loading again reuses the memory. */
typedef struct Batch {
    size_t count;
    uint32_t ids[BATCH_ROWS];
    double norms[BATCH_ROWS];
    Workspace words; /* or terms, if the points are thin */
    uint32_t term_starts[BATCH_ROWS + 1];
    InvertedIndex rare;
} Batch;

typedef struct Columns {
    size_t count;
    const uint32_t *ids; /* borrowed */
    Workspace panels, norms;
} Columns;

static inline Format gram_format(const Gram *gram)
{
    return gram->points ? gram->points->format : FORMAT_DOUBLE;
}

/* About how many operations one value costs. */
double gram_cost(const Gram *gram);

/* How many columns to take at a time, so that their panels stay in the second cache. */
size_t gram_stretch(const Gram *gram);

/* About how far rounding moves the values in a row. Not finite if they overflow. */
double gram_error(const Gram *gram, uint32_t id);

/* Single-precision values with a larger error than this must not even be computed. */
#define USELESS_ERROR 1e-2

Status batch_load(Batch *batch, const Gram *gram, const uint32_t *ids, size_t count);
void batch_release(Batch *batch);

Status columns_load(Columns *columns, const Gram *gram, const uint32_t *ids, size_t count);
void columns_release(Columns *columns);

/* out[i][j] = K(batch row i, column first + j). `gram` is that of the columns. `first` and `width`
 * are multiples of GRAM_ALIGNMENT, and the padding past the last column gets finite values. */
void gram_fill(const Gram *gram, const Batch *batch, const Columns *columns, size_t first,
               size_t width, void *const *out);

#endif
