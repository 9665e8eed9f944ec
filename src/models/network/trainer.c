/* Laying out an epoch's working state, and moving parameters in and out of it. */
#include "models/network/trainer.h"

#include "base/sizes.h"

#include <math.h>

enum {
    MIN_DEFERRED_WEIGHTS = 8192, /* fewer stay in the L1 cache */
    SPARSE_SHARE = 5,            /* rows stay sparse with under one entry in this many columns */
    BLOCK_WORK = 1 << 28,        /* multiply-adds between two looks at the run */
};

float *trainer_new_floats(Trainer *trainer, size_t rows, size_t width)
{
    return arena_zeroed(&trainer->arena, rows * width, sizeof(float));
}

static void allocate_signals(Trainer *trainer)
{
    const Network *network = trainer->network;
    for (size_t l = 0; l < network->depth; l++) {
        const Layer *layer = &network->layers[l];
        Signals *signals = &trainer->signals[l];
        signals->outputs = trainer_new_floats(trainer, trainer->block_rows, layer->width);
        signals->deltas = trainer_new_floats(trainer, trainer->block_rows, layer->width);
        if (trainer->plan->dropout > 0 && layer != network_last(network))
            signals->kept = trainer_new_floats(trainer, trainer->block_rows, layer->width);
        if (l > 0)
            signals->transposed_weights =
                trainer_new_floats(trainer, layer->width, layer[-1].width);
    }
}

static Status reserve_optimizer(Network *network, const Plan *plan)
{
    Status status = STATUS_OK;
    if (plan->optimizer != OPTIMIZER_SGD || plan->momentum > 0)
        status = network_reserve(network, BANK_FIRST);
    if (plan->optimizer != OPTIMIZER_SGD && status == STATUS_OK)
        status = network_reserve(network, BANK_SECOND);
    return status;
}

/* The network's own last layer gives the user's units, and the working one standardised targets. */
static void load_values(const Trainer *trainer)
{
    const Network *network = trainer->network;
    const Plan *plan = trainer->plan;
    const Layer *last = network_last(network);
    trainer->units->narrow(network->values, network->size, trainer->values);
    for (size_t i = 0; plan->scales && i <= last->inputs; i++) {
        for (size_t j = 0; j < last->units; j++) {
            size_t at = last->offset + i * last->width + j;
            double center = i == last->inputs ? plan->centers[j] : 0;
            trainer->values[at] = (float)((network->values[at] - center) / plan->scales[j]);
        }
    }
    for (size_t l = 1; l < network->depth; l++) {
        const Layer *layer = &network->layers[l];
        trainer->products->transpose(trainer->values + layer->offset, layer->inputs, layer->width,
                                     trainer->signals[l].transposed_weights, layer[-1].width);
    }
}

bool trainer_store(const Trainer *trainer)
{
    Network *network = trainer->network;
    const Plan *plan = trainer->plan;
    const Layer *last = network_last(network);
    bool finite = true;
    for (size_t at = 0; at < network->size; at++) {
        /* Whether a product skipped a zero can show in a zero's sign, which adding 0 drops. */
        network->values[at] = trainer->values[at] + 0.0F;
        finite &= isfinite(trainer->values[at]) != 0;
    }
    for (size_t i = 0; plan->scales && i <= last->inputs; i++) {
        for (size_t j = 0; j < last->units; j++) {
            double *value = &network->values[last->offset + i * last->width + j];
            *value = *value * plan->scales[j] + (i == last->inputs ? plan->centers[j] : 0);
        }
    }
    return finite;
}

static double mean_weight(const Examples *examples)
{
    double sum = 0;
    for (size_t i = 0; i < examples->x->rows; i++)
        sum += example_weight(examples, i);
    return sum / (double)examples->x->rows;
}

/* Equal parts of a batch, small enough for the cache and for a prompt stop. */
static size_t choose_block_rows(const Trainer *trainer)
{
    const Network *network = trainer->network;
    size_t row_work = network->size;
    if (!trainer->dense)
        row_work -= network->layers[0].inputs * network->layers[0].width;
    size_t most = size_min(MAX_BLOCK_ROWS, size_max(BLOCK_WORK / row_work, 16));
    return divide_up(trainer->plan->batch, divide_up(trainer->plan->batch, most));
}

static void choose_method(Trainer *trainer)
{
    const Plan *plan = trainer->plan;
    const Matrix *x = trainer->examples->x;
    const Layer *first = trainer->network->layers;
    trainer->dense = matrix_entries(x) >= x->rows * x->cols / SPARSE_SHARE;
    trainer->block_rows = choose_block_rows(trainer);
    trainer->direct = plan->optimizer == OPTIMIZER_SGD && plan->momentum == 0 && plan->l2 == 0 &&
                      plan->batch <= trainer->block_rows;
    trainer->deferring = trainer->direct && trainer->dense && plan->batch == 1 &&
                         first->inputs * first->width >= MIN_DEFERRED_WEIGHTS;
    if (trainer->deferring)
        trainer->block_rows = DEFERRED_ROWS;
}

Status trainer_open(Trainer *trainer)
{
    size_t size = trainer->network->size;
    trainer->products = product_kernels();
    trainer->units = unit_kernels();
    trainer->mean_weight = mean_weight(trainer->examples);
    choose_method(trainer);
    trainer->values = arena_new(&trainer->arena, size, sizeof(float));
    trainer->gradient = arena_new(&trainer->arena, trainer->direct ? 0 : size, sizeof(float));
    trainer->order = arena_new(&trainer->arena, trainer->examples->x->rows, sizeof(uint32_t));
    trainer->errors = arena_new(&trainer->arena, trainer->block_rows, sizeof(double));
    allocate_signals(trainer);
    trainer_cut_slices(trainer);
    if (trainer->arena.failed)
        return STATUS_NO_MEMORY;
    load_values(trainer);
    return reserve_optimizer(trainer->network, trainer->plan);
}
