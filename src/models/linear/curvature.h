/* Newton's equations (I + sum of weights[k] r r') d = -g, where r is a listed row with its 1.
 *
 * Conjugate gradients solve them. The preconditioner starts as the diagonal, and becomes a Cholesky
 * factor, of a sample of the rows or of all, whenever the iterations have cost as much as one. */
#ifndef CLEAVE_MODELS_LINEAR_CURVATURE_H
#define CLEAVE_MODELS_LINEAR_CURVATURE_H

#include "models/linear/cholesky.h"

typedef struct WeightedRows {
    const uint32_t *rows;
    const double *weights;
    size_t count;
} WeightedRows;

typedef struct Curvature {
    const Matrix *x;
    Monitor *monitor;
    Arena *arena;
    size_t parts;     /* into which a sum over rows is cut, whatever the thread count */
    double *partials; /* a vector for each part but the first */
    double *residual, *search, *product, *diagonal;
    Cholesky factor; /* empty until one has paid */
    double spent;    /* cycles, roughly, on iterations since the preconditioner was made */
} Curvature;

/* Rough cycles for a pass that reads and adds each of `rows` rows, and for a factor of them.
 * The latter is infinite if there are too many features. */
double pass_cycles(const Matrix *x, size_t rows);
double factor_cycles(const Matrix *x, size_t rows);

/* The most that one solver will allocate. */
size_t curvature_bytes(const Matrix *x);

/* Check arena->failed after this, and after each solve. */
Curvature curvature_new(const Matrix *x, bool threaded, Monitor *monitor, Arena *arena);

/* result = start + sum of weights[k] r */
void curvature_add_rows(Curvature *self, WeightedRows list, const double *start, double *result);

/* Goes on until an iteration adds little to the model's decrease, and gives that decrease. */
double curvature_solve(Curvature *self, WeightedRows list, const double *gradient,
                       double *direction);

#endif
