/* The network kernels against plain loops in double precision. Buffers are as small as the
 * kernels' contracts allow, so that a sanitizer sees any stray access. */
#include "check.h"

#include "base/random.h"
#include "base/sizes.h"
#include "simd/network.h"

#include <stdbool.h>
#include <string.h>

static Random generator = {1};

/* Between -1 and 1, or else 0. */
static float *new_values(size_t count, double density)
{
    float *values = calloc(size_max(count, 1), sizeof *values);
    if (!values)
        abort();
    for (size_t i = 0; i < count; i++)
        if (random_uniform(&generator) < density)
            values[i] = (float)(2 * random_uniform(&generator) - 1);
    return values;
}

static float *new_copy(const float *values, size_t count)
{
    return memcpy(new_values(count, 0), values, count * sizeof *values);
}

static void check_sums(const Product *p, const float *start)
{
    const float *a = p->a, *b = p->b, *c = p->c;
    for (size_t i = 0; i < p->rows; i++) {
        for (size_t j = 0; j < p->width; j++) {
            double sum = start ? start[i * p->start_stride + j] : 0;
            for (size_t k = 0; k < p->depth; k++)
                sum += (double)a[i * p->a_row + k * p->a_step] * b[k * p->width + j];
            check_near("multiply", sum, c[i * p->width + j], 2e-5);
        }
    }
}

/* Threads may group rows in any way, so a row alone must give the very same sums. */
static void check_last_row_alone(Product p, const float *start)
{
    size_t last = p.rows - 1;
    const float *together = (float *)p.c + last * p.width;
    p.rows = 1;
    p.a = (const float *)p.a + last * p.a_row;
    p.start = start ? start + last * p.start_stride : NULL;
    p.c = new_values(p.width, 1);
    products_float()->multiply(&p);
    for (size_t j = 0; j < p.width; j++)
        check_near("one row", together[j], ((float *)p.c)[j], 0);
    free(p.c);
}

static double *new_doubles(const float *values, size_t count)
{
    double *doubles = calloc(count, sizeof *doubles);
    if (!doubles)
        abort();
    for (size_t i = 0; i < count; i++)
        doubles[i] = values[i];
    return doubles;
}

/* The same product, with no start, in double precision. `a_count` is the size of a. */
static void check_in_double(Product p, size_t a_count)
{
    double *a = new_doubles(p.a, a_count), *b = new_doubles(p.b, p.depth * p.width);
    double *c = new_doubles(p.c, p.rows * p.width);
    p.a = a;
    p.b = b;
    p.c = c;
    p.start = NULL;
    products_double()->multiply(&p);
    for (size_t at = 0; at < p.rows * p.width; at++) {
        double sum = 0;
        for (size_t k = 0; k < p.depth; k++)
            sum += a[at / p.width * p.a_row + k * p.a_step] * b[k * p.width + at % p.width];
        check_near("multiply doubles", sum, c[at], 1e-13);
    }
    free(a);
    free(b);
    free(c);
}

static void check_product(size_t rows, size_t depth, size_t width, double density, bool across)
{
    size_t stride = round_up(across ? rows : depth, products_float()->lanes);
    float *a = new_values(stride * (across ? depth : rows), density);
    float *b = new_values(depth * width, 1), *start = new_values(rows * width, 1);
    float *c = new_copy(start, rows * width);
    const float *starts[] = {NULL, start, c};
    uint64_t kind = random_below(&generator, COUNT_OF(starts));
    Product product = {
        .rows = rows,
        .depth = depth,
        .width = width,
        .a = a,
        .a_row = across ? 1 : stride,
        .a_step = across ? stride : 1,
        .b = b,
        .start = starts[kind],
        .start_stride = starts[kind] == c ? width : 0,
        .c = c,
    };
    products_float()->multiply(&product);
    check_sums(&product, kind ? start : NULL);
    check_in_double(product, stride * (across ? depth : rows));
    if (!across)
        check_last_row_alone(product, kind ? start : NULL);
    free(a);
    free(b);
    free(c);
    free(start);
}

enum { TERM_ROWS = 7, TERMS = 3, MAX_VECTORS = 17, MAX_WIDTH = MAX_VECTORS * 16 };

static void check_terms(size_t width)
{
    const double values[TERMS] = {0.5, -1.25, 3};
    const uint32_t columns[TERMS] = {0, 2, TERM_ROWS - 1};
    const Terms terms = {values, columns, TERMS};
    float *matrix = new_values(TERM_ROWS * width, 1), *line = new_values(width, 1);
    float *sums = new_copy(line, width), *scattered = new_copy(matrix, TERM_ROWS * width);
    double wide[TERM_ROWS * MAX_WIDTH] = {0}, exact[MAX_WIDTH] = {0};
    for (size_t at = 0; at < TERM_ROWS * width; at++)
        wide[at] = matrix[at];
    products_float()->combine(terms, matrix, width, sums);
    products_double()->combine(terms, wide, width, exact);
    products_float()->scatter(terms, line, width, scattered);
    for (size_t j = 0; j < width; j++) {
        double sum = 0;
        for (size_t k = 0; k < TERMS; k++) {
            size_t at = columns[k] * width + j;
            sum += values[k] * wide[at];
            check_near("scatter", wide[at] + values[k] * line[j], scattered[at], 1e-6);
        }
        check_near("scatter elsewhere", matrix[width + j], scattered[width + j], 0);
        check_near("combine", line[j] + sum, sums[j], 1e-6);
        check_near("combine doubles", sum, exact[j], 1e-15);
    }
    free(matrix);
    free(line);
    free(sums);
    free(scattered);
}

static void check_transpose(size_t rows, size_t width)
{
    float *from = new_values(rows * width, 1), *to = new_values(width * (rows + 1), 0);
    products_float()->transpose(from, rows, width, to, rows + 1);
    for (size_t j = 0; j < width; j++)
        for (size_t i = 0; i <= rows; i++)
            check_near("transpose", i < rows ? from[i * width + j] : 0, to[j * (rows + 1) + i], 0);
    free(from);
    free(to);
}

static double plain_change(Optimizer *optimizer, const Update *step, double gradient, double *first,
                           double *second)
{
    if (optimizer == optimizer_kernels()->sgd) {
        *first = step->momentum * *first + gradient;
        return step->rate * *first;
    }
    if (optimizer == optimizer_kernels()->adam) {
        *first = 0.9 * *first + 0.1 * gradient;
        *second = 0.95 * *second + 0.05 * gradient * gradient;
        return step->rate * *first / (sqrt(*second) + step->epsilon);
    }
    double agreement = gradient * *first;
    *second = *second == 0 ? step->rate : *second * (agreement > 0 ? 1.2 : agreement < 0 ? 0.5 : 1);
    *first = agreement < 0 ? 0 : (gradient > 0) - (gradient < 0);
    return *first * *second;
}

static void check_optimizer(Optimizer *optimizer, Update step, size_t count)
{
    Updated p = {new_values(count, 1), new_values(count, 0), new_values(count, 0)};
    double values[MAX_WIDTH], first[MAX_WIDTH] = {0}, second[MAX_WIDTH] = {0};
    for (size_t j = 0; j < count; j++)
        values[j] = p.values[j];
    for (int time = 0; time < 6; time++) {
        float *gradient = new_values(count, 0.8);
        optimizer(&step, gradient, p, count);
        for (size_t j = 0; j < count; j++) {
            double slope = (double)step.gain * gradient[j] + step.l2 * values[j];
            values[j] -= step.decay * values[j] +
                         plain_change(optimizer, &step, slope, &first[j], &second[j]);
            check_near("update", values[j], p.values[j], 1e-5);
        }
        free(gradient);
    }
    free(p.values);
    free(p.first);
    free(p.second);
}

int main(void)
{
    check_begin();
    const size_t sides[] = {1, 3, 8, 13, 33, 64, 65, 131};
    const double densities[] = {0.02, 0.4, 1};
    for (size_t vectors = 1; vectors <= MAX_VECTORS; vectors++) {
        size_t width = vectors * products_float()->lanes;
        for (size_t trial = 0; trial < 12; trial++)
            check_product(sides[random_below(&generator, COUNT_OF(sides))],
                          sides[random_below(&generator, COUNT_OF(sides))], width,
                          densities[trial % 3], trial % 2 == 1);
        check_terms(width);
        check_transpose(vectors, width);
        const OptimizerKernels *o = optimizer_kernels();
        check_optimizer(o->sgd, (Update){.rate = 0.1F, .gain = 0.5F, .l2 = 0.01F}, width);
        check_optimizer(o->sgd, (Update){.rate = 0.1F, .gain = 1, .momentum = 0.9F}, width);
        check_optimizer(o->adam, (Update){0.01F, 1, 0.01F, 0.02F, 0, 0.1F, 0.05F, 1e-4F}, width);
        check_optimizer(o->rprop, (Update){.rate = 0.1F, .gain = 1}, width);
    }
    return check_end();
}
