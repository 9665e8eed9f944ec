#include "simd/distances.h"

#include "simd/vector.h"

enum { VECTORS = SIMD_BYTES == 64 ? 4 : 2, WIDTH = VECTORS * DOUBLE_LANES };

/* A comparison of doubles, read as integers of half the size, gives each lane's bit twice. */
#define EVEN_BITS 0x5555555555555555U

INLINE void screen_tile(const QueryPanel *panel, const double *const *rows, size_t first,
                        uint64_t *near)
{
    Doubles sums[SCREEN_ROWS][VECTORS] = {0};
    for (size_t j = 0; j < panel->length; j++) {
        const double *queries = panel->values + j * PANEL_QUERIES + first;
        UNROLL
        for (size_t r = 0; r < SCREEN_ROWS; r++) {
            UNROLL
            for (size_t v = 0; v < VECTORS; v++) {
                Doubles difference = doubles_load(queries + v * DOUBLE_LANES) - rows[r][j];
                sums[r][v] = doubles_fma(difference, difference, sums[r][v]);
            }
        }
    }
    UNROLL
    for (size_t r = 0; r < SCREEN_ROWS; r++) {
        UNROLL
        for (size_t v = 0; v < VECTORS; v++) {
            size_t q = first + v * DOUBLE_LANES;
            Longs below = sums[r][v] < doubles_load(panel->limits + q);
            near[r] |= (uint64_t)ints_bits((Ints)below) << 2 * q;
        }
    }
}

static void screen(const QueryPanel *panel, const double *const *rows, uint64_t *near)
{
    uint64_t bits[SCREEN_ROWS] = {0};
    for (size_t first = 0; first < PANEL_QUERIES; first += WIDTH)
        screen_tile(panel, rows, first, bits);
    for (size_t r = 0; r < SCREEN_ROWS; r++)
        near[r] = bits[r] & EVEN_BITS;
}

const DistanceKernels KERNEL_TABLE(distance_kernels) = {screen};
