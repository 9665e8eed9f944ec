#include "data/encode.h"

#include "base/run.h"
#include "base/threads.h"

#include <math.h>

bool plan_fits(const Plan *plan, size_t cols)
{
    double previous = 1;
    for (size_t j = 0; j < plan->count; j++) {
        if (!(plan->source[j] >= previous && plan->source[j] <= (double)cols))
            return false;
        previous = plan->source[j];
    }
    return true;
}

static inline size_t source_of(const Plan *plan, size_t j) { return (size_t)plan->source[j] - 1; }

static inline double encode(const Plan *plan, size_t j, double value)
{
    if (plan->match[j] != MATCH_NOTHING)
        return plan->match[j] == MATCH_MISSING ? !isfinite(value) : value == plan->match[j];
    if (!isfinite(value) && !isnan(plan->fill[j]))
        value = plan->fill[j];
    else if (plan->unit[j] > 0)
        value = copysign(log(1 + fabs(value) / plan->unit[j]), value);
    return (value - plan->centre[j]) / plan->spread[j] * plan->width[j] + plan->offset[j];
}

static void encode_row(double *out, Row row, const Plan *plan)
{
    if (!row.columns) {
        for (size_t j = 0; j < plan->count; j++)
            out[j] = encode(plan, j, row.values[source_of(plan, j)]);
        return;
    }
    for (size_t j = 0, k = 0; j < plan->count; j++) {
        while (k < row.count && row.columns[k] < source_of(plan, j))
            k++;
        bool stored = k < row.count && row.columns[k] == source_of(plan, j);
        out[j] = encode(plan, j, stored ? row.values[k] : 0);
    }
}

typedef struct Encoding {
    Matrix *result;
    const Matrix *source;
    const Plan *plan;
} Encoding;

static void encode_rows(void *context, size_t first, size_t end)
{
    const Encoding *job = context;
    for (size_t i = first; i < end; i++)
        encode_row(job->result->values + i * job->plan->count, matrix_row(job->source, i),
                   job->plan);
}

static Status encode_dense(Matrix *result, const Matrix *source, const Plan *plan)
{
    Status status = matrix_init_dense(result, source->rows, plan->count);
    if (status != STATUS_OK)
        return status;
    status = parallel_ranges(NULL, source->rows, (double)matrix_entries(result), encode_rows,
                             &(Encoding){result, source, plan});
    if (status != STATUS_OK)
        matrix_release(result);
    return status;
}

static size_t first_output(const Plan *plan, size_t column)
{
    size_t low = 0;
    for (size_t high = plan->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (source_of(plan, middle) < column)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Counts the row's non-zero outputs on from `next`, and stores them unless `result` is NULL. */
static size_t encode_entries(Matrix *result, size_t next, Row row, const Plan *plan)
{
    for (size_t k = 0; k < row.count; k++) {
        size_t column = row_column(row, k);
        for (size_t j = first_output(plan, column); j < plan->count && source_of(plan, j) == column;
             j++) {
            double value = encode(plan, j, row.values[k]);
            if (value != 0 && result) {
                result->columns[next] = (uint32_t)j;
                result->values[next] = value;
            }
            next += value != 0;
        }
    }
    return next;
}

static Status encode_sparse(Matrix *result, const Matrix *source, const Plan *plan)
{
    size_t entries = 0;
    for (size_t i = 0; i < source->rows; i++)
        entries = encode_entries(NULL, entries, matrix_row(source, i), plan);
    Status status = matrix_init_sparse(result, source->rows, plan->count, entries);
    for (size_t i = 0; status == STATUS_OK && i < source->rows; i++)
        result->row_start[i + 1] =
            encode_entries(result, result->row_start[i], matrix_row(source, i), plan);
    return status;
}

Status encode_columns(Matrix *result, const Matrix *source, const Plan *plan)
{
    bool sparse = matrix_is_sparse(source) && !plan->dense;
    for (size_t j = 0; sparse && j < plan->count; j++)
        sparse = encode(plan, j, 0) == 0;
    return (sparse ? encode_sparse : encode_dense)(result, source, plan);
}

/* Dividing by the largest value first keeps the squares from overflowing or vanishing. */
static void normalize(double *values, size_t count, Norm norm)
{
    double largest = 0;
    for (size_t k = 0; k < count; k++)
        largest = fabs(values[k]) > largest ? fabs(values[k]) : largest;
    if (largest == 0)
        return;
    double total = 0;
    for (size_t k = 0; k < count; k++) {
        values[k] /= largest;
        total += norm == NORM_L2 ? values[k] * values[k] : fabs(values[k]);
    }
    double length = norm == NORM_L2 ? sqrt(total) : total;
    for (size_t k = 0; norm != NORM_MAX && k < count; k++)
        values[k] /= length;
}

typedef struct Normalization {
    Matrix *matrix;
    Norm norm;
} Normalization;

static void normalize_range(void *context, size_t first, size_t end)
{
    const Normalization *job = context;
    Matrix *matrix = job->matrix;
    for (size_t i = first; i < end; i++) {
        Row row = matrix_row(matrix, i);
        normalize(matrix->values + (row.values - matrix->values), row.count, job->norm);
    }
}

Status normalize_rows(Matrix *result, const Matrix *source, Norm norm)
{
    Status status = matrix_take(result, source, NULL, source->rows);
    parallel_ranges_to_end(result->rows, (double)matrix_entries(result), normalize_range,
                           &(Normalization){result, norm});
    return status;
}
