/* With more than two classes, each class has a plane that tells it from the rest. Reading a row
 * costs more than applying a plane to it, so the planes go through the rows together. */
#include "models/perceptron/train.h"

#include "base/assert.h"
#include "base/memory.h"
#include "base/random.h"
#include "base/threads.h"
#include "models/perceptron/screen.h"

#include <string.h>

/* A plane leans towards the last rows that it saw. If all planes saw the same rows last, their
 * errors would add up when the largest value picks the class, at a cost of almost a point of
 * accuracy on Fashion-MNIST. So the last 1/32 of a shuffled epoch, its tail, is a ring that each
 * plane enters at a different row. Only there do the planes read the rows separately. */
enum { TAIL_PARTS = 32 };

/* An epoch is cut into chunks of about this many products, or some milliseconds, between which the
 * run can stop. A visit costs as much as ROW_OVERHEAD products in itself. */
#define CHUNK_PRODUCTS 2e7
enum { ROW_OVERHEAD = 128, PRODUCTS_PER_OPERATION = 8 };

typedef struct PerceptronTraining {
    PerceptronRule rule;
    Unit *units; /* those that have yet to go through an epoch without a mistake */
    size_t unit_count;
    uint32_t *order; /* of the rows, and then its tail again */
    size_t tail;     /* in rows */
    size_t threads;  /* the most that it may use */
    float *screens;  /* the room for each thread's screen */
    size_t screen_room;
} PerceptronTraining;

static bool in_tail(const PerceptronTraining *training)
{
    return training->rule.model->position + training->tail >= training->rule.examples->x->rows;
}

static const uint32_t *next_rows(const PerceptronTraining *training, const Unit *unit)
{
    const Perceptron *model = training->rule.model;
    size_t entry = in_tail(training) ? unit->index * training->tail / model->current.rows : 0;
    return training->order + model->position + entry;
}

/* The next `length` rows of the epoch, which the units visit in groups of `group`. */
typedef struct Chunk {
    const PerceptronTraining *training;
    size_t length, group;
} Chunk;

/* Units learn independently, so each may finish a block of rows before the next unit begins it. */
static void visit_rows(void *context, size_t group, int worker)
{
    const Chunk *chunk = context;
    const PerceptronTraining *training = chunk->training;
    const PerceptronRule *rule = &training->rule;
    size_t first = group * chunk->group;
    Unit *units = training->units + first;
    const uint32_t *rows = next_rows(training, units);
    Screen screen;
    screen_init(&screen, rule, units, size_min(chunk->group, training->unit_count - first),
                training->screens + (size_t)worker * training->screen_room);
    for (size_t at = 0; at < chunk->length; at += SCREEN_ROWS) {
        Doubts doubts = screen_block(&screen, rows + at, chunk->length - at);
        while (doubts) {
            size_t pair = (size_t)__builtin_ctzll(doubts);
            size_t u = pair / SCREEN_ROWS, r = pair % SCREEN_ROWS;
            doubts &= doubts - 1;
            if (unit_visit(rule, &units[u], rows[at + r], rule->model->visits + at + r))
                doubts = screen_again(&screen, doubts, u, r);
        }
    }
}

/* on_update runs on this thread, sees the rows strictly in order, and may stop after any of them.
 */
static void visit_chunk(const PerceptronTraining *training)
{
    const StoredMatrix *x = training->rule.examples->x;
    Perceptron *model = training->rule.model;
    bool watched = training->rule.settings->on_update != NULL;
    size_t units = training->unit_count;
    size_t end = in_tail(training) ? x->rows : x->rows - training->tail;
    double row_products =
        (double)units * ((double)stored_entries(x) / (double)x->rows + 1 + ROW_OVERHEAD);
    size_t length = watched ? 1 : (size_t)(CHUNK_PRODUCTS / row_products) + 1;
    length = size_min(length, end - model->position);
    double operations = row_products * (double)length / PRODUCTS_PER_OPERATION;
    size_t threads = watched ? 1 : size_min((size_t)threads_for(operations), training->threads);
    size_t group = in_tail(training) ? 1 : size_min(SCREEN_PLANES, divide_up(units, threads));
    ASSERT(length > 0 && group > 0);
    parallel_for((int)threads, divide_up(units, group), visit_rows,
                 &(Chunk){training, length, group});
    model->position += length;
    model->visits += length;
}

/* Each epoch's order has a random stream of its own, so there is no generator to save. */
static void choose_order(const PerceptronTraining *training)
{
    const PerceptronRule *rule = &training->rule;
    size_t rows = rule->examples->x->rows;
    uint32_t *order = training->order;
    for (size_t i = 0; i < rows; i++)
        order[i] = (uint32_t)i;
    Random random = random_new(rule->settings->seed, rule->model->epochs + 1);
    if (rule->settings->shuffle)
        random_shuffle(&random, order, rows);
    memcpy(order + rows, order + rows - training->tail, training->tail * sizeof *order);
}

/* An update that came after t of T visits is part of the last T - t planes. So their mean is the
 * last plane less the sum of each update times t / T (Daume, A Course in Machine Learning). */
static void compute_average(Perceptron *model)
{
    if (model->variant != PERCEPTRON_AVERAGED || model->visits == 0)
        return;
    for (size_t k = 0; k < matrix_entries(&model->kept); k++)
        model->kept.values[k] =
            model->current.values[k] - model->lag.values[k] / (double)model->visits;
}

static void offer_to_pocket(void *context, size_t index, int worker)
{
    (void)worker;
    const PerceptronTraining *training = context;
    unit_offer_to_pocket(&training->rule, &training->units[index]);
}

/* A unit without a mistake is done, unless the epoch began in an earlier call, maybe on other rows.
 */
static void finish_epoch(PerceptronTraining *training, bool began_in_this_call)
{
    Perceptron *model = training->rule.model;
    if (model->variant == PERCEPTRON_POCKET)
        parallel_for(threads_for((double)stored_entries(training->rule.examples->x)),
                     training->unit_count, offer_to_pocket, training);
    size_t left = 0;
    for (size_t u = 0; u < training->unit_count; u++) {
        Unit unit = training->units[u];
        if (unit.tally[TALLY_MISTAKES] > 0 || !began_in_this_call)
            training->units[left++] = unit;
        unit.tally[TALLY_MISTAKES] = 0;
        unit_publish(&training->rule, &unit);
    }
    training->unit_count = left;
    model->position = 0;
    model->loss = 0;
    model->epochs++;
    compute_average(model);
}

/* Moves the units' planes and losses into the model. Returns false if a value overflowed. */
static bool collect_units(const PerceptronTraining *training)
{
    double loss = 0;
    for (size_t u = 0; u < training->unit_count; u++) {
        unit_publish(&training->rule, &training->units[u]);
        if (training->units[u].overflowed)
            return false;
        loss += training->units[u].loss;
        training->units[u].loss = 0;
    }
    training->rule.model->loss += loss;
    return true;
}

/* Returns false if a value overflowed. */
static bool run_epochs(PerceptronTraining *training, PerceptronOutcome *outcome)
{
    const PerceptronRule *rule = &training->rule;
    Perceptron *model = rule->model;
    size_t rows = rule->examples->x->rows;
    size_t last = size_min(model->epochs + rule->settings->epochs, PTRDIFF_MAX);
    while (model->epochs < last && training->unit_count > 0) {
        bool begins_here = model->position == 0;
        choose_order(training);
        while (model->position < rows && !run_stopped(rule->run))
            visit_chunk(training);
        if (!collect_units(training))
            return false;
        if (model->position < rows)
            break;
        outcome->mistakes = perceptron_tally(model, TALLY_MISTAKES);
        outcome->loss = model->loss;
        finish_epoch(training, begins_here);
        Progress progress = {"epoch", model->epochs, last, "mistakes",
                             .value = (double)outcome->mistakes};
        if (run_report(rule->run, &progress))
            break;
    }
    compute_average(model);
    outcome->converged = training->unit_count == 0;
    outcome->updates = perceptron_tally(model, TALLY_UPDATES);
    return planes_are_finite(&model->current) && planes_are_finite(perceptron_planes(model));
}

static Status find_row_norms(Matrix *norms, const Matrix *rows, const void *unused)
{
    (void)unused;
    Status status = matrix_init_dense(norms, rows->rows, 1);
    if (status != STATUS_OK)
        return status;
    row_squared_norms(rows, norms->values);
    for (size_t i = 0; i < rows->rows; i++)
        norms->values[i] = sqrt(norms->values[i]);
    return STATUS_OK;
}

Status perceptron_train(Perceptron *self, const Examples *examples,
                        const PerceptronSettings *settings, Run *run, PerceptronOutcome *outcome,
                        Error *error)
{
    const StoredMatrix *x = examples->x;
    if (self->current.rows != planes_needed(examples) || self->current.cols != x->cols + 1 ||
        (settings->dual && x->rows != x->cols))
        return error_set(error, "the perceptron's weights do not fit this data");
    Arena arena = {0};
    size_t tail = settings->shuffle && self->current.rows > 1 ? x->rows / TAIL_PARTS : 0;
    PerceptronTraining training = {
        .rule = {.model = self, .examples = examples, .settings = settings, .run = run},
        .units = arena_new(&arena, self->current.rows, sizeof(Unit)),
        .unit_count = self->current.rows,
        .order = arena_new(&arena, x->rows + tail, sizeof(uint32_t)),
        .tail = tail,
        .threads = size_min((size_t)threads_count(), self->current.rows),
        .screen_room = screen_room(x, size_min(self->current.rows, SCREEN_PLANES)),
    };
    training.screens = arena_zeroed(&arena, training.threads, training.screen_room * sizeof(float));
    size_t room = unit_room(&training.rule);
    double *rooms = arena_new(&arena, self->current.rows, room * sizeof(double));
    Matrix norms = {0};
    Status status = arena.failed ? STATUS_NO_MEMORY : STATUS_OK;
    *outcome = (PerceptronOutcome){0};
    if (self->position >= x->rows) /* stopped part of the way through longer data */
        self->position = 0;
    if (status == STATUS_OK)
        status = stored_map_rows(&norms, x, 1, find_row_norms, NULL);
    if (status == STATUS_OK) {
        training.rule.row_norms = norms.values;
        for (size_t k = 0; k < training.unit_count; k++)
            training.units[k] = unit_new(&training.rule, k, rooms + k * room);
        if (!run_epochs(&training, outcome))
            status = error_set(error, "the perceptron's values overflowed; lower `rate`, or scale "
                                      "the data with cleave.standardize()");
    }
    matrix_release(&norms);
    arena_release(&arena);
    return status;
}
