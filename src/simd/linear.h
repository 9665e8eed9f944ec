/* The vector loops of the linear models, all in double. */
#ifndef CLEAVE_SIMD_LINEAR_H
#define CLEAVE_SIMD_LINEAR_H

#include "simd/isa.h"

#include <stddef.h>

enum { DOT_ROWS = 4, STRIP = 24 };

/* Dense rows that share each load of a weight vector. A short block repeats its last row. */
typedef struct RowBlock {
    const double *rows[DOT_ROWS];
    const double *ahead[DOT_ROWS]; /* the next block, which is fetched meanwhile */
    size_t length;
} RowBlock;

typedef struct LinearKernels {
    double (*dot)(const double *a, const double *b, size_t length);

    /* sum += factor * x, with the product rounded as a plain loop rounds it. */
    void (*add_scaled)(double *sum, double factor, const double *x, size_t length);

    /* products[v * DOT_ROWS + r] = vectors[v] . rows[r], whatever else is in either list. */
    void (*dot_block)(const RowBlock *block, const double *const *vectors, size_t count,
                      double *products);

    /* sum += factors[r] * rows[r], for every r. */
    void (*add_block)(const RowBlock *block, const double *factors, double *sum);

    /* square[i * stride + j] += sign * sum over k < depth of a[k * STRIP + i] * b[k * STRIP + j],
     * for i and j below STRIP. */
    void (*add_outer)(double *square, size_t stride, double sign, const double *a, const double *b,
                      size_t depth);
} LinearKernels;

DECLARE_KERNELS(LinearKernels, linear_kernels)

#endif
