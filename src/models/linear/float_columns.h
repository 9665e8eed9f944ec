/* A copy of the data by columns, rounded to single precision to save memory. Like quantized.h it
 * only steers a fit: gradients and objectives come from the rows themselves. */
#ifndef CLEAVE_MODELS_LINEAR_FLOAT_COLUMNS_H
#define CLEAVE_MODELS_LINEAR_FLOAT_COLUMNS_H

#include "base/memory.h"
#include "data/matrix.h"

typedef struct FloatColumns {
    size_t *starts; /* column j is entries starts[j] up to starts[j + 1] */
    uint32_t *rows; /* of each entry; NULL if the data is dense */
    float *values;
} FloatColumns;

/* Check arena->failed afterwards. After Ctrl-C the copy means nothing. */
FloatColumns float_columns_new(const Matrix *x, Arena *arena);

/* The vectors below have a number for each row. */

double column_dot(const FloatColumns *self, size_t j, const double *vector);

/* vector[i] += factor * weights[i] * x[i][j] */
void column_add(const FloatColumns *self, size_t j, double factor, const double *weights,
                double *vector);

/* The sums of weights[i] x[i][j] and of weights[i] x[i][j]^2. */
void column_moments(const FloatColumns *self, size_t j, const double *weights, double *sum,
                    double *squares);

#endif
