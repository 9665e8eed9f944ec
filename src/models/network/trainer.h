/* The working state of an epoch, in single precision.
 *
 * Rows go through in blocks, and a block takes two rounds of tasks. The row round (rows.c) carries
 * groups of rows forward and their deltas back. The slice round (slices.c) updates the weights, a
 * slice of one layer's inputs to each task. A slice of the first layer then multiplies its columns
 * of the next block at once, so that those weights, usually most of all, never leave their core.
 *
 * Slices depend on the network's shape alone, and a row's values do not depend on its group, so the
 * number of threads changes no result. */
#ifndef CLEAVE_MODELS_NETWORK_TRAINER_H
#define CLEAVE_MODELS_NETWORK_TRAINER_H

#include "base/memory.h"
#include "models/network/epoch.h"

enum { MAX_BLOCK_ROWS = 256 };

/* A batch, or a part of a large one. */
typedef struct Block {
    size_t first, count; /* in the epoch's order */
    size_t batch_rows;
    bool opens_batch, closes_batch;
} Block;

typedef struct Slice {
    size_t layer;
    size_t first, count; /* of the layer's inputs */
    /* In the first layer alone: */
    float *inputs; /* its columns of a block of dense rows */
    size_t stride; /* of `inputs` */
    float *nets;   /* its part of the block's net inputs */
} Slice;

/* One layer's values for a block, a padded row for each example. */
typedef struct Signals {
    float *outputs; /* of the last layer, its net inputs */
    float *deltas;  /* the slope of the batch's error by each net input */
    float *kept;    /* dropout's factor for each output; NULL without it */
    float *transposed_weights;
} Signals;

typedef struct Trainer {
    Network *network;
    const Examples *examples;
    const Plan *plan;
    const ProductKernels *products;
    const UnitKernels *units;
    Arena arena;
    double mean_weight;
    size_t block_rows;

    /* Plain SGD needs no gradient: with the rate in the deltas, products add to the weights. */
    bool direct;
    float *values, *gradient;
    uint32_t *order;
    Signals signals[MAX_LAYERS];
    double *errors; /* of the block's rows, weighted */
    Slice *slices;
    size_t slice_count, input_slices; /* those of the first layer come first */

    Block block, next; /* a count of 0 means none */
    size_t groups;     /* of rows in `block` */
    uint64_t dropout_seed;
    Step step;
} Trainer;

/* Makes the working copy of the network. Release the arena whatever the result. */
Status trainer_open(Trainer *trainer);

/* Copies the parameters back. Returns whether all are finite. */
bool trainer_store(const Trainer *trainer);

/* The tasks of the two rounds. */
void trainer_pass_group(void *context, size_t index);
void trainer_advance_slice(void *context, size_t index);

#endif
