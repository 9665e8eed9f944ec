/* The parallel loops of prediction, once predict.c has chosen where kernel values come from. */
#ifndef CLEAVE_MODELS_SVM_EVALUATE_H
#define CLEAVE_MODELS_SVM_EVALUATE_H

#include "models/svm/predict.h"

typedef struct Evaluation {
    const SvmModel *model;
    const StoredMatrix *x;
    Output output;
    Matrix *result;
    uint32_t *pending; /* the rows of x still to do */
    size_t count;
    const Query *query;
    struct Buffers **kept; /* where a single row's buffers stay for the next; else NULL */

    const Batches *batches;
    /* Either x is encoded a block at a time, */
    const Encoding *encoding;
    Format format;
    /* or it is already among the columns of a Gram. */
    const Gram *gram;
    const uint32_t *gram_columns;
} Evaluation;

/* Leaves pending only the rows that the format cannot hold. */
Status evaluate_kernel(Evaluation *evaluation);

Status evaluate_linear(const Evaluation *evaluation, const Matrix *weights);

void kept_buffers_free(struct Buffers *buffers);

#endif
