/* Arithmetic on matrices, element by element. */
#ifndef CLEAVE_DATA_ARITHMETIC_H
#define CLEAVE_DATA_ARITHMETIC_H

#include "data/stored.h"
#include "simd/elementwise.h"

/* Each side of an operand equals the other's or is 1, and is then repeated. The result is dense,
 * except that a sparse matrix and a single number give a sparse one if its zeros stay zero. */
Status matrix_combine(Matrix *result, const Matrix *a, Operator operation, const Matrix *b);

/* The same for a matrix of bytes and a number, which give the same bytes with another palette. */
Status bytes_combine(StoredMatrix *result, const StoredMatrix *bytes, Operator operation,
                     double number, bool number_first);

#endif
