#include "simd/gram.h"

#include "simd/kernel_formulas.h"
#include "simd/tile.h"

#include <float.h>
#include <math.h>

enum {
    DOUBLE_TILE_COLUMNS = TILE_VECTORS * DOUBLE_LANES,
    PANEL_LINE = TILE_VECTORS * SIMD_BYTES, /* bytes in one word of each of a panel's columns */
};

typedef int32_t HalfInts __attribute__((vector_size(SIMD_BYTES / 2)));
typedef int16_t QuarterShorts __attribute__((vector_size(SIMD_BYTES / 4)));

/* A row is accepted only if rounding it to whole steps moves it by no more, relative to its
 * distance from the centre, than narrowing it to floats could. So the error estimates for floats
 * hold for shorts too, however small the data's spread is beside its offset. */
static double encode_shorts(void *words, const double *values, const double *centre, size_t count,
                            double step)
{
    const Doubles rounder = doubles_all(0x1.8p52); /* adding it rounds to a whole number */
    const Doubles largest = doubles_all(INT16_MAX);
    Doubles norm = {0};
    Doubles squared_error = {0};
    for (size_t k = 0; k < count; k += DOUBLE_LANES) {
        Doubles steps = (doubles_load(values + k) - doubles_load(centre + k)) * (1 / step);
        Doubles whole = doubles_max(doubles_min((steps + rounder) - rounder, largest), -largest);
        squared_error = doubles_fma(steps - whole, steps - whole, squared_error);
        norm = doubles_fma(whole, whole, norm);
        QuarterShorts shorts =
            __builtin_convertvector(__builtin_convertvector(whole, HalfInts), QuarterShorts);
        memcpy((int16_t *)words + k, &shorts, sizeof shorts);
    }
    double total = doubles_sum(norm);
    bool faithful = doubles_sum(squared_error) <= (FLT_EPSILON / 2) * (FLT_EPSILON / 2) * total;
    /* No dot product exceeds the larger squared norm, so the tile's 32-bit sums cannot overflow. */
    return faithful && total <= INT32_MAX ? total * step * step : NAN;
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

/* What the tile sums over the words of a row and a column. */
typedef enum Operation {
    SHORT_PRODUCTS,
    FLOAT_PRODUCTS,
    DOUBLE_PRODUCTS,
    DOUBLE_DIFFERENCES
} Operation;

/* One register, whose lanes are integers, floats or doubles as the operation has them. The casts
 * between vector types keep the bits and cost nothing. */
typedef Floats Register;

INLINE size_t word_size(Operation operation)
{
    return operation == SHORT_PRODUCTS || operation == FLOAT_PRODUCTS ? sizeof(float)
                                                                      : sizeof(double);
}

/* sum + a * b or sum + (a - b)², with the one word at `a` in every lane. */
INLINE Register add_term(Operation operation, const void *a, Register b, Register sum)
{
    if (operation == SHORT_PRODUCTS)
        return (Register)short_pairs_fma(*(const int32_t *)a - (Ints){0}, (Ints)b, (Ints)sum);
    if (operation == FLOAT_PRODUCTS)
        return floats_fma(floats_all(*(const float *)a), b, sum);
    Doubles left = doubles_all(*(const double *)a);
    Doubles right = (Doubles)b;
    if (operation == DOUBLE_DIFFERENCES)
        left = right = left - right;
    return (Register)doubles_fma(left, right, (Doubles)sum);
}

/* The tile: `rows` rows against one panel. With `operation` and `rows` constant, the loops unroll
 * and the sums stay in registers from the first word of the slice to the last. */
INLINE void multiply_tile(const GramBlock *block, Operation operation, Slice slice, Operands at,
                          int rows)
{
    const size_t size = word_size(operation);
    const size_t row_bytes = block->row_stride * size;
    Register sums[TILE_ROWS][TILE_VECTORS];
    UNROLL
    for (int i = 0; i < rows; i++) {
        const float *out = (const float *)((char *)at.out[i] + at.column * size);
        UNROLL
        for (size_t v = 0; v < TILE_VECTORS; v++)
            sums[i][v] = slice.start ? floats_load(out + v * FLOAT_LANES) : (Register){0};
    }
    const char *a = at.a;
    const float *b = at.b;
#pragma GCC unroll 2
    for (size_t k = 0; k < slice.depth; k++, a += size, b += TILE_COLUMNS) {
        UNROLL
        for (int i = 0; i < rows; i++) {
            UNROLL
            for (size_t v = 0; v < TILE_VECTORS; v++)
                sums[i][v] = add_term(operation, a + i * row_bytes,
                                      floats_load(b + v * FLOAT_LANES), sums[i][v]);
        }
    }
    bool to_floats = operation == SHORT_PRODUCTS && slice.is_last;
    UNROLL
    for (int i = 0; i < rows; i++) {
        float *out = (float *)((char *)at.out[i] + at.column * size);
        UNROLL
        for (size_t v = 0; v < TILE_VECTORS; v++)
            floats_store(out + v * FLOAT_LANES,
                         to_floats ? __builtin_convertvector((Ints)sums[i][v], Floats) * block->unit
                                   : sums[i][v]);
    }
}

/* The rows stay in the first cache while the panels stream past, and are finished there. */
INLINE void multiply_strip(const GramBlock *block, Operation operation, Slice slice, size_t first,
                           int rows)
{
    const size_t size = word_size(operation);
    Operands at = {
        .a = (const char *)block->row_words + (first * block->row_stride + slice.start) * size,
        .out = block->out + first,
    };
    for (; at.column < block->width; at.column += PANEL_LINE / size) {
        at.b = (const char *)block->panels + at.column * block->depth * size +
               slice.start * PANEL_LINE;
        if (rows == TILE_ROWS)
            prefetch_part((uintptr_t)at.b + slice.ahead, slice.lines, first / TILE_ROWS);
        multiply_tile(block, operation, slice, at, rows);
    }
    if (block->finished && slice.is_last)
        finish_rows(block, first, first + rows);
}

/* A strip is the rows of one tile. Each prefetches its share of the panels that come next. */
INLINE void multiply(const GramBlock *block, Operation operation)
{
    const size_t step = slice_depth(block->depth);
    const size_t strips = block->rows / TILE_ROWS;
    Slice slice = {0};
    for (; !slice.is_last; slice.start += step) {
        slice.is_last = slice.start + step >= block->depth;
        slice.depth = slice.is_last ? block->depth - slice.start : step;
        slice.ahead = !slice.is_last ? step * PANEL_LINE
                                     : block->width * block->depth * word_size(operation) -
                                           slice.start * PANEL_LINE;
        bool looks_ahead = strips >= 4 && (!slice.is_last || block->continues);
        slice.lines = looks_ahead ? divide_up(step * PANEL_LINE / CACHE_LINE, strips) : 0;
        size_t row = 0;
        for (; row + TILE_ROWS <= block->rows; row += TILE_ROWS)
            multiply_strip(block, operation, slice, row, TILE_ROWS);
        for (; row + 3 <= block->rows; row += 3)
            multiply_strip(block, operation, slice, row, 3);
        for (; row < block->rows; row++)
            multiply_strip(block, operation, slice, row, 1);
    }
}

static void multiply_shorts(const GramBlock *block) { multiply(block, SHORT_PRODUCTS); }

/* For rows that are mostly zero: the non-zeros of one row at a time against a few columns, whose
 * panels stay in the first cache. */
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
        multiply(block, FLOAT_PRODUCTS);
        return;
    }
    for (size_t column = 0; column < block->width; column += GRAM_ALIGNMENT)
        multiply_terms(block, column);
    if (block->finished)
        finish_rows(block, 0, block->rows);
}

static void multiply_doubles(const GramBlock *block)
{
    if (kernel_uses_distance(block->kernel.kind))
        multiply(block, DOUBLE_DIFFERENCES);
    else
        multiply(block, DOUBLE_PRODUCTS);
}

/* Takes the rows a few at a time, and skips those whose weight is zero. */
INLINE void accumulate(double *sums, size_t width, void *const *rows, const double *weights,
                       size_t count, bool in_double)
{
    enum { GROUP = 6 }; /* their addresses and factors fit in registers */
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
                sum = doubles_fma(factors[i], doubles_read(group[i], j, in_double), sum);
            doubles_store(sums + j, sum);
        }
    }
}

static void accumulate_floats(double *sums, size_t width, void *const *rows, const double *weights,
                              size_t count)
{
    accumulate(sums, width, rows, weights, count, false);
}

/* Rows of one cache line, as a single prediction has, do not repay the grouping. */
static void accumulate_doubles(double *sums, size_t width, void *const *rows, const double *weights,
                               size_t count)
{
    if (width * sizeof(double) > CACHE_LINE) {
        accumulate(sums, width, rows, weights, count, true);
        return;
    }
    for (size_t j = 0; j < width; j += DOUBLE_LANES) {
        Doubles sum = doubles_load(sums + j);
        for (size_t i = 0; i < count; i++)
            if (weights[i] != 0)
                sum = doubles_fma(doubles_all(weights[i]), doubles_read(rows[i], j, true), sum);
        doubles_store(sums + j, sum);
    }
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
    .finish = finish_rows,
    .formats =
        {
            [FORMAT_SHORT] = {TILE_COLUMNS, encode_shorts, multiply_shorts, accumulate_floats},
            [FORMAT_FLOAT] = {TILE_COLUMNS, encode_floats, multiply_floats, accumulate_floats},
            [FORMAT_DOUBLE] = {DOUBLE_TILE_COLUMNS, encode_doubles, multiply_doubles,
                               accumulate_doubles},
        },
};
