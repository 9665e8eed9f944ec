#include "models/linear/curvature.h"

#include "base/sizes.h"
#include "base/threads.h"
#include "models/linear/planes.h"

#include <math.h>
#include <string.h>

enum { MAX_FACTORED = 2048, MAX_PARTS = 16, MAX_ITERATIONS = 1000 };

/* A factor this cheap is made for every step, which is then exact. */
#define TRIVIAL_CYCLES 1e6

/* Nash's test: stop when iteration k adds less than this share of the decrease, over k. */
#define FORCING 0.1

/* The whole diagonal would hide that the matrix is often near the identity (Hsia, Chiang and Lin
 * 2018). */
#define DIAGONAL_SHARE 0.01

static double mean_entries(const Matrix *x)
{
    return (double)matrix_entries(x) / (double)x->rows + 1;
}

double pass_cycles(const Matrix *x, size_t rows)
{
    return (double)rows * (20 + mean_entries(x) * (matrix_is_sparse(x) ? 3 : 1));
}

double factor_cycles(const Matrix *x, size_t rows)
{
    double size = (double)x->cols + 1, entries = mean_entries(x);
    double each = matrix_is_sparse(x) ? entries * (entries + 10) : size * (size + 2 * STRIP) / 13;
    return size > MAX_FACTORED ? INFINITY : (double)rows * each + size * size * (size / 36 + 8);
}

size_t curvature_bytes(const Matrix *x)
{
    size_t size = x->cols + 1;
    return (4 * size + (size > MAX_FACTORED ? 0 : size * size)) * sizeof(double);
}

Curvature curvature_new(const Matrix *x, bool threaded, Monitor *monitor, Arena *arena)
{
    size_t size = x->cols + 1, parts = 1;
    while (threaded && parts < MAX_PARTS && matrix_entries(x) / parts >= 64 * size + 50000)
        parts *= 2;
    return (Curvature){
        .x = x,
        .monitor = monitor,
        .arena = arena,
        .parts = parts,
        .partials = arena_new(arena, (parts - 1) * round_up(size, 16), sizeof(double)),
        .residual = arena_new(arena, size, sizeof(double)),
        .search = arena_new(arena, size, sizeof(double)),
        .product = arena_new(arena, size, sizeof(double)),
        .diagonal = arena_new(arena, size, sizeof(double)),
    };
}

static double *partial(const Curvature *self, size_t part)
{
    return self->partials + (part - 1) * round_up(self->x->cols + 1, 16);
}

/* result = start + sum of weights[k] r, each also times r . along unless that is NULL. */
static void sum_rows(const Curvature *self, WeightedRows list, const double *along,
                     const double *start, double *result)
{
    const Matrix *x = self->x;
    size_t size = x->cols + 1;
    int threads = self->parts > 1 ? threads_for(pass_cycles(x, list.count)) : 1;
    memcpy(result, start, size * sizeof *result);
#pragma omp parallel for schedule(dynamic) num_threads(threads)
    for (size_t part = 0; part < self->parts; part++) {
        double *sum = part == 0 ? result : memset(partial(self, part), 0, size * sizeof *sum);
        size_t end = list.count * (part + 1) / self->parts;
        for (size_t k = list.count * part / self->parts; k < end; k += 256) {
            if (monitor_stopped(self->monitor))
                break;
            plane_add_rows(sum, x, list.rows + k, list.weights + k, size_min(256, end - k), along);
        }
    }
    for (size_t part = 1; part < self->parts; part++)
        linear_kernels()->add_scaled(result, 1, partial(self, part), size);
}

void curvature_add_rows(Curvature *self, WeightedRows list, const double *start, double *result)
{
    sum_rows(self, list, NULL, start, result);
}

static void take_diagonal(const Curvature *self, WeightedRows list)
{
    const Matrix *x = self->x;
    for (size_t j = 0; j <= x->cols; j++)
        self->diagonal[j] = 1;
    for (size_t k = 0; k < list.count; k++) {
        if (k % 256 == 255 && monitor_stopped(self->monitor))
            return;
        Row row = matrix_row(x, list.rows[k]);
        double weight = DIAGONAL_SHARE * list.weights[k];
        for (size_t e = 0; e < row.count; e++)
            self->diagonal[row_column(row, e)] += weight * row.values[e] * row.values[e];
        self->diagonal[x->cols] += weight;
    }
}

/* Makes a factor of one row in `every`, if the work since the last one would have paid for it.
 * Gives that step, or 0. Only a denser sample than `present` will do. */
static size_t refactor(Curvature *self, WeightedRows list, size_t present)
{
    const Matrix *x = self->x;
    size_t every = 1, sparsest = size_min(present / 2, list.count / (size_t)(2 * (x->cols + 1)));
    double budget = fmax(self->spent * 1 + 4 * pass_cycles(x, list.count), TRIVIAL_CYCLES);
    while (every < sparsest && factor_cycles(x, list.count / every) > budget)
        every++;
    if (every >= present || factor_cycles(x, list.count / every) > budget)
        return 0;
    if (!self->factor.upper)
        self->factor = cholesky_new(self->arena, x->cols + 1);
    if (self->arena->failed)
        return 0;
    cholesky_factor(&self->factor, x, list.rows, list.weights, list.count, every, self->monitor);
    self->spent = 0;
    return every;
}

/* product = the preconditioner's inverse times the residual. Gives their dot product. */
static double precondition(const Curvature *self)
{
    size_t size = self->x->cols + 1;
    if (self->factor.upper) {
        memcpy(self->product, self->residual, size * sizeof(double));
        cholesky_solve(&self->factor, self->product);
    } else {
        for (size_t j = 0; j < size; j++)
            self->product[j] = self->residual[j] / self->diagonal[j];
    }
    return linear_kernels()->dot(self->product, self->residual, size);
}

double curvature_solve(Curvature *self, WeightedRows list, const double *gradient,
                       double *direction)
{
    const LinearKernels *kernels = linear_kernels();
    size_t size = self->x->cols + 1, sampling = SIZE_MAX;
    for (size_t j = 0; j < size; j++) {
        self->residual[j] = -gradient[j];
        direction[j] = self->search[j] = 0;
    }
    double decrease = 0, previous = INFINITY;
    size_t k;
    for (k = 1; k <= MAX_ITERATIONS; k++) {
        size_t every = refactor(self, list, sampling);
        if (self->arena->failed || monitor_stopped(self->monitor))
            break;
        if (every) {
            sampling = every;
            previous = INFINITY; /* earlier directions mean nothing to a new preconditioner */
        } else if (k == 1 && !self->factor.upper) {
            take_diagonal(self, list);
        }
        double present = precondition(self);
        for (size_t j = 0; j < size; j++)
            self->search[j] = self->product[j] + present / previous * self->search[j];
        previous = present;
        sum_rows(self, list, self->search, self->search, self->product);
        self->spent += pass_cycles(self->x, list.count);
        double length = present / kernels->dot(self->search, self->product, size);
        if (!(length > 0 && length < INFINITY))
            break;
        kernels->add_scaled(direction, length, self->search, size);
        kernels->add_scaled(self->residual, -length, self->product, size);
        decrease += length * present / 2;
        bool exact = every == 1 && fabs(length - 1) < 1e-6;
        if (exact || (double)k * length * present / 2 <= FORCING * decrease)
            break;
    }
    return decrease;
}
