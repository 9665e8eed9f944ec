/* A large C makes the free variables' kernel matrix ill conditioned, and SMO then zigzags for
 * millions of steps. Newton's method crosses the same valley in one. */
#ifndef CLEAVE_MODELS_SVM_NEWTON_H
#define CLEAVE_MODELS_SVM_NEWTON_H

#include "base/status.h"
#include "models/svm/dual.h"

/* About how many SMO steps on this problem take as long as newton_solve() would. */
size_t newton_cost(const Dual *dual);

/* Minimises over the free variables, fixing each that meets a bound on the way, and writes a value
 * for every variable. The rows are as for smo_optimise(), and `error` is their rounding error. */
Status newton_solve(double *values, const Dual *dual, void *const *rows, bool wide, double error,
                    Workspace *workspace);

#endif
