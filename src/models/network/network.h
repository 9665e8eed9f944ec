/* A feed-forward network. Its parameters are kept, read and evaluated in double precision; only an
 * epoch of training (epoch.h) works on a single-precision copy. {0} is a network with no layers. */
#ifndef CLEAVE_MODELS_NETWORK_NETWORK_H
#define CLEAVE_MODELS_NETWORK_NETWORK_H

#include "base/status.h"
#include "data/matrix.h"
#include "simd/network.h"

enum { MAX_LAYERS = 64, MAX_UNITS = 1 << 24 };

typedef enum Loss { LOSS_SQUARED, LOSS_CROSS_ENTROPY } Loss;

/* In a flat array of parameters, a layer is a row of weights for each input and then a row of
 * biases, the negated thresholds. Rows are padded with zeros to whole vectors. */
typedef struct Layer {
    size_t inputs, units;
    size_t width;  /* of a padded row */
    size_t offset; /* of the first row */
    Activation activation;
} Layer;

typedef struct Network {
    Layer layers[MAX_LAYERS];
    size_t depth;
    size_t size; /* of each flat array */
    Loss loss;
    double *values;
    double *spare;         /* a second set of values, for early stopping; may be NULL */
    float *first, *second; /* the optimiser's memory; may be NULL */
} Network;

typedef struct Design {
    size_t sizes[MAX_LAYERS + 1]; /* the inputs, then each layer's units */
    size_t depth;
    Activation hidden, output;
    Loss loss;
} Design;

static inline const Layer *network_last(const Network *network)
{
    return &network->layers[network->depth - 1];
}

static inline size_t layer_biases(const Layer *layer)
{
    return layer->offset + layer->inputs * layer->width;
}

/* Replaces the network with one of zeros, or leaves it alone on failure. */
Status network_build(Network *network, const Design *design);
void network_release(Network *network);

typedef enum Start { START_GLOROT, START_HE, START_UNIT } Start;

void network_randomize(Network *network, Start start, uint64_t seed);

typedef enum Bank { BANK_VALUES, BANK_SPARE, BANK_FIRST, BANK_SECOND } Bank;

bool network_has(const Network *network, Bank bank);

/* Gives the network that array, as zeros, unless it has it. */
Status network_reserve(Network *network, Bank bank);

/* Copy a layer of a bank that exists, as inputs x units weights and a threshold for each unit. */
void network_read(const Network *network, Bank bank, const Layer *layer, double *weights,
                  double *thresholds);
void network_write(Network *network, Bank bank, const Layer *layer, const double *weights,
                   const double *thresholds);

#endif
