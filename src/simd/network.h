/* The vector kernels of feed-forward networks. Every width, stride and count of values is a
 * multiple of `lanes`, so that no loop has a tail. */
#ifndef CLEAVE_SIMD_NETWORK_H
#define CLEAVE_SIMD_NETWORK_H

#include "simd/isa.h"

#include <stddef.h>
#include <stdint.h>

/* c = start + a b. Each sum runs in order of depth, so its value does not depend on how the rows
 * are grouped, nor on whether the zeros of `a` are skipped. */
typedef struct Product {
    size_t rows, depth, width;
    const float *a;       /* readable up to a whole vector along its contiguous side */
    size_t a_row, a_step; /* one of the two is 1 */
    const float *b;       /* depth x width */
    const float *start;   /* NULL for zeros; may be c */
    size_t start_stride;  /* 0 to start every row alike */
    float *c;             /* rows x width */
    /* NULL, or for each row `upcoming_bytes` to fetch from memory while its sums are busy. */
    const void *const *upcoming;
    size_t upcoming_bytes;
} Product;

/* Entry k of a sparse row multiplies row columns[k] of a matrix. */
typedef struct Terms {
    const double *values;
    const uint32_t *columns;
    size_t count;
} Terms;

typedef struct ProductKernels {
    size_t lanes;
    void (*multiply)(const Product *product);

    /* sums += terms x matrix, in single and in double precision. */
    void (*combine)(Terms terms, const float *matrix, size_t width, float *sums);
    void (*combine_exactly)(Terms terms, const double *matrix, size_t width, double *sums);

    /* matrix += terms' x line */
    void (*scatter)(Terms terms, const float *line, size_t width, float *matrix);

    /* `rows` may be any number. */
    void (*transpose)(const float *from, size_t rows, size_t width, float *to, size_t to_stride);
} ProductKernels;

DECLARE_KERNELS(ProductKernels, product_kernels)

typedef enum Activation {
    ACTIVATION_IDENTITY,
    ACTIVATION_SIGMOID,
    ACTIVATION_TANH,
    ACTIVATION_RELU,
    ACTIVATION_SOFTMAX, /* of a last layer alone */
} Activation;

typedef enum Optimizer { OPTIMIZER_SGD, OPTIMIZER_ADAM, OPTIMIZER_RPROP } Optimizer;

#define ADAM_FIRST_DECAY 0.9
#define ADAM_SECOND_DECAY 0.999
#define ADAM_EPSILON 1e-8

/* One step's constants. Adam's bias corrections are folded into `rate` and `epsilon`. */
typedef struct Step {
    Optimizer optimizer;
    float rate, momentum, l2, epsilon;
} Step;

/* Parameters with their optimiser's memory: SGD's velocity in `first`, Adam's two moments, or
 * RPROP's last sign and step size. */
typedef struct Parameters {
    float *values, *first, *second;
} Parameters;

typedef struct UnitKernels {
    /* `count` may be any number. */
    void (*narrow)(const double *from, size_t count, float *to);
    void (*add)(const float *a, const float *b, size_t count, float *sums);
    void (*scale)(float *values, size_t count, float factor);
    void (*activate)(Activation activation, float *values, size_t count);

    /* Multiplies each delta by the slope of the unit that gave `shrink` times that output. */
    void (*apply_slopes)(Activation activation, const float *outputs, float shrink, float *deltas,
                         size_t count);

    /* Over the first `units` of each row; the rest become 0. */
    void (*softmax)(const float *from, size_t rows, size_t units, size_t width, float *to);
    void (*update)(const Step *step, const float *gradient, Parameters parameters, size_t count);
} UnitKernels;

DECLARE_KERNELS(UnitKernels, unit_kernels)

#endif
