/* The linear models' kernels against plain loops, at every length up to a few vectors. */
#include "simd/linear.h"

#include "base/random.h"
#include "base/sizes.h"
#include "check.h"

#include <string.h>

enum { LONGEST = 101, MOST_VECTORS = 7, MOST_WORDS = 64 };

static Random generator;

/* Exactly as long as asked, so that a sanitizer sees any overrun. */
static double *random_values(size_t count)
{
    double *values = calloc(size_max(count, 1), sizeof *values);
    if (!values)
        abort();
    for (size_t j = 0; j < count; j++)
        values[j] = random_normal(&generator);
    return values;
}

static double plain_dot(const double *a, const double *b, size_t length)
{
    double sum = 0;
    for (size_t j = 0; j < length; j++)
        sum += a[j] * b[j];
    return sum;
}

static void check_vectors(const double *x, size_t length)
{
    double *sum = random_values(length), before[LONGEST];
    check_near("dot", plain_dot(x, sum, length), linear_kernels()->dot(x, sum, length), 1e-13);
    memcpy(before, sum, length * sizeof *sum);
    linear_kernels()->add_scaled(sum, 0.1, x, length);
    for (size_t j = 0; j < length; j++)
        check_near("add_scaled", before[j] + 0.1 * x[j], sum[j], 0);
    free(sum);
}

static void check_dot_block(const RowBlock *block, size_t count)
{
    const double *vectors[MOST_VECTORS];
    double *values = random_values(count * block->length);
    double products[MOST_VECTORS * DOT_ROWS], alone[DOT_ROWS];
    for (size_t v = 0; v < count; v++)
        vectors[v] = values + v * block->length;
    linear_kernels()->dot_block(block, vectors, count, products);
    for (size_t v = 0; v < count; v++) {
        linear_kernels()->dot_block(block, vectors + v, 1, alone);
        for (size_t r = 0; r < DOT_ROWS; r++) {
            double expected = plain_dot(vectors[v], block->rows[r], block->length);
            check_near("dot_block", expected, products[v * DOT_ROWS + r], 1e-13);
            check_near("dot_block alone", alone[r], products[v * DOT_ROWS + r], 0);
        }
    }
    free(values);
}

static void check_add_block(const RowBlock *block)
{
    const double factors[DOT_ROWS] = {0.3, -2, 0, 7};
    double *sum = random_values(block->length), expected[LONGEST] = {0};
    for (size_t j = 0; j < block->length; j++) {
        expected[j] = sum[j];
        for (size_t r = 0; r < DOT_ROWS; r++)
            expected[j] += factors[r] * block->rows[r][j];
    }
    linear_kernels()->add_block(block, factors, sum);
    for (size_t j = 0; j < block->length; j++)
        check_near("add_block", expected[j], sum[j], 1e-13);
    free(sum);
}

static double decode(const int32_t *codes, size_t words, size_t j)
{
    return j < words ? (int32_t)((uint32_t)codes[j] << 16) : codes[j - words];
}

static void check_codes(const RowBlock *rows)
{
    size_t words = round_up(divide_up(rows->length, 2), CODE_WORDS);
    int32_t codes[DOT_ROWS][MOST_WORDS];
    float vector[2 * MOST_WORDS], sum[2 * MOST_WORDS], units[DOT_ROWS], products[DOT_ROWS];
    double expected[2 * MOST_WORDS];
    CodeBlock block = {.words = words};
    for (size_t j = 0; j < 2 * words; j++)
        expected[j] = sum[j] = vector[j] = (float)random_normal(&generator);
    for (size_t r = 0; r < DOT_ROWS; r++) {
        units[r] = (float)linear_kernels()->encode(rows->rows[r], rows->length, codes[r], words);
        block.rows[r] = block.ahead[r] = codes[r];
    }
    linear_kernels()->dot_codes(&block, vector, products);
    linear_kernels()->add_codes(&block, units, sum);
    for (size_t r = 0; r < DOT_ROWS; r++) {
        double product = 0;
        for (size_t j = 0; j < 2 * words; j++) {
            double value = units[r] * decode(codes[r], words, j);
            double exact = j < rows->length ? rows->rows[r][j] : 0;
            check_near("encode", 0, (value - exact) / units[r] / CODE_STEP, 0.51);
            product += value * vector[j];
            expected[j] += value;
        }
        check_near("dot_codes", product, units[r] * products[r], 1e-4);
    }
    for (size_t j = 0; j < 2 * words; j++)
        check_near("add_codes", expected[j], sum[j], 1e-5);
}

static void check_add_outer(size_t depth, double sign)
{
    enum { STRIDE = STRIP + 5 };
    double *a = random_values(depth * STRIP), *b = random_values(depth * STRIP);
    double *square = random_values(STRIP * STRIDE), expected[STRIP * STRIDE];
    memcpy(expected, square, sizeof expected);
    for (size_t k = 0; k < depth; k++)
        for (size_t i = 0; i < STRIP; i++)
            for (size_t j = 0; j < STRIP; j++)
                expected[i * STRIDE + j] += sign * a[k * STRIP + i] * b[k * STRIP + j];
    linear_kernels()->add_outer(square, STRIDE, sign, a, b, depth);
    for (size_t k = 0; k < COUNT_OF(expected); k++)
        check_near("add_outer", expected[k], square[k], 1e-13);
    free(a);
    free(b);
    free(square);
}

int main(void)
{
    check_begin();
    generator = random_new(1, 0);
    for (size_t length = 1; length <= LONGEST; length++) {
        double *values = random_values(DOT_ROWS * length);
        RowBlock block = {.length = length};
        for (size_t r = 0; r < DOT_ROWS; r++)
            block.rows[r] = block.ahead[r] = values + r * length;
        check_vectors(values, length);
        for (size_t count = 1; count <= MOST_VECTORS; count++)
            check_dot_block(&block, count);
        check_add_block(&block);
        check_codes(&block);
        check_add_outer(length, length % 2 ? 1 : -1);
        free(values);
    }
    return check_end();
}
