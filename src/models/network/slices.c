/* Cutting layers into slices of about equal work. */
#include "base/sizes.h"
#include "models/network/trainer.h"

enum {
    CHUNK_INPUTS = 64,
    MIN_SLICE_WEIGHTS = 16384,
    MIN_SLICE_INPUTS = 96,
    GATHER_COST = 32, /* reading an input from memory takes as long as this many weights */
    SAMPLE_ROWS = 255,
};

/* Each slice costs a pass over the net inputs, so beyond two they need many inputs each. */
static size_t count_input_slices(const Layer *layer)
{
    size_t count = 1;
    while (count < MAX_INPUT_SLICES) {
        size_t halved = layer->inputs / (2 * count);
        if (halved * (layer->width + GATHER_COST) < MIN_SLICE_WEIGHTS ||
            halved < (count == 1 ? LINE_FLOATS : MIN_SLICE_INPUTS))
            break;
        count *= 2;
    }
    return count;
}

/* Whole lines or everything, so that no vector reaches from one part of a slice into the next. */
static size_t chunk_of(size_t count)
{
    return size_min(count, round_up(divide_up(count, divide_up(count, CHUNK_INPUTS)), LINE_FLOATS));
}

Slice slice_part(const Slice *slice, size_t from, size_t end)
{
    Slice part = *slice;
    part.first += from;
    part.count = end - from;
    part.chunk = chunk_of(part.count);
    part.inputs += from;
    part.continues = from > 0;
    return part;
}

static void add_slice(Trainer *trainer, size_t l, size_t first, size_t count)
{
    Slice *slice = &trainer->slices[trainer->slice_count++];
    *slice = (Slice){.layer = l, .first = first, .count = count, .chunk = chunk_of(count)};
    if (l > 0)
        return;
    slice->nets =
        trainer_new_floats(trainer, trainer->block_rows, trainer->network->layers[0].width);
    if (trainer->dense) {
        /* A line to spare for products to read, and an odd number to spread rows over the cache. */
        slice->stride = ((divide_up(count, LINE_FLOATS) + 1) | 1) * LINE_FLOATS;
        slice->inputs = trainer_new_floats(trainer, trainer->block_rows, slice->stride);
    }
    if (trainer->deferring) {
        slice->transposed_inputs = trainer_new_floats(trainer, slice->stride, DEFERRED_ROWS);
        slice->overlaps = trainer_new_floats(trainer, DEFERRED_ROWS, DEFERRED_ROWS);
    }
}

/* Counts each column's non-zeros in `rows` evenly spaced rows, and returns their total. */
static size_t sample_columns(const Matrix *x, size_t rows, uint8_t *uses)
{
    size_t total = 0;
    for (size_t i = 0; i < rows; i++) {
        Row row = matrix_row(x, i * x->rows / rows);
        for (size_t k = 0; k < row.count; k++) {
            uses[row_column(row, k)] += row.values[k] != 0;
            total += row.values[k] != 0;
        }
    }
    return total;
}

/* Zeros cost nothing, and they crowd in an image's margins and among a vocabulary's rare words. */
static void cut_by_use(Trainer *trainer, size_t slices)
{
    const Matrix *x = trainer->examples->x;
    uint8_t *uses = arena_zeroed(&trainer->arena, x->cols, sizeof *uses);
    if (!uses)
        return;
    size_t rows = size_min(x->rows, SAMPLE_ROWS);
    size_t upkeep = trainer_update_rows(trainer) * rows + 1;
    size_t total = sample_columns(x, rows, uses) * trainer->block_rows + upkeep * x->cols;
    size_t first = 0, work = 0;
    for (size_t end = 1; end <= x->cols; end++) {
        work += uses[end - 1] * trainer->block_rows + upkeep;
        if (work * slices >= total * (trainer->slice_count + 1) || end == x->cols) {
            add_slice(trainer, 0, first, end - first);
            first = end;
        }
    }
}

void trainer_cut_slices(Trainer *trainer)
{
    const Network *network = trainer->network;
    size_t input_slices = count_input_slices(network->layers), total = input_slices;
    for (size_t l = 1; l < network->depth; l++)
        total += divide_up(network->layers[l].inputs, CHUNK_INPUTS);
    trainer->slices = arena_new(&trainer->arena, total, sizeof(Slice));
    if (!trainer->slices)
        return;
    if (input_slices > 1)
        cut_by_use(trainer, input_slices);
    else
        add_slice(trainer, 0, 0, network->layers[0].inputs);
    trainer->input_slices = trainer->slice_count;
    for (size_t l = 1; l < network->depth; l++)
        for (size_t first = 0; first < network->layers[l].inputs; first += CHUNK_INPUTS)
            add_slice(trainer, l, first, size_min(CHUNK_INPUTS, network->layers[l].inputs - first));
}
