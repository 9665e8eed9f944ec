/* The rows of a matrix that are nearest to each of some queries, by Euclidean distance.
 *
 * A squared distance is the sum of the squared differences, from the first column to the last. That
 * loses nothing to outliers or large offsets, and is the same for any storage and instruction set.
 * A faster estimate with a bound on its error first rules out nearly all rows. */
#ifndef CLEAVE_DATA_NEAREST_H
#define CLEAVE_DATA_NEAREST_H

#include "data/matrix.h"

/* Lists k rows for each query, nearest first, where k is from 1 to x->rows. A tie goes to the
 * earlier row, and a distance that is NaN counts as infinite. */
Status matrix_nearest(const Matrix *x, const Matrix *queries, size_t k, uint32_t *found);

#endif
