/* The perceptron's learning rule for one plane, which is called a unit while it trains. */
#ifndef CLEAVE_MODELS_PERCEPTRON_RULE_H
#define CLEAVE_MODELS_PERCEPTRON_RULE_H

#include "base/run.h"
#include "models/linear/planes.h"
#include "models/perceptron/perceptron.h"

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
    double *plane, *lag, *tally;        /* its rows of the model's matrices, or copies of them */
    double *row_buffer, *pocket_buffer; /* for compact rows */
    double norm_bound;                  /* at least the plane's length */
    double pocket_errors;               /* the weight of the rows that the pocket gets wrong */
    double loss;                        /* over the mistakes of this epoch, each as it was met */
    bool overflowed;
} Unit;

/* How many doubles a unit needs for itself. */
size_t unit_room(const PerceptronRule *rule);

Unit unit_new(const PerceptronRule *rule, size_t index, double *room);

/* Brings the model up to date with what the unit has learned. */
void unit_publish(const PerceptronRule *rule, const Unit *unit);

/* Shows the unit example i, before which `visits` rows were visited. If that is a mistake, the unit
 * learns from it, and the result is true. */
bool unit_visit(const PerceptronRule *rule, Unit *unit, size_t i, size_t visits);

/* Puts the unit's plane in the pocket if it makes fewer errors than the one that is there. */
void unit_offer_to_pocket(const PerceptronRule *rule, Unit *unit);

#endif
