/* What every model learns from. The values are finite, and the weights are not negative. */
#ifndef CLEAVE_MODELS_EXAMPLES_H
#define CLEAVE_MODELS_EXAMPLES_H

#include "data/stored.h"

typedef struct Examples {
    const StoredMatrix *x;
    const Matrix *y;       /* dense: a column of class numbers from 0, or a column per output */
    const double *weights; /* row weight times class weight; NULL for all ones */
    size_t classes;        /* 0 unless classifying; a class may have no rows, or no weight */
} Examples;

/* 0 unless classifying. */
static inline size_t example_class(const Examples *examples, size_t i)
{
    return examples->classes ? (size_t)examples->y->values[i] : 0;
}

static inline double example_weight(const Examples *examples, size_t i)
{
    return examples->weights ? examples->weights[i] : 1.0;
}

#endif
