/* What the layers share. Each layer is a header, written once in terms of Real (simd/real.h), and
 * table.h gathers them to be compiled for both precisions and every instruction set. */
#ifndef CLEAVE_MODELS_NETWORK_LAYERS_COMMON_H
#define CLEAVE_MODELS_NETWORK_LAYERS_COMMON_H

#include "base/assert.h"
#include "models/network/node.h"
#include "simd/real.h"

#include <math.h>
#include <stdio.h>

#define PRODUCTS REAL_TABLE(products)

static inline size_t end_of(Range range) { return range.first + range.count; }

/* The `index`th run of `length` items, out of `total`. */
static inline Range nth_range(size_t index, size_t length, size_t total)
{
    ASSERT(index * length < total);
    return (Range){index * length, size_min(length, total - index * length)};
}

static inline Real *row_of(Tensor tensor, size_t i)
{
    ASSERT(i < tensor.rows);
    return (Real *)tensor.data + i * tensor.stride;
}

/* Zeros, with a padded row for each row of a block. */
static inline Tensor new_rows(const Node *node, size_t cols)
{
    return tensor_new(node->flow, node->flow->capacity, cols, padded(cols));
}

static inline void need_scratch(const Node *node, size_t count)
{
    node->flow->scratch_count = size_max(node->flow->scratch_count, count);
}

/* `count` may be any number. */
static inline void add_to(Real *sums, const Real *values, size_t count)
{
    size_t j = 0;
    for (; j + LANES <= count; j += LANES)
        reals_store(sums + j, reals_load(sums + j) + reals_load(values + j));
    for (; j < count; j++)
        sums[j] += values[j];
}

/* Works on whole vectors, as far as `count` reaches. */
static inline void multiply_values(const Real *a, const Real *b, size_t count, Real *products)
{
    for (size_t j = 0; j < count; j += LANES)
        reals_store(products + j, reals_load(a + j) * reals_load(b + j));
}

static inline void clear_padding(Real *row, size_t cols, size_t stride)
{
    memset(row + cols, 0, (stride - cols) * sizeof *row);
}

static inline void add_parameter(Layer *layer, const char *name, Role role, size_t rows,
                                 size_t cols, Start start)
{
    ASSERT(layer->parameter_count < MAX_PARAMETERS);
    layer->parameters[layer->parameter_count++] =
        (Parameter){.name = name, .role = role, .rows = rows, .cols = cols, .start = start};
}

/* Adds the weights and biases of `units` units. Each has `inputs` weights, and each input reaches
 * `fan_out` units. The spreads keep a signal's variance from layer to layer (Glorot and Bengio
 * 2010; He et al. 2015). With `ntk` a unit computes xW / sqrt(inputs) + b (Jacot et al. 2018). */
static inline void add_weights(Layer *layer, size_t rows, size_t cols, size_t inputs,
                               size_t fan_out)
{
    Start weights = {0}, biases = {0};
    switch (layer->options.init) {
    case INIT_GLOROT:
        weights.spread = biases.spread = sqrt(6 / ((double)inputs + (double)fan_out));
        break;
    case INIT_HE:
        weights.spread = biases.spread = sqrt(6 / (double)inputs);
        break;
    case INIT_UNIT: /* weights and thresholds in (0, 1) */
        weights = (Start){0.5, 0.5, false};
        biases = (Start){-0.5, -0.5, false};
        break;
    case INIT_NORMAL:
        weights = biases = (Start){0, 1, true};
        break;
    case INIT_ZEROS:
        break;
    }
    double gain = layer->options.ntk ? 1 / sqrt((double)inputs) : 1;
    weights.center *= gain;
    weights.spread *= gain;
    add_parameter(layer, "weights", ROLE_WEIGHT, rows, cols, weights);
    layer->parameters[layer->parameter_count - 1].gain = gain;
    add_parameter(layer, "thresholds", ROLE_BIAS, 1, layer->options.units, biases);
}

static inline Tensor parameter_in(void *array, const Node *node, size_t index)
{
    const Parameter *p = &node->layer->parameters[index];
    return (Tensor){(Real *)array + p->offset, p->rows, p->cols, p->stride};
}

static inline Tensor values_of(const Node *node, size_t index)
{
    return parameter_in(node->flow->values, node, index);
}

static inline Tensor gradient_of(const Node *node, size_t index)
{
    return parameter_in(node->flow->gradient, node, index);
}

static inline void transpose_rows(const Node *node, Range rows)
{
    Tensor values = values_of(node, 0);
    PRODUCTS.transpose(row_of(values, rows.first), rows.count, values.stride,
                       (Real *)node->transposed.data + rows.first, node->transposed.stride);
}

/* For `open`: keeps the first parameter's transpose in the node, with rows `stride` apart. */
static inline void keep_transposed(Node *node, size_t stride)
{
    Tensor values = values_of(node, 0);
    node->transposed = tensor_new(node->flow, values.stride, values.rows, stride);
    if (node->transposed.data)
        transpose_rows(node, (Range){0, values.rows});
}

/* Where to add the block's sums for these rows of a parameter. Then call finish_gradient(). */
static inline Real *begin_gradient(const Node *node, size_t index, Range rows)
{
    Tensor gradient = gradient_of(node, index);
    Real *sums = row_of(gradient, rows.first);
    if (!node->flow->adds)
        memset(sums, 0, rows.count * gradient.stride * sizeof *sums);
    return sums;
}

/* After this the values of those rows may have changed. */
static inline void finish_gradient(const Node *node, size_t index, Range rows, const Real *sums)
{
    const Flow *flow = node->flow;
    if (flow->update)
        flow->update(flow->update_context, node, index, rows, sums);
    if (index == 0 && node->transposed.data && (flow->update || flow->gradient == flow->values))
        transpose_rows(node, rows);
}

#define ONE_ROW ((Range){0, 1})

/* For `configure`: fails unless a square window of the layer's size fits in its input. */
static inline Status check_window(const Layer *layer, bool may_overhang, Error *error)
{
    Shape in = layer->input;
    size_t size = layer->options.size;
    if (may_overhang ? shape_pixels(in) > 1 : in.height >= size && in.width >= size)
        return STATUS_OK;
    if (shape_pixels(in) == 1)
        return error_set(error,
                         "needs an image of at least %zux%zu, but gets a flat row of %zu values; "
                         "give the network input = { height, width }, and put image layers first",
                         size, size, in.channels);
    return error_set(error, "needs an image of at least %zux%zu, but gets %zux%zux%zu", size, size,
                     in.height, in.width, in.channels);
}

#endif
