/* The vector loops of the linear models. */
#ifndef CLEAVE_SIMD_LINEAR_H
#define CLEAVE_SIMD_LINEAR_H

#include "simd/isa.h"

#include <stddef.h>
#include <stdint.h>

enum { DOT_ROWS = 4, STRIP = 24, LOGISTIC_ROWS = 64 };

/* Dense rows that share each load of a weight vector. A short block repeats its last row. */
typedef struct RowBlock {
    const double *rows[DOT_ROWS];
    const double *ahead[DOT_ROWS]; /* the next block, which is fetched meanwhile */
    size_t length;
} RowBlock;

/* Rows of 16-bit codes, two to a word. Word j, read as an integer, is column words + j; shifted
 * left by 16 bits it is column j. So codes lie CODE_STEP apart, and `words` is a multiple of
 * CODE_WORDS. */
enum { CODE_STEP = 1 << 16, CODE_WORDS = 16 };

typedef struct CodeBlock {
    const int32_t *rows[DOT_ROWS];
    const int32_t *ahead[DOT_ROWS];
    size_t words;
} CodeBlock;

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

    /* Gives the unit by which the codes must be multiplied. Columns past `length` are near 0. */
    double (*encode)(const double *values, size_t length, int32_t *codes, size_t words);

    /* As dot_block and add_block, for vectors of 2 * words floats. */
    void (*dot_codes)(const CodeBlock *block, const float *vector, float *products);
    void (*add_codes)(const CodeBlock *block, const float *factors, float *sum);

    /* losses = log(1 + e^-m) and doubts = 1 / (1 + e^m), for LOGISTIC_ROWS margins m. */
    void (*logistic)(const double *margins, double *losses, double *doubts);
} LinearKernels;

DECLARE_KERNELS(LinearKernels, linear_kernels)

#endif
