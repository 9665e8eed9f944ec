/* A symmetric matrix that is built from outer products, and then factored in place. */
#ifndef CLEAVE_MODELS_LINEAR_CHOLESKY_H
#define CLEAVE_MODELS_LINEAR_CHOLESKY_H

#include "base/memory.h"
#include "base/run.h"
#include "data/matrix.h"

typedef struct Cholesky {
    size_t size, stride;
    double *upper;  /* row by row; what lies below the diagonal means nothing */
    double *strips; /* a few rows, packed for the tile */
} Cholesky;

/* Check arena->failed afterwards. */
Cholesky cholesky_new(Arena *arena, size_t size);

/* Factors I + the sum of weights[k] r r', where r is row rows[k] of x with its 1, and k goes up to
 * `count` in steps of `every`, each standing for that many. Stopped early, it leaves nonsense. */
void cholesky_factor(Cholesky *self, const Matrix *x, const uint32_t *rows, const double *weights,
                     size_t count, size_t every, Run *run);

/* Replaces the vector by the matrix's inverse times it. */
void cholesky_solve(const Cholesky *self, double *vector);

#endif
