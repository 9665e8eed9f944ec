/* From a block's deltas to new weights. A chunk's gradient is used while it is still in the cache.
 */
#include "base/sizes.h"
#include "models/network/trainer.h"

#include <string.h>

static void optimize(const Trainer *trainer, const Step *step, const float *gradient, size_t at,
                     size_t count)
{
    const Network *network = trainer->network;
    if (trainer->direct || !trainer->block.closes_batch)
        return;
    Parameters parameters = {trainer->values + at, network->first ? network->first + at : NULL,
                             network->second ? network->second + at : NULL};
    trainer->units->update(step, gradient, parameters, count);
}

/* Adds inputs' x deltas to the sums of the batch so far. */
static void accumulate(const Trainer *trainer, size_t l, Group group, const float *inputs,
                       size_t stride, size_t count, float *sums)
{
    size_t width = trainer->network->layers[l].width;
    trainer->products->multiply(&(Product){
        .rows = count,
        .depth = group.count,
        .width = width,
        .a = inputs + group.first * stride,
        .a_row = 1,
        .a_step = stride,
        .b = trainer->signals[l].deltas + group.first * width,
        .start = trainer->direct || !trainer->block.opens_batch ? sums : NULL,
        .start_stride = width,
        .c = sums,
    });
}

static float *sums_of(const Trainer *trainer)
{
    return trainer->direct ? trainer->values : trainer->gradient;
}

/* A batch of one block uses each chunk's gradient at once, so all chunks share one place. */
static void learn_dense(const Trainer *trainer, const Slice *slice, Group group,
                        const float *inputs, size_t stride)
{
    const Layer *layer = &trainer->network->layers[slice->layer];
    bool fleeting = !trainer->direct && trainer->block.opens_batch && trainer->block.closes_batch;
    size_t start = layer->offset + slice->first * layer->width;
    for (size_t k = 0; k < slice->count; k += slice->chunk) {
        size_t count = size_min(slice->chunk, slice->count - k), at = start + k * layer->width;
        float *sums = sums_of(trainer) + (fleeting ? start : at);
        accumulate(trainer, slice->layer, group, inputs + k, stride, count, sums);
        optimize(trainer, &trainer->step, sums, at, count * layer->width);
    }
}

static void learn_sparse(const Trainer *trainer, const Slice *slice, Group group)
{
    size_t width = trainer->network->layers[0].width;
    size_t at = slice->first * width, count = slice->count * width;
    float *sums = sums_of(trainer);
    if (!trainer->direct && trainer->block.opens_batch)
        memset(sums + at, 0, count * sizeof *sums);
    for (size_t i = group.first; i < group.first + group.count; i++)
        trainer->products->scatter(trainer_terms(trainer, slice, trainer->block.first + i),
                                   trainer->signals[0].deltas + i * width, width, sums);
    optimize(trainer, &trainer->step, sums + at, at, count);
}

static void learn_biases(const Trainer *trainer, size_t l, Group group)
{
    const Layer *layer = &trainer->network->layers[l];
    float *sums = sums_of(trainer) + layer_biases(layer);
    if (!trainer->direct && trainer->block.opens_batch)
        memset(sums, 0, layer->width * sizeof *sums);
    for (size_t i = group.first; i < group.first + group.count; i++)
        trainer->units->add(sums, trainer->signals[l].deltas + i * layer->width, layer->width,
                            sums);
    Step undecayed = trainer->step;
    undecayed.l2 = 0;
    optimize(trainer, &undecayed, sums, layer_biases(layer), layer->width);
}

static void learn_upper(const Trainer *trainer, const Slice *slice, Group group)
{
    const Layer *layer = &trainer->network->layers[slice->layer];
    const Signals *signals = &trainer->signals[slice->layer];
    learn_dense(trainer, slice, group, signals[-1].outputs + slice->first, layer[-1].width);
    if (trainer->block.closes_batch)
        trainer->products->transpose(trainer->values + layer->offset + slice->first * layer->width,
                                     slice->count, layer->width,
                                     signals->transposed_weights + slice->first, layer[-1].width);
}

void trainer_learn(const Trainer *trainer, const Slice *slice, Group group)
{
    if (slice->layer > 0)
        learn_upper(trainer, slice, group);
    else if (trainer->dense)
        learn_dense(trainer, slice, group, slice->inputs, slice->stride);
    else
        learn_sparse(trainer, slice, group);
    if (slice->first == 0)
        learn_biases(trainer, slice->layer, group);
}
