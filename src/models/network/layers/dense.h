/* A fully connected layer (Rumelhart, Hinton and Williams 1986). With a row of x for each example,
 *
 *     y = x W + b        dx = dy W'        dW = x' dy        db = the sum of the rows of dy
 */
#ifndef CLEAVE_MODELS_NETWORK_LAYERS_DENSE_H
#define CLEAVE_MODELS_NETWORK_LAYERS_DENSE_H

#include "models/network/layers/common.h"

enum { DENSE_WEIGHTS, DENSE_BIASES };

/* The gradient is found for this many inputs at a time, and used while it is still in the cache. */
enum { CHUNK_INPUTS = 64 };

static Status dense_configure(Layer *layer, Error *error)
{
    (void)error;
    size_t inputs = shape_size(layer->input), units = layer->options.units;
    layer->output = flat_shape(units);
    layer->work = (double)inputs * (double)padded(units);
    add_weights(layer, inputs, units, inputs, units);
    return STATUS_OK;
}

static void dense_open(Node *node)
{
    if (node->dx.data)
        keep_transposed(node, node->dx.stride);
    if (node->dy.data)
        need_scratch(node, CHUNK_INPUTS * node->y.stride);
    node->gradient_parts = divide_up(node->x.cols, CHUNK_INPUTS);
}

static void dense_forward(const Node *node, Range rows, void *scratch)
{
    (void)scratch;
    PRODUCTS.multiply(&(Product){
        .rows = rows.count,
        .depth = node->x.cols,
        .width = node->y.stride,
        .a = row_of(node->x, rows.first),
        .a_row = node->x.stride,
        .a_step = 1,
        .b = values_of(node, DENSE_WEIGHTS).data,
        .start = values_of(node, DENSE_BIASES).data,
        .c = row_of(node->y, rows.first),
    });
}

static void dense_backward(const Node *node, Range rows, void *scratch)
{
    (void)scratch;
    if (!node->dx.data)
        return;
    PRODUCTS.multiply(&(Product){
        .rows = rows.count,
        .depth = node->dy.cols,
        .width = node->dx.stride,
        .a = row_of(node->dy, rows.first),
        .a_row = node->dy.stride,
        .a_step = 1,
        .b = node->transposed.data,
        .c = row_of(node->dx, rows.first),
    });
}

/* For the weights of a chunk of inputs, whose values in the block's rows start at `x`. */
static void dense_weight_gradient(const Node *node, Range inputs, const Real *x, size_t x_stride,
                                  void *scratch)
{
    const Flow *flow = node->flow;
    ASSERT(inputs.count <= CHUNK_INPUTS);
    Real *sums = flow->transient ? scratch : row_of(gradient_of(node, DENSE_WEIGHTS), inputs.first);
    PRODUCTS.multiply(&(Product){
        .rows = inputs.count,
        .depth = flow->rows.count,
        .width = node->dy.stride,
        .a = x,
        .a_row = 1,
        .a_step = x_stride,
        .b = row_of(node->dy, flow->rows.first),
        .start = flow->adds ? sums : NULL,
        .start_stride = node->dy.stride,
        .c = sums,
    });
    finish_gradient(node, DENSE_WEIGHTS, inputs, sums);
}

static void dense_bias_gradient(const Node *node)
{
    Real *sums = begin_gradient(node, DENSE_BIASES, ONE_ROW);
    for (size_t i = node->flow->rows.first; i < end_of(node->flow->rows); i++)
        add_to(sums, row_of(node->dy, i), node->dy.stride);
    finish_gradient(node, DENSE_BIASES, ONE_ROW, sums);
}

static void dense_gradient(const Node *node, size_t part, void *scratch)
{
    Range inputs = nth_range(part, CHUNK_INPUTS, node->x.cols);
    const Real *x = row_of(node->x, node->flow->rows.first) + inputs.first;
    dense_weight_gradient(node, inputs, x, node->x.stride, scratch);
    if (part == 0)
        dense_bias_gradient(node);
}

static const LayerType DENSE = {
    .name = "dense",
    .configure = dense_configure,
    .open = dense_open,
    .forward = dense_forward,
    .backward = dense_backward,
    .gradient = dense_gradient,
};

#endif
