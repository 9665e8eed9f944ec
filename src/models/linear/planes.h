/* Hyperplanes, which the perceptron and the linear SVMs share. A plane is its weights and then its
 * bias, so it acts on a row as if that ended in a feature of 1. A matrix holds one in each row. */
#ifndef CLEAVE_MODELS_LINEAR_PLANES_H
#define CLEAVE_MODELS_LINEAR_PLANES_H

#include "base/sizes.h"
#include "models/examples.h"
#include "simd/linear.h"

#include <math.h>

/* The most planes that go through the rows together. So many of a few hundred weights each stay in
 * the second-level cache, and make the arithmetic outweigh the wait for each row. */
enum { PLANE_GROUP = 24 };

/* Some rows of a matrix, each with a factor. */
typedef struct WeightedRows {
    const uint32_t *rows;
    const double *weights;
    size_t count;
} WeightedRows;

static inline double squared_norm(const double *vector, size_t length)
{
    return linear_kernels()->dot(vector, vector, length);
}

static inline double norm(const double *vector, size_t length)
{
    return sqrt(squared_norm(vector, length));
}

/* Two chains of additions, since each must wait for the one before it. */
static inline double sparse_dot(const double *weights, Row row)
{
    double even = 0, odd = 0;
    size_t k = 0;
    for (; k + 2 <= row.count; k += 2) {
        even += weights[row.columns[k]] * row.values[k];
        odd += weights[row.columns[k + 1]] * row.values[k + 1];
    }
    if (k < row.count)
        even += weights[row.columns[k]] * row.values[k];
    return even + odd;
}

static inline double row_dot(const double *vector, Row row)
{
    return row.columns ? sparse_dot(vector, row)
                       : linear_kernels()->dot(vector, row.values, row.count);
}

/* vector += factor * row
 *
 * A sparse row's columns all differ, which the processor cannot know: it may hold each load back
 * until the store before it is placed. So a group of entries is read before any is written. */
static inline __attribute__((always_inline)) void row_add(double *vector, double factor, Row row)
{
    enum { GROUP = 4 };
    if (!row.columns) {
        linear_kernels()->add_scaled(vector, factor, row.values, row.count);
        return;
    }
    size_t k = 0;
    for (; k + GROUP <= row.count; k += GROUP) {
        size_t at[GROUP];
        double sums[GROUP];
#pragma GCC unroll 4
        for (size_t g = 0; g < GROUP; g++) {
            at[g] = row.columns[k + g];
            sums[g] = vector[at[g]] + factor * row.values[k + g];
        }
#pragma GCC unroll 4
        for (size_t g = 0; g < GROUP; g++)
            vector[at[g]] = sums[g];
    }
    for (; k < row.count; k++)
        vector[row.columns[k]] += factor * row.values[k];
}

bool all_zero(const double *values, size_t count);

/* The stored entries in an average row, with its 1. */
static inline double mean_entries(const Matrix *x)
{
    return (double)matrix_entries(x) / (double)x->rows + 1;
}

static inline double *plane_at(const Matrix *planes, size_t k)
{
    return planes->values + k * planes->cols;
}

/* One plane for regression or two classes, else one for each class against the rest. */
static inline size_t planes_needed(const Examples *examples)
{
    return examples->classes > 2 ? examples->classes : 1;
}

static inline size_t positive_class(const Examples *examples, size_t plane)
{
    return examples->classes == 2 ? 1 : plane;
}

/* 1 if row i belongs on the positive side of plane k, else -1. */
static inline double plane_side(const Examples *examples, size_t k, size_t i)
{
    return example_class(examples, i) == positive_class(examples, k) ? 1 : -1;
}

/* For rows in random order: fetches the start of one, and the place of a later one. Inlined by
 * force, since gcc drops a call that only prefetches. */
static inline __attribute__((always_inline)) void prefetch_rows(const Matrix *x, size_t soon,
                                                                size_t later)
{
    enum { LINE = CACHE_LINE / sizeof(double), LINES = 8 }; /* the processor fetches the rest */
    if (matrix_is_sparse(x))
        __builtin_prefetch(x->row_start + later);
    Row row = matrix_row(x, soon);
    for (size_t k = 0; k < row.count + LINE - 1 && k < LINES * LINE; k += LINE) {
        __builtin_prefetch(row.values + k);
        if (row.columns)
            __builtin_prefetch(row.columns + k);
    }
}

/* w . x + b for row i, summed in the fastest order. */
double plane_value(const double *plane, const Matrix *x, size_t i);

/* plane += factor * (row i, 1) */
void plane_add_row(double *plane, double factor, const Matrix *x, size_t i);

/* Adds each listed row times its weight, and also times along . row unless `along` is NULL. */
void plane_add_rows(double *plane, const Matrix *x, WeightedRows list, const double *along);

/* squares[i] is the squared length of (row i, 1). */
void row_squared_norms(const Matrix *x, double *squares);

/* Writes plane p at row i to values[p][i * stride]. Gives false if Ctrl-C cut it short. */
bool planes_at_rows(const double *const *planes, size_t count, const Matrix *x,
                    double *const *values, size_t stride);

/* Fills an empty matrix with a row for each row of x and a column for each plane. */
Status planes_decide(const Matrix *planes, const Matrix *x, Matrix *scores);

/* Fills an empty matrix with a column for each class, from the scores of logistic planes. With more
 * than two classes, each plane's probability is divided by the sum of them all. */
Status planes_probabilities(const Matrix *scores, Matrix *probabilities);

bool planes_are_finite(const Matrix *planes);

#endif
