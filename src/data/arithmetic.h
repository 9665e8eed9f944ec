/* Whole-matrix arithmetic. Operands may be sparse; results are dense unless a comment says not. */
#ifndef CLEAVE_DATA_ARITHMETIC_H
#define CLEAVE_DATA_ARITHMETIC_H

#include "data/matrix.h"

typedef enum Operator { ADD, SUBTRACT, MULTIPLY, DIVIDE, POWER } Operator;

/* Elementwise. Each side of an operand equals the other's or is 1, and is then repeated. A sparse
 * matrix times or over a single number stays sparse if that leaves its zeros zero. */
Status matrix_combine(Matrix *result, const Matrix *a, Operator operation, const Matrix *b);

/* In the same kind of storage. */
Status matrix_transpose(Matrix *result, const Matrix *source);

double matrix_total(const Matrix *matrix);

/* One row of column sums, and one column of row sums. */
Status matrix_column_sums(Matrix *result, const Matrix *source);
Status matrix_row_sums(Matrix *result, const Matrix *source);

/* The columns of each row's k lowest values, lowest first, k to a row. Ties go to the earlier
 * column and NaN comes last. Needs 1 <= k <= cols. */
Status matrix_smallest(const Matrix *matrix, size_t k, uint32_t *columns);

#endif
