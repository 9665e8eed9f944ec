/* The row round: from the first layer's net inputs forward to the error, and back to every delta.
 */
#include "base/random.h"
#include "models/network/loss.h"
#include "models/network/trainer.h"

#include <string.h>

/* Some consecutive rows of the block. */
typedef struct Group {
    size_t first, count;
} Group;

static void sum_slices(const Trainer *trainer, Group group)
{
    size_t width = trainer->network->layers[0].width;
    size_t start = group.first * width, count = group.count * width;
    float *nets = trainer->signals[0].outputs + start;
    memcpy(nets, trainer->slices[0].nets + start, count * sizeof *nets);
    for (size_t s = 1; s < trainer->input_slices; s++)
        trainer->units->add(trainer->slices[s].nets + start, count, nets);
    const float *biases = trainer->values + layer_biases(trainer->network->layers);
    for (size_t i = 0; i < group.count; i++)
        trainer->units->add(biases, width, nets + i * width);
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

static double softmax_deltas(const Trainer *trainer, size_t row, float factor, float *probabilities)
{
    size_t label = example_class(trainer->examples, row);
    float right = probabilities[label];
    trainer->units->scale(probabilities, network_last(trainer->network)->width, factor);
    probabilities[label] = (right - 1) * factor;
    return -logf(right);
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
        double error = joint ? softmax_deltas(trainer, row, (float)(weight * share), deltas)
                             : unit_deltas(trainer, row, weight * share, nets, deltas);
        trainer->errors[i] = weight * error;
        nets += last->width;
        deltas += last->width;
    }
}

void trainer_pass_group(void *context, size_t index)
{
    const Trainer *trainer = context;
    size_t first = index * trainer->block.count / trainer->groups;
    Group group = {first, (index + 1) * trainer->block.count / trainer->groups - first};
    sum_slices(trainer, group);
    for (size_t l = 1; l < trainer->network->depth; l++)
        pass_forward(trainer, l, group);
    find_errors(trainer, group);
    for (size_t l = trainer->network->depth - 1; l > 0; l--)
        pass_back(trainer, l, group);
}
