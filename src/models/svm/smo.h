/* Sequential minimal optimisation (Platt 1998), on a problem whose whole kernel matrix is at hand.
 */
#ifndef CLEAVE_MODELS_SVM_SMO_H
#define CLEAVE_MODELS_SVM_SMO_H

#include "models/svm/dual.h"

enum { SMO_MAX_VARIABLES = 320 };

static inline double smo_entry(const void *row, size_t j, bool in_double)
{
    return in_double ? ((const double *)row)[j] : ((const float *)row)[j];
}

/* Moves pairs of variables until the gap is within `target`, `limit` steps are done, or a step is
 * too small to register. The rows hold doubles if `in_double`, else floats. Returns the steps
 * taken. */
size_t smo_optimise(Dual *dual, void *const *rows, bool in_double, double target, size_t limit);

#endif
