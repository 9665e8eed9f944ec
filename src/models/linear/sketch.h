/* Dense rows rounded to 16 bits. Sums over many rows wait on memory, and this is a quarter of it.
 * The sketch only steers a fit: objectives and the final gap come from the rows themselves. */
#ifndef CLEAVE_MODELS_LINEAR_SKETCH_H
#define CLEAVE_MODELS_LINEAR_SKETCH_H

#include "base/memory.h"
#include "data/matrix.h"

typedef struct Sketch {
    size_t cols;
    size_t words;   /* in a row; 0 if there is no sketch */
    int32_t *codes; /* as simd/linear.h lays them out */
    double *units;  /* what a code of 1 stands for, in each row */
    double error;   /* no row is further from its sketch than this many of its units */
} Sketch;

/* Empty unless x is large and dense enough to gain. Check arena->failed afterwards. */
Sketch sketch_new(const Matrix *x, Arena *arena);

/* As plane_add_rows(). `scratch` holds 4 * words floats. */
void sketch_add_rows(const Sketch *self, double *plane, const uint32_t *rows, const double *factors,
                     size_t count, const double *along, float *scratch);

#endif
