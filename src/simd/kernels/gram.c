#include "simd/gram.h"

#include "simd/elementary.h"
#include "simd/tile.h"

#include <math.h>

enum { DOUBLE_TILE_COLUMNS = TILE_VECTORS * DOUBLE_LANES };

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

/* The RBF kernel as 2^n * 2^r, on several vectors at once, since each step waits for the last. */
static void finish_float_rbf(double gamma, float *values, size_t width, float norm,
                             const float *norms)
{
    enum { VECTORS = FLOAT_LANES > 8 ? 2 : 4 };
    /* A least-squares fit of 2^r at Chebyshev nodes on [-1/2, 1/2], good to 3e-9. */
    static const float SERIES[] = {1.0F,           0.693147206F,   0.240226485F,   0.0555032904F,
                                   0.00961837325F, 0.00133998483F, 0.000153707048F};
    const Floats rounder = floats_all(0x1.8p23F);
    const Floats scale = floats_all((float)(gamma * M_LOG2E));
    for (size_t j = 0; j < width; j += (size_t)VECTORS * FLOAT_LANES) {
        Floats shifted[VECTORS];
        Floats rest[VECTORS];
        Floats series[VECTORS];
        UNROLL
        for (size_t v = 0; v < VECTORS; v++) {
            Floats product = floats_load(values + j + v * FLOAT_LANES);
            Floats closeness =
                (product + product) - (norm + floats_load(norms + j + v * FLOAT_LANES));
            Floats power = floats_max(scale * closeness, floats_all(-120));
            shifted[v] = power + rounder;
            rest[v] = power - (shifted[v] - rounder);
            series[v] = floats_all(SERIES[6]);
        }
        UNROLL
        for (int term = 5; term >= 0; term--) {
            UNROLL
            for (size_t v = 0; v < VECTORS; v++)
                series[v] = floats_fma(series[v], rest[v], floats_all(SERIES[term]));
        }
        UNROLL
        for (size_t v = 0; v < VECTORS; v++)
            floats_store(values + j + v * FLOAT_LANES,
                         (Floats)((FloatBits)series[v] + ((FloatBits)shifted[v] << 23)));
    }
}

static void finish_float_row(Kernel kernel, float *values, size_t width, float norm,
                             const float *norms)
{
    const Floats gamma = floats_all((float)kernel.gamma);
    const Floats coef0 = floats_all((float)kernel.coef0);
    if (kernel.kind == KERNEL_RBF) {
        finish_float_rbf(kernel.gamma, values, width, norm, norms);
    } else if (kernel.kind == KERNEL_SIGMOID) {
        for (size_t j = 0; j < width; j += FLOAT_LANES)
            floats_store(values + j,
                         floats_tanh(floats_fma(gamma, floats_load(values + j), coef0)));
    } else if (kernel.kind == KERNEL_POLY) {
        for (size_t j = 0; j < width; j += FLOAT_LANES) {
            Floats base = floats_fma(gamma, floats_load(values + j), coef0);
            Floats power = floats_all(1);
            for (int left = kernel.degree; left > 0; left--)
                power *= base;
            floats_store(values + j, power);
        }
    }
}

static void finish_double_row(Kernel kernel, double *values, size_t width, double norm,
                              const double *norms)
{
    const Doubles gamma = doubles_all(kernel.gamma);
    const Doubles coef0 = doubles_all(kernel.coef0);
    if (kernel.kind == KERNEL_RBF) {
        for (size_t j = 0; j < width; j += DOUBLE_LANES) {
            Doubles closeness = doubles_fma(doubles_load(values + j), doubles_all(2),
                                            -norm - doubles_load(norms + j));
            doubles_store(values + j, doubles_exp(gamma * doubles_min((Doubles){0}, closeness)));
        }
    } else if (kernel.kind == KERNEL_SIGMOID) {
        for (size_t j = 0; j < width; j += DOUBLE_LANES)
            doubles_store(values + j,
                          doubles_tanh(doubles_fma(gamma, doubles_load(values + j), coef0)));
    } else if (kernel.kind == KERNEL_POLY) {
        for (size_t j = 0; j < width; j += DOUBLE_LANES) {
            Doubles base = doubles_fma(gamma, doubles_load(values + j), coef0);
            Doubles power = doubles_all(1);
            for (int left = kernel.degree; left > 0; left--)
                power *= base;
            doubles_store(values + j, power);
        }
    }
}

static void finish_floats(const GramBlock *block, size_t first, size_t last)
{
    for (size_t i = first; i < last; i++)
        finish_float_row(block->kernel, block->out[i], block->width, (float)block->row_norms[i],
                         block->column_norms);
}

static void finish_doubles(const GramBlock *block, size_t first, size_t last)
{
    for (size_t i = first; i < last; i++)
        finish_double_row(block->kernel, block->out[i], block->width, block->row_norms[i],
                          block->column_norms);
}

/* Draws the panels that come next into the second cache, a little at each turn of a loop. */
typedef struct Lookahead {
    uintptr_t next; /* not a pointer, as it may pass the last panel */
    size_t lines;
} Lookahead;

enum { CACHE_LINE = 64 };

INLINE Lookahead lookahead_after(const void *panels, size_t bytes, size_t turns)
{
    return (Lookahead){(uintptr_t)panels + bytes, bytes / CACHE_LINE / (turns + 1) + 1};
}

INLINE void lookahead_turn(Lookahead *ahead)
{
    for (size_t line = 0; line < ahead->lines; line++, ahead->next += CACHE_LINE)
        __builtin_prefetch((const void *)ahead->next, 0, 2); // NOLINT(performance-no-int-to-ptr)
}

/* Each tile below covers `rows` rows from `first`, and the panel that starts at `column`. */

INLINE void float_tile(const GramBlock *block, size_t first, int rows, size_t column)
{
    const float *a = (const float *)block->row_words + first * block->row_stride;
    const float *b = (const float *)block->panels + column * block->depth;
    Tile tile = {0};
    tile_multiply(&tile, rows, TILE_VECTORS, block->depth, a, block->row_stride, 1, b,
                  TILE_COLUMNS);
    UNROLL
    for (int i = 0; i < rows; i++) {
        float *out = (float *)block->out[first + i] + column;
        UNROLL
        for (size_t v = 0; v < TILE_VECTORS; v++)
            floats_store(out + v * FLOAT_LANES, tile.sums[i][v]);
    }
}

INLINE void short_tile(const GramBlock *block, size_t first, int rows, size_t column)
{
    const int32_t *a = (const int32_t *)block->row_words + first * block->row_stride;
    const Ints *b = (const Ints *)((const int32_t *)block->panels + column * block->depth);
    Ints sums[TILE_ROWS][TILE_VECTORS] = {0};
    for (size_t k = 0; k < block->depth; k++, a++, b += TILE_VECTORS) {
        UNROLL
        for (int i = 0; i < rows; i++) {
            Ints pair = a[i * block->row_stride] - (Ints){0};
            UNROLL
            for (int v = 0; v < TILE_VECTORS; v++)
                sums[i][v] = short_pairs_fma(pair, b[v], sums[i][v]);
        }
    }
    const Floats unit = floats_all(block->unit);
    UNROLL
    for (int i = 0; i < rows; i++) {
        float *out = (float *)block->out[first + i] + column;
        UNROLL
        for (size_t v = 0; v < TILE_VECTORS; v++)
            floats_store(out + v * FLOAT_LANES, __builtin_convertvector(sums[i][v], Floats) * unit);
    }
}

INLINE void double_tile(const GramBlock *block, size_t first, int rows, size_t column,
                        bool distances)
{
    const double *a = (const double *)block->row_words + first * block->row_stride;
    const Doubles *b = (const Doubles *)((const double *)block->panels + column * block->depth);
    Doubles sums[TILE_ROWS][TILE_VECTORS] = {0};
    for (size_t k = 0; k < block->depth; k++, a++, b += TILE_VECTORS) {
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
        double *out = (double *)block->out[first + i] + column;
        UNROLL
        for (size_t v = 0; v < TILE_VECTORS; v++)
            doubles_store(out + v * DOUBLE_LANES, distances ? sums[i][v] * -0.5 : sums[i][v]);
    }
}

INLINE size_t panel_width(Format format)
{
    return format == FORMAT_DOUBLE ? (size_t)DOUBLE_TILE_COLUMNS : TILE_COLUMNS;
}

/* The rows stay in the first cache while the panels stream past, and are finished there. */
INLINE void multiply_strip(const GramBlock *block, Format format, size_t first, int rows,
                           Lookahead *ahead)
{
    for (size_t column = 0; column < block->width; column += panel_width(format)) {
        lookahead_turn(ahead);
        if (format == FORMAT_SHORT)
            short_tile(block, first, rows, column);
        else if (format == FORMAT_FLOAT)
            float_tile(block, first, rows, column);
        else if (block->kernel.kind == KERNEL_RBF)
            double_tile(block, first, rows, column, true);
        else
            double_tile(block, first, rows, column, false);
    }
    if (block->finished)
        (format == FORMAT_DOUBLE ? finish_doubles : finish_floats)(block, first, first + rows);
}

INLINE void multiply(const GramBlock *block, Format format)
{
    size_t panels = block->width / panel_width(format);
    size_t bytes = panels * block->depth * TILE_VECTORS * SIMD_BYTES;
    Lookahead ahead = lookahead_after(block->panels, bytes, panels * (block->rows / TILE_ROWS));
    ahead.lines *= block->continues && block->rows >= (size_t)4 * TILE_ROWS;
    size_t row = 0;
    for (; row + TILE_ROWS <= block->rows; row += TILE_ROWS)
        multiply_strip(block, format, row, TILE_ROWS, &ahead);
    for (; row + 3 <= block->rows; row += 3)
        multiply_strip(block, format, row, 3, &ahead);
    for (; row < block->rows; row++)
        multiply_strip(block, format, row, 1, &ahead);
}

static void multiply_shorts(const GramBlock *block) { multiply(block, FORMAT_SHORT); }

/* One row at a time against a few columns, whose panels stay in the first cache. */
INLINE void multiply_terms(const GramBlock *block, size_t column)
{
    enum { VECTORS = GRAM_ALIGNMENT / FLOAT_LANES };
    const float *panels = (const float *)block->panels + column * block->depth;
    const size_t panel_size = TILE_COLUMNS * block->depth;
    const Term *term = block->terms;
    Lookahead ahead =
        lookahead_after(panels, GRAM_ALIGNMENT * sizeof(float) * block->depth, block->rows);
    for (size_t i = 0; i < block->rows; i++) {
        lookahead_turn(&ahead);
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
    for (size_t next = 0;;) {
        const void *group[GROUP];
        Doubles factors[GROUP] = {0};
        int size = 0;
        for (; next < count && size < GROUP; next++) {
            group[size] = rows[next];
            factors[size] = doubles_all(weights[next]);
            size += weights[next] != 0;
        }
        if (size == 0)
            return;
        for (int spare = size; spare < GROUP; spare++)
            group[spare] = group[0];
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

const GramKernels KERNEL_TABLE(gram_kernels) = {
    .shorts_pay = SIMD_BYTES >= 32,
    .formats =
        {
            {TILE_COLUMNS, encode_shorts, multiply_shorts, finish_floats, accumulate_floats},
            {TILE_COLUMNS, encode_floats, multiply_floats, finish_floats, accumulate_floats},
            {DOUBLE_TILE_COLUMNS, encode_doubles, multiply_doubles, finish_doubles,
             accumulate_doubles},
        },
};
