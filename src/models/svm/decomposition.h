/* Solves the dual of dual.h by decomposition (Osuna, Freund and Girosi 1997; Joachims 1999): it
 * optimises a few variables while the rest are held fixed, and repeats. Holding variables fixed
 * leaves a problem of the same form, so subproblems nest:
 *
 *     all n variables
 *       └─ the active ones          (shrinking; this can repeat)
 *            └─ a working set       (solved by SMO), or the free ones (solved by Newton's method)
 *
 * One round, on any of these, does the first that applies:
 *
 *   1. If SMO has spent as long as Newton's method would, Newton's method solves for the free
 *      variables (newton.h).
 *   2. If few enough of the variables are in a violating pair, those few become a subproblem with
 *      shorter kernel rows, which gets rounds of its own. This is shrinking.
 *   3. If the problem is small, SMO runs on all of it (smo.h).
 *   4. Otherwise the worst violators form a working set (selection.h), and SMO runs on that.
 *
 * A subproblem keeps only its own part of the gradient up to date. When it ends, each variable that
 * changed, by Δβ, adds Δβ times its kernel row to the parent's gradient. Most of a fit's time goes
 * into those rows, which are computed a batch at a time (rows.h).
 *
 * Every round takes an SMO step, or a Newton turn that SMO steps must earn again, or else sets
 * `stalled`. So the limit on steps bounds the number of rounds. */
#ifndef CLEAVE_MODELS_SVM_DECOMPOSITION_H
#define CLEAVE_MODELS_SVM_DECOMPOSITION_H

#include "models/svm/rows.h"
#include "models/svm/selection.h"

/* Start from {0}. It keeps its memory and its child from one problem to the next. */
typedef struct Subproblem {
    Dual dual;
    KernelRows rows;
    WorkingSet working_set;
    Workspace scratch;
    struct Subproblem *child;
} Subproblem;

/* The progress of one solution, which all of its subproblems share. */
typedef struct Decomposition {
    Run *run;
    size_t steps, step_limit; /* of SMO */
    size_t last_newton;       /* `steps` at the last turn of Newton's method */
    size_t next_report;       /* in steps; SIZE_MAX for never */
    bool stalled;             /* SMO could not take a step, as rounding swallowed it */
    Status status;
} Decomposition;

/* One round toward a gap of `target`, given the present, larger gap and the steepest slopes. */
void decomposition_round(Decomposition *state, Subproblem *problem, double target, double gap,
                         const Slopes slopes[MAX_GROUPS]);

/* Sets the variables at `positions` (NULL: the first `count`), and updates the gradient. */
Status subproblem_move(Subproblem *problem, const uint32_t *positions, const double *values,
                       size_t count);

void subproblem_release(Subproblem *problem);

#endif
