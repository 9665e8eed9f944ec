#include "models/linear/coordinate_descent.h"

#include "base/assert.h"
#include "models/linear/planes.h"

#include <string.h>

/* The budget, in passes over all rows: about what Newton's method would need for the whole fit, so
 * that trying descent first at most doubles the time. The hinge takes Newton's method longer. */
enum { SQUARED_HINGE_PASSES = 150, HINGE_PASSES = 500 };

/* Measuring the true gap costs a pass. So a round goes on until the gap seems to have fallen to
 * this share, or until it has done so many passes' work that one more adds only a tenth. */
#define ROUND_GAP_SHARE 0.02
enum { ROUND_PASSES = 10 };

/* Rows come in random order, so each is fetched from memory this many steps before its own. */
enum { LOOK_AHEAD = 4 };

enum { STEPS_PER_STOP_CHECK = 256 };

/* If the dual can move uphill, this is minus the size of its projected gradient. Otherwise it rests
 * at 0 or at its bound, and this is how far the row's value must change to release it. */
static double optimality_margin(const LinearLoss *loss, Interval interval, double value,
                                double dual)
{
    if (dual == 0)
        return smaller(value - interval.low, interval.high - value);
    double gradient = active_end(interval, dual) - value - loss->diagonal * dual;
    return fabs(dual) == loss->bound ? dual * gradient : -fabs(gradient);
}

/* Steps once for each active row, and shrinks those whose margin exceeds the last epoch's largest
 * violation. Returns an estimate of the gap: the sum of each row's part just before its step. */
static double run_epoch(CoordinateDescent *descent, PlaneFit *fit)
{
    const LinearLoss loss = fit->loss;
    const Matrix *x = fit->rows->x;
    const double *squared_norms = fit->rows->squared_norms;
    size_t count = descent->active, kept = 0;
    double gap = 0, violation = 0;
    random_shuffle(&descent->random, fit->list, count);
    for (size_t at = 0; at < count; at++) {
        if ((at + 1) % STEPS_PER_STOP_CHECK == 0 && run_stopped(fit->run))
            break;
        if (at + 2 * LOOK_AHEAD < count) {
            size_t later = fit->list[at + 2 * LOOK_AHEAD];
            prefetch_rows(x, fit->list[at + LOOK_AHEAD], later);
        }
        size_t i = fit->list[at];
        Interval interval = row_interval(&loss, i);
        double value = plane_value(fit->plane, x, i), dual = fit->duals[i];
        double margin = optimality_margin(&loss, interval, value, dual);
        if (margin <= descent->violation)
            fit->list[kept++] = (uint32_t)i;
        if (margin >= 0)
            continue;
        double cost = row_cost(&loss, i);
        violation = larger(violation, -margin);
        gap += cost *
               (row_loss(&loss, interval, value) - row_lagrangian(&loss, interval, value, dual));
        fit->duals[i] = proximal_dual(&loss, interval, value, dual, cost * squared_norms[i]);
        plane_add_row(fit->plane, cost * (fit->duals[i] - dual), x, i);
    }
    descent->budget -= (double)count;
    descent->violation = violation;
    descent->active = kept;
    return gap;
}

/* Chooses the active rows afresh from all of them, and returns D(a), which is L(w, a) as w = u. */
static double unshrink(CoordinateDescent *descent, PlaneFit *fit)
{
    const LinearLoss loss = fit->loss;
    double lagrangian = squared_norm(fit->plane, fit->width) / 2;
    size_t count = 0;
    for (size_t i = 0; i < fit->rows->x->rows; i++) {
        Interval interval = row_interval(&loss, i);
        double cost = row_cost(&loss, i), value = fit->values[i], dual = fit->duals[i];
        ASSERT(fabs(dual) <= loss.bound);
        lagrangian += cost * row_lagrangian(&loss, interval, value, dual);
        fit->list[count] = (uint32_t)i;
        count += cost > 0 && optimality_margin(&loss, interval, value, dual) <= descent->violation;
    }
    descent->active = count;
    return lagrangian;
}

bool coordinate_descent_round(CoordinateDescent *descent, PlaneFit *fit)
{
    ASSERT(fit->request.vector == fit->plane);
    double primal = fit_primal(fit), dual = unshrink(descent, fit), gap = primal - dual;
    fit->idle_iterations = 0; /* the budget, and not a stall, ends this method */
    if (!fit_record(fit, primal, dual))
        return true;
    if (descent->budget <= 0)
        return false;
    double rows = (double)fit->rows->x->rows;
    double goal = larger(ROUND_GAP_SHARE * gap, fit_gap_goal(fit, fit->best_dual) / 2);
    double reserve = larger(descent->budget - ROUND_PASSES * rows, 0);
    do
        gap = run_epoch(descent, fit);
    while (gap > goal && descent->budget > reserve && !run_stopped(fit->run));
    descent->budget -= rows;
    return true;
}

/* Sets the plane to u, and then scales it and the duals by the t in [0, 1] that maximises
 * D(t a) = t linear - t^2 quadratic / 2. So no start, however poor, is worse than zero. */
static void adopt_duals(PlaneFit *fit)
{
    const LinearLoss loss = fit->loss;
    const Matrix *x = fit->rows->x;
    double linear = 0, quadratic = 0;
    memset(fit->plane, 0, fit->width * sizeof(double));
    for (size_t i = 0; i < x->rows; i++) {
        double dual = fit->duals[i], multiplier = row_cost(&loss, i) * dual;
        if (multiplier == 0)
            continue;
        linear += multiplier * active_end(row_interval(&loss, i), dual);
        quadratic += multiplier * dual * loss.diagonal;
        plane_add_row(fit->plane, multiplier, x, i);
    }
    quadratic += squared_norm(fit->plane, fit->width);
    double t = linear > 0 ? smaller(linear / quadratic, 1) : 0;
    for (size_t i = 0; i < x->rows; i++)
        fit->duals[i] *= t;
    for (size_t j = 0; j < fit->width; j++)
        fit->plane[j] *= t;
}

CoordinateDescent coordinate_descent_begin(PlaneFit *fit, Random random)
{
    adopt_duals(fit);
    fit_request(fit, fit->plane, fit->values);
    double passes = loss_is_squared(&fit->loss) ? SQUARED_HINGE_PASSES : HINGE_PASSES;
    return (CoordinateDescent){
        .random = random,
        .violation = INFINITY,
        .budget = passes * (double)fit->rows->x->rows,
    };
}
