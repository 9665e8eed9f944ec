/* Gaussian radial basis units (Broomhead and Lowe 1988). Unit j has a centre c and a width s, which
 * is learned as its logarithm so that it stays positive. With d = |x - c|^2 and g = dy y / s^2,
 *
 *     y = exp(-d / 2s^2)      dx = sum over j of g (c - x)      dc = g (x - c)      d ln s = g d
 *
 * Distances are summed from differences, since dot products would cancel far from the origin. */
#ifndef CLEAVE_MODELS_NETWORK_LAYERS_RBF_H
#define CLEAVE_MODELS_NETWORK_LAYERS_RBF_H

#include "models/network/layers/common.h"

enum { RBF_CENTERS, RBF_LOG_WIDTHS };
enum { RBF_DISTANCES, RBF_PULLS }; /* d and g */
enum { CENTERS_PER_PART = 16 };

static Status rbf_configure(Layer *layer, Error *error)
{
    (void)error;
    size_t inputs = shape_size(layer->input), units = layer->options.units;
    layer->output = flat_shape(units);
    layer->work = 2 * (double)inputs * (double)padded(units);
    add_parameter(layer, "centers", ROLE_OTHER, units, inputs, (Start){0, 1, true});
    add_parameter(layer, "log_widths", ROLE_OTHER, 1, units, (Start){0});
    return STATUS_OK;
}

static void rbf_open(Node *node)
{
    keep_transposed(node, node->y.stride);
    node->saved[RBF_DISTANCES] = new_rows(node, node->y.cols);
    node->saved[RBF_PULLS] = new_rows(node, node->y.cols);
    node->gradient_parts = divide_up(node->y.cols, CENTERS_PER_PART);
}

/* 1 / s^2 for the units from j on. */
static Reals rbf_sharpness(const Node *node, size_t j)
{
    return reals_exp(-2 * reals_load(row_of(values_of(node, RBF_LOG_WIDTHS), 0) + j));
}

static void rbf_forward(const Node *node, Range rows, void *scratch)
{
    (void)scratch;
    for (size_t j = 0; j < node->y.cols; j += LANES) {
        Reals sharpness = rbf_sharpness(node, j);
        for (size_t i = rows.first; i < end_of(rows); i++) {
            const Real *x = row_of(node->x, i);
            Reals distance = {0};
            for (size_t k = 0; k < node->x.cols; k++) {
                Reals difference = x[k] - reals_load(row_of(node->transposed, k) + j);
                distance = reals_fma(difference, difference, distance);
            }
            reals_store(row_of(node->saved[RBF_DISTANCES], i) + j, distance);
            reals_store(row_of(node->y, i) + j, reals_exp(distance * sharpness * (Real)-0.5));
        }
    }
}

/* sums += pull (to - from), leaving the padding alone. */
static void add_pull(Real *sums, Real pull, const Real *to, const Real *from, size_t count)
{
    for (size_t k = 0; k < count; k += LANES) {
        Reals way = reals_where(lanes_before(k, count), reals_load(to + k) - reals_load(from + k));
        reals_store(sums + k, reals_fma(reals_all(pull), way, reals_load(sums + k)));
    }
}

static void rbf_backward(const Node *node, Range rows, void *scratch)
{
    (void)scratch;
    for (size_t i = rows.first; i < end_of(rows); i++) {
        Real *pulls = row_of(node->saved[RBF_PULLS], i);
        for (size_t j = 0; j < node->y.cols; j += LANES)
            reals_store(pulls + j, reals_load(row_of(node->dy, i) + j) *
                                       reals_load(row_of(node->y, i) + j) * rbf_sharpness(node, j));
        if (!node->dx.data)
            continue;
        memset(row_of(node->dx, i), 0, node->dx.cols * sizeof(Real));
        for (size_t j = 0; j < node->y.cols; j++)
            add_pull(row_of(node->dx, i), pulls[j], row_of(values_of(node, RBF_CENTERS), j),
                     row_of(node->x, i), node->x.cols);
    }
}

static void rbf_gradient(const Node *node, size_t part, void *scratch)
{
    (void)scratch;
    size_t rows = node->flow->rows.count;
    Range units = nth_range(part, CENTERS_PER_PART, node->y.cols);
    Real *sums = begin_gradient(node, RBF_CENTERS, units);
    for (size_t j = units.first; j < end_of(units); j++)
        for (size_t i = 0; i < rows; i++)
            add_pull(row_of(gradient_of(node, RBF_CENTERS), j),
                     row_of(node->saved[RBF_PULLS], i)[j], row_of(node->x, i),
                     row_of(values_of(node, RBF_CENTERS), j), node->x.cols);
    finish_gradient(node, RBF_CENTERS, units, sums);
    if (part > 0)
        return;
    sums = begin_gradient(node, RBF_LOG_WIDTHS, ONE_ROW);
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j < node->y.cols; j += LANES)
            reals_store(sums + j, reals_fma(reals_load(row_of(node->saved[RBF_PULLS], i) + j),
                                            reals_load(row_of(node->saved[RBF_DISTANCES], i) + j),
                                            reals_load(sums + j)));
    finish_gradient(node, RBF_LOG_WIDTHS, ONE_ROW, sums);
}

static const LayerType RBF = {
    .name = "rbf",
    .configure = rbf_configure,
    .open = rbf_open,
    .forward = rbf_forward,
    .backward = rbf_backward,
    .gradient = rbf_gradient,
    .reads_output = true,
};

#endif
