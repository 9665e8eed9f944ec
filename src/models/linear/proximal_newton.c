#include "models/linear/proximal_newton.h"

/* Armijo's rule: a step must gain this share of what the slope promises. */
#define FAIR_SHARE 0.01
enum { MAX_HALVINGS = 60 };

/* The last steps narrow the gap, but change P by less than this share, which is its rounding error.
 */
#define PRIMAL_ROUNDING 1e-12

/* How much the penalty grows with a step along the direction. */
static double penalty_change(const ProximalNewton *newton, const PlaneFit *fit, double step)
{
    double sum = 0;
    for (size_t j = 0; j < fit->width; j++)
        sum += fabs(fit->plane[j] + step * newton->direction[j]) - fabs(fit->plane[j]);
    return sum;
}

/* Leaves the duals as they are at the new plane. Returns false if no step is any good. */
static bool take_step(ProximalNewton *newton, PlaneFit *fit)
{
    const LinearKernels *kernels = linear_kernels();
    double penalty = fit_penalty(fit), allowed = newton->primal * (1 + PRIMAL_ROUNDING);
    double slope = kernels->dot(newton->gradient, newton->direction, fit->width) +
                   penalty_change(newton, fit, 1);
    LinePoint point = {fit->rows->x->rows, fit->values, newton->changes, .step = 1};
    for (int halvings = 0; halvings < MAX_HALVINGS && !run_stopped(fit->run); halvings++) {
        double primal = penalty + penalty_change(newton, fit, point.step) +
                        smooth_loss_at(&fit->loss, point, fit->duals);
        if (primal <= allowed + FAIR_SHARE * point.step * slope) {
            kernels->add_scaled(fit->plane, point.step, newton->direction, fit->width);
            kernels->add_scaled(fit->values, point.step, newton->changes, point.rows);
            newton->primal = primal;
            return true;
        }
        point.step /= 2;
    }
    return false;
}

/* Returns the D(a) that goes with the gradient. */
static double compute_gradient(ProximalNewton *newton, PlaneFit *fit)
{
    const LinearLoss loss = fit->loss;
    size_t rows = fit->rows->x->rows;
    WeightedRows list = {fit->list, newton->factors, 0};
    for (size_t i = 0; i < rows; i++) {
        double factor = -row_cost(&loss, i) * fit->duals[i];
        fit->list[list.count] = (uint32_t)i;
        newton->factors[list.count] = factor;
        list.count += factor != 0;
    }
    sum_weighted_rows(&newton->sums, list, newton->gradient);
    double largest = 1;
    for (size_t j = 0; j < fit->width; j++)
        largest = larger(fabs(newton->gradient[j]), largest);
    return smooth_dual_sum(&loss, rows, fit->duals, 1 / largest);
}

static void choose_direction(ProximalNewton *newton, PlaneFit *fit)
{
    double dual = compute_gradient(newton, fit);
    if (run_stopped(fit->run) || !fit_record(fit, newton->primal, dual))
        return;
    for (size_t i = 0; i < fit->rows->x->rows; i++)
        newton->factors[i] = row_cost(&fit->loss, i) * smooth_curvature(&fit->loss, fit->duals[i]);
    lasso_solve(&newton->lasso, fit, newton->gradient, newton->factors, newton->direction);
    fit_request(fit, newton->direction, newton->changes);
}

void proximal_newton_round(ProximalNewton *newton, PlaneFit *fit)
{
    if (take_step(newton, fit))
        choose_direction(newton, fit);
    else if (!run_stopped(fit->run))
        fit_give_up(fit);
}

void proximal_newton_begin(ProximalNewton *newton, PlaneFit *fit)
{
    const TrainingRows *rows = fit->rows;
    Arena *arena = &fit->arena;
    *newton = (ProximalNewton){
        .sums = row_sums_new(rows->x, &rows->quantized, fit->run, arena),
        .lasso = lasso_new(rows->x, arena),
        .gradient = arena_new(arena, fit->width, sizeof(double)),
        .direction = arena_new(arena, fit->width, sizeof(double)),
        .changes = arena_new(arena, rows->x->rows, sizeof(double)),
        .primal = fit_primal(fit),
    };
    newton->factors = newton->changes;
    if (!arena->failed)
        choose_direction(newton, fit);
}
