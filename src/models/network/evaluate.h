/* What a network gives for rows, in double precision. Callers check that the shapes agree. */
#ifndef CLEAVE_MODELS_NETWORK_EVALUATE_H
#define CLEAVE_MODELS_NETWORK_EVALUATE_H

#include "models/examples.h"
#include "models/network/network.h"

typedef enum Reading {
    READING_NET_INPUTS,
    READING_OUTPUTS,
    READING_PROBABILITIES, /* summing to 1, with two columns for a single unit */
} Reading;

size_t network_reading_columns(const Network *network, Reading reading);

/* Fills the dense `result` with a reading of the last layer for each row of x. */
Status network_evaluate(const Network *network, const Matrix *x, Reading reading, Matrix *result);

/* The weighted mean of the rows' errors. */
Status network_mean_error(const Network *network, const Examples *examples, double *mean);

/* For the first example: its error, and layer after layer each unit's output and its delta, which
 * is minus the error's slope by the unit's net input. */
Status network_trace(const Network *network, const Examples *examples, double *outputs,
                     double *deltas, double *error);

#endif
