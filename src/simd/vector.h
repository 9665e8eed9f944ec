/* One register of numbers, in GCC's vector extensions. Only simd/kernels and the network's layers
 * include this, and all intrinsics are here. The build defines SIMD_ISA (a name) and SIMD_BYTES for
 * each pass.
 *
 * Operators work lane by lane, and a comparison gives a mask of all ones or zeros in each lane.
 * The compiler may not contract a * b + c, so a value never depends on where a loop computed it. */
#ifndef CLEAVE_SIMD_VECTOR_H
#define CLEAVE_SIMD_VECTOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if SIMD_BYTES == 64 && defined(__AVX512F__)
#include <immintrin.h>
#define X86(operation) _mm512_##operation
#elif SIMD_BYTES == 32 && defined(__AVX2__)
#include <immintrin.h>
#define X86(operation) _mm256_##operation
#elif defined(SIMD_NEON)
#include <arm_neon.h>
#endif

/* The name under which DECLARE_KERNELS expects this pass's table. */
#define KERNEL_TABLE(name) JOIN_EXPANDED(name, SIMD_ISA)
#define JOIN_EXPANDED(name, isa) JOIN(name, isa)
#define JOIN(name, isa) name##_##isa

#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 16")

enum { FLOAT_LANES = SIMD_BYTES / 4, DOUBLE_LANES = SIMD_BYTES / 8 };

typedef float Floats __attribute__((vector_size(SIMD_BYTES)));
typedef int32_t Ints __attribute__((vector_size(SIMD_BYTES)));
typedef double Doubles __attribute__((vector_size(SIMD_BYTES)));
typedef int64_t Longs __attribute__((vector_size(SIMD_BYTES)));
typedef float HalfFloats __attribute__((vector_size(SIMD_BYTES / 2)));

/* Loads and stores need no alignment. */
typedef Floats LooseFloats __attribute__((aligned(4), may_alias));
typedef Doubles LooseDoubles __attribute__((aligned(8), may_alias));
typedef HalfFloats LooseHalfFloats __attribute__((aligned(4), may_alias));

INLINE Floats floats_load(const float *from) { return *(const LooseFloats *)from; }

INLINE Doubles doubles_load(const double *from) { return *(const LooseDoubles *)from; }

INLINE void floats_store(float *to, Floats value) { *(LooseFloats *)to = value; }

INLINE void doubles_store(double *to, Doubles value) { *(LooseDoubles *)to = value; }

INLINE Floats floats_all(float value) { return value - (Floats){0}; }

INLINE Doubles doubles_all(double value) { return value - (Doubles){0}; }

/* Reads DOUBLE_LANES floats. */
INLINE Doubles doubles_widen(const float *from)
{
    HalfFloats narrow = *(const LooseHalfFloats *)from;
#ifdef X86
    return X86(cvtps_pd)(narrow); /* gcc 12 splits the portable form in two */
#else
    return __builtin_convertvector(narrow, Doubles);
#endif
}

/* Reads DOUBLE_LANES bytes. */
INLINE Doubles doubles_from_bytes(const uint8_t *from)
{
#if defined(X86) && SIMD_BYTES == 64
    return _mm512_cvtepi64_pd(_mm512_cvtepu8_epi64(_mm_loadu_si64(from)));
#elif defined(X86)
    int32_t four;
    memcpy(&four, from, sizeof four);
    return _mm256_cvtepi32_pd(_mm_cvtepu8_epi32(_mm_cvtsi32_si128(four)));
#else
    Doubles wide = {0};
    for (int lane = 0; lane < DOUBLE_LANES; lane++)
        wide[lane] = from[lane];
    return wide;
#endif
}

/* Reads FLOAT_LANES bytes. */
INLINE Floats floats_from_bytes(const uint8_t *from)
{
#if defined(X86) && SIMD_BYTES == 64
    return _mm512_cvtepi32_ps(_mm512_cvtepu8_epi32(_mm_loadu_si128((const void *)from)));
#elif defined(X86)
    return _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(_mm_loadu_si64(from)));
#else
    Floats wide = {0};
    for (int lane = 0; lane < FLOAT_LANES; lane++)
        wide[lane] = from[lane];
    return wide;
#endif
}

/* From position `at` of an array of doubles if `wide`, and otherwise of floats. */
INLINE Doubles doubles_read(const void *array, size_t at, bool wide)
{
    return wide ? doubles_load((const double *)array + at)
                : doubles_widen((const float *)array + at);
}

/* Writes DOUBLE_LANES floats. */
INLINE void doubles_narrow(float *to, Doubles value)
{
    *(LooseHalfFloats *)to = __builtin_convertvector(value, HalfFloats);
}

/* a * b + c */
INLINE Floats floats_fma(Floats a, Floats b, Floats c)
{
#if defined(X86)
    return X86(fmadd_ps)(a, b, c);
#elif defined(SIMD_NEON)
    return vfmaq_f32(c, a, b);
#else
    return a * b + c;
#endif
}

INLINE Doubles doubles_fma(Doubles a, Doubles b, Doubles c)
{
#if defined(X86)
    return X86(fmadd_pd)(a, b, c);
#elif defined(SIMD_NEON)
    return vfmaq_f64(c, a, b);
#else
    return a * b + c;
#endif
}

/* Each lane of a and b holds two 16-bit integers: c plus both their products. */
INLINE Ints short_pairs_fma(Ints a, Ints b, Ints c)
{
#if defined(X86) && SIMD_BYTES == 64
    return c + (Ints)_mm512_madd_epi16((__m512i)a, (__m512i)b);
#elif defined(X86)
    return c + (Ints)_mm256_madd_epi16((__m256i)a, (__m256i)b);
#else
    Ints low_a = ((a & 0xffff) ^ 0x8000) - 0x8000;
    Ints low_b = ((b & 0xffff) ^ 0x8000) - 0x8000;
    return c + low_a * low_b + (a >> 16) * (b >> 16);
#endif
}

INLINE Floats floats_select(Ints mask, Floats yes, Floats no)
{
#if defined(X86) && SIMD_BYTES == 32
    return X86(blendv_ps)(no, yes, (Floats)mask);
#else
    return (Floats)((mask & (Ints)yes) | (~mask & (Ints)no));
#endif
}

INLINE Doubles doubles_select(Longs mask, Doubles yes, Doubles no)
{
#if defined(X86) && SIMD_BYTES == 32
    return X86(blendv_pd)(no, yes, (Doubles)mask);
#else
    return (Doubles)((mask & (Longs)yes) | (~mask & (Longs)no));
#endif
}

/* With a NaN on either side, these four give `b`. */
#ifdef X86
INLINE Floats floats_max(Floats a, Floats b) { return X86(max_ps)(a, b); }
INLINE Floats floats_min(Floats a, Floats b) { return X86(min_ps)(a, b); }
INLINE Doubles doubles_max(Doubles a, Doubles b) { return X86(max_pd)(a, b); }
INLINE Doubles doubles_min(Doubles a, Doubles b) { return X86(min_pd)(a, b); }
#else
INLINE Floats floats_max(Floats a, Floats b) { return floats_select(a > b, a, b); }
INLINE Floats floats_min(Floats a, Floats b) { return floats_select(a < b, a, b); }
INLINE Doubles doubles_max(Doubles a, Doubles b) { return doubles_select(a > b, a, b); }
INLINE Doubles doubles_min(Doubles a, Doubles b) { return doubles_select(a < b, a, b); }
#endif

INLINE Floats floats_sqrt(Floats value)
{
#if defined(X86)
    return X86(sqrt_ps)(value);
#elif defined(SIMD_NEON)
    return vsqrtq_f32(value);
#else
    for (int lane = 0; lane < FLOAT_LANES; lane++)
        value[lane] = __builtin_sqrtf(value[lane]);
    return value;
#endif
}

/* Bit k is set where lane k of the mask is. */
INLINE unsigned ints_bits(Ints mask)
{
#if defined(X86) && SIMD_BYTES == 64
    return _mm512_movepi32_mask((__m512i)mask);
#elif defined(X86)
    return (unsigned)_mm256_movemask_ps((Floats)mask);
#else
    unsigned bits = 0;
    for (int lane = 0; lane < FLOAT_LANES; lane++)
        bits |= (unsigned)(mask[lane] & 1) << lane;
    return bits;
#endif
}

typedef int32_t QuadMask __attribute__((vector_size(16)));

/* The same for four lanes. */
INLINE unsigned quad_bits(QuadMask mask)
{
#ifdef X86
    return (unsigned)_mm_movemask_ps((__m128)mask);
#else
    return (unsigned)((mask[0] & 1) | (mask[1] & 2) | (mask[2] & 4) | (mask[3] & 8));
#endif
}

/* Within each four lanes: a0 + a2, b0 + b2, a1 + a3, b1 + b3. */
INLINE Floats floats_add_halves(Floats a, Floats b)
{
#ifdef X86
    return X86(unpacklo_ps)(a, b) + X86(unpackhi_ps)(a, b);
#else
    Floats sums;
    UNROLL
    for (int lane = 0; lane < FLOAT_LANES; lane++) {
        int from = lane / 4 * 4 + lane % 4 / 2;
        sums[lane] = lane % 2 ? b[from] + b[from + 2] : a[from] + a[from + 2];
    }
    return sums;
#endif
}

INLINE float floats_sum(Floats value)
{
    UNROLL
    for (int half = FLOAT_LANES / 2; half > 0; half /= 2) {
        UNROLL
        for (int lane = 0; lane < half; lane++)
            value[lane] += value[lane + half];
    }
    return value[0];
}

INLINE double doubles_sum(Doubles value)
{
#if defined(X86) && SIMD_BYTES == 64
    return _mm512_reduce_add_pd(value); /* the same order; gcc 12 takes the loop lane by lane */
#else
    UNROLL
    for (int half = DOUBLE_LANES / 2; half > 0; half /= 2) {
        UNROLL
        for (int lane = 0; lane < half; lane++)
            value[lane] += value[lane + half];
    }
    return value[0];
#endif
}

#endif
