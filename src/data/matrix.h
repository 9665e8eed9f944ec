/* A matrix of doubles: dense and row-major, or compressed sparse rows. {0} is an empty one. */
#ifndef CLEAVE_DATA_MATRIX_H
#define CLEAVE_DATA_MATRIX_H

#include "base/status.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Of rows and of columns, so that either index fits in 32 bits. */
#define MATRIX_MAX_SIDE ((size_t)INT32_MAX)

typedef struct Matrix {
    size_t rows, cols;
    double *values;
    size_t *row_start; /* sparse only: row i is entries row_start[i] up to row_start[i + 1] */
    uint32_t *columns; /* sparse only: from 0, strictly ascending in a row; a value may be 0 */
} Matrix;

/* A view of one row. Entry k is in column k if `columns` is NULL. */
typedef struct Row {
    const double *values;
    const uint32_t *columns;
    size_t count;
} Row;

static inline bool matrix_is_sparse(const Matrix *matrix) { return matrix->row_start != NULL; }

static inline size_t matrix_entries(const Matrix *matrix)
{
    return matrix_is_sparse(matrix) ? matrix->row_start[matrix->rows] : matrix->rows * matrix->cols;
}

static inline Row matrix_row(const Matrix *matrix, size_t i)
{
    if (!matrix_is_sparse(matrix))
        return (Row){matrix->values + i * matrix->cols, NULL, matrix->cols};
    size_t start = matrix->row_start[i];
    return (Row){matrix->values + start, matrix->columns + start, matrix->row_start[i + 1] - start};
}

static inline size_t row_column(Row row, size_t k) { return row.columns ? row.columns[k] : k; }

/* The entry that holds a column, or row.count if none does. */
size_t row_find(Row row, size_t column);
double row_value(Row row, size_t column);

/* All that fill a matrix expect it empty, and leave it empty if they fail. */

/* The values are not set. */
Status matrix_init_dense(Matrix *matrix, size_t rows, size_t cols);
Status matrix_init_zeros(Matrix *matrix, size_t rows, size_t cols);

/* With room for `entries`; row_start is all zero. */
Status matrix_init_sparse(Matrix *matrix, size_t rows, size_t cols, size_t entries);

/* The listed rows (NULL: the first `count`) in the same kind of storage. */
Status matrix_take(Matrix *result, const Matrix *source, const uint32_t *rows, size_t count);

/* All the rows. Unlike matrix_take(), which stopped fits still need, it gives way to Ctrl-C. */
Status matrix_copy(Matrix *result, const Matrix *source);

/* Copies in the other kind of storage, or the same. The second leaves zeros out. */
Status matrix_to_dense(Matrix *result, const Matrix *source);
Status matrix_to_sparse(Matrix *result, const Matrix *source);

/* The matrix itself if it is dense, else `copy`, filled; NULL if memory ran out. */
const Matrix *matrix_as_dense(const Matrix *matrix, Matrix *copy);

size_t matrix_bytes(const Matrix *matrix);
void matrix_release(Matrix *matrix);

#endif
