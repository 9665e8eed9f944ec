/* Turns a block's products into kernel values, in place. For simd/kernels/gram.c. */
#ifndef CLEAVE_SIMD_KERNEL_FUNCTIONS_H
#define CLEAVE_SIMD_KERNEL_FUNCTIONS_H

#include "simd/elementary.h"
#include "simd/gram.h"

#include <math.h>

/* The RBF kernel as 2^n * 2^r, on several vectors at once, since each step waits for the last. */
static inline void finish_float_rbf(double gamma, float *values, size_t width, float norm,
                                    const float *norms)
{
    enum { VECTORS = FLOAT_LANES > 8 ? 2 : 4 };
    /* A least-squares fit of 2^r at Chebyshev nodes on [-1/2, 1/2], good to 3e-9. */
    static const float SERIES[] = {1.0F,           0.693147206F,   0.240226485F,   0.0555032904F,
                                   0.00961837325F, 0.00133998483F, 0.000153707048F};
    const Floats rounder = floats_all(0x1.8p23F);
    const Floats scale = floats_all((float)(gamma * M_LOG2E));
    for (size_t j = 0; j < width; j += (size_t)VECTORS * FLOAT_LANES) {
        Floats shifted[VECTORS];
        Floats rest[VECTORS];
        Floats series[VECTORS];
        UNROLL
        for (size_t v = 0; v < VECTORS; v++) {
            Floats product = floats_load(values + j + v * FLOAT_LANES);
            Floats closeness =
                (product + product) - (norm + floats_load(norms + j + v * FLOAT_LANES));
            Floats power = floats_max(scale * closeness, floats_all(-120));
            shifted[v] = power + rounder;
            rest[v] = power - (shifted[v] - rounder);
            series[v] = floats_all(SERIES[6]);
        }
        UNROLL
        for (int term = 5; term >= 0; term--) {
            UNROLL
            for (size_t v = 0; v < VECTORS; v++)
                series[v] = floats_fma(series[v], rest[v], floats_all(SERIES[term]));
        }
        UNROLL
        for (size_t v = 0; v < VECTORS; v++)
            floats_store(values + j + v * FLOAT_LANES,
                         (Floats)((FloatBits)series[v] + ((FloatBits)shifted[v] << 23)));
    }
}

static inline void finish_float_row(Kernel kernel, float *values, size_t width, float norm,
                                    const float *norms)
{
    const Floats gamma = floats_all((float)kernel.gamma);
    const Floats coef0 = floats_all((float)kernel.coef0);
    if (kernel.kind == KERNEL_RBF) {
        finish_float_rbf(kernel.gamma, values, width, norm, norms);
    } else if (kernel.kind == KERNEL_SIGMOID) {
        for (size_t j = 0; j < width; j += FLOAT_LANES)
            floats_store(values + j,
                         floats_tanh(floats_fma(gamma, floats_load(values + j), coef0)));
    } else if (kernel.kind == KERNEL_POLY) {
        for (size_t j = 0; j < width; j += FLOAT_LANES) {
            Floats base = floats_fma(gamma, floats_load(values + j), coef0);
            Floats power = floats_all(1);
            for (int left = kernel.degree; left > 0; left--)
                power *= base;
            floats_store(values + j, power);
        }
    }
}

static inline void finish_double_row(Kernel kernel, double *values, size_t width, double norm,
                                     const double *norms)
{
    const Doubles gamma = doubles_all(kernel.gamma);
    const Doubles coef0 = doubles_all(kernel.coef0);
    if (kernel.kind == KERNEL_RBF) {
        for (size_t j = 0; j < width; j += DOUBLE_LANES) {
            Doubles closeness = doubles_fma(doubles_load(values + j), doubles_all(2),
                                            -norm - doubles_load(norms + j));
            doubles_store(values + j, doubles_exp(gamma * doubles_min((Doubles){0}, closeness)));
        }
    } else if (kernel.kind == KERNEL_SIGMOID) {
        for (size_t j = 0; j < width; j += DOUBLE_LANES)
            doubles_store(values + j,
                          doubles_tanh(doubles_fma(gamma, doubles_load(values + j), coef0)));
    } else if (kernel.kind == KERNEL_POLY) {
        for (size_t j = 0; j < width; j += DOUBLE_LANES) {
            Doubles base = doubles_fma(gamma, doubles_load(values + j), coef0);
            Doubles power = doubles_all(1);
            for (int left = kernel.degree; left > 0; left--)
                power *= base;
            doubles_store(values + j, power);
        }
    }
}

static inline void finish_floats(const GramBlock *block, size_t first, size_t last)
{
    for (size_t i = first; i < last; i++)
        finish_float_row(block->kernel, block->out[i], block->width, (float)block->row_norms[i],
                         block->column_norms);
}

static inline void finish_doubles(const GramBlock *block, size_t first, size_t last)
{
    for (size_t i = first; i < last; i++)
        finish_double_row(block->kernel, block->out[i], block->width, block->row_norms[i],
                          block->column_norms);
}

#endif
