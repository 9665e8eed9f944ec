/* Matrices made of the same values in other places. */
#ifndef CLEAVE_DATA_REARRANGE_H
#define CLEAVE_DATA_REARRANGE_H

#include "data/stored.h"

/* In the same kind of storage. */
Status matrix_transpose(Matrix *result, const Matrix *source);

/* The rows of each part in turn. The parts, one at least, are equally wide. Sparse if any is. */
Status matrix_stack(Matrix *result, const StoredMatrix *parts, size_t count);

#endif
