/* A network's matrix products.
 *
 * Pixels, one-hot columns and ReLU outputs are zero about as often as not. So a product is cut into
 * blocks whose part of b stays in the L1 cache, and each block takes the cheaper of two routes: the
 * register tile, or a walk over the non-zeros of one row of a at a time. */
#include "base/sizes.h"
#include "simd/network.h"
#include "simd/square.h"
#include "simd/tile.h"

enum {
    BLOCK_ROWS = 64,
    BLOCK_DEPTH = 64, /* the bits of a mask */
    PANEL_VECTORS = SIMD_BYTES == 64 ? 8 : 14,
    BAND_COLUMNS = 112 / TILE_COLUMNS * TILE_COLUMNS, /* of b, which tiles keep in the cache */
    SHORT_TILE_ROWS = 4,
};

INLINE Floats starting_sum(const Product *p, size_t row, size_t column)
{
    return p->start ? floats_load(p->start + row * p->start_stride + column) : (Floats){0};
}

INLINE void fetch_upcoming(const Product *p, size_t row)
{
    if (!p->upcoming)
        return;
    const char *bytes = p->upcoming[row];
    for (size_t at = 0; at < p->upcoming_bytes; at += CACHE_LINE)
        __builtin_prefetch(bytes + at);
    __builtin_prefetch(bytes + p->upcoming_bytes - 1);
}

INLINE void multiply_tile(const Product *p, size_t row, int rows, size_t column, int vectors)
{
    Tile tile;
    UNROLL
    for (int i = 0; i < rows; i++) {
        UNROLL
        for (int v = 0; v < vectors; v++)
            tile.sums[i][v] = starting_sum(p, row + (size_t)i, column + (size_t)v * FLOAT_LANES);
    }
    size_t width = p->width;
    float *c = p->c + row * width + column;
    tile_multiply(&tile, rows, vectors, p->depth, p->a + row * p->a_row, p->a_row, p->a_step,
                  p->b + column, width);
    UNROLL
    for (int i = 0; i < rows; i++) {
        UNROLL
        for (int v = 0; v < vectors; v++)
            floats_store(c + (size_t)i * width + (size_t)v * FLOAT_LANES, tile.sums[i][v]);
    }
}

INLINE void multiply_strip(const Product *p, size_t row, int rows, size_t column, size_t end)
{
    size_t unfetched = p->upcoming && column == 0 ? (size_t)rows : 0, last = row + (size_t)rows;
    for (; column + TILE_COLUMNS <= end; column += TILE_COLUMNS) {
        if (unfetched > 0)
            fetch_upcoming(p, last - unfetched--);
        multiply_tile(p, row, rows, column, TILE_VECTORS);
    }
    while (unfetched > 0)
        fetch_upcoming(p, last - unfetched--);
    for (; column < end; column += FLOAT_LANES)
        multiply_tile(p, row, rows, column, 1);
}

static void multiply_by_tiles(const Product *p)
{
    for (size_t column = 0; column < p->width; column += BAND_COLUMNS) {
        size_t row = 0, end = size_min(column + BAND_COLUMNS, p->width);
        for (; row + TILE_ROWS <= p->rows && p->rows - row != 2 * (size_t)SHORT_TILE_ROWS;
             row += TILE_ROWS)
            multiply_strip(p, row, TILE_ROWS, column, end);
        for (; row + SHORT_TILE_ROWS <= p->rows; row += SHORT_TILE_ROWS)
            multiply_strip(p, row, SHORT_TILE_ROWS, column, end);
        for (; row < p->rows; row++)
            multiply_strip(p, row, 1, column, end);
    }
}

/* An address that the compiler must keep in a register, instead of working it out at each use. */
INLINE const float *address_of(const float *base, size_t bytes)
{
    const char *address = (const char *)base + bytes;
    __asm__("" : "+r"(address));
    return (const float *)address;
}

/* Where another thread shares the core, every instruction here shows in the time. */
INLINE void walk_panel(const Product *p, const uint64_t *masks, size_t column, int vectors)
{
    const size_t a_bytes = p->a_step * sizeof(float), b_bytes = p->width * sizeof(float);
    const bool in_place = p->start && p->start == p->c;
    const float *b = address_of(p->b, column * sizeof(float));
    for (size_t row = 0; row < p->rows; row++) {
        if (column == 0)
            fetch_upcoming(p, row);
        if (in_place && !masks[row])
            continue;
        const char *a = (const char *)address_of(p->a, row * p->a_row * sizeof(float));
        Floats sums[PANEL_VECTORS];
        UNROLL
        for (int v = 0; v < vectors; v++)
            sums[v] = starting_sum(p, row, column + (size_t)v * FLOAT_LANES);
        for (uint64_t mask = masks[row]; mask; mask &= mask - 1) {
            size_t k = (unsigned)__builtin_ctzll(mask);
            Floats factor = floats_all(*(const float *)(a + k * a_bytes));
            const float *line = address_of(b, k * b_bytes);
            UNROLL
            for (int v = 0; v < vectors; v++)
                sums[v] = floats_fma(factor, floats_load(line + (size_t)v * FLOAT_LANES), sums[v]);
        }
        float *c = p->c + row * p->width + column;
        UNROLL
        for (int v = 0; v < vectors; v++)
            floats_store(c + (size_t)v * FLOAT_LANES, sums[v]);
    }
}

static size_t panel_count(size_t width) { return divide_up(width / FLOAT_LANES, PANEL_VECTORS); }

static void multiply_by_walking(const Product *product, const uint64_t *masks)
{
    const Product own = *product, *p = &own; /* or every store might have changed its fields */
    size_t column = 0;
    for (size_t panels = panel_count(p->width); panels > 0; panels--) {
        size_t vectors = (p->width - column) / FLOAT_LANES / panels;
        /* Unrolling makes one copy of the walk for each constant width. */
        UNROLL
        for (int constant = 1; constant <= PANEL_VECTORS; constant++)
            if (vectors == (size_t)constant)
                walk_panel(p, masks, column, constant);
        column += vectors * FLOAT_LANES;
    }
}

static void mask_along_rows(const Product *p, uint64_t *restrict masks)
{
    for (size_t row = 0; row < p->rows; row++) {
        const float *a = p->a + row * p->a_row;
        uint64_t mask = 0;
        UNROLL
        for (size_t k = 0; k < BLOCK_DEPTH; k += FLOAT_LANES)
            if (k < p->depth)
                mask |= (uint64_t)ints_bits(floats_load(a + k) != 0) << k;
        masks[row] = mask & (UINT64_MAX >> (BLOCK_DEPTH - p->depth));
    }
}

/* Each lane collects one row's bits for up to 32 steps, last step first. */
INLINE Ints half_masks(const float *a, size_t a_step, size_t first, size_t end)
{
    typedef uint32_t Bits __attribute__((vector_size(SIMD_BYTES)));
    Bits bits = {0};
#pragma GCC unroll 8
    for (size_t k = end; k > first; k--)
        bits = bits + bits - (Bits)(floats_load(a + (k - 1) * a_step) != 0);
    return (Ints)bits;
}

static void mask_across_rows(const Product *p, uint64_t *masks)
{
    for (size_t row = 0; row < p->rows; row += FLOAT_LANES) {
        Ints low = half_masks(p->a + row, p->a_step, 0, size_min(p->depth, 32));
        Ints high = half_masks(p->a + row, p->a_step, 32, p->depth);
        UNROLL
        for (int lane = 0; lane < FLOAT_LANES; lane++)
            masks[row + (size_t)lane] = (uint64_t)(uint32_t)high[lane] << 32 | (uint32_t)low[lane];
    }
}

/* Costs are counted in multiply-adds. A walk waits on their latency when its panel is narrow, and
 * mispredicts the end of each row. */
enum { LATENCY_COST = 8, ROW_COST = 24 };

static bool walking_pays(const Product *p, const uint64_t *masks)
{
    size_t entries = 0, vectors = p->width / FLOAT_LANES, panels = panel_count(p->width);
    for (size_t row = 0; row < p->rows; row++)
        entries += (size_t)__builtin_popcountll(masks[row]);
    size_t entry_cost = size_max(vectors + 2 * panels, LATENCY_COST);
    return entries * entry_cost + p->rows * panels * ROW_COST < p->rows * p->depth * vectors;
}

static void multiply_block(const Product *p)
{
    bool thin = p->rows < SHORT_TILE_ROWS || p->depth < SHORT_TILE_ROWS;
    if (!thin && p->width * 2 <= (size_t)LATENCY_COST * FLOAT_LANES) {
        multiply_by_tiles(p);
        return;
    }
    uint64_t masks[BLOCK_ROWS];
    if (p->a_step == 1)
        mask_along_rows(p, masks);
    else
        mask_across_rows(p, masks);
    if (thin || walking_pays(p, masks))
        multiply_by_walking(p, masks);
    else
        multiply_by_tiles(p);
}

static void multiply(const Product *whole)
{
    size_t depth = round_up(divide_up(whole->depth, divide_up(whole->depth, BLOCK_DEPTH)),
                            whole->a_step == 1 ? FLOAT_LANES : 1);
    Product block = *whole;
    for (size_t k = 0; k < whole->depth; k += depth) {
        block.depth = size_min(depth, whole->depth - k);
        block.b = whole->b + k * whole->width;
        block.start_stride = k > 0 ? whole->width : whole->start_stride;
        const float *start = k > 0 ? whole->c : whole->start;
        for (size_t row = 0; row < whole->rows; row += BLOCK_ROWS) {
            block.rows = size_min(BLOCK_ROWS, whole->rows - row);
            block.a = whole->a + row * whole->a_row + k * whole->a_step;
            block.start = start ? start + row * block.start_stride : NULL;
            block.c = whole->c + row * whole->width;
            block.upcoming = whole->upcoming ? whole->upcoming + row : NULL;
            multiply_block(&block);
        }
    }
}

enum { TERM_VECTORS = 8 };

INLINE size_t combine_panels(Terms terms, const float *matrix, size_t width, float *out,
                             size_t column, int vectors)
{
    size_t span = (size_t)vectors * FLOAT_LANES;
    for (; column + span <= width; column += span) {
        Floats sums[TERM_VECTORS];
        UNROLL
        for (int v = 0; v < vectors; v++)
            sums[v] = floats_load(out + column + (size_t)v * FLOAT_LANES);
        for (size_t k = 0; k < terms.count; k++) {
            Floats factor = floats_all((float)terms.values[k]);
            const float *line = matrix + terms.columns[k] * width + column;
            UNROLL
            for (int v = 0; v < vectors; v++)
                sums[v] = floats_fma(factor, floats_load(line + (size_t)v * FLOAT_LANES), sums[v]);
        }
        UNROLL
        for (int v = 0; v < vectors; v++)
            floats_store(out + column + (size_t)v * FLOAT_LANES, sums[v]);
    }
    return column;
}

static void combine(Terms terms, const float *matrix, size_t width, float *sums)
{
    size_t column = combine_panels(terms, matrix, width, sums, 0, TERM_VECTORS);
    column = combine_panels(terms, matrix, width, sums, column, TERM_VECTORS / 2);
    combine_panels(terms, matrix, width, sums, column, 1);
}

INLINE size_t combine_exact_panels(Terms terms, const double *matrix, size_t width, double *out,
                                   size_t column, int vectors)
{
    size_t span = (size_t)vectors * DOUBLE_LANES;
    for (; column + span <= width; column += span) {
        Doubles sums[TERM_VECTORS];
        UNROLL
        for (int v = 0; v < vectors; v++)
            sums[v] = doubles_load(out + column + (size_t)v * DOUBLE_LANES);
        for (size_t k = 0; k < terms.count; k++) {
            Doubles factor = doubles_all(terms.values[k]);
            const double *line = matrix + terms.columns[k] * width + column;
            UNROLL
            for (int v = 0; v < vectors; v++)
                sums[v] =
                    doubles_fma(factor, doubles_load(line + (size_t)v * DOUBLE_LANES), sums[v]);
        }
        UNROLL
        for (int v = 0; v < vectors; v++)
            doubles_store(out + column + (size_t)v * DOUBLE_LANES, sums[v]);
    }
    return column;
}

static void combine_exactly(Terms terms, const double *matrix, size_t width, double *sums)
{
    size_t column = combine_exact_panels(terms, matrix, width, sums, 0, TERM_VECTORS);
    combine_exact_panels(terms, matrix, width, sums, column, 2);
}

static void scatter(Terms terms, const float *line, size_t width, float *matrix)
{
    for (size_t k = 0; k < terms.count; k++) {
        Floats factor = floats_all((float)terms.values[k]);
        float *sums = matrix + terms.columns[k] * width;
        for (size_t j = 0; j < width; j += FLOAT_LANES)
            floats_store(sums + j,
                         floats_fma(factor, floats_load(line + j), floats_load(sums + j)));
    }
}

static void transpose(const float *from, size_t rows, size_t width, float *to, size_t to_stride)
{
    size_t row = 0;
    for (; row + SQUARE_SIDE <= rows; row += SQUARE_SIDE) {
        const float *top = from + row * width;
        const float *const lines[] = {top, top + width, top + 2 * width, top + 3 * width};
        for (size_t j = 0; j < width; j += SQUARE_SIDE)
            transpose_square(lines, j, to + j * to_stride + row, to_stride);
    }
    for (; row < rows; row++)
        for (size_t j = 0; j < width; j++)
            to[j * to_stride + row] = from[row * width + j];
}

const ProductKernels KERNEL_TABLE(product_kernels) = {
    .lanes = FLOAT_LANES,
    .multiply = multiply,
    .combine = combine,
    .combine_exactly = combine_exactly,
    .scatter = scatter,
    .transpose = transpose,
};
