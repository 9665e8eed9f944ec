/* Runs blocks of rows through a network, and shares that work among threads.
 *
 * A pass is a list of steps: every node's forward, the loss, and every node's backward in reverse.
 * Neighbouring steps that treat each row alone form one round, in which a thread carries its own
 * group of rows through all of them. A last round shares out the parts of the gradient. */
#ifndef CLEAVE_MODELS_NETWORK_PASS_H
#define CLEAVE_MODELS_NETWORK_PASS_H

#include "models/network/node.h"

typedef enum Reach { REACH_OUTPUTS, REACH_ERRORS, REACH_GRADIENT } Reach;

typedef struct Pass {
    /* The caller sets these, and in the flow what comes before the arena. */
    const Network *network;
    const LayerTable *table;
    size_t depth; /* how many of the layers to run */
    Reach reach;
    Flow flow;

    Node *nodes; /* one for each layer, then the loss */
    struct PassStep *steps;
    size_t step_count;
    struct GradientPart *parts;
    size_t part_count;
    Tensor scratch; /* a row for each thread */
} Pass;

/* The size of the equal blocks into which a batch of this many rows is cut. */
size_t pass_block_rows(const Pass *pass, size_t batch);

/* Makes room for blocks of `capacity` rows. Call pass_close() whatever the result. */
Status pass_open(Pass *pass, size_t capacity);
void pass_close(Pass *pass);

/* Runs the steps on `count` rows from `position`. Returns false if the host failed, or on Ctrl-C.
 */
bool pass_run(Pass *pass, size_t position, size_t count);

/* Adds those rows' weighted errors to `sum`. */
void pass_add_errors(const Pass *pass, double *sum);

/* Finds their gradient, and hands it to the flow's `update` piece by piece. */
void pass_gradient(Pass *pass);

/* For a flow that is `per_row`: both of the above, with an update after every row. */
void pass_each_row(Pass *pass, size_t position, size_t count);

#endif
