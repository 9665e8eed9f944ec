#include "models/perceptron/rule.h"

#include "base/assert.h"

#include <string.h>

/* Up to this many rows, the pocket is offered every plane. Each offer reads all rows, so on more
 * an epoch would take time in proportion to their square. */
enum { POCKET_CHECKS_ALL = 256 };

enum { ROWS_PER_STOP_CHECK = 1024 };

/* The weight of the rows on the wrong side of a plane, counted no further than `enough`. */
static double count_errors(const PerceptronRule *rule, const Unit *unit, double enough)
{
    const Examples *examples = rule->examples;
    double errors = 0;
    for (size_t i = 0; i < examples->x->rows && errors < enough; i++) {
        if ((i + 1) % ROWS_PER_STOP_CHECK == 0 && run_stopped(rule->run))
            return INFINITY;
        double value =
            value_with_sure_sign(rule, unit, i, plane_value(unit->plane, examples->x, i));
        if ((value >= 0) != (plane_side(examples, unit->index, i) > 0))
            errors += example_weight(examples, i);
    }
    return errors;
}

static Unit unit_of(const Matrix *planes, size_t index)
{
    double *plane = plane_at(planes, index);
    return (Unit){index, plane, .norm_bound = norm(plane, planes->cols)};
}

Unit unit_new(const PerceptronRule *rule, size_t index)
{
    const Perceptron *model = rule->model;
    Unit unit = unit_of(&model->current, index);
    unit.tally = plane_at(&model->tallies, index);
    if (model->variant == PERCEPTRON_POCKET) {
        Unit pocket = unit_of(&model->kept, index);
        unit.pocket_errors = count_errors(rule, &pocket, INFINITY);
    }
    return unit;
}

void unit_offer_to_pocket(const PerceptronRule *rule, Unit *unit)
{
    ASSERT(rule->model->variant == PERCEPTRON_POCKET);
    const Matrix *pocket = &rule->model->kept;
    double errors = count_errors(rule, unit, unit->pocket_errors);
    if (errors < unit->pocket_errors) {
        unit->pocket_errors = errors;
        memcpy(plane_at(pocket, unit->index), unit->plane, pocket->cols * sizeof(double));
    }
}

/* Gallant's ratchet: a plane that has lasted longer than all before it is offered to the pocket. */
static void end_streak(const PerceptronRule *rule, Unit *unit, double visits)
{
    double streak = visits - unit->tally[TALLY_LAST_UPDATE];
    if (streak > unit->tally[TALLY_LONGEST_STREAK] || rule->examples->x->rows <= POCKET_CHECKS_ALL)
        unit_offer_to_pocket(rule, unit);
    unit->tally[TALLY_LONGEST_STREAK] = fmax(streak, unit->tally[TALLY_LONGEST_STREAK]);
    unit->tally[TALLY_LAST_UPDATE] = visits;
}

static void add_example(const PerceptronRule *rule, double *plane, double factor, size_t i)
{
    const Matrix *x = rule->examples->x;
    if (rule->settings->dual) {
        plane[i] += factor;
        plane[x->cols] += factor;
    } else {
        plane_add_row(plane, factor, x, i);
    }
}

static void announce_update(const PerceptronRule *rule, const Unit *unit, size_t i)
{
    const Perceptron *model = rule->model;
    PerceptronUpdate update = {perceptron_tally(model, TALLY_UPDATES), model->epochs + 1, i,
                               unit->index};
    if (!rule->settings->on_update(rule->settings->context, &update))
        run_stop(rule->run, STOP_CALLBACK);
}

void unit_update(const PerceptronRule *rule, Unit *unit, size_t i, size_t visits)
{
    const Perceptron *model = rule->model;
    double step = rule->settings->rate * example_weight(rule->examples, i);
    double factor = step * plane_side(rule->examples, unit->index, i);
    if (model->variant == PERCEPTRON_POCKET)
        end_streak(rule, unit, (double)visits);
    if (model->variant == PERCEPTRON_AVERAGED)
        add_example(rule, plane_at(&model->lag, unit->index), factor * (double)visits, i);
    add_example(rule, unit->plane, factor, i);
    /* The triangle inequality. A dual update changes two numbers by `step` each. */
    unit->norm_bound += step * (rule->settings->dual ? 2 : rule->row_norms[i]);
    unit->tally[TALLY_UPDATES]++;
    unit->tally[TALLY_MISTAKES]++;
    if (rule->settings->on_update && rule->run->stop == STOP_NONE)
        announce_update(rule, unit, i);
}
