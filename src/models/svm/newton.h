/* A large C makes the free variables' kernel matrix ill conditioned, and SMO then zigzags for
 * millions of steps. Newton's method crosses the same valley in one. */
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
