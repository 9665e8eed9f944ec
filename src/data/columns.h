/* Rearranging columns. Sparse matrices stay sparse, and cost what their entries cost. */
#ifndef CLEAVE_DATA_COLUMNS_H
#define CLEAVE_DATA_COLUMNS_H

#include "data/matrix.h"

/* The listed columns, each at most once, in that order. */
Status columns_select(Matrix *result, const Matrix *source, const uint32_t *columns, size_t count);

/* The columns of `left`, then those of `right`, which has as many rows. Sparse if either is. */
Status columns_join(Matrix *result, const Matrix *left, const Matrix *right);

/* Sparse: column j becomes column j + shift of `cols`, and is left out if there is none. */
Status columns_shift(Matrix *result, const Matrix *source, ptrdiff_t shift, size_t cols);

/* Finds the first value, by rows, that is NaN or infinite. */
bool columns_find_nonfinite(const Matrix *matrix, size_t *row, size_t *column);

#endif
