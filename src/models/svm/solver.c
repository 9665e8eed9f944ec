#include "models/svm/solver.h"

#include "base/assert.h"
#include "base/sizes.h"

#include <string.h>

/* The gap is believed while the gradient's error stays under this share of the tolerance. Otherwise
 * it is worth narrowing only to the error over this share. */
#define TRUSTED_SHARE 0.25

/* Each update of the gradient rounds again, and a hundred million updates add up to 10^4 roundings.
 * So past this share of the tolerance, a gradient that was not just recomputed is in doubt. */
#define DRIFT_SHARE 1e-4

/* Kβ is summed in double precision. Where its terms are doubles too, the rounding of the sum is a
 * few times theirs. */
#define DOUBLE_SUM_FACTOR 4

/* Aiming a little below the target saves a last round when the error estimate grows. */
#define AIM 0.95

/* Beyond this, the squares of the errors and the kernel's values come near overflow. */
#define MAX_ERROR 1e130

/* The limit on steps is far above the few for each variable that a well-posed problem needs. */
enum { LEAST_STEP_LIMIT = 30000000, STEPS_PER_VARIABLE = 2000, MAX_REFRESHES = 5 };

Status solver_resize(DualSolver *solver, size_t count, int groups, double epsilon)
{
    solver->state = (Decomposition){
        .run = solver->run,
        .step_limit =
            solver->max_steps ? solver->max_steps : LEAST_STEP_LIMIT + STEPS_PER_VARIABLE * count,
        .next_report = solver->reports ? 0 : SIZE_MAX,
    };
    double *arrays =
        workspace_reserve(&solver->arrays, count, 4 * sizeof(double) + sizeof(uint32_t));
    if (!arrays)
        return STATUS_NO_MEMORY;
    solver->linear = arrays;
    solver->errors = arrays + count;
    solver->spare = arrays + 2 * count;
    solver->old_gradient = arrays + 3 * count;
    solver->rows = (uint32_t *)(arrays + 4 * count);
    return dual_resize(&solver->top.dual, count, groups, epsilon);
}

/* A cache is a luxury: when memory is short, the fit goes on with less. */
static MemoryBlock reserve_cache(DualSolver *solver)
{
    size_t count = solver->top.dual.count;
    size_t row_bytes = rows_bytes_each(count, solver->in_double ? FORMAT_DOUBLE : FORMAT_FLOAT);
    /* The whole matrix, and half as much again for the subproblems. */
    size_t useful = size_product(count, row_bytes + row_bytes / 2);
    size_t bytes = size_min(solver->cache_bytes, useful);
    while (!workspace_reserve(&solver->cache, bytes, 1) && bytes > 0)
        bytes /= 2;
    return (MemoryBlock){solver->cache.data, bytes};
}

/* Points the whole problem at the kernel in the chosen precision. */
static Status open_kernel(DualSolver *solver)
{
    const KernelData *data = solver->data;
    size_t count = solver->top.dual.count;
    const uint32_t *ids = solver->rows;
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
            solver->largest_error = error < MAX_ERROR ? error : INFINITY;
    }
    return status;
}

static void jump_to_zero(DualSolver *solver)
{
    Dual *dual = &solver->top.dual;
    memset(dual->beta, 0, dual->count * sizeof *dual->beta);
    solver_jump(solver, dual->beta, solver->linear);
}

Status solver_begin(DualSolver *solver, bool in_double)
{
    in_double |= !solver->data->has_points;
    bool is_open = solver->same_kernel_matrix && solver->in_double == in_double;
    solver->in_double = in_double;
    solver->source.run = solver->run;
    Status status = is_open ? STATUS_OK : open_kernel(solver);
    if (status == STATUS_OK && !solver->in_double &&
        (solver->largest_error > USELESS_ERROR || !gram_resolves_spread(&solver->source.gram)))
        return solver_begin(solver, true);
    jump_to_zero(solver);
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
static Status recompute_in_double(DualSolver *solver)
{
    Dual *dual = &solver->top.dual;
    memcpy(solver->spare, dual->beta, dual->count * sizeof *dual->beta);
    memcpy(solver->old_gradient, dual->gradient, dual->count * sizeof *dual->gradient);
    Status status = solver_begin(solver, true);
    if (status == STATUS_OK)
        status = subproblem_move(&solver->top, NULL, solver->spare, dual->count);
    /* A stop leaves the new gradient half summed, and the bias comes from it. */
    if (solver->run->stop != STOP_NONE)
        solver_jump(solver, solver->spare, solver->old_gradient);
    return status;
}

/* The errors of the terms of Kβ are independent, so they add in squares. */
static double gradient_error(const DualSolver *solver)
{
    const Dual *dual = &solver->top.dual;
    double squares = smo_kernels()->squared_products(dual->beta, solver->errors, dual->count);
    return (solver->in_double ? DOUBLE_SUM_FACTOR : 1) * sqrt(squares);
}

/* gradient_error() is that of a typical variable. A dot product errs in proportion to both rows'
 * lengths, so an outlier's gradient errs more, by the geometric mean of the two rows' errors. That
 * does no harm if its slope is far from violating. (In single precision, gram_error() covers it.)
 */
static bool outliers_are_clear(const DualSolver *solver, const Slopes slopes[MAX_GROUPS],
                               double tolerance)
{
    const Dual *dual = &solver->top.dual;
    double squares = 0;
    for (size_t i = 0; i < dual->count; i++)
        squares += dual->beta[i] * solver->errors[i] * dual->beta[i];
    for (size_t j = 0; j < dual->count; j++) {
        double error = sqrt(squares * solver->errors[j]) * DOUBLE_SUM_FACTOR;
        int group = dual->group[j];
        double violation = fmax(slopes[group].highest - (dual->gradient[j] + dual->rise[group][j]),
                                dual->gradient[j] + dual->fall[group][j] - slopes[group].lowest);
        if (error > tolerance && violation + error > tolerance)
            return false;
    }
    return true;
}

/* Each turn is a round, which counts toward the step limit, or one of a few recomputations. */
Outcome solver_run(DualSolver *solver, double tolerance)
{
    Decomposition *state = &solver->state;
    state->stalled = false;
    size_t fresh_at = state->steps; /* when the gradient was last computed whole */
    double peak_error = 0; /* since then; what large terms have lost stays lost when they cancel */
    int refreshes = 0;
    while (state->status == STATUS_OK && !run_stopped(solver->run)) {
        Slopes slopes[MAX_GROUPS];
        double gap = dual_gap(&solver->top.dual, slopes);
        double error = gradient_error(solver);
        peak_error = fmax(peak_error, error);
        bool trusted = error <= TRUSTED_SHARE * tolerance;
        double target = trusted ? tolerance - error : fmax(tolerance, error / TRUSTED_SHARE);
        bool drifted =
            solver->in_double && peak_error > DRIFT_SHARE * tolerance && state->steps > fresh_at;
        if (trusted && gap <= target && !drifted)
            return !solver->in_double || outliers_are_clear(solver, slopes, tolerance)
                       ? OUTCOME_CONVERGED
                       : OUTCOME_IMPRECISE;
        if (state->steps >= state->step_limit)
            return OUTCOME_STEP_LIMIT;
        if (gap > target && !state->stalled) {
            size_t before = state->steps + state->last_newton;
            (void)before; /* unless assertions are on */
            decomposition_round(state, &solver->top, AIM * target, gap, slopes);
            ASSERT(state->steps + state->last_newton > before || state->stalled ||
                   state->status != STATUS_OK || solver->run->stop != STOP_NONE);
            continue;
        }
        /* Rounds can do no more with this gradient. A more exact one may help. */
        if (solver->in_double && (!trusted || !drifted || ++refreshes > MAX_REFRESHES))
            return OUTCOME_IMPRECISE;
        state->status = recompute_in_double(solver);
        fresh_at = state->steps;
        peak_error = 0;
        state->stalled = false;
    }
    return OUTCOME_STOPPED;
}

double solver_squared_norm(const DualSolver *solver)
{
    const Dual *dual = &solver->top.dual;
    double sum = 0;
    for (size_t i = 0; i < dual->count; i++)
        sum += dual->beta[i] * (dual->gradient[i] - solver->linear[i]);
    return sum;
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
