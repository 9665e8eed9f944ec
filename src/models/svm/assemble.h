/* Merges the pairs' solutions into one model, in which each support vector appears once. */
#ifndef CLEAVE_MODELS_SVM_ASSEMBLE_H
#define CLEAVE_MODELS_SVM_ASSEMBLE_H

#include "models/svm/model.h"

typedef struct Support {
    uint32_t example;
    double coefficient;
} Support;

typedef struct PairResult {
    size_t first, second; /* its classes */
    size_t count;
    Support *support; /* release with free() */
    Sigmoid sigmoid;
    bool inherited; /* whether it is the warm start's machine, which the solver never saw */
} PairResult;

/* Keeps the members whose coefficient is not zero. */
Status pair_keep_support(PairResult *pair, const SvmProblem *problem, const double *coefficients);

Status svm_assemble(SvmModel *model, const SvmOptions *options, const Examples *examples,
                    const PairResult *pairs, const Machine *machines);

#endif
