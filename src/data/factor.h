/* Solving and factoring, by LAPACK. Inputs may be sparse and must be finite; results are dense.
 * A call cannot be interrupted. On a failure the results may be partly filled. */
#ifndef CLEAVE_DATA_FACTOR_H
#define CLEAVE_DATA_FACTOR_H

#include "data/matrix.h"

/* The x with a x = b if `a` is square, and an error if it is singular. Otherwise the x of least
 * squared error, and the shortest of those. `b` has as many rows as `a`. */
Status matrix_solve(Matrix *x, const Matrix *a, const Matrix *b, Error *error);

/* a = u diag(s) v', where s is a row of min(rows, cols) descending values. */
Status matrix_svd(Matrix *u, Matrix *s, Matrix *v, const Matrix *a, Error *error);

/* For a symmetric matrix: a row of descending eigenvalues, and their eigenvectors as columns. */
Status matrix_eigen(Matrix *values, Matrix *vectors, const Matrix *a, Error *error);

#endif
