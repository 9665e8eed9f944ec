#include "models/network/network.h"

#include "base/assert.h"
#include "base/limits.h"
#include "base/random.h"
#include "models/network/node.h"

#include <stdlib.h>
#include <string.h>

/* The values, and in training a working copy, a gradient and two moments in floats. */
enum { BYTES_PER_PARAMETER = sizeof(double) + 4 * sizeof(float) };

/* Gives the new size of the stores, or SIZE_MAX if they would not fit in memory. */
static size_t place_parameters(Layer *layer, size_t size)
{
    size_t most = memory_limit() / BYTES_PER_PARAMETER;
    for (size_t p = 0; p < layer->parameter_count; p++) {
        Parameter *parameter = &layer->parameters[p];
        if (parameter->cols > most)
            return SIZE_MAX;
        parameter->gain = parameter->gain == 0 ? 1 : parameter->gain;
        parameter->stride = padded(parameter->cols);
        parameter->offset = size;
        if (size_product(parameter->rows, parameter->stride) > most - size)
            return SIZE_MAX;
        size += parameter->rows * parameter->stride;
    }
    return size;
}

Status network_add(Network *network, Layer layer, Error *error)
{
    ASSERT(!network->stores[STORE_VALUES]);
    if (network->depth > 0)
        layer.input = network->layers[network->depth - 1].output;
    layer.output = layer.input;
    const LayerType *type = layers_float()->types[layer.kind];
    Status status = type->configure ? type->configure(&layer, error) : STATUS_OK;
    if (status != STATUS_OK)
        return status;
    if (shape_size(layer.output) > MATRIX_MAX_SIDE)
        return error_set(error, "would give more than %zu values for a row", MATRIX_MAX_SIDE);

    size_t size = place_parameters(&layer, network->size), count = layer.options.column_count;
    uint32_t *columns = count > 0 ? arena_new(&network->arena, count, sizeof *columns) : NULL;
    if (size == SIZE_MAX || network->arena.failed)
        return STATUS_NO_MEMORY;
    if (columns)
        layer.options.columns = memcpy(columns, layer.options.columns, count * sizeof *columns);
    Layer *layers = memory_resize(network->layers, network->depth + 1, sizeof *layers);
    if (!layers)
        return STATUS_NO_MEMORY;
    layers[network->depth++] = layer;
    network->layers = layers;
    network->size = size;
    return STATUS_OK;
}

void network_release(Network *network)
{
    for (int store = 0; store < STORE_COUNT; store++)
        free(network->stores[store]);
    free(network->layers);
    arena_release(&network->arena);
    *network = (Network){0};
}

static bool holds_floats(Store store) { return store >= STORE_FIRST; }

Status network_reserve(Network *network, Store store)
{
    if (!network->stores[store])
        network->stores[store] =
            memory_zeroed(network->size, holds_floats(store) ? sizeof(float) : sizeof(double));
    return network->stores[store] ? STATUS_OK : STATUS_NO_MEMORY;
}

static void randomize(const Parameter *parameter, Random *random, double *values)
{
    Start start = parameter->start;
    for (size_t i = 0; i < parameter->rows; i++) {
        for (size_t j = 0; j < parameter->cols; j++) {
            double draw = start.normal ? random_normal(random) : 2 * random_uniform(random) - 1;
            values[i * parameter->stride + j] = start.center + start.spread * draw;
        }
    }
}

void network_randomize(Network *network, uint64_t seed)
{
    Random random = random_new(seed, 0);
    double *values = network->stores[STORE_VALUES];
    for (const Layer *layer = network->layers; layer < network->layers + network->depth; layer++)
        for (size_t p = 0; p < layer->parameter_count; p++)
            randomize(&layer->parameters[p], &random, values + layer->parameters[p].offset);
}

/* A threshold is a negated bias. Subtracting from 0 never gives -0. */
static double shown(const Parameter *parameter, double number)
{
    return parameter->role == ROLE_BIAS ? 0 - number : number;
}

void network_read(const Network *network, Store store, const Parameter *parameter, double *numbers)
{
    const double *doubles = network->stores[store];
    const float *floats = network->stores[store];
    for (size_t i = 0; i < parameter->rows; i++) {
        size_t at = parameter->offset + i * parameter->stride;
        for (size_t j = 0; j < parameter->cols; j++, at++)
            *numbers++ = shown(parameter, holds_floats(store) ? floats[at] : doubles[at]);
    }
}

void network_write(Network *network, Store store, const Parameter *parameter, const double *numbers)
{
    double *doubles = network->stores[store];
    float *floats = network->stores[store];
    for (size_t i = 0; i < parameter->rows; i++) {
        size_t at = parameter->offset + i * parameter->stride;
        for (size_t j = 0; j < parameter->cols; j++, at++) {
            if (holds_floats(store))
                floats[at] = (float)shown(parameter, *numbers++);
            else
                doubles[at] = shown(parameter, *numbers++);
        }
    }
}
