/* A feed-forward network: a list of layers, and flat arrays that hold all their parameters. These
 * are kept and evaluated in double precision; an epoch of training (epoch.h) works on a copy in
 * single precision. {0} is a network with no layers. */
#ifndef CLEAVE_MODELS_NETWORK_NETWORK_H
#define CLEAVE_MODELS_NETWORK_NETWORK_H

#include "base/memory.h"
#include "base/status.h"
#include "models/network/layer.h"

/* The arrays that have one number for each parameter. */
typedef enum Store {
    STORE_VALUES,
    STORE_SPARE,    /* a second set of values, for early stopping */
    STORE_GRADIENT, /* the result of network_gradient() */
    STORE_FIRST,    /* this and the next are the optimiser's memory, and hold floats */
    STORE_SECOND,
    STORE_COUNT,
} Store;

typedef struct Network {
    Layer *layers; /* the first is the input */
    size_t depth;
    size_t size;               /* of each store */
    void *stores[STORE_COUNT]; /* NULL until reserved */
    Arena arena;               /* the layers' lists of columns */
} Network;

static inline size_t network_inputs(const Network *network)
{
    return shape_size(network->layers[0].output);
}

static inline size_t network_outputs(const Network *network)
{
    return shape_size(network->layers[network->depth - 1].output);
}

/* Appends a layer with this kind and these options, and works out the rest of it. The first layer
 * brings its own input shape. No store may have been reserved yet. */
Status network_add(Network *network, Layer layer, Error *error);
void network_release(Network *network);

/* Gives the network that store, as zeros, unless it has it. */
Status network_reserve(Network *network, Store store);

void network_randomize(Network *network, uint64_t seed);

/* Copy a parameter's rows x cols numbers out of a store that exists, and into one. */
void network_read(const Network *network, Store store, const Parameter *parameter, double *numbers);
void network_write(Network *network, Store store, const Parameter *parameter,
                   const double *numbers);

#endif
