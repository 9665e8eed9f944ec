#include "data/product.h"

#include "base/run.h"
#include "base/sizes.h"
#include "base/threads.h"
#include "simd/dot.h"

/* One task's part of the result. Its slice of `a` stays in the second-level cache. */
enum { BLOCK_ROWS = 192, BLOCK_COLS = 256 };

static int threads_for_product(const Matrix *a, const Matrix *b)
{
    return threads_for((double)matrix_entries(a) * (double)b->cols);
}

static void multiply_block(Matrix *result, const Matrix *a, const Matrix *b, size_t i, size_t j)
{
    for (size_t k = 0; k < a->cols && !run_stopped(NULL); k += DOT_MAX_DEPTH) {
        dot_kernels()->accumulate(&(DotBlock){
            .rows = size_min(BLOCK_ROWS, a->rows - i),
            .depth = size_min(DOT_MAX_DEPTH, a->cols - k),
            .cols = size_min(BLOCK_COLS, b->cols - j),
            .a = a->values + i * a->cols + k,
            .b = b->values + k * b->cols + j,
            .c = result->values + i * b->cols + j,
            .a_stride = a->cols,
            .b_stride = b->cols,
            .c_stride = b->cols,
        });
    }
}

static void multiply_dense(Matrix *result, const Matrix *a, const Matrix *b)
{
#pragma omp parallel for collapse(2) schedule(dynamic) num_threads(threads_for_product(a, b))
    for (size_t i = 0; i < a->rows; i += BLOCK_ROWS)
        for (size_t j = 0; j < b->cols; j += BLOCK_COLS)
            multiply_block(result, a, b, i, j);
}

static void add_multiple(double *restrict out, double factor, Row row)
{
    if (row.columns) {
        for (size_t k = 0; k < row.count; k++)
            out[row.columns[k]] += factor * row.values[k];
        return;
    }
#pragma omp simd
    for (size_t k = 0; k < row.count; k++)
        out[k] += factor * row.values[k];
}

static void multiply_sparse(Matrix *result, const Matrix *a, const Matrix *b)
{
#pragma omp parallel for num_threads(threads_for_product(a, b))
    for (size_t i = 0; i < a->rows; i++) {
        Row row = matrix_row(a, i);
        for (size_t k = 0; k < row.count && !run_stopped(NULL); k++)
            add_multiple(result->values + i * b->cols, row.values[k],
                         matrix_row(b, row_column(row, k)));
    }
}

Status matrix_product(Matrix *result, const Matrix *a, const Matrix *b)
{
    Status status = matrix_init_zeros(result, a->rows, b->cols);
    if (status != STATUS_OK)
        return status;
    (matrix_is_sparse(a) || matrix_is_sparse(b) ? multiply_sparse : multiply_dense)(result, a, b);
    if (!run_stopped(NULL))
        return STATUS_OK;
    matrix_release(result);
    return STATUS_INTERRUPTED;
}
