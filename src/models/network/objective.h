/* What training minimises: the output units, and the loss that compares them with the targets. */
#ifndef CLEAVE_MODELS_NETWORK_OBJECTIVE_H
#define CLEAVE_MODELS_NETWORK_OBJECTIVE_H

#include "models/examples.h"

typedef enum OutputUnits { OUTPUT_IDENTITY, OUTPUT_SIGMOID, OUTPUT_SOFTMAX } OutputUnits;

typedef enum NetworkLoss {
    NETWORK_LOSS_SQUARED,
    NETWORK_LOSS_CROSS_ENTROPY,
    NETWORK_LOSS_HUBER,
    NETWORK_LOSS_ABSOLUTE,
    NETWORK_LOSS_FOREIGN, /* computed by the host */
} NetworkLoss;

/* Cross-entropy does not take identity outputs. Softmax takes only it, or a foreign loss. */
typedef struct Objective {
    Examples examples;
    OutputUnits output;
    NetworkLoss loss;
    double smoothing;   /* the share of a label that is spread evenly over all classes */
    double huber_delta; /* in units of the scale */
    /* The mean and standard deviation of each target of identity outputs, or both NULL. */
    const double *centers, *scales;
} Objective;

#endif
