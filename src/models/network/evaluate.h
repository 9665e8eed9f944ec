/* What a network gives for rows, in double precision. Callers check that the shapes agree. If the
 * host fails, each of these returns STATUS_INTERRUPTED. */
#ifndef CLEAVE_MODELS_NETWORK_EVALUATE_H
#define CLEAVE_MODELS_NETWORK_EVALUATE_H

#include "models/network/node.h"

typedef struct Reading {
    size_t depth;       /* how many layers to run, counting the input */
    OutputUnits output; /* what to apply to the outputs of the last of those */
    bool probabilities; /* makes sigmoids sum to 1, with two columns for a single one */
} Reading;

size_t network_reading_columns(const Network *network, Reading reading);

/* Fills the dense `result` with the reading for each row of x. */
Status network_evaluate(const Network *network, const StoredMatrix *x, Reading reading, Host host,
                        Matrix *result);

/* The weighted mean of the rows' errors. */
Status network_mean_error(const Network *network, const Objective *objective, Host host,
                          double *mean);

/* The same for the rows as one batch, with its gradient left in STORE_GRADIENT. In `training`,
 * dropout drops the same units at every call. Unless `trace` is NULL it gets two rows, with layer
 * after layer the first example's outputs, and the slopes of the mean error by them. */
Status network_gradient(Network *network, const Objective *objective, Host host, bool training,
                        double *mean, Matrix *trace);

#endif
