/* From decision values to probabilities. */
#ifndef CLEAVE_MODELS_SVM_PROBABILITY_H
#define CLEAVE_MODELS_SVM_PROBABILITY_H

#include "models/svm/machine.h"

/* The first class's probability is 1 / (1 + exp(slope * value + offset)). */
typedef struct Sigmoid {
    double slope, offset;
} Sigmoid;

/* Platt's scaling, given a value for each member. */
Sigmoid sigmoid_fit(const SvmProblem *problem, const double *values);

/* Platt's scaling of a solved machine, on cross-validated values. It moves the solver. */
Status sigmoid_calibrate(Sigmoid *sigmoid, DualSolver *solver, const SvmProblem *problem,
                         const Machine *machine, uint64_t stream);

/* Couples each pair's estimate into one distribution: method 2 of Wu, Lin and Weng (2004).
 * It visits the classes in `order` (NULL: ascending), which sways the third decimal place. The
 * values lie `step` apart, and `scratch` has room for classes * (classes + 1) numbers. */
void couple_pairs(double *probabilities, size_t classes, const uint32_t *order,
                  const Sigmoid *sigmoids, const double *values, size_t step, double *scratch);

#endif
