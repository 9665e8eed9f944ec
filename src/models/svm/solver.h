/* Solves the dual of dual.h, by the rounds of decomposition.h, until its gap is within a tolerance
 * even after allowing for rounding.
 *
 * β and the gradient are always doubles, but kernel values start as floats, which are twice as
 * fast. Before each round the solver estimates the error that those put into the gradient. It
 * claims convergence only if the gap plus that error is within the tolerance. If the error is too
 * large for that, it recomputes the gradient from double-precision kernel values and goes on with
 * those. */
#ifndef CLEAVE_MODELS_SVM_SOLVER_H
#define CLEAVE_MODELS_SVM_SOLVER_H

#include "models/kernel/kernel_data.h"
#include "models/svm/decomposition.h"

/* From best to worst. */
typedef enum Outcome {
    OUTCOME_CONVERGED,
    OUTCOME_STOPPED, /* by the run */
    OUTCOME_STEP_LIMIT,
    OUTCOME_IMPRECISE, /* even double precision cannot resolve the tolerance */
    OUTCOME_NO_MARGIN, /* the classes' hulls meet */
} Outcome;

/* Start from {0}. It keeps its memory from one problem to the next. */
typedef struct DualSolver {
    const KernelData *data;
    Kernel kernel;
    size_t cache_bytes;
    size_t max_steps; /* 0 for the usual limit */
    Run *run;
    bool reports;            /* whether it may call the run's listener */
    bool same_kernel_matrix; /* as in its last problem, whose cached rows then serve again */

    Subproblem top; /* the whole problem */
    Decomposition state;
    bool in_double;
    uint32_t *rows;       /* of the data, for each variable; the caller fills it in */
    double *linear;       /* p; the caller fills this in too */
    double *errors;       /* of each variable's kernel values */
    double largest_error; /* infinite if the kernel overflows */
    double *spare;        /* room for a value per variable */

    double *old_gradient; /* kept while a more precise one is summed */
    RowSource source;
    Points double_points;
    Workspace arrays, cache;
} DualSolver;

/* A problem is set up in three steps: resize; fill in `rows`, `linear` and the dual's bounds and
 * groups; begin. Every variable then stands at zero. */
Status solver_resize(DualSolver *solver, size_t count, int groups, double epsilon);
Status solver_begin(DualSolver *solver, bool in_double);

/* Stands at a point whose gradient is known, or goes back to it. The bounds may have changed. */
void solver_jump(DualSolver *solver, const double *beta, const double *gradient);

/* Goes on from where it stands. A failure is left in `state.status`. */
Outcome solver_run(DualSolver *solver, double tolerance);

/* β'Kβ, which is ‖w‖². */
double solver_squared_norm(const DualSolver *solver);

/* The objective of dual.h. */
double solver_dual_value(const DualSolver *solver);

void solver_release(DualSolver *solver);

#endif
