/* Whole tables of kernel values, for those who want them all. */
#ifndef CLEAVE_MODELS_KERNEL_TABLE_H
#define CLEAVE_MODELS_KERNEL_TABLE_H

#include "models/kernel/gram.h"

/* Every row of a against every row of b, in double precision. */
Status kernel_table(Matrix *result, const Kernel *kernel, const StoredMatrix *a,
                    const StoredMatrix *b);

/* For `count` of some points that are not in double precision, which are laid out in the listed
 * order (NULL: their own). */
Status products_compute(Products *products, const Points *points, const uint32_t *order,
                        size_t count);
void products_release(Products *products);

/* The variance of all of x's cells, zeros included, which gamma = "scale" divides by. */
double cell_variance(const StoredMatrix *x);

/* The number of x's last column that is not all zero, which gamma = "auto" divides by. */
size_t last_used_column(const StoredMatrix *x);

#endif
