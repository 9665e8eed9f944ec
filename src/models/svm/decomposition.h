/* Solves the dual by descending into subproblems, each the same problem on fewer variables.
 *
 * While most variables are in play, a round picks a working set of the worst violators and gives it
 * to SMO. Once most are pressed against a bound, the rest become a subproblem with short rows of
 * its own: this is shrinking, and it nests. Either way, only the variables that end up changed cost
 * their parent a full row. */
#ifndef CLEAVE_MODELS_SVM_DECOMPOSITION_H
#define CLEAVE_MODELS_SVM_DECOMPOSITION_H

#include "models/svm/rows.h"
#include "models/svm/selection.h"

/* Start from {0}. A level keeps its memory and its child from one problem to the next. */
typedef struct Subproblem {
    Dual dual;
    KernelRows rows;
    WorkingSet working_set;
    Workspace scratch;
    struct Subproblem *child;
} Subproblem;

typedef struct Decomposition {
    Run *run;
    size_t steps, step_limit; /* of SMO */
    size_t last_newton;
    size_t next_report; /* in steps; SIZE_MAX for never */
    bool stalled;       /* a round changed nothing */
    Status status;
} Decomposition;

/* Whether it may go on: no failure, stall, limit or request to stop. */
bool descent_is_live(const Decomposition *descent);

/* One round toward a gap of `target`, given the present gap and slopes. */
void descend(Decomposition *descent, Subproblem *level, double target, double gap,
             const Slopes slopes[MAX_GROUPS]);

/* Sets the variables at `positions` (NULL: the first `count`), and updates the gradient. */
Status subproblem_move(Subproblem *level, const uint32_t *positions, const double *values,
                       size_t count);

void subproblem_release(Subproblem *level);

#endif
