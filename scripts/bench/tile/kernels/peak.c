#include "../peak.h"

#include "simd/tile.h"

/* As many independent sums as the tile holds, which is enough to hide their latency. */
enum { SUMS = TILE_ROWS * TILE_VECTORS };

static double spin(size_t rounds)
{
    /* Volatile, so that the compiler can neither foresee the sums nor drop them. */
    volatile float opaque = 0.5F;
    Floats factor = floats_all(opaque);
    Floats sums[SUMS];
#pragma GCC unroll 24
    for (int i = 0; i < SUMS; i++)
        sums[i] = floats_all(opaque);
    for (size_t round = 0; round < rounds; round++) {
#pragma GCC unroll 24
        for (int i = 0; i < SUMS; i++)
            sums[i] = floats_fma(sums[i], factor, factor);
    }
#pragma GCC unroll 24
    for (int i = 0; i < SUMS; i++)
        opaque = sums[i][0];
    return 2.0 * FLOAT_LANES * SUMS * (double)rounds;
}

const PeakKernels KERNEL_TABLE(peak_kernels) = {.spin = spin};
