#include "models/svm/decomposition.h"

#include "base/assert.h"
#include "base/sizes.h"
#include "models/svm/newton.h"
#include "models/svm/smo.h"

#include <stdlib.h>

/* A subproblem's solution is only as good as the values at which the other variables are held, so
 * it stops at a share of its parent's gap, or after some steps. Shrinking leaves out only variables
 * that are unlikely to move, and so may go further. These values were found by trial. */
#define WORKING_SET_GAIN 0.1
#define SHRUNK_GAIN 0.03
enum {
    WORKING_SET_STEPS = 4, /* for each member */
    SHRUNK_STEPS = 20,     /* for each variable of the parent */
    LEAST_ROUND = 64,      /* steps, which outweigh the cost of starting a round */
};

/* Shrinking early pays in a problem of more variables than this, if a kernel value costs less. */
enum { LARGE_PROBLEM = 2048, COSTLY_KERNEL = 100 };

/* Reports come each time the steps have grown by an eighth, so that the history stays short, but at
 * least a few times a second. */
enum { REPORT_GROWTH = 8, MAX_STEPS_BETWEEN_REPORTS = 100000 };

/* Enough steps for each variable to move a few times, after which the next round looks afresh. */
static size_t round_length(const Subproblem *problem)
{
    return 2 * problem->dual.count + LEAST_ROUND;
}

/* A kernel row that a subproblem computes must be computed again, at full length, for its parent.
 * So shrinking must leave at most a third of the variables, or two thirds where long scans cost
 * more than those rows. Shared products must not sway this, or they would sway results. */
static bool worth_shrinking(const Subproblem *problem, const Slopes slopes[MAX_GROUPS])
{
    size_t count = problem->dual.count;
    Gram unshared = {.points = problem->rows.source->gram.points};
    bool early = count > LARGE_PROBLEM && gram_cost(&unshared) < COSTLY_KERNEL;
    return count > MAX_UNSHRUNK &&
           3 * count_active(&problem->dual, slopes) <= (early ? 2 : 1) * count;
}

static bool is_live(const Decomposition *state)
{
    return state->status == STATUS_OK && !state->stalled && state->steps < state->step_limit &&
           !run_stopped(state->run);
}

Status subproblem_move(Subproblem *problem, const uint32_t *positions, const double *values,
                       size_t count)
{
    Dual *dual = &problem->dual;
    Changes changes;
    changes.count = 0;
    Status status = STATUS_OK;
    for (size_t k = 0; status == STATUS_OK && k < count; k++) {
        size_t i = positions ? positions[k] : k;
        if (values[k] != dual->beta[i]) {
            changes.variables[changes.count] = (uint32_t)i;
            changes.amounts[changes.count++] = values[k] - dual->beta[i];
            dual->beta[i] = values[k];
            dual_refresh(dual, i);
        }
        if (changes.count == BATCH_ROWS || (changes.count > 0 && k + 1 == count)) {
            if (!run_stopped(problem->rows.source->run))
                status = rows_apply(&problem->rows, &changes, dual->gradient);
            changes.count = 0;
        }
    }
    return status;
}

/* Makes the chosen variables a subproblem. Gives NULL if memory runs out. */
static Subproblem *enter_child(Decomposition *state, Subproblem *problem, const uint32_t *chosen,
                               size_t count)
{
    if (!problem->child)
        problem->child = memory_zeroed(1, sizeof *problem->child);
    Subproblem *child = problem->child;
    if (!child || dual_restrict(&child->dual, &problem->dual, chosen, count) != STATUS_OK ||
        rows_open_part(&child->rows, &problem->rows, chosen, count) != STATUS_OK) {
        state->status = STATUS_NO_MEMORY;
        return NULL;
    }
    child->working_set.count = 0;
    return child;
}

/* A stop cuts a gradient's update short, and only the child's slopes are still right. Blocking all
 * other variables keeps their slopes out of the bias. */
static void trust_only_part(Dual *dual, const Dual *part, const uint32_t *positions)
{
    for (size_t i = 0; i < dual->count; i++) {
        dual->rise[dual->group[i]][i] = INFINITY;
        dual->fall[dual->group[i]][i] = -INFINITY;
    }
    for (size_t k = 0; k < part->count; k++) {
        int group = part->group[k];
        dual->gradient[positions[k]] = part->gradient[k];
        dual->rise[group][positions[k]] = part->rise[group][k];
        dual->fall[group][positions[k]] = part->fall[group][k];
    }
}

/* Takes over the child's values, and brings the whole gradient up to date. */
static void leave_child(Decomposition *state, Subproblem *problem)
{
    const Dual *part = &problem->child->dual;
    const uint32_t *positions = problem->child->rows.positions;
    if (state->status == STATUS_OK)
        state->status = subproblem_move(problem, positions, part->beta, part->count);
    if (state->run->stop != STOP_NONE)
        trust_only_part(&problem->dual, part, positions);
}

static void run_smo(Decomposition *state, Subproblem *problem, double target, size_t limit)
{
    state->status = rows_fetch_all(&problem->rows);
    if (state->status != STATUS_OK)
        return;
    bool in_double = gram_format(&problem->rows.source->gram) == FORMAT_DOUBLE;
    limit = size_min(limit, state->step_limit - state->steps);
    size_t steps = smo_optimise(&problem->dual, problem->rows.cache.rows, in_double, target, limit);
    state->steps += steps;
    state->stalled = steps == 0; /* though the gap was above the target */
}

static void solve_free_variables(Decomposition *state, Subproblem *problem, const uint32_t *free,
                                 size_t count)
{
    Subproblem *child = enter_child(state, problem, free, count);
    if (!child)
        return;
    state->status = rows_fetch_all(&child->rows);
    if (state->status == STATUS_OK)
        state->status = newton_solve(&child->dual, &child->rows, &child->scratch);
    leave_child(state, problem);
}

/* Newton's method gets a turn whenever SMO has had as much time, so if it does not help, it at most
 * doubles the time. Returns whether it took one. */
static bool try_newton(Decomposition *state, Subproblem *problem, uint32_t *free)
{
    size_t waited = state->steps - state->last_newton;
    if (waited < round_length(problem))
        return false;
    size_t count = select_free(&problem->dual, free);
    if (count < NEWTON_MIN_VARIABLES ||
        waited < newton_cost(count, size_min(problem->dual.count, WORKING_SET_SIZE)))
        return false;
    state->last_newton = state->steps;
    solve_free_variables(state, problem, free, count);
    return true;
}

static void solve_working_set(Decomposition *state, Subproblem *problem, double target)
{
    const WorkingSet *set = &problem->working_set;
    Subproblem *child = enter_child(state, problem, set->members, set->count);
    if (!child)
        return;
    run_smo(state, child, target, WORKING_SET_STEPS * set->count);
    leave_child(state, problem);
}

/* It gives up after a while, as the variables that it left out may have come back into play. */
static void solve_shrunk(Decomposition *state, Subproblem *problem, const uint32_t *active,
                         size_t count, double target)
{
    Subproblem *child = enter_child(state, problem, active, count);
    if (!child)
        return;
    size_t limit = state->steps + SHRUNK_STEPS * problem->dual.count;
    while (is_live(state) && state->steps < limit) {
        Slopes slopes[MAX_GROUPS];
        double gap = dual_gap(&child->dual, slopes);
        if (!(gap > target))
            break;
        decomposition_round(state, child, target, gap, slopes);
    }
    leave_child(state, problem);
}

static void report(Decomposition *state, double gap)
{
    if (state->steps < state->next_report)
        return;
    state->next_report =
        state->steps + size_min(state->steps / REPORT_GROWTH + 1, MAX_STEPS_BETWEEN_REPORTS);
    Progress progress = {.unit = "iteration", .step = state->steps, .measure = "gap", .value = gap};
    run_report(state->run, &progress);
}

void decomposition_round(Decomposition *state, Subproblem *problem, double target, double gap,
                         const Slopes slopes[MAX_GROUPS])
{
    ASSERT(gap > target && dual_is_consistent(&problem->dual));
    report(state, gap);
    size_t count = problem->dual.count;
    uint32_t *active = workspace_reserve(&problem->scratch, count, sizeof *active);
    if (!active) {
        state->status = STATUS_NO_MEMORY;
        return;
    }
    if (!is_live(state) || try_newton(state, problem, active))
        return;
    if (worth_shrinking(problem, slopes)) {
        size_t active_count = select_active(&problem->dual, slopes, active);
        solve_shrunk(state, problem, active, active_count, fmax(target, SHRUNK_GAIN * gap));
    } else if (count <= SMO_MAX_VARIABLES) {
        run_smo(state, problem, target, round_length(problem));
    } else {
        state->status = select_working_set(&problem->working_set, &problem->dual, slopes);
        if (state->status == STATUS_OK)
            solve_working_set(state, problem, fmax(target, WORKING_SET_GAIN * gap));
    }
}

void subproblem_release(Subproblem *problem)
{
    if (problem->child)
        subproblem_release(problem->child);
    free(problem->child);
    rows_release(&problem->rows);
    workspace_release(&problem->dual.space);
    workspace_release(&problem->working_set.space);
    workspace_release(&problem->scratch);
}
