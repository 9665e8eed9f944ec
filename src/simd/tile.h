/* The register tile: a small block of a matrix product that stays in registers from the first
 * multiply to the last. Callers inline it and apply their own epilogue before storing. */
#ifndef CLEAVE_SIMD_TILE_H
#define CLEAVE_SIMD_TILE_H

#include "simd/vector.h"

/* As many sums as the register file holds, beside one row of b and one value of a. */
enum {
    TILE_ROWS = SIMD_BYTES == 64 ? 12 : 6,
#ifdef SIMD_NEON
    TILE_VECTORS = 4,
#else
    TILE_VECTORS = 2,
#endif
    TILE_COLUMNS = TILE_VECTORS * FLOAT_LANES,
};

typedef struct Tile {
    Floats sums[TILE_ROWS][TILE_VECTORS];
} Tile;

/* sums[i][j] += sum over k < depth of a[i * a_row + k * a_step] * b[k * b_step + j], for the first
 * `rows` rows and `vectors` vectors. Both must be constants, so that the loops unroll. */
INLINE void tile_multiply(Tile *tile, int rows, int vectors, size_t depth, const float *a,
                          size_t a_row, size_t a_step, const float *b, size_t b_step)
{
    _Pragma("GCC unroll 4") for (size_t k = 0; k < depth; k++, a += a_step, b += b_step)
    {
        Floats line[TILE_VECTORS];
        UNROLL
        for (int v = 0; v < vectors; v++)
            line[v] = floats_load(b + (size_t)v * FLOAT_LANES);
        UNROLL
        for (int i = 0; i < rows; i++) {
            Floats factor = floats_all(a[(size_t)i * a_row]);
            UNROLL
            for (int v = 0; v < vectors; v++)
                tile->sums[i][v] = floats_fma(factor, line[v], tile->sums[i][v]);
        }
    }
}

#endif
