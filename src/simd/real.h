/* One name for float or double, so that mathematics is written once. A source file defines
 * REAL_BITS as 32 or 64, and then includes code that speaks of Real and of Reals, a vector of them.
 */
#ifndef CLEAVE_SIMD_REAL_H
#define CLEAVE_SIMD_REAL_H

#include "simd/elementary.h"

#if REAL_BITS == 32
typedef float Real;
typedef Floats Reals;
typedef Ints Mask;
typedef FloatBits MaskBits;
#define REALS(operation) floats_##operation
#define REAL_TABLE(name) KERNEL_TABLE(name##_float)
#else
typedef double Real;
typedef Doubles Reals;
typedef Longs Mask;
typedef DoubleBits MaskBits;
#define REALS(operation) doubles_##operation
#define REAL_TABLE(name) KERNEL_TABLE(name##_double)
#endif

enum { LANES = SIMD_BYTES / sizeof(Real) };

#define reals_load REALS(load)
#define reals_store REALS(store)
#define reals_all REALS(all)
#define reals_fma REALS(fma)
#define reals_select REALS(select)
#define reals_max REALS(max)
#define reals_min REALS(min)
#define reals_sum REALS(sum)
#define reals_exp REALS(exp)
#define reals_tanh REALS(tanh)

/* Of the `left` values that remain in an array, these two touch at most one vector. */
INLINE Reals reals_load_some(const Real *from, size_t left)
{
    if (left >= LANES)
        return reals_load(from);
    Reals value = {0};
    memcpy(&value, from, left * sizeof *from);
    return value;
}

INLINE void reals_store_some(Real *to, size_t left, Reals value)
{
    if (left >= LANES)
        reals_store(to, value);
    else
        memcpy(to, &value, left * sizeof *to);
}

/* Zero outside the mask. */
INLINE Reals reals_where(Mask mask, Reals value) { return (Reals)(mask & (Mask)value); }

/* The lanes of the vector at position `first` that come before position `end`. */
INLINE Mask lanes_before(size_t first, size_t end)
{
    Mask positions;
    UNROLL
    for (int lane = 0; lane < LANES; lane++)
        positions[lane] = lane;
    return positions + (int32_t)first < (int32_t)end;
}

/* Bit k is set where lane k of the mask is. */
INLINE unsigned mask_bits(Mask mask)
{
#if REAL_BITS == 32
    return ints_bits(mask);
#else
    unsigned bits = 0;
    UNROLL
    for (int lane = 0; lane < LANES; lane++)
        bits |= (unsigned)(mask[lane] & 1) << lane;
    return bits;
#endif
}

INLINE void reals_from_doubles(const double *from, size_t count, Real *to)
{
    size_t j = 0;
#if REAL_BITS == 32
    for (; j + DOUBLE_LANES <= count; j += DOUBLE_LANES)
        doubles_narrow(to + j, doubles_load(from + j));
#else
    for (; j + DOUBLE_LANES <= count; j += DOUBLE_LANES)
        doubles_store(to + j, doubles_load(from + j));
#endif
    for (; j < count; j++)
        to[j] = (Real)from[j];
}

/* cos(2 pi t). With r the distance from t to the nearest integer, that is sin(2 pi (1/4 - r)),
 * whose angle is within pi/2. There the first Taylor term left out is below the last place. */
INLINE Reals reals_cos_turns(Reals t)
{
    const Real rounder = REAL_BITS == 32 ? 0x1.8p23 : 0x1.8p52;
    const int terms = REAL_BITS == 32 ? 6 : 11;
    Reals rest = t - ((t + rounder) - rounder);
    Reals distance = reals_min(reals_all((Real)0.5), reals_max(rest, -rest));
    Reals angle = ((Real)0.25 - distance) * (Real)6.283185307179586, square = angle * angle;
    Reals series = reals_all(1);
    UNROLL
    for (int n = terms - 1; n > 0; n--)
        series = reals_fma(square * (Real)(-1.0 / (2 * n * (2 * n + 1))), series, reals_all(1));
    return angle * series;
}

#endif
