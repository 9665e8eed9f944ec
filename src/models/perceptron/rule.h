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
    const double *row_norms; /* of each row with its 1 */
} PerceptronRule;

/* Units never depend on each other, so threads may share them out. Each has its own cache line. */
typedef struct Unit {
    _Alignas(CACHE_LINE) size_t index;
    double *plane, *lag, *tally;          /* its rows of the model's matrices, or copies of them */
    double *pocket_buffer, *block_buffer; /* for compact rows */
    double norm_bound;                    /* at least the plane's length */
    double pocket_errors;                 /* the weight of the rows that the pocket gets wrong */
    double loss;                          /* over the mistakes of this epoch, each as it was met */
    bool overflowed;
} Unit;

/* How many doubles a unit needs for itself. */
size_t unit_room(const PerceptronRule *rule);

Unit unit_new(const PerceptronRule *rule, size_t index, double *room);

/* Brings the model up to date with what the unit has learned. */
void unit_publish(const PerceptronRule *rule, const Unit *unit);

/* The next DOT_ROWS of the `left` examples in a list, as doubles: the rth is row rows[r] of x. */
typedef struct Block {
    Matrix x;
    const uint32_t *rows;
    size_t left;
} Block;

Block read_compact_block(const StoredMatrix *x, const uint32_t *examples, size_t left,
                         double *buffer);

static inline Block read_block(const StoredMatrix *x, const uint32_t *examples, size_t left,
                               double *buffer)
{
    return stored_is_compact(x) ? read_compact_block(x, examples, left, buffer)
                                : (Block){*stored_doubles(x), examples, left};
}

/* Example i, whose features are a row of x. */
typedef struct Visit {
    size_t i;
    const Matrix *x;
    size_t row;
} Visit;

/* A sum of n products in any order is within n DBL_EPSILON |w| |x| of the truth (Higham, Accuracy
 * and Stability of Numerical Algorithms, 3.1). So two orders differ by at most this times |x|. */
static inline double value_error(const PerceptronRule *rule, const Unit *unit)
{
    return 2 * DBL_EPSILON * (double)(rule->examples->x->cols + 1) * unit->norm_bound;
}

/* `value` is w . x + b for the example, summed in some fast order. Where the order could change the
 * sign, the textbook's decides, so the updates are the same for any instruction set and storage. */
static inline double value_with_sure_sign(const PerceptronRule *rule, const Unit *unit, Visit visit,
                                          double value)
{
    double error = value_error(rule, unit) * rule->row_norms[visit.i];
    return fabs(value) > error ? value : plane_value_in_order(unit->plane, visit.x, visit.row);
}

static inline bool unit_is_mistaken(const PerceptronRule *rule, Unit *unit, Visit visit,
                                    double value)
{
    if (!isfinite(value))
        unit->overflowed = true;
    double y = plane_side(rule->examples, unit->index, visit.i);
    return y * value_with_sure_sign(rule, unit, visit, value) <= 0 &&
           example_weight(rule->examples, visit.i) > 0;
}

/* Learns from a mistake on an example, before which `visits` rows were visited. */
void unit_update(const PerceptronRule *rule, Unit *unit, Visit visit, size_t visits);

/* Puts the unit's plane in the pocket if it makes fewer errors than the one that is there. */
void unit_offer_to_pocket(const PerceptronRule *rule, Unit *unit);

#endif
