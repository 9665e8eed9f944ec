/* What a layer sees while it runs, and what a type of layer provides.
 *
 * Rows go through the network in blocks: a batch, or a part of a large one. A node is a layer with
 * its buffers for one block. With E the error of the batch:
 *
 *            forward               forward
 *      x  ------------>  y  =  x  ---------> ...  loss
 *            node k               node k + 1        |
 *     dx  <------------ dy  = dx  <--------- ...  <-+       dx is dE/dx, and dy is dE/dy
 *            backward              backward
 *
 * and `gradient` finds dE/dparameters from x and dy. A layer knows nothing of threads or of the
 * optimiser: pass.c decides which thread takes which rows, and epoch.c what a gradient is used for.
 * For results not to depend on threads, no value may depend on how rows or parts are shared out.
 *
 * The padding of x and y may hold any finite numbers. That of dx and dy must stay zero. */
#ifndef CLEAVE_MODELS_NETWORK_NODE_H
#define CLEAVE_MODELS_NETWORK_NODE_H

#include "models/network/network.h"
#include "models/network/objective.h"

typedef struct Range {
    size_t first, count;
} Range;

/* Rows of floats or doubles, as the pass has it. */
typedef struct Tensor {
    void *data;
    size_t rows, cols, stride;
} Tensor;

typedef enum ForeignStep {
    FOREIGN_FORWARD,
    FOREIGN_BACKWARD,
    FOREIGN_SLOPE,
    FOREIGN_LOSS
} ForeignStep;

/* Asks the host to compute the tensors from `given` onward out of those before. */
typedef struct ForeignCall {
    ForeignStep step;
    size_t layer;
    bool doubles;
    Tensor tensors[MAX_PARAMETERS + 2];
    size_t given, count;
} ForeignCall;

/* The program that runs the user's own layers and losses. `call` returns false on an error. */
typedef struct Host {
    bool (*call)(void *context, const ForeignCall *call);
    void *context;
} Host;

/* A shard is the few rows of images that a task takes. With two, adding up the shards' gradients
 * costs little, and a batch of 128 still occupies 64 threads. */
enum { SHARD_ROWS = 2 };

typedef struct Node Node;

/* The state that the nodes of a pass share. */
typedef struct Flow {
    const StoredMatrix *x;
    const Objective *objective; /* NULL when only predicting */
    Host host;
    bool training; /* whether dropout drops, and batch normalisation uses the batch */
    bool per_row;  /* see first_dense.h */
    void *values;  /* of the parameters */

    Arena arena;
    size_t real_bytes;
    size_t capacity;      /* the most rows in a block */
    size_t scratch_count; /* how many numbers a task may use as scratch */
    int threads;

    /* The block. */
    const uint32_t *order; /* of the rows of x; NULL for their own */
    size_t position;       /* of the block's first row in that order */
    Range rows;            /* within the block */
    uint64_t dropout_seed;
    double dropout_factor;
    bool failed; /* a call to the host did */

    /* The loss. */
    bool standardized; /* whether the last layer gives standardised targets */
    double mean_weight;
    double slope_factor; /* multiplies each row's slopes: as a rule, 1 / the rows of the batch */
    double *errors;      /* of the block's rows, weighted */

    /* The gradient, which is laid out like the values. */
    void *gradient;
    bool adds;      /* whether it holds sums already, to which the block's are added */
    bool transient; /* whether it is used at once, so that scratch may hold it instead */
    /* NULL, or told that some rows of a parameter's gradient are complete. */
    void (*update)(void *context, const Node *node, size_t parameter, Range rows, const void *sums);
    void *update_context;
} Flow;

/* Which row of x is row i of the block. */
static inline size_t flow_example(const Flow *flow, size_t i)
{
    return flow->order ? flow->order[flow->position + i] : flow->position + i;
}

/* With under one entry in five columns, a dense first layer is quicker on the entries alone. */
static inline bool keeps_rows_sparse(const StoredMatrix *x)
{
    return stored_entries(x) < x->rows * x->cols / 5;
}

typedef void RowsStep(const Node *node, Range rows, void *scratch);
typedef void PartStep(const Node *node, size_t part, void *scratch);

/* Only `name` and `forward` are always needed. */
typedef struct LayerType {
    const char *name;

    /* Sets the output shape, the parameters and the work, from the options and the input shape. */
    Status (*configure)(Layer *layer, Error *error);

    /* Takes the buffers that it needs beside x, y, dx and dy, and sets its numbers of parts. */
    void (*open)(Node *node);

    RowsStep *forward;  /* y from x */
    RowsStep *backward; /* dx from dy; a layer with parameters may have no dx to fill */
    PartStep *gradient; /* some rows of the parameters' gradient, summed over the block */

    /* Work across the whole block that must precede forward and backward. */
    PartStep *before_forward, *before_backward;

    bool elementwise;  /* dx and dy are one buffer */
    bool reads_output; /* backward needs y, so the next layer must not overwrite it */
    bool sharded;      /* each of its ranges must be one shard */
    bool whole_batch;  /* a block must be the whole batch */
    bool foreign;      /* it calls the host, so it gets the whole block on the calling thread */
} LayerType;

struct Node {
    const Layer *layer;
    const LayerType *type;
    size_t index; /* of the layer */
    Flow *flow;
    Tensor x, y, dx, dy;
    Tensor saved[3];   /* for the layer's own use */
    Tensor transposed; /* if the layer asked for it: its first parameter, kept up to date */
    size_t before_parts, gradient_parts;
};

typedef enum LayerKind { LAYER_INPUT, LAYER_DENSE } LayerKind; /* the first two of the types */

/* All layers, in one precision and for one instruction set. The first two lists end with NULL. */
typedef struct LayerTable {
    const LayerType *const *types;
    const char *const *activations;
    const char *const *formulas; /* of the activations */
    const LayerType *first_dense, *loss, *foreign_loss;
    size_t real_bytes;
    void (*from_doubles)(const double *from, size_t count, void *to);
    void (*to_doubles)(const void *from, size_t count, double *to);

    /* Turns the last layer's net inputs into outputs, in place. */
    void (*apply_output)(OutputUnits output, Tensor nets);
} LayerTable;

DECLARE_KERNELS(LayerTable, layers_float)
DECLARE_KERNELS(LayerTable, layers_double)

/* Zeros from the flow's arena, which records a failure. */
static inline Tensor tensor_new(Flow *flow, size_t rows, size_t cols, size_t stride)
{
    void *data = arena_zeroed(&flow->arena, size_product(rows, stride), flow->real_bytes);
    return (Tensor){data, rows, cols, stride};
}

#endif
