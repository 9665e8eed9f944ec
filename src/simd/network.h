/* The vector kernels of networks: matrix products in both precisions, and the optimisers. Every
 * width and count of values is a multiple of `lanes`, so that no loop has a tail. */
#ifndef CLEAVE_SIMD_NETWORK_H
#define CLEAVE_SIMD_NETWORK_H

#include "simd/isa.h"

#include <stddef.h>
#include <stdint.h>

/* c = start + a b, on floats or on doubles as the table has it. Each sum runs in order of depth, so
 * its value depends neither on how the rows are grouped nor on whether zeros of `a` are skipped. */
typedef struct Product {
    size_t rows, depth, width;
    const void *a;        /* readable up to a whole vector along its contiguous side */
    size_t a_row, a_step; /* the distances between rows and between columns; one of them is 1 */
    const void *b;        /* depth x width */
    const void *start;    /* NULL for zeros; may be c */
    size_t start_stride;  /* 0 to start every row alike */
    void *c;              /* rows x width */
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

    /* sums += terms x matrix */
    void (*combine)(Terms terms, const void *matrix, size_t width, void *sums);

    /* matrix += terms' x line */
    void (*scatter)(Terms terms, const void *line, size_t width, void *matrix);

    /* `rows` may be any number. */
    void (*transpose)(const void *from, size_t rows, size_t width, void *to, size_t to_stride);
} ProductKernels;

DECLARE_KERNELS(ProductKernels, products_float)
DECLARE_KERNELS(ProductKernels, products_double)

/* The constants of one update of one parameter. An optimiser sees the slope gain * gradient + l2 *
 * value, and subtracts from the value both its own change and decay * value. */
typedef struct Update {
    float rate, gain, l2, decay;
    float momentum;                           /* SGD */
    float first_share, second_share, epsilon; /* Adam: 1 - beta1, 1 - beta2 */
} Update;

/* Values with their optimiser's memory: SGD's velocity in `first`, Adam's two moments, or RPROP's
 * last sign and step size. */
typedef struct Updated {
    float *values, *first, *second;
} Updated;

typedef void Optimizer(const Update *update, const float *gradient, Updated updated, size_t count);

typedef struct OptimizerKernels {
    Optimizer *sgd, *adam, *rprop;
} OptimizerKernels;

DECLARE_KERNELS(OptimizerKernels, optimizer_kernels)

#endif
