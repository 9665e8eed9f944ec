/* The error of one output unit, for training and evaluation alike. */
#ifndef CLEAVE_MODELS_NETWORK_LOSS_H
#define CLEAVE_MODELS_NETWORK_LOSS_H

#include "models/examples.h"
#include "models/network/network.h"

#include <math.h>

static inline double sigmoid(double net) { return 1 / (1 + exp(-net)); }

/* What a unit should give for a row. A single unit stands for the second of two classes. */
static inline double unit_target(const Examples *examples, size_t row, size_t unit)
{
    if (!examples->classes)
        return examples->y->values[row * examples->y->cols + unit];
    return example_class(examples, row) == (examples->classes == 2 ? 1 : unit);
}

typedef struct UnitError {
    double error;
    double slope; /* of the error, by the unit's net input */
} UnitError;

/* For an identity or sigmoid unit. Cross-entropy comes from the net input, where it cannot
 * overflow. */
static inline UnitError unit_error(const Network *network, double net, double target)
{
    bool linear = network_last(network)->activation == ACTIVATION_IDENTITY;
    double output = linear ? net : sigmoid(net), miss = output - target;
    if (network->loss == LOSS_CROSS_ENTROPY)
        return (UnitError){fmax(net, 0) - net * target + log1p(exp(-fabs(net))), miss};
    return (UnitError){miss * miss / 2, linear ? miss : miss * output * (1 - output)};
}

#endif
