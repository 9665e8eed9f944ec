/* Dropout (Srivastava et al. 2014). In training each value becomes 0 with chance p, and the others
 * are multiplied by 1 / (1 - p), so that a prediction can pass them on unchanged. */
#ifndef CLEAVE_MODELS_NETWORK_LAYERS_DROPOUT_H
#define CLEAVE_MODELS_NETWORK_LAYERS_DROPOUT_H

#include "base/random.h"
#include "models/network/layers/common.h"

enum { DROPOUT_FACTORS };
enum { STREAMS_PER_ROW = 64 };

static void dropout_open(Node *node)
{
    if (node->flow->training)
        node->saved[DROPOUT_FACTORS] = new_rows(node, node->y.cols);
}

/* Each row of each layer has its own stream, so no choice depends on the thread that makes it. */
static void draw_factors(const Node *node, size_t i, Real *factors)
{
    const Flow *flow = node->flow;
    double p = node->layer->options.p * flow->dropout_factor;
    ASSERT(p >= 0 && p < 1);
    uint64_t lowest_kept = (uint64_t)(p * 0x1p64);
    Real boost = (Real)(1 / (1 - p));
    Random random = random_new(flow->dropout_seed, (flow->position + i) * STREAMS_PER_ROW +
                                                       node->layer->options.stream);
    for (size_t j = 0, cols = node->y.cols; j < cols; j += LANES) {
        Mask kept = {0};
        for (int lane = 0; lane < LANES; lane++)
            kept[lane] = -(random_bits(&random) >= lowest_kept);
        reals_store(factors + j, reals_where(kept, reals_all(boost)));
    }
}

static void multiply_by_factors(const Node *node, size_t i, const Real *from, Real *to)
{
    multiply_values(from, row_of(node->saved[DROPOUT_FACTORS], i), node->y.cols, to);
}

static void dropout_forward(const Node *node, Range rows, void *scratch)
{
    (void)scratch;
    for (size_t i = rows.first; i < end_of(rows); i++) {
        if (node->flow->training) {
            draw_factors(node, i, row_of(node->saved[DROPOUT_FACTORS], i));
            multiply_by_factors(node, i, row_of(node->x, i), row_of(node->y, i));
        } else {
            memcpy(row_of(node->y, i), row_of(node->x, i), node->y.cols * sizeof(Real));
        }
    }
}

static void dropout_backward(const Node *node, Range rows, void *scratch)
{
    (void)scratch;
    for (size_t i = rows.first; node->flow->training && i < end_of(rows); i++)
        multiply_by_factors(node, i, row_of(node->dy, i), row_of(node->dx, i));
}

static const LayerType DROPOUT = {
    .name = "dropout",
    .open = dropout_open,
    .forward = dropout_forward,
    .backward = dropout_backward,
    .elementwise = true,
};

#endif
