/* Rearranging columns. Sparse matrices stay sparse, and cost what their entries cost. */
#ifndef CLEAVE_DATA_COLUMNS_H
#define CLEAVE_DATA_COLUMNS_H

#include "data/stored.h"

/* Whether a value stands for one of a column's `count` categories. NaN and 0 stand for none. */
static inline bool is_code(double value, size_t count)
{
    return value >= 1 && value <= (double)count;
}

/* The listed columns, each at most once, in that order and the same storage. */
Status columns_select(StoredMatrix *result, const StoredMatrix *source, const uint32_t *columns,
                      size_t count);

/* The columns of `left`, then those of `right`, which has as many rows. Sparse if either is. */
Status columns_join(Matrix *result, const Matrix *left, const Matrix *right);

/* Sparse: column j becomes column j + shift of `cols`, and is left out if there is none. */
Status columns_shift(Matrix *result, const Matrix *source, ptrdiff_t shift, size_t cols);

/* The source with `values`, one for each row, in place of one column. */
Status columns_replace(Matrix *result, const Matrix *source, size_t column, const double *values);

/* Changes each code from 1 to `count` in a column to values[code - 1], in place. */
void columns_recode(Matrix *matrix, size_t column, const double *values, size_t count);

/* Adds to uses[code - 1] how often each code from 1 to `count` occurs in a column. */
void columns_count_codes(const StoredMatrix *matrix, size_t column, size_t *uses, size_t count);

/* Finds the first value, by rows, that is NaN or infinite. */
bool columns_find_nonfinite(const StoredMatrix *matrix, size_t *row, size_t *column);

#endif
