#include "data/matrix.h"

#include "base/memory.h"
#include "base/run.h"
#include "base/sizes.h"
#include "base/threads.h"

#include <stdlib.h>
#include <string.h>

size_t row_find(Row row, size_t column)
{
    if (!row.columns)
        return column;
    size_t low = 0;
    for (size_t high = row.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (row.columns[middle] < column)
            low = middle + 1;
        else
            high = middle;
    }
    return low < row.count && row.columns[low] == column ? low : row.count;
}

double row_value(Row row, size_t column)
{
    size_t k = row_find(row, column);
    return k < row.count ? row.values[k] : 0;
}

Status matrix_init_dense(Matrix *matrix, size_t rows, size_t cols)
{
    double *values = memory_new(size_product(rows, cols), sizeof *values);
    if (!values)
        return STATUS_NO_MEMORY;
    *matrix = (Matrix){.rows = rows, .cols = cols, .values = values};
    return STATUS_OK;
}

Status matrix_init_zeros(Matrix *matrix, size_t rows, size_t cols)
{
    Status status = matrix_init_dense(matrix, rows, cols);
    if (status == STATUS_OK)
        memset(matrix->values, 0, rows * cols * sizeof(double));
    return status;
}

Status matrix_init_sparse(Matrix *matrix, size_t rows, size_t cols, size_t entries)
{
    *matrix = (Matrix){
        .rows = rows,
        .cols = cols,
        .values = memory_new(entries, sizeof(double)),
        .row_start = memory_zeroed(rows + 1, sizeof(size_t)),
        .columns = memory_new(entries, sizeof(uint32_t)),
    };
    if (matrix->values && matrix->row_start && matrix->columns)
        return STATUS_OK;
    matrix_release(matrix);
    return STATUS_NO_MEMORY;
}

static Status init_for_rows(Matrix *result, const Matrix *source, const uint32_t *rows,
                            size_t count)
{
    if (!matrix_is_sparse(source))
        return matrix_init_dense(result, count, source->cols);
    size_t entries = 0;
    for (size_t i = 0; i < count; i++)
        entries += matrix_row(source, rows ? rows[i] : i).count;
    Status status = matrix_init_sparse(result, count, source->cols, entries);
    for (size_t i = 0; status == STATUS_OK && i < count; i++)
        result->row_start[i + 1] =
            result->row_start[i] + matrix_row(source, rows ? rows[i] : i).count;
    return status;
}

typedef struct Taking {
    Matrix *result;
    const Matrix *source;
    const uint32_t *rows;
} Taking;

static void take_rows(void *context, size_t first, size_t end)
{
    const Taking *job = context;
    Matrix *result = job->result;
    for (size_t i = first; i < end; i++) {
        Row row = matrix_row(job->source, job->rows ? job->rows[i] : i);
        size_t start = row.columns ? result->row_start[i] : i * result->cols;
        memcpy(result->values + start, row.values, row.count * sizeof *row.values);
        if (row.columns)
            memcpy(result->columns + start, row.columns, row.count * sizeof *row.columns);
    }
}

Status matrix_take(Matrix *result, const Matrix *source, const uint32_t *rows, size_t count)
{
    Status status = init_for_rows(result, source, rows, count);
    if (status == STATUS_OK)
        parallel_ranges_to_end(count, (double)matrix_entries(result), take_rows,
                               &(Taking){result, source, rows});
    return status;
}

Status matrix_copy(Matrix *result, const Matrix *source)
{
    Status status = init_for_rows(result, source, NULL, source->rows);
    if (status != STATUS_OK)
        return status;
    return parallel_ranges(NULL, source->rows, (double)matrix_entries(result), take_rows,
                           &(Taking){result, source, NULL});
}

Status matrix_to_dense(Matrix *result, const Matrix *source)
{
    Status status = matrix_init_zeros(result, source->rows, source->cols);
    for (size_t i = 0; status == STATUS_OK && i < source->rows; i++) {
        Row row = matrix_row(source, i);
        for (size_t k = 0; k < row.count; k++)
            result->values[i * source->cols + row_column(row, k)] = row.values[k];
    }
    return status;
}

Status matrix_to_sparse(Matrix *result, const Matrix *source)
{
    size_t entries = 0;
    for (size_t k = 0; k < matrix_entries(source); k++)
        entries += source->values[k] != 0;
    Status status = matrix_init_sparse(result, source->rows, source->cols, entries);
    for (size_t i = 0, next = 0; status == STATUS_OK && i < source->rows; i++) {
        Row row = matrix_row(source, i);
        for (size_t k = 0; k < row.count; k++) {
            if (row.values[k] != 0) {
                result->columns[next] = (uint32_t)row_column(row, k);
                result->values[next++] = row.values[k];
            }
        }
        result->row_start[i + 1] = next;
    }
    return status;
}

const Matrix *matrix_as_dense(const Matrix *matrix, Matrix *copy)
{
    if (!matrix_is_sparse(matrix))
        return matrix;
    return matrix_to_dense(copy, matrix) == STATUS_OK ? copy : NULL;
}

size_t matrix_bytes(const Matrix *matrix)
{
    size_t entries = matrix_entries(matrix);
    if (!matrix_is_sparse(matrix))
        return entries * sizeof(double);
    return entries * (sizeof(double) + sizeof(uint32_t)) + (matrix->rows + 1) * sizeof(size_t);
}

void matrix_release(Matrix *matrix)
{
    free(matrix->values);
    free(matrix->row_start);
    free(matrix->columns);
    *matrix = (Matrix){0};
}
