#include "models/network/network.h"

#include "base/memory.h"
#include "base/random.h"
#include "base/sizes.h"

#include <math.h>
#include <stdlib.h>

/* Rows a large power of two apart would compete for a few sets of the cache. */
static size_t padded_width(size_t units)
{
    size_t width = round_up(units, product_kernels()->lanes);
    return width % 256 == 0 ? width + 16 : width;
}

Status network_build(Network *network, const Design *design)
{
    Network built = {.depth = design->depth, .loss = design->loss};
    for (size_t l = 0; l < design->depth; l++) {
        Layer *layer = &built.layers[l];
        *layer = (Layer){
            .inputs = design->sizes[l],
            .units = design->sizes[l + 1],
            .width = padded_width(design->sizes[l + 1]),
            .offset = built.size,
            .activation = l + 1 < design->depth ? design->hidden : design->output,
        };
        built.size = layer_biases(layer) + layer->width;
    }
    /* Training takes a working copy, a gradient and two moments, which is twice as much again. */
    if (size_product(built.size, 3 * sizeof(double)) > memory_limit())
        return STATUS_NO_MEMORY;
    Status status = network_reserve(&built, BANK_VALUES);
    if (status == STATUS_OK) {
        network_release(network);
        *network = built;
    }
    return status;
}

void network_release(Network *network)
{
    free(network->values);
    free(network->spare);
    free(network->first);
    free(network->second);
    *network = (Network){0};
}

static double starting_value(const Layer *layer, Start start, bool is_bias, Random *random)
{
    double draw = random_uniform(random);
    if (start == START_UNIT)
        return is_bias ? -draw : draw;
    size_t fan = start == START_HE ? size_max(layer->inputs, 1) : layer->inputs + layer->units;
    return (2 * draw - 1) * sqrt(6 / (double)fan);
}

void network_randomize(Network *network, Start start, uint64_t seed)
{
    Random random = random_new(seed, 0);
    for (const Layer *layer = network->layers; layer <= network_last(network); layer++)
        for (size_t i = 0; i <= layer->inputs; i++)
            for (size_t j = 0; j < layer->units; j++)
                network->values[layer->offset + i * layer->width + j] =
                    starting_value(layer, start, i == layer->inputs, &random);
}

static double *doubles_of(const Network *network, Bank bank)
{
    return bank == BANK_VALUES ? network->values : bank == BANK_SPARE ? network->spare : NULL;
}

static float *floats_of(const Network *network, Bank bank)
{
    return bank == BANK_FIRST ? network->first : bank == BANK_SECOND ? network->second : NULL;
}

bool network_has(const Network *network, Bank bank)
{
    return doubles_of(network, bank) || floats_of(network, bank);
}

Status network_reserve(Network *network, Bank bank)
{
    if (network_has(network, bank))
        return STATUS_OK;
    if (bank == BANK_VALUES || bank == BANK_SPARE)
        *(bank == BANK_VALUES ? &network->values : &network->spare) =
            memory_zeroed(network->size, sizeof(double));
    else
        *(bank == BANK_FIRST ? &network->first : &network->second) =
            memory_zeroed(network->size, sizeof(float));
    return network_has(network, bank) ? STATUS_OK : STATUS_NO_MEMORY;
}

void network_read(const Network *network, Bank bank, const Layer *layer, double *weights,
                  double *thresholds)
{
    const double *doubles = doubles_of(network, bank);
    const float *floats = floats_of(network, bank);
    for (size_t i = 0; i <= layer->inputs; i++) {
        for (size_t j = 0; j < layer->units; j++) {
            size_t at = layer->offset + i * layer->width + j;
            double value = doubles ? doubles[at] : floats[at];
            if (i < layer->inputs)
                weights[i * layer->units + j] = value;
            else
                thresholds[j] = 0 - value; /* never -0 */
        }
    }
}

void network_write(Network *network, Bank bank, const Layer *layer, const double *weights,
                   const double *thresholds)
{
    double *doubles = doubles_of(network, bank);
    float *floats = floats_of(network, bank);
    for (size_t i = 0; i <= layer->inputs; i++) {
        for (size_t j = 0; j < layer->units; j++) {
            size_t at = layer->offset + i * layer->width + j;
            double value = i < layer->inputs ? weights[i * layer->units + j] : 0 - thresholds[j];
            if (doubles)
                doubles[at] = value;
            else
                floats[at] = (float)value;
        }
    }
}
