#include "models/svm/train.h"

#include "base/sizes.h"
#include "base/threads.h"
#include "models/svm/approximate.h"
#include "models/svm/assemble.h"

#include <stdlib.h>
#include <string.h>

/* Threads take a pair each, unless pairs are so large that each can occupy them all. Progress is
 * reported between waves of pairs, as the listener may not run while other threads work. */
enum {
    LARGE_PAIR = 8000, /* rows, for which a round is long enough to share among threads */
    MANY_PAIRS =
        16,     /* for each thread: enough to keep all busy to the end, even with larger pairs */
    WAVE = 512, /* pairs; eight each for 64 threads */
    LARGE_PAIR_WAVE = 12, /* pairs for each thread, which take some seconds */
    SMALL_PAIR = 700,     /* rows; see wants_most_products() */
};

/* A pair that goes to one class by default gets log odds that round to certainty. */
#define CERTAIN_LOG_ODDS 50

typedef struct PairWorker {
    DualSolver solver;
    Workspace members, coefficients;
    Status status;
    Error error;
} PairWorker;

typedef struct ClassPair {
    uint16_t first, second; /* its classes */
    bool inherited; /* whether it keeps the warm start's machine, which the solver never saw */
    Sigmoid sigmoid;
} ClassPair;

_Static_assert(SVM_MAX_CLASSES <= UINT16_MAX, "a class number fits in a ClassPair");

typedef struct OneVsOne {
    const SvmTraining *training;
    size_t sides, pairs;
    uint32_t *vector_of; /* for each example, its place in the warm start's model, from 1 */
    Machine *machines;
    ClassPair *results;
    Assembly *assembly;
    Arena arena;
} OneVsOne;

static bool is_centred(const SvmOptions *options, size_t classes, size_t features)
{
    /* A shift moves a linear machine's bias alone, if its coefficients sum to zero. */
    return kernel_uses_distance(options->kernel.kind) ||
           (options->type != SVM_ONE_CLASS && svm_collapses(&options->kernel, classes, features));
}

Status svm_open_data(KernelData *data, const StoredMatrix *x, const SvmOptions *options,
                     size_t classes)
{
    return kernel_data_open(data, x, options->kernel.kind, is_centred(options, classes, x->cols));
}

/* In a small pair, or with more features than rows, most rows end up as support vectors. Computing
 * the triangle of all products once is then far less work than computing their rows. */
static bool wants_most_products(const Examples *examples)
{
    size_t pair = 2 * examples->x->rows / size_max(examples->classes, 2);
    return (examples->classes > 2 && pair <= SMALL_PAIR) ||
           pair <= size_min(examples->x->cols, LARGE_PAIR);
}

/* What a single fit shares among its pairs comes out of `cache_bytes`. */
static Status open_own_data(KernelData *data, const OneVsOne *fit, SvmOptions *options)
{
    const Examples *examples = fit->training->examples;
    Status status = svm_open_data(data, examples->x, options, examples->classes);
    if (status == STATUS_OK && wants_most_products(examples))
        status = kernel_data_share_products(data, fit->assembly->by_class, fit->assembly->count,
                                            options->cache_bytes);
    options->cache_bytes -= size_min(options->cache_bytes,
                                     fit->assembly->count * data->products.stride * sizeof(float));
    return status;
}

static Status one_vs_one_open(OneVsOne *fit)
{
    const SvmTraining *training = fit->training;
    const SvmModel *start = training->start;
    size_t rows = training->examples->x->rows;
    Arena *arena = &fit->arena;
    fit->vector_of = arena_zeroed(arena, start ? rows : 0, sizeof *fit->vector_of);
    fit->results = arena_zeroed(arena, fit->pairs, sizeof *fit->results);
    SolutionPath *path = training->path;
    if (path && path->pairs != fit->pairs) {
        solution_path_release(path);
        path->solutions = memory_zeroed(fit->pairs, sizeof *path->solutions);
        path->pairs = path->solutions ? fit->pairs : 0;
    }
    if (arena->failed || (path && !path->solutions))
        return STATUS_NO_MEMORY;

    for (size_t v = 0; start && v < start->count; v++)
        if (start->examples[v] < rows)
            fit->vector_of[start->examples[v]] = (uint32_t)v + 1;
    for (size_t first = 0, pair = 0; first < fit->sides; first++)
        for (size_t second = first + 1; second < fit->sides; second++)
            fit->results[pair++] =
                (ClassPair){.first = (uint16_t)first, .second = (uint16_t)second};
    return assembly_open(fit->assembly, training->examples);
}

/* If the examples are not those of the warm start, this is merely a poor guess. */
static void guess_from_start(double *guess, const OneVsOne *fit, const SvmProblem *problem,
                             const ClassPair *pair, double scale)
{
    const SvmModel *start = fit->training->start;
    for (size_t i = 0; i < problem->count; i++) {
        size_t place = fit->vector_of[problem->members[i]];
        size_t against = i < problem->positives ? pair->second - 1U : pair->first;
        guess[i] = place ? start->coefficients.values[against * start->count + place - 1] : 0;
        guess[i] *= scale;
    }
}

/* A pair that cannot be trained goes to whichever of its classes has any weight. */
static void concede(Machine *machine, ClassPair *pair, size_t positives, size_t count, bool stopped)
{
    double lead = (positives > 0) - (count > positives);
    *machine = (Machine){
        .outcome = stopped ? OUTCOME_STOPPED : OUTCOME_CONVERGED, .rho = -lead, .spread = INFINITY};
    pair->sigmoid = (Sigmoid){0, -CERTAIN_LOG_ODDS * lead};
}

/* A stop before the solver has the warm start's gradient leaves it no way to find the bias, so the
 * pair keeps the machine that it had. */
static Status keep_start(const OneVsOne *fit, const SvmProblem *problem, size_t index,
                         double *coefficients)
{
    const SvmModel *start = fit->training->start;
    ClassPair *pair = &fit->results[index];
    fit->machines[index] = (Machine){.outcome = OUTCOME_STOPPED, .rho = start->rho[index]};
    pair->sigmoid = start->sigmoids ? start->sigmoids[index] : (Sigmoid){.slope = -1};
    pair->inherited = true;
    guess_from_start(coefficients, fit, problem, pair, 1);
    return STATUS_OK;
}

static Status solve_exactly(const OneVsOne *fit, PairWorker *worker, const SvmProblem *problem,
                            size_t index, double *coefficients)
{
    const SvmTraining *training = fit->training;
    ClassPair *pair = &fit->results[index];
    Machine *machine = &fit->machines[index];
    DualSolver *solver = &worker->solver;
    SavedSolution *saved = training->path ? &training->path->solutions[index] : NULL;
    if (training->start && run_stopped(training->run))
        return keep_start(fit, problem, index, coefficients);
    if (training->start)
        guess_from_start(coefficients, fit, problem, pair, training->start_scale);
    Status status =
        start_solver(solver, problem, saved, training->start ? coefficients : NULL, &worker->error);
    if (status == STATUS_OK && training->start && run_stopped(training->run))
        return keep_start(fit, problem, index, coefficients);
    if (status == STATUS_OK)
        status = machine_solve(solver, problem, machine, coefficients);
    if (status == STATUS_OK && saved)
        status = start_save(saved, solver, problem);
    if (status == STATUS_OK && training->options->probability)
        status = sigmoid_calibrate(&pair->sigmoid, solver, problem, machine, index);
    return status;
}

static Status train_pair(const OneVsOne *fit, PairWorker *worker, size_t index)
{
    const SvmTraining *training = fit->training;
    ClassPair *pair = &fit->results[index];
    Machine *machine = &fit->machines[index];
    const Assembly *assembly = fit->assembly;
    size_t positives = assembly_class_size(assembly, pair->first);
    size_t count = positives + assembly_class_size(assembly, pair->second);
    *machine = (Machine){0};
    bool lopsided = positives == 0 || (training->examples->classes && positives == count);
    if (lopsided || (run_stopped(training->run) && !training->start)) {
        concede(machine, pair, positives, count, !lopsided);
        return STATUS_OK;
    }
    uint32_t *members = workspace_reserve(&worker->members, count, sizeof *members);
    double *coefficients = workspace_reserve(&worker->coefficients, count, sizeof *coefficients);
    if (!members || !coefficients)
        return STATUS_NO_MEMORY;
    memcpy(members, assembly->by_class + assembly->starts[pair->first],
           positives * sizeof *members);
    memcpy(members + positives, assembly->by_class + assembly->starts[pair->second],
           (count - positives) * sizeof *members);
    SvmProblem problem = {
        training->options, training->examples, training->data_rows, members, count, positives};

    Status status = STATUS_OK;
    if (training->options->landmarks && !run_stopped(training->run))
        status = approximate_machine(&worker->solver, &problem, index, machine, coefficients,
                                     &pair->sigmoid, &worker->error);
    if (status == STATUS_OK && !machine->approximate)
        status = solve_exactly(fit, worker, &problem, index, coefficients);
    if (status == STATUS_OK)
        assembly_add_pair(fit->assembly, pair->first, pair->second, coefficients);
    return status;
}

static bool pairs_run_together(const OneVsOne *fit)
{
    size_t typical_pair = 2 * fit->assembly->count / fit->sides;
    size_t threads = (size_t)threads_count();
    /* With fewer pairs than threads some would idle, so smaller pairs are worth sharing. */
    size_t largest = fit->pairs >= MANY_PAIRS * threads
                         ? 4 * LARGE_PAIR
                         : LARGE_PAIR * size_min(fit->pairs, threads) / threads;
    return fit->pairs > 1 && !fit->training->watched && typical_pair < largest;
}

/* Some consecutive pairs, between which no progress is reported. */
typedef struct Wave {
    const OneVsOne *fit;
    PairWorker *workers;
    size_t first;
} Wave;

static void train_pair_of_wave(void *context, size_t index, int thread)
{
    const Wave *wave = context;
    PairWorker *worker = &wave->workers[thread];
    if (worker->status == STATUS_OK)
        worker->status = train_pair(wave->fit, worker, wave->first + index);
}

static Status train_waves(const OneVsOne *fit, PairWorker *workers, int threads, size_t wave,
                          Error *error)
{
    for (size_t first = 0; first < fit->pairs; first += wave) {
        size_t end = size_min(first + wave, fit->pairs);
        parallel_for(threads, end - first, train_pair_of_wave, &(Wave){fit, workers, first});
        for (int thread = 0; thread < threads; thread++) {
            *error = workers[thread].error;
            if (workers[thread].status != STATUS_OK)
                return workers[thread].status;
        }
        /* With thousands of pairs, a report for each would take longer than the pairs do. */
        for (size_t index = fit->pairs > WAVE ? end - 1 : first; fit->pairs > 1 && index < end;
             index++)
            run_report(fit->training->run, &(Progress){.unit = "pair",
                                                       .step = index + 1,
                                                       .total = fit->pairs,
                                                       .measure = "gap",
                                                       .value = fit->machines[index].gap});
    }
    return STATUS_OK;
}

static void workers_free(PairWorker *workers, int count)
{
    for (int thread = 0; workers && thread < count; thread++) {
        solver_release(&workers[thread].solver);
        workspace_release(&workers[thread].members);
        workspace_release(&workers[thread].coefficients);
    }
    free(workers);
}

static Status train_pairs(const OneVsOne *fit, Error *error)
{
    const SvmTraining *training = fit->training;
    bool together = pairs_run_together(fit);
    double rows = (double)training->examples->x->rows;
    int threads = together ? (int)size_min((size_t)threads_for(rows * rows), fit->pairs) : 1;
    SolutionPath *path = fit->pairs == 1 && !training->options->landmarks ? training->path : NULL;
    PairWorker *earlier = path ? path->worker : NULL;
    ASSERT(!path || threads == 1);
    PairWorker *workers = earlier ? earlier : memory_zeroed((size_t)threads, sizeof *workers);
    if (!workers)
        return STATUS_NO_MEMORY;
    for (int thread = 0; thread < threads; thread++) {
        DualSolver *solver = &workers[thread].solver;
        solver->data = training->data;
        solver->kernel = training->options->kernel;
        solver->cache_bytes = training->options->cache_bytes / (size_t)threads;
        solver->run = training->run;
        solver->max_steps = training->max_steps;
        solver->reports = fit->pairs == 1;
        solver->same_kernel_matrix = earlier && solver->top.rows.count > 0;
    }
    bool slow = rows > LARGE_PAIR * (double)fit->sides / 2; /* shorter waves show progress */
    size_t wave = !together ? 1 : slow ? LARGE_PAIR_WAVE * (size_t)threads : WAVE;
    Status status = train_waves(fit, workers, threads, wave, error);
    bool keeps = path && status == STATUS_OK && training->run->stop == STOP_NONE;
    if (path)
        path->worker = keeps ? workers : NULL;
    if (!keeps)
        workers_free(workers, threads);
    return status;
}

/* The solver saw x − centre, so its bias is short by w·centre. */
static Status undo_centring(SvmModel *model, const ClassPair *pairs, const Encoding *encoding)
{
    Matrix weights = {0};
    Status status = svm_weights(&weights, model);
    for (size_t pair = 0; pair < weights.rows; pair++) {
        const double *w = weights.values + pair * weights.cols;
        for (size_t j = 0; !pairs[pair].inherited && j < encoding->width; j++)
            model->rho[pair] +=
                encoding->centre[j] * w[encoding->columns ? encoding->columns[j] : j];
    }
    matrix_release(&weights);
    return status;
}

Status svm_train(SvmModel *model, Machine *machines, SvmTraining training, Error *error)
{
    const Examples *examples = training.examples;
    SvmOptions options = *training.options;
    KernelData own_data = {0};
    training.options = &options;
    Assembly assembly = {0};
    OneVsOne fit = {
        .training = &training,
        .sides = examples->classes ? examples->classes : 2,
        .pairs = pair_count(examples->classes),
        .machines = machines,
        .assembly = &assembly,
    };
    Status status = one_vs_one_open(&fit);
    if (status == STATUS_OK && !training.data) {
        status = open_own_data(&own_data, &fit, &options);
        training.data = &own_data;
    }
    if (status == STATUS_OK)
        status = train_pairs(&fit, error);
    if (status == STATUS_OK)
        status = assembly_finish(&assembly, model, &options, examples);
    for (size_t pair = 0; status == STATUS_OK && pair < fit.pairs; pair++) {
        model->rho[pair] = machines[pair].rho;
        if (model->sigmoids)
            model->sigmoids[pair] = fit.results[pair].sigmoid;
    }
    if (status == STATUS_OK && options.kernel.kind == KERNEL_LINEAR &&
        is_centred(&options, examples->classes, examples->x->cols))
        status = undo_centring(model, fit.results, &training.data->encoding);
    kernel_data_release(&own_data);
    assembly_release(&assembly);
    arena_release(&fit.arena);
    if (status != STATUS_OK)
        svm_model_release(model);
    return status;
}

void solution_path_trim(SolutionPath *path)
{
    workers_free(path->worker, 1);
    path->worker = NULL;
}

void solution_path_release(SolutionPath *path)
{
    solution_path_trim(path);
    for (size_t pair = 0; pair < path->pairs; pair++)
        workspace_release(&path->solutions[pair].values);
    free(path->solutions);
    *path = (SolutionPath){0};
}
