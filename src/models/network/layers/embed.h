/* Periodic features of numbers (Gorishniy, Rubachev and Babenko 2022), in the form that RealMLP
 * uses (Holzmueller, Grinsztajn and Steinwart 2024). Each chosen input x has its own parameters:
 *
 *     wave f = cos(2 pi (w_f x + phase_f))        feature u = sum over f of a_fu wave_f + b_u
 *
 * The output is all the inputs, then feature 1 of every chosen one, then feature 2, and so on. Each
 * parameter has a column for each chosen input, so a vector works on several inputs at once. */
#ifndef CLEAVE_MODELS_NETWORK_LAYERS_EMBED_H
#define CLEAVE_MODELS_NETWORK_LAYERS_EMBED_H

#include "models/network/layers/common.h"

enum { EMBED_FREQUENCIES, EMBED_PHASES, EMBED_WEIGHTS, EMBED_BIASES };

/* For each row of the block: the chosen inputs, a row of each wave, a row of each feature's dy. */
enum { EMBED_CHOSEN, EMBED_WAVES, EMBED_SLOPES };

#define TWO_PI ((Real)6.283185307179586)

static Status embed_configure(Layer *layer, Error *error)
{
    const LayerOptions *o = &layer->options;
    size_t inputs = shape_size(layer->input), chosen = o->column_count;
    if (chosen == 0)
        return error_set(error, "needs at least one column");
    for (size_t k = 0; k < chosen; k++)
        if (o->columns[k] >= inputs)
            return error_set(error, "needs a row of at least %zu values, but gets %zu",
                             (size_t)o->columns[k] + 1, inputs);
    Start linear = {.spread = 1 / sqrt((double)o->frequencies)};
    add_parameter(layer, "frequencies", ROLE_OTHER, o->frequencies, chosen,
                  (Start){0, o->sigma, true});
    add_parameter(layer, "phases", ROLE_OTHER, o->frequencies, chosen, (Start){.spread = 0.5});
    add_parameter(layer, "weights", ROLE_WEIGHT, o->frequencies * o->units, chosen, linear);
    add_parameter(layer, "offsets", ROLE_OTHER, o->units, chosen, linear);
    layer->output = flat_shape(inputs + chosen * o->units);
    /* A cosine costs some 16 multiply-adds. */
    layer->work = (double)padded(chosen) * (double)o->frequencies * (double)(16 + o->units);
    return STATUS_OK;
}

static void embed_open(Node *node)
{
    const LayerOptions *o = &node->layer->options;
    Flow *flow = node->flow;
    size_t chosen = o->column_count, stride = padded(chosen);
    node->saved[EMBED_CHOSEN] = new_rows(node, chosen);
    node->saved[EMBED_WAVES] = tensor_new(flow, flow->capacity * o->frequencies, chosen, stride);
    if (node->dy.data)
        node->saved[EMBED_SLOPES] = tensor_new(flow, flow->capacity * o->units, chosen, stride);
    node->gradient_parts = o->frequencies;
}

INLINE Reals vector_at(Tensor tensor, size_t row, size_t column)
{
    return reals_load(row_of(tensor, row) + column);
}

static void embed_forward(const Node *node, Range rows, void *scratch)
{
    (void)scratch;
    const LayerOptions o = node->layer->options;
    const Tensor frequencies = values_of(node, EMBED_FREQUENCIES), waves = node->saved[EMBED_WAVES];
    const Tensor phases = values_of(node, EMBED_PHASES), weights = values_of(node, EMBED_WEIGHTS);
    for (size_t i = rows.first; i < end_of(rows); i++) {
        Real *chosen = row_of(node->saved[EMBED_CHOSEN], i);
        for (size_t k = 0; k < o.column_count; k++)
            chosen[k] = row_of(node->x, i)[o.columns[k]];
        memcpy(row_of(node->y, i), row_of(node->x, i), node->x.cols * sizeof(Real));
    }
    for (size_t i = rows.first; i < end_of(rows); i++) {
        Real *features = row_of(node->y, i) + node->x.cols;
        for (size_t k = 0; k < o.column_count; k += LANES) {
            Reals x = vector_at(node->saved[EMBED_CHOSEN], i, k);
            for (size_t f = 0; f < o.frequencies; f++) {
                Reals turns = reals_fma(vector_at(frequencies, f, k), x, vector_at(phases, f, k));
                reals_store(row_of(waves, i * o.frequencies + f) + k, reals_cos_turns(turns));
            }
            for (size_t u = 0; u < o.units; u++) {
                Reals sum = vector_at(values_of(node, EMBED_BIASES), u, k);
                for (size_t f = 0; f < o.frequencies; f++)
                    sum = reals_fma(vector_at(weights, f * o.units + u, k),
                                    vector_at(waves, i * o.frequencies + f, k), sum);
                reals_store_some(features + u * o.column_count + k, o.column_count - k, sum);
            }
        }
    }
}

/* The slope of the error by the phase of wave f, in row i. A quarter turn on, cos is -sin. */
INLINE Reals phase_slope(const Node *node, size_t i, size_t f, size_t k)
{
    size_t units = node->layer->options.units;
    Reals by_wave = {0};
    for (size_t u = 0; u < units; u++)
        by_wave = reals_fma(vector_at(values_of(node, EMBED_WEIGHTS), f * units + u, k),
                            vector_at(node->saved[EMBED_SLOPES], i * units + u, k), by_wave);
    Reals turns = reals_fma(vector_at(values_of(node, EMBED_FREQUENCIES), f, k),
                            vector_at(node->saved[EMBED_CHOSEN], i, k),
                            vector_at(values_of(node, EMBED_PHASES), f, k));
    return by_wave * TWO_PI * reals_cos_turns(turns + (Real)0.25);
}

static void embed_backward(const Node *node, Range rows, void *scratch)
{
    (void)scratch;
    const LayerOptions o = node->layer->options;
    for (size_t i = rows.first; i < end_of(rows); i++) {
        const Real *dy = row_of(node->dy, i);
        for (size_t u = 0; u < o.units; u++)
            memcpy(row_of(node->saved[EMBED_SLOPES], i * o.units + u),
                   dy + node->x.cols + u * o.column_count, o.column_count * sizeof *dy);
        if (!node->dx.data)
            continue;
        Real *dx = memcpy(row_of(node->dx, i), dy, node->x.cols * sizeof *dy);
        for (size_t k = 0; k < o.column_count; k += LANES) {
            Reals sum = {0};
            for (size_t f = 0; f < o.frequencies; f++)
                sum += phase_slope(node, i, f, k) *
                       vector_at(values_of(node, EMBED_FREQUENCIES), f, k);
            for (size_t lane = 0; lane < size_min(LANES, o.column_count - k); lane++)
                dx[o.columns[k + lane]] += sum[lane];
        }
    }
}

static void embed_bias_gradient(const Node *node)
{
    Range units = {0, node->layer->options.units};
    Real *sums = begin_gradient(node, EMBED_BIASES, units);
    Tensor slopes = node->saved[EMBED_SLOPES];
    for (size_t i = 0; i < node->flow->rows.count; i++)
        add_to(sums, row_of(slopes, i * units.count), units.count * slopes.stride);
    finish_gradient(node, EMBED_BIASES, units, sums);
}

/* A part is one wave. */
static void embed_gradient(const Node *node, size_t f, void *scratch)
{
    (void)scratch;
    const LayerOptions o = node->layer->options;
    const size_t rows = node->flow->rows.count;
    Range wave = {f, 1}, links = {f * o.units, o.units};
    Real *frequencies = begin_gradient(node, EMBED_FREQUENCIES, wave);
    Real *phases = begin_gradient(node, EMBED_PHASES, wave);
    Real *weights = begin_gradient(node, EMBED_WEIGHTS, links);
    for (size_t k = 0; k < o.column_count; k += LANES) {
        Reals by_frequency = reals_load(frequencies + k), by_phase = reals_load(phases + k);
        for (size_t i = 0; i < rows; i++) {
            Reals slope = phase_slope(node, i, f, k);
            by_phase += slope;
            by_frequency =
                reals_fma(slope, vector_at(node->saved[EMBED_CHOSEN], i, k), by_frequency);
        }
        reals_store(frequencies + k, by_frequency);
        reals_store(phases + k, by_phase);
        for (size_t u = 0; u < o.units; u++) {
            Real *at = weights + u * node->saved[EMBED_SLOPES].stride + k;
            Reals sum = reals_load(at);
            for (size_t i = 0; i < rows; i++)
                sum = reals_fma(vector_at(node->saved[EMBED_WAVES], i * o.frequencies + f, k),
                                vector_at(node->saved[EMBED_SLOPES], i * o.units + u, k), sum);
            reals_store(at, sum);
        }
    }
    finish_gradient(node, EMBED_FREQUENCIES, wave, frequencies);
    finish_gradient(node, EMBED_PHASES, wave, phases);
    finish_gradient(node, EMBED_WEIGHTS, links, weights);
    if (f == 0)
        embed_bias_gradient(node);
}

static const LayerType EMBED = {
    .name = "embed",
    .configure = embed_configure,
    .open = embed_open,
    .forward = embed_forward,
    .backward = embed_backward,
    .gradient = embed_gradient,
};

#endif
