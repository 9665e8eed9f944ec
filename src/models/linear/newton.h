/* Newton's method on the primal, with a line search (Keerthi and DeCoste 2005, "A modified finite
 * Newton method for fast solution of large scale linear SVMs").
 *
 * Let a[i](v) be minus the slope of row i's loss at the value v, and h[i](v) its curvature there.
 *
 *     gradient  g = w - sum of c[i] a[i] x[i]        Hessian  H = I + sum of c[i] h[i] x[i] x[i]'
 *
 * An iteration solves H d = -g roughly, and moves w along d to the lowest point. The a[i] serve as
 * dual variables too, and then the term |w - u|^2 / 2 of the duality gap is |g|^2 / 2.
 *
 * The hinge has a corner and no curvature. The augmented Lagrangian method (Yan and Li 2020, "An
 * efficient augmented Lagrangian method for support vector machine") rounds the corner off over a
 * width `smoothing`, by taking a[i](v) = proximal_dual(v, multiplier[i], smoothing). Whenever this
 * smooth subproblem is nearly solved, the multipliers become the a[i]. The subproblems' solutions
 * tend to the hinge's own optimum, even if the smoothing does not tend to 0. The multipliers are
 * kept in the fit's `duals`.
 *
 * The logistic loss needs no smoothing (Lin, Weng and Keerthi 2008, "Trust region Newton method for
 * large-scale logistic regression"). Its a[i](v) are costly, so `duals` keeps those instead. */
#ifndef CLEAVE_MODELS_LINEAR_NEWTON_H
#define CLEAVE_MODELS_LINEAR_NEWTON_H

#include "models/linear/newton_system.h"
#include "models/linear/plane_fit.h"

typedef struct PrimalNewton {
    RowSums sums;
    NewtonSystem system;
    double *gradient, *direction;
    double *changes;    /* d . x[i] */
    double *factors;    /* one for each listed row; the same memory, between line searches */
    double decrease;    /* of the objective, as the last direction promised it */
    double smoothing;   /* 0 for a smooth loss, unless a squared hinge proves hard */
    size_t inner_steps; /* in the present subproblem */
    double drift;       /* how far rounding may have moved the values since they were computed */
    bool distrustful;   /* a verification has failed, so the values are computed after every step */
    bool verifying;     /* the plane is the best one, and its values are being computed afresh */
} PrimalNewton;

/* Starts from the fit's plane, values and duals. */
void primal_newton_begin(PrimalNewton *newton, PlaneFit *fit);

void primal_newton_round(PrimalNewton *newton, PlaneFit *fit);

#endif
