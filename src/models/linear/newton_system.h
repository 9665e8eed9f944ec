/* Solves Newton's equations H d = -g roughly, where H = I + sum of weights[k] x[k] x[k]'.
 *
 * The method is preconditioned conjugate gradients, which needs only products of H with vectors. It
 * is written as limited-memory BFGS with exact steps (Nocedal 1980, "Updating quasi-Newton matrices
 * with limited storage"). On a quadratic the two take the same steps, but this form withstands
 * rounding better, and the directions that it remembers also speed the next system, whose H is
 * similar (Morales and Nocedal 2000).
 *
 * The preconditioner is at first a diagonal, which for tall sparse data is that of the centred
 * rows. Whenever the iterations have cost as much as a Cholesky factor of H would, it becomes that
 * factor, which copes with columns of any scale. */
#ifndef CLEAVE_MODELS_LINEAR_NEWTON_SYSTEM_H
#define CLEAVE_MODELS_LINEAR_NEWTON_SYSTEM_H

#include "models/linear/cholesky.h"
#include "models/linear/row_sums.h"

/* A factor that takes under a millisecond is made for every system, whose solution is then exact.
 */
#define TRIVIAL_CYCLES 1e6

typedef struct NewtonSystem {
    const RowSums *sums;
    Arena *arena;
    size_t width;
    double *residual;        /* -g - H d */
    double *preconditioned;  /* an estimate of the inverse of H times the residual */
    double *mean, *diagonal; /* of the preconditioner, in one array */
    Cholesky factor;         /* empty until one has paid */
    double cycles_spent;     /* on iterations since the last factor */

    /* A ring of the latest pairs (s, y = H s), scaled so that s . y = 1. */
    double *s, *y;
    size_t slots;
    size_t pairs; /* made since the last factor */
} NewtonSystem;

/* The most that one system will allocate. */
size_t newton_system_bytes(const Matrix *x);

/* Check arena->failed after this, and after each solve. */
NewtonSystem newton_system_new(const RowSums *sums, Arena *arena);

/* Returns the decrease that the quadratic model g . d + d . H d / 2 promises. It iterates until
 * that grows slowly, which can mislead on badly scaled data, so a thorough solve also waits for a
 * small residual. */
double newton_system_solve(NewtonSystem *system, WeightedRows list, const double *gradient,
                           bool thorough, double *direction);

#endif
