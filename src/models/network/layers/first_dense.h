/* A faster dense.h for the first layer, which often holds most of the weights. It computes the same
 * y and gradient, reads the data itself, and differs in three ways.
 *
 * Sparse rows stay sparse, so that the work goes by their entries.
 *
 * With few rows and many inputs, threads share out the inputs instead of the rows. These are cut
 * into slices, and each part takes a run of them. It multiplies each slice of x by its rows of W,
 * and later updates those rows, which thus stay in one core's cache. (If parts took turns, each
 * core would prefetch past its slices into another's.) The slices depend on sizes alone, and their
 * partial sums are added in a fixed tree: neighbours in pairs, then neighbouring pairs, and so on.
 * Each part does the levels that are within its own slices, and forward does the rest.
 *
 * SGD with an update for every row (Flow.per_row) would stream all of W through the cache each
 * time. But row j's update adds (x_i . x_j + 1) dy_j to the y of a later row i, where dy_j includes
 * the rate. So forward adds that much, and W is updated once for the block: the same, up to
 * rounding. */
#ifndef CLEAVE_MODELS_NETWORK_LAYERS_FIRST_DENSE_H
#define CLEAVE_MODELS_NETWORK_LAYERS_FIRST_DENSE_H

#include "models/network/layers/dense.h"
#include "models/network/layers/input.h"

/* Each of these has `capacity` rows for each slice. */
enum { SLICE_INPUTS, SLICE_SUMS, SLICE_DOTS };

enum {
    LINE_REALS = CACHE_LINE / sizeof(Real),
    MIN_SLICE_INPUTS = 96,    /* so that adding a slice's partial sums is 1% of finding them */
    MIN_SLICE_WEIGHTS = 8192, /* fewer move between cores in no time */
    READ_ROWS = 36,           /* rows read at a time: whole tiles, which fit in the L1 cache */
};

/* A power of two, which the usual numbers of threads divide. Slicing moves the block's partial sums
 * between cores instead of the weights, so it pays while there are far fewer rows than inputs. */
static size_t count_slices(const Node *node)
{
    const Flow *flow = node->flow;
    size_t inputs = flow->x->cols, count = 1;
    if (!flow->training || keeps_rows_sparse(flow->x) || 2 * flow->capacity > inputs)
        return 1;
    while (inputs / (2 * count) >= MIN_SLICE_INPUTS &&
           inputs / (2 * count) * node->y.stride >= MIN_SLICE_WEIGHTS)
        count *= 2;
    return count;
}

static size_t slice_count(const Node *node)
{
    return node->saved[SLICE_INPUTS].rows / node->flow->capacity;
}

static Range slice_of(const Node *node, size_t slice)
{
    size_t inputs = node->flow->x->cols, slices = slice_count(node);
    size_t first = slice * inputs / slices;
    return (Range){first, (slice + 1) * inputs / slices - first};
}

static Real *slice_row(const Node *node, int saved, size_t slice, size_t i)
{
    return row_of(node->saved[saved], slice * node->flow->capacity + i);
}

/* Equal chunks of whole cache lines. */
static size_t chunk_length(size_t inputs)
{
    size_t length = divide_up(inputs, divide_up(inputs, CHUNK_INPUTS));
    return size_min(inputs, round_up(length, LINE_REALS));
}

static void first_dense_open(Node *node)
{
    Flow *flow = node->flow;
    size_t inputs = flow->x->cols, slices = count_slices(node), rows = slices * flow->capacity;
    if (keeps_rows_sparse(flow->x)) {
        /* Each part searches every row for its columns, so there is at most one for a thread. */
        size_t worthwhile = size_min(inputs, inputs * node->y.stride / MIN_SLICE_WEIGHTS);
        node->gradient_parts = size_max(1, size_min(worthwhile, (size_t)flow->threads));
        return;
    }
    /* A line to spare for products to read, and an odd number to spread rows over the cache. */
    size_t cols = divide_up(inputs, slices);
    size_t stride = ((divide_up(cols, LINE_REALS) + 1) | 1) * LINE_REALS;
    node->saved[SLICE_INPUTS] = tensor_new(flow, rows, cols, stride);
    size_t parts = slices;
    while (parts / 2 >= (size_t)flow->threads)
        parts /= 2;
    node->before_parts = slices > 1 || flow->per_row ? parts : 0;
    node->gradient_parts = slices > 1 ? parts : divide_up(inputs, CHUNK_INPUTS);
    if (node->before_parts > 0)
        node->saved[SLICE_SUMS] = tensor_new(flow, rows, node->y.cols, node->y.stride);
    if (flow->per_row) {
        node->saved[SLICE_DOTS] = tensor_new(flow, rows, flow->capacity, flow->capacity);
        need_scratch(node, stride * flow->capacity);
    }
    if (node->dy.data)
        need_scratch(node, CHUNK_INPUTS * node->y.stride);
}

/* Where these columns of the dense data start, for row i of the block or else for the last row. */
INLINE const void *data_at(const Flow *flow, size_t i, size_t column)
{
    size_t example = flow_example(flow, size_min(i, flow->x->rows - 1 - flow->position));
    return stored_address(flow->x, example * flow->x->cols + column);
}

/* Shuffled rows come from main memory. While a product is busy with one chunk of these rows, it
 * fetches an equal piece of the next ones. This lists the pieces for the `index`th chunk. */
static void list_upcoming(const Flow *flow, Range rows, Range columns, size_t index,
                          const void **upcoming)
{
    size_t length = chunk_length(columns.count), chunks = divide_up(columns.count, length);
    size_t row = end_of(rows) + index * rows.count / chunks, chunk = index * rows.count % chunks;
    for (size_t i = 0; i < rows.count; i++) {
        size_t column = size_min(chunk * length, columns.count - length);
        upcoming[i] = data_at(flow, row, columns.first + column);
        if (++chunk == chunks) {
            chunk = 0;
            row++;
        }
    }
}

/* sums = a slice of these rows of x times its rows of W. The first slice also adds the biases. */
static void multiply_rows(const Node *node, size_t slice, Range rows, Real *sums)
{
    const Flow *flow = node->flow;
    Range columns = slice_of(node, slice);
    bool prefetches = !stored_is_sparse(flow->x) && flow->x->rows > rows.count;
    for (size_t i = rows.first; i < end_of(rows); i++)
        read_columns(flow, i, columns, slice_row(node, SLICE_INPUTS, slice, i));
    for (size_t i = 0; prefetches && i < rows.count; i++) { /* so that misses of the TLB overlap */
        __builtin_prefetch(data_at(flow, end_of(rows) + i, columns.first));
        __builtin_prefetch(data_at(flow, end_of(rows) + i, end_of(columns) - 1));
    }
    const Real *biases = slice == 0 ? values_of(node, DENSE_BIASES).data : NULL;
    size_t length = chunk_length(columns.count);
    for (size_t k = 0, index = 0; k < columns.count; k += length, index++) {
        const void *upcoming[READ_ROWS];
        if (prefetches)
            list_upcoming(flow, rows, columns, index, upcoming);
        PRODUCTS.multiply(&(Product){
            .rows = rows.count,
            .depth = size_min(length, columns.count - k),
            .width = node->y.stride,
            .a = slice_row(node, SLICE_INPUTS, slice, rows.first) + k,
            .a_row = node->saved[SLICE_INPUTS].stride,
            .a_step = 1,
            .b = row_of(values_of(node, DENSE_WEIGHTS), columns.first + k),
            .start = k > 0 ? sums : biases,
            .start_stride = k > 0 ? node->y.stride : 0,
            .c = sums,
            .upcoming = prefetches ? upcoming : NULL,
            .upcoming_bytes = length * storage_size(flow->x->storage),
        });
    }
}

static void multiply_slice(const Node *node, size_t slice, Range rows, Real *sums)
{
    size_t length = divide_up(rows.count, divide_up(rows.count, READ_ROWS));
    for (size_t done = 0; done < rows.count; done += length) {
        Range some = {rows.first + done, size_min(length, rows.count - done)};
        multiply_rows(node, slice, some, sums + done * node->y.stride);
    }
}

/* A slice's share of the dot products between the block's rows. */
static void find_dots(const Node *node, size_t slice, void *scratch)
{
    const Flow *flow = node->flow;
    const Real *inputs = slice_row(node, SLICE_INPUTS, slice, 0);
    size_t stride = node->saved[SLICE_INPUTS].stride;
    PRODUCTS.transpose(inputs, flow->capacity, stride, scratch, flow->capacity);
    PRODUCTS.multiply(&(Product){
        .rows = flow->capacity,
        .depth = slice_of(node, slice).count,
        .width = flow->capacity,
        .a = inputs,
        .a_row = stride,
        .a_step = 1,
        .b = scratch,
        .c = slice_row(node, SLICE_DOTS, slice, 0),
    });
}

/* Adds these rows of two slices. `sums` may be the first one's. */
static void add_slices(const Node *node, int saved, size_t slice, size_t other, Range rows,
                       Real *sums)
{
    const Real *a = slice_row(node, saved, slice, rows.first),
               *b = slice_row(node, saved, other, rows.first);
    for (size_t j = 0, count = rows.count * node->saved[saved].stride; j < count; j += LANES)
        reals_store(sums + j, reals_load(a + j) + reals_load(b + j));
}

/* The tree's levels within some slices, from the one that adds slices `gap` apart. */
static void fold_slices(const Node *node, int saved, Range rows, Range slices, size_t gap)
{
    for (; gap < slices.count; gap *= 2)
        for (size_t slice = slices.first; slice < end_of(slices); slice += 2 * gap)
            add_slices(node, saved, slice, slice + gap, rows,
                       slice_row(node, saved, slice, rows.first));
}

static Range slices_of_part(const Node *node, size_t part)
{
    size_t count = slice_count(node) / node->before_parts;
    return (Range){part * count, count};
}

static void first_dense_multiply_part(const Node *node, size_t part, void *scratch)
{
    const Flow *flow = node->flow;
    Range slices = slices_of_part(node, part);
    for (size_t slice = slices.first; slice < end_of(slices); slice++) {
        multiply_slice(node, slice, flow->rows, slice_row(node, SLICE_SUMS, slice, 0));
        if (flow->per_row)
            find_dots(node, slice, scratch);
    }
    fold_slices(node, SLICE_SUMS, flow->rows, slices, 1);
    if (flow->per_row)
        fold_slices(node, SLICE_DOTS, flow->rows, slices, 1);
}

/* The last levels of the tree. */
static void sum_parts(const Node *node, int saved, Range rows, Real *sums)
{
    size_t half = slice_count(node) / 2, gap = slices_of_part(node, 0).count;
    if (node->before_parts == 1) {
        memcpy(sums, slice_row(node, saved, 0, rows.first),
               rows.count * node->saved[saved].stride * sizeof *sums);
        return;
    }
    fold_slices(node, saved, rows, (Range){0, half}, gap);
    fold_slices(node, saved, rows, (Range){half, half}, gap);
    add_slices(node, saved, 0, half, rows, sums);
}

/* Adds to row i's outputs what the updates of the rows before it would have. */
static void add_delayed_updates(const Node *node, size_t i, Real *dots)
{
    sum_parts(node, SLICE_DOTS, (Range){i, 1}, dots);
    for (size_t j = 0; j < node->flow->capacity; j += LANES)
        reals_store(dots + j, reals_load(dots + j) + 1); /* the input of a bias */
    PRODUCTS.multiply(&(Product){
        .rows = 1,
        .depth = i,
        .width = node->y.stride,
        .a = dots,
        .a_step = 1,
        .b = node->dy.data,
        .start = row_of(node->y, i),
        .c = row_of(node->y, i),
    });
}

static void sparse_forward(const Node *node, Range rows)
{
    for (size_t i = rows.first; i < end_of(rows); i++) {
        prefetch_sparse_row(node->flow, i);
        Real *y = row_of(node->y, i);
        memcpy(y, values_of(node, DENSE_BIASES).data, node->y.stride * sizeof *y);
        PRODUCTS.combine(terms_of(node->flow, i, (Range){0, node->flow->x->cols}),
                         values_of(node, DENSE_WEIGHTS).data, node->y.stride, y);
    }
}

static void first_dense_forward(const Node *node, Range rows, void *scratch)
{
    if (keeps_rows_sparse(node->flow->x))
        sparse_forward(node, rows);
    else if (node->before_parts == 0)
        multiply_slice(node, 0, rows, row_of(node->y, rows.first));
    else
        sum_parts(node, SLICE_SUMS, rows, row_of(node->y, rows.first));
    if (node->flow->per_row && rows.first > 0)
        add_delayed_updates(node, rows.first, scratch);
}

static void sparse_gradient(const Node *node, size_t part)
{
    const Flow *flow = node->flow;
    size_t first = part * flow->x->cols / node->gradient_parts;
    Range inputs = {first, (part + 1) * flow->x->cols / node->gradient_parts - first};
    Real *sums = begin_gradient(node, DENSE_WEIGHTS, inputs);
    for (size_t i = 0; i < flow->rows.count; i++)
        PRODUCTS.scatter(terms_of(flow, i, inputs), row_of(node->dy, i), node->dy.stride,
                         gradient_of(node, DENSE_WEIGHTS).data);
    finish_gradient(node, DENSE_WEIGHTS, inputs, sums);
}

/* For some of a slice's inputs, counted from its first. */
static void slice_gradient(const Node *node, size_t slice, Range own, void *scratch)
{
    Range columns = slice_of(node, slice);
    size_t length = chunk_length(own.count);
    for (size_t k = own.first; k < end_of(own); k += length)
        dense_weight_gradient(node, (Range){columns.first + k, size_min(length, end_of(own) - k)},
                              slice_row(node, SLICE_INPUTS, slice, 0) + k,
                              node->saved[SLICE_INPUTS].stride, scratch);
}

static void slices_gradient(const Node *node, Range slices, void *scratch)
{
    for (size_t slice = slices.first; slice < end_of(slices); slice++)
        slice_gradient(node, slice, (Range){0, slice_of(node, slice).count}, scratch);
}

static void first_dense_gradient(const Node *node, size_t part, void *scratch)
{
    if (keeps_rows_sparse(node->flow->x))
        sparse_gradient(node, part);
    else if (slice_count(node) == 1)
        slice_gradient(node, 0, nth_range(part, CHUNK_INPUTS, node->flow->x->cols), scratch);
    else
        slices_gradient(node, slices_of_part(node, part), scratch);
    if (part == 0)
        dense_bias_gradient(node);
}

static const LayerType FIRST_DENSE = {
    .name = "dense",
    .open = first_dense_open,
    .before_forward = first_dense_multiply_part,
    .forward = first_dense_forward,
    .gradient = first_dense_gradient,
};

#endif
