/* Dual coordinate descent with shrinking (Hsieh, Chang, Lin, Keerthi and Sundararajan 2008).
 * The plane is always sum c[i] a[i] x[i]. */
#include "models/linear/solver.h"

#include "models/linear/planes.h"

#include <string.h>

/* A round ends when the gap seems to have fallen to this share, or after this many passes' work. */
#define ROUND_GAIN 0.02
#define ROUND_PASSES 10

/* Rows come in random order, so each is fetched this many turns before its own. */
enum { LOOK_AHEAD = 4 };

/* How hard the row presses its dual against 0 or the cap. Negative if the dual wants to move. */
static double pressure(const Loss *loss, Interval interval, double value, double dual)
{
    if (dual == 0)
        return smaller(value - interval.low, interval.high - value);
    double slope = (dual > 0 ? interval.low : interval.high) - value - loss->softness * dual;
    if (fabs(dual) == loss->cap)
        return dual * slope;
    return -fabs(slope);
}

/* Visits the listed rows, and drops those that press harder than any row violated last time.
 * Gives the gap that it met on the way. */
static double run_epoch(Solver *solver, size_t *count)
{
    const Loss loss = solver->loss;
    Descent *descent = &solver->descent;
    random_shuffle(&descent->random, solver->rows, *count);
    double gap = 0, violation = 0;
    size_t kept = 0;
    for (size_t at = 0; at < *count; at++) {
        if (at % 256 == 255 && run_stopped(solver->run))
            break;
        if (at + 2 * LOOK_AHEAD < *count) {
            size_t later = solver->rows[at + 2 * LOOK_AHEAD];
            fetch_rows(solver->x, solver->rows[at + LOOK_AHEAD], later);
            __builtin_prefetch(solver->duals + later);
            __builtin_prefetch(descent->squares + later);
            __builtin_prefetch(loss.targets + later);
        }
        size_t i = solver->rows[at];
        Interval interval = row_interval(&loss, i);
        double value = plane_value(solver->plane, solver->x, i), dual = solver->duals[i];
        double pressed = pressure(&loss, interval, value, dual);
        if (pressed <= descent->violation)
            solver->rows[kept++] = (uint32_t)i;
        if (pressed >= 0)
            continue;
        double cost = row_cost(&loss, i);
        violation = larger(violation, -pressed);
        gap += cost * row_gap(&loss, interval, value, dual);
        solver->duals[i] = best_dual(&loss, interval, value, dual, cost * descent->squares[i]);
        plane_add_row(solver->plane, cost * (solver->duals[i] - dual), solver->x, i);
    }
    descent->work += (double)*count;
    descent->violation = violation;
    *count = kept;
    return gap;
}

/* Lists the rows that may yet move, shrunk ones included, and gives the true gap. */
static double review_rows(Solver *solver, size_t *count)
{
    const Loss loss = solver->loss;
    double gap = 0;
    *count = 0;
    for (size_t i = 0; i < solver->x->rows; i++) {
        Interval interval = row_interval(&loss, i);
        double cost = row_cost(&loss, i), value = solver->values[i], dual = solver->duals[i];
        gap += cost * row_gap(&loss, interval, value, dual);
        solver->rows[*count] = (uint32_t)i;
        *count += cost > 0 && pressure(&loss, interval, value, dual) <= solver->descent.violation;
    }
    return gap;
}

void descent_round(Solver *solver)
{
    Descent *descent = &solver->descent;
    size_t count;
    double gap = review_rows(solver, &count);
    if (!solver_record(solver, solver_objective(solver), gap))
        return;
    if (descent->work >= descent->budget) {
        newton_begin(solver);
        return;
    }
    double rows = (double)solver->x->rows;
    double goal = larger(ROUND_GAIN * gap, solver_goal(solver, solver->lower) / 2);
    double limit = smaller(descent->work + ROUND_PASSES * rows, descent->budget);
    do
        gap = run_epoch(solver, &count);
    while (gap > goal && descent->work < limit && !run_stopped(solver->run));
    descent->work += rows;
}

/* Builds the plane from the duals, and shortens both if that raises the dual objective. So no
 * start, however poor, is worse than zero. */
static void adopt_duals(Solver *solver)
{
    const Loss loss = solver->loss;
    size_t width = solver->x->cols + 1;
    double linear = 0, quadratic = 0;
    memset(solver->plane, 0, width * sizeof(double));
    for (size_t i = 0; i < solver->x->rows; i++) {
        double dual = solver->duals[i], multiplier = row_cost(&loss, i) * dual;
        if (multiplier == 0)
            continue;
        Interval interval = row_interval(&loss, i);
        linear += multiplier * (dual > 0 ? interval.low : interval.high);
        quadratic += multiplier * dual * loss.softness;
        plane_add_row(solver->plane, multiplier, solver->x, i);
    }
    quadratic += linear_kernels()->dot(solver->plane, solver->plane, width);
    double share = linear > 0 ? smaller(linear / quadratic, 1) : 0;
    for (size_t i = 0; i < solver->x->rows; i++)
        solver->duals[i] *= share;
    for (size_t j = 0; j < width; j++)
        solver->plane[j] *= share;
}

void descent_begin(Solver *solver)
{
    solver->phase = PHASE_DESCENT;
    solver->descent.violation = INFINITY;
    adopt_duals(solver);
    solver_ask(solver, solver->plane, solver->values);
}
