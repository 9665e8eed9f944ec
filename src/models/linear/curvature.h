/* Newton's equations (I + sum of weights[k] r r') d = -g, where r is a listed row with its 1.
 *
 * Conjugate gradients solve them, in the form of limited-memory BFGS with exact steps, which lets
 * one system's directions speed the next. The preconditioner starts as the diagonal, and becomes a
 * Cholesky factor whenever the iterations have cost as much as one. */
#ifndef CLEAVE_MODELS_LINEAR_CURVATURE_H
#define CLEAVE_MODELS_LINEAR_CURVATURE_H

#include "models/linear/cholesky.h"
#include "models/linear/sketch.h"

/* A factor this cheap is made for every step, which is then exact. */
#define TRIVIAL_CYCLES 1e6

typedef struct WeightedRows {
    const uint32_t *rows;
    const double *weights;
    size_t count;
} WeightedRows;

typedef struct Curvature {
    const Matrix *x;
    const Sketch *sketch;
    Run *run;
    Arena *arena;
    size_t parts;     /* into which a sum over rows is cut, whatever the thread count */
    double *partials; /* a vector for each part but the first */
    float *scratch;   /* for the sketch, in each part */
    double *residual, *scaled, *diagonal;
    size_t remembered;           /* search directions since the last factor */
    size_t slots;                /* how many of the latest are kept */
    double *searches, *products; /* those, and the matrix times each; scaled so their dot is 1 */
    Cholesky factor;             /* empty until one has paid */
    double spent;    /* cycles, roughly, on iterations since the preconditioner was made */
    double decrease; /* in the objective, as the last direction promised it */
} Curvature;

/* Rough cycles for a pass that reads and adds each of `rows` rows, and for a factor of them.
 * The latter is infinite if there are too many features. */
double pass_cycles(const Matrix *x, size_t rows);
double factor_cycles(const Matrix *x, size_t rows);

/* The most that one solver will allocate. */
size_t curvature_bytes(const Matrix *x);

/* Check arena->failed after this, and after each solve. */
Curvature curvature_new(const Matrix *x, const Sketch *sketch, bool threaded, Run *run,
                        Arena *arena);

/* result = start + sum of weights[k] r. A result longer than `exact_below` may come from the
 * sketch, so this gives a bound on its true length. */
double curvature_add_rows(Curvature *self, WeightedRows list, const double *start,
                          double exact_below, double *result);

/* Goes on until an iteration adds little to the decrease. That can mislead on badly scaled data,
 * so a thorough solve also waits for a small residual. */
void curvature_solve(Curvature *self, WeightedRows list, const double *gradient, bool thorough,
                     double *direction);

#endif
