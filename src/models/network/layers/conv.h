/* Convolution (LeCun et al. 1998): a dense layer applied to the square window at every pixel.
 *
 * The windows are copied out as the rows of a matrix P, which makes each step a matrix product
 * ("im2col": Chellapilla, Puri and Simard 2006). With a row of W for each filter,
 *
 *     y = P W' + b        dP = dy W        dW = dy' P
 *
 * and dx adds each row of dP back into its window. After a ReLU and max pooling most of dy is zero,
 * which the last two products skip. Backward also sums dW and db for its shard of rows, while they
 * are in the cache, so that `gradient` only has to add up the shards. */
#ifndef CLEAVE_MODELS_NETWORK_LAYERS_CONV_H
#define CLEAVE_MODELS_NETWORK_LAYERS_CONV_H

#include "models/network/layers/common.h"

enum { CONV_WEIGHTS, CONV_BIASES };
enum { SHARD_WEIGHTS, SHARD_BIASES };
enum {
    WINDOWS_AT_ONCE = 60, /* whole tiles, within one block of a product */
    FILTERS_PER_PART = 16,
};

static Status conv_configure(Layer *layer, Error *error)
{
    const LayerOptions *options = &layer->options;
    Status status = check_window(layer, options->same_padding, error);
    if (status != STATUS_OK)
        return status;
    size_t lost = options->same_padding ? 0 : options->size - 1;
    layer->output = (Shape){divide_up(layer->input.height - lost, options->stride),
                            divide_up(layer->input.width - lost, options->stride), options->units};
    size_t area = size_product(options->size, options->size);
    size_t window = size_product(area, layer->input.channels);
    add_weights(layer, options->units, window, window, size_product(area, options->units));
    layer->work =
        (double)shape_pixels(layer->output) * (double)window * (double)padded(options->units);
    return STATUS_OK;
}

/* A task's scratch. A frame is an image within its border of zeros. */
typedef struct ConvScratch {
    size_t frame_row, frame_size; /* in values */
    size_t corner;                /* where the image starts in a frame */
    size_t window_stride, filter_stride;
    Real *frame, *slope_frame, *windows, *sums;
} ConvScratch;

/* Returns how many values that takes. An odd border has its larger half below and on the right. */
static size_t conv_lay_out(const Node *node, Real *scratch, ConvScratch *s)
{
    const Layer *layer = node->layer;
    Shape in = layer->input, out = layer->output;
    size_t size = layer->options.size, stride = layer->options.stride;
    size_t height = size_max(in.height, (out.height - 1) * stride + size);
    size_t width = size_max(in.width, (out.width - 1) * stride + size);
    s->frame_row = width * in.channels;
    s->frame_size = padded(height * s->frame_row + LANES); /* whole vectors are read past windows */
    s->corner = (height - in.height) / 2 * s->frame_row + (width - in.width) / 2 * in.channels;
    s->window_stride = layer->parameters[CONV_WEIGHTS].stride;
    s->filter_stride = layer->parameters[CONV_BIASES].stride;
    size_t sums_at = 2 * s->frame_size + (WINDOWS_AT_ONCE + 1) * s->window_stride;
    if (scratch) {
        s->frame = scratch;
        s->slope_frame = scratch + s->frame_size;
        s->windows = scratch + 2 * s->frame_size;
        s->sums = scratch + sums_at;
        memset(s->frame, 0, s->frame_size * sizeof *s->frame);
    }
    return sums_at + WINDOWS_AT_ONCE * s->filter_stride;
}

static void conv_open(Node *node)
{
    Flow *flow = node->flow;
    ConvScratch s;
    need_scratch(node, conv_lay_out(node, NULL, &s));
    keep_transposed(node, s.filter_stride);
    if (!node->dy.data)
        return;
    size_t shards = divide_up(flow->capacity, SHARD_ROWS), filters = node->layer->options.units;
    node->saved[SHARD_WEIGHTS] = tensor_new(flow, shards, 0, filters * s.window_stride);
    node->saved[SHARD_BIASES] = tensor_new(flow, shards, filters, s.filter_stride);
    node->gradient_parts = divide_up(filters, FILTERS_PER_PART);
}

static void frame_image(const Node *node, size_t i, const ConvScratch *s)
{
    Shape in = node->layer->input;
    size_t line = in.width * in.channels;
    for (size_t y = 0; y < in.height; y++)
        memcpy(s->frame + s->corner + y * s->frame_row, row_of(node->x, i) + y * line,
               line * sizeof(Real));
}

/* Copies the windows of these output pixels out of the frame or, if `back`, adds them into the
 * frame of slopes. A copy takes whole vectors, and what spills over is overwritten by the next. */
INLINE void move_windows(const Node *node, Range pixels, const ConvScratch *s, bool back)
{
    const Layer *layer = node->layer;
    const size_t size = layer->options.size, stride = layer->options.stride;
    const size_t channels = layer->input.channels, line = size * channels;
    const size_t width = layer->output.width, frame_row = s->frame_row, apart = s->window_stride;
    size_t y = pixels.first / width, x = pixels.first % width;
    Real *window = s->windows, *frame = back ? s->slope_frame : s->frame;
    for (size_t left = pixels.count; left > 0; left--, window += apart) {
        Real *from = frame + (y * frame_row + x * channels) * stride;
        for (size_t k = 0; k < size; k++, from += frame_row) {
            if (back)
                add_to(from, window + k * line, line);
            else
                for (size_t j = 0; j < line; j += LANES)
                    reals_store(window + k * line + j, reals_load(from + j));
        }
        if (++x == width) {
            x = 0;
            y++;
        }
    }
}

static void conv_forward(const Node *node, Range rows, void *scratch)
{
    ConvScratch s;
    conv_lay_out(node, scratch, &s);
    size_t count = shape_pixels(node->layer->output), filters = node->layer->options.units;
    bool unpadded = filters == s.filter_stride;
    for (size_t i = rows.first; i < end_of(rows); i++) {
        frame_image(node, i, &s);
        for (size_t run = 0; run * WINDOWS_AT_ONCE < count; run++) {
            Range pixels = nth_range(run, WINDOWS_AT_ONCE, count);
            Real *y = row_of(node->y, i) + pixels.first * filters;
            move_windows(node, pixels, &s, false);
            PRODUCTS.multiply(&(Product){
                .rows = pixels.count,
                .depth = values_of(node, CONV_WEIGHTS).cols,
                .width = s.filter_stride,
                .a = s.windows,
                .a_row = s.window_stride,
                .a_step = 1,
                .b = node->transposed.data,
                .start = values_of(node, CONV_BIASES).data,
                .c = unpadded ? y : s.sums,
            });
            for (size_t p = 0; !unpadded && p < pixels.count; p++)
                memcpy(y + p * filters, s.sums + p * s.filter_stride, filters * sizeof *y);
        }
    }
}

/* Adds these pixels' part of dW and db to the shard's sums, or starts those if `first`. */
static void conv_sum_gradient(const Node *node, size_t shard, const Real *dy, Range pixels,
                              const ConvScratch *s, bool first)
{
    size_t filters = node->layer->options.units;
    Real *weights = row_of(node->saved[SHARD_WEIGHTS], shard);
    Real *biases = row_of(node->saved[SHARD_BIASES], shard);
    move_windows(node, pixels, s, false);
    PRODUCTS.multiply(&(Product){
        .rows = filters,
        .depth = pixels.count,
        .width = s->window_stride,
        .a = dy,
        .a_row = 1,
        .a_step = filters,
        .b = s->windows,
        .start = first ? NULL : weights,
        .start_stride = s->window_stride,
        .c = weights,
    });
    for (size_t f = 0; f < filters; f += LANES) {
        Reals sum = first ? (Reals){0} : reals_load(biases + f);
        for (size_t p = 0; p < pixels.count; p++)
            sum += reals_load(dy + p * filters + f);
        reals_store(biases + f, reals_where(lanes_before(f, filters), sum));
    }
}

static void conv_spread_slopes(const Node *node, const Real *dy, Range pixels, const ConvScratch *s)
{
    PRODUCTS.multiply(&(Product){
        .rows = pixels.count,
        .depth = node->layer->options.units,
        .width = s->window_stride,
        .a = dy,
        .a_row = node->layer->options.units,
        .a_step = 1,
        .b = values_of(node, CONV_WEIGHTS).data,
        .c = s->windows,
    });
    move_windows(node, pixels, s, true);
}

static void conv_backward(const Node *node, Range rows, void *scratch)
{
    ASSERT(rows.first % SHARD_ROWS == 0 && rows.count <= SHARD_ROWS);
    ConvScratch s;
    conv_lay_out(node, scratch, &s);
    Shape in = node->layer->input;
    size_t count = shape_pixels(node->layer->output), line = in.width * in.channels;
    size_t shard = rows.first / SHARD_ROWS;
    for (size_t i = rows.first; i < end_of(rows); i++) {
        frame_image(node, i, &s);
        if (node->dx.data)
            memset(s.slope_frame, 0, s.frame_size * sizeof(Real));
        for (size_t run = 0; run * WINDOWS_AT_ONCE < count; run++) {
            Range pixels = nth_range(run, WINDOWS_AT_ONCE, count);
            const Real *dy = row_of(node->dy, i) + pixels.first * node->layer->options.units;
            conv_sum_gradient(node, shard, dy, pixels, &s, i == rows.first && run == 0);
            if (node->dx.data)
                conv_spread_slopes(node, dy, pixels, &s);
        }
        for (size_t y = 0; node->dx.data && y < in.height; y++)
            memcpy(row_of(node->dx, i) + y * line, s.slope_frame + s.corner + y * s.frame_row,
                   line * sizeof(Real));
    }
}

static void add_up_shards(const Node *node, size_t parameter, int saved, Range rows)
{
    Tensor gradient = gradient_of(node, parameter);
    Real *sums = begin_gradient(node, parameter, rows);
    for (size_t shard = 0; shard * SHARD_ROWS < node->flow->rows.count; shard++)
        add_to(sums, row_of(node->saved[saved], shard) + rows.first * gradient.stride,
               rows.count * gradient.stride);
    for (size_t i = 0; i < rows.count; i++)
        clear_padding(sums + i * gradient.stride, gradient.cols, gradient.stride);
    finish_gradient(node, parameter, rows, sums);
}

static void conv_gradient(const Node *node, size_t part, void *scratch)
{
    (void)scratch;
    Range filters = nth_range(part, FILTERS_PER_PART, node->layer->options.units);
    add_up_shards(node, CONV_WEIGHTS, SHARD_WEIGHTS, filters);
    if (part == 0)
        add_up_shards(node, CONV_BIASES, SHARD_BIASES, ONE_ROW);
}

static const LayerType CONV = {
    .name = "conv",
    .configure = conv_configure,
    .open = conv_open,
    .forward = conv_forward,
    .backward = conv_backward,
    .gradient = conv_gradient,
    .sharded = true,
};

#endif
