/* A layer or an activation that the host computes, a batch at a time. Its parameters live in the
 * network like any others, so that the optimiser, early stopping and saving treat them alike. */
#ifndef CLEAVE_MODELS_NETWORK_LAYERS_FOREIGN_H
#define CLEAVE_MODELS_NETWORK_LAYERS_FOREIGN_H

#include "models/network/layers/common.h"

/* The host has declared the parameters. An image stays one if its size does not change. */
static Status foreign_configure(Layer *layer, Error *error)
{
    (void)error;
    if (layer->options.units != shape_size(layer->input))
        layer->output = flat_shape(layer->options.units);
    return STATUS_OK;
}

static void foreign_open(Node *node) { node->gradient_parts = node->layer->parameter_count; }

static Tensor first_rows(Tensor tensor, Range rows)
{
    ASSERT(rows.first == 0);
    tensor.rows = rows.count;
    return tensor;
}

static void call_host(const Node *node, ForeignCall *call)
{
    Flow *flow = node->flow;
    call->layer = node->index;
    call->doubles = REAL_BITS == 64;
    flow->failed = !flow->host.call(flow->host.context, call);
}

/* x and the parameters give y. */
static void foreign_forward(const Node *node, Range rows, void *scratch)
{
    (void)scratch;
    ForeignCall call = {.step = FOREIGN_FORWARD};
    call.tensors[call.count++] = first_rows(node->x, rows);
    for (size_t p = 0; p < node->layer->parameter_count; p++)
        call.tensors[call.count++] = values_of(node, p);
    call.given = call.count;
    call.tensors[call.count++] = first_rows(node->y, rows);
    call_host(node, &call);
}

/* dy gives dx, whose data is NULL if it is not wanted, and the gradient of each parameter. */
static void foreign_backward(const Node *node, Range rows, void *scratch)
{
    (void)scratch;
    ForeignCall call = {.step = FOREIGN_BACKWARD, .given = 1};
    call.tensors[call.count++] = first_rows(node->dy, rows);
    call.tensors[call.count++] = first_rows(node->dx, rows);
    for (size_t p = 0; p < node->layer->parameter_count; p++) {
        begin_gradient(node, p, (Range){0, values_of(node, p).rows});
        call.tensors[call.count++] = gradient_of(node, p);
    }
    call_host(node, &call);
}

static void foreign_gradient(const Node *node, size_t part, void *scratch)
{
    (void)scratch;
    Tensor gradient = gradient_of(node, part);
    finish_gradient(node, part, (Range){0, gradient.rows}, gradient.data);
}

static const LayerType FOREIGN = {
    .name = "foreign",
    .configure = foreign_configure,
    .open = foreign_open,
    .forward = foreign_forward,
    .backward = foreign_backward,
    .gradient = foreign_gradient,
    .whole_batch = true,
    .foreign = true,
};

static void foreign_activation_open(Node *node) { node->saved[0] = new_rows(node, node->y.cols); }

/* The host gives only f'(z), which spares it a copy of dy and a product in double precision. */
static void foreign_activation_backward(const Node *node, Range rows, void *scratch)
{
    (void)scratch;
    ForeignCall call = {
        .step = FOREIGN_SLOPE, .tensors = {first_rows(node->saved[0], rows)}, .count = 1};
    call_host(node, &call);
    for (size_t i = 0; i < rows.count; i++)
        multiply_values(row_of(node->dy, i), row_of(node->saved[0], i), node->y.cols,
                        row_of(node->dx, i));
}

static const LayerType FOREIGN_ACTIVATION = {
    .name = "foreign_activation",
    .open = foreign_activation_open,
    .forward = foreign_forward,
    .backward = foreign_activation_backward,
    .elementwise = true,
    .foreign = true,
};

#endif
