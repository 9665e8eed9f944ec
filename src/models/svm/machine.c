#include "models/svm/machine.h"

#include "base/assert.h"
#include "models/svm/start.h"

#include <float.h>

/* A textbook's problem gets up to so many more steps, to reach this share of the tolerance. With
 * the default tolerance that gives ten digits, and takes a millisecond at worst. */
enum { POLISH_STEPS = 20000 };
#define POLISH_FACTOR 1e-7

/* Held-out values only place a sigmoid, so they may err by this many tolerances, if that is a small
 * share of their spread. */
#define HOLD_OUT_SHARE 0.01
#define HOLD_OUT_TOLERANCES 20

/* Hulls whose squared distance is under this many rounding errors of the kernel are touching: the
 * tolerance would ask for their distance to three digits, and the errors of a fit take two more. */
#define TOUCHING 1e5

/* While the margin is unknown, each stage of a rescaled problem narrows the gap by this factor. */
#define STAGE_GAIN 30

/* The share of Σ|β| that rounding can leave over when each variable should be at a bound. */
#define LEFTOVER_SHARE (64 * DBL_EPSILON)

/* With two groups, the free variables' slopes are ρ + r and ρ − r, where r is the value of |f| on
 * the margin (for ν-SVR, minus the tube's ε). With one group, r is 0. */
static double margin_level(const Dual *dual)
{
    return (dual_multiplier(dual, 0) - dual_multiplier(dual, dual->groups - 1)) / 2;
}

static double rho_of(const Dual *dual)
{
    return (dual_multiplier(dual, 0) + dual_multiplier(dual, dual->groups - 1)) / 2;
}

/* The tolerance applies after dividing by r, which is only known at the end. So this solves in
 * stages, each of which narrows the gap by a tenth at least, or ends the loop. */
static Outcome run_rescaled(DualSolver *solver, const SvmOptions *options, double tolerance)
{
    const Dual *dual = &solver->top.dual;
    bool hard = svm_is_hard_margin(options);
    double sum = problem_required_sum(options, dual);
    for (Outcome outcome = OUTCOME_CONVERGED;;) {
        double touching = TOUCHING * solver->largest_error * sum * sum;
        double squared_norm = solver_squared_norm(solver);
        /* An indefinite kernel can make β'Kβ negative while ν still leaves a margin. */
        bool indefinite = squared_norm < -touching && !hard && outcome == OUTCOME_CONVERGED;
        if (solver->in_double && squared_norm <= touching && !indefinite &&
            outcome != OUTCOME_STOPPED)
            return OUTCOME_NO_MARGIN;
        if (outcome != OUTCOME_CONVERGED)
            return outcome;
        Slopes slopes[MAX_GROUPS];
        double gap = dual_gap(dual, slopes);
        double wanted = tolerance * fmin(margin_level(dual), hard ? INFINITY : 1);
        if (gap <= wanted || gap == 0)
            return wanted > 0 ? solver_run(solver, wanted) : OUTCOME_NO_MARGIN;
        /* Aiming a tenth lower allows for the change in r. */
        outcome = solver_run(solver, fmax(0.9 * wanted, gap / STAGE_GAIN));
    }
}

static Outcome run(DualSolver *solver, const SvmOptions *options, double tolerance)
{
    return svm_is_rescaled(options) ? run_rescaled(solver, options, tolerance)
                                    : solver_run(solver, tolerance);
}

static Outcome polish(DualSolver *solver, const SvmOptions *options)
{
    size_t limit = solver->state.step_limit;
    solver->state.step_limit = size_min(limit, solver->state.steps + POLISH_STEPS);
    run(solver, options, POLISH_FACTOR * options->tolerance);
    solver->state.step_limit = limit;
    return run(solver, options, options->tolerance);
}

/* If no variable is free, any bias in an interval is optimal, and we take its middle. But a
 * variable that rounding has left just off its bound would pin the bias to one end. So where a
 * group has only such free variables, this puts them on their bounds. Returns whether it moved any.
 */
static bool clear_leftovers(DualSolver *solver)
{
    const Dual *dual = &solver->top.dual;
    double slack = 0;
    for (size_t i = 0; i < dual->count; i++)
        slack += LEFTOVER_SHARE * fabs(dual->beta[i]);
    bool truly_free[MAX_GROUPS] = {false};
    for (size_t i = 0; i < dual->count; i++) {
        double above = dual_ceiling(dual, i) - dual->beta[i];
        double below = dual->beta[i] - dual_floor(dual, i);
        solver->spare[i] = above < below ? dual_ceiling(dual, i) : dual_floor(dual, i);
        truly_free[dual->group[i]] |= dual_is_free(dual, i) && fmin(above, below) > slack;
    }
    bool moved = false;
    for (size_t i = 0; i < dual->count; i++) {
        if (truly_free[dual->group[i]] || !dual_is_free(dual, i))
            solver->spare[i] = dual->beta[i];
        moved |= solver->spare[i] != dual->beta[i];
    }
    if (moved)
        solver->state.status = subproblem_move(&solver->top, NULL, solver->spare, dual->count);
    return moved;
}

static Outcome optimise(DualSolver *solver, const SvmOptions *options, bool polished)
{
    Outcome outcome = run(solver, options, options->tolerance);
    if (outcome == OUTCOME_CONVERGED && polished)
        outcome = polish(solver, options);
    if (outcome == OUTCOME_CONVERGED && clear_leftovers(solver))
        outcome = run(solver, options, options->tolerance);
    ASSERT(dual_is_consistent(&solver->top.dual) || solver->run->stop != STOP_NONE);
    return outcome;
}

static double final_scale(const DualSolver *solver, const SvmOptions *options, Outcome outcome)
{
    double level = svm_is_rescaled(options) ? margin_level(&solver->top.dual) : 1;
    return level > 0 && outcome != OUTCOME_NO_MARGIN ? 1 / level : 1;
}

/* The gradient less the linear term is Kβ, which is f up to a constant. */
static double spread_of_values(const DualSolver *solver)
{
    double least = INFINITY;
    double most = -INFINITY;
    for (size_t i = 0; i < solver->top.dual.count; i++) {
        double value = solver->top.dual.gradient[i] - solver->linear[i];
        least = value < least ? value : least;
        most = value > most ? value : most;
    }
    return most - least;
}

Status machine_solve(DualSolver *solver, const SvmProblem *problem, Machine *machine,
                     double *coefficients)
{
    const SvmOptions *options = problem->options;
    const Dual *dual = &solver->top.dual;
    Outcome outcome = optimise(solver, options, dual->count <= TEXTBOOK_SIZE);
    if (solver->state.status != STATUS_OK)
        return solver->state.status;
    double scale = final_scale(solver, options, outcome);
    Slopes slopes[MAX_GROUPS];
    *machine = (Machine){
        .outcome = outcome,
        .steps = solver->state.steps,
        .objective = scale * scale * solver_dual_value(solver),
        .gap = scale * dual_gap(dual, slopes),
        .rho = scale * rho_of(dual) - problem_target_offset(problem),
        .squared_norm = scale * scale * solver_squared_norm(solver),
        .spread = scale * spread_of_values(solver),
        .scale = scale,
        .bound = scale * svm_unit_bound(options),
        .epsilon = options->type == SVM_NU_SVR ? -margin_level(dual) : dual->epsilon,
    };
    if (svm_is_hard_margin(options)) {
        machine->objective -= 2 * scale; /* Σα, as each class's β added up to 1 before scaling */
        machine->primal = machine->squared_norm / 2;
    } else {
        machine->primal = scale * scale * dual_duality_gap(dual) - machine->objective;
    }
    bool doubled = dual->count > problem->count;
    for (size_t i = 0; i < problem->count; i++)
        coefficients[i] = scale * (dual->beta[i] + (doubled ? dual->beta[problem->count + i] : 0));
    return STATUS_OK;
}

/* A member whose bounds are both zero takes no part, yet the gradient still tracks its value. */
Status machine_hold_out(DualSolver *solver, const SvmProblem *problem, const Machine *machine,
                        const uint8_t *folds, int fold, double *values)
{
    Dual *dual = &solver->top.dual;
    for (size_t i = 0; i < dual->count; i++) {
        problem_set_bounds(problem, dual, i);
        if (folds[i] == fold)
            dual->lower[i] = dual->upper[i] = 0;
        dual_refresh(dual, i);
        solver->spare[i] = dual->beta[i];
    }
    solver->state.steps = solver->state.last_newton = 0;
    solver->state.next_report = SIZE_MAX;
    /* If ν no longer quite fits, the nearest point will do. */
    start_at_feasible(solver, problem->options);
    SvmOptions rough = *problem->options;
    rough.tolerance = fmax(rough.tolerance, fmin(HOLD_OUT_TOLERANCES * rough.tolerance,
                                                 HOLD_OUT_SHARE * machine->spread));
    Outcome outcome = optimise(solver, &rough, false);
    double scale = final_scale(solver, problem->options, outcome);
    double rho = rho_of(dual);
    for (size_t i = 0; i < dual->count; i++)
        if (folds[i] == fold)
            values[i] = scale * (dual->gradient[i] - solver->linear[i] - rho);
    return solver->state.status;
}
