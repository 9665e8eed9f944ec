#include "models/svm/solver.h"

#include "base/sizes.h"

#include <string.h>

/* Single precision is believed while its error stays under this share of the tolerance. */
#define TRUSTED_SHARE 0.25
#define DRIFT_SHARE 1e-4

enum { LEAST_STEP_LIMIT = 30000000, STEPS_PER_VARIABLE = 2000, MAX_REFRESHES = 5 };

Status solver_resize(DualSolver *solver, size_t count, int groups, double epsilon)
{
    solver->descent = (Decomposition){
        .run = solver->run,
        .step_limit = LEAST_STEP_LIMIT + STEPS_PER_VARIABLE * count,
        .next_report = solver->reports ? 0 : SIZE_MAX,
    };
    double *arrays =
        workspace_reserve(&solver->arrays, count, 4 * sizeof(double) + sizeof(uint32_t));
    if (!arrays)
        return STATUS_NO_MEMORY;
    solver->linear = arrays;
    solver->errors = arrays + count;
    solver->spare = arrays + 2 * count;
    solver->rough = arrays + 3 * count;
    solver->rows = (uint32_t *)(arrays + 4 * count);
    return dual_resize(&solver->top.dual, count, groups, epsilon);
}

/* A cache is a luxury: when memory is short, the fit goes on with less. */
static MemoryBlock reserve_cache(DualSolver *solver)
{
    size_t count = solver->top.dual.count;
    size_t useful = size_product(count, (count + 64) * (solver->in_double ? 12 : 6));
    size_t bytes = size_min(solver->cache_bytes, useful);
    while (!workspace_reserve(&solver->cache, bytes, 1) && bytes > 0)
        bytes /= 2;
    return (MemoryBlock){solver->cache.data, bytes};
}

/* Points the top level at the kernel in the chosen precision. */
static Status open_kernel(DualSolver *solver)
{
    const KernelData *data = solver->data;
    size_t count = solver->top.dual.count;
    const uint32_t *ids = solver->rows;
    solver->source.run = solver->run;
    solver->source.gram = kernel_data_gram(data, &solver->kernel);
    if (solver->in_double && data->kind != KERNEL_PRECOMPUTED) {
        Status status = points_encode(&solver->double_points, &data->encoding, data->kind,
                                      FORMAT_DOUBLE, data->x, solver->rows, count);
        if (status != STATUS_OK)
            return status;
        solver->source.gram = (Gram){.kernel = solver->kernel, .points = &solver->double_points};
        uint32_t *in_order = (uint32_t *)solver->errors;
        for (size_t i = 0; i < count; i++)
            in_order[i] = (uint32_t)i;
        ids = in_order;
    }
    MemoryBlock room = reserve_cache(solver);
    Status status = room.start ? rows_open(&solver->top.rows, &solver->source, ids, count, room)
                               : STATUS_NO_MEMORY;
    solver->largest_error = 0;
    for (size_t i = 0; status == STATUS_OK && i < count; i++) {
        double error = solver->errors[i] =
            gram_error(&solver->source.gram, solver->top.rows.ids[i]);
        if (!(error <= solver->largest_error))
            solver->largest_error = error < 1e130 ? error : INFINITY;
    }
    return status;
}

static void stand_at_zero(DualSolver *solver)
{
    Dual *dual = &solver->top.dual;
    memset(dual->beta, 0, dual->count * sizeof *dual->beta);
    solver_jump(solver, dual->beta, solver->linear);
}

Status solver_begin(DualSolver *solver, bool in_double)
{
    solver->in_double = in_double || !solver->data->has_points;
    Status status = open_kernel(solver);
    if (status == STATUS_OK && !solver->in_double &&
        (solver->largest_error > USELESS_ERROR || !gram_resolves_spread(&solver->source.gram)))
        return solver_begin(solver, true);
    stand_at_zero(solver);
    return status;
}

void solver_jump(DualSolver *solver, const double *beta, const double *gradient)
{
    Dual *dual = &solver->top.dual;
    for (size_t i = 0; i < dual->count; i++) {
        dual->beta[i] = beta[i];
        dual->gradient[i] = gradient[i];
        dual_refresh(dual, i);
    }
    solver->top.working_set.count = 0;
}

/* Recomputes the gradient from nothing, in double precision. */
static Status widen(DualSolver *solver)
{
    Dual *dual = &solver->top.dual;
    memcpy(solver->spare, dual->beta, dual->count * sizeof *dual->beta);
    memcpy(solver->rough, dual->gradient, dual->count * sizeof *dual->gradient);
    Status status = solver_begin(solver, true);
    if (status == STATUS_OK)
        status = subproblem_move(&solver->top, NULL, solver->spare, dual->count);
    /* A stop leaves the new gradient half summed, and the bias comes from it. */
    if (solver->run->stop != STOP_NONE)
        solver_jump(solver, solver->spare, solver->rough);
    return status;
}

/* The errors of the terms of K beta are independent, so they add in squares. */
static double gradient_error(const DualSolver *solver)
{
    const Dual *dual = &solver->top.dual;
    double squares = smo_kernels()->squared_products(dual->beta, solver->errors, dual->count);
    return (solver->in_double ? 4 : 1) * sqrt(squares); /* in double, summing errs as much again */
}

Outcome solver_run(DualSolver *solver, double tolerance)
{
    Decomposition *descent = &solver->descent;
    descent->stalled = false;
    size_t fresh_at = descent->steps;
    int refreshes = 0;
    while (descent->status == STATUS_OK && !run_stopped(solver->run)) {
        Slopes slopes[MAX_GROUPS];
        double gap = dual_gap(&solver->top.dual, slopes);
        double error = gradient_error(solver);
        bool trusted = error <= TRUSTED_SHARE * tolerance;
        double target = trusted ? tolerance - error : fmax(tolerance, 4 * error);
        /* Near the limit of double precision, so many updates may have drifted. */
        bool doubtful =
            solver->in_double && error > DRIFT_SHARE * tolerance && descent->steps > fresh_at;
        if (trusted && gap <= target && !doubtful)
            return OUTCOME_CONVERGED;
        if (descent->steps >= descent->step_limit)
            return OUTCOME_STEP_LIMIT;
        bool exhausted = descent->stalled || !(gap > target);
        if (exhausted && solver->in_double &&
            (!trusted || !doubtful || ++refreshes > MAX_REFRESHES))
            return OUTCOME_IMPRECISE;
        if (exhausted) {
            descent->status = widen(solver);
            fresh_at = descent->steps;
            descent->stalled = false;
        } else {
            /* Aiming a little low saves a last round when the error estimate grows. */
            descend(descent, &solver->top, 0.95 * target, gap, slopes);
        }
    }
    return OUTCOME_STOPPED;
}

double solver_squared_norm(const DualSolver *solver)
{
    const Dual *dual = &solver->top.dual;
    double energy = 0;
    for (size_t i = 0; i < dual->count; i++)
        energy += dual->beta[i] * (dual->gradient[i] - solver->linear[i]);
    return energy;
}

double solver_dual_value(const DualSolver *solver)
{
    const Dual *dual = &solver->top.dual;
    double objective = solver_squared_norm(solver) / 2;
    for (size_t i = 0; i < dual->count; i++)
        objective += dual->beta[i] * solver->linear[i] + dual->epsilon * fabs(dual->beta[i]);
    return objective;
}

void solver_release(DualSolver *solver)
{
    subproblem_release(&solver->top);
    row_source_release(&solver->source);
    points_release(&solver->double_points);
    workspace_release(&solver->arrays);
    workspace_release(&solver->cache);
    *solver = (DualSolver){0};
}
