#include "models/network/epoch.h"

#include "base/random.h"
#include "base/sizes.h"
#include "base/threads.h"
#include "models/network/crew.h"
#include "models/network/trainer.h"

#include <math.h>

/* In multiply-adds: less than this for a thread costs more in handing over than it saves. */
#define MIN_THREAD_WORK 3e5
/* An update costs about as much as this many rows. */
#define UPDATE_ROWS 16

typedef struct Epoch {
    Trainer trainer; /* first, so that the tasks can take an epoch as their context */
    Position *position;
    Monitor *monitor;
    size_t threads;
} Epoch;

static Block block_at(const Trainer *trainer, size_t first)
{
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

/* The block's part of the epoch's mean error. */
static double block_error(const Trainer *trainer)
{
    double sum = 0;
    for (size_t i = 0; i < trainer->block.count; i++)
        sum += trainer->errors[i];
    return sum / (double)trainer->examples->x->rows;
}

/* The position moves by whole batches, so a stop inside one merely repeats it on resuming. */
static void run_blocks(Crew *crew, void *context)
{
    Epoch *epoch = context;
    Trainer *trainer = &epoch->trainer;
    Position *position = epoch->position;
    double error = position->error;
    trainer->next = block_at(trainer, position->row);
    crew_round(crew, trainer_advance_slice, trainer->input_slices);
    while (trainer->next.count > 0 && !monitor_stopped(epoch->monitor)) {
        Block block = trainer->block = trainer->next;
        trainer->next = block_at(trainer, block.first + block.count);
        trainer->step = step_after(trainer->plan, position->steps);
        trainer->groups = size_min(epoch->threads, divide_up(block.count, 8));
        crew_round(crew, trainer_pass_group, trainer->groups);
        error += block_error(trainer);
        if (!isfinite(error)) {
            position->error = error;
            return;
        }
        crew_round(crew, trainer_advance_slice, trainer->slice_count);
        if (block.closes_batch)
            *position =
                (Position){position->epochs, position->steps + 1, block.first + block.count, error};
    }
}

static size_t choose_threads(const Trainer *trainer)
{
    const Layer *first = trainer->network->layers;
    const Matrix *x = trainer->examples->x;
    double size = (double)trainer->network->size;
    double absent = (double)first->inputs - (double)matrix_entries(x) / (double)x->rows;
    double work = (size - absent * (double)first->width) * (double)trainer->block_rows +
                  (trainer->direct ? 0 : size * UPDATE_ROWS);
    size_t useful = size_min((size_t)(work / MIN_THREAD_WORK), trainer->slice_count);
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
                           Position *position, Monitor *monitor)
{
    Epoch epoch = {
        .trainer = {.network = network, .examples = examples, .plan = plan},
        .position = position,
        .monitor = monitor,
    };
    Status status = trainer_open(&epoch.trainer);
    if (status == STATUS_OK) {
        draw_epoch(&epoch.trainer, position->epochs);
        epoch.threads = choose_threads(&epoch.trainer);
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
        scales[j] = squares > 0 ? sqrt(squares / total) : 1;
    }
}
