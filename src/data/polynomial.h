/* All products of 1 to `degree` columns: by degree, then in dictionary order (a, b, aa, ab, bb). */
#ifndef CLEAVE_DATA_POLYNOMIAL_H
#define CLEAVE_DATA_POLYNOMIAL_H

#include "data/matrix.h"

enum { POLYNOMIAL_MAX_DEGREE = 32 };

/* As a double, because it soon passes any integer. */
double polynomial_terms(size_t columns, size_t degree);

/* In the same kind of storage. The terms must number at most MATRIX_MAX_SIDE. */
Status polynomial_expand(Matrix *result, const Matrix *source, size_t degree);

#endif
