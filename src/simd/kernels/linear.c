#include "simd/linear.h"

#include "simd/elementary.h"
#include "simd/vector.h"

#include <float.h>
#include <math.h>

enum { DOT_VECTORS = 3, CHAINS = 4, LINE = 64 / sizeof(double) };

static double dot(const double *a, const double *b, size_t length)
{
    Doubles sums[CHAINS] = {0};
    size_t j = 0;
    for (; j + CHAINS * DOUBLE_LANES <= length; j += CHAINS * DOUBLE_LANES) {
        UNROLL
        for (size_t c = 0; c < CHAINS; c++) {
            size_t at = j + c * DOUBLE_LANES;
            sums[c] = doubles_fma(doubles_load(a + at), doubles_load(b + at), sums[c]);
        }
    }
    for (; j + DOUBLE_LANES <= length; j += DOUBLE_LANES)
        sums[0] = doubles_fma(doubles_load(a + j), doubles_load(b + j), sums[0]);
    double sum = doubles_sum((sums[0] + sums[1]) + (sums[2] + sums[3]));
    for (; j < length; j++)
        sum += a[j] * b[j];
    return sum;
}

static void add_scaled(double *sum, double factor, const double *x, size_t length)
{
    size_t j = 0;
    _Pragma("GCC unroll 4") for (; j + DOUBLE_LANES <= length; j += DOUBLE_LANES)
        doubles_store(sum + j, doubles_load(sum + j) + factor * doubles_load(x + j));
    for (; j < length; j++)
        sum[j] += factor * x[j];
}

INLINE void dot_step(Doubles sums[DOT_VECTORS][DOT_ROWS], const RowBlock *block,
                     const double *const *vectors, int count, size_t j)
{
    Doubles weights[DOT_VECTORS];
    UNROLL
    for (int v = 0; v < count; v++)
        weights[v] = doubles_load(vectors[v] + j);
    UNROLL
    for (int r = 0; r < DOT_ROWS; r++) {
        Doubles x = doubles_load(block->rows[r] + j);
        UNROLL
        for (int v = 0; v < count; v++)
            sums[v][r] = doubles_fma(x, weights[v], sums[v][r]);
    }
}

/* `count` is a constant. Fetches the next block's rows from byte `from` on, `pace` bytes a turn. */
INLINE void dot_tile(const RowBlock *block, const double *const *vectors, int count, size_t from,
                     size_t pace, double *products)
{
    Doubles sums[DOT_VECTORS][DOT_ROWS] = {0};
    double totals[DOT_VECTORS * DOT_ROWS];
    size_t j = 0;
    for (; j + LINE <= block->length; j += LINE, from += pace) {
        UNROLL
        for (int r = 0; r < DOT_ROWS; r++)
            __builtin_prefetch((const char *)block->ahead[r] + from, 0, 2);
        UNROLL
        for (size_t lane = 0; lane < LINE; lane += DOUBLE_LANES)
            dot_step(sums, block, vectors, count, j + lane);
    }
    UNROLL
    for (int v = 0; v < count; v++) {
        UNROLL
        for (int r = 0; r < DOT_ROWS; r++)
            totals[v * DOT_ROWS + r] = doubles_sum(sums[v][r]);
    }
    for (; j < block->length; j++) {
        UNROLL
        for (int k = 0; k < count * DOT_ROWS; k++)
            totals[k] += vectors[k / DOT_ROWS][j] * block->rows[k % DOT_ROWS][j];
    }
    UNROLL
    for (int k = 0; k < count * DOT_ROWS; k++)
        products[k] = totals[k];
}

/* Each tile fetches an equal share of the next block, so that memory is never idle. */
static void dot_block(const RowBlock *block, const double *const *vectors, size_t count,
                      double *products)
{
    size_t tiles = (count + DOT_VECTORS - 1) / DOT_VECTORS;
    for (size_t v = 0; v < count; v += DOT_VECTORS) {
        size_t pace = LINE * sizeof(double) / tiles;
        size_t from = v / DOT_VECTORS * pace * (block->length / LINE);
        if (count - v >= DOT_VECTORS)
            dot_tile(block, vectors + v, DOT_VECTORS, from, pace, products + v * DOT_ROWS);
        else if (count - v == 2)
            dot_tile(block, vectors + v, 2, from, pace, products + v * DOT_ROWS);
        else
            dot_tile(block, vectors + v, 1, from, pace, products + v * DOT_ROWS);
    }
}

static void add_block(const RowBlock *rows, const double *factors, double *sum)
{
    const RowBlock block = *rows; /* copies, which no store can change */
    Doubles scales[DOT_ROWS];
    UNROLL
    for (int r = 0; r < DOT_ROWS; r++)
        scales[r] = doubles_all(factors[r]);
    size_t j = 0;
    for (; j + DOUBLE_LANES <= block.length; j += DOUBLE_LANES) {
        Doubles total = doubles_load(sum + j);
        UNROLL
        for (int r = 0; r < DOT_ROWS; r++) {
            __builtin_prefetch(block.ahead[r] + j, 0, 2);
            total = doubles_fma(scales[r], doubles_load(block.rows[r] + j), total);
        }
        doubles_store(sum + j, total);
    }
    for (; j < block.length; j++)
        for (int r = 0; r < DOT_ROWS; r++)
            sum[j] += factors[r] * block.rows[r][j];
}

enum { OUTER_ROWS = SIMD_BYTES == 64 ? 8 : 4, OUTER_VECTORS = 3 };

INLINE void outer_tile(double *square, size_t stride, double sign, const double *a, const double *b,
                       size_t depth)
{
    Doubles sums[OUTER_ROWS][OUTER_VECTORS] = {0};
    UNROLL
    for (size_t i = 0; i < OUTER_ROWS; i++) {
        __builtin_prefetch(square + i * stride);
        __builtin_prefetch(square + i * stride + LINE);
    }
    _Pragma("GCC unroll 4") for (size_t k = 0; k < depth; k++, a += STRIP, b += STRIP)
    {
        Doubles line[OUTER_VECTORS];
        UNROLL
        for (size_t v = 0; v < OUTER_VECTORS; v++)
            line[v] = doubles_load(b + v * DOUBLE_LANES);
        UNROLL
        for (size_t i = 0; i < OUTER_ROWS; i++) {
            UNROLL
            for (size_t v = 0; v < OUTER_VECTORS; v++)
                sums[i][v] = doubles_fma(doubles_all(a[i]), line[v], sums[i][v]);
        }
    }
    UNROLL
    for (size_t i = 0; i < OUTER_ROWS; i++) {
        UNROLL
        for (size_t v = 0; v < OUTER_VECTORS; v++) {
            double *at = square + i * stride + v * DOUBLE_LANES;
            doubles_store(at, doubles_fma(doubles_all(sign), sums[i][v], doubles_load(at)));
        }
    }
}

static void add_outer(double *square, size_t stride, double sign, const double *a, const double *b,
                      size_t depth)
{
    for (size_t i = 0; i < STRIP; i += OUTER_ROWS)
        for (size_t j = 0; j < STRIP; j += OUTER_VECTORS * DOUBLE_LANES)
            outer_tile(square + i * stride + j, stride, sign, a + i, b + j, depth);
}

typedef int32_t LooseInts __attribute__((vector_size(SIMD_BYTES), aligned(4), may_alias));
typedef uint32_t Words __attribute__((vector_size(SIMD_BYTES)));

static double largest_magnitude(const double *values, size_t length)
{
    Doubles highs = {0}, lows = {0};
    size_t j = 0;
    for (; j + DOUBLE_LANES <= length; j += DOUBLE_LANES) {
        highs = doubles_max(highs, doubles_load(values + j));
        lows = doubles_min(lows, doubles_load(values + j));
    }
    double largest = 0;
    for (int lane = 0; lane < DOUBLE_LANES; lane++)
        largest = fmax(largest, fmax(highs[lane], -lows[lane]));
    for (; j < length; j++)
        largest = fmax(largest, fabs(values[j]));
    return largest;
}

/* FLOAT_LANES values from column `from` on, scaled and cut to integers. */
INLINE Words scaled_words(const double *values, size_t from, size_t length, double scale)
{
    float narrow[FLOAT_LANES] = {0};
    if (from + FLOAT_LANES <= length) {
        doubles_narrow(narrow, scale * doubles_load(values + from));
        doubles_narrow(narrow + DOUBLE_LANES, scale * doubles_load(values + from + DOUBLE_LANES));
    } else {
        for (size_t j = from; j < length; j++)
            narrow[j - from] = (float)(scale * values[j]);
    }
    return (Words) __builtin_convertvector(floats_load(narrow), Ints);
}

static double encode(const double *values, size_t length, int32_t *codes, size_t words)
{
    double unit = fmax(largest_magnitude(values, length) / (INT32_MAX - 2 * CODE_STEP), DBL_MIN);
    for (size_t j = 0; j < words; j += FLOAT_LANES) {
        Words low = (scaled_words(values, j, length, 1 / unit) + CODE_STEP / 2) / CODE_STEP;
        Words high = scaled_words(values, words + j, length, 1 / unit) - low + CODE_STEP / 2;
        *(LooseInts *)(codes + j) = (Ints)(high / CODE_STEP * CODE_STEP + low);
    }
    return unit;
}

INLINE Floats high_columns(const int32_t *codes)
{
    return __builtin_convertvector(*(const LooseInts *)codes, Floats);
}

INLINE Floats low_columns(const int32_t *codes)
{
    return __builtin_convertvector((Ints)((Words) * (const LooseInts *)codes * CODE_STEP), Floats);
}

static void dot_codes(const CodeBlock *block, const float *vector, float *products)
{
    Floats lows[DOT_ROWS] = {0}, highs[DOT_ROWS] = {0};
    for (size_t j = 0; j < block->words; j += FLOAT_LANES) {
        Floats low = floats_load(vector + j), high = floats_load(vector + block->words + j);
        UNROLL
        for (int r = 0; r < DOT_ROWS; r++) {
            __builtin_prefetch(block->ahead[r] + j / 2);
            lows[r] = floats_fma(low_columns(block->rows[r] + j), low, lows[r]);
            highs[r] = floats_fma(high_columns(block->rows[r] + j), high, highs[r]);
        }
    }
    UNROLL
    for (int r = 0; r < DOT_ROWS; r++)
        products[r] = floats_sum(lows[r] + highs[r]);
}

/* Fetches the half of the next block that dot_codes leaves. */
static void add_codes(const CodeBlock *rows, const float *factors, float *sum)
{
    const CodeBlock block = *rows;
    Floats scales[DOT_ROWS];
    UNROLL
    for (int r = 0; r < DOT_ROWS; r++)
        scales[r] = floats_all(factors[r]);
    for (size_t j = 0; j < block.words; j += FLOAT_LANES) {
        Floats low = floats_load(sum + j), high = floats_load(sum + block.words + j);
        UNROLL
        for (int r = 0; r < DOT_ROWS; r++) {
            __builtin_prefetch(block.ahead[r] + (block.words + j) / 2);
            low = floats_fma(scales[r], low_columns(block.rows[r] + j), low);
            high = floats_fma(scales[r], high_columns(block.rows[r] + j), high);
        }
        floats_store(sum + j, low);
        floats_store(sum + block.words + j, high);
    }
}

/* log(1 + x) = 2 (s + s^3 / 3 + s^5 / 5 + ...) with s = x / (2 + x). For x from 0 to 1, each term
 * is under a ninth of the last. */
INLINE Doubles log_of_one_plus(Doubles x)
{
    enum { TERMS = 16 };
    Doubles s = x / (x + 2.0), series = {0};
    Doubles floored = doubles_max(s, doubles_all(DBL_EPSILON)); /* denormal squares are slow */
    UNROLL
    for (int k = TERMS - 1; k >= 0; k--)
        series = doubles_fma(series, floored * floored, doubles_all(2.0 / (2 * k + 1)));
    return s * series;
}

/* Beyond a margin of SURE, e^-m is far below any rounding error. It is taken as 0, so that the
 * solvers can skip the row and meet no denormal numbers. */
static void logistic(const double *margins, double *losses, double *doubts)
{
    enum { SURE = 200 };
    const Doubles zero = {0}, one = doubles_all(1);
    for (size_t k = 0; k < LOGISTIC_ROWS; k += DOUBLE_LANES) {
        Doubles margin = doubles_load(margins + k), size = doubles_max(margin, -margin);
        Doubles odds = doubles_select(size > doubles_all(SURE), zero, doubles_exp(-size));
        doubles_store(losses + k, log_of_one_plus(odds) + doubles_max(zero, -margin));
        doubles_store(doubts + k, doubles_select(margin > zero, odds, one) / (one + odds));
    }
}

const LinearKernels KERNEL_TABLE(linear_kernels) = {
    .dot = dot,
    .add_scaled = add_scaled,
    .dot_block = dot_block,
    .add_block = add_block,
    .add_outer = add_outer,
    .encode = encode,
    .dot_codes = dot_codes,
    .add_codes = add_codes,
    .logistic = logistic,
};
