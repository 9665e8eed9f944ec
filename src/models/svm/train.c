#include "models/svm/train.h"

#include "base/sizes.h"
#include "base/threads.h"
#include "models/svm/assemble.h"

#include <stdlib.h>
#include <string.h>

/* Pairs run side by side, a wave at a time, unless each is large enough to occupy all threads. */
enum { WAVE = 512, LARGE_PAIR = 8000 };

enum { SMALL_PAIR = 700 };

typedef struct Worker {
    Solver solver;
    Workspace members, coefficients;
    Status status;
    Error error;
} Worker;

typedef struct Trainer {
    const Training *training;
    size_t sides, pairs;
    uint32_t *by_class;  /* the examples that have weight, sorted by class */
    size_t *starts;      /* of each class among them */
    uint32_t *vector_of; /* for each example, its place in the warm start's model, from 1 */
    Machine *machines;
    PairResult *results;
    Arena arena;
} Trainer;

static bool is_centred(const SvmOptions *options, size_t classes, size_t features)
{
    /* A shift moves a linear machine's bias alone, if its coefficients sum to zero. */
    return options->kernel.kind == KERNEL_RBF ||
           (options->type != SVM_ONE_CLASS && svm_collapses(&options->kernel, classes, features));
}

Status svm_open_space(Space *space, const Matrix *x, const SvmOptions *options, size_t classes)
{
    return space_open(space, x, options->kernel.kind, is_centred(options, classes, x->cols));
}

/* In a small pair, or with more features than rows, most rows end up as support vectors. Computing
 * the triangle of all products once is then far less work than computing their rows. */
static bool wants_most_products(const Examples *examples)
{
    size_t pair = 2 * examples->x->rows / size_max(examples->classes, 2);
    return (examples->classes > 2 && pair <= SMALL_PAIR) ||
           pair <= size_min(examples->x->cols, LARGE_PAIR);
}

Status svm_open_own_space(Space *space, const Examples *examples, SvmOptions *options)
{
    Status status = svm_open_space(space, examples->x, options, examples->classes);
    if (status == STATUS_OK && wants_most_products(examples))
        status = space_share_products(space, options->cache_bytes);
    options->cache_bytes -= size_min(options->cache_bytes,
                                     space->points.count * space->products.stride * sizeof(float));
    return status;
}

static void sort_by_class(Trainer *trainer)
{
    const Examples *examples = trainer->training->examples;
    size_t *starts = trainer->starts;
    for (size_t i = 0; i < examples->x->rows; i++)
        starts[example_class(examples, i)] += example_weight(examples, i) > 0;
    for (size_t side = 1; side <= trainer->sides; side++)
        starts[side] += starts[side - 1];
    for (size_t i = examples->x->rows; i-- > 0;)
        if (example_weight(examples, i) > 0)
            trainer->by_class[--starts[example_class(examples, i)]] = (uint32_t)i;
}

static Status trainer_open(Trainer *trainer)
{
    const Training *training = trainer->training;
    const SvmModel *start = training->start;
    size_t rows = training->examples->x->rows;
    Arena *arena = &trainer->arena;
    trainer->by_class = arena_new(arena, rows, sizeof *trainer->by_class);
    trainer->starts = arena_zeroed(arena, trainer->sides + 1, sizeof *trainer->starts);
    trainer->vector_of = arena_zeroed(arena, start ? rows : 0, sizeof *trainer->vector_of);
    trainer->results = arena_zeroed(arena, trainer->pairs, sizeof *trainer->results);
    Trail *trail = training->trail;
    if (trail && trail->pairs != trainer->pairs) {
        trail_release(trail);
        trail->memories = memory_zeroed(trainer->pairs, sizeof *trail->memories);
        trail->pairs = trail->memories ? trainer->pairs : 0;
    }
    if (arena->failed || (trail && !trail->memories))
        return STATUS_NO_MEMORY;
    sort_by_class(trainer);
    for (size_t v = 0; start && v < start->count; v++)
        if (start->examples[v] < rows)
            trainer->vector_of[start->examples[v]] = (uint32_t)v + 1;
    for (size_t first = 0, pair = 0; first < trainer->sides; first++)
        for (size_t second = first + 1; second < trainer->sides; second++)
            trainer->results[pair++] = (PairResult){.first = first, .second = second};
    return STATUS_OK;
}

static size_t class_size(const Trainer *trainer, size_t side)
{
    return trainer->starts[side + 1] - trainer->starts[side];
}

/* If the examples are not those of the warm start, this is merely a poor guess. */
static void guess_from_start(double *guess, const Trainer *trainer, const Task *task,
                             const PairResult *pair, double scale)
{
    const SvmModel *start = trainer->training->start;
    for (size_t i = 0; i < task->count; i++) {
        size_t place = trainer->vector_of[task->members[i]];
        size_t against = i < task->positives ? pair->second - 1 : pair->first;
        guess[i] = place ? start->coefficients.values[against * start->count + place - 1] : 0;
        guess[i] *= scale;
    }
}

/* A pair that cannot be trained goes to whichever of its classes has any weight. */
static void concede(Machine *machine, PairResult *pair, const Task *task, bool stopped)
{
    double lead = (task->positives > 0) - (task->count > task->positives);
    *machine = (Machine){.outcome = stopped ? OUTCOME_STOPPED : OUTCOME_CONVERGED, .rho = -lead};
    pair->sigmoid = (Sigmoid){0, -50 * lead};
}

/* A stop before the solver has the warm start's gradient leaves it no way to find the bias, so the
 * pair keeps the machine that it had. */
static Status keep_start(const Trainer *trainer, const Task *task, size_t index,
                         double *coefficients)
{
    const SvmModel *start = trainer->training->start;
    PairResult *pair = &trainer->results[index];
    trainer->machines[index] = (Machine){.outcome = OUTCOME_STOPPED, .rho = start->rho[index]};
    pair->sigmoid = start->sigmoids ? start->sigmoids[index] : (Sigmoid){.slope = -1};
    pair->inherited = true;
    guess_from_start(coefficients, trainer, task, pair, 1);
    return pair_keep_support(pair, task, coefficients);
}

static Status train_pair(const Trainer *trainer, Worker *worker, size_t index)
{
    const Training *training = trainer->training;
    PairResult *pair = &trainer->results[index];
    Machine *machine = &trainer->machines[index];
    size_t positives = class_size(trainer, pair->first);
    size_t count = positives + class_size(trainer, pair->second);
    uint32_t *members = workspace_reserve(&worker->members, count, sizeof *members);
    double *coefficients = workspace_reserve(&worker->coefficients, count, sizeof *coefficients);
    if (!members || !coefficients)
        return STATUS_NO_MEMORY;
    memcpy(members, trainer->by_class + trainer->starts[pair->first], positives * sizeof *members);
    memcpy(members + positives, trainer->by_class + trainer->starts[pair->second],
           (count - positives) * sizeof *members);
    Task task = {training->options, training->examples, training->space_rows, members, count,
                 positives};
    bool lopsided = positives == 0 || (training->examples->classes && positives == count);
    if (lopsided || (run_stopped(training->run) && !training->start)) {
        concede(machine, pair, &task, !lopsided);
        return STATUS_OK;
    }

    Solver *solver = &worker->solver;
    Memory *memory = training->trail ? &training->trail->memories[index] : NULL;
    if (training->start)
        guess_from_start(coefficients, trainer, &task, pair, training->start_scale);
    Status status =
        machine_start(solver, &task, memory, training->start ? coefficients : NULL, &worker->error);
    if (status == STATUS_OK && training->start && run_stopped(training->run))
        return keep_start(trainer, &task, index, coefficients);
    if (status == STATUS_OK)
        status = machine_solve(solver, &task, machine, coefficients);
    if (status == STATUS_OK && memory)
        status = machine_remember(solver, &task, memory);
    if (status == STATUS_OK && training->options->probability)
        status = sigmoid_calibrate(&pair->sigmoid, solver, &task, machine, index);
    return status == STATUS_OK ? pair_keep_support(pair, &task, coefficients) : status;
}

static bool pairs_run_together(const Trainer *trainer)
{
    size_t typical_pair = 2 * trainer->starts[trainer->sides] / trainer->sides;
    bool plenty = trainer->pairs >= 32;
    return trainer->pairs > 1 && !trainer->training->watched &&
           typical_pair < (plenty ? 4 * LARGE_PAIR : LARGE_PAIR);
}

/* Some consecutive pairs, between which no progress is reported. */
typedef struct Wave {
    const Trainer *trainer;
    Worker *workers;
    size_t first;
} Wave;

static void train_pair_of_wave(void *context, size_t index, int thread)
{
    const Wave *wave = context;
    Worker *worker = &wave->workers[thread];
    if (worker->status == STATUS_OK)
        worker->status = train_pair(wave->trainer, worker, wave->first + index);
}

static Status train_waves(const Trainer *trainer, Worker *workers, int threads, size_t wave,
                          Error *error)
{
    for (size_t first = 0; first < trainer->pairs; first += wave) {
        size_t end = size_min(first + wave, trainer->pairs);
        parallel_for(threads, end - first, train_pair_of_wave, &(Wave){trainer, workers, first});
        for (int thread = 0; thread < threads; thread++) {
            *error = workers[thread].error;
            if (workers[thread].status != STATUS_OK)
                return workers[thread].status;
        }
        for (size_t index = first; trainer->pairs > 1 && index < end; index++)
            run_report(trainer->training->run, &(Progress){.unit = "pair",
                                                           .step = index + 1,
                                                           .total = trainer->pairs,
                                                           .measure = "gap",
                                                           .value = trainer->machines[index].gap});
    }
    return STATUS_OK;
}

static Status train_pairs(const Trainer *trainer, Error *error)
{
    const Training *training = trainer->training;
    bool together = pairs_run_together(trainer);
    double rows = (double)training->examples->x->rows;
    int threads = together ? (int)size_min((size_t)threads_for(rows * rows), trainer->pairs) : 1;
    Worker *workers = memory_zeroed((size_t)threads, sizeof *workers);
    if (!workers)
        return STATUS_NO_MEMORY;
    for (int thread = 0; thread < threads; thread++) {
        Solver *solver = &workers[thread].solver;
        solver->space = training->space;
        solver->kernel = training->options->kernel;
        solver->cache_bytes = training->options->cache_bytes / (size_t)threads;
        solver->run = training->run;
        solver->reports = trainer->pairs == 1;
    }
    bool slow = rows > LARGE_PAIR * (double)trainer->sides / 2; /* shorter waves show progress */
    size_t wave = !together ? 1 : slow ? 12 * (size_t)threads : WAVE;
    Status status = train_waves(trainer, workers, threads, wave, error);
    for (int thread = 0; thread < threads; thread++) {
        solver_release(&workers[thread].solver);
        workspace_release(&workers[thread].members);
        workspace_release(&workers[thread].coefficients);
    }
    free(workers);
    return status;
}

/* The solver saw x - centre, so its bias is short by w . centre. */
static Status undo_centring(SvmModel *model, const PairResult *pairs, const Encoding *encoding)
{
    Matrix weights = {0};
    Status status = svm_weights(&weights, model);
    for (size_t pair = 0; pair < weights.rows; pair++)
        for (size_t j = 0; !pairs[pair].inherited && j < encoding->width; j++)
            model->rho[pair] +=
                encoding->centre[j] *
                weights
                    .values[pair * weights.cols + (encoding->columns ? encoding->columns[j] : j)];
    matrix_release(&weights);
    return status;
}

Status svm_train(SvmModel *model, Machine *machines, const Training *training, Error *error)
{
    const Examples *examples = training->examples;
    const SvmOptions *options = training->options;
    Trainer trainer = {
        .training = training,
        .sides = examples->classes ? examples->classes : 2,
        .pairs = pair_count(examples->classes),
        .machines = machines,
    };
    Status status = trainer_open(&trainer);
    if (status == STATUS_OK)
        status = train_pairs(&trainer, error);
    if (status == STATUS_OK)
        status = svm_assemble(model, options, examples, trainer.results, machines);
    if (status == STATUS_OK && options->kernel.kind == KERNEL_LINEAR &&
        is_centred(options, examples->classes, examples->x->cols))
        status = undo_centring(model, trainer.results, &training->space->encoding);
    for (size_t pair = 0; trainer.results && pair < trainer.pairs; pair++)
        free(trainer.results[pair].support);
    arena_release(&trainer.arena);
    if (status != STATUS_OK)
        svm_model_release(model);
    return status;
}

void trail_release(Trail *trail)
{
    for (size_t pair = 0; pair < trail->pairs; pair++)
        workspace_release(&trail->memories[pair].values);
    free(trail->memories);
    *trail = (Trail){0};
}
