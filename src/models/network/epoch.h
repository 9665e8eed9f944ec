/* One pass of back-propagation over the training rows (Rumelhart, Hinton and Williams 1986). */
#ifndef CLEAVE_MODELS_NETWORK_EPOCH_H
#define CLEAVE_MODELS_NETWORK_EPOCH_H

#include "base/run.h"
#include "models/examples.h"
#include "models/network/network.h"

typedef struct Plan {
    Optimizer optimizer;
    double rate, momentum, l2, dropout;
    size_t batch; /* from 1 to the number of rows */
    bool shuffle;
    uint64_t seed;
    /* Training sees (target - center) / scale for each identity output. Both or neither is NULL. */
    const double *centers, *scales;
} Plan;

/* How far training has come. With the seed, it fixes every random choice still to be made. */
typedef struct Position {
    size_t epochs, steps; /* finished */
    size_t row;           /* how many the unfinished epoch has learned from */
    double error;         /* their part of its mean error */
    double opening_error; /* a result: the mean error of the first rows that the call took */
} Position;

/* Goes on from `position` until its row is the number of rows, the run stops, or its error is
 * no longer finite, which is also how parameters that overflow are reported. */
Status network_train_epoch(Network *network, const Examples *examples, const Plan *plan,
                           Position *position, Run *run);

/* The weighted mean and standard deviation of each target column; a constant one takes its own
 * size, up to 1, as its scale. */
void measure_targets(const Examples *examples, double *centers, double *scales);

#endif
