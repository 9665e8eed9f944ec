/* Linear SVMs and SVR: LIBLINEAR's problems (Fan, Chang, Hsieh, Wang and Lin 2008), as one.
 *
 *     minimise  |w|^2 / 2 + sum of c[i] miss[i]^p,   p = 1 or 2
 *
 * w includes the bias, c[i] is C times the row's weight, and miss[i] is how far f(x[i]) lies
 * outside the row's interval: from 1 up for a positive row, from -1 down for a negative one, and
 * y +- epsilon in regression. A fit has converged when the duality gap proves it. */
#ifndef CLEAVE_MODELS_LINEAR_LINEAR_H
#define CLEAVE_MODELS_LINEAR_LINEAR_H

#include "base/run.h"
#include "models/examples.h"

typedef struct LinearSettings {
    double cost; /* C */
    double epsilon;
    bool squared;
    double tolerance; /* for the gap, as a share of the objective */
    uint64_t seed;
} LinearSettings;

/* A start, which the fit replaces with its answer. */
typedef struct LinearState {
    Matrix *planes;
    Matrix *duals; /* NULL, or planes x rows: each multiplier over its c[i] */
} LinearState;

typedef struct LinearOutcome {
    bool converged;
    size_t iterations; /* rounds */
    double objective;  /* summed over the planes */
    double gap;        /* the largest, as a share of its plane's objective */
} LinearOutcome;

Status linear_train(const Examples *examples, const LinearSettings *settings, LinearState state,
                    Run *run, LinearOutcome *outcome, Error *error);

#endif
