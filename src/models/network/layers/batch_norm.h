/* Batch normalisation (Ioffe and Szegedy 2015). With the mean m and variance v of a channel over
 * all rows and pixels of the batch, and u = (x - m) / sqrt(v + epsilon),
 *
 *     y = gamma u + beta        dx = gamma (dy - mean(dy) - u mean(dy u)) / sqrt(v + epsilon)
 *
 * Predictions take running averages of m and v instead, and dx then lacks the two means. */
#ifndef CLEAVE_MODELS_NETWORK_LAYERS_BATCH_NORM_H
#define CLEAVE_MODELS_NETWORK_LAYERS_BATCH_NORM_H

#include "models/network/layers/common.h"

enum { NORM_GAMMA, NORM_BETA, NORM_RUNNING_MEAN, NORM_RUNNING_VARIANCE };

/* The rows of the one saved tensor, with a value for each channel. */
enum { NORM_MEAN, NORM_VARIANCE, NORM_FACTOR, NORM_SUM_DY, NORM_SUM_DY_U, NORM_ROWS };

/* PyTorch's defaults: the running averages remember about ten batches. */
#define NORM_EPSILON 1e-5
#define NORM_MOMENTUM ((Real)0.1)

static Status batch_norm_configure(Layer *layer, Error *error)
{
    (void)error;
    size_t channels = layer->input.channels;
    add_parameter(layer, "scales", ROLE_OTHER, 1, channels, (Start){.center = 1});
    add_parameter(layer, "thresholds", ROLE_BIAS, 1, channels, (Start){0});
    add_parameter(layer, "means", ROLE_STATISTIC, 1, channels, (Start){0});
    add_parameter(layer, "variances", ROLE_STATISTIC, 1, channels, (Start){.center = 1});
    layer->work = 4 * (double)shape_size(layer->input);
    return STATUS_OK;
}

static void batch_norm_open(Node *node)
{
    size_t channels = node->layer->input.channels;
    node->saved[0] = tensor_new(node->flow, NORM_ROWS, channels, padded(channels));
    node->before_parts = divide_up(channels, LANES);
    node->gradient_parts = 1;
}

static Reals norm_get(const Node *node, size_t row, size_t c)
{
    return reals_load(row_of(node->saved[0], row) + c);
}

static void norm_set(const Node *node, size_t row, size_t c, Reals value)
{
    reals_store(row_of(node->saved[0], row) + c, value);
}

static Reals norm_parameter(const Node *node, size_t index, size_t c)
{
    return reals_load(row_of(values_of(node, index), 0) + c);
}

static Real norm_count(const Node *node)
{
    return (Real)(node->flow->rows.count * shape_pixels(node->layer->input));
}

/* The sum over the batch of (a - a_center), times (b - b_center) unless b is NULL, for the channels
 * from c on. Summing each row first keeps the rounding error small. */
INLINE Reals norm_sum(const Node *node, size_t c, Tensor a, Reals a_center, const Tensor *b,
                      Reals b_center)
{
    size_t channels = node->layer->input.channels;
    Reals total = {0};
    for (size_t i = 0; i < node->flow->rows.count; i++) {
        Reals sum = {0};
        for (size_t at = c; at < a.cols; at += channels) {
            Reals term = reals_load_some(row_of(a, i) + at, channels - c) - a_center;
            sum += b ? term * (reals_load_some(row_of(*b, i) + at, channels - c) - b_center) : term;
        }
        total += sum;
    }
    return total;
}

static void batch_norm_measure(const Node *node, size_t part, void *scratch)
{
    (void)scratch;
    size_t c = part * LANES;
    Reals mean = norm_parameter(node, NORM_RUNNING_MEAN, c), factor = {0}, zero = {0};
    Reals variance = norm_parameter(node, NORM_RUNNING_VARIANCE, c);
    if (node->flow->training) {
        mean = norm_sum(node, c, node->x, zero, NULL, zero) / norm_count(node);
        variance = norm_sum(node, c, node->x, mean, &node->x, mean) / norm_count(node);
    }
    for (int lane = 0; lane < LANES; lane++)
        factor[lane] = (Real)(1 / sqrt(fmax(variance[lane], 0) + NORM_EPSILON));
    norm_set(node, NORM_MEAN, c, mean);
    norm_set(node, NORM_VARIANCE, c, variance);
    norm_set(node, NORM_FACTOR, c, factor);
}

static void batch_norm_forward(const Node *node, Range rows, void *scratch)
{
    (void)scratch;
    size_t channels = node->layer->input.channels, cols = node->x.cols;
    for (size_t c = 0; c < channels; c += LANES) {
        Reals mean = norm_get(node, NORM_MEAN, c), beta = norm_parameter(node, NORM_BETA, c);
        Reals scale = norm_parameter(node, NORM_GAMMA, c) * norm_get(node, NORM_FACTOR, c);
        for (size_t i = rows.first; i < end_of(rows); i++) {
            const Real *x = row_of(node->x, i);
            Real *y = row_of(node->y, i);
            for (size_t at = c; at < cols; at += channels)
                reals_store_some(y + at, channels - c,
                                 (reals_load_some(x + at, channels - c) - mean) * scale + beta);
        }
    }
}

static void batch_norm_sum_slopes(const Node *node, size_t part, void *scratch)
{
    (void)scratch;
    size_t c = part * LANES;
    Reals zero = {0}, mean = norm_get(node, NORM_MEAN, c);
    norm_set(node, NORM_SUM_DY, c, norm_sum(node, c, node->dy, zero, NULL, zero));
    norm_set(node, NORM_SUM_DY_U, c,
             norm_sum(node, c, node->dy, zero, &node->x, mean) * norm_get(node, NORM_FACTOR, c));
}

static void batch_norm_backward(const Node *node, Range rows, void *scratch)
{
    (void)scratch;
    size_t channels = node->layer->input.channels, cols = node->x.cols;
    Real share = node->flow->training ? 1 / norm_count(node) : 0;
    for (size_t c = 0; node->dx.data && c < channels; c += LANES) {
        Reals mean = norm_get(node, NORM_MEAN, c), factor = norm_get(node, NORM_FACTOR, c);
        Reals mean_dy = norm_get(node, NORM_SUM_DY, c) * share;
        Reals mean_dy_u = norm_get(node, NORM_SUM_DY_U, c) * share;
        Reals scale = norm_parameter(node, NORM_GAMMA, c) * factor;
        for (size_t i = rows.first; i < end_of(rows); i++) {
            const Real *x = row_of(node->x, i), *dy = row_of(node->dy, i);
            Real *dx = row_of(node->dx, i);
            for (size_t at = c; at < cols; at += channels) {
                Reals u = (reals_load_some(x + at, channels - c) - mean) * factor;
                Reals slope = reals_load_some(dy + at, channels - c) - mean_dy - u * mean_dy_u;
                reals_store_some(dx + at, channels - c, scale * slope);
            }
        }
    }
}

/* The running variance is the unbiased one, which a single value does not have. */
static void update_running_averages(const Node *node)
{
    Real count = norm_count(node);
    Real *means = values_of(node, NORM_RUNNING_MEAN).data;
    Real *variances = values_of(node, NORM_RUNNING_VARIANCE).data;
    for (size_t c = 0; count > 1 && c < node->layer->input.channels; c++) {
        Real variance = row_of(node->saved[0], NORM_VARIANCE)[c] * count / (count - 1);
        means[c] += NORM_MOMENTUM * (row_of(node->saved[0], NORM_MEAN)[c] - means[c]);
        variances[c] += NORM_MOMENTUM * (variance - variances[c]);
    }
}

static void batch_norm_gradient(const Node *node, size_t part, void *scratch)
{
    (void)part, (void)scratch;
    ASSERT(!node->flow->adds);
    for (size_t index = NORM_GAMMA; index <= NORM_BETA; index++) {
        Real *sums = begin_gradient(node, index, ONE_ROW);
        add_to(sums, row_of(node->saved[0], index == NORM_GAMMA ? NORM_SUM_DY_U : NORM_SUM_DY),
               node->layer->input.channels);
        finish_gradient(node, index, ONE_ROW, sums);
    }
    if (node->flow->update)
        update_running_averages(node);
}

static const LayerType BATCH_NORM = {
    .name = "batch_norm",
    .configure = batch_norm_configure,
    .open = batch_norm_open,
    .before_forward = batch_norm_measure,
    .forward = batch_norm_forward,
    .before_backward = batch_norm_sum_slopes,
    .backward = batch_norm_backward,
    .gradient = batch_norm_gradient,
    .whole_batch = true,
};

#endif
