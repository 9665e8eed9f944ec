/* The state of one plane's fit, which any method advances in rounds, and the stopping rule.
 *
 * Most of the time goes to reading the rows. So a round ends by requesting the product of one
 * vector with every row, and linear.c serves the requests of all planes in a single pass. */
#ifndef CLEAVE_MODELS_LINEAR_PLANE_FIT_H
#define CLEAVE_MODELS_LINEAR_PLANE_FIT_H

#include "base/memory.h"
#include "base/run.h"
#include "models/linear/float_columns.h"
#include "models/linear/loss.h"
#include "models/linear/quantized.h"

/* The rows, and what all planes need to know of them. */
typedef struct TrainingRows {
    const Matrix *x;
    QuantizedRows quantized;
    double *squared_norms; /* of each row with its 1 */
    double largest_norm;
    FloatColumns columns; /* if lasso.h needs that */
} TrainingRows;

typedef enum FitStage {
    FIT_RUNNING,
    FIT_CONVERGED,
    FIT_STALLED,
    FIT_OVERFLOWED,
} FitStage;

typedef struct PlaneFit {
    const TrainingRows *rows;
    size_t width; /* of the plane: the features and the bias */
    LinearLoss loss;
    bool l1;
    double total_cost;     /* the sum of c[i] */
    double primal_at_zero; /* P(0) */
    double tolerance;
    Run *run;
    Arena arena; /* if this has failed, the fit is over */
    FitStage stage;

    double *plane;  /* w */
    double *values; /* w . x[i] */
    double *duals;  /* a[i] */
    uint32_t *list; /* room for a list of rows */

    /* The minimum of P lies between the least P(w) and the greatest D(a) so far. */
    double *best_plane;
    double best_primal, best_dual;
    size_t iterations;      /* calls of fit_record() */
    size_t idle_iterations; /* since the gap last narrowed by much */
    double gap_before_idling;

    struct {
        const double *vector;
        double *products;
    } request;
} PlaneFit;

static inline bool fit_is_running(const PlaneFit *fit)
{
    return fit->stage == FIT_RUNNING && !fit->arena.failed;
}

/* Before the next round, products[i] will be vector . x[i]. */
static inline void fit_request(PlaneFit *fit, const double *vector, double *products)
{
    fit->request.vector = vector;
    fit->request.products = products;
}

/* The first term of P(plane). */
double fit_penalty(const PlaneFit *fit);

/* P(plane), computed from `values`. With the logistic loss or the L1 penalty the duals follow from
 * the values, and this sets them. */
double fit_primal(PlaneFit *fit);

/* The duality gap that ends the fit, when P is about `primal`. */
double fit_gap_goal(const PlaneFit *fit, double primal);

/* The gap between the best bounds, as a share of the upper one. */
double fit_relative_gap(const PlaneFit *fit);

/* About the largest rounding error in any vector . x[i]. */
double fit_value_rounding(const PlaneFit *fit, const double *vector);

/* Whether P, which is about `primal`, may change noticeably when every value moves by `error`. */
bool fit_error_matters(const PlaneFit *fit, double primal, double error);

/* Takes note of P(plane) and of some D(a). Returns fit_is_running(). */
bool fit_record(PlaneFit *fit, double primal, double dual);

/* Ends a fit that can make no more progress. */
void fit_give_up(PlaneFit *fit);

#endif
