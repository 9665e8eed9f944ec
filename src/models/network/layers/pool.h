/* Pooling: the largest or the mean of each channel over square windows (Boureau, Ponce and LeCun
 * 2010). Pixels beyond the last whole window are left out. The slope of a largest value goes to the
 * first pixel that has it, and that of a mean to all pixels equally. */
#ifndef CLEAVE_MODELS_NETWORK_LAYERS_POOL_H
#define CLEAVE_MODELS_NETWORK_LAYERS_POOL_H

#include "models/network/layers/common.h"

static Status pool_configure(Layer *layer, Error *error)
{
    Status status = check_window(layer, false, error);
    if (status != STATUS_OK)
        return status;
    size_t size = layer->options.size, stride = layer->options.stride;
    layer->output.height = (layer->input.height - size) / stride + 1;
    layer->output.width = (layer->input.width - size) / stride + 1;
    layer->work = (double)shape_size(layer->output) * (double)(size * size);
    return STATUS_OK;
}

/* One vector of channels of one window. */
typedef struct PoolWindow {
    size_t size, pixel, line; /* the last two are distances in the input */
    size_t left;              /* channels from the vector's first on */
    bool average;
} PoolWindow;

INLINE Reals pool_window(PoolWindow w, const Real *x)
{
    Reals result = reals_all(w.average ? 0 : -INFINITY);
    for (size_t down = 0; down < w.size; down++) {
        for (size_t across = 0; across < w.size; across++) {
            Reals value = reals_load_some(x + down * w.line + across * w.pixel, w.left);
            result = w.average ? result + value : reals_max(result, value);
        }
    }
    return w.average ? result / (Real)(w.size * w.size) : result;
}

INLINE void unpool_window(PoolWindow w, const Real *x, Reals y, Reals dy, Real *dx)
{
    if (w.average)
        dy /= (Real)(w.size * w.size);
    for (size_t down = 0; down < w.size; down++) {
        for (size_t across = 0; across < w.size; across++) {
            size_t at = down * w.line + across * w.pixel;
            Reals share = dy;
            if (!w.average) {
                share = reals_where(reals_load_some(x + at, w.left) == y, dy);
                dy -= share;
            }
            reals_store_some(dx + at, w.left, reals_load_some(dx + at, w.left) + share);
        }
    }
}

INLINE void pool_image(const Node *node, size_t i, PoolWindow w, bool back)
{
    const Shape out = node->layer->output;
    const size_t stride = node->layer->options.stride;
    const Real *x = row_of(node->x, i), *dy = back ? row_of(node->dy, i) : NULL;
    Real *y = row_of(node->y, i), *dx = back ? row_of(node->dx, i) : NULL;
    for (size_t down = 0, to = 0; down < out.height; down++) {
        for (size_t across = 0; across < out.width; across++, to += out.channels) {
            size_t from = (down * w.line + across * w.pixel) * stride;
            for (size_t c = 0; c < out.channels; c += LANES) {
                w.left = w.left == SIZE_MAX ? SIZE_MAX : out.channels - c;
                if (back)
                    unpool_window(w, x + from + c, reals_load_some(y + to + c, w.left),
                                  reals_load_some(dy + to + c, w.left), dx + from + c);
                else
                    reals_store_some(y + to + c, w.left, pool_window(w, x + from + c));
            }
        }
    }
}

/* The usual case, the largest of 2 x 2 on whole vectors, gets a copy with constants. */
INLINE void pool_rows(const Node *node, Range rows, bool back)
{
    const LayerOptions *options = &node->layer->options;
    size_t pixel = node->layer->input.channels, line = node->layer->input.width * pixel;
    for (size_t i = rows.first; i < end_of(rows); i++) {
        if (back)
            memset(row_of(node->dx, i), 0, node->dx.cols * sizeof(Real));
        if (options->size == 2 && !options->average && pixel % LANES == 0)
            pool_image(node, i, (PoolWindow){2, pixel, line, SIZE_MAX, false}, back);
        else
            pool_image(node, i, (PoolWindow){options->size, pixel, line, 0, options->average},
                       back);
    }
}

static void pool_forward(const Node *node, Range rows, void *scratch)
{
    (void)scratch;
    pool_rows(node, rows, false);
}

static void pool_backward(const Node *node, Range rows, void *scratch)
{
    (void)scratch;
    pool_rows(node, rows, true);
}

static const LayerType POOL = {
    .name = "pool",
    .configure = pool_configure,
    .forward = pool_forward,
    .backward = pool_backward,
    .reads_output = true,
};

#endif
