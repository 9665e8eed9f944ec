#include "models/linear/plane_fit.h"

#include "base/assert.h"
#include "models/linear/planes.h"

#include <float.h>

/* An iteration is idle unless the gap falls to this share of what it was after the last one that
 * was not. Newton's method needs tens of iterations in all, so 200 idle ones in a row mean that
 * rounding hides the optimum. */
#define NARROWING 0.9
enum { MAX_IDLE_ITERATIONS = 200 };

/* With a small C nearly all of P is P(0), and even a useless plane is within the tolerance. So the
 * gap must also be small beside the gain P(0) - P(w). The gain counts as at least this share of P,
 * which keeps the goal above the rounding error of a sum over millions of rows. */
#define LEAST_GAIN 1e-6

/* Rounding may change P by this share of the gap that ends the fit. */
#define NOTICEABLE_SHARE 1e-3

/* Whether the problem is an SVM's in the strict sense: a hinge, squared or not, and |w|^2 / 2. */
static bool maximises_margin(const PlaneFit *fit)
{
    return !fit->l1 && fit->loss.kind != LOSS_LOGISTIC;
}

double fit_penalty(const PlaneFit *fit)
{
    if (!fit->l1)
        return squared_norm(fit->plane, fit->width) / 2;
    double sum = 0;
    for (size_t j = 0; j < fit->width; j++)
        sum += fabs(fit->plane[j]);
    return sum;
}

double fit_primal(PlaneFit *fit)
{
    const LinearLoss loss = fit->loss;
    if (!maximises_margin(fit)) {
        LinePoint here = {fit->rows->x->rows, .values = fit->values};
        return smooth_loss_at(&loss, here, fit->duals) + fit_penalty(fit);
    }
    double sum = 0;
    for (size_t i = 0; i < fit->rows->x->rows; i++)
        sum += row_cost(&loss, i) * row_loss(&loss, row_interval(&loss, i), fit->values[i]);
    return sum + fit_penalty(fit);
}

double fit_gap_goal(const PlaneFit *fit, double primal)
{
    double gain = larger(fit->primal_at_zero - primal, LEAST_GAIN * primal);
    return fit->tolerance * smaller(gain, primal);
}

double fit_relative_gap(const PlaneFit *fit)
{
    if (fit->best_primal == INFINITY)
        return 1;
    double gap = larger(fit->best_primal - fit->best_dual, 0);
    return gap > 0 ? gap / fit->best_primal : 0;
}

double fit_value_rounding(const PlaneFit *fit, const double *vector)
{
    return DBL_EPSILON * norm(vector, fit->width) * fit->rows->largest_norm;
}

/* For the squared hinge, the Cauchy-Schwarz inequality bounds the sum of c[i] slack[i] by
 * sqrt(total_cost P). The logistic loss's slope is at most the loss itself. */
bool fit_error_matters(const PlaneFit *fit, double primal, double error)
{
    double slope = loss_is_squared(&fit->loss)
                       ? 2 * sqrt(fit->total_cost) * sqrt(primal) + error * fit->total_cost
                       : fit->total_cost;
    if (fit->loss.kind == LOSS_LOGISTIC)
        slope = smaller(primal, slope);
    return error * slope > NOTICEABLE_SHARE * fit_gap_goal(fit, smaller(primal, fit->best_primal));
}

/* The least y[i] w . x[i] over the rows that count, or 0 if the plane does not separate them. */
static double functional_margin(const PlaneFit *fit)
{
    const LinearLoss loss = fit->loss;
    double least = loss_is_regression(&loss) ? 0 : INFINITY;
    for (size_t i = 0; i < fit->rows->x->rows && least > 0; i++)
        if (row_cost(&loss, i) > 0)
            least = smaller(row_side(&loss, i) * fit->values[i], least);
    return larger(least, 0);
}

/* Near a hard margin, C is so large that the last bits of the support vectors' values show in P.
 * But a plane that separates the rows can be scaled until all of them are clear of the margin, and
 * then P is just |w|^2 / 2. Clearing it by tolerance / 16 adds tolerance / 8 to P. The scaled plane
 * is taken unless it is worse by twice that. */
static void offer_plane(PlaneFit *fit, double primal)
{
    double scale = (1 + fit->tolerance / 16) / functional_margin(fit);
    double scaled_primal = scale * scale * squared_norm(fit->plane, fit->width) / 2;
    if (maximises_margin(fit) && scale < INFINITY &&
        scaled_primal <= primal * (1 + fit->tolerance / 4))
        primal = scaled_primal;
    else
        scale = 1;
    if (primal > fit->best_primal)
        return;
    fit->best_primal = primal;
    for (size_t j = 0; j < fit->width; j++)
        fit->best_plane[j] = scale * fit->plane[j];
}

/* The sum of |w[j] x[j]| over row i, which is what the rounding of its value is relative to. */
static double value_magnitude(const PlaneFit *fit, size_t i)
{
    Row row = matrix_row(fit->rows->x, i);
    double sum = fabs(fit->plane[fit->width - 1]);
    for (size_t k = 0; k < row.count; k++)
        sum += fabs(fit->plane[row_column(row, k)] * row.values[k]);
    return sum;
}

/* How much P would grow if each value were off by its rounding error. */
static double primal_resolution(const PlaneFit *fit)
{
    const LinearLoss loss = fit->loss;
    double sum = 0;
    for (size_t i = 0; i < fit->rows->x->rows; i++) {
        Interval interval = row_interval(&loss, i);
        double value = fit->values[i], error = DBL_EPSILON * value_magnitude(fit, i);
        double worst = larger(row_loss(&loss, interval, value + error),
                              row_loss(&loss, interval, value - error));
        sum += row_cost(&loss, i) * (worst - row_loss(&loss, interval, value));
    }
    return sum;
}

/* A regression cannot be scaled clear of its intervals' ends as a classifier can. If its rows are
 * fitted almost exactly under a huge C, then P itself is not known to the tolerance. */
static FitStage final_stage(PlaneFit *fit, bool within_tolerance)
{
    bool doubtful = loss_is_regression(&fit->loss) &&
                    fit_error_matters(fit, fit->best_primal, fit_value_rounding(fit, fit->plane));
    double resolution = doubtful ? primal_resolution(fit) : 0;
    if (resolution <= fit->tolerance * fit->best_primal)
        return within_tolerance ? FIT_CONVERGED : FIT_STALLED;
    fit->best_dual = smaller(fit->best_dual, fit->best_primal - resolution);
    return FIT_STALLED;
}

void fit_give_up(PlaneFit *fit)
{
    fit->stage = final_stage(fit, fit_relative_gap(fit) <= fit->tolerance);
}

bool fit_record(PlaneFit *fit, double primal, double dual)
{
    ASSERT(fit->stage == FIT_RUNNING && !(primal < 0));
    if (!isfinite(primal)) {
        fit->stage = FIT_OVERFLOWED;
        return false;
    }
    offer_plane(fit, primal);
    fit->best_dual = larger(dual, fit->best_dual);
    double best_gap = fit->best_primal - fit->best_dual;
    bool proved = best_gap <= fit_gap_goal(fit, fit->best_primal);
    fit->idle_iterations++;
    if (!proved && best_gap < NARROWING * fit->gap_before_idling) {
        fit->gap_before_idling = best_gap;
        fit->idle_iterations = 0;
    }
    /* With a tiny C the start, w = 0, passes any test of P, yet it classifies nothing. It
     * is recorded twice before the first step. */
    bool at_start = fit->iterations++ < 2 && primal > 0 && all_zero(fit->plane, fit->width);
    if (proved && !at_start)
        fit->stage = final_stage(fit, true);
    else if (fit->idle_iterations > MAX_IDLE_ITERATIONS)
        fit_give_up(fit);
    return fit_is_running(fit);
}
