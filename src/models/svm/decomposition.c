#include "models/svm/decomposition.h"

#include "base/sizes.h"
#include "models/svm/newton.h"
#include "models/svm/smo.h"

#include <stdlib.h>

enum {
    TINY_PROBLEM = 24, /* not worth shrinking */

    STEPS_PER_MEMBER = 4, /* of a working set */
    LEAST_ROUND = 64,     /* steps */
    PATIENCE = 20,        /* steps in a subproblem, for each variable of its parent */

    MAX_STEPS_BETWEEN_REPORTS = 100000,
};

/* How far a subproblem narrows its parent's gap before it is worth a look at the rest. */
#define WORKING_SET_GAIN 0.1
#define SHRUNK_GAIN 0.03

static bool worth_shrinking(const Subproblem *level, size_t in_play)
{
    return level->dual.count > TINY_PROBLEM && 3 * in_play <= level->dual.count;
}

bool descent_is_live(const Decomposition *descent)
{
    return descent->status == STATUS_OK && !descent->stalled &&
           descent->steps < descent->step_limit && !run_stopped(descent->run);
}

Status subproblem_move(Subproblem *level, const uint32_t *positions, const double *values,
                       size_t count)
{
    Dual *dual = &level->dual;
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
            if (!run_stopped(level->rows.source->run))
                status = rows_apply(&level->rows, &changes, dual->gradient);
            changes.count = 0;
        }
    }
    return status;
}

static Subproblem *enter_child(Decomposition *descent, Subproblem *level, const uint32_t *chosen,
                               size_t count)
{
    if (!level->child)
        level->child = memory_zeroed(1, sizeof *level->child);
    Subproblem *child = level->child;
    if (!child || dual_restrict(&child->dual, &level->dual, chosen, count) != STATUS_OK ||
        rows_open_part(&child->rows, &level->rows, chosen, count) != STATUS_OK) {
        descent->status = STATUS_NO_MEMORY;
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

static void leave_child(Decomposition *descent, Subproblem *level)
{
    const Dual *part = &level->child->dual;
    const uint32_t *positions = level->child->rows.positions;
    if (descent->status == STATUS_OK)
        descent->status = subproblem_move(level, positions, part->beta, part->count);
    if (descent->run->stop != STOP_NONE)
        trust_only_part(&level->dual, part, positions);
}

static void run_smo(Decomposition *descent, Subproblem *level, double target, size_t limit)
{
    descent->status = rows_fetch_all(&level->rows);
    if (descent->status != STATUS_OK)
        return;
    bool in_double = gram_format(&level->rows.source->gram) == FORMAT_DOUBLE;
    size_t steps = smo_optimise(&level->dual, level->rows.cache.rows, in_double, target, limit);
    descent->steps += steps;
    descent->stalled = steps == 0;
}

static void solve_free_variables(Decomposition *descent, Subproblem *level, const uint32_t *free,
                                 size_t count)
{
    Subproblem *child = enter_child(descent, level, free, count);
    if (!child)
        return;
    descent->status = rows_fetch_all(&child->rows);
    if (descent->status == STATUS_OK)
        descent->status = newton_solve(&child->dual, &child->rows, &child->scratch);
    leave_child(descent, level);
}

/* Newton's method gets a turn whenever SMO has had as much time. Returns whether it took one. */
static bool try_newton(Decomposition *descent, Subproblem *level, uint32_t *free)
{
    size_t waited = descent->steps - descent->last_newton;
    if (waited < 2 * level->dual.count + LEAST_ROUND)
        return false;
    size_t count = select_free(&level->dual, free);
    if (count < 3 || waited < newton_cost(count, size_min(level->dual.count, WORKING_SET_SIZE)))
        return false;
    descent->last_newton = descent->steps;
    solve_free_variables(descent, level, free, count);
    return true;
}

static void solve_working_set(Decomposition *descent, Subproblem *level, double target)
{
    const WorkingSet *set = &level->working_set;
    Subproblem *child = enter_child(descent, level, set->members, set->count);
    if (!child)
        return;
    run_smo(descent, child, target, STEPS_PER_MEMBER * set->count);
    leave_child(descent, level);
}

/* It gives up after a while, as the variables that it left out may have come back into play. */
static void solve_subproblem(Decomposition *descent, Subproblem *level, const uint32_t *active,
                             size_t count, double target)
{
    Subproblem *child = enter_child(descent, level, active, count);
    if (!child)
        return;
    size_t patience = descent->steps + PATIENCE * level->dual.count;
    while (descent_is_live(descent) && descent->steps < patience) {
        Slopes slopes[MAX_GROUPS];
        double gap = dual_gap(&child->dual, slopes);
        if (gap <= target)
            break;
        descend(descent, child, target, gap, slopes);
    }
    leave_child(descent, level);
}

static void report(Decomposition *descent, double gap)
{
    if (descent->steps < descent->next_report)
        return;
    descent->next_report =
        descent->steps + size_min(descent->steps / 8 + 1, MAX_STEPS_BETWEEN_REPORTS);
    Progress progress = {
        .unit = "iteration", .step = descent->steps, .measure = "gap", .value = gap};
    run_report(descent->run, &progress);
}

void descend(Decomposition *descent, Subproblem *level, double target, double gap,
             const Slopes slopes[MAX_GROUPS])
{
    report(descent, gap);
    size_t count = level->dual.count;
    uint32_t *active = workspace_reserve(&level->scratch, count, sizeof *active);
    if (!active) {
        descent->status = STATUS_NO_MEMORY;
        return;
    }
    if (try_newton(descent, level, active))
        return;
    if (worth_shrinking(level, count_active(&level->dual, slopes))) {
        size_t in_play = select_active(&level->dual, slopes, active);
        solve_subproblem(descent, level, active, in_play, fmax(target, SHRUNK_GAIN * gap));
    } else if (count <= SMO_MAX_VARIABLES) {
        run_smo(descent, level, target, 2 * count + LEAST_ROUND);
    } else {
        descent->status = select_working_set(&level->working_set, &level->dual, slopes);
        if (descent->status == STATUS_OK)
            solve_working_set(descent, level, fmax(target, WORKING_SET_GAIN * gap));
    }
}

void subproblem_release(Subproblem *level)
{
    if (level->child)
        subproblem_release(level->child);
    free(level->child);
    rows_release(&level->rows);
    workspace_release(&level->dual.space);
    workspace_release(&level->working_set.space);
    workspace_release(&level->scratch);
}
