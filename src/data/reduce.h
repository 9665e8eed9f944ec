/* One number for a whole matrix or for each of its rows, and each row's lowest values. The zeros
 * that a sparse matrix leaves out count like any other value. */
#ifndef CLEAVE_DATA_REDUCE_H
#define CLEAVE_DATA_REDUCE_H

#include "data/matrix.h"

/* All but a sum need at least one value. A NaN wins every comparison, and ties go to the first. */
typedef enum Reduction {
    REDUCE_SUM,
    REDUCE_MIN,
    REDUCE_MAX,
    REDUCE_STD,    /* of the population */
    REDUCE_ARGMAX, /* the column, counted from 1 */
} Reduction;

/* Not for REDUCE_ARGMAX. */
double matrix_reduce_all(const Matrix *matrix, Reduction reduction);

/* One column with each row's result, and one row with each column's. */
Status matrix_reduce_rows(Matrix *result, const Matrix *source, Reduction reduction);
Status matrix_reduce_columns(Matrix *result, const Matrix *source, Reduction reduction);

/* The columns of each row's k lowest values, lowest first, k to a row. Ties go to the earlier
 * column and NaN comes last. Needs 1 <= k <= cols. */
Status matrix_smallest(const Matrix *matrix, size_t k, uint32_t *columns);

#endif
