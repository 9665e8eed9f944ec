/* The double-precision product against three plain loops, at every kind of ragged edge. */
#include "base/random.h"
#include "check.h"
#include "simd/dot.h"

#include <string.h>

enum { SIDE = DOT_MAX_DEPTH + 3, CELLS = SIDE * SIDE };

static double a[CELLS], b[CELLS], start[CELLS], c[CELLS];

static void check_block(size_t rows, size_t depth, size_t cols)
{
    memcpy(c, start, sizeof c);
    dot_kernels()->accumulate(&(DotBlock){rows, depth, cols, a, b, c, SIDE, SIDE, SIDE});
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j < SIDE; j++) {
            double expected = start[i * SIDE + j];
            for (size_t k = 0; i < rows && j < cols && k < depth; k++)
                expected += a[i * SIDE + k] * b[k * SIDE + j];
            check_near("product", expected, c[i * SIDE + j], 1e-13);
        }
    }
}

int main(void)
{
    check_begin();
    Random random = random_new(1, 0);
    for (size_t k = 0; k < CELLS; k++) {
        a[k] = random_normal(&random);
        b[k] = random_normal(&random);
        start[k] = random_normal(&random);
    }
    for (size_t rows = 1; rows <= 13; rows++) {
        for (size_t cols = 1; cols <= 33; cols++) {
            check_block(rows, 1, cols);
            check_block(rows, DOT_MAX_DEPTH, cols);
        }
    }
    return check_end();
}
