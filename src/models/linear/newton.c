#include "models/linear/newton.h"

#include "base/assert.h"
#include "models/linear/planes.h"

#include <string.h>

/* A line search ends at a slope of this share of the promised decrease, where less than its square
 * remains to be gained. Even plain bisection has found the step to 12 digits after 40 tries. */
#define LINE_ACCURACY 0.02
enum { MAX_LINE_TRIES = 40 };

/* The next constants affect only the speed, since the duality gap decides when a fit ends.
 *
 * A subproblem counts as solved when what remains to be gained in it is this share of the squared
 * move of the multipliers: criterion B of Rockafellar 1976. */
#define SOLVED_SHARE 0.05

/* Less smoothing means fewer subproblems, but harder ones. It is divided by SHARPENING after one
 * that took at most EASY_STEPS, and multiplied by SOFTENING after a short step in a longer one. */
enum { EASY_STEPS = 5, SHARPENING = 3, SOFTENING = 4 };
#define SHORT_STEP 0.05

/* After this many idle iterations the directions are suspect, and are computed more thoroughly. */
enum { LAGGING_ITERATIONS = 12 };

/* Far from the optimum, D is the small difference of sums as large as P. It is lowered by this
 * share of the gap, which is thousands of rounding errors, so that it remains a lower bound. */
#define GAP_ALLOWANCE 1e-12

/* The present subproblem, in a form that loops can keep in registers. */
typedef struct SmoothLoss {
    LinearLoss loss;
    const double *multipliers;
    double smoothing;
    double curvature; /* wherever it is not 0 */
} SmoothLoss;

typedef struct Derivatives {
    double dual, curvature; /* a[i] and h[i] */
} Derivatives;

static SmoothLoss smooth_loss(const PrimalNewton *newton, const PlaneFit *fit)
{
    ASSERT(newton->smoothing >= 0);
    return (SmoothLoss){fit->loss, fit->duals, newton->smoothing,
                        1 / (newton->smoothing + fit->loss.diagonal)};
}

/* proximal_dual(), with its division done once for all rows, and its derivative. For the logistic
 * loss, smooth_loss_at() must have seen this value last. */
static inline Derivatives derivatives_at(const SmoothLoss *smooth, size_t i, double value)
{
    if (smooth->loss.kind == LOSS_LOGISTIC) {
        double dual = smooth->multipliers[i];
        return (Derivatives){dual, smooth_curvature(&smooth->loss, dual)};
    }
    double shifted = value - smooth->smoothing * smooth->multipliers[i];
    double unclipped = smooth->curvature * signed_slack(row_interval(&smooth->loss, i), shifted);
    bool curved = (fabs(unclipped) > 0) & (fabs(unclipped) < smooth->loss.bound);
    return (Derivatives){clip_dual(&smooth->loss, unclipped), smooth->curvature * curved};
}

/* The objective's slope along the direction is rising. This finds its root by
 * Newton's method in one variable, and bisects whenever that leaves the bracket [low, high]. */
static double search_line(const PrimalNewton *newton, const PlaneFit *fit)
{
    const SmoothLoss smooth = smooth_loss(newton, fit);
    const double *changes = newton->changes;
    double w_dot_d = linear_kernels()->dot(fit->plane, newton->direction, fit->width);
    double d_dot_d = squared_norm(newton->direction, fit->width);
    double low = 0, high = INFINITY, step = 1;
    for (int tries = 0; tries < MAX_LINE_TRIES && !run_stopped(fit->run); tries++) {
        double slope = w_dot_d + step * d_dot_d, curvature = d_dot_d;
        LinePoint point = {fit->rows->x->rows, fit->values, changes, step};
        if (smooth.loss.kind == LOSS_LOGISTIC)
            smooth_loss_at(&smooth.loss, point, fit->duals);
        for (size_t i = 0; i < fit->rows->x->rows; i++) {
            Derivatives row = derivatives_at(&smooth, i, fit->values[i] + step * changes[i]);
            double change = row_cost(&smooth.loss, i) * changes[i];
            slope -= change * row.dual;
            curvature += change * changes[i] * row.curvature;
        }
        if (!(fabs(slope) > LINE_ACCURACY * newton->decrease))
            break;
        *(slope < 0 ? &low : &high) = step;
        step -= slope / curvature;
        if (!(step > low && step < high))
            step = high < INFINITY ? (low + high) / 2 : 2 * low;
    }
    return step;
}

static void take_step(PrimalNewton *newton, PlaneFit *fit)
{
    double step = search_line(newton, fit);
    linear_kernels()->add_scaled(fit->plane, step, newton->direction, fit->width);
    linear_kernels()->add_scaled(fit->values, step, newton->changes, fit->rows->x->rows);
    newton->drift += fit_value_rounding(fit, newton->direction) * step;

    /* A short step means that rows become curved a few at a time, as they do near a hard margin.
     * More smoothing cures that, for the squared hinge too. */
    if (step < SHORT_STEP && newton->inner_steps > EASY_STEPS && fit->loss.kind != LOSS_LOGISTIC) {
        newton->smoothing = SOFTENING * (newton->smoothing + fit->loss.diagonal);
        newton->decrease = INFINITY;
    }
}

/* D(a) = lagrangian - gradient, in the terms of loss.h. */
typedef struct DualTerms {
    double lagrangian, gradient; /* L(w, a), and at least |g|^2 / 2 */
} DualTerms;

static DualTerms compute_gradient(PrimalNewton *newton, PlaneFit *fit, double gap_goal)
{
    const SmoothLoss smooth = smooth_loss(newton, fit);
    WeightedRows list = {fit->list, newton->factors, 0};
    double lagrangian = squared_norm(fit->plane, fit->width) / 2;
    for (size_t i = 0; i < fit->rows->x->rows; i++) {
        double value = fit->values[i], cost = row_cost(&smooth.loss, i);
        double dual = derivatives_at(&smooth, i, value).dual;
        lagrangian +=
            cost * row_lagrangian(&smooth.loss, row_interval(&smooth.loss, i), value, dual);
        fit->list[list.count] = (uint32_t)i;
        newton->factors[list.count] = -cost * dual;
        list.count += fabs(cost * dual) > 0;
    }
    /* Since H >= I, the last gradient was at least sqrt(2 decrease) long. */
    GradientScale scale = {.expected = sqrt(newton->decrease), .decisive = sqrt(2 * gap_goal)};
    double length = sum_gradient(&newton->sums, list, fit->plane, scale, newton->gradient);
    return (DualTerms){lagrangian, length * length / 2};
}

/* The rows of the Hessian, each with its c[i] h[i]. */
static WeightedRows list_curved_rows(const PrimalNewton *newton, PlaneFit *fit)
{
    const SmoothLoss smooth = smooth_loss(newton, fit);
    WeightedRows list = {fit->list, newton->factors, 0};
    for (size_t i = 0; i < fit->rows->x->rows; i++) {
        double curvature = derivatives_at(&smooth, i, fit->values[i]).curvature;
        double weight = row_cost(&smooth.loss, i) * curvature;
        fit->list[list.count] = (uint32_t)i;
        newton->factors[list.count] = weight;
        list.count += weight > 0;
    }
    return list;
}

static bool subproblem_is_solved(const PrimalNewton *newton, const PlaneFit *fit, DualTerms terms)
{
    const SmoothLoss smooth = smooth_loss(newton, fit);
    double squared_move = 0;
    for (size_t i = 0; i < fit->rows->x->rows; i++) {
        double move = derivatives_at(&smooth, i, fit->values[i]).dual - fit->duals[i];
        squared_move += row_cost(&smooth.loss, i) * smooth.smoothing * move * move;
    }
    return smaller(newton->decrease, terms.gradient) <= SOLVED_SHARE * squared_move;
}

static void update_multipliers(PrimalNewton *newton, PlaneFit *fit)
{
    const SmoothLoss smooth = smooth_loss(newton, fit);
    for (size_t i = 0; i < fit->rows->x->rows; i++)
        fit->duals[i] = derivatives_at(&smooth, i, fit->values[i]).dual;
    if (newton->inner_steps <= EASY_STEPS)
        newton->smoothing /= SHARPENING;
    newton->inner_steps = 0;
}

static void choose_direction(PrimalNewton *newton, PlaneFit *fit, double primal)
{
    double gap_goal = fit_gap_goal(fit, primal);
    DualTerms terms = compute_gradient(newton, fit, gap_goal);
    if (fit->loss.kind == LOSS_LOGISTIC)
        terms.lagrangian = primal; /* since each a[i] is the exact slope */
    double dual = terms.lagrangian - terms.gradient;
    dual -= GAP_ALLOWANCE * (primal - dual);
    if (run_stopped(fit->run) || !fit_record(fit, primal, dual))
        return;
    if (primal - terms.lagrangian > gap_goal / 2 && subproblem_is_solved(newton, fit, terms)) {
        update_multipliers(newton, fit);
        compute_gradient(newton, fit, gap_goal);
    }
    bool thorough = fit->idle_iterations > LAGGING_ITERATIONS;
    newton->decrease = newton_system_solve(&newton->system, list_curved_rows(newton, fit),
                                           newton->gradient, thorough, newton->direction);
    newton->inner_steps++;
    fit_request(fit, newton->direction, newton->changes);
}

static void request_fresh_values(PrimalNewton *newton, PlaneFit *fit)
{
    newton->drift = 0;
    fit_request(fit, fit->plane, fit->values);
}

/* Steps that are too small to change the plane's last bits still change the values. With a large C
 * that can lower P below that of any real plane. So the fit ends only on values computed afresh. */
static void verify_ending(PrimalNewton *newton, PlaneFit *fit)
{
    bool ending = fit->stage == FIT_CONVERGED || fit->stage == FIT_STALLED;
    newton->distrustful |= newton->verifying && !ending;
    newton->verifying =
        ending && !newton->verifying &&
        fit_error_matters(fit, fit->best_primal, fit_value_rounding(fit, fit->best_plane));
    if (!newton->verifying)
        return;
    fit->stage = FIT_RUNNING;
    memcpy(fit->plane, fit->best_plane, fit->width * sizeof(double));
    request_fresh_values(newton, fit);
}

/* Each step updates the values instead of computing them, which saves a pass but gathers rounding
 * errors. Before those can falsify the gap, a round goes to computing the values afresh. */
void primal_newton_round(PrimalNewton *newton, PlaneFit *fit)
{
    if (fit->request.vector == newton->direction)
        take_step(newton, fit);
    double primal = fit_primal(fit);
    if (newton->verifying)
        fit->best_primal = primal;
    if (newton->distrustful ? newton->drift > 0 : fit_error_matters(fit, primal, newton->drift)) {
        request_fresh_values(newton, fit);
        return;
    }
    choose_direction(newton, fit, primal);
    verify_ending(newton, fit);
}

/* As the first smoothing, this puts many of the rows with a loss on the curved part. */
static double mean_slack(const PlaneFit *fit)
{
    double sum = 0, count = 0;
    for (size_t i = 0; i < fit->rows->x->rows; i++) {
        double slack = fabs(signed_slack(row_interval(&fit->loss, i), fit->values[i]));
        sum += slack;
        count += slack > 0;
    }
    return count > 0 ? sum / count : 1;
}

void primal_newton_begin(PrimalNewton *newton, PlaneFit *fit)
{
    const TrainingRows *rows = fit->rows;
    Arena *arena = &fit->arena;
    *newton = (PrimalNewton){
        .sums = row_sums_new(rows->x, &rows->quantized, fit->run, arena),
        .gradient = arena_new(arena, fit->width, sizeof(double)),
        .direction = arena_new(arena, fit->width, sizeof(double)),
        .changes = arena_new(arena, rows->x->rows, sizeof(double)),
        .decrease = INFINITY,
        .smoothing = fit->loss.kind == LOSS_HINGE ? mean_slack(fit) : 0,
    };
    newton->system = newton_system_new(&newton->sums, arena);
    newton->factors = newton->changes;
    if (!arena->failed)
        choose_direction(newton, fit, fit_primal(fit));
}
