#include "models/svm/start.h"

#include <string.h>

/* Relative errors that count as rounding, where one operation errs by 1e-16: of a value that was
 * scaled, of a sum that needs no more repair, and of a sum over millions that cannot be repaired.
 */
#define VALUE_ROUNDING 1e-12
#define SUM_ROUNDING 1e-13
#define INFEASIBLE_SHARE 1e-9

/* See resume_saved(). */
#define LEAST_LOSS_SHARE 0.1

static double clamp(double value, double lower, double upper)
{
    return value < lower ? lower : value > upper ? upper : value;
}

/* A value beyond its bound, or a rounding error short of it, becomes that bound. */
static double within_bounds(const Dual *dual, size_t i, double value)
{
    double bound = value > 0 ? dual->upper[i] : dual->lower[i];
    return value != 0 && fabs(value) >= (1 - VALUE_ROUNDING) * fabs(bound) ? bound : value;
}

/* Brings a group's values within their bounds and to the required sum, changing few of them: first
 * those that it can pull toward zero, then any that have room. Returns whether it succeeded. */
static bool repair_group(const Dual *dual, int group, double required, double *values)
{
    double sum = 0;
    for (size_t i = 0; i < dual->count; i++)
        sum += dual->group[i] == group && within_bounds(dual, i, values[i]) != 0 ? values[i] : 0;
    double scale = required * sum > 0 ? required / sum : 1;
    double lacking = required;
    double size = fabs(required);
    for (size_t i = 0; i < dual->count; i++) {
        if (dual->group[i] == group) {
            values[i] = within_bounds(dual, i, values[i] * scale);
            lacking -= values[i];
            size += fabs(values[i]);
        }
    }
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < dual->count && fabs(lacking) > SUM_ROUNDING * size; i++) {
            double lower = pass == 0 ? fmin(values[i], 0) : dual->lower[i];
            double upper = pass == 0 ? fmax(values[i], 0) : dual->upper[i];
            double value =
                dual->group[i] == group ? clamp(values[i] + lacking, lower, upper) : values[i];
            lacking -= value - values[i];
            values[i] = value;
        }
    }
    return fabs(lacking) <= INFEASIBLE_SHARE * size;
}

bool start_at_feasible(DualSolver *solver, const SvmOptions *options)
{
    const Dual *dual = &solver->top.dual;
    double sum = problem_required_sum(options, dual);
    bool feasible = true;
    for (int group = 0; group < dual->groups; group++)
        feasible &= repair_group(dual, group, group == 0 ? sum : -sum, solver->spare);
    solver->state.status = subproblem_move(&solver->top, NULL, solver->spare, dual->count);
    return feasible;
}

/* When C grows by some ratio, β can stay or grow by that ratio too, and either way the gradient
 * follows without a kernel row. Growing is right for the variables at their bounds, which are those
 * with a loss ξ, and overshoots once there are few of them.
 *
 * At the saved optimum the primal's value, ½‖w‖² + CΣξ, is minus the dual's, ½‖w‖² + L, where L is
 * the dual's other terms. So CΣξ = −L − ‖w‖², and β grows while that is some share of ‖w‖². */
static void resume_saved(DualSolver *solver, const SvmProblem *problem, const SavedSolution *saved)
{
    Dual *dual = &solver->top.dual;
    const double *beta = saved->values.data;
    solver_jump(solver, beta, beta + dual->count);
    double ratio = problem->options->cost / saved->cost;
    double squared_norm = solver_squared_norm(solver);
    double losses = -solver_dual_value(solver) - squared_norm / 2;
    bool still_feasible = dual->groups == 1 && ratio >= 1; /* ν-SVR's sums grow with C */
    if (still_feasible && losses <= LEAST_LOSS_SHARE * squared_norm)
        return;
    for (size_t i = 0; i < dual->count; i++) {
        dual->beta[i] = within_bounds(dual, i, beta[i] * ratio);
        dual->gradient[i] = solver->linear[i] + ratio * (dual->gradient[i] - solver->linear[i]);
        dual_refresh(dual, i);
    }
}

Status start_solver(DualSolver *solver, const SvmProblem *problem, const SavedSolution *saved,
                    const double *guess, Error *error)
{
    const SvmOptions *options = problem->options;
    bool resumes = saved && saved->cost > 0 && !svm_is_rescaled(options);
    Status status = problem_state(problem, solver);
    if (status == STATUS_OK)
        status = solver_begin(solver, svm_is_hard_margin(options) || (resumes && saved->in_double));
    if (status != STATUS_OK)
        return status;
    if (isinf(solver->largest_error))
        return error_set(error, "the kernel's values overflow; scale the features, as "
                                "cleave.standardize() does, or lower gamma or the degree");
    if (resumes) {
        resume_saved(solver, problem, saved);
        return STATUS_OK;
    }
    if (!isfinite(problem_required_sum(options, &solver->top.dual)))
        return error_set(error, "C times the rows' weights overflows; lower C");
    for (size_t i = 0; i < solver->top.dual.count; i++)
        solver->spare[i] = guess ? guess[i % problem->count] : 0;
    if (!start_at_feasible(solver, options))
        return error_set(error, "nu is too large for classes this unequal; it can be at most twice "
                                "the smaller one's share of a pair's rows");
    return solver->state.status;
}

Status start_save(SavedSolution *saved, const DualSolver *solver, const SvmProblem *problem)
{
    const Dual *dual = &solver->top.dual;
    saved->cost = 0;
    double *values = workspace_reserve(&saved->values, dual->count, 2 * sizeof *values);
    if (!values)
        return STATUS_NO_MEMORY;
    memcpy(values, dual->beta, dual->count * sizeof *values);
    memcpy(values + dual->count, dual->gradient, dual->count * sizeof *values);
    bool usable = solver->run->stop == STOP_NONE && !svm_is_rescaled(problem->options);
    saved->cost = usable ? problem->options->cost : 0;
    saved->in_double = solver->in_double;
    return STATUS_OK;
}
