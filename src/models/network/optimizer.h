/* Turns a parameter's gradient into its new values. The formulas themselves are in
 * simd/kernels/network_optimizers.c. */
#ifndef CLEAVE_MODELS_NETWORK_OPTIMIZER_H
#define CLEAVE_MODELS_NETWORK_OPTIMIZER_H

#include "models/network/node.h"

typedef enum OptimizerKind { OPTIMIZER_SGD, OPTIMIZER_ADAM, OPTIMIZER_RPROP } OptimizerKind;

typedef struct OptimizerOptions {
    OptimizerKind kind;
    double rate, momentum, l2, weight_decay;
    double beta1, beta2; /* how much of Adam's two moments an update keeps */
} OptimizerOptions;

/* The optimiser, as it stands for one update. */
typedef struct OptimizerStep {
    Optimizer *apply;
    Updated arrays;
    Update update; /* for weights whose rate factor and gain are 1 */
} OptimizerStep;

/* Gives the network the stores that the optimiser needs. */
Status optimizer_reserve(const OptimizerOptions *options, Network *network);

/* For the update that follows `steps` earlier ones, on the working copy `values`. */
OptimizerStep optimizer_step(const OptimizerOptions *options, const Network *network, float *values,
                             size_t steps);

/* The `update` of a Flow, whose context is an OptimizerStep. */
void optimizer_update(void *context, const Node *node, size_t parameter, Range rows,
                      const void *gradient);

#endif
