#include "models/network/epoch.h"

#include "base/random.h"
#include "base/sizes.h"
#include "base/threads.h"
#include "models/network/crew.h"
#include "models/network/runs.h"

#include <math.h>

/* In multiply-adds: less than this for a thread costs more in handing over than it saves.
 * An epoch ends in a barrier, at which a busy machine keeps a thread waiting for milliseconds. */
#define MIN_THREAD_WORK 3e5
#define MIN_THREAD_EPOCH 2e7
#define MIN_GROUP_ROWS 8

typedef struct Epoch {
    Trainer trainer;
    Position *position;
    Run *run;
    size_t threads;
    size_t groups; /* of rows in the block */
    Runs runs;
} Epoch;

static void pass_group(Crew *crew, void *context, size_t index)
{
    (void)crew;
    const Epoch *epoch = context;
    size_t rows = epoch->trainer.block.count, first = index * rows / epoch->groups;
    trainer_pass(&epoch->trainer, (Group){first, (index + 1) * rows / epoch->groups - first});
}

/* The first layer's tasks come first, then the upper slices one by one. */
static void advance_slices(Crew *crew, void *context, size_t index)
{
    Epoch *epoch = context;
    const Trainer *trainer = &epoch->trainer;
    if (index < epoch->runs.tasks)
        runs_advance(&epoch->runs, trainer, crew, index);
    else
        trainer_learn(trainer, &trainer->slices[trainer->input_slices + index - epoch->runs.tasks],
                      (Group){0, trainer->block.count});
}

static Block block_at(const Trainer *trainer, size_t first)
{
    if (trainer->deferring)
        return (Block){first, size_min(DEFERRED_ROWS, trainer->examples->x->rows - first), 1, true,
                       true};
    size_t batch = trainer->plan->batch, opening = first - first % batch;
    size_t closing = size_min(opening + batch, trainer->examples->x->rows);
    size_t count = size_min(trainer->block_rows, closing - first);
    return (Block){first, count, closing - opening, first == opening, first + count == closing};
}

static Step step_after(const Plan *plan, size_t steps)
{
    Step step = {plan->optimizer, (float)plan->rate, (float)plan->momentum, (float)plan->l2, 0};
    if (plan->optimizer == OPTIMIZER_ADAM) {
        double time = (double)steps + 1, root = sqrt(1 - pow(ADAM_SECOND_DECAY, time));
        step.rate = (float)(plan->rate * root / (1 - pow(ADAM_FIRST_DECAY, time)));
        step.epsilon = (float)(ADAM_EPSILON * root);
    }
    return step;
}

static double block_error(const Trainer *trainer)
{
    double sum = 0;
    for (size_t i = 0; i < trainer->block.count; i++)
        sum += trainer->errors[i];
    return sum;
}

static void pass_block(Crew *crew, Epoch *epoch)
{
    if (epoch->trainer.deferring) {
        trainer_pass_each_row(&epoch->trainer);
        return;
    }
    epoch->groups = size_min(epoch->threads, divide_up(epoch->trainer.block.count, MIN_GROUP_ROWS));
    crew_round(crew, pass_group, epoch->groups);
}

/* The position moves by whole batches, so a stop inside one merely repeats it on resuming. */
static void run_blocks(Crew *crew, void *context)
{
    Epoch *epoch = context;
    Trainer *trainer = &epoch->trainer;
    Position *position = epoch->position;
    double error = position->error;
    size_t start = position->row;
    trainer->next = block_at(trainer, start);
    size_t upper_slices = trainer->deferring ? 0 : trainer->slice_count - trainer->input_slices;
    crew_round(crew, advance_slices, epoch->runs.tasks);
    while (trainer->next.count > 0 && !run_stopped(epoch->run)) {
        Block block = trainer->block = trainer->next;
        trainer->next = block_at(trainer, block.first + block.count);
        trainer->step = step_after(trainer->plan, position->steps);
        pass_block(crew, epoch);
        double sum = block_error(trainer);
        if (block.first == start)
            position->opening_error = sum / (double)block.count;
        error += sum / (double)trainer->examples->x->rows;
        if (!isfinite(error)) {
            position->error = error;
            return;
        }
        crew_round(crew, advance_slices, epoch->runs.tasks + upper_slices);
        runs_balance(&epoch->runs, trainer);
        if (block.closes_batch) {
            position->steps += trainer->deferring ? block.count : 1;
            position->row = block.first + block.count;
            position->error = error;
        }
    }
}

static size_t choose_threads(const Trainer *trainer)
{
    const Layer *first = trainer->network->layers;
    const Matrix *x = trainer->examples->x;
    double size = (double)trainer->network->size;
    double absent = (double)first->inputs - (double)matrix_entries(x) / (double)x->rows;
    double work = (size - absent * (double)first->width) * (double)trainer->block_rows +
                  size * (double)trainer_update_rows(trainer);
    double epoch_work = work * (double)divide_up(x->rows, trainer->block_rows);
    size_t useful = size_min((size_t)fmin(work / MIN_THREAD_WORK, epoch_work / MIN_THREAD_EPOCH),
                             trainer->slice_count);
    return size_max(1, size_min(useful, (size_t)threads_for(work)));
}

/* Stream 0 of the seed gave the start values, and each epoch has the next. */
static void draw_epoch(Trainer *trainer, size_t epochs)
{
    size_t rows = trainer->examples->x->rows;
    Random random = random_new(trainer->plan->seed, epochs + 1);
    trainer->dropout_seed = random_bits(&random);
    for (size_t i = 0; i < rows; i++)
        trainer->order[i] = (uint32_t)i;
    if (trainer->plan->shuffle && trainer->plan->batch < rows)
        random_shuffle(&random, trainer->order, rows);
}

Status network_train_epoch(Network *network, const Examples *examples, const Plan *plan,
                           Position *position, Run *run)
{
    Epoch epoch = {
        .trainer = {.network = network, .examples = examples, .plan = plan},
        .position = position,
        .run = run,
    };
    Status status = trainer_open(&epoch.trainer);
    if (status == STATUS_OK) {
        draw_epoch(&epoch.trainer, position->epochs);
        epoch.threads = choose_threads(&epoch.trainer);
        runs_open(&epoch.runs, &epoch.trainer, epoch.threads);
        crew_work((int)epoch.threads, run_blocks, &epoch);
        if (!trainer_store(&epoch.trainer))
            position->error = NAN;
    }
    arena_release(&epoch.trainer.arena);
    return status;
}

/* Sums are taken about the first value, so that a constant column has no spread at all. */
void measure_targets(const Examples *examples, double *centers, double *scales)
{
    const Matrix *y = examples->y;
    for (size_t j = 0; j < y->cols; j++) {
        double total = 0, sum = 0, squares = 0;
        for (size_t i = 0; i < y->rows; i++) {
            total += example_weight(examples, i);
            sum += example_weight(examples, i) * (y->values[i * y->cols + j] - y->values[j]);
        }
        centers[j] = y->values[j] + sum / total;
        for (size_t i = 0; i < y->rows; i++) {
            double deviation = y->values[i * y->cols + j] - centers[j];
            squares += example_weight(examples, i) * deviation * deviation;
        }
        double size = centers[j] == 0 ? 1 : fmin(fabs(centers[j]), 1);
        scales[j] = squares > 0 ? sqrt(squares / total) : size;
    }
}
