#include "models/svm/machine.h"

#include <string.h>

/* Problems this small are solved far past the tolerance, so that they match a worked example. */
enum { TEXTBOOK_SIZE = 32, POLISH_STEPS = 20000 };
#define POLISH_FACTOR 1e-7

/* Hulls whose squared distance is under this many rounding errors of the kernel are touching. */
#define TOUCHING 1e5

/* A hard margin is found as the nearest points of the two classes' convex hulls (Bennett and
 * Bredensteiner 2000). Unlike the plain dual, that problem stays bounded when the hulls meet. */
static bool is_hard_margin(const SvmOptions *options)
{
    return options->type == SVM_C_SVC && isinf(options->cost);
}

/* Whether the solution must be divided by its margin to put the support vectors at +1 and -1. */
static bool is_rescaled(const SvmOptions *options)
{
    return options->type == SVM_NU_SVC || is_hard_margin(options);
}

static double unit_bound(const SvmOptions *options)
{
    return options->type == SVM_NU_SVC || options->type == SVM_ONE_CLASS ? 1 : options->cost;
}

/* nu-SVR has two variables for each member, alpha and -alpha*. */
static void set_variable(DualSolver *solver, const SvmProblem *problem, size_t i)
{
    const SvmOptions *options = problem->options;
    Dual *dual = &solver->top.dual;
    size_t example = problem->members[i < problem->count ? i : i - problem->count];
    double bound = unit_bound(options) * example_weight(problem->examples, example);
    bool regression = options->type == SVM_EPSILON_SVR || options->type == SVM_NU_SVR;
    bool negative = i >= problem->positives;
    solver->rows[i] = problem->data_rows ? problem->data_rows[example] : (uint32_t)example;
    dual->lower[i] = negative || options->type == SVM_EPSILON_SVR ? -bound : 0;
    dual->upper[i] = negative ? 0 : bound;
    dual->group[i] = dual->groups > 1 && negative;
    if (regression)
        solver->linear[i] = -problem->examples->y->values[example];
    else if (options->type == SVM_C_SVC && !is_hard_margin(options))
        solver->linear[i] = negative ? 1 : -1;
    else
        solver->linear[i] = 0;
}

/* What the first group's variables must add up to. The second's add up to its negative. */
static double required_sum(const Dual *dual, const SvmOptions *options)
{
    double width = 0;
    for (size_t i = 0; i < dual->count; i++)
        width += dual->upper[i] - dual->lower[i];
    switch (options->type) {
    case SVM_ONE_CLASS:
        return options->nu * width;
    case SVM_NU_SVC:
        return options->nu * width / 2;
    case SVM_NU_SVR:
        return options->nu * width / 4;
    default:
        return is_hard_margin(options) ? 1 : 0;
    }
}

static double clamp(double value, double lower, double upper)
{
    return value < lower ? lower : value > upper ? upper : value;
}

/* A value that scaling has left a rounding error short of its bound is at that bound. */
static double settle(const Dual *dual, size_t i, double value)
{
    double bound = value > 0 ? dual->upper[i] : dual->lower[i];
    return value != 0 && fabs(value) >= (1 - 1e-12) * fabs(bound) ? bound : value;
}

/* Brings a group's values within their bounds and to the required sum, changing few of them: first
 * those that it can pull toward zero, then any that have room. Returns what is still lacking. */
static double repair_group(const Dual *dual, int group, double required, double *values)
{
    double sum = 0;
    for (size_t i = 0; i < dual->count; i++)
        sum += dual->group[i] == group && settle(dual, i, values[i]) != 0 ? values[i] : 0;
    double scale = required * sum > 0 ? required / sum : 1;
    double lacking = required;
    double size = fabs(required);
    for (size_t i = 0; i < dual->count; i++) {
        if (dual->group[i] == group) {
            values[i] = settle(dual, i, values[i] * scale);
            lacking -= values[i];
            size += fabs(values[i]);
        }
    }
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < dual->count && fabs(lacking) > 1e-13 * size; i++) {
            double lower = pass == 0 ? fmin(values[i], 0) : dual->lower[i];
            double upper = pass == 0 ? fmax(values[i], 0) : dual->upper[i];
            double value =
                dual->group[i] == group ? clamp(values[i] + lacking, lower, upper) : values[i];
            lacking -= value - values[i];
            values[i] = value;
        }
    }
    return fabs(lacking) > 1e-9 * size ? lacking : 0;
}

/* Makes the solver's spare values feasible and goes there. Gives false if no values would be. */
static bool move_to_feasible(DualSolver *solver, const SvmOptions *options)
{
    const Dual *dual = &solver->top.dual;
    double sum = required_sum(dual, options);
    bool feasible = true;
    for (int group = 0; group < dual->groups; group++)
        feasible &= repair_group(dual, group, group == 0 ? sum : -sum, solver->spare) == 0;
    solver->descent.status = subproblem_move(&solver->top, NULL, solver->spare, dual->count);
    return feasible;
}

/* When C grows by some ratio, so can beta, and the gradient follows without a kernel row. That is a
 * good start while bounded variables dominate, and an overshoot once the solution has settled. */
static void recall(DualSolver *solver, const SvmProblem *problem, const SavedSolution *memory)
{
    Dual *dual = &solver->top.dual;
    const double *beta = memory->values.data;
    solver_jump(solver, beta, beta + dual->count);
    double ratio = problem->options->cost / memory->cost;
    double squared_norm = solver_squared_norm(solver);
    double linear_part = solver_dual_value(solver) - squared_norm / 2;
    bool losses_dominate = 1.1 * squared_norm + linear_part < 0;
    if (!losses_dominate && dual->groups == 1 && ratio >= 1)
        return;
    for (size_t i = 0; i < dual->count; i++) {
        dual->beta[i] = settle(dual, i, beta[i] * ratio);
        dual->gradient[i] = solver->linear[i] + ratio * (dual->gradient[i] - solver->linear[i]);
        dual_refresh(dual, i);
    }
}

Status machine_start(DualSolver *solver, const SvmProblem *problem, const SavedSolution *memory,
                     const double *guess, Error *error)
{
    const SvmOptions *options = problem->options;
    bool doubled = options->type == SVM_NU_SVR;
    size_t count = doubled ? 2 * problem->count : problem->count;
    Status status = solver_resize(solver, count, doubled || is_rescaled(options) ? 2 : 1,
                                  options->type == SVM_EPSILON_SVR ? options->epsilon : 0);
    if (status != STATUS_OK)
        return status;
    for (size_t i = 0; i < count; i++)
        set_variable(solver, problem, i);
    bool remembered = memory && memory->cost > 0 && !is_rescaled(options);
    status = solver_begin(solver, is_hard_margin(options) || (remembered && memory->in_double));
    if (status != STATUS_OK)
        return status;
    if (isinf(solver->largest_error))
        return error_set(error, "the kernel's values overflow; scale the features, as "
                                "cleave.standardize() does, or lower gamma or the degree");
    if (remembered) {
        recall(solver, problem, memory);
        return STATUS_OK;
    }
    for (size_t i = 0; i < count; i++)
        solver->spare[i] = guess ? guess[i % problem->count] : 0;
    if (!move_to_feasible(solver, options))
        return error_set(error, "nu is too large for classes this unequal; it can be at most twice "
                                "the smaller one's share of a pair's rows");
    return solver->descent.status;
}

/* Half the difference between the two groups' multipliers. */
static double margin(const Dual *dual)
{
    return (dual_multiplier(dual, 0) - dual_multiplier(dual, 1)) / 2;
}

static double bias(const Dual *dual)
{
    return (dual_multiplier(dual, 0) + dual_multiplier(dual, dual->groups - 1)) / 2;
}

/* The tolerance applies after rescaling, by a margin that is only known at the end. */
static Outcome run_rescaled(DualSolver *solver, const SvmOptions *options, double tolerance)
{
    const Dual *dual = &solver->top.dual;
    double sum = required_sum(dual, options);
    for (Outcome outcome = OUTCOME_CONVERGED;;) {
        double touching = TOUCHING * solver->largest_error * sum * sum;
        double squared_norm = solver_squared_norm(solver);
        /* An indefinite kernel can make the squared_norm negative while nu still leaves a margin.
         */
        bool hopeful =
            squared_norm < -touching && !is_hard_margin(options) && outcome == OUTCOME_CONVERGED;
        if (solver->in_double && squared_norm <= touching && !hopeful && outcome != OUTCOME_STOPPED)
            return OUTCOME_NO_MARGIN;
        Slopes slopes[MAX_GROUPS];
        double gap = dual_gap(dual, slopes);
        double wanted = tolerance * fmin(margin(dual), is_hard_margin(options) ? INFINITY : 1);
        if (outcome != OUTCOME_CONVERGED)
            return outcome;
        if (gap <= wanted || gap == 0)
            return wanted > 0 ? solver_run(solver, wanted) : OUTCOME_NO_MARGIN;
        outcome = solver_run(solver, fmax(0.9 * wanted, gap / 30));
    }
}

static Outcome run(DualSolver *solver, const SvmOptions *options, double tolerance)
{
    return is_rescaled(options) ? run_rescaled(solver, options, tolerance)
                                : solver_run(solver, tolerance);
}

static Outcome run_and_polish(DualSolver *solver, const SvmOptions *options)
{
    Outcome outcome = run(solver, options, options->tolerance);
    if (outcome != OUTCOME_CONVERGED || solver->top.dual.count > TEXTBOOK_SIZE)
        return outcome;
    size_t limit = solver->descent.step_limit;
    solver->descent.step_limit = solver->descent.steps + POLISH_STEPS;
    run(solver, options, POLISH_FACTOR * options->tolerance);
    solver->descent.step_limit = limit;
    return run(solver, options, options->tolerance);
}

static double final_scale(const DualSolver *solver, const SvmOptions *options, Outcome outcome)
{
    double width = is_rescaled(options) ? margin(&solver->top.dual) : 1;
    return width > 0 && outcome != OUTCOME_NO_MARGIN ? 1 / width : 1;
}

Status machine_solve(DualSolver *solver, const SvmProblem *problem, Machine *machine,
                     double *coefficients)
{
    const SvmOptions *options = problem->options;
    const Dual *dual = &solver->top.dual;
    Outcome outcome = run_and_polish(solver, options);
    if (solver->descent.status != STATUS_OK)
        return solver->descent.status;
    double scale = final_scale(solver, options, outcome);
    Slopes slopes[MAX_GROUPS];
    *machine = (Machine){
        .outcome = outcome,
        .steps = solver->descent.steps,
        .objective =
            scale * scale * solver_dual_value(solver) - (is_hard_margin(options) ? 2 * scale : 0),
        .gap = scale * dual_gap(dual, slopes),
        .rho = scale * bias(dual),
        .squared_norm = scale * scale * solver_squared_norm(solver),
        .scale = scale,
        .bound = scale * unit_bound(options),
        .epsilon = options->type == SVM_NU_SVR ? -margin(dual) : dual->epsilon,
    };
    for (size_t i = 0; i < problem->count; i++)
        coefficients[i] =
            scale *
            (dual->beta[i] + (dual->count > problem->count ? dual->beta[problem->count + i] : 0));
    return STATUS_OK;
}

Status machine_remember(const DualSolver *solver, const SvmProblem *problem, SavedSolution *memory)
{
    const Dual *dual = &solver->top.dual;
    memory->cost = 0;
    double *values = workspace_reserve(&memory->values, dual->count, 2 * sizeof *values);
    if (!values)
        return STATUS_NO_MEMORY;
    memcpy(values, dual->beta, dual->count * sizeof *values);
    memcpy(values + dual->count, dual->gradient, dual->count * sizeof *values);
    memory->cost = solver->run->stop == STOP_NONE ? problem->options->cost : 0;
    memory->in_double = solver->in_double;
    return STATUS_OK;
}

/* A member whose bounds are both zero takes no part, yet the gradient still tracks its value. */
Status machine_hold_out(DualSolver *solver, const SvmProblem *problem, const uint8_t *folds,
                        int fold, double *values)
{
    Dual *dual = &solver->top.dual;
    for (size_t i = 0; i < dual->count; i++) {
        set_variable(solver, problem, i);
        if (folds[i] == fold)
            dual->lower[i] = dual->upper[i] = 0;
        dual_refresh(dual, i);
        solver->spare[i] = dual->beta[i];
    }
    solver->descent.steps = solver->descent.last_newton = 0;
    solver->descent.next_report = SIZE_MAX;
    move_to_feasible(solver,
                     problem->options); /* if nu no longer quite fits, the nearest point will do */
    Outcome outcome = run(solver, problem->options, problem->options->tolerance);
    double scale = final_scale(solver, problem->options, outcome);
    double rho = bias(dual);
    for (size_t i = 0; i < dual->count; i++)
        if (folds[i] == fold)
            values[i] = scale * (dual->gradient[i] - solver->linear[i] - rho);
    return solver->descent.status;
}
