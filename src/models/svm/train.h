/* Trains a machine for each pair of classes, which is called one-vs-one. For each pair, start.h
 * sets the solver up, machine.h solves, and probability.h may calibrate. assemble.h joins the
 * results. */
#ifndef CLEAVE_MODELS_SVM_TRAIN_H
#define CLEAVE_MODELS_SVM_TRAIN_H

#include "models/svm/model.h"
#include "models/svm/start.h"

/* For fits of rising C on the same examples and kernel. Start from {0}. */
typedef struct SolutionPath {
    size_t pairs;
    SavedSolution *solutions;  /* each pair's latest */
    struct PairWorker *worker; /* of a lone pair, with the rows that it has cached */
} SolutionPath;

typedef struct SvmTraining {
    const SvmOptions *options;
    const Examples *examples;
    const KernelData *data;    /* from svm_open_data(), with the examples in it; or NULL */
    const uint32_t *data_rows; /* where; NULL if it holds just them, in order */
    const SvmModel *start;     /* to warm-start from, or NULL */
    double start_scale;        /* for its coefficients */
    SolutionPath *path;        /* to start from and update, or NULL */
    Run *run;
    size_t max_steps; /* of SMO for each machine, or 0 for the usual limit */
    bool watched;     /* whether the listener wants a say before each pair */
} SvmTraining;

Status svm_open_data(KernelData *data, const StoredMatrix *x, const SvmOptions *options,
                     size_t classes);

/* `machines` has room for one for each pair. On a stop, the model is the best so far. */
Status svm_train(SvmModel *model, Machine *machines, SvmTraining training, Error *error);

/* Frees the cached rows, and keeps the solutions. */
void solution_path_trim(SolutionPath *path);
void solution_path_release(SolutionPath *path);

#endif
