/* The matrix products of networks, for either precision (simd/real.h).
 *
 * Pixels, one-hot columns and ReLU outputs are zero about as often as not. So a product is cut into
 * blocks whose part of b stays in the L1 cache, and each block takes the cheaper of two routes. A
 * tile is a few rows and vectors of c, summed in registers (Goto and van de Geijn 2008). A walk
 * takes one row of a at a time and visits only its non-zeros, for a panel of the columns of c. */
#ifndef CLEAVE_SIMD_PRODUCTS_H
#define CLEAVE_SIMD_PRODUCTS_H

#include "base/assert.h"
#include "base/sizes.h"
#include "simd/network.h"
#include "simd/real.h"
#include "simd/square.h"
#include "simd/tile.h"

enum {
    BLOCK_ROWS = 64,
    BLOCK_DEPTH = 64, /* the bits of a mask */
    /* A block's panel or band of b is at most 32 KB, the smallest L1 cache in use. A single panel
     * may be wider, as far as the registers go, since a second one would repeat the walk. */
    PANEL_VECTORS = SIMD_BYTES == 64 ? 8 : 14,
    MAX_PANEL_VECTORS = SIMD_BYTES == 64 ? 10 : 14,
    TILE_WIDTH = TILE_VECTORS * LANES,
    BAND_COLUMNS = 448 / sizeof(Real) / TILE_WIDTH * TILE_WIDTH,
    SHORT_TILE_ROWS = 4, /* for the rows that whole tiles leave over */
};

INLINE Reals starting_sum(const Product *p, size_t row, size_t column)
{
    return p->start ? reals_load((const Real *)p->start + row * p->start_stride + column)
                    : (Reals){0};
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

/* `rows` and `vectors` are constants, so the loops unroll and the sums stay in registers. */
INLINE void multiply_tile(const Product *p, size_t row, int rows, size_t column, int vectors)
{
    Reals sums[TILE_ROWS][TILE_VECTORS];
    UNROLL
    for (int i = 0; i < rows; i++) {
        UNROLL
        for (int v = 0; v < vectors; v++)
            sums[i][v] = starting_sum(p, row + (size_t)i, column + (size_t)v * LANES);
    }
    const size_t width = p->width, a_row = p->a_row, a_step = p->a_step;
    const Real *a = (const Real *)p->a + row * a_row, *b = (const Real *)p->b + column;
    Real *c = (Real *)p->c + row * width + column;
#pragma GCC unroll 2
    for (size_t left = p->depth; left > 0; left--, a += a_step, b += width) {
        UNROLL
        for (int i = 0; i < rows; i++) {
            Reals factor = reals_all(a[(size_t)i * a_row]);
            UNROLL
            for (int v = 0; v < vectors; v++)
                sums[i][v] = reals_fma(factor, reals_load(b + (size_t)v * LANES), sums[i][v]);
        }
    }
    UNROLL
    for (int i = 0; i < rows; i++) {
        UNROLL
        for (int v = 0; v < vectors; v++)
            reals_store(c + (size_t)i * width + (size_t)v * LANES, sums[i][v]);
    }
}

INLINE void multiply_strip(const Product *p, size_t row, int rows, size_t column, size_t end)
{
    size_t unfetched = p->upcoming && column == 0 ? (size_t)rows : 0, last = row + (size_t)rows;
    for (; column + TILE_WIDTH <= end; column += TILE_WIDTH) {
        if (unfetched > 0)
            fetch_upcoming(p, last - unfetched--);
        multiply_tile(p, row, rows, column, TILE_VECTORS);
    }
    while (unfetched > 0)
        fetch_upcoming(p, last - unfetched--);
    for (; column < end; column += LANES)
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
INLINE const Real *address_of(const Real *base, size_t bytes)
{
    const char *address = (const char *)base + bytes;
    __asm__("" : "+r"(address));
    return (const Real *)address;
}

/* Bit k of a row's mask is set if its kth value of a is not zero. */
INLINE void walk_panel(const Product *p, const uint64_t *masks, size_t column, int vectors)
{
    const size_t a_bytes = p->a_step * sizeof(Real), b_bytes = p->width * sizeof(Real);
    const bool in_place = p->start && p->start == p->c;
    const Real *b = address_of(p->b, column * sizeof(Real));
    for (size_t row = 0; row < p->rows; row++) {
        if (column == 0)
            fetch_upcoming(p, row);
        if (in_place && !masks[row])
            continue;
        const char *a = (const char *)address_of(p->a, row * p->a_row * sizeof(Real));
        Reals sums[MAX_PANEL_VECTORS];
        UNROLL
        for (int v = 0; v < vectors; v++)
            sums[v] = starting_sum(p, row, column + (size_t)v * LANES);
        for (uint64_t mask = masks[row]; mask; mask &= mask - 1) {
            size_t k = (unsigned)__builtin_ctzll(mask);
            Reals factor = reals_all(*(const Real *)(a + k * a_bytes));
            const Real *line = address_of(b, k * b_bytes);
            UNROLL
            for (int v = 0; v < vectors; v++)
                sums[v] = reals_fma(factor, reals_load(line + (size_t)v * LANES), sums[v]);
        }
        Real *c = (Real *)p->c + row * p->width + column;
        UNROLL
        for (int v = 0; v < vectors; v++)
            reals_store(c + (size_t)v * LANES, sums[v]);
    }
}

static size_t panel_count(size_t width)
{
    return width / LANES <= MAX_PANEL_VECTORS ? 1 : divide_up(width / LANES, PANEL_VECTORS);
}

static void multiply_by_walking(const Product *product, const uint64_t *masks)
{
    const Product own = *product, *p = &own; /* or every store might have changed its fields */
    size_t column = 0;
    for (size_t panels = panel_count(p->width); panels > 0; panels--) {
        size_t vectors = (p->width - column) / LANES / panels;
        /* Unrolling makes one copy of the walk for each constant width. */
        UNROLL
        for (int constant = 1; constant <= MAX_PANEL_VECTORS; constant++)
            if (vectors == (size_t)constant)
                walk_panel(p, masks, column, constant);
        column += vectors * LANES;
    }
}

static void mask_along_rows(const Product *p, uint64_t *restrict masks)
{
    for (size_t row = 0; row < p->rows; row++) {
        const Real *a = (const Real *)p->a + row * p->a_row;
        uint64_t mask = 0;
        UNROLL
        for (size_t k = 0; k < BLOCK_DEPTH; k += LANES)
            if (k < p->depth)
                mask |= (uint64_t)mask_bits(reals_load(a + k) != 0) << k;
        masks[row] = mask & (UINT64_MAX >> (BLOCK_DEPTH - p->depth));
    }
}

/* Each lane collects one row's bits for up to 32 steps, last step first. */
INLINE Mask half_masks(const Real *a, size_t a_step, size_t first, size_t end)
{
    MaskBits bits = {0};
#pragma GCC unroll 8
    for (size_t k = end; k > first; k--)
        bits = bits + bits - (MaskBits)(reals_load(a + (k - 1) * a_step) != 0);
    return (Mask)bits;
}

static void mask_across_rows(const Product *p, uint64_t *masks)
{
    for (size_t row = 0; row < p->rows; row += LANES) {
        Mask low = half_masks((const Real *)p->a + row, p->a_step, 0, size_min(p->depth, 32));
        Mask high = half_masks((const Real *)p->a + row, p->a_step, 32, p->depth);
        UNROLL
        for (int lane = 0; lane < LANES; lane++)
            masks[row + (size_t)lane] = (uint64_t)(uint32_t)high[lane] << 32 | (uint32_t)low[lane];
    }
}

/* Costs are counted in multiply-adds. A walk waits on their latency when its panel is narrow, and
 * mispredicts the end of each row. */
enum { LATENCY_COST = 8, ROW_COST = 24 };

static bool walking_pays(const Product *p, const uint64_t *masks)
{
    size_t entries = 0, vectors = p->width / LANES, panels = panel_count(p->width);
    for (size_t row = 0; row < p->rows; row++)
        entries += (size_t)__builtin_popcountll(masks[row]);
    size_t entry_cost = size_max(vectors + 2 * panels, LATENCY_COST);
    return entries * entry_cost + p->rows * panels * ROW_COST < p->rows * p->depth * vectors;
}

static void multiply_block(const Product *p)
{
    bool thin = p->rows < SHORT_TILE_ROWS || p->depth < SHORT_TILE_ROWS;
    if (!thin && p->width * 2 <= (size_t)LATENCY_COST * LANES) {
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
    ASSERT(whole->depth > 0 && whole->width % LANES == 0);
    ASSERT(whole->a_row == 1 || whole->a_step == 1);
    size_t depth = round_up(divide_up(whole->depth, divide_up(whole->depth, BLOCK_DEPTH)),
                            whole->a_step == 1 ? LANES : 1);
    Product block = *whole;
    for (size_t k = 0; k < whole->depth; k += depth) {
        block.depth = size_min(depth, whole->depth - k);
        block.b = (const Real *)whole->b + k * whole->width;
        block.start_stride = k > 0 ? whole->width : whole->start_stride;
        const Real *start = k > 0 ? whole->c : whole->start;
        for (size_t row = 0; row < whole->rows; row += BLOCK_ROWS) {
            block.rows = size_min(BLOCK_ROWS, whole->rows - row);
            block.a = (const Real *)whole->a + row * whole->a_row + k * whole->a_step;
            block.start = start ? start + row * block.start_stride : NULL;
            block.c = (Real *)whole->c + row * whole->width;
            block.upcoming = whole->upcoming ? whole->upcoming + row : NULL;
            multiply_block(&block);
        }
    }
}

enum { TERM_VECTORS = 8 };

INLINE size_t combine_panels(Terms terms, const Real *matrix, size_t width, Real *out,
                             size_t column, int vectors)
{
    size_t span = (size_t)vectors * LANES;
    for (; column + span <= width; column += span) {
        Reals sums[TERM_VECTORS];
        UNROLL
        for (int v = 0; v < vectors; v++)
            sums[v] = reals_load(out + column + (size_t)v * LANES);
        for (size_t k = 0; k < terms.count; k++) {
            Reals factor = reals_all((Real)terms.values[k]);
            const Real *line = matrix + terms.columns[k] * width + column;
            UNROLL
            for (int v = 0; v < vectors; v++)
                sums[v] = reals_fma(factor, reals_load(line + (size_t)v * LANES), sums[v]);
        }
        UNROLL
        for (int v = 0; v < vectors; v++)
            reals_store(out + column + (size_t)v * LANES, sums[v]);
    }
    return column;
}

static void combine(Terms terms, const void *matrix, size_t width, void *sums)
{
    size_t column = combine_panels(terms, matrix, width, sums, 0, TERM_VECTORS);
    column = combine_panels(terms, matrix, width, sums, column, TERM_VECTORS / 2);
    combine_panels(terms, matrix, width, sums, column, 1);
}

static void scatter(Terms terms, const void *line, size_t width, void *matrix)
{
    for (size_t k = 0; k < terms.count; k++) {
        Reals factor = reals_all((Real)terms.values[k]);
        Real *sums = (Real *)matrix + terms.columns[k] * width;
        for (size_t j = 0; j < width; j += LANES)
            reals_store(sums + j, reals_fma(factor, reals_load((const Real *)line + j),
                                            reals_load(sums + j)));
    }
}

static void transpose(const void *source, size_t rows, size_t width, void *target, size_t to_stride)
{
    const Real *from = source;
    Real *to = target;
    size_t row = 0;
#if REAL_BITS == 32
    for (; row + SQUARE_SIDE <= rows; row += SQUARE_SIDE) {
        const float *top = from + row * width;
        const float *const lines[] = {top, top + width, top + 2 * width, top + 3 * width};
        for (size_t j = 0; j < width; j += SQUARE_SIDE)
            transpose_square(lines, j, to + j * to_stride + row, to_stride);
    }
#endif
    for (; row < rows; row++)
        for (size_t j = 0; j < width; j++)
            to[j * to_stride + row] = from[row * width + j];
}

const ProductKernels REAL_TABLE(products) = {
    .lanes = LANES,
    .multiply = multiply,
    .combine = combine,
    .scatter = scatter,
    .transpose = transpose,
};

#endif
