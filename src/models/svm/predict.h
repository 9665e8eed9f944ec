/* Evaluates a model. A block of input rows is packed as the tile's columns, and each batch of
 * support vectors passes over it once, feeding every machine that uses them. */
#ifndef CLEAVE_MODELS_SVM_PREDICT_H
#define CLEAVE_MODELS_SVM_PREDICT_H

#include "models/svm/model.h"

typedef enum Output {
    OUTPUT_PAIRWISE, /* each machine's value */
    OUTPUT_DECISION, /* f(x) of the second of two classes, or the votes for each of more */
    OUTPUT_PROBABILITY,
} Output;

typedef struct Batches {
    size_t count;
    Batch *items;
} Batches;

/* The support vectors in the forms that inputs have called for so far. Start from {0}. */
typedef struct Predictor {
    bool ready;
    Encoding encoding;
    Format fastest; /* that is precise enough for this model */
    Batches batches[FORMAT_COUNT];
    Points points[FORMAT_COUNT]; /* whose rare features the batches borrow */
    Matrix weights;              /* instead, for a linear kernel */
    struct Buffers *row_buffers; /* kept between single rows, for which allocating costs the most */
} Predictor;

typedef struct Query {
    const StoredMatrix *x;
    Output output;
    const uint32_t *class_order; /* for couple_pairs() */
    bool precise;                /* insists on double precision */
    /* A precomputed kernel's x has a column for each training example or, if this is set, for each
     * support vector. */
    bool by_vector;
    /* If a data holds both the training examples and x, where; else all NULL. */
    const KernelData *data;
    const uint32_t *example_rows, *x_rows;
    /* If not NULL, this gains the count of the machines' values that are within `near_zero` of 0.
     */
    size_t *near_zero_count;
    double near_zero;
} Query;

Status svm_predict(Matrix *result, const SvmModel *model, Predictor *predictor, const Query *query);

void predictor_release(Predictor *predictor);

#endif
