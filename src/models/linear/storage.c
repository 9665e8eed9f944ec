#include "models/linear/storage.h"

#include <math.h>

/* Vector loops make up for the zeros when at least one value in this many is not zero. */
enum { DENSE_FROM = 4 };

static size_t count_nonzeros(const Matrix *x, size_t enough)
{
    size_t count = 0, entries = matrix_entries(x);
    for (size_t k = 0; k < entries && count < enough; k++)
        count += fabs(x->values[k]) > 0;
    return count;
}

static Status to_dense(const Matrix *x, Matrix *copy)
{
    Status status = matrix_init_zeros(copy, x->rows, x->cols);
    for (size_t i = 0; status == STATUS_OK && i < x->rows; i++) {
        Row row = matrix_row(x, i);
        for (size_t k = 0; k < row.count; k++)
            copy->values[i * x->cols + row.columns[k]] = row.values[k];
    }
    return status;
}

static Status to_sparse(const Matrix *x, size_t nonzeros, Matrix *copy)
{
    Status status = matrix_init_sparse(copy, x->rows, x->cols, nonzeros);
    size_t filled = 0;
    for (size_t i = 0; status == STATUS_OK && i < x->rows; i++) {
        Row row = matrix_row(x, i);
        for (size_t k = 0; k < row.count; k++) {
            if (row.values[k] != 0) {
                copy->values[filled] = row.values[k];
                copy->columns[filled++] = (uint32_t)row_column(row, k);
            }
        }
        copy->row_start[i + 1] = filled;
    }
    return status;
}

Status storage_suit(const Matrix *x, Matrix *copy)
{
    size_t enough = x->rows * x->cols / DENSE_FROM, nonzeros = count_nonzeros(x, enough);
    if (nonzeros == enough)
        return matrix_is_sparse(x) ? to_dense(x, copy) : STATUS_OK;
    return nonzeros == matrix_entries(x) ? STATUS_OK : to_sparse(x, nonzeros, copy);
}
