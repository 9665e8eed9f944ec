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
    bool tiles; /* whether the windows cover each pixel just once, and each vector is whole */
} PoolWindow;

INLINE Reals pool_window(PoolWindow w, const Real *x)
{
    Reals result = reals_all(w.average ? 0 : -INFINITY);
#pragma GCC unroll 2
    for (size_t down = 0; down < w.size; down++) {
#pragma GCC unroll 2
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
#pragma GCC unroll 2
    for (size_t down = 0; down < w.size; down++) {
#pragma GCC unroll 2
        for (size_t across = 0; across < w.size; across++) {
            size_t at = down * w.line + across * w.pixel;
            Reals share = dy;
            if (!w.average) {
                share = reals_where(reals_load_some(x + at, w.left) == y, dy);
                dy -= share;
            }
            reals_store_some(dx + at, w.left,
                             w.tiles ? share : reals_load_some(dx + at, w.left) + share);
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
                w.left = w.tiles ? LANES : out.channels - c;
                if (back)
                    unpool_window(w, x + from + c, reals_load_some(y + to + c, w.left),
                                  reals_load_some(dy + to + c, w.left), dx + from + c);
                else
                    reals_store_some(y + to + c, w.left, pool_window(w, x + from + c));
            }
        }
    }
}

/* The usual case, the largest of 2 x 2, gets a copy of the loops with constants. */
INLINE void pool_rows(const Node *node, Range rows, bool back)
{
    const LayerOptions *o = &node->layer->options;
    const Shape in = node->layer->input;
    size_t pixel = in.channels, line = in.width * pixel;
    bool usual = o->size == 2 && o->stride == 2 && !o->average && pixel % LANES == 0 &&
                 in.height % 2 == 0 && in.width % 2 == 0;
    for (size_t i = rows.first; i < end_of(rows); i++) {
        if (usual) {
            pool_image(node, i, (PoolWindow){2, pixel, line, .tiles = true}, back);
            continue;
        }
        if (back)
            memset(row_of(node->dx, i), 0, node->dx.cols * sizeof(Real));
        pool_image(node, i, (PoolWindow){o->size, pixel, line, .average = o->average}, back);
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
