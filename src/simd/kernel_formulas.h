/* Compiles the formulas of simd/kernel_functions.h into vector code, once for floats and once for
 * doubles. For simd/kernels/gram.c alone, as it redefines exp, tanh and pow while it does so. */
#ifndef CLEAVE_SIMD_KERNEL_FORMULAS_H
#define CLEAVE_SIMD_KERNEL_FORMULAS_H

#include "simd/elementary.h"
#include "simd/gram.h"

#include <math.h>

#define FOR_TYPE(vector, operation)                                                                \
    _Generic((vector), Floats : floats_##operation, Doubles : doubles_##operation)
#define exp(x) FOR_TYPE(x, exp)(x)
#define tanh(x) FOR_TYPE(x, tanh)(x)
#define pow(x, degree) FOR_TYPE(x, power)(x, degree)

#define FORMULA_CASE(tag, name, argument, formula, ...)                                            \
    case KERNEL_##tag:                                                                             \
        return formula;

#define DEFINE_POWER(Vector, prefix)                                                               \
    INLINE Vector prefix##_power(Vector base, int degree)                                          \
    {                                                                                              \
        Vector power = prefix##_all(1);                                                            \
        for (; degree > 0; degree--)                                                               \
            power *= base;                                                                         \
        return power;                                                                              \
    }

/* Defines floats_kernel() or doubles_kernel(): K for a vector of arguments. */
#define DEFINE_FORMULAS(Vector, prefix)                                                            \
    INLINE Vector prefix##_kernel(KernelKind kind, Vector x, Vector gamma, Vector coef0,           \
                                  int degree)                                                      \
    {                                                                                              \
        switch (kind) {                                                                            \
            KERNEL_FUNCTIONS(FORMULA_CASE)                                                         \
        default:                                                                                   \
            return x;                                                                              \
        }                                                                                          \
    }

DEFINE_POWER(Floats, floats)
DEFINE_POWER(Doubles, doubles)
DEFINE_FORMULAS(Floats, floats)
DEFINE_FORMULAS(Doubles, doubles)

#undef exp
#undef tanh
#undef pow

/* A quicker form of the default kernel, which saves a tenth of a fit on few features. It is
 * 2^n 2^r with a whole n, on several vectors at once, since each step waits for the last. */
static inline void finish_float_rbf(double gamma, float *values, size_t width, float norm,
                                    const float *norms)
{
    enum { VECTORS = FLOAT_LANES > 8 ? 2 : 4 };
    /* A least-squares fit of 2^r at Chebyshev nodes on [-1/2, 1/2], good to 3e-9. */
    static const float SERIES[] = {1.0F,           0.693147206F,   0.240226485F,   0.0555032904F,
                                   0.00961837325F, 0.00133998483F, 0.000153707048F};
    const Floats rounder = floats_all(0x1.8p23F); /* adding it leaves n in the low bits */
    const Floats scale = floats_all((float)(gamma * M_LOG2E));
    for (size_t j = 0; j < width; j += (size_t)VECTORS * FLOAT_LANES) {
        Floats shifted[VECTORS];
        Floats rest[VECTORS];
        Floats series[VECTORS];
        UNROLL
        for (size_t v = 0; v < VECTORS; v++) {
            Floats product = floats_load(values + j + v * FLOAT_LANES);
            Floats minus_distance =
                (product + product) - (norm + floats_load(norms + j + v * FLOAT_LANES));
            Floats power = floats_max(scale * minus_distance, floats_all(-120)); /* not denormal */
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

/* In single precision the tile gives dot products, and ‖a − b‖² is ‖a‖² + ‖b‖² − 2 a·b. */
INLINE void finish_float_row(KernelKind kind, const GramBlock *block, size_t i)
{
    const Floats gamma = floats_all((float)block->kernel.gamma);
    const Floats coef0 = floats_all((float)block->kernel.coef0);
    const float norm = (float)block->row_norms[i];
    const float *norms = block->column_norms;
    float *values = block->out[i];
    if (kind == KERNEL_RBF) {
        finish_float_rbf(block->kernel.gamma, values, block->width, norm, norms);
        return;
    }
    for (size_t j = 0, width = block->width; j < width; j += FLOAT_LANES) {
        Floats x = floats_load(values + j);
        if (kernel_uses_distance(kind))
            x = floats_max(floats_fma(x, floats_all(-2), norm + floats_load(norms + j)),
                           (Floats){0});
        floats_store(values + j, floats_kernel(kind, x, gamma, coef0, block->kernel.degree));
    }
}

/* In double precision the tile gives the argument itself. */
INLINE void finish_double_row(KernelKind kind, const GramBlock *block, size_t i)
{
    const Doubles gamma = doubles_all(block->kernel.gamma);
    const Doubles coef0 = doubles_all(block->kernel.coef0);
    double *values = block->out[i];
    for (size_t j = 0, width = block->width; j < width; j += DOUBLE_LANES)
        doubles_store(values + j, doubles_kernel(kind, doubles_load(values + j), gamma, coef0,
                                                 block->kernel.degree));
}

/* Each case passes its kind as a constant, so that its loops hold just one formula. */
#define FINISH_CASE(tag, ...)                                                                      \
    case KERNEL_##tag:                                                                             \
        for (size_t i = first; i < end; i++) {                                                     \
            if (block->format == FORMAT_DOUBLE)                                                    \
                finish_double_row(KERNEL_##tag, block, i);                                         \
            else                                                                                   \
                finish_float_row(KERNEL_##tag, block, i);                                          \
        }                                                                                          \
        break;

static inline void finish_rows(const GramBlock *block, size_t first, size_t end)
{
    switch (block->kernel.kind) {
        KERNEL_FUNCTIONS(FINISH_CASE)
    case KERNEL_PRECOMPUTED:
        break;
    }
}

#endif
