/* Arithmetic and functions on each value of an array of doubles. */
#ifndef CLEAVE_SIMD_ELEMENTWISE_H
#define CLEAVE_SIMD_ELEMENTWISE_H

#include "simd/isa.h"

#include <stddef.h>
#include <stdint.h>

typedef enum Operator {
    ADD,
    SUBTRACT,
    MULTIPLY,
    DIVIDE,
    POWER,
    GREATER,  /* 1 where a > b, else 0 */
    AT_LEAST, /* b where a < b, else a: a NaN in `a` stays */
    AT_MOST,
    /* These are functions of `a` alone. */
    EXP,
    LOG,
    SQRT,
    ABS,
    TANH,
    SIGMOID,
} Operator;

/* An array if `step` is 1, or one repeated value if it is 0. */
typedef struct Operand {
    const double *values;
    size_t step;
} Operand;

typedef struct ElementwiseKernels {
    /* out[k] = a[k] op b[k]. `out` may be one of the arrays. */
    void (*combine)(double *out, Operand a, Operator operation, Operand b, size_t count);

    /* out[k] = bytes[k] (high + low), rounded once if the instruction set has fused operations. */
    void (*scale_bytes)(double *out, const uint8_t *bytes, double high, double low, size_t count);
    void (*scale_bytes_to_floats)(float *out, const uint8_t *bytes, double step, size_t count);
} ElementwiseKernels;

DECLARE_KERNELS(ElementwiseKernels, elementwise_kernels)

#endif
