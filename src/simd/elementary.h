/* Vector exp and tanh, good to a few units in the last place. NaN passes through.
 *
 * e^x = 2^n e^r with n = round(x / ln 2), so |r| <= ln(2) / 2 and a short Taylor series suffices.
 * Adding 1.5 * 2^(mantissa bits) rounds to n and leaves it in the low bits. */
#ifndef CLEAVE_SIMD_ELEMENTARY_H
#define CLEAVE_SIMD_ELEMENTARY_H

#include "simd/vector.h"

typedef uint32_t FloatBits __attribute__((vector_size(SIMD_BYTES)));
typedef uint64_t DoubleBits __attribute__((vector_size(SIMD_BYTES)));

static const double INVERSE_FACTORIALS[] = {1.0,
                                            1.0,
                                            1.0 / 2,
                                            1.0 / 6,
                                            1.0 / 24,
                                            1.0 / 120,
                                            1.0 / 720,
                                            1.0 / 5040,
                                            1.0 / 40320,
                                            1.0 / 362880,
                                            1.0 / 3628800,
                                            1.0 / 39916800,
                                            1.0 / 479001600,
                                            1.0 / 6227020800};

/* Gives 2^n in `scale` and returns e^r - 1. x is clamped so that nothing is denormal or infinite.
 */
INLINE Floats floats_exp_parts(Floats x, Floats *scale)
{
    const Floats rounder = floats_all(0x1.8p23F + 127);
    x = floats_min(floats_all(88.0F), floats_max(floats_all(-86.0F), x));
    Floats shifted = floats_fma(x, floats_all(1.44269504F), rounder);
    Floats n = shifted - rounder;
    Floats r = floats_fma(n, floats_all(-0.693359375F), x);
    r = floats_fma(n, floats_all(2.12194440e-4F), r);
    Floats series = floats_all((float)INVERSE_FACTORIALS[7]);
    UNROLL
    for (int power = 6; power >= 1; power--)
        series = floats_fma(series, r, floats_all((float)INVERSE_FACTORIALS[power]));
    *scale = (Floats)((FloatBits)shifted << 23);
    return series * r;
}

INLINE Doubles doubles_exp_parts(Doubles x, Doubles *scale)
{
    const Doubles rounder = doubles_all(0x1.8p52 + 1023);
    x = doubles_min(doubles_all(709.0), doubles_max(doubles_all(-700.0), x));
    Doubles shifted = doubles_fma(x, doubles_all(1.4426950408889634), rounder);
    Doubles n = shifted - rounder;
    Doubles r = doubles_fma(n, doubles_all(-6.93147180369123816490e-01), x);
    r = doubles_fma(n, doubles_all(-1.90821492927058770002e-10), r);
    Doubles series = doubles_all(INVERSE_FACTORIALS[13]);
    UNROLL
    for (int power = 12; power >= 1; power--)
        series = doubles_fma(series, r, doubles_all(INVERSE_FACTORIALS[power]));
    *scale = (Doubles)((DoubleBits)shifted << 52);
    return series * r;
}

INLINE Floats floats_exp(Floats x)
{
    Floats scale;
    Floats rest = floats_exp_parts(x, &scale);
    return floats_fma(rest, scale, scale);
}

INLINE Doubles doubles_exp(Doubles x)
{
    Doubles scale;
    Doubles rest = doubles_exp_parts(x, &scale);
    return doubles_fma(rest, scale, scale);
}

/* tanh x = m / (m + 2) with m = e^2x - 1, which does not cancel near zero. */
INLINE Floats floats_tanh(Floats x)
{
    Floats scale;
    Floats rest = floats_exp_parts(x + x, &scale);
    Floats m = floats_fma(rest, scale, scale - 1.0F);
    return m / (m + 2.0F);
}

INLINE Doubles doubles_tanh(Doubles x)
{
    Doubles scale;
    Doubles rest = doubles_exp_parts(x + x, &scale);
    Doubles m = doubles_fma(rest, scale, scale - 1.0);
    return m / (m + 2.0);
}

#endif
