#include "models/linear/cholesky.h"

#include "base/assert.h"
#include "base/sizes.h"
#include "base/threads.h"
#include "simd/linear.h"

#include <math.h>
#include <string.h>

/* Rows in one update: enough to pay for touching the matrix, and few enough to stay in cache. */
enum { DEPTH = 96, PANEL = 2 * STRIP };

/* Added to the diagonal, as a share of it, so that rounding cannot make the matrix indefinite. It
 * is about MAX_CHOLESKY_SIZE rounding errors. */
#define JITTER 1e-13

/* A dense row adds size^2 / 2 products and some padding, at about 6.5 products a cycle. A sparse
 * row adds entries^2 / 2 at two cycles each. The factoring takes size^3 / 6 products at 6 a cycle.
 * The lower terms are overheads, fitted to timings. */
double cholesky_cycles(const Matrix *x, size_t rows)
{
    double size = (double)x->cols + 1, entries = mean_entries(x);
    if (size > MAX_CHOLESKY_SIZE)
        return INFINITY;
    double each = matrix_is_sparse(x) ? entries * (entries + 10) : size * (size + 2 * STRIP) / 13;
    return (double)rows * each + size * size * (size / 36 + 8);
}

/* A power of two, and so few that their matrices are small beside x. */
size_t cholesky_parts(const Matrix *x)
{
    size_t stride = round_up(x->cols + 1, STRIP), parts = 1;
    size_t most = matrix_is_sparse(x) ? matrix_entries(x) / 4 / stride / stride : 1;
    while (2 * parts <= size_min(most, MAX_THREADS))
        parts *= 2;
    return parts;
}

Cholesky cholesky_new(Arena *arena, size_t size, size_t parts)
{
    size_t stride = round_up(size, STRIP);
    return (Cholesky){
        .size = size,
        .stride = stride,
        .upper = arena_new(arena, parts * stride * stride, sizeof(double)),
        .strips = arena_zeroed(arena, stride * DEPTH, sizeof(double)),
        .parts = parts,
    };
}

static double *packed(const Cholesky *self, size_t k, size_t column)
{
    return self->strips + (column / STRIP * DEPTH + k) * STRIP + column % STRIP;
}

/* Packs scale * values[from..to) as row k. `from` starts a strip. */
static void pack(const Cholesky *self, size_t k, double scale, const double *restrict values,
                 size_t from, size_t to)
{
    for (; from + STRIP <= to; from += STRIP) {
        double *restrict strip = packed(self, k, from);
        for (size_t j = 0; j < STRIP; j++)
            strip[j] = scale * values[from + j];
    }
    double *restrict rest = packed(self, k, from);
    for (size_t j = 0; from + j < to; j++)
        rest[j] = scale * values[from + j];
}

typedef struct Update {
    const Cholesky *self;
    double sign;
    size_t depth, from;
} Update;

static void update_strip(void *context, size_t index, int worker)
{
    (void)worker;
    const Update *update = context;
    const Cholesky *self = update->self;
    size_t i = update->from + index * STRIP;
    for (size_t j = i; j < self->stride; j += STRIP)
        linear_kernels()->add_outer(self->upper + i * self->stride + j, self->stride, update->sign,
                                    packed(self, 0, i), packed(self, 0, j), update->depth);
}

/* Adds sign times the packed rows' outer products, from row and column `from` on. Half of the
 * matrix is updated, at about eight products an operation. */
static void add_packed(const Cholesky *self, double sign, size_t depth, size_t from)
{
    size_t side = self->stride - from;
    parallel_for(threads_for((double)(side * side * depth) / 16), side / STRIP, update_strip,
                 &(Update){self, sign, depth, from});
}

/* Updates several lines at once, each read before any is written, for the reason that row_add()
 * gives. This spills below the diagonal, and a short group adds zeros to the last line. */
static void add_sparse_row(const Cholesky *self, double weight, Row row)
{
    enum { LINES = 4 };
    size_t last = self->size - 1;
    for (size_t a = 0; a < row.count; a += LINES) {
        double *lines[LINES], factors[LINES], sums[LINES];
#pragma GCC unroll 4
        for (size_t g = 0; g < LINES; g++) {
            bool real = a + g < row.count;
            lines[g] = self->upper + (real ? row_column(row, a + g) : last) * self->stride;
            factors[g] = real ? weight * row.values[a + g] : 0;
        }
        for (size_t b = a; b <= row.count; b++) {
            size_t column = b < row.count ? row_column(row, b) : last;
            double value = b < row.count ? row.values[b] : 1;
#pragma GCC unroll 4
            for (size_t g = 0; g < LINES; g++)
                sums[g] = lines[g][column] + factors[g] * value;
#pragma GCC unroll 4
            for (size_t g = 0; g < LINES; g++)
                lines[g][column] = sums[g];
        }
    }
    self->upper[last * self->stride + last] += weight;
}

typedef struct SparseSum {
    const Cholesky *self;
    const Matrix *x;
    WeightedRows list;
    Run *run;
} SparseSum;

static void add_sparse_part(void *context, size_t part, int worker)
{
    (void)worker;
    const SparseSum *sum = context;
    Cholesky own = *sum->self;
    own.upper += part * own.stride * own.stride;
    if (part > 0)
        cholesky_clear(&own);
    size_t end = sum->list.count * (part + 1) / own.parts;
    for (size_t k = sum->list.count * part / own.parts; k < end; k++) {
        if (k % DEPTH == 0 && run_stopped(sum->run))
            return;
        add_sparse_row(&own, sum->list.weights[k], matrix_row(sum->x, sum->list.rows[k]));
    }
}

static void add_sparse_rows(const Cholesky *self, const Matrix *x, WeightedRows list, Run *run)
{
    size_t area = self->stride * self->stride;
    parallel_for(threads_for((double)list.count * mean_entries(x) * mean_entries(x)), self->parts,
                 add_sparse_part, &(SparseSum){self, x, list, run});
    for (size_t part = 1; part < self->parts; part++)
        linear_kernels()->add_scaled(self->upper, 1, self->upper + part * area, area);
}

static void add_dense_rows(const Cholesky *self, const Matrix *x, WeightedRows list, Run *run)
{
    for (size_t k = 0; k < list.count && !run_stopped(run);) {
        size_t depth = 0;
        for (; depth < DEPTH && k < list.count; depth++, k++) {
            ASSERT(list.weights[k] > 0);
            double scale = sqrt(list.weights[k]);
            pack(self, depth, scale, matrix_row(x, list.rows[k]).values, 0, x->cols);
            *packed(self, depth, x->cols) = scale;
        }
        add_packed(self, 1, depth, 0);
    }
}

/* Turns rows from..to into rows of the factor, given that all earlier ones were subtracted. */
static void factor_panel(const Cholesky *self, size_t from, size_t to)
{
    const LinearKernels *kernels = linear_kernels();
    for (size_t i = from; i < to; i++) {
        double *row = self->upper + i * self->stride;
        for (size_t k = from; k < i; k++) {
            const double *earlier = self->upper + k * self->stride;
            kernels->add_scaled(row + i, -earlier[i], earlier + i, self->size - i);
        }
        row[i] = sqrt(fmax(row[i], 1)); /* the identity keeps every true pivot at 1 or more */
        double inverse = 1 / row[i];
        for (size_t j = i + 1; j < self->size; j++)
            row[j] *= inverse;
    }
}

void cholesky_finish(const Cholesky *self, Run *run)
{
    for (size_t j = 0; j < self->size; j++)
        self->upper[j * self->stride + j] += 1 + JITTER * self->upper[j * self->stride + j];
    for (size_t from = 0; from < self->size && !run_stopped(run); from += PANEL) {
        size_t to = size_min(from + PANEL, self->size);
        factor_panel(self, from, to);
        if (to == self->size)
            break;
        for (size_t i = from; i < to; i++)
            pack(self, i - from, 1, self->upper + i * self->stride, to, self->size);
        add_packed(self, -1, PANEL, to);
    }
}

void cholesky_clear(const Cholesky *self)
{
    memset(self->upper, 0, self->stride * self->stride * sizeof(double));
}

void cholesky_add(const Cholesky *self, const Matrix *x, WeightedRows list, Run *run)
{
    ASSERT(self->size == x->cols + 1);
    (matrix_is_sparse(x) ? add_sparse_rows : add_dense_rows)(self, x, list, run);
}

void cholesky_factor(Cholesky *self, const Matrix *x, WeightedRows list, Run *run)
{
    cholesky_clear(self);
    cholesky_add(self, x, list, run);
    cholesky_finish(self, run);
}

void cholesky_solve(const Cholesky *self, double *vector)
{
    const LinearKernels *kernels = linear_kernels();
    for (size_t i = 0; i < self->size; i++) {
        const double *row = self->upper + i * self->stride;
        vector[i] /= row[i];
        kernels->add_scaled(vector + i + 1, -vector[i], row + i + 1, self->size - i - 1);
    }
    for (size_t i = self->size; i-- > 0;) {
        const double *row = self->upper + i * self->stride;
        double known = kernels->dot(row + i + 1, vector + i + 1, self->size - i - 1);
        vector[i] = (vector[i] - known) / row[i];
    }
}
