/* Sequential minimal optimisation (Platt 1998) on a dual whose whole kernel matrix is at hand. Each
 * step chooses a pair by the second-order rule of Fan, Chen and Lin (2005), and solves for it:
 *
 *   1. i is the variable with the lowest slope among those that can rise.
 *   2. Raising β_i and lowering β_j by t changes the objective by −bt + ½at², where b is j's slope
 *      less i's and the curvature a is K_ii + K_jj − 2K_ij. That is least at t = b/a, where it is
 *      −b²/2a. So j is the variable with the largest b²/a among those that can fall and have b > 0.
 *   3. The pair moves by t = b/a, or less if a bound comes first.
 *   4. The gradient gains t (K_i − K_j), where K_i is row i. The same pass finds the next i. */
#ifndef CLEAVE_MODELS_SVM_SMO_H
#define CLEAVE_MODELS_SVM_SMO_H

#include "models/svm/dual.h"

/* Moves pairs of variables until the gap is within `target`, `limit` steps are done, or a step is
 * too small to register. The rows hold doubles if `in_double`, else floats. Returns the steps
 * taken. */
size_t smo_optimise(Dual *dual, void *const *rows, bool in_double, double target, size_t limit);

#endif
