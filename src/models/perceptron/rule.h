/* The perceptron's learning rule for one plane, which is called a unit while it trains. */
#ifndef CLEAVE_MODELS_PERCEPTRON_RULE_H
#define CLEAVE_MODELS_PERCEPTRON_RULE_H

#include "base/run.h"
#include "models/linear/planes.h"
#include "models/perceptron/perceptron.h"

#include <float.h>

/* What all units share. */
typedef struct PerceptronRule {
    Perceptron *model;
    const Examples *examples;
    const PerceptronSettings *settings;
    Run *run;
    double *row_norms; /* of each row with its 1 */
} PerceptronRule;

/* Units never depend on each other, so threads may share them out. Each has its own cache line. */
typedef struct Unit {
    _Alignas(CACHE_LINE) size_t index;
    double *plane;
    double *tally;
    double norm_bound;    /* at least the plane's length */
    double pocket_errors; /* the weight of the rows that the pocket gets wrong */
    double loss;          /* over the mistakes of this epoch, each as it was met */
    bool overflowed;
} Unit;

Unit unit_new(const PerceptronRule *rule, size_t index);

/* `value` is w . x + b for row i, summed in some fast order. A sum of n products in any order is
 * within n DBL_EPSILON |w| |x| of the truth (Higham, Accuracy and Stability of Numerical
 * Algorithms, 3.1), so two orders differ by at most twice that. Where this could change the sign,
 * the textbook's order decides, and so the updates are the same for any instruction set and
 * storage. */
static inline double value_with_sure_sign(const PerceptronRule *rule, const Unit *unit, size_t i,
                                          double value)
{
    const Matrix *x = rule->examples->x;
    double error = 2 * DBL_EPSILON * (double)(x->cols + 1) * unit->norm_bound * rule->row_norms[i];
    return fabs(value) > error ? value : plane_value_in_order(unit->plane, x, i);
}

static inline bool unit_is_mistaken(const PerceptronRule *rule, Unit *unit, size_t i, double value)
{
    if (!isfinite(value))
        unit->overflowed = true;
    double y = plane_side(rule->examples, unit->index, i);
    return y * value_with_sure_sign(rule, unit, i, value) <= 0 &&
           example_weight(rule->examples, i) > 0;
}

/* Learns from a mistake on row i, before which `visits` rows were visited. */
void unit_update(const PerceptronRule *rule, Unit *unit, size_t i, size_t visits);

/* Puts the unit's plane in the pocket if it makes fewer errors than the one that is there. */
void unit_offer_to_pocket(const PerceptronRule *rule, Unit *unit);

#endif
