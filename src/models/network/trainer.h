/* The working state of an epoch, in single precision.
 *
 * Rows go through in blocks, and a block takes two rounds of tasks. The row round (rows.c) carries
 * groups of rows forward and their deltas back. The slice round updates the weights (learn.c), a
 * slice of one layer's inputs to each task. A slice of the first layer then multiplies its columns
 * of the next block at once (feed.c), so that those weights, usually most of all, stay on their
 * core for as long as the threads keep pace (runs.h).
 *
 * Slices depend on the network and the data alone, and a row's values do not depend on its group,
 * so the number of threads changes no result. */
#ifndef CLEAVE_MODELS_NETWORK_TRAINER_H
#define CLEAVE_MODELS_NETWORK_TRAINER_H

#include "base/memory.h"
#include "models/network/epoch.h"

enum {
    MAX_BLOCK_ROWS = 256,
    DEFERRED_ROWS = 16,
    MAX_INPUT_SLICES = 16,
    LINE_FLOATS = 16, /* a multiple of any vector */
};

/* A batch, a part of a large one, or several batches of one row. */
typedef struct Block {
    size_t first, count; /* in the epoch's order */
    size_t batch_rows;
    bool opens_batch, closes_batch;
} Block;

/* Some consecutive rows of a block. */
typedef struct Group {
    size_t first, count;
} Group;

typedef struct Slice {
    size_t layer;
    size_t first, count; /* of the layer's inputs */
    size_t chunk;        /* how many of them to take at a time, so as to stay in the L1 cache */
                         /* In the first layer alone: */
    float *inputs;       /* its columns of the block; NULL if the rows are kept sparse */
    size_t stride;       /* of `inputs` */
    float *nets;         /* its part of the block's net inputs */
    bool continues;      /* whether `nets` already holds the sums of the inputs before `first` */
    float *transposed_inputs, *overlaps; /* when deferring: its part of the rows' dot products */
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
    bool dense; /* whether the first layer takes rows with their zeros written out */
    /* An update for every row would stream the first layer through the cache for each. But row j's
     * update adds (x_i . x_j + 1) times its deltas to the net inputs of a later row i, so a block
     * can be corrected by that much, row by row, and the first layer updated once. */
    bool deferring;
    float *values, *gradient;
    uint32_t *order;
    Signals signals[MAX_LAYERS];
    double *errors; /* of the block's rows, weighted */
    Slice *slices;
    size_t slice_count, input_slices; /* those of the first layer come first */
    size_t run_slices;                /* how many of those one task takes: a power of two */

    Block block, next; /* a count of 0 means none */
    uint64_t dropout_seed;
    Step step;
} Trainer;

/* How many rows' products cost as much as one step of the optimiser. */
static inline size_t trainer_update_rows(const Trainer *trainer) { return trainer->direct ? 0 : 8; }

/* Makes the working copy of the network. Release the arena whatever the result. */
Status trainer_open(Trainer *trainer);

/* Zeroed, from the arena. */
float *trainer_new_floats(Trainer *trainer, size_t rows, size_t width);

/* Cuts every layer into slices. A failure shows in the arena. */
void trainer_cut_slices(Trainer *trainer);

/* Inputs `from` to `end` of a slice of dense rows. Feeding its parts in order gives the very sums
 * that feeding the whole would. `from` is a multiple of LINE_FLOATS. */
Slice slice_part(const Slice *slice, size_t from, size_t end);

/* Copies the parameters back. Returns whether all are finite. */
bool trainer_store(const Trainer *trainer);

/* Finds the errors and deltas of these rows. */
void trainer_pass(const Trainer *trainer, Group group);

/* When deferring: the same for each row of the block in turn, updating the upper layers between. */
void trainer_pass_each_row(const Trainer *trainer);

/* Updates a slice's weights, and with a layer's first slice its biases, by these rows. */
void trainer_learn(const Trainer *trainer, const Slice *slice, Group group);

/* Multiplies the next block's rows by a slice of the first layer. */
void trainer_feed(const Trainer *trainer, const Slice *slice);

/* One level of a fixed tree of sums: adds the net inputs of slice first + span to those of slice
 * `first`, and so on for each such pair before `end`. */
void trainer_sum_pairs(const Trainer *trainer, size_t first, size_t end, size_t span, Group group);

/* The entries of a sparse row, by its place in the epoch, that fall in the slice. */
Terms trainer_terms(const Trainer *trainer, const Slice *slice, size_t position);

#endif
