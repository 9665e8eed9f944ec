#include "simd/gram.h"

#include "simd/kernel_functions.h"
#include "simd/tile.h"

#include <math.h>

enum {
    DOUBLE_TILE_COLUMNS = TILE_VECTORS * DOUBLE_LANES,
    PANEL_LINE = TILE_VECTORS * SIMD_BYTES, /* bytes in one word of each of a panel's columns */
};

typedef int32_t HalfInts __attribute__((vector_size(SIMD_BYTES / 2)));
typedef int16_t QuarterShorts __attribute__((vector_size(SIMD_BYTES / 4)));

static double encode_shorts(void *words, const double *values, const double *centre, size_t count,
                            double step)
{
    const Doubles rounder = doubles_all(0x1.8p52);
    const Doubles largest = doubles_all(INT16_MAX);
    Doubles norm = {0};
    Doubles misfit = {0};
    for (size_t k = 0; k < count; k += DOUBLE_LANES) {
        Doubles steps = (doubles_load(values + k) - doubles_load(centre + k)) * (1 / step);
        Doubles whole = doubles_max(doubles_min((steps + rounder) - rounder, largest), -largest);
        /* A value fits if rounding moves it no further than narrowing it to a float would. */
        Doubles error = steps - whole;
        misfit = doubles_max(misfit, error * error - 4e-15 * (whole * whole + 1.0));
        norm = doubles_fma(whole, whole, norm);
        QuarterShorts shorts =
            __builtin_convertvector(__builtin_convertvector(whole, HalfInts), QuarterShorts);
        memcpy((int16_t *)words + k, &shorts, sizeof shorts);
    }
    double total = doubles_sum(norm); /* no dot product passes the larger norm */
    return doubles_sum(misfit) == 0 && total <= INT32_MAX ? total * step * step : NAN;
}

static double encode_floats(void *words, const double *values, const double *centre, size_t count,
                            double step)
{
    (void)step;
    Doubles norm = {0};
    for (size_t k = 0; k < count; k += DOUBLE_LANES) {
        doubles_narrow((float *)words + k, doubles_load(values + k) - doubles_load(centre + k));
        Doubles value = doubles_widen((float *)words + k);
        norm = doubles_fma(value, value, norm);
    }
    return doubles_sum(norm);
}

static double encode_doubles(void *words, const double *values, const double *centre, size_t count,
                             double step)
{
    (void)step;
    Doubles norm = {0};
    for (size_t k = 0; k < count; k += DOUBLE_LANES) {
        Doubles value = doubles_load(values + k) - doubles_load(centre + k);
        doubles_store((double *)words + k, value);
        norm = doubles_fma(value, value, norm);
    }
    return doubles_sum(norm);
}

/* Draws one part of some memory, `lines` long, into the second cache. The address is not a
 * pointer, as it may lie past the last panel. */
INLINE void prefetch_part(uintptr_t start, size_t lines, size_t part)
{
    for (size_t line = part * lines; line < (part + 1) * lines; line++)
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        __builtin_prefetch((const void *)(start + line * CACHE_LINE), 0, 2);
}

/* Deep rows are multiplied a slice at a time, with the running sums parked in `out`. */
typedef struct Slice {
    size_t start, depth;
    bool is_last;
    size_t ahead; /* bytes from a panel's part of this slice to the part that is wanted next */
    size_t lines; /* how much of that each strip of rows fetches */
} Slice;

/* The operands of one tile. Words and values have the same size. */
typedef struct Operands {
    const void *a, *b;
    void *const *out;
    size_t column;
} Operands;

INLINE void float_tile(const GramBlock *block, Slice slice, Operands at, int rows)
{
    Tile tile;
    UNROLL
    for (int i = 0; i < rows; i++) {
        UNROLL
        for (size_t v = 0; v < TILE_VECTORS; v++)
            tile.sums[i][v] = slice.start
                                  ? floats_load((float *)at.out[i] + at.column + v * FLOAT_LANES)
                                  : (Floats){0};
    }
    tile_multiply(&tile, rows, TILE_VECTORS, slice.depth, at.a, block->row_stride, 1, at.b,
                  TILE_COLUMNS);
    UNROLL
    for (int i = 0; i < rows; i++) {
        float *out = (float *)at.out[i] + at.column;
        UNROLL
        for (size_t v = 0; v < TILE_VECTORS; v++)
            floats_store(out + v * FLOAT_LANES, tile.sums[i][v]);
    }
}

INLINE void short_tile(const GramBlock *block, Slice slice, Operands at, int rows)
{
    Ints sums[TILE_ROWS][TILE_VECTORS];
    UNROLL
    for (int i = 0; i < rows; i++) {
        UNROLL
        for (size_t v = 0; v < TILE_VECTORS; v++)
            sums[i][v] = slice.start
                             ? (Ints)floats_load((float *)at.out[i] + at.column + v * FLOAT_LANES)
                             : (Ints){0};
    }
    const int32_t *a = at.a;
    const Ints *b = at.b;
    for (const int32_t *end = a + slice.depth; a < end; a++, b += TILE_VECTORS) {
        UNROLL
        for (int i = 0; i < rows; i++) {
            Ints pair = a[i * block->row_stride] - (Ints){0};
            UNROLL
            for (int v = 0; v < TILE_VECTORS; v++)
                sums[i][v] = short_pairs_fma(pair, b[v], sums[i][v]);
        }
    }
    UNROLL
    for (int i = 0; i < rows; i++) {
        float *out = (float *)at.out[i] + at.column;
        UNROLL
        for (size_t v = 0; v < TILE_VECTORS; v++)
            floats_store(out + v * FLOAT_LANES,
                         slice.is_last ? __builtin_convertvector(sums[i][v], Floats) * block->unit
                                       : (Floats)sums[i][v]);
    }
}

INLINE void double_tile(const GramBlock *block, Slice slice, Operands at, int rows, bool distances)
{
    Doubles sums[TILE_ROWS][TILE_VECTORS];
    UNROLL
    for (int i = 0; i < rows; i++) {
        UNROLL
        for (size_t v = 0; v < TILE_VECTORS; v++)
            sums[i][v] = slice.start
                             ? doubles_load((double *)at.out[i] + at.column + v * DOUBLE_LANES)
                             : (Doubles){0};
    }
    const double *a = at.a;
    const Doubles *b = at.b;
    for (const double *end = a + slice.depth; a < end; a++, b += TILE_VECTORS) {
        UNROLL
        for (int i = 0; i < rows; i++) {
            Doubles value = doubles_all(a[i * block->row_stride]);
            UNROLL
            for (int v = 0; v < TILE_VECTORS; v++)
                sums[i][v] = distances ? doubles_fma(value - b[v], value - b[v], sums[i][v])
                                       : doubles_fma(value, b[v], sums[i][v]);
        }
    }
    UNROLL
    for (int i = 0; i < rows; i++) {
        double *out = (double *)at.out[i] + at.column;
        UNROLL
        for (size_t v = 0; v < TILE_VECTORS; v++)
            doubles_store(out + v * DOUBLE_LANES,
                          distances && slice.is_last ? sums[i][v] * -0.5 : sums[i][v]);
    }
}

/* The rows stay in the first cache while the panels stream past, and are finished there. */
INLINE void multiply_strip(const GramBlock *block, Format format, Slice slice, size_t first,
                           int rows)
{
    const size_t size = format_size(format);
    Operands at = {
        .a = (const char *)block->row_words + (first * block->row_stride + slice.start) * size,
        .out = block->out + first,
    };
    for (; at.column < block->width; at.column += PANEL_LINE / size) {
        at.b = (const char *)block->panels + at.column * block->depth * size +
               slice.start * PANEL_LINE;
        if (rows == TILE_ROWS)
            prefetch_part((uintptr_t)at.b + slice.ahead, slice.lines, first / TILE_ROWS);
        if (format == FORMAT_SHORT)
            short_tile(block, slice, at, rows);
        else if (format == FORMAT_FLOAT)
            float_tile(block, slice, at, rows);
        else if (block->kernel.kind == KERNEL_RBF)
            double_tile(block, slice, at, rows, true);
        else
            double_tile(block, slice, at, rows, false);
    }
    if (block->finished && slice.is_last)
        (format == FORMAT_DOUBLE ? finish_doubles : finish_floats)(block, first, first + rows);
}

INLINE void multiply(const GramBlock *block, Format format)
{
    const size_t step = slice_depth(block->depth);
    const size_t strips = block->rows / TILE_ROWS;
    Slice slice = {0};
    for (; !slice.is_last; slice.start += step) {
        slice.is_last = slice.start + step >= block->depth;
        slice.depth = slice.is_last ? block->depth - slice.start : step;
        slice.ahead = !slice.is_last ? step * PANEL_LINE
                                     : block->width * block->depth * format_size(format) -
                                           slice.start * PANEL_LINE;
        bool looks_ahead = strips >= 4 && (!slice.is_last || block->continues);
        slice.lines = looks_ahead ? divide_up(step * PANEL_LINE / CACHE_LINE, strips) : 0;
        size_t row = 0;
        for (; row + TILE_ROWS <= block->rows; row += TILE_ROWS)
            multiply_strip(block, format, slice, row, TILE_ROWS);
        for (; row + 3 <= block->rows; row += 3)
            multiply_strip(block, format, slice, row, 3);
        for (; row < block->rows; row++)
            multiply_strip(block, format, slice, row, 1);
    }
}

static void multiply_shorts(const GramBlock *block) { multiply(block, FORMAT_SHORT); }

/* One row at a time against a few columns, whose panels stay in the first cache. */
INLINE void multiply_terms(const GramBlock *block, size_t column)
{
    enum { VECTORS = GRAM_ALIGNMENT / FLOAT_LANES };
    const float *panels = (const float *)block->panels + column * block->depth;
    const size_t panel_size = TILE_COLUMNS * block->depth;
    const Term *term = block->terms;
    const size_t bytes = GRAM_ALIGNMENT * sizeof(float) * block->depth;
    const size_t lines = bytes / CACHE_LINE / (block->rows + 1) + 1;
    for (size_t i = 0; i < block->rows; i++) {
        prefetch_part((uintptr_t)panels + bytes, lines, i);
        Floats sums[VECTORS] = {0};
        for (const Term *end = block->terms + block->term_starts[i + 1]; term < end; term++) {
            const float *line = panels + (size_t)term->word * TILE_COLUMNS;
            UNROLL
            for (size_t v = 0; v < VECTORS; v++) {
                const float *at =
                    line + v / TILE_VECTORS * panel_size + v % TILE_VECTORS * FLOAT_LANES;
                sums[v] = floats_fma(floats_all(term->value), floats_load(at), sums[v]);
            }
        }
        float *out = (float *)block->out[i] + column;
        UNROLL
        for (size_t v = 0; v < VECTORS; v++)
            floats_store(out + v * FLOAT_LANES, sums[v]);
    }
}

static void multiply_floats(const GramBlock *block)
{
    if (!block->terms) {
        multiply(block, FORMAT_FLOAT);
        return;
    }
    for (size_t column = 0; column < block->width; column += GRAM_ALIGNMENT)
        multiply_terms(block, column);
    if (block->finished)
        finish_floats(block, 0, block->rows);
}

static void multiply_doubles(const GramBlock *block) { multiply(block, FORMAT_DOUBLE); }

/* Takes the rows a few at a time, and skips those whose weight is zero. */
INLINE void accumulate(double *sums, size_t width, void *const *rows, const double *weights,
                       size_t count, bool wide)
{
    enum { GROUP = 6 };
    for (size_t next = 0; next < count;) {
        const void *group[GROUP];
        for (int i = 0; i < GROUP; i++)
            group[i] = rows[next]; /* any row will do for a factor of zero */
        Doubles factors[GROUP] = {0};
        int size = 0;
        for (; next < count && size < GROUP; next++) {
            group[size] = rows[next];
            factors[size] = doubles_all(weights[next]);
            size += weights[next] != 0;
        }
        if (size == 0)
            return;

        for (size_t j = 0; j < width; j += DOUBLE_LANES) {
            Doubles sum = doubles_load(sums + j);
            UNROLL
            for (int i = 0; i < GROUP; i++)
                sum = doubles_fma(factors[i], doubles_read(group[i], j, wide), sum);
            doubles_store(sums + j, sum);
        }
    }
}

static void accumulate_floats(double *sums, size_t width, void *const *rows, const double *weights,
                              size_t count)
{
    accumulate(sums, width, rows, weights, count, false);
}

static void accumulate_doubles(double *sums, size_t width, void *const *rows, const double *weights,
                               size_t count)
{
    accumulate(sums, width, rows, weights, count, true);
}

/* A mask comes first, since neither a branch on each word nor a store for each is quick. */
static Term *list_terms(Term *terms, const float *row, size_t depth)
{
    for (size_t first = 0; first < depth; first += 64) {
        size_t count = size_min(64, depth - first), k = 0;
        uint64_t mask = 0;
        for (; k + FLOAT_LANES <= count; k += FLOAT_LANES)
            mask |= (uint64_t)ints_bits(floats_load(row + first + k) != 0) << k;
        for (; k < count; k++)
            mask |= (uint64_t)(row[first + k] != 0) << k;
        for (; mask; mask &= mask - 1) {
            size_t word = first + (size_t)__builtin_ctzll(mask);
            *terms++ = (Term){(uint32_t)word, row[word]};
        }
    }
    return terms;
}

const GramKernels KERNEL_TABLE(gram_kernels) = {
    .shorts_pay = SIMD_BYTES >= 32,
    .list_terms = list_terms,
    .formats =
        {
            {TILE_COLUMNS, encode_shorts, multiply_shorts, finish_floats, accumulate_floats},
            {TILE_COLUMNS, encode_floats, multiply_floats, finish_floats, accumulate_floats},
            {DOUBLE_TILE_COLUMNS, encode_doubles, multiply_doubles, finish_doubles,
             accumulate_doubles},
        },
};
