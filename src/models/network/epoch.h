/* One epoch of training: a pass over the rows that lowers their weighted mean error.
 *
 * The method is mini-batch gradient descent with back-propagation (Rumelhart, Hinton and Williams
 * 1986). For each batch, pass.h carries the rows forward through the layers and the slopes of their
 * error back. Each layer then sums its parameters' gradient, and optimizer.h moves them. */
#ifndef CLEAVE_MODELS_NETWORK_EPOCH_H
#define CLEAVE_MODELS_NETWORK_EPOCH_H

#include "base/run.h"
#include "models/network/optimizer.h"

/* Factors for one update. */
typedef struct Annealing {
    double rate, dropout, weight_decay;
} Annealing;

typedef struct EpochOptions {
    OptimizerOptions optimizer;
    const Annealing *annealing; /* NULL, or one for each batch of the epoch */
    size_t batch;               /* from 1 to the number of rows */
    bool shuffle;
    uint64_t seed;
    Host host;
} EpochOptions;

/* How far training has come. With the seed, it fixes every random choice still to be made. */
typedef struct Position {
    size_t epochs, steps; /* finished */
    size_t row;           /* how many the unfinished epoch has learned from */
    double error;         /* their part of its mean error */
    double opening_error; /* a result: the mean error of the first rows that the call took */
} Position;

/* Goes on from `position` until its row is the number of rows or the run stops. The run is stopped
 * as diverged if the error or a parameter ceases to be finite, and by callback if the host fails.
 */
Status network_train_epoch(Network *network, const Objective *objective,
                           const EpochOptions *options, Position *position, Run *run);

/* The weighted mean and standard deviation of each target column; a constant one takes its own
 * size, up to 1, as its scale. */
void measure_targets(const Examples *examples, double *centers, double *scales);

#endif
