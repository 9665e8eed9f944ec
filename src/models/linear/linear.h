/* Linear SVMs, logistic regression and linear support vector regression.
 *
 * Problem. LIBLINEAR's problems (Fan, Chang, Hsieh, Wang and Lin 2008,
 * "LIBLINEAR: a library for large linear classification"), written as one:
 *
 *     minimise  P(w) = |w|^2 / 2 + sum of c[i] slack[i]^p,    p = 1 (hinge) or 2 (squared hinge)
 *
 * Each row x[i] ends in a feature of 1, so that w includes the bias. c[i] is C times the row's
 * weight. slack[i] is how far the row's value w . x[i] lies outside its interval: from 1 up for a
 * positive row, from -1 down for a negative one, and y[i] +- epsilon in regression. With more than
 * two classes there is one such problem, and so one plane w, for each class against the rest.
 *
 * A classifier may take the logistic loss log(1 + exp(-y[i] w . x[i])) in place of slack[i]^p. With
 * that or the squared hinge, it may take the L1 penalty, the sum of |w[j]|, in place of |w|^2 / 2.
 *
 * Method. A proximal Newton method for the L1 penalty, dual coordinate descent for a hinge on wide
 * data, and Newton's method for the rest. Each ends when the duality gap proves that P is within
 * the tolerance of its minimum.
 *
 *     loss.h                  one row's loss, its dual variable and its part of the gap
 *     plane_fit.h             the state of one plane, and the stopping rule
 *     coordinate_descent.h    dual coordinate descent
 *     newton.h                Newton's method, which gets its directions from newton_system.h
 *     proximal_newton.h       the method for the L1 penalty, which gets them from lasso.h
 *     linear.c                chooses the method, and takes the planes through their rounds */
#ifndef CLEAVE_MODELS_LINEAR_LINEAR_H
#define CLEAVE_MODELS_LINEAR_LINEAR_H

#include "base/run.h"
#include "models/examples.h"
#include "models/linear/loss.h"

typedef struct LinearSettings {
    double cost; /* C */
    double epsilon;
    LossKind loss;
    bool l1;
    double tolerance; /* for the gap, as a share of the objective */
    uint64_t seed;
} LinearSettings;

/* A start, which the fit replaces with its answer. */
typedef struct LinearState {
    Matrix *planes;
    Matrix *duals; /* NULL, or planes x rows: the a[i] of loss.h */
} LinearState;

typedef struct LinearOutcome {
    bool converged;
    size_t iterations; /* rounds */
    double objective;  /* summed over the planes */
    double gap;        /* the largest, as a share of its plane's objective */
} LinearOutcome;

LinearLoss loss_of_plane(const Examples *examples, const LinearSettings *settings, size_t index);

Status linear_train(const Examples *examples, const LinearSettings *settings, LinearState state,
                    Run *run, LinearOutcome *outcome, Error *error);

#endif
