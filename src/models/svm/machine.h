/* Takes a started problem to its solution, and reads a machine off it: one function
 * f(x) = Σ coefficient · K(row, x) − ρ, where ρ is minus the bias b. */
#ifndef CLEAVE_MODELS_SVM_MACHINE_H
#define CLEAVE_MODELS_SVM_MACHINE_H

#include "models/svm/problem.h"

typedef struct Machine {
    Outcome outcome;
    bool approximate; /* if so, it has no objective, primal, gap or spread */
    size_t steps;
    double objective; /* the minimum of dual.h, which is minus the textbook's dual value */
    double primal;    /* the primal's value at this w and b */
    double gap, rho;
    double squared_norm; /* ‖w‖² */
    double spread;       /* of f over the members: the largest value less the smallest */
    double scale;        /* from the solver's variables to the coefficients */
    double bound;        /* of |coefficient| at weight 1 */
    double epsilon;      /* the tube's half-width, which ν-SVR finds for itself */
} Machine;

/* Runs the solver. Writes a coefficient for each member. */
Status machine_solve(DualSolver *solver, const SvmProblem *problem, Machine *machine,
                     double *coefficients);

/* For a classifier that has been solved: solves it again without the members of one fold, and
 * writes their decision values. The solver stays at that solution. */
Status machine_hold_out(DualSolver *solver, const SvmProblem *problem, const Machine *machine,
                        const uint8_t *folds, int fold, double *values);

#endif
