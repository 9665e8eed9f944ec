#include "models/linear/online.h"

#include "base/memory.h"
#include "base/random.h"
#include "models/linear/loss.h"
#include "models/linear/planes.h"

enum { ROWS_PER_STOP_CHECK = 256, MAX_NEWTON_STEPS = 50 };

/* With the labels' side taken as positive, the a in (0, 1) for which a = sigmoid(-margin(a)), where
 * margin(a) = margin + curvature (a - dual). Newton's method finds t = -margin(a). The equation is
 * convex below t = 0 and concave above, so from 0 the steps never overshoot. */
static double logistic_step(double margin, double dual, double curvature)
{
    double t = 0, share = 0.5;
    for (int step = 0; step < MAX_NEWTON_STEPS; step++) {
        double excess = t + margin + curvature * (share - dual);
        t -= excess / (1 + curvature * share * (1 - share));
        share = 1 / (1 + exp(-t));
        if (fabs(excess) < 1e-6)
            break;
    }
    return share;
}

/* The row's best dual variable, given all the others. */
static double best_dual(const LinearLoss *loss, size_t i, double value, double dual,
                        double curvature)
{
    if (loss->kind != LOSS_LOGISTIC)
        return proximal_dual(loss, row_interval(loss, i), value, dual, curvature);
    double side = (int)loss->targets[i] == (int)loss->positive ? 1 : -1;
    return side * logistic_step(side * value, side * dual, curvature);
}

static void visit_row(const Examples *examples, const Matrix *x, const LinearSettings *settings,
                      OnlinePlanes *planes, size_t i, double squared_norm)
{
    for (size_t k = 0; k < planes->latest->rows; k++) {
        LinearLoss loss = loss_of_plane(examples, settings, k);
        double *plane = plane_at(planes->latest, k), new_dual = 0;
        double *dual = planes->duals ? plane_at(planes->duals, k) + i : &new_dual;
        double cost = row_cost(&loss, i), value = plane_value(plane, x, i);
        double best = best_dual(&loss, i, value, *dual, cost * squared_norm);
        double step = cost * (best - *dual);
        if (step == 0 || !isfinite(step))
            continue;
        *dual = best;
        plane_add_row(plane, step, x, i);
        plane_add_row(plane_at(planes->lag, k), step * (double)planes->visits, x, i);
    }
    planes->visits++;
}

Status linear_pass(const Examples *examples, const LinearSettings *settings, OnlinePlanes *planes,
                   Run *run, Error *error)
{
    size_t rows = examples->x->rows;
    Arena arena = {0};
    double *squares = arena_new(&arena, rows, sizeof *squares);
    uint32_t *order = arena_new(&arena, rows, sizeof *order);
    Matrix widened = {0};
    const Matrix *x = stored_as_doubles(examples->x, &widened);
    Status status = arena.failed || !x ? STATUS_NO_MEMORY : STATUS_OK;
    if (status == STATUS_OK)
        row_squared_norms(x, squares);
    for (size_t i = 0; i < rows && status == STATUS_OK; i++) {
        order[i] = (uint32_t)i;
        if (!isfinite(settings->cost * squares[i]))
            status = error_set(error, "the values overflowed; lower C, or scale the data");
    }
    if (status == STATUS_OK) {
        Random random = random_new(settings->seed, planes->visits);
        random_shuffle(&random, order, rows);
        for (size_t at = 0; at < rows && (at % ROWS_PER_STOP_CHECK || !run_stopped(run)); at++)
            visit_row(examples, x, settings, planes, order[at], squares[order[at]]);
        double share = planes->visits ? 1 / (double)planes->visits : 0;
        for (size_t k = 0; k < matrix_entries(planes->mean); k++)
            planes->mean->values[k] = planes->latest->values[k] - share * planes->lag->values[k];
    }
    arena_release(&arena);
    matrix_release(&widened);
    return status;
}
