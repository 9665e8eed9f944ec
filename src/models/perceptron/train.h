/* Trains a perceptron, going on from wherever it last stopped. */
#ifndef CLEAVE_MODELS_PERCEPTRON_TRAIN_H
#define CLEAVE_MODELS_PERCEPTRON_TRAIN_H

#include "base/run.h"
#include "models/perceptron/perceptron.h"

typedef struct PerceptronOutcome {
    bool converged;
    size_t mistakes; /* in the last epoch that finished */
    double loss;     /* of those mistakes */
    size_t updates;  /* since the start values */
} PerceptronOutcome;

Status perceptron_train(Perceptron *self, const Examples *examples,
                        const PerceptronSettings *settings, Run *run, PerceptronOutcome *outcome,
                        Error *error);

#endif
