/* The proximal Newton method, for the L1 penalty (Yuan, Ho and Lin 2012, "An improved GLMNET for
 * L1-regularized logistic regression").
 *
 * An iteration replaces the loss, but not the penalty, by a quadratic with
 *
 *     gradient  g = -sum of c[i] a[i] x[i]        Hessian  H = sum of c[i] h[i] x[i] x[i]'
 *
 * in the terms of newton.h. lasso.h finds the step d to that problem's minimum, and the step is
 * halved until P falls by a fair share of what was promised.
 *
 * The dual problem maximises the first sum of D(a) in loss.h, subject to |g[j]| <= 1 for every j.
 * Dividing the a[i] by the largest |g[j]| makes them feasible, which gives the duality gap. */
#ifndef CLEAVE_MODELS_LINEAR_PROXIMAL_NEWTON_H
#define CLEAVE_MODELS_LINEAR_PROXIMAL_NEWTON_H

#include "models/linear/lasso.h"
#include "models/linear/row_sums.h"

typedef struct ProximalNewton {
    RowSums sums;
    Lasso lasso;
    double *gradient, *direction;
    double *changes; /* d . x[i] */
    double *factors; /* one for each row; the same memory, between line searches */
    double primal;   /* P(plane) */
} ProximalNewton;

/* Starts from the fit's plane and values. */
void proximal_newton_begin(ProximalNewton *newton, PlaneFit *fit);

void proximal_newton_round(ProximalNewton *newton, PlaneFit *fit);

#endif
