/* Transposes four by four words, with vectors that every processor has. */
#ifndef CLEAVE_SIMD_SQUARE_H
#define CLEAVE_SIMD_SQUARE_H

#include <stddef.h>

enum { SQUARE_SIDE = 4 };

typedef float Quad __attribute__((vector_size(16), aligned(4), may_alias));

static inline Quad zip_low(Quad a, Quad b) { return (Quad){a[0], b[0], a[1], b[1]}; }

static inline Quad zip_high(Quad a, Quad b) { return (Quad){a[2], b[2], a[3], b[3]}; }

/* to[k * to_stride + i] = rows[i][first + k]. The words are only moved, so they may be any bits. */
static inline void transpose_square(const float *const rows[SQUARE_SIDE], size_t first, float *to,
                                    size_t to_stride)
{
    Quad a = *(const Quad *)(rows[0] + first), b = *(const Quad *)(rows[1] + first);
    Quad c = *(const Quad *)(rows[2] + first), d = *(const Quad *)(rows[3] + first);
    *(Quad *)to = zip_low(zip_low(a, c), zip_low(b, d));
    *(Quad *)(to + to_stride) = zip_high(zip_low(a, c), zip_low(b, d));
    *(Quad *)(to + 2 * to_stride) = zip_low(zip_high(a, c), zip_high(b, d));
    *(Quad *)(to + 3 * to_stride) = zip_high(zip_high(a, c), zip_high(b, d));
}

#endif
