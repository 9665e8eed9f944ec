#include "models/linear/solver.h"

#include "simd/linear.h"

#include <string.h>

/* A fit has stalled after this many rounds that do not take a tenth off the gap. */
enum { PATIENCE = 200 };

/* With a small C nearly all of the objective is what zeros would score, and any plane is within
 * the tolerance. So the gap must also be small beside the gain over zeros, down to this share. */
#define LEAST_GAIN 1e-6

double solver_goal(const Solver *solver, double objective)
{
    double gain = larger(solver->at_zero - objective, LEAST_GAIN * objective);
    return solver->tolerance * smaller(gain, objective);
}

double solver_objective(const Solver *solver)
{
    const Loss loss = solver->loss;
    double sum = 0;
    for (size_t i = 0; i < solver->x->rows; i++)
        sum += row_cost(&loss, i) * row_loss(&loss, row_interval(&loss, i), solver->values[i]);
    return sum + linear_kernels()->dot(solver->plane, solver->plane, solver->x->cols + 1) / 2;
}

bool solver_record(Solver *solver, double objective, double gap)
{
    if (!isfinite(objective)) {
        solver->phase = PHASE_OVERFLOWED;
        return false;
    }
    if (objective <= solver->upper) {
        solver->upper = objective;
        memcpy(solver->best, solver->plane, (solver->x->cols + 1) * sizeof(double));
    }
    /* The margin covers rounding, which is all that is left when both numbers are huge. */
    solver->lower = larger(objective - gap * (1 + 1e-6), solver->lower);
    if (solver->upper - solver->lower < 0.9 * solver->gap_then) {
        solver->gap_then = solver->upper - solver->lower;
        solver->last_gain = solver->rounds;
    }
    if (solver->upper - solver->lower <= solver_goal(solver, solver->upper))
        solver->phase = PHASE_CONVERGED;
    else if (solver->phase == PHASE_NEWTON && solver->rounds > solver->last_gain + PATIENCE)
        solver->phase = solver_gap(solver) <= solver->tolerance ? PHASE_CONVERGED : PHASE_STALLED;
    return solver_is_running(solver);
}
