/* Dual coordinate descent with shrinking (Hsieh, Chang, Lin, Keerthi and Sundararajan 2008, "A dual
 * coordinate descent method for large-scale linear SVM"; for regression, Ho and Lin 2012).
 *
 * It maximises D(a) of loss.h over one a[i] at a time, in random order, and keeps the plane equal
 * to u = sum of c[i] a[i] x[i]. A step therefore reads only its own row. Shrinking sets aside the
 * rows whose a[i] seems sure to stay where it is, and each round looks at all of them again. */
#ifndef CLEAVE_MODELS_LINEAR_COORDINATE_DESCENT_H
#define CLEAVE_MODELS_LINEAR_COORDINATE_DESCENT_H

#include "base/random.h"
#include "models/linear/plane_fit.h"

typedef struct CoordinateDescent {
    Random random;
    size_t active;    /* rows in the fit's list: those that shrinking has left */
    double violation; /* the largest projected gradient in the last epoch */
    double budget;    /* rows that it may still visit */
} CoordinateDescent;

/* Starts from the fit's duals, and replaces its plane. */
CoordinateDescent coordinate_descent_begin(PlaneFit *fit, Random random);

/* Returns false, with the fit's values up to date, if the method is too slow for these rows. */
bool coordinate_descent_round(CoordinateDescent *descent, PlaneFit *fit);

#endif
