#include "data/product.h"

#include "base/interrupt.h"
#include "base/threads.h"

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

Status matrix_product(Matrix *result, const Matrix *a, const Matrix *b)
{
    Status status = matrix_init_zeros(result, a->rows, b->cols);
    if (status != STATUS_OK)
        return status;
#pragma omp parallel for num_threads(threads_for((double)matrix_entries(a) * (double)b->cols))
    for (size_t i = 0; i < a->rows; i++) {
        Row row = matrix_row(a, i);
        for (size_t k = 0; k < row.count && !interrupt_pending(); k++)
            add_multiple(result->values + i * b->cols, row.values[k],
                         matrix_row(b, row_column(row, k)));
    }
    if (!interrupt_pending())
        return STATUS_OK;
    matrix_release(result);
    return STATUS_INTERRUPTED;
}
