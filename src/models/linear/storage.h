/* The storage that suits the solvers depends on the values, not on how they came. So dense rows,
 * sparse rows and sparse rows with zeros written out all give the same fit, bit for bit. */
#ifndef CLEAVE_MODELS_LINEAR_STORAGE_H
#define CLEAVE_MODELS_LINEAR_STORAGE_H

#include "data/matrix.h"

/* Fills the empty `copy` with x in that storage, or leaves it empty if x is so already. */
Status storage_suit(const Matrix *x, Matrix *copy);

#endif
