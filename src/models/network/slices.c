/* The slice round: gradients and updates for one block, then the first products of the next. */
#include "base/sizes.h"
#include "models/network/trainer.h"

#include <string.h>

enum {
    CHUNK_INPUTS = 64, /* whose weights or gradient stay in the L1 cache */
    GATHER_ROWS = 12,
    LINE_DOUBLES = 8,
};

static const double *example_values(const Trainer *trainer, size_t position)
{
    return matrix_row(trainer->examples->x, trainer->order[position]).values;
}

static size_t entries_before(Row row, size_t column)
{
    size_t low = 0, high = row.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (row.columns[middle] < column)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The entries of a sparse example that fall in the slice. */
static Terms example_terms(const Trainer *trainer, const Slice *slice, size_t position)
{
    Row row = matrix_row(trainer->examples->x, trainer->order[position]);
    size_t first = entries_before(row, slice->first);
    return (Terms){row.values + first, row.columns + first,
                   entries_before(row, slice->first + slice->count) - first};
}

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

/* Adds the block's inputs' x deltas to the sums of the batch so far. */
static void accumulate(const Trainer *trainer, size_t l, const float *inputs, size_t stride,
                       size_t count, float *sums)
{
    size_t width = trainer->network->layers[l].width;
    trainer->products->multiply(&(Product){
        .rows = count,
        .depth = trainer->block.count,
        .width = width,
        .a = inputs,
        .a_row = 1,
        .a_step = stride,
        .b = trainer->signals[l].deltas,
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
static void learn_dense(const Trainer *trainer, const Slice *slice, const float *inputs,
                        size_t stride)
{
    const Layer *layer = &trainer->network->layers[slice->layer];
    bool fleeting = !trainer->direct && trainer->block.opens_batch && trainer->block.closes_batch;
    size_t start = layer->offset + slice->first * layer->width;
    for (size_t k = 0; k < slice->count; k += CHUNK_INPUTS) {
        size_t count = size_min(CHUNK_INPUTS, slice->count - k), at = start + k * layer->width;
        float *sums = sums_of(trainer) + (fleeting ? start : at);
        accumulate(trainer, slice->layer, inputs + k, stride, count, sums);
        optimize(trainer, &trainer->step, sums, at, count * layer->width);
    }
}

static void learn_sparse(const Trainer *trainer, const Slice *slice)
{
    size_t width = trainer->network->layers[0].width;
    size_t at = slice->first * width, count = slice->count * width;
    float *sums = sums_of(trainer);
    if (!trainer->direct && trainer->block.opens_batch)
        memset(sums + at, 0, count * sizeof *sums);
    for (size_t i = 0; i < trainer->block.count; i++)
        trainer->products->scatter(example_terms(trainer, slice, trainer->block.first + i),
                                   trainer->signals[0].deltas + i * width, width, sums);
    optimize(trainer, &trainer->step, sums + at, at, count);
}

static void learn_biases(const Trainer *trainer, size_t l)
{
    const Layer *layer = &trainer->network->layers[l];
    float *sums = sums_of(trainer) + layer_biases(layer);
    if (!trainer->direct && trainer->block.opens_batch)
        memset(sums, 0, layer->width * sizeof *sums);
    for (size_t i = 0; i < trainer->block.count; i++)
        trainer->units->add(trainer->signals[l].deltas + i * layer->width, layer->width, sums);
    Step undecayed = trainer->step;
    undecayed.l2 = 0;
    optimize(trainer, &undecayed, sums, layer_biases(layer), layer->width);
}

static void learn_upper(const Trainer *trainer, const Slice *slice)
{
    const Layer *layer = &trainer->network->layers[slice->layer];
    const Signals *signals = &trainer->signals[slice->layer];
    learn_dense(trainer, slice, signals[-1].outputs + slice->first, layer[-1].width);
    if (trainer->block.closes_batch)
        trainer->products->transpose(trainer->values + layer->offset + slice->first * layer->width,
                                     slice->count, layer->width,
                                     signals->transposed_weights + slice->first, layer[-1].width);
}

static void learn(const Trainer *trainer, const Slice *slice)
{
    if (slice->layer > 0)
        learn_upper(trainer, slice);
    else if (slice->inputs)
        learn_dense(trainer, slice, slice->inputs, slice->stride);
    else
        learn_sparse(trainer, slice);
    if (slice->first == 0)
        learn_biases(trainer, slice->layer);
}

/* Narrows some columns of one row, and asks for those that the next gathering will want. */
static void gather(const Trainer *trainer, const Slice *slice, size_t i, size_t k, size_t count)
{
    const Block *next = &trainer->next;
    size_t ahead = i + GATHER_ROWS, column = slice->first + k;
    trainer->units->narrow(example_values(trainer, next->first + i) + column, count,
                           slice->inputs + i * slice->stride + k);
    if (ahead >= next->count) {
        ahead %= next->count;
        column += count;
    }
    const double *wanted = example_values(trainer, next->first + ahead);
    for (size_t j = column; j < size_min(column + count, trainer->examples->x->cols);
         j += LINE_DOUBLES)
        __builtin_prefetch(wanted + j, 0, 2);
}

static void feed_dense(const Trainer *trainer, const Slice *slice)
{
    size_t width = trainer->network->layers[0].width, rows = trainer->next.count;
    for (size_t k = 0; k < slice->count; k += CHUNK_INPUTS) {
        size_t count = size_min(CHUNK_INPUTS, slice->count - k);
        for (size_t first = 0; first < rows; first += GATHER_ROWS) {
            size_t end = size_min(first + GATHER_ROWS, rows);
            for (size_t i = first; i < end; i++)
                gather(trainer, slice, i, k, count);
            float *nets = slice->nets + first * width;
            trainer->products->multiply(&(Product){
                .rows = end - first,
                .depth = count,
                .width = width,
                .a = slice->inputs + first * slice->stride + k,
                .a_row = slice->stride,
                .a_step = 1,
                .b = trainer->values + (slice->first + k) * width,
                .start = k > 0 ? nets : NULL,
                .start_stride = width,
                .c = nets,
            });
        }
    }
}

static void feed_sparse(const Trainer *trainer, const Slice *slice)
{
    size_t width = trainer->network->layers[0].width;
    for (size_t i = 0; i < trainer->next.count; i++)
        trainer->products->combine(example_terms(trainer, slice, trainer->next.first + i),
                                   trainer->values, width, slice->nets + i * width);
}

void trainer_advance_slice(void *context, size_t index)
{
    const Trainer *trainer = context;
    const Slice *slice = &trainer->slices[index];
    if (trainer->block.count > 0)
        learn(trainer, slice);
    if (slice->inputs)
        feed_dense(trainer, slice);
    else if (slice->layer == 0)
        feed_sparse(trainer, slice);
}
