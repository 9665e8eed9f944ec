/* The sums over rows that Newton's method needs: its gradient, and its Hessian's diagonal and
 * product with a vector. They read the 16-bit copy of the rows wherever that is accurate enough. */
#ifndef CLEAVE_MODELS_LINEAR_ROW_SUMS_H
#define CLEAVE_MODELS_LINEAR_ROW_SUMS_H

#include "base/run.h"
#include "models/linear/planes.h"
#include "models/linear/quantized.h"

typedef struct RowSums {
    const Matrix *x;
    const QuantizedRows *quantized;
    Run *run;
    double *partials; /* room for two vectors for each part of a sum but the first */
    float *scratch;   /* for each part */
} RowSums;

/* The most that one will allocate. */
size_t row_sums_bytes(const Matrix *x);

/* Check arena->failed afterwards. Once the run has stopped, the sums mean nothing. */
RowSums row_sums_new(const Matrix *x, const QuantizedRows *quantized, Run *run, Arena *arena);

/* Roughly the processor cycles for reading and adding so many rows. */
double pass_cycles(const Matrix *x, size_t rows);

/* result = sum of weights[k] x[k], from the rows themselves. */
void sum_weighted_rows(const RowSums *sums, WeightedRows list, double *result);

/* Two planes, one after the other: the sums of weights[k] x[k][j] and of weights[k] x[k][j]^2, over
 * every so many of the listed rows. */
void sum_moments(const RowSums *sums, WeightedRows list, size_t every, double *result);

typedef struct GradientScale {
    double expected; /* roughly, the gradient's length */
    double decisive; /* a gradient this short may end the fit, so it must be exact */
} GradientScale;

/* gradient = plane + sum of weights[k] x[k]. Returns an upper bound on the exact sum's length. */
double sum_gradient(const RowSums *sums, WeightedRows list, const double *plane,
                    GradientScale scale, double *gradient);

/* Whether the quantized rows give nearly the same H = I + sum of weights[k] x[k] x[k]'. */
bool hessian_can_be_quantized(const RowSums *sums, WeightedRows list);

/* product = H vector */
void multiply_hessian(const RowSums *sums, WeightedRows list, bool quantized, const double *vector,
                      double *product);

#endif
