#include "models/network/optimizer.h"

#include "base/assert.h"

#include <math.h>

#define ADAM_EPSILON 1e-8 /* as Kingma and Ba suggest */

Status optimizer_reserve(const OptimizerOptions *options, Network *network)
{
    Status status = STATUS_OK;
    if (options->kind != OPTIMIZER_SGD || options->momentum > 0)
        status = network_reserve(network, STORE_FIRST);
    if (options->kind != OPTIMIZER_SGD && status == STATUS_OK)
        status = network_reserve(network, STORE_SECOND);
    return status;
}

OptimizerStep optimizer_step(const OptimizerOptions *options, const Network *network, float *values,
                             size_t steps)
{
    const OptimizerKernels *kernels = optimizer_kernels();
    OptimizerStep step = {
        .apply = options->kind == OPTIMIZER_RPROP ? kernels->rprop : kernels->sgd,
        .update = {.rate = (float)options->rate,
                   .l2 = (float)options->l2,
                   .decay = (float)(options->rate * options->weight_decay),
                   .momentum = (float)options->momentum},
    };
    step.arrays.values = values;
    step.arrays.first = network->stores[STORE_FIRST];
    step.arrays.second = network->stores[STORE_SECOND];
    if (options->kind == OPTIMIZER_ADAM) {
        double time = (double)steps + 1, root = sqrt(1 - pow(options->beta2, time));
        step.apply = kernels->adam;
        step.update.rate = (float)(options->rate * root / (1 - pow(options->beta1, time)));
        step.update.epsilon = (float)(ADAM_EPSILON * root);
        step.update.first_share = (float)(1 - options->beta1);
        step.update.second_share = (float)(1 - options->beta2);
    }
    return step;
}

/* A parameter holds v = gain * w, where w is what the optimiser learns. So the slope by w is gain
 * times the slope by v, L2 adds l2 * v / gain to it, and v moves gain times as far as w. */
void optimizer_update(void *context, const Node *node, size_t parameter, Range rows,
                      const void *gradient)
{
    const OptimizerStep *step = context;
    const Parameter *learned = &node->layer->parameters[parameter];
    ASSERT(learned->role != ROLE_STATISTIC && rows.first + rows.count <= learned->rows);
    const LayerOptions *options = &node->layer->options;
    float factor = (float)(options->rate * (learned->role == ROLE_BIAS ? options->bias_rate : 1));
    if (factor == 0)
        return;
    bool shrinks = learned->role == ROLE_WEIGHT;
    Update update = step->update;
    update.gain = (float)learned->gain;
    update.rate *= factor * update.gain;
    update.l2 = shrinks ? update.l2 / update.gain : 0;
    update.decay = shrinks ? update.decay * factor : 0;

    size_t at = learned->offset + rows.first * learned->stride;
    Updated all = step->arrays;
    Updated these = {all.values + at, all.first ? all.first + at : NULL,
                     all.second ? all.second + at : NULL};
    step->apply(&update, gradient, these, rows.count * learned->stride);
}
