#include "models/perceptron/rule.h"

#include "base/assert.h"

#include <float.h>
#include <string.h>

/* Up to this many rows, the pocket is offered every plane. Each offer reads all rows, so on more
 * an epoch would take time in proportion to their square. */
enum { POCKET_CHECKS_ALL = 256 };

enum { ROWS_PER_STOP_CHECK = 1024 };

/* w . x + b for the row of example i. The order of a sum can change its sign, and there the
 * textbook's order decides, so that the updates are the same for any instruction set and storage.
 * Each order is within n DBL_EPSILON |w| |x| of the truth (Higham, Accuracy and Stability of
 * Numerical Algorithms, 3.1). */
static inline __attribute__((always_inline)) double unit_value(const PerceptronRule *rule,
                                                               const Unit *unit, size_t i, Row row)
{
    size_t cols = rule->examples->x->cols;
    double value = row_dot(unit->plane, row) + unit->plane[cols];
    if (fabs(value) > 2 * DBL_EPSILON * (double)(cols + 1) * unit->norm_bound * rule->row_norms[i])
        return value;
    double sum = 0;
    for (size_t k = 0; k < row.count; k++)
        sum += unit->plane[row_column(row, k)] * row.values[k];
    return sum + unit->plane[cols];
}

/* The weight of the rows on the wrong side of a plane, counted no further than `enough`. */
static double count_errors(const PerceptronRule *rule, const Unit *unit, double enough)
{
    const Examples *examples = rule->examples;
    double errors = 0;
    for (size_t i = 0; i < examples->x->rows && errors < enough; i++) {
        if ((i + 1) % ROWS_PER_STOP_CHECK == 0 && run_stopped(rule->run))
            return INFINITY;
        double value = unit_value(rule, unit, i, stored_row(examples->x, i, unit->pocket_buffer));
        if ((value >= 0) != (plane_side(examples, unit->index, i) > 0))
            errors += example_weight(examples, i);
    }
    return errors;
}

/* In the model, neighbouring planes share cache lines, which threads would fight over. So a unit
 * learns on copies, unless on_update must see each change, or sparse rows change little of them. */
static bool learns_on_copies(const PerceptronRule *rule)
{
    return !rule->settings->on_update && !stored_is_sparse(rule->examples->x);
}

static size_t in_whole_lines(size_t doubles)
{
    return round_up(doubles, CACHE_LINE / sizeof(double));
}

size_t unit_room(const PerceptronRule *rule)
{
    const Perceptron *model = rule->model;
    size_t copies = in_whole_lines(model->current.cols) + in_whole_lines(model->lag.cols) +
                    in_whole_lines(TALLY_COLUMNS);
    return (learns_on_copies(rule) ? copies : 0) +
           2 * in_whole_lines(stored_row_room(rule->examples->x));
}

/* Row `index` of one of the model's matrices, or a copy that is taken from the room. */
static double *own_row(const PerceptronRule *rule, const Matrix *matrix, size_t index,
                       double **room)
{
    if (matrix->cols == 0)
        return NULL;
    if (!learns_on_copies(rule))
        return plane_at(matrix, index);
    double *copy = memcpy(*room, plane_at(matrix, index), matrix->cols * sizeof *copy);
    *room += in_whole_lines(matrix->cols);
    return copy;
}

Unit unit_new(const PerceptronRule *rule, size_t index, double *room)
{
    const Perceptron *model = rule->model;
    Unit unit = {.index = index};
    unit.plane = own_row(rule, &model->current, index, &room);
    unit.lag = own_row(rule, &model->lag, index, &room);
    unit.tally = own_row(rule, &model->tallies, index, &room);
    unit.pocket_buffer = room;
    unit.row_buffer = room + in_whole_lines(stored_row_room(rule->examples->x));
    unit.norm_bound = norm(unit.plane, model->current.cols);
    if (model->variant == PERCEPTRON_POCKET) {
        Unit pocket = unit;
        pocket.plane = plane_at(&model->kept, index);
        pocket.norm_bound = norm(pocket.plane, model->kept.cols);
        unit.pocket_errors = count_errors(rule, &pocket, INFINITY);
    }
    return unit;
}

static void publish_row(const Matrix *matrix, size_t index, const double *row)
{
    if (row && row != plane_at(matrix, index))
        memcpy(plane_at(matrix, index), row, matrix->cols * sizeof *row);
}

void unit_publish(const PerceptronRule *rule, const Unit *unit)
{
    publish_row(&rule->model->current, unit->index, unit->plane);
    publish_row(&rule->model->lag, unit->index, unit->lag);
    publish_row(&rule->model->tallies, unit->index, unit->tally);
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

static inline __attribute__((always_inline)) void
add_example(const PerceptronRule *rule, double *plane, double factor, size_t i, Row row)
{
    if (rule->settings->dual)
        plane[i] += factor;
    else
        row_add(plane, factor, row);
    plane[rule->examples->x->cols] += factor;
}

static void announce_update(const PerceptronRule *rule, const Unit *unit, size_t i)
{
    const Perceptron *model = rule->model;
    PerceptronUpdate update = {perceptron_tally(model, TALLY_UPDATES), model->epochs + 1, i,
                               unit->index};
    if (!rule->settings->on_update(rule->settings->context, &update))
        run_stop(rule->run, STOP_CALLBACK);
}

static void update(const PerceptronRule *rule, Unit *unit, size_t i, Row row, size_t visits)
{
    const Perceptron *model = rule->model;
    double step = rule->settings->rate * example_weight(rule->examples, i);
    double factor = step * plane_side(rule->examples, unit->index, i);
    if (model->variant == PERCEPTRON_POCKET)
        end_streak(rule, unit, (double)visits);
    if (model->variant == PERCEPTRON_AVERAGED)
        add_example(rule, unit->lag, factor * (double)visits, i, row);
    add_example(rule, unit->plane, factor, i, row);
    /* The triangle inequality. A dual update changes two numbers by `step` each. */
    unit->norm_bound += step * (rule->settings->dual ? 2 : rule->row_norms[i]);
    unit->tally[TALLY_UPDATES]++;
    unit->tally[TALLY_MISTAKES]++;
    if (rule->settings->on_update && rule->run->stop == STOP_NONE)
        announce_update(rule, unit, i);
}

bool unit_visit(const PerceptronRule *rule, Unit *unit, size_t i, size_t visits)
{
    Row row = stored_row(rule->examples->x, i, unit->row_buffer);
    double value = unit_value(rule, unit, i, row), weight = example_weight(rule->examples, i);
    if (!isfinite(value))
        unit->overflowed = true;
    bool mistaken = plane_side(rule->examples, unit->index, i) * value <= 0 && weight > 0;
    if (mistaken) {
        update(rule, unit, i, row, visits);
        unit->loss += weight * fabs(value);
    }
    return mistaken;
}
