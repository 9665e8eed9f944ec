#include "simd/screen.h"

#include "simd/square.h"
#include "simd/vector.h"

#include <float.h>
#include <math.h>

_Static_assert((int)SCREEN_ROWS == (int)SQUARE_SIDE, "a Quad holds a value for each row");

enum { TILE_PLANES = SIMD_BYTES == 64 ? 6 : 3 }; /* as many sums as the registers hold */

/* A product is rounded once for each vector of the row, at most six times as the lanes are added,
 * and twice as its factors become floats. Each rounding costs under FLT_EPSILON |w| |x| (Higham,
 * Accuracy and Stability of Numerical Algorithms, 3.1), or FLT_MIN |x| if it underflows. */
static void round_plane(RoundedPlane *rounded, const double *plane, size_t length,
                        double norm_bound)
{
    size_t j = 0;
    for (; j + DOUBLE_LANES <= length; j += DOUBLE_LANES)
        doubles_narrow(rounded->weights + j, doubles_load(plane + j));
    for (; j < length; j++)
        rounded->weights[j] = (float)plane[j];
    double roundings = (double)length / FLOAT_LANES + 9;
    rounded->error = (float)(roundings * FLT_EPSILON * norm_bound + (double)length * FLT_MIN);
}

INLINE Quad fold_to_quad(Floats value)
{
    Quad quads[FLOAT_LANES / SQUARE_SIDE];
    memcpy(quads, &value, sizeof quads);
    UNROLL
    for (int half = FLOAT_LANES / SQUARE_SIDE / 2; half > 0; half /= 2) {
        UNROLL
        for (int q = 0; q < half; q++)
            quads[q] += quads[q + half];
    }
    return quads[0];
}

/* Lane r is the sum of all lanes of sums[r]. */
INLINE Quad add_lanes(const Floats sums[SCREEN_ROWS])
{
    return fold_to_quad(floats_add_halves(floats_add_halves(sums[0], sums[2]),
                                          floats_add_halves(sums[1], sums[3])));
}

/* A value that overflowed is in doubt too. */
INLINE Doubts doubts_about(const RoundedRows *rows, const RoundedPlane *plane, Quad values)
{
    Quad error = *(const Quad *)rows->norms * plane->error;
    QuadMask positive = *(const Quad *)rows->classes == plane->positive_class;
    Quad margins = (Quad)((QuadMask)values ^ (~positive & INT32_MIN));
    return quad_bits(~((margins > error) & (margins < INFINITY)));
}

/* `count` is a constant, so that the sums stay in registers. */
INLINE Doubts screen_tile(const RoundedRows *rows, const RoundedPlane *planes, int count)
{
    Floats sums[TILE_PLANES][SCREEN_ROWS] = {0};
    for (size_t j = 0; j < rows->stride; j += FLOAT_LANES) {
        Floats weights[TILE_PLANES];
        UNROLL
        for (int p = 0; p < count; p++)
            weights[p] = floats_load(planes[p].weights + j);
        UNROLL
        for (size_t r = 0; r < SCREEN_ROWS; r++) {
            __builtin_prefetch(rows->ahead[r] + j * rows->ahead_size);
            Floats x = floats_load(rows->values + r * rows->stride + j);
            UNROLL
            for (int p = 0; p < count; p++)
                sums[p][r] = floats_fma(x, weights[p], sums[p][r]);
        }
    }
    Doubts doubts = 0;
    UNROLL
    for (int p = 0; p < count; p++)
        doubts |= doubts_about(rows, &planes[p], add_lanes(sums[p])) << (p * SCREEN_ROWS);
    return doubts;
}

static Doubts find_doubts(const RoundedRows *rows, const RoundedPlane *planes, size_t count)
{
    Doubts doubts = 0;
    for (size_t p = 0; p < count; p += TILE_PLANES) {
        size_t tile = count - p < TILE_PLANES ? count - p : TILE_PLANES;
        UNROLL
        for (int constant = 1; constant <= TILE_PLANES; constant++)
            if (tile == (size_t)constant)
                doubts |= screen_tile(rows, planes + p, constant) << (p * SCREEN_ROWS);
    }
    return doubts;
}

const ScreenKernels KERNEL_TABLE(screen_kernels) = {round_plane, find_doubts};
