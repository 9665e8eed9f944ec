/* The kernel (Gram) matrix K, as its users see it: fill in a batch of rows for a block of columns.
 * A value never depends on the batch or the block that it was computed in.
 *
 * A value is made in up to three stages. The tile multiplies the frequent features of the two rows,
 * an inverted index adds the rare ones (see encoding.h), and the kernel's formula is applied. */
#ifndef CLEAVE_MODELS_KERNEL_GRAM_H
#define CLEAVE_MODELS_KERNEL_GRAM_H

#include "models/kernel/inverted.h"
#include "models/kernel/points.h"

/* Rough costs, where a multiplication in the tile is 1: the kernel's formula, a rare non-zero,
 * moving one word into a panel, and gathering one value from a cached row. Doubles fill half as
 * many lanes, and need longer series. */
enum {
    FUNCTION_COST = 16,
    RARE_ENTRY_COST = 4,
    PACK_COST = 4,
    DOUBLE_COST_FACTOR = 3,
    GATHER_COST = 40
};

/* Products of all pairs of some points, which serve every gamma of a sweep. */
typedef struct Products {
    float *values;
    size_t stride;
    uint32_t *places; /* each point's row and column */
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
    Workspace words; /* or terms, if the tile skips zeros */
    uint32_t term_starts[BATCH_ROWS + 1];
    Matrix rare_rows; /* the points' own, borrowed */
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

/* Whether a value is computed sooner than it is picked out of a long row in the last-level cache.
 */
bool gram_is_cheaper_than_gathering(const Gram *gram);

/* How many columns to take at a time, so that their panels stay in the second cache. */
size_t gram_block_width(const Gram *gram);

/* What the width of a block must be a multiple of. It divides GRAM_ALIGNMENT. */
size_t gram_width_step(const Gram *gram);

/* About how far rounding moves the values in a row. Not finite if they overflow. */
double gram_error(const Gram *gram, uint32_t id);

/* Single-precision values with a larger error than this must not even be computed: the exponent of
 * an RBF kernel is then wrong by so much that the estimate itself fails. */
#define USELESS_ERROR 1e-2

/* Whether rounding leaves two digits of the differences between the values. It does not in single
 * precision if, say, γ is so small that they are all nearly 1. */
bool gram_resolves_spread(const Gram *gram);

Status batch_load(Batch *batch, const Gram *gram, const uint32_t *ids, size_t count);
void batch_release(Batch *batch);

Status columns_load(Columns *columns, const Gram *gram, const uint32_t *ids, size_t count);
void columns_release(Columns *columns);

/* out[i][j] = K(batch row i, column first + j). `gram` is that of the columns. `first` is a
 * multiple of GRAM_ALIGNMENT, and each out[i] has room for one. `width` is a multiple of
 * gram_width_step(), and the padding past the last column gets finite values. */
void gram_fill(const Gram *gram, const Batch *batch, const Columns *columns, size_t first,
               size_t width, void *const *out);

#endif
