#include "models/linear/row_sums.h"

#include "base/sizes.h"
#include "base/threads.h"

#include <math.h>
#include <string.h>

/* A part costs a vector to clear and add, and a hand-over to a thread. To make both small, it must
 * take at least CYCLES_PER_COLUMN for each column and MIN_PART_CYCLES more. */
enum { MAX_PARTS = 256, CYCLES_PER_COLUMN = 64, MIN_PART_CYCLES = 200000 };

/* So many rows are added between two looks at the run. It also limits the terms that are added in
 * single precision, and with them the rounding error. */
enum { BLOCK_ROWS = 512 };

/* Rounding the rows adds a matrix to H whose trace is at most the weighted sum of their squared
 * errors. It is spread over dozens of columns or more, so a trace of 10 is small beside I. */
#define MAX_HESSIAN_ERROR 10

/* The bound on a quantized gradient's error assumes that the rows' errors all point one way, but
 * they mostly cancel. Such a gradient is tried while the bound is under TRY_RATIO times its
 * expected length, and is kept if the bound is under KEEP_RATIO times its computed length. */
enum { TRY_RATIO = 100, KEEP_RATIO = 10 };

/* Outside this range of errors, the sums might leave the range of single precision. */
#define LEAST_ERROR 1e-12
#define GREATEST_ERROR 1e12

/* A row costs some cycles in itself, and a sparse entry costs more than a dense one. */
double pass_cycles(const Matrix *x, size_t rows)
{
    enum { PER_ROW = 20, PER_SPARSE_ENTRY = 3 };
    return (double)rows *
           (PER_ROW + mean_entries(x) * (matrix_is_sparse(x) ? PER_SPARSE_ENTRY : 1));
}

/* Two parts never write to the same pair of cache lines, which processors fetch together. */
static size_t partial_stride(const Matrix *x)
{
    return round_up(2 * (x->cols + 1), 2 * CACHE_LINE / sizeof(double));
}

/* A power of two, which most numbers of threads share evenly. */
static size_t count_parts(const Matrix *x, size_t rows)
{
    double enough = CYCLES_PER_COLUMN * (double)(x->cols + 1) + MIN_PART_CYCLES;
    size_t parts = 1;
    while (parts < MAX_PARTS && pass_cycles(x, rows) / (double)parts >= 2 * enough)
        parts *= 2;
    return parts;
}

size_t row_sums_bytes(const Matrix *x)
{
    size_t scratch = matrix_is_sparse(x) ? 0 : x->cols + 1;
    return count_parts(x, x->rows) * (partial_stride(x) + scratch) * sizeof(double);
}

RowSums row_sums_new(const Matrix *x, const QuantizedRows *quantized, Run *run, Arena *arena)
{
    size_t parts = count_parts(x, x->rows);
    return (RowSums){
        .x = x,
        .quantized = quantized,
        .run = run,
        .partials = arena_new(arena, (parts - 1) * partial_stride(x), sizeof(double)),
        .scratch = arena_new(arena, parts * quantized_scratch(quantized), sizeof(float)),
    };
}

/* result = start + sum of weights[k] x[k], each also times x[k] . along unless that is NULL.
 * So may `start` be. */
typedef struct RowSum {
    const RowSums *sums;
    WeightedRows list;
    bool quantized;
    const double *along, *start;
    double *result;
    size_t moments_every; /* if not 0, the sum is that of sum_moments() */
    size_t parts;         /* into which it is cut for threads, however many of those there are */
} RowSum;

static double *partial(const RowSums *sums, size_t part)
{
    return sums->partials + (part - 1) * partial_stride(sums->x);
}

static size_t result_length(const RowSum *job)
{
    return (job->moments_every ? 2 : 1) * (job->sums->x->cols + 1);
}

static void add_moments(double *sum, const RowSum *job, size_t first, size_t end)
{
    const Matrix *x = job->sums->x;
    double *squares = sum + x->cols + 1;
    for (size_t k = round_up(first, job->moments_every); k < end; k += job->moments_every) {
        Row row = matrix_row(x, job->list.rows[k]);
        double weight = job->list.weights[k];
        row_add(sum, weight, row);
        if (row.columns) {
            for (size_t e = 0; e < row.count; e++)
                squares[row.columns[e]] += weight * row.values[e] * row.values[e];
        } else {
#pragma omp simd
            for (size_t j = 0; j < row.count; j++)
                squares[j] += weight * row.values[j] * row.values[j];
        }
        sum[x->cols] += weight;
        squares[x->cols] += weight;
    }
}

static void sum_part(void *context, size_t part, int worker)
{
    (void)worker;
    const RowSum *job = context;
    const RowSums *sums = job->sums;
    size_t bytes = result_length(job) * sizeof(double);
    double *sum = part == 0 ? job->result : partial(sums, part);
    if (part == 0 && job->start)
        memcpy(sum, job->start, bytes);
    else
        memset(sum, 0, bytes);
    float *scratch = sums->scratch + part * quantized_scratch(sums->quantized);
    size_t first = job->list.count * part / job->parts;
    size_t end = job->list.count * (part + 1) / job->parts;
    for (size_t k = first; k < end && !run_stopped(sums->run); k += BLOCK_ROWS) {
        WeightedRows block = {job->list.rows + k, job->list.weights + k,
                              size_min(BLOCK_ROWS, end - k)};
        if (job->moments_every)
            add_moments(sum, job, k, k + block.count);
        else if (job->quantized)
            quantized_add_rows(sum, sums->quantized, block, job->along, scratch);
        else
            plane_add_rows(sum, sums->x, block, job->along);
    }
}

static void add_partials(void *context, size_t first, size_t end)
{
    const RowSum *job = context;
    for (size_t part = 1; part < job->parts; part++)
        linear_kernels()->add_scaled(job->result + first, 1, partial(job->sums, part) + first,
                                     end - first);
}

static void sum_rows(RowSum job)
{
    const RowSums *sums = job.sums;
    job.parts = count_parts(sums->x, job.list.count);
    parallel_for(threads_for(pass_cycles(sums->x, job.list.count)), job.parts, sum_part, &job);
    size_t length = result_length(&job);
    parallel_ranges_to_end(length, (double)((job.parts - 1) * length), add_partials, &job);
}

void sum_weighted_rows(const RowSums *sums, WeightedRows list, double *result)
{
    sum_rows((RowSum){sums, list, false, .result = result});
}

void sum_moments(const RowSums *sums, WeightedRows list, size_t every, double *result)
{
    sum_rows((RowSum){sums, list, false, .result = result, .moments_every = every});
}

/* The sum of |weights[k]| times the quantized row's error, or times its square. It is infinite if
 * the quantized rows cannot be used. */
static double quantization_error(const QuantizedRows *quantized, WeightedRows list, bool squared)
{
    double sum = 0;
    for (size_t k = 0; quantized->words && k < list.count; k++) {
        double error = quantized_row_error(quantized, list.rows[k]);
        sum += fabs(list.weights[k]) * (squared ? error * error : error);
    }
    return sum > LEAST_ERROR && sum < GREATEST_ERROR ? sum : INFINITY;
}

double sum_gradient(const RowSums *sums, WeightedRows list, const double *plane,
                    GradientScale scale, double *gradient)
{
    size_t width = sums->x->cols + 1;
    double error = quantization_error(sums->quantized, list, false);
    if (error < TRY_RATIO * scale.expected) {
        sum_rows((RowSum){sums, list, true, .start = plane, .result = gradient});
        double length = norm(gradient, width);
        if (length > scale.decisive && error < KEEP_RATIO * length)
            return length + error;
    }
    sum_rows((RowSum){sums, list, false, .start = plane, .result = gradient});
    return norm(gradient, width);
}

bool hessian_can_be_quantized(const RowSums *sums, WeightedRows list)
{
    return quantization_error(sums->quantized, list, true) < MAX_HESSIAN_ERROR;
}

void multiply_hessian(const RowSums *sums, WeightedRows list, bool quantized, const double *vector,
                      double *product)
{
    sum_rows((RowSum){sums, list, quantized, .along = vector, .start = vector, .result = product});
}
