#include "models/network/evaluate.h"

#include "base/memory.h"
#include "base/run.h"
#include "base/sizes.h"
#include "base/threads.h"
#include "models/network/loss.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

enum { TERMS_AT_ONCE = 64, GROUP_ROWS = 16 };

/* Adds entries `first` onward of the row, a handful of them, times their weights. */
static void add_terms(const Network *network, const Layer *layer, Row row, size_t first,
                      double *nets)
{
    double values[TERMS_AT_ONCE];
    uint32_t columns[TERMS_AT_ONCE];
    size_t count = 0;
    for (size_t k = first; k < size_min(first + TERMS_AT_ONCE, row.count); k++) {
        values[count] = row.values[k];
        columns[count] = (uint32_t)row_column(row, k);
        count += row.values[k] != 0;
    }
    product_kernels()->combine_exactly((Terms){values, columns, count},
                                       network->values + layer->offset, layer->width, nets);
}

/* The rows take turns at each handful of weights, while it is in the cache. */
static void find_nets(const Network *network, const Layer *layer, const Row *rows, size_t count,
                      double *nets)
{
    size_t longest = 0;
    for (size_t i = 0; i < count; i++) {
        memcpy(nets + i * layer->width, network->values + layer_biases(layer),
               layer->width * sizeof *nets);
        longest = size_max(longest, rows[i].count);
    }
    for (size_t first = 0; first < longest; first += TERMS_AT_ONCE)
        for (size_t i = 0; i < count; i++)
            add_terms(network, layer, rows[i], first, nets + i * layer->width);
}

static double log_sum_exp(const double *values, size_t count)
{
    double top = values[0], sum = 0;
    for (size_t j = 1; j < count; j++)
        top = values[j] > top ? values[j] : top;
    for (size_t j = 0; j < count; j++)
        sum += exp(values[j] - top);
    return top + log(sum);
}

static void activate(Activation activation, double *values, size_t count)
{
    double total = activation == ACTIVATION_SOFTMAX ? log_sum_exp(values, count) : 0;
    for (size_t j = 0; j < count; j++) {
        if (activation == ACTIVATION_RELU)
            values[j] = (values[j] + fabs(values[j])) / 2; /* no branch to mispredict */
        else if (activation == ACTIVATION_SIGMOID)
            values[j] = sigmoid(values[j]);
        else if (activation == ACTIVATION_TANH)
            values[j] = tanh(values[j]);
        else if (activation == ACTIVATION_SOFTMAX)
            values[j] = exp(values[j] - total);
    }
}

static double slope_at(Activation activation, double output)
{
    switch (activation) {
    case ACTIVATION_RELU:
        return output > 0;
    case ACTIVATION_SIGMOID:
        return output * (1 - output);
    case ACTIVATION_TANH:
        return 1 - output * output;
    default:
        return 1;
    }
}

static size_t total_width(const Network *network)
{
    size_t width = 0;
    for (size_t l = 0; l < network->depth; l++)
        width += network->layers[l].width;
    return width;
}

/* Fills `scratch` with each hidden layer's outputs for a group of rows, then with the last layer's
 * net inputs, which it returns. */
static double *forward(const Network *network, const Matrix *x, size_t first, size_t count,
                       double *scratch)
{
    Row rows[GROUP_ROWS];
    for (size_t i = 0; i < count; i++)
        rows[i] = matrix_row(x, first + i);
    for (const Layer *layer = network->layers; layer < network_last(network); layer++) {
        find_nets(network, layer, rows, count, scratch);
        for (size_t i = 0; i < count; i++, scratch += layer->width) {
            activate(layer->activation, scratch, layer->units);
            rows[i] = (Row){scratch, NULL, layer->units};
        }
    }
    find_nets(network, network_last(network), rows, count, scratch);
    return scratch;
}

/* Normalises sigmoid outputs through their logarithms, which cannot all vanish. */
static void find_probabilities(const Layer *last, const double *nets, double *result)
{
    if (last->units == 1) {
        result[0] = sigmoid(-nets[0]);
        result[1] = sigmoid(nets[0]);
        return;
    }
    for (size_t j = 0; j < last->units; j++)
        result[j] = last->activation == ACTIVATION_SOFTMAX
                        ? nets[j]
                        : fmin(nets[j], 0) - log1p(exp(-fabs(nets[j])));
    activate(ACTIVATION_SOFTMAX, result, last->units);
}

static void read_row(const Layer *last, Reading reading, const double *nets, double *result)
{
    if (reading == READING_PROBABILITIES) {
        find_probabilities(last, nets, result);
        return;
    }
    memcpy(result, nets, last->units * sizeof *result);
    if (reading == READING_OUTPUTS)
        activate(last->activation, result, last->units);
}

size_t network_reading_columns(const Network *network, Reading reading)
{
    return size_max(network_last(network)->units, reading == READING_PROBABILITIES ? 2 : 1);
}

Status network_evaluate(const Network *network, const Matrix *x, Reading reading, Matrix *result)
{
    const Layer *last = network_last(network);
    size_t groups = divide_up(x->rows, GROUP_ROWS);
    int threads = groups > 1 ? threads_for((double)x->rows * (double)network->size / 8) : 1;
    size_t share = size_min(x->rows, GROUP_ROWS) * total_width(network);
    double *scratch = memory_new(share * (size_t)threads, sizeof *scratch);
    if (!scratch)
        return STATUS_NO_MEMORY;
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (size_t group = 0; group < groups; group++) {
        if (run_stopped(NULL))
            continue;
        size_t first = group * GROUP_ROWS, count = size_min(GROUP_ROWS, x->rows - first);
        const double *nets =
            forward(network, x, first, count, scratch + share * (size_t)omp_get_thread_num());
        for (size_t i = 0; i < count; i++)
            read_row(last, reading, nets + i * last->width,
                     result->values + (first + i) * result->cols);
    }
    free(scratch);
    return run_status(NULL);
}

/* Gives a row's error, and turns the last layer's net inputs into deltas. */
static double take_error(const Network *network, const Examples *examples, size_t row, double *nets)
{
    const Layer *last = network_last(network);
    bool joint = last->activation == ACTIVATION_SOFTMAX;
    double total = joint ? log_sum_exp(nets, last->units) : 0, error = 0, mass = 0;
    for (size_t j = 0; j < last->units; j++)
        mass += unit_target(examples, row, j);
    for (size_t j = 0; j < last->units; j++) {
        double target = unit_target(examples, row, j);
        UnitError unit =
            joint ? (UnitError){target * (total - nets[j]), mass * exp(nets[j] - total) - target}
                  : unit_error(network, nets[j], target);
        error += unit.error;
        nets[j] = -unit.slope;
    }
    return error;
}

Status network_mean_error(const Network *network, const Examples *examples, double *mean)
{
    Matrix nets = {0};
    Status status = matrix_init_dense(&nets, examples->x->rows, network_last(network)->units);
    if (status == STATUS_OK)
        status = network_evaluate(network, examples->x, READING_NET_INPUTS, &nets);
    double sum = 0, weight = 0;
    for (size_t i = 0; status == STATUS_OK && i < nets.rows; i++) {
        sum += example_weight(examples, i) *
               take_error(network, examples, i, nets.values + i * nets.cols);
        weight += example_weight(examples, i);
    }
    matrix_release(&nets);
    *mean = sum / weight;
    return status;
}

/* `outputs` and `deltas` point at the layer's own, which follow those of the layer below. */
static void propagate_back(const Network *network, const Layer *layer, const double *outputs,
                           double *deltas)
{
    const double *outputs_below = outputs - layer->inputs;
    double *deltas_below = deltas - layer->inputs;
    for (size_t i = 0; i < layer->inputs; i++) {
        const double *weights = network->values + layer->offset + i * layer->width;
        double sum = 0;
        for (size_t j = 0; j < layer->units; j++)
            sum += weights[j] * deltas[j];
        deltas_below[i] = sum * slope_at(layer[-1].activation, outputs_below[i]);
    }
}

Status network_trace(const Network *network, const Examples *examples, double *outputs,
                     double *deltas, double *error)
{
    double *scratch = memory_new(total_width(network), sizeof *scratch);
    if (!scratch)
        return STATUS_NO_MEMORY;
    const double *nets = forward(network, examples->x, 0, 1, scratch), *hidden = scratch;
    const Layer *layer = network->layers;
    size_t at = 0;
    for (; layer < network_last(network); hidden += layer->width, at += layer->units, layer++)
        memcpy(outputs + at, hidden, layer->units * sizeof *outputs);
    read_row(layer, READING_OUTPUTS, nets, outputs + at);
    read_row(layer, READING_NET_INPUTS, nets, deltas + at);
    *error = take_error(network, examples, 0, deltas + at);
    for (; layer > network->layers; at -= layer->inputs, layer--)
        propagate_back(network, layer, outputs + at, deltas + at);
    free(scratch);
    return STATUS_OK;
}
