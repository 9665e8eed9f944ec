/* Minimises the dual of dual.h over its free variables, by an active-set Newton method (Nocedal and
 * Wright 2006, section 16.5; for SVMs, Scheinberg 2006).
 *
 * A large C makes the free variables' kernel matrix ill conditioned, and SMO then zigzags for
 * millions of steps. But while no variable meets a bound the objective is quadratic, so the Newton
 * direction −K⁻¹g, restricted to keep the groups' sums, leads to its minimum in one step. If a
 * bound comes first, that variable is fixed there, K⁻¹ is updated to leave it out, and the step
 * repeats. */
#ifndef CLEAVE_MODELS_SVM_NEWTON_H
#define CLEAVE_MODELS_SVM_NEWTON_H

#include "models/svm/dual.h"
#include "models/svm/rows.h"

/* About how many SMO steps on `scanned` variables take as long as newton_solve() on `count`.
 * SIZE_MAX if that is too many for it. */
size_t newton_cost(size_t count, size_t scanned);

/* Minimises over variables that are all free, fixing each that meets a bound on the way. Every row
 * must have been fetched. */
Status newton_solve(Dual *dual, const KernelRows *rows, Workspace *workspace);

#endif
