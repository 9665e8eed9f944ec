/* A learned factor s for each value, with which a network can mute the inputs that do not help
 * (Holzmueller, Grinsztajn and Steinwart 2024). It is the shortest layer that learns:
 *
 *     y = s x        dx = s dy        ds = the sum over the rows of x dy
 */
#ifndef CLEAVE_MODELS_NETWORK_LAYERS_SCALE_H
#define CLEAVE_MODELS_NETWORK_LAYERS_SCALE_H

#include "models/network/layers/common.h"

static Status scale_configure(Layer *layer, Error *error)
{
    (void)error;
    add_parameter(layer, "scales", ROLE_WEIGHT, 1, shape_size(layer->input), (Start){.center = 1});
    layer->work = (double)shape_size(layer->input);
    return STATUS_OK;
}

static void scale_open(Node *node) { node->gradient_parts = 1; }

static void scale_rows(const Node *node, Range rows, Tensor from, Tensor to)
{
    for (size_t i = rows.first; i < end_of(rows); i++)
        multiply_values(row_of(from, i), values_of(node, 0).data, from.cols, row_of(to, i));
}

static void scale_forward(const Node *node, Range rows, void *scratch)
{
    (void)scratch;
    scale_rows(node, rows, node->x, node->y);
}

static void scale_backward(const Node *node, Range rows, void *scratch)
{
    (void)scratch;
    if (node->dx.data)
        scale_rows(node, rows, node->dy, node->dx);
}

static void scale_gradient(const Node *node, size_t part, void *scratch)
{
    (void)part, (void)scratch;
    const Tensor x = node->x, dy = node->dy;
    Real *sums = begin_gradient(node, 0, ONE_ROW);
    for (size_t i = 0; i < node->flow->rows.count; i++)
        for (size_t j = 0; j < x.cols; j += LANES)
            reals_store(sums + j, reals_fma(reals_load(row_of(x, i) + j),
                                            reals_load(row_of(dy, i) + j), reals_load(sums + j)));
    finish_gradient(node, 0, ONE_ROW, sums);
}

static const LayerType SCALE = {
    .name = "scale",
    .configure = scale_configure,
    .open = scale_open,
    .forward = scale_forward,
    .backward = scale_backward,
    .gradient = scale_gradient,
};

#endif
