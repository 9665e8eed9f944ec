/* The matrix product in double precision. */
#ifndef CLEAVE_DATA_PRODUCT_H
#define CLEAVE_DATA_PRODUCT_H

#include "data/matrix.h"

/* Either operand may be sparse, and the result is dense. Needs a->cols == b->rows. */
Status matrix_product(Matrix *result, const Matrix *a, const Matrix *b);

#endif
