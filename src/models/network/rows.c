/* The row round: from the first layer's net inputs forward to the error, and back to every delta.
 */
#include "base/random.h"
#include "models/network/loss.h"
#include "models/network/trainer.h"

#include <string.h>

/* Each run has summed its own slices. The last sum goes where this thread will use it. */
static void sum_slices(const Trainer *trainer, Group group)
{
    size_t width = trainer->network->layers[0].width, half = trainer->run_slices;
    size_t start = group.first * width, count = group.count * width;
    const float *first = trainer->slices[0].nets + start;
    float *nets = trainer->signals[0].outputs + start;
    if (trainer->input_slices <= half) {
        memcpy(nets, first, count * sizeof *nets);
        return;
    }
    for (; 2 * half < trainer->input_slices; half *= 2)
        trainer_sum_pairs(trainer, 0, trainer->input_slices, half, group);
    trainer->units->add(first, trainer->slices[half].nets + start, count, nets);
}

static void multiply_by_kept(const Trainer *trainer, size_t l, Group group, float *values)
{
    size_t width = trainer->network->layers[l].width;
    const float *kept = trainer->signals[l].kept;
    for (size_t at = group.first * width; at < (group.first + group.count) * width; at++)
        values[at] *= kept[at];
}

/* Each row of each layer has its own stream, so no choice depends on who makes it. */
static void drop_outputs(const Trainer *trainer, size_t l, Group group)
{
    const Layer *layer = &trainer->network->layers[l];
    double dropout = trainer->plan->dropout;
    float boost = (float)(1 / (1 - dropout));
    for (size_t i = group.first; i < group.first + group.count; i++) {
        Random random =
            random_new(trainer->dropout_seed, (trainer->block.first + i) * MAX_LAYERS + l);
        float *kept = trainer->signals[l].kept + i * layer->width;
        for (size_t j = 0; j < layer->units; j++)
            kept[j] = (float)(random_uniform(&random) >= dropout) * boost;
    }
    multiply_by_kept(trainer, l, group, trainer->signals[l].outputs);
}

/* From the net inputs of the layer below `l` to its own. */
static void pass_forward(const Trainer *trainer, size_t l, Group group)
{
    const Layer *layer = &trainer->network->layers[l], *below = layer - 1;
    float *inputs = trainer->signals[l - 1].outputs + group.first * below->width;
    trainer->units->activate(below->activation, inputs, group.count * below->width);
    if (trainer->signals[l - 1].kept)
        drop_outputs(trainer, l - 1, group);
    trainer->products->multiply(&(Product){
        .rows = group.count,
        .depth = layer->inputs,
        .width = layer->width,
        .a = inputs,
        .a_row = below->width,
        .a_step = 1,
        .b = trainer->values + layer->offset,
        .start = trainer->values + layer_biases(layer),
        .c = trainer->signals[l].outputs + group.first * layer->width,
    });
}

/* From the deltas of layer `l` to those of the layer below. */
static void pass_back(const Trainer *trainer, size_t l, Group group)
{
    const Layer *layer = &trainer->network->layers[l], *below = layer - 1;
    const Signals *lower = &trainer->signals[l - 1];
    size_t start = group.first * below->width;
    trainer->products->multiply(&(Product){
        .rows = group.count,
        .depth = layer->units,
        .width = below->width,
        .a = trainer->signals[l].deltas + group.first * layer->width,
        .a_row = layer->width,
        .a_step = 1,
        .b = trainer->signals[l].transposed_weights,
        .c = lower->deltas + start,
    });
    if (lower->kept)
        multiply_by_kept(trainer, l - 1, group, lower->deltas);
    trainer->units->apply_slopes(below->activation, lower->outputs + start,
                                 (float)(1 - trainer->plan->dropout), lower->deltas + start,
                                 group.count * below->width);
}

/* These two give a row's error in the user's units, and its deltas times `factor`. */

static double softmax_deltas(const Trainer *trainer, size_t row, float factor, const float *nets,
                             float *probabilities)
{
    const Layer *last = network_last(trainer->network);
    size_t label = example_class(trainer->examples, row);
    float right = probabilities[label];
    trainer->units->scale(probabilities, last->width, factor);
    probabilities[label] = (right - 1) * factor;
    if (!(right < 1e-30F))
        return -logf(right);
    float top = nets[0]; /* the probability has lost its digits, but the net inputs have not */
    for (size_t j = 1; j < last->units; j++)
        top = fmaxf(top, nets[j]);
    return top - nets[label];
}

static double unit_deltas(const Trainer *trainer, size_t row, double factor, const float *nets,
                          float *deltas)
{
    const Plan *plan = trainer->plan;
    double error = 0;
    for (size_t j = 0; j < network_last(trainer->network)->units; j++) {
        double target = unit_target(trainer->examples, row, j);
        double scale = plan->scales ? plan->scales[j] : 1;
        if (plan->scales)
            target = (target - plan->centers[j]) / scale;
        UnitError unit = unit_error(trainer->network, nets[j], target);
        deltas[j] = (float)(unit.slope * factor);
        error += unit.error * scale * scale;
    }
    return error;
}

static void find_errors(const Trainer *trainer, Group group)
{
    const Layer *last = network_last(trainer->network);
    const Signals *signals = &trainer->signals[trainer->network->depth - 1];
    const float *nets = signals->outputs + group.first * last->width;
    float *deltas = signals->deltas + group.first * last->width;
    bool joint = last->activation == ACTIVATION_SOFTMAX;
    if (joint)
        trainer->units->softmax(nets, group.count, last->units, last->width, deltas);
    double share = (trainer->direct ? -trainer->plan->rate : 1) / (double)trainer->block.batch_rows;
    for (size_t i = group.first; i < group.first + group.count; i++) {
        size_t row = trainer->order[trainer->block.first + i];
        double weight = example_weight(trainer->examples, row) / trainer->mean_weight;
        double error = joint ? softmax_deltas(trainer, row, (float)(weight * share), nets, deltas)
                             : unit_deltas(trainer, row, weight * share, nets, deltas);
        trainer->errors[i] = weight * error;
        nets += last->width;
        deltas += last->width;
    }
}

static void pass_both_ways(const Trainer *trainer, Group group)
{
    for (size_t l = 1; l < trainer->network->depth; l++)
        pass_forward(trainer, l, group);
    find_errors(trainer, group);
    for (size_t l = trainer->network->depth - 1; l > 0; l--)
        pass_back(trainer, l, group);
}

void trainer_pass(const Trainer *trainer, Group group)
{
    const Matrix *y = trainer->examples->y;
    for (size_t i = group.first; i < group.first + group.count; i++)
        __builtin_prefetch(y->values + trainer->order[trainer->block.first + i] * y->cols);
    sum_slices(trainer, group);
    pass_both_ways(trainer, group);
}

/* Adds to row i's net inputs what the deferred updates of the rows before it would have. */
static void catch_up(const Trainer *trainer, size_t i)
{
    float overlaps[DEFERRED_ROWS];
    for (size_t j = 0; j < DEFERRED_ROWS; j++)
        overlaps[j] = 1; /* the bias's input */
    for (size_t s = 0; s < trainer->input_slices; s++)
        trainer->units->add(overlaps, trainer->slices[s].overlaps + i * DEFERRED_ROWS,
                            DEFERRED_ROWS, overlaps);
    size_t width = trainer->network->layers[0].width;
    float *nets = trainer->signals[0].outputs + i * width;
    trainer->products->multiply(&(Product){
        .rows = 1,
        .depth = i,
        .width = width,
        .a = overlaps,
        .a_step = 1,
        .b = trainer->signals[0].deltas,
        .start = nets,
        .c = nets,
    });
}

void trainer_pass_each_row(const Trainer *trainer)
{
    sum_slices(trainer, (Group){0, trainer->block.count});
    for (size_t i = 0; i < trainer->block.count; i++) {
        if (i > 0)
            catch_up(trainer, i);
        pass_both_ways(trainer, (Group){i, 1});
        for (size_t s = trainer->input_slices; s < trainer->slice_count; s++)
            trainer_learn(trainer, &trainer->slices[s], (Group){i, 1});
    }
}
