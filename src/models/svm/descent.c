#include "models/svm/descent.h"

#include "base/sizes.h"
#include "models/svm/smo.h"

#include <stdlib.h>

static double T(const char *n, double d)
{
    const char *v = getenv(n);
    return v ? atof(v) : d;
}
static double SMALL_PROBLEM, SHRINK_FACTOR, WORKING_SET_GAIN, SUBPROBLEM_GAIN, WS, WSTEPS, LSTEPS,
    PATIENCE;
__attribute__((constructor)) static void tune(void)
{
    SMALL_PROBLEM = T("SMALL", 320), SHRINK_FACTOR = T("SHRINK", 3), WORKING_SET_GAIN = T("WG", .1);
    SUBPROBLEM_GAIN = T("SG", .03), WS = T("WS", 128), WSTEPS = T("WSTEPS", 4),
    LSTEPS = T("LSTEPS", 2), PATIENCE = T("PAT", 20);
}

enum { TINY_PROBLEM = 24, REPORT_STEPS = 2000 };

/* The parent's rows cost in proportion to its size, so a large one can afford a thorough round. */
static size_t working_set_size(size_t variables) { return (size_t)WS * (variables < 8192 ? 1 : 2); }

bool descent_is_live(const Descent *descent)
{
    return descent->status == STATUS_OK && !descent->stalled &&
           descent->steps < descent->step_limit && !monitor_stopped(descent->monitor);
}

Status level_move(Level *level, const uint32_t *positions, const double *values, size_t count)
{
    Dual *dual = &level->dual;
    Changes changes;
    changes.count = 0;
    Status status = STATUS_OK;
    for (size_t k = 0; status == STATUS_OK && k < count; k++) {
        size_t i = positions ? positions[k] : k;
        if (values[k] != dual->beta[i]) {
            changes.variables[changes.count] = (uint32_t)i;
            changes.amounts[changes.count] = values[k] - dual->beta[i];
            dual->beta[i] = values[k];
            dual_refresh(dual, i);
            changes.will_recur[changes.count++] = dual_is_free(dual, i);
        }
        if (changes.count == BATCH_ROWS || (changes.count > 0 && k + 1 == count)) {
            if (!monitor_stopped(level->rows.source->monitor))
                status = rows_apply(&level->rows, &changes, dual->gradient);
            changes.count = 0;
        }
    }
    return status;
}

static Level *enter_child(Descent *descent, Level *level, const uint32_t *chosen, size_t count)
{
    if (!level->child)
        level->child = memory_zeroed(1, sizeof *level->child);
    Level *child = level->child;
    if (!child || dual_restrict(&child->dual, &level->dual, chosen, count) != STATUS_OK ||
        rows_open_part(&child->rows, &level->rows, chosen, count) != STATUS_OK) {
        descent->status = STATUS_NO_MEMORY;
        return NULL;
    }
    child->working_set.count = 0;
    return child;
}

static void leave_child(Descent *descent, Level *level)
{
    const Dual *part = &level->child->dual;
    const uint32_t *positions = level->child->rows.positions;
    if (descent->status == STATUS_OK)
        descent->status = level_move(level, positions, part->beta, part->count);
    /* A stop cuts the update short, but the child knows the slopes that decide the bias. */
    for (size_t k = 0; descent->monitor->stop != STOP_NONE && k < part->count; k++)
        level->dual.gradient[positions[k]] = part->gradient[k];
}

static void run_smo(Descent *descent, Level *level, double target, size_t limit)
{
    descent->status = rows_fetch_all(&level->rows);
    if (descent->status != STATUS_OK)
        return;
    bool wide = gram_format(&level->rows.source->gram) == FORMAT_DOUBLE;
    size_t steps = smo_optimise(&level->dual, level->rows.cache.rows, wide, target, limit);
    descent->steps += steps;
    descent->stalled = steps == 0;
}

static void solve_working_set(Descent *descent, Level *level, double target)
{
    const WorkingSet *set = &level->working_set;
    Level *child = enter_child(descent, level, set->members, set->count);
    if (!child)
        return;
    run_smo(descent, child, target, (size_t)WSTEPS * set->count);
    leave_child(descent, level);
}

/* It gives up after a while, as the variables that it left out may have come back into play. */
static void solve_subproblem(Descent *descent, Level *level, const uint32_t *active, size_t count,
                             double target)
{
    Level *child = enter_child(descent, level, active, count);
    if (!child)
        return;
    size_t patience = descent->steps + (size_t)PATIENCE * level->dual.count;
    while (descent_is_live(descent) && descent->steps < patience) {
        Slopes slopes[MAX_GROUPS];
        double gap = dual_gap(&child->dual, slopes);
        if (gap <= target)
            break;
        descend(descent, child, target, gap, slopes);
    }
    leave_child(descent, level);
}

static void report(Descent *descent, double gap)
{
    if (descent->steps < descent->next_report)
        return;
    descent->next_report = descent->steps + size_min(descent->steps / 8 + 1, 50 * REPORT_STEPS);
    Progress progress = {
        .unit = "iteration", .step = descent->steps, .measure = "gap", .value = gap};
    monitor_report(descent->monitor, &progress);
}

void descend(Descent *descent, Level *level, double target, double gap,
             const Slopes slopes[MAX_GROUPS])
{
    report(descent, gap);
    size_t count = level->dual.count;
    uint32_t *active = workspace_reserve(&level->active, count, sizeof *active);
    if (!active) {
        descent->status = STATUS_NO_MEMORY;
        return;
    }
    size_t in_play = select_active(&level->dual, slopes, active);
    if (count > TINY_PROBLEM && (double)in_play * SHRINK_FACTOR <= (double)count) {
        solve_subproblem(descent, level, active, in_play, fmax(target, SUBPROBLEM_GAIN * gap));
    } else if ((double)count <= SMALL_PROBLEM) {
        run_smo(descent, level, target, (size_t)LSTEPS * count + 64);
    } else {
        select_working_set(&level->working_set, working_set_size(count), &level->dual, slopes,
                           active, in_play);
        solve_working_set(descent, level, fmax(target, WORKING_SET_GAIN * gap));
    }
}

void level_release(Level *level)
{
    if (level->child)
        level_release(level->child);
    free(level->child);
    rows_release(&level->rows);
    workspace_release(&level->dual.space);
    workspace_release(&level->active);
}
