#include "models/network/pass.h"

#include "base/assert.h"
#include "base/limits.h"
#include "base/threads.h"

#include <math.h>

enum {
    /* A group of fewer rows cannot fill a tile, and one of more overflows the L2 cache. */
    MIN_GROUP_ROWS = 8,
    MAX_GROUP_ROWS = 128,
    MAX_BLOCK_ROWS = 512,
    BLOCK_VALUES = 1 << 23, /* bounds the outputs of a block, and so its memory */
    IMAGE_VALUES = 1 << 19, /* the same for each thread, so that images stay near its cache */
    UPDATE_ROWS = 8,        /* an optimiser's step costs about as much as this many rows */
};

/* In multiply-adds of the forward pass. A block takes some 50 ms at most, after which the run can
 * stop. A thread needs about 15 microseconds of work to repay moving its data between cores. */
#define MAX_BLOCK_WORK 1e9
#define MIN_THREAD_WORK 3e5

typedef enum Split { SPLIT_ROWS, SPLIT_SHARDS, SPLIT_PARTS, SPLIT_NONE } Split;

typedef struct PassStep {
    const Node *node;
    Split split;
    RowsStep *on_rows;
    PartStep *on_part;
} PassStep;

typedef struct GradientPart {
    const Node *node;
    size_t part;
} GradientPart;

static bool starts_dense(const Pass *pass)
{
    return pass->depth > 1 && pass->network->layers[1].kind == LAYER_DENSE;
}

static double row_work(const Pass *pass)
{
    const StoredMatrix *x = pass->flow.x;
    double work = 1, stored = (double)stored_entries(x) / fmax(1, (double)(x->rows * x->cols));
    for (size_t l = 1; l < pass->depth; l++)
        work += pass->network->layers[l].work * (l == 1 && starts_dense(pass) ? stored : 1);
    return work;
}

/* The outputs of all layers for one row. */
static size_t row_values(const Pass *pass)
{
    size_t values = 0;
    for (size_t l = starts_dense(pass); l < pass->depth; l++)
        values += shape_size(pass->network->layers[l].output);
    return values;
}

/* Sums over a batch run in order of its rows or shards, however it is cut. So the blocks of a
 * convolutional network, which has no first dense layer to slice, may follow the threads. */
size_t pass_block_rows(const Pass *pass, size_t batch)
{
    size_t values = row_values(pass);
    bool sharded = false;
    for (size_t l = starts_dense(pass); l < pass->depth; l++) {
        const LayerType *type = pass->table->types[pass->network->layers[l].kind];
        if (pass->reach == REACH_GRADIENT && type->whole_batch)
            return batch;
        sharded |= type->sharded;
    }
    size_t threads = sharded ? (size_t)threads_count() : 1;
    size_t most = size_min((sharded ? IMAGE_VALUES : BLOCK_VALUES) / values,
                           (size_t)(MAX_BLOCK_WORK / row_work(pass)));
    most =
        size_min(size_max(most, sharded ? SHARD_ROWS : MIN_GROUP_ROWS) * threads, MAX_BLOCK_ROWS);
    size_t rows = divide_up(batch, divide_up(batch, most));
    return sharded ? size_min(round_up(rows, SHARD_ROWS * threads), batch) : rows;
}

static int choose_threads(const Pass *pass)
{
    double work = row_work(pass) * (double)pass->flow.capacity;
    if (pass->reach == REACH_GRADIENT && pass->flow.gradient != pass->flow.values)
        work += (double)pass->network->size * UPDATE_ROWS;
    return (int)fmax(1, fmin(work / MIN_THREAD_WORK, threads_for(work)));
}

/* A vector that is read from the last pixel of a sharded layer must stay within its row. */
static Tensor new_signal(const Node *node)
{
    Shape shape = node->layer->output;
    size_t lanes = products_float()->lanes, size = shape_size(shape);
    size_t slack = node->type->sharded && shape.channels % lanes != 0 ? lanes : 0;
    return tensor_new(node->flow, node->flow->capacity, size, padded(size + slack));
}

/* Slopes are needed only as far back as the first layer that learns. */
static void connect(const Pass *pass, Node *node, const Node *before)
{
    node->x = before->y;
    node->dx = before->dy;
    if (node->index == pass->depth)
        return;
    bool overwrites = node->layer->overwrites && !before->type->reads_output;
    node->y = overwrites ? node->x : new_signal(node);
    if (node->type->elementwise && node->layer->parameter_count == 0)
        node->dy = node->dx;
    else if (pass->reach == REACH_GRADIENT && (node->dx.data || node->layer->parameter_count > 0))
        node->dy = new_signal(node);
}

static const LayerType *type_of(const Pass *pass, size_t l)
{
    if (l == pass->depth)
        return pass->flow.objective->loss == NETWORK_LOSS_FOREIGN ? pass->table->foreign_loss
                                                                  : pass->table->loss;
    if (l == 1 && starts_dense(pass))
        return pass->table->first_dense;
    return pass->table->types[pass->network->layers[l].kind];
}

/* An image is large, so taking few at a time keeps it in the cache from one layer to the next. */
static Split split_of(const Node *node)
{
    if (node->type->foreign)
        return SPLIT_NONE;
    bool images = node->layer && shape_pixels(node->layer->output) > 1;
    return node->type->sharded || images ? SPLIT_SHARDS : SPLIT_ROWS;
}

static void add_steps(Pass *pass, const Node *node, PartStep *before, RowsStep *on_rows)
{
    if (before && node->before_parts > 0)
        pass->steps[pass->step_count++] = (PassStep){node, SPLIT_PARTS, .on_part = before};
    if (on_rows)
        pass->steps[pass->step_count++] = (PassStep){node, split_of(node), .on_rows = on_rows};
}

static void open_nodes(Pass *pass)
{
    size_t count = pass->depth + (pass->reach != REACH_OUTPUTS);
    for (size_t l = 0; l < count && !pass->flow.arena.failed; l++) {
        Node *node = &pass->nodes[l];
        const Layer *layer = l < pass->depth ? &pass->network->layers[l] : NULL;
        *node = (Node){.layer = layer, .type = type_of(pass, l), .index = l, .flow = &pass->flow};
        if (l == 0 && starts_dense(pass))
            continue; /* that layer reads the data itself */
        if (l == 0)
            node->y = new_signal(node);
        else
            connect(pass, node, node - 1);
        if (node->type->open)
            node->type->open(node);
        add_steps(pass, node, node->type->before_forward, node->type->forward);
    }
}

/* The first layer's parts come first, so that each goes to the thread that had it going forward. */
static void plan_backward(Pass *pass)
{
    size_t count = 0;
    for (const Node *node = &pass->nodes[pass->depth - 1]; node->dy.data; node--) {
        add_steps(pass, node, node->type->before_backward, node->type->backward);
        count += node->gradient_parts;
    }
    pass->parts = arena_new(&pass->flow.arena, count, sizeof *pass->parts);
    for (const Node *node = pass->nodes; pass->parts && node < pass->nodes + pass->depth; node++)
        for (size_t part = 0; node->dy.data && part < node->gradient_parts; part++)
            pass->parts[pass->part_count++] = (GradientPart){node, part};
}

Status pass_open(Pass *pass, size_t capacity)
{
    ASSERT(capacity > 0 && pass->depth > 0 && pass->depth <= pass->network->depth);
    ASSERT(pass->reach == REACH_OUTPUTS || pass->flow.objective);
    Flow *flow = &pass->flow;
    flow->real_bytes = pass->table->real_bytes;
    flow->capacity = capacity;
    if (size_product(row_values(pass), capacity) > memory_limit() / 2 / flow->real_bytes)
        return STATUS_NO_MEMORY; /* for the outputs and their slopes */
    flow->threads = choose_threads(pass);
    pass->nodes = arena_zeroed(&flow->arena, pass->depth + 1, sizeof *pass->nodes);
    pass->steps = arena_new(&flow->arena, 4 * (pass->depth + 1), sizeof *pass->steps);
    if (pass->reach != REACH_OUTPUTS)
        flow->errors = arena_new(&flow->arena, capacity, sizeof *flow->errors);
    open_nodes(pass);
    if (pass->reach == REACH_GRADIENT && !flow->arena.failed)
        plan_backward(pass);
    size_t stride = round_up(flow->scratch_count, CACHE_LINE);
    pass->scratch = tensor_new(flow, (size_t)flow->threads, flow->scratch_count, stride);
    return flow->arena.failed ? STATUS_NO_MEMORY : STATUS_OK;
}

void pass_close(Pass *pass) { arena_release(&pass->flow.arena); }

static void *scratch_of(const Pass *pass, int worker)
{
    return (char *)pass->scratch.data +
           (size_t)worker * pass->scratch.stride * pass->flow.real_bytes;
}

/* The steps from `first` up to `end`, which all have the same split. */
typedef struct Round {
    const Pass *pass;
    const PassStep *first, *end;
    size_t task_rows;
} Round;

static void run_task(void *context, size_t index, int worker)
{
    const Round *round = context;
    void *scratch = scratch_of(round->pass, worker);
    if (round->first->split == SPLIT_PARTS) {
        round->first->on_part(round->first->node, index, scratch);
        return;
    }
    if (round->first->split == SPLIT_SHARDS && run_stopped(NULL))
        return; /* a whole batch of images may take long */
    Range block = round->pass->flow.rows;
    size_t skipped = index * round->task_rows;
    Range rows = {block.first + skipped, size_min(round->task_rows, block.count - skipped)};
    for (const PassStep *step = round->first; step < round->end; step++)
        step->on_rows(step->node, rows, scratch);
}

static size_t task_rows(const Flow *flow, Split split)
{
    size_t rows = flow->rows.count, threads = (size_t)flow->threads;
    if (split == SPLIT_SHARDS)
        return SHARD_ROWS;
    if (split == SPLIT_NONE || rows <= MIN_GROUP_ROWS)
        return rows;
    size_t groups = round_up(divide_up(rows, MAX_GROUP_ROWS), threads);
    return size_max(divide_up(rows, groups), MIN_GROUP_ROWS);
}

static void run_steps(Pass *pass, const PassStep *first, const PassStep *end)
{
    const Flow *flow = &pass->flow;
    while (first < end && !flow->failed && (flow->per_row || !run_stopped(NULL))) {
        Round round = {pass, first, first + 1, task_rows(flow, first->split)};
        bool by_rows = first->split == SPLIT_ROWS || first->split == SPLIT_SHARDS;
        while (by_rows && round.end < end && round.end->split == first->split)
            round.end++;
        size_t tasks = first->split == SPLIT_PARTS ? first->node->before_parts
                                                   : divide_up(flow->rows.count, round.task_rows);
        parallel_for(flow->threads, tasks, run_task, &round);
        first = round.end;
    }
}

static void take_block(Flow *flow, size_t position, size_t count)
{
    ASSERT(count > 0 && count <= flow->capacity && position + count <= flow->x->rows);
    flow->position = position;
    flow->rows = (Range){0, count};
}

bool pass_run(Pass *pass, size_t position, size_t count)
{
    take_block(&pass->flow, position, count);
    run_steps(pass, pass->steps, pass->steps + pass->step_count);
    return !pass->flow.failed && !run_stopped(NULL);
}

void pass_add_errors(const Pass *pass, double *sum)
{
    for (size_t i = 0; i < pass->flow.rows.count; i++)
        *sum += pass->flow.errors[i];
}

static void run_gradient_part(void *context, size_t index, int worker)
{
    const Pass *pass = context;
    GradientPart part = pass->parts[index];
    part.node->type->gradient(part.node, part.part, scratch_of(pass, worker));
}

void pass_gradient(Pass *pass)
{
    parallel_for(pass->flow.threads, pass->part_count, run_gradient_part, pass);
}

/* The first layer works on the whole block before and after. The rest learn row by row. */
void pass_each_row(Pass *pass, size_t position, size_t count)
{
    Flow *flow = &pass->flow;
    ASSERT(flow->per_row && pass->steps[0].split == SPLIT_PARTS);
    size_t first_parts = pass->nodes[1].gradient_parts;
    take_block(flow, position, count);
    run_steps(pass, pass->steps, pass->steps + 1);
    for (size_t i = 0; i < count; i++) {
        flow->rows = (Range){i, 1};
        run_steps(pass, pass->steps + 1, pass->steps + pass->step_count);
        for (size_t part = first_parts; part < pass->part_count; part++)
            run_gradient_part(pass, part, 0);
    }
    take_block(flow, position, count);
    parallel_for(flow->threads, first_parts, run_gradient_part, pass);
}
