/* What a network is made of: layers, their shapes and their parameters. */
#ifndef CLEAVE_MODELS_NETWORK_LAYER_H
#define CLEAVE_MODELS_NETWORK_LAYER_H

#include "base/sizes.h"
#include "simd/network.h"

#include <stdbool.h>

enum { MAX_UNITS = 1 << 24, MAX_PARAMETERS = 8 };

/* Of one row's values, which lie pixel after pixel with the channels of a pixel together. A plain
 * list of numbers is one pixel. */
typedef struct Shape {
    size_t height, width, channels;
} Shape;

static inline Shape flat_shape(size_t size) { return (Shape){1, 1, size}; }

static inline size_t shape_pixels(Shape shape) { return size_product(shape.height, shape.width); }

static inline size_t shape_size(Shape shape)
{
    return size_product(shape_pixels(shape), shape.channels);
}

/* Rows of values are padded to whole vectors. Rows a multiple of 1 KB apart would compete for a few
 * sets of the cache, so those get one more cache line. */
static inline size_t padded(size_t count)
{
    size_t stride = round_up(count, products_float()->lanes);
    return stride % 256 == 0 ? stride + CACHE_LINE / sizeof(float) : stride;
}

typedef enum Role {
    ROLE_WEIGHT,    /* the only one that L2 and weight decay shrink */
    ROLE_BIAS,      /* has its own rate, and is shown negated, as thresholds */
    ROLE_OTHER,     /* learned like a weight, but never shrunk */
    ROLE_STATISTIC, /* set by its layer, not by the optimiser */
} Role;

/* Start values are center + spread * draw, where the draw is uniform in (-1, 1) or normal. */
typedef struct Start {
    double center, spread;
    bool normal;
} Start;

/* A matrix of learned numbers, inside the network's flat arrays. Its padding is always zero. */
typedef struct Parameter {
    const char *name;
    Role role;
    size_t rows, cols;
    Start start;
    double
        gain; /* it holds this multiple of the numbers that the optimiser is to learn; 0 means 1 */
    size_t stride, offset;
} Parameter;

typedef enum Init { INIT_GLOROT, INIT_HE, INIT_UNIT, INIT_NORMAL, INIT_ZEROS } Init;

/* A layer's options. Each kind of layer reads those that it has. */
typedef struct LayerOptions {
    size_t units; /* or filters */
    size_t size, stride, frequencies;
    bool same_padding, average, ntk;
    Init init;
    double p, sigma;
    double rate, bias_rate; /* factors on the learning rate */
    size_t activation;      /* its place in the table of activations */
    size_t stream;          /* which of a row's streams of random numbers is this layer's */
    const uint32_t *columns;
    size_t column_count;
} LayerOptions;

typedef struct Layer {
    size_t kind; /* its place in the table of layer types */
    LayerOptions options;
    Shape input, output;
    Parameter parameters[MAX_PARAMETERS];
    size_t parameter_count;
    double work;     /* multiply-adds in one row's forward pass */
    bool overwrites; /* whether backward can do without the inputs, so outputs may replace them */
} Layer;

#endif
