#include "models/perceptron/perceptron.h"

#include "base/memory.h"
#include "base/random.h"
#include "base/sizes.h"
#include "base/threads.h"
#include "models/linear/planes.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* Up to this many rows, the pocket is offered every plane. Beyond, that would be quadratic. */
enum { POCKET_CHECKS_ALL = 256 };

/* Planes that end on the same rows err together, which costs one-vs-rest most of a point of
 * accuracy. So each enters this last part of a shuffled epoch at its own place, and wraps around.
 */
enum { TAIL_PARTS = 32 };

/* Multiplications between two looks at the run. */
#define STRETCH_WORK 2e7

/* One plane in training. Planes never depend on each other, so threads may split them freely. */
typedef struct Unit {
    _Alignas(64) size_t index;
    double *plane;
    double *tally;
    double reach;         /* at least the plane's length */
    double pocket_errors; /* the weight of the rows that the pocket gets wrong */
    double loss;          /* over the mistakes of this epoch, each as it was met */
    bool overflowed;
} Unit;

typedef struct Trainer {
    Perceptron *model;
    const Examples *examples;
    const PerceptronSettings *settings;
    Run *run;
    Unit *units; /* those that have yet to make a clean pass */
    size_t unit_count;
    uint32_t *order; /* of the rows, and then its tail again */
    size_t tail;     /* in rows */
    double *lengths; /* of the rows, with their 1 */
} Trainer;

Status perceptron_start(Perceptron *self, PerceptronVariant variant, const Matrix *planes)
{
    perceptron_release(self);
    self->variant = variant;
    Status status = matrix_take(&self->current, planes, NULL, planes->rows);
    if (status == STATUS_OK)
        status = matrix_init_zeros(&self->tallies, planes->rows, TALLY_COLUMNS);
    if (status == STATUS_OK && variant != PERCEPTRON_PLAIN)
        status = matrix_take(&self->kept, planes, NULL, planes->rows);
    if (status == STATUS_OK && variant == PERCEPTRON_AVERAGED)
        status = matrix_init_zeros(&self->lag, planes->rows, planes->cols);
    if (status != STATUS_OK)
        perceptron_release(self);
    return status;
}

void perceptron_release(Perceptron *self)
{
    matrix_release(&self->current);
    matrix_release(&self->kept);
    matrix_release(&self->lag);
    matrix_release(&self->tallies);
    *self = (Perceptron){0};
}

static size_t total_tally(const Perceptron *model, size_t column)
{
    double total = 0;
    for (size_t k = 0; k < model->tallies.rows; k++)
        total += plane_at(&model->tallies, k)[column];
    return (size_t)total;
}

/* `value` was summed in some fast order. Where rounding could have changed its sign, the textbook's
 * order decides, so the updates are the same for any instruction set and storage. */
static inline double settled(const Trainer *trainer, const Unit *unit, size_t i, double value)
{
    const Matrix *x = trainer->examples->x;
    double rounding = 2 * DBL_EPSILON * (double)(x->cols + 1) * unit->reach * trainer->lengths[i];
    return fabs(value) > rounding ? value : plane_value_in_order(unit->plane, x, i);
}

static bool is_mistake(const Trainer *trainer, Unit *unit, size_t i, double value)
{
    if (!isfinite(value))
        unit->overflowed = true;
    return plane_side(trainer->examples, unit->index, i) * settled(trainer, unit, i, value) <= 0;
}

/* The weight of the rows on the wrong side of a plane, counted no further than `enough`. */
static double count_errors(const Trainer *trainer, const Unit *unit, double enough)
{
    const Examples *examples = trainer->examples;
    double errors = 0;
    for (size_t i = 0; i < examples->x->rows && errors < enough; i++) {
        if (i % 1024 == 1023 && run_stopped(trainer->run))
            return INFINITY;
        double value = settled(trainer, unit, i, plane_value(unit->plane, examples->x, i));
        if ((value >= 0) != (plane_side(examples, unit->index, i) > 0))
            errors += example_weight(examples, i);
    }
    return errors;
}

static void offer_to_pocket(const Trainer *trainer, Unit *unit)
{
    const Matrix *pocket = &trainer->model->kept;
    double errors = count_errors(trainer, unit, unit->pocket_errors);
    if (errors < unit->pocket_errors) {
        unit->pocket_errors = errors;
        memcpy(plane_at(pocket, unit->index), unit->plane, pocket->cols * sizeof(double));
    }
}

/* Gallant's ratchet: a plane that outlasted all before it is checked against every row. */
static void end_run(const Trainer *trainer, Unit *unit, double visit)
{
    double run = visit - unit->tally[TALLY_LAST_UPDATE];
    if (run > unit->tally[TALLY_LONGEST_RUN] || trainer->examples->x->rows <= POCKET_CHECKS_ALL)
        offer_to_pocket(trainer, unit);
    unit->tally[TALLY_LONGEST_RUN] = fmax(run, unit->tally[TALLY_LONGEST_RUN]);
    unit->tally[TALLY_LAST_UPDATE] = visit;
}

static void add_example(const Trainer *trainer, double *plane, double factor, size_t i)
{
    const Matrix *x = trainer->examples->x;
    if (trainer->settings->dual) {
        plane[i] += factor;
        plane[x->cols] += factor;
    } else {
        plane_add_row(plane, factor, x, i);
    }
}

static void announce(const Trainer *trainer, const Unit *unit, size_t i)
{
    const Perceptron *model = trainer->model;
    PerceptronUpdate update = {total_tally(model, TALLY_UPDATES), model->epochs + 1, i,
                               unit->index};
    if (!trainer->settings->on_update(trainer->settings->context, &update))
        trainer->run->stop = STOP_CALLBACK;
}

static void update(const Trainer *trainer, Unit *unit, size_t i, double visit)
{
    const Perceptron *model = trainer->model;
    const Examples *examples = trainer->examples;
    double step = trainer->settings->rate * example_weight(examples, i);
    double factor = step * plane_side(examples, unit->index, i);
    if (model->variant == PERCEPTRON_POCKET)
        end_run(trainer, unit, visit);
    if (model->variant == PERCEPTRON_AVERAGED)
        add_example(trainer, plane_at(&model->lag, unit->index), factor * visit, i);
    add_example(trainer, unit->plane, factor, i);
    unit->reach += step * (trainer->settings->dual ? 2 : trainer->lengths[i]);
    unit->tally[TALLY_UPDATES]++;
    unit->tally[TALLY_MISTAKES]++;
    if (trainer->settings->on_update && trainer->run->stop == STOP_NONE)
        announce(trainer, unit, i);
}

static bool in_tail(const Trainer *trainer)
{
    return trainer->model->position + trainer->tail >= trainer->examples->x->rows;
}

static const uint32_t *next_rows(const Trainer *trainer, const Unit *unit)
{
    size_t lead = in_tail(trainer) ? unit->index * trainer->tail / trainer->model->current.rows : 0;
    return trainer->order + trainer->model->position + lead;
}

/* Takes a group of units through the next `length` rows of the epoch. A block of rows is scored
 * at once, and a plane that then changes scores the rest of its block again. */
static void visit_rows(const Trainer *trainer, Unit *units, size_t count, size_t length)
{
    const Matrix *x = trainer->examples->x;
    const uint32_t *rows = next_rows(trainer, units);
    const double *planes[PLANE_GROUP];
    for (size_t u = 0; u < count; u++)
        planes[u] = units[u].plane;
    for (size_t at = 0; at < length; at += DOT_ROWS) {
        double values[PLANE_GROUP * DOT_ROWS];
        for (size_t r = at; r < size_min(at + DOT_ROWS, length); r++) {
            __builtin_prefetch(trainer->lengths + rows[r]);
            __builtin_prefetch(trainer->examples->y->values + rows[r]);
        }
        planes_at_block(planes, count, x, rows + at, length - at, values);
        for (size_t u = 0; u < count; u++) {
            bool changed = false;
            for (size_t r = 0; r < size_min(DOT_ROWS, length - at); r++) {
                size_t i = rows[at + r];
                double value = changed ? plane_value(planes[u], x, i) : values[u * DOT_ROWS + r];
                if (is_mistake(trainer, &units[u], i, value) &&
                    example_weight(trainer->examples, i) > 0) {
                    update(trainer, &units[u], i, (double)(trainer->model->visits + at + r));
                    units[u].loss += example_weight(trainer->examples, i) * fabs(value);
                    changed = true;
                }
            }
        }
    }
}

typedef struct Visit {
    const Trainer *trainer;
    size_t group, length;
} Visit;

static void visit_group(void *context, size_t index, int worker)
{
    (void)worker;
    const Visit *visit = context;
    const Trainer *trainer = visit->trainer;
    size_t first = index * visit->group;
    visit_rows(trainer, trainer->units + first, size_min(visit->group, trainer->unit_count - first),
               visit->length);
}

static void offer_unit(void *context, size_t index, int worker)
{
    (void)worker;
    const Trainer *trainer = context;
    offer_to_pocket(trainer, &trainer->units[index]);
}

/* A callback sees the rows strictly in order, and may stop after any of them. */
static void visit_stretch(const Trainer *trainer)
{
    const Matrix *x = trainer->examples->x;
    Perceptron *model = trainer->model;
    size_t units = trainer->unit_count;
    double row_work = (double)units * ((double)matrix_entries(x) / (double)x->rows + 16);
    size_t length = trainer->settings->on_update ? 1 : (size_t)(STRETCH_WORK / row_work) + 1;
    length = size_min(length, x->rows - (in_tail(trainer) ? 0 : trainer->tail) - model->position);
    int threads = trainer->settings->on_update ? 1 : threads_for(row_work * (double)length / 8);
    size_t group = in_tail(trainer) ? 1 : size_min(PLANE_GROUP, divide_up(units, (size_t)threads));
    parallel_for(threads, divide_up(units, group), visit_group, &(Visit){trainer, group, length});
    model->position += length;
    model->visits += length;
}

/* Each epoch's order has a random stream of its own, so there is no generator to save. */
static void choose_order(const Trainer *trainer)
{
    size_t rows = trainer->examples->x->rows;
    for (size_t i = 0; i < rows; i++)
        trainer->order[i] = (uint32_t)i;
    Random random = random_new(trainer->settings->seed, trainer->model->epochs + 1);
    if (trainer->settings->shuffle)
        random_shuffle(&random, trainer->order, rows);
    memcpy(trainer->order + rows, trainer->order + rows - trainer->tail,
           trainer->tail * sizeof *trainer->order);
}

static void take_mean(Perceptron *model)
{
    if (model->variant != PERCEPTRON_AVERAGED || model->visits == 0)
        return;
    for (size_t k = 0; k < matrix_entries(&model->kept); k++)
        model->kept.values[k] =
            model->current.values[k] - model->lag.values[k] / (double)model->visits;
}

/* A clean pass proves a plane right only if all of it ran on these rows, hence `whole`. */
static void finish_epoch(Trainer *trainer, bool whole)
{
    Perceptron *model = trainer->model;
    if (model->variant == PERCEPTRON_POCKET) {
        parallel_for(threads_for((double)matrix_entries(trainer->examples->x)), trainer->unit_count,
                     offer_unit, trainer);
    }
    size_t left = 0;
    for (size_t u = 0; u < trainer->unit_count; u++) {
        Unit unit = trainer->units[u];
        if (unit.tally[TALLY_MISTAKES] > 0 || !whole)
            trainer->units[left++] = unit;
        unit.tally[TALLY_MISTAKES] = 0;
    }
    trainer->unit_count = left;
    model->position = 0;
    model->loss = 0;
    model->epochs++;
    take_mean(model);
}

static double take_loss(const Trainer *trainer)
{
    double loss = 0;
    for (size_t u = 0; u < trainer->unit_count; u++) {
        loss += trainer->units[u].loss;
        trainer->units[u].loss = 0;
    }
    return loss;
}

static bool any_overflowed(const Trainer *trainer)
{
    for (size_t u = 0; u < trainer->unit_count; u++)
        if (trainer->units[u].overflowed)
            return true;
    return false;
}

/* Gives false if a value overflowed. */
static bool run_epochs(Trainer *trainer, PerceptronOutcome *outcome)
{
    Perceptron *model = trainer->model;
    size_t rows = trainer->examples->x->rows;
    size_t last = size_min(model->epochs + trainer->settings->epochs, PTRDIFF_MAX);
    while (model->epochs < last && trainer->unit_count > 0) {
        bool whole = model->position == 0;
        choose_order(trainer);
        while (model->position < rows && !run_stopped(trainer->run))
            visit_stretch(trainer);
        if (any_overflowed(trainer))
            return false;
        model->loss += take_loss(trainer);
        if (model->position < rows)
            break;
        outcome->mistakes = total_tally(model, TALLY_MISTAKES);
        outcome->loss = model->loss;
        finish_epoch(trainer, whole);
        Progress progress = {"epoch", model->epochs, last, "mistakes",
                             .value = (double)outcome->mistakes};
        if (run_report(trainer->run, &progress))
            break;
    }
    take_mean(model);
    outcome->converged = trainer->unit_count == 0;
    outcome->updates = total_tally(model, TALLY_UPDATES);
    return planes_are_finite(&model->current) && planes_are_finite(perceptron_planes(model));
}

static Unit unit_of(const Trainer *trainer, const Matrix *planes, size_t k)
{
    Unit unit = {k, plane_at(planes, k), .tally = plane_at(&trainer->model->tallies, k)};
    unit.reach = sqrt(linear_kernels()->dot(unit.plane, unit.plane, planes->cols));
    return unit;
}

static void prepare(const Trainer *trainer)
{
    const Perceptron *model = trainer->model;
    const Matrix *x = trainer->examples->x;
    row_squared_norms(x, trainer->lengths);
    for (size_t i = 0; i < x->rows; i++)
        trainer->lengths[i] = sqrt(trainer->lengths[i]);
    for (size_t k = 0; k < trainer->unit_count; k++) {
        trainer->units[k] = unit_of(trainer, &model->current, k);
        if (model->variant == PERCEPTRON_POCKET) {
            Unit pocket = unit_of(trainer, &model->kept, k);
            trainer->units[k].pocket_errors = count_errors(trainer, &pocket, INFINITY);
        }
    }
}

Status perceptron_train(Perceptron *self, const Examples *examples,
                        const PerceptronSettings *settings, Run *run, PerceptronOutcome *outcome,
                        Error *error)
{
    const Matrix *x = examples->x;
    if (self->current.rows != planes_needed(examples) || self->current.cols != x->cols + 1 ||
        (settings->dual && x->rows != x->cols))
        return error_set(error, "the perceptron's weights do not fit this data");
    Arena arena = {0};
    size_t tail = settings->shuffle && self->current.rows > 1 ? x->rows / TAIL_PARTS : 0;
    Trainer trainer = {
        .model = self,
        .examples = examples,
        .settings = settings,
        .run = run,
        .units = arena_new(&arena, self->current.rows, sizeof(Unit)),
        .unit_count = self->current.rows,
        .order = arena_new(&arena, x->rows + tail, sizeof(uint32_t)),
        .tail = tail,
        .lengths = arena_new(&arena, x->rows, sizeof(double)),
    };
    Status status = arena.failed ? STATUS_NO_MEMORY : STATUS_OK;
    *outcome = (PerceptronOutcome){0};
    if (self->position >= x->rows) /* stopped part of the way through longer data */
        self->position = 0;
    if (status == STATUS_OK) {
        prepare(&trainer);
        if (!run_epochs(&trainer, outcome))
            status = error_set(error, "the perceptron's values overflowed; lower `rate`, or scale "
                                      "the data with cleave.standardize()");
    }
    arena_release(&arena);
    return status;
}
