#include "simd/dot.h"

#include "simd/vector.h"

enum { ROWS = 6, VECTORS = 2, WIDTH = VECTORS * DOUBLE_LANES };

/* The test on the count gives the usual case a fixed size, which compiles to vector moves. */
INLINE void load_line(Doubles line[VECTORS], const double *from, size_t count)
{
    double padded[WIDTH] = {0};
    if (count < WIDTH)
        from = memcpy(padded, from, count * sizeof *from);
    UNROLL
    for (size_t v = 0; v < VECTORS; v++)
        line[v] = doubles_load(from + v * DOUBLE_LANES);
}

INLINE void store_line(double *to, const Doubles line[VECTORS], size_t count)
{
    double padded[WIDTH];
    UNROLL
    for (size_t v = 0; v < VECTORS; v++)
        doubles_store((count < WIDTH ? padded : to) + v * DOUBLE_LANES, line[v]);
    if (count < WIDTH)
        memcpy(to, padded, count * sizeof *to);
}

/* `rows` must be a constant, so that the sums stay in registers. */
INLINE void multiply_tile(const DotBlock *block, size_t rows, size_t i, size_t j,
                          const Doubles *panel)
{
    size_t count = block->cols - j;
    const double *a = block->a + i * block->a_stride;
    double *c = block->c + i * block->c_stride + j;
    Doubles sums[ROWS][VECTORS];
    UNROLL
    for (size_t r = 0; r < rows; r++)
        load_line(sums[r], c + r * block->c_stride, count);
    for (size_t k = 0; k < block->depth; k++) {
        UNROLL
        for (size_t r = 0; r < rows; r++) {
            Doubles factor = doubles_all(a[r * block->a_stride + k]);
            UNROLL
            for (size_t v = 0; v < VECTORS; v++)
                sums[r][v] = doubles_fma(factor, panel[k * VECTORS + v], sums[r][v]);
        }
    }
    UNROLL
    for (size_t r = 0; r < rows; r++)
        store_line(c + r * block->c_stride, sums[r], count);
}

static void accumulate(const DotBlock *block)
{
    Doubles panel[DOT_MAX_DEPTH * VECTORS];
    for (size_t j = 0; j < block->cols; j += WIDTH) {
        for (size_t k = 0; k < block->depth; k++)
            load_line(panel + k * VECTORS, block->b + k * block->b_stride + j, block->cols - j);
        size_t i = 0;
        for (; i + ROWS <= block->rows; i += ROWS)
            multiply_tile(block, ROWS, i, j, panel);
        for (; i < block->rows; i++)
            multiply_tile(block, 1, i, j, panel);
    }
}

const DotKernels KERNEL_TABLE(dot_kernels) = {accumulate};
