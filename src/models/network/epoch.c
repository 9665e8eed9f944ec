#include "models/network/epoch.h"

#include "base/assert.h"
#include "base/random.h"
#include "models/network/pass.h"

#include <math.h>

enum {
    PER_ROW_BLOCK = 16,        /* the rows' dot products grow with its square; 16 fill a vector */
    MIN_PER_ROW_WEIGHTS = 8192 /* fewer fit in the L1 cache, and are as quickly updated directly */
};

typedef struct Epoch {
    Network *network;
    const EpochOptions *options;
    Pass pass;
    OptimizerStep step;
    /* Plain SGD needs no array for the gradient. With the slopes multiplied by minus the rate, the
     * layers can add their sums directly to the parameters. */
    bool direct;
} Epoch;

/* The network's own last layer gives the user's units, and the working one standardised targets.
 * Its weights are followed by its biases, as one more row. */
static void load_values(const Network *network, const Objective *objective, float *working)
{
    const double *values = network->stores[STORE_VALUES];
    const Parameter *weights = network->layers[network->depth - 1].parameters;
    layers_float()->from_doubles(values, network->size, working);
    for (size_t i = 0; objective->scales && i <= weights->rows; i++) {
        for (size_t j = 0; j < weights->cols; j++) {
            size_t at = weights->offset + i * weights->stride + j;
            double center = i == weights->rows ? objective->centers[j] : 0;
            working[at] = (float)((values[at] - center) / objective->scales[j]);
        }
    }
}

/* Returns whether all are finite. */
static bool store_values(Network *network, const Objective *objective, const float *working)
{
    double *values = network->stores[STORE_VALUES];
    const Parameter *weights = network->layers[network->depth - 1].parameters;
    bool finite = true;
    for (size_t at = 0; at < network->size; at++) {
        /* Whether a product skipped a zero can show in a zero's sign, which adding 0 drops. */
        values[at] = working[at] + 0.0F;
        finite &= isfinite(working[at]) != 0;
    }
    for (size_t i = 0; objective->scales && i <= weights->rows; i++) {
        for (size_t j = 0; j < weights->cols; j++) {
            double *value = &values[weights->offset + i * weights->stride + j];
            *value =
                *value * objective->scales[j] + (i == weights->rows ? objective->centers[j] : 0);
        }
    }
    return finite;
}

/* Of the layers that learn, only dense ones find their gradient without reading their parameters.
 */
static bool can_add_directly(const Epoch *epoch, size_t block_rows)
{
    const OptimizerOptions *optimizer = &epoch->options->optimizer;
    for (size_t l = 0; l < epoch->network->depth; l++) {
        const Layer *layer = &epoch->network->layers[l];
        bool plain = layer->kind == LAYER_DENSE && !layer->options.ntk &&
                     layer->options.rate == 1 && layer->options.bias_rate == 1;
        if (epoch->pass.table->types[layer->kind]->foreign ||
            (layer->parameter_count > 0 && !plain))
            return false;
    }
    return optimizer->kind == OPTIMIZER_SGD && optimizer->momentum == 0 && optimizer->l2 == 0 &&
           optimizer->weight_decay == 0 && epoch->options->batch == block_rows;
}

static bool can_delay_first_layer(const Epoch *epoch)
{
    const Layer *first = &epoch->network->layers[1];
    const Flow *flow = &epoch->pass.flow;
    return epoch->direct && epoch->options->batch == 1 && !epoch->options->annealing &&
           flow->objective->loss != NETWORK_LOSS_FOREIGN && first->kind == LAYER_DENSE &&
           !keeps_rows_sparse(flow->x) && first->work >= MIN_PER_ROW_WEIGHTS;
}

/* Stream 0 of the seed gave the start values, and each epoch has the next. */
static void draw_order(Flow *flow, const EpochOptions *options, size_t epochs, uint32_t *order)
{
    size_t rows = flow->x->rows;
    Random random = random_new(options->seed, epochs + 1);
    flow->dropout_seed = random_bits(&random);
    for (size_t i = 0; i < rows; i++)
        order[i] = (uint32_t)i;
    if (options->shuffle && options->batch < rows)
        random_shuffle(&random, order, rows);
    flow->order = order;
}

static Status open_epoch(Epoch *epoch, size_t epochs)
{
    Flow *flow = &epoch->pass.flow;
    size_t size = epoch->network->size;
    size_t block_rows = pass_block_rows(&epoch->pass, epoch->options->batch);
    epoch->direct = can_add_directly(epoch, block_rows);
    flow->per_row = can_delay_first_layer(epoch);
    flow->values = arena_new(&flow->arena, size, sizeof(float));
    flow->gradient = epoch->direct ? flow->values : arena_new(&flow->arena, size, sizeof(float));
    flow->update_context = &epoch->step;
    uint32_t *order = arena_new(&flow->arena, flow->x->rows, sizeof *order);
    if (flow->arena.failed)
        return STATUS_NO_MEMORY;
    load_values(epoch->network, flow->objective, flow->values);
    draw_order(flow, epoch->options, epochs, order);
    Status status = pass_open(&epoch->pass, flow->per_row ? PER_ROW_BLOCK : block_rows);
    return status == STATUS_OK ? optimizer_reserve(&epoch->options->optimizer, epoch->network)
                               : status;
}

/* Sets the optimiser and the flow for the batch of `rows` rows at this position. */
static void begin_batch(Epoch *epoch, const Position *position, size_t rows)
{
    const EpochOptions *options = epoch->options;
    Annealing factors = options->annealing ? options->annealing[position->row / options->batch]
                                           : (Annealing){1, 1, 1};
    OptimizerOptions optimizer = options->optimizer;
    optimizer.rate *= factors.rate;
    optimizer.weight_decay *= factors.weight_decay;
    Flow *flow = &epoch->pass.flow;
    epoch->step = optimizer_step(&optimizer, epoch->network, flow->values, position->steps);
    flow->dropout_factor = factors.dropout;
    flow->slope_factor = (epoch->direct ? -optimizer.rate : 1) / (double)rows;
}

/* One update. The gradient of a large batch is summed block by block, and the optimiser takes it
 * during the last. Returns false, with no parameter changed, if the run stopped first. */
static bool learn_batch(Epoch *epoch, Range batch, double *error, Run *run)
{
    Pass *pass = &epoch->pass;
    Flow *flow = &pass->flow;
    for (size_t done = 0; done < batch.count; done += flow->capacity) {
        size_t count = size_min(flow->capacity, batch.count - done);
        bool last = done + count == batch.count;
        flow->adds = epoch->direct || done > 0;
        flow->transient = !flow->adds && last;
        flow->update = last && !epoch->direct ? optimizer_update : NULL;
        if (run_stopped(run))
            return false;
        if (!pass_run(pass, batch.first + done, count)) {
            if (!run_stopped(run))
                run_stop(run, STOP_CALLBACK);
            return false;
        }
        pass_add_errors(pass, error);
        pass_gradient(pass);
    }
    return true;
}

/* As many updates as rows. */
static bool learn_each_row(Epoch *epoch, Range rows, double *error, Run *run)
{
    if (run_stopped(run))
        return false;
    epoch->pass.flow.adds = true;
    pass_each_row(&epoch->pass, rows.first, rows.count);
    pass_add_errors(&epoch->pass, error);
    return true;
}

/* The position moves by whole batches, so a stop inside one merely repeats it on resuming. */
static void learn_batches(Epoch *epoch, Position *position, Run *run)
{
    bool per_row = epoch->pass.flow.per_row;
    size_t rows = epoch->pass.flow.x->rows, start = position->row;
    size_t most = per_row ? PER_ROW_BLOCK : epoch->options->batch;
    while (position->row < rows) {
        Range batch = {position->row, size_min(most, rows - position->row)};
        double error = 0;
        begin_batch(epoch, position, per_row ? 1 : batch.count);
        if (!(per_row ? learn_each_row : learn_batch)(epoch, batch, &error, run))
            return;
        if (batch.first == start)
            position->opening_error = error / (double)batch.count;
        position->error += error / (double)rows;
        position->steps += per_row ? batch.count : 1;
        position->row += batch.count;
        if (!isfinite(position->error))
            run_stop(run, STOP_DIVERGED);
    }
}

Status network_train_epoch(Network *network, const Objective *objective,
                           const EpochOptions *options, Position *position, Run *run)
{
    ASSERT(network->layers[network->depth - 1].kind == LAYER_DENSE);
    ASSERT(position->row % options->batch == 0);
    Epoch epoch = {
        .network = network,
        .options = options,
        .pass = {network, layers_float(), network->depth, REACH_GRADIENT,
                 .flow = {.x = objective->examples.x,
                          .objective = objective,
                          .host = options->host,
                          .training = true,
                          .standardized = objective->scales != NULL}},
    };
    Status status = open_epoch(&epoch, position->epochs);
    if (status == STATUS_OK) {
        unsigned long mode = denormals_flush();
        learn_batches(&epoch, position, run);
        denormals_restore(mode);
        if (!store_values(network, objective, epoch.pass.flow.values))
            run_stop(run, STOP_DIVERGED);
    }
    pass_close(&epoch.pass);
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
