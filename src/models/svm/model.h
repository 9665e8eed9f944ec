/* A fitted SVM. With k classes it has a machine for each pair (1,2), (1,3), ..., (k-1,k), whose
 * value is positive for the pair's first class. All share one set of support vectors, sorted by
 * class. */
#ifndef CLEAVE_MODELS_SVM_MODEL_H
#define CLEAVE_MODELS_SVM_MODEL_H

#include "models/svm/probability.h"

enum { SVM_MAX_CLASSES = 1000 };

typedef struct SvmModel {
    Kernel kernel;
    size_t classes;     /* 0 for regression and one-class, which have one machine */
    size_t count;       /* of support vectors */
    Matrix vectors;     /* no columns for a precomputed kernel */
    uint32_t *examples; /* which training example each is */
    size_t *starts;     /* of each class's vectors, then the count */
    /* Row m has each vector's coefficient against the mth of the other classes. */
    Matrix coefficients;
    bool sums_to_zero; /* whether each machine's coefficients are known to, but for rounding */
    double *rho;
    Sigmoid *sigmoids; /* NULL without probabilities */
    Arena arena;
} SvmModel;

static inline size_t pair_count(size_t classes)
{
    return classes ? classes * (classes - 1) / 2 : 1;
}

/* Without classes, all the vectors count as the first of two. */
static inline size_t svm_sides(const SvmModel *model)
{
    return model->classes ? model->classes : 2;
}

static inline size_t pair_index(size_t sides, size_t first, size_t second)
{
    return first * (2 * sides - first - 1) / 2 + second - first - 1;
}

/* The machine between class `own` and the mth of the others. */
static inline size_t pair_against(size_t sides, size_t own, size_t m)
{
    return m < own ? pair_index(sides, m, own) : pair_index(sides, own, m + 1);
}

/* Makes room for all but the vectors and the coefficients, zeroed. */
Status svm_model_init(SvmModel *model, size_t classes, size_t count, bool probability);
size_t svm_model_bytes(const SvmModel *model);
void svm_model_release(SvmModel *model);

/* Whether a linear kernel's machines are few and narrow enough to be kept as weight vectors. */
bool svm_collapses(const Kernel *kernel, size_t classes, size_t features);

/* For a linear kernel: w as a row for each machine. */
Status svm_weights(Matrix *weights, const SvmModel *model);

#endif
