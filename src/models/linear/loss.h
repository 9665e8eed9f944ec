/* One row's part in the problem of linear.h, and in its dual:
 *
 *     maximise  D(a) = sum of c[i] (a[i] end[i] - diagonal a[i]^2 / 2) - |u|^2 / 2,
 *     where u = sum of c[i] a[i] x[i] and |a[i]| <= bound.
 *
 * The dual variable a[i] is the textbook's alpha[i] y[i], divided by c[i]. end[i] is the low end of
 * the row's interval if a[i] > 0, and otherwise the high end. The hinge has diagonal 0 and bound 1;
 * the squared hinge has diagonal 1/2 and no bound. Between the two problems lies the Lagrangian
 *
 *     L(w, a) = |w|^2 / 2 + sum of c[i] row_lagrangian(i),
 *     P(w) >= L(w, a) = D(a) + |w - u|^2 / 2 >= D(a).
 *
 * The duality gap P - D thus has two parts. Both are zero at the optimum, where w = u.
 *
 * The logistic loss has no interval. Its term of D is the entropy of the probability |a[i]|. */
#ifndef CLEAVE_MODELS_LINEAR_LOSS_H
#define CLEAVE_MODELS_LINEAR_LOSS_H

#include "models/examples.h"

#include <math.h>

/* Stands for an infinite end of an interval. It is finite so that zero times it is zero. */
#define OPEN_END 1e300

typedef enum LossKind { LOSS_HINGE, LOSS_SQUARED_HINGE, LOSS_LOGISTIC } LossKind;

/* The loss of one plane over all rows. Loops copy it, so that it stays in registers. */
typedef struct LinearLoss {
    LossKind kind;
    const double *targets;
    const double *weights; /* may be NULL */
    double cost;
    double positive; /* the class on the plane's positive side; negative in regression */
    double epsilon;
    double diagonal, bound;
} LinearLoss;

/* Where a row's value costs nothing. */
typedef struct Interval {
    double low, high;
} Interval;

/* Unlike fmax and fmin, these are one instruction. Given a NaN, they return `b`. */
static inline double larger(double a, double b) { return a > b ? a : b; }

static inline double smaller(double a, double b) { return a < b ? a : b; }

static inline bool loss_is_squared(const LinearLoss *loss)
{
    return loss->kind == LOSS_SQUARED_HINGE;
}

static inline bool loss_is_regression(const LinearLoss *loss) { return loss->positive < 0; }

static inline double row_cost(const LinearLoss *loss, size_t i)
{
    return loss->weights ? loss->cost * loss->weights[i] : loss->cost;
}

/* y[i], which is 1 or -1. */
static inline double row_side(const LinearLoss *loss, size_t i)
{
    return copysign(1, 0.5 - fabs(loss->targets[i] - loss->positive)); /* no branch to mispredict */
}

static inline Interval row_interval(const LinearLoss *loss, size_t i)
{
    static const Interval SIDES[] = {{-OPEN_END, -1}, {1, OPEN_END}};
    double target = loss->targets[i];
    if (loss_is_regression(loss))
        return (Interval){target - loss->epsilon, target + loss->epsilon};
    return SIDES[(int)target == (int)loss->positive];
}

static inline double active_end(Interval interval, double dual)
{
    return dual > 0 ? interval.low : interval.high;
}

/* Positive if the value is too low, negative if it is too high, and 0 inside the interval. */
static inline double signed_slack(Interval interval, double value)
{
    return smaller(larger(value, interval.low), interval.high) - value;
}

static inline double clip_dual(const LinearLoss *loss, double dual)
{
    return smaller(larger(dual, -loss->bound), loss->bound);
}

/* The a that maximises  row_lagrangian(a) - curvature (a - dual)^2 / 2.
 * This is both a step of coordinate descent and the update of an augmented Lagrangian. */
static inline double proximal_dual(const LinearLoss *loss, Interval interval, double value,
                                   double dual, double curvature)
{
    double slack = signed_slack(interval, value - curvature * dual);
    return clip_dual(loss, slack / (curvature + loss->diagonal));
}

/* This and the next leave out the row's cost. */
static inline double row_loss(const LinearLoss *loss, Interval interval, double value)
{
    double slack = fabs(signed_slack(interval, value));
    return loss_is_squared(loss) ? slack * slack : slack;
}

/* a (end - value) - diagonal a^2 / 2, without a branch on the sign of a. It is at most the loss. */
static inline double row_lagrangian(const LinearLoss *loss, Interval interval, double value,
                                    double dual)
{
    double product =
        larger(dual, 0) * (interval.low - value) + smaller(dual, 0) * (interval.high - value);
    return product - loss->diagonal / 2 * dual * dual;
}

/* The rest is for the smooth losses: the squared hinge and the logistic. */

/* The rows' values after a step along a direction. `changes` may be NULL. */
typedef struct LinePoint {
    size_t rows;
    const double *values, *changes;
    double step;
} LinePoint;

/* Returns the sum of c[i] loss[i], and sets each a[i] to minus the slope of its row's loss. */
double smooth_loss_at(const LinearLoss *loss, LinePoint point, double *duals);

/* The second derivative of a row's loss, where the first is -dual. */
static inline double smooth_curvature(const LinearLoss *loss, double dual)
{
    return loss->kind == LOSS_LOGISTIC ? fabs(dual) * (1 - fabs(dual)) : 2 * (dual != 0);
}

/* The first sum of D(scale a), for a classifier. */
double smooth_dual_sum(const LinearLoss *loss, size_t rows, const double *duals, double scale);

#endif
