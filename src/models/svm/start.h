/* Where the solver starts. Its steps keep each group's sum, so the first point must be feasible:
 * within the bounds, and with the right sums. A start near an earlier solution is a warm start,
 * also called alpha seeding (DeCoste and Wagstaff 2000). */
#ifndef CLEAVE_MODELS_SVM_START_H
#define CLEAVE_MODELS_SVM_START_H

#include "models/svm/problem.h"

/* A solution as it stood in the solver, from which a larger C can start without a kernel row. */
typedef struct SavedSolution {
    double cost; /* its C; 0 if nothing is saved */
    bool in_double;
    Workspace values; /* β, then the gradient */
} SavedSolution;

/* Sets up the problem's dual, and starts it from the saved solution, else from a guess at the
 * members' coefficients, else afresh. Either may be NULL. */
Status start_solver(DualSolver *solver, const SvmProblem *problem, const SavedSolution *saved,
                    const double *guess, Error *error);

Status start_save(SavedSolution *saved, const DualSolver *solver, const SvmProblem *problem);

/* Makes the solver's spare values feasible and moves there. If no values would be, it moves as near
 * as it can and gives false. A failure is left in `state.status`. */
bool start_at_feasible(DualSolver *solver, const SvmOptions *options);

#endif
