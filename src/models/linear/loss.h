/* One row's part in a linear SVM. Its dual variable a is signed and scaled: w = sum c[i] a[i] x[i]
 * at the optimum, and the hinge keeps |a| within 1. */
#ifndef CLEAVE_MODELS_LINEAR_LOSS_H
#define CLEAVE_MODELS_LINEAR_LOSS_H

#include "models/examples.h"

#include <math.h>

/* Beyond any value of a plane, yet finite so that zero times it is zero. */
#define OPEN_END 1e300

/* The loss of one plane over all rows. Loops copy it, so that it stays in registers. */
typedef struct Loss {
    const double *targets;
    const double *weights; /* may be NULL */
    double cost;
    double positive; /* the class on the plane's positive side; negative in regression */
    double epsilon;
    double softness; /* the dual's own curvature: 1/2 if squared, else 0 */
    double cap;      /* on |a| */
} Loss;

/* Where a row's value costs nothing. */
typedef struct Interval {
    double low, high;
} Interval;

/* Unlike fmax and fmin, these are one instruction. */
static inline double larger(double a, double b) { return a > b ? a : b; }

static inline double smaller(double a, double b) { return a < b ? a : b; }

static inline double row_cost(const Loss *loss, size_t i)
{
    return loss->weights ? loss->cost * loss->weights[i] : loss->cost;
}

static inline Interval row_interval(const Loss *loss, size_t i)
{
    static const Interval SIDES[] = {{-OPEN_END, -1}, {1, OPEN_END}};
    double target = loss->targets[i];
    if (loss->positive < 0)
        return (Interval){target - loss->epsilon, target + loss->epsilon};
    return SIDES[(int)target == (int)loss->positive];
}

/* The signed way from a value to the interval. */
static inline double miss(Interval interval, double value)
{
    return smaller(larger(value, interval.low), interval.high) - value;
}

static inline double capped(const Loss *loss, double dual)
{
    return smaller(larger(dual, -loss->cap), loss->cap);
}

/* The best dual at this value, when moving from `anchor` costs stiffness / 2 times the square of
 * the move. This is both a coordinate step and the proximal step of the augmented Lagrangian. */
static inline double best_dual(const Loss *loss, Interval interval, double value, double anchor,
                               double stiffness)
{
    return capped(loss, miss(interval, value - stiffness * anchor) / (stiffness + loss->softness));
}

/* Without the row's cost, as is the next. */
static inline double row_loss(const Loss *loss, Interval interval, double value)
{
    double distance = fabs(miss(interval, value));
    return loss->softness > 0 ? distance * distance : distance;
}

/* The row's share of the duality gap, which is 0 where dual and value agree and else positive. */
static inline double row_gap(const Loss *loss, Interval interval, double value, double dual)
{
    double pull =
        larger(dual, 0) * (interval.low - value) + smaller(dual, 0) * (interval.high - value);
    return row_loss(loss, interval, value) + loss->softness / 2 * dual * dual - pull;
}

#endif
