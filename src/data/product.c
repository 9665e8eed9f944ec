#include "data/product.h"

#include "base/run.h"
#include "base/sizes.h"
#include "base/threads.h"
#include "simd/dot.h"

/* One task's part of the result. Its slice of `a` stays in the second-level cache. */
enum { BLOCK_ROWS = 192, BLOCK_COLS = 256 };

typedef struct Product {
    Matrix *result;
    const Matrix *a, *b;
} Product;

static void multiply_block(void *context, size_t block, int worker)
{
    (void)worker;
    const Product *product = context;
    const Matrix *a = product->a, *b = product->b;
    size_t blocks_across = divide_up(b->cols, BLOCK_COLS);
    size_t i = block / blocks_across * BLOCK_ROWS;
    size_t j = block % blocks_across * BLOCK_COLS;
    for (size_t k = 0; k < a->cols && !run_stopped(NULL); k += DOT_MAX_DEPTH) {
        dot_kernels()->accumulate(&(DotBlock){
            .rows = size_min(BLOCK_ROWS, a->rows - i),
            .depth = size_min(DOT_MAX_DEPTH, a->cols - k),
            .cols = size_min(BLOCK_COLS, b->cols - j),
            .a = a->values + i * a->cols + k,
            .b = b->values + k * b->cols + j,
            .c = product->result->values + i * b->cols + j,
            .a_stride = a->cols,
            .b_stride = b->cols,
            .c_stride = b->cols,
        });
    }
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

static void multiply_sparse_rows(void *context, size_t first, size_t end)
{
    const Product *product = context;
    const Matrix *a = product->a, *b = product->b;
    for (size_t i = first; i < end; i++) {
        Row row = matrix_row(a, i);
        for (size_t k = 0; k < row.count && !run_stopped(NULL); k++)
            add_multiple(product->result->values + i * b->cols, row.values[k],
                         matrix_row(b, row_column(row, k)));
    }
}

static Status multiply(Product product)
{
    const Matrix *a = product.a, *b = product.b;
    double operations = (double)matrix_entries(a) * (double)b->cols;
    if (matrix_is_sparse(a) || matrix_is_sparse(b))
        return parallel_ranges(NULL, a->rows, operations, multiply_sparse_rows, &product);
    size_t blocks = divide_up(a->rows, BLOCK_ROWS) * divide_up(b->cols, BLOCK_COLS);
    parallel_for(threads_for(operations), blocks, multiply_block, &product);
    return run_status(NULL);
}

Status matrix_product(Matrix *result, const Matrix *a, const Matrix *b)
{
    Status status = matrix_init_zeros(result, a->rows, b->cols);
    if (status == STATUS_OK)
        status = multiply((Product){result, a, b});
    if (status != STATUS_OK)
        matrix_release(result);
    return status;
}
