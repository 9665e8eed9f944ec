/* The last node of a pass. Its x is the net inputs z of the output units. It finds each row's error
 * E, and starts the way back with dx = dE/dz, times the row's weight and the flow's slope factor.
 *
 * Cross-entropy is computed from z together with its sigmoid or softmax, where it cannot overflow
 * and its slope is just output - target (Bishop 2006, section 5.2). Errors are in the user's units,
 * while training descends the error of the standardised targets. */
#ifndef CLEAVE_MODELS_NETWORK_LAYERS_LOSS_H
#define CLEAVE_MODELS_NETWORK_LAYERS_LOSS_H

#include "models/network/layers/activation.h"

enum { LOSS_OUTPUTS, LOSS_TARGETS };

INLINE Real largest_of(const Real *values, size_t count)
{
    Reals tops = reals_all(-INFINITY);
    for (size_t j = 0; j < count; j += LANES)
        tops = reals_select(lanes_before(j, count), reals_max(tops, reals_load(values + j)), tops);
    Real top = tops[0];
    UNROLL
    for (int lane = 1; lane < LANES; lane++)
        top = top > tops[lane] ? top : tops[lane];
    return top;
}

/* Each stage passes over all rows, so that their long chains of dependent steps overlap. */
static void softmax(Tensor from, Range rows, Tensor to)
{
    for (size_t i = rows.first; i < end_of(rows); i++) {
        Real top = largest_of(row_of(from, i), from.cols);
        for (size_t j = 0; j < from.cols; j += LANES)
            reals_store(row_of(to, i) + j, reals_load(row_of(from, i) + j) - top);
    }
    for (size_t i = rows.first; i < end_of(rows); i++)
        for (size_t j = 0; j < from.cols; j += LANES)
            reals_store(row_of(to, i) + j, reals_where(lanes_before(j, from.cols),
                                                       reals_exp(reals_load(row_of(to, i) + j))));
    for (size_t i = rows.first; i < end_of(rows); i++) {
        Reals sums = {0};
        for (size_t j = 0; j < from.cols; j += LANES)
            sums += reals_load(row_of(to, i) + j);
        Real share = 1 / reals_sum(sums);
        for (size_t j = 0; j < from.cols; j += LANES)
            reals_store(row_of(to, i) + j, reals_load(row_of(to, i) + j) * share);
    }
}

static void find_outputs(OutputUnits output, Tensor nets, Range rows, Tensor outputs)
{
    if (output == OUTPUT_SOFTMAX)
        softmax(nets, rows, outputs);
    for (size_t i = rows.first; output == OUTPUT_SIGMOID && i < end_of(rows); i++)
        sigmoid_forward(row_of(nets, i), row_of(outputs, i), nets.cols);
}

static void apply_output(OutputUnits output, Tensor nets)
{
    find_outputs(output, nets, (Range){0, nets.rows}, nets);
}

static void loss_open(Node *node)
{
    Flow *flow = node->flow;
    const Examples *examples = &flow->objective->examples;
    double total = 0;
    for (size_t i = 0; examples->weights && i < examples->x->rows; i++)
        total += examples->weights[i];
    flow->mean_weight = examples->weights ? total / (double)examples->x->rows : 1;
    node->saved[LOSS_OUTPUTS] = new_rows(node, node->x.cols);
}

/* What unit j should give. A single unit stands for the second of two classes. Smoothing is from
 * Szegedy et al. 2016. */
static inline double target_of(const Objective *objective, size_t example, size_t j)
{
    const Examples *examples = &objective->examples;
    if (!examples->classes)
        return examples->y->values[example * examples->y->cols + j];
    bool right = example_class(examples, example) == (examples->classes == 2 ? 1 : j);
    return (right ? 1 - objective->smoothing : 0) +
           objective->smoothing / (double)examples->classes;
}

/* In the user's units. */
static inline double output_of(const Node *node, size_t i, size_t j)
{
    const Objective *objective = node->flow->objective;
    if (objective->output != OUTPUT_IDENTITY)
        return row_of(node->saved[LOSS_OUTPUTS], i)[j];
    double net = row_of(node->x, i)[j];
    return node->flow->standardized ? net * objective->scales[j] + objective->centers[j] : net;
}

static inline double weight_of(const Flow *flow, size_t i)
{
    return example_weight(&flow->objective->examples, flow_example(flow, i)) / flow->mean_weight;
}

/* -ln of the softmax's output j. Once that has lost its digits, the net inputs still have them. */
static double surprise(const Node *node, size_t i, size_t j)
{
    const Real *nets = row_of(node->x, i), *outputs = row_of(node->saved[LOSS_OUTPUTS], i);
    if (!(outputs[j] < (Real)1e-30))
        return -log(outputs[j]);
    return largest_of(nets, node->x.cols) - nets[j] - log(largest_of(outputs, node->x.cols));
}

/* E = -sum of t ln y, and dE/dz = y (sum of t) - t. The two functions below return a row's error,
 * and write its slopes times `factor` unless `slopes` is NULL. */
static double softmax_error(const Node *node, size_t i, double factor, Real *slopes)
{
    const Objective *objective = node->flow->objective;
    const Real *outputs = row_of(node->saved[LOSS_OUTPUTS], i);
    size_t example = flow_example(node->flow, i), units = node->x.cols;
    bool one_hot = objective->examples.classes > 0 && objective->smoothing == 0;
    Range wanted =
        one_hot ? (Range){example_class(&objective->examples, example), 1} : (Range){0, units};
    double error = 0, total = 0;
    for (size_t j = wanted.first; j < end_of(wanted); j++) {
        double target = one_hot ? 1 : target_of(objective, example, j);
        error += target * surprise(node, i, j);
        total += target;
    }
    if (!slopes)
        return error;
    for (size_t j = 0; j < units; j += LANES)
        reals_store(slopes + j, reals_load(outputs + j) * (Real)(total * factor));
    for (size_t j = wanted.first; j < end_of(wanted); j++) {
        double target = one_hot ? 1 : target_of(objective, example, j);
        slopes[j] = (Real)((outputs[j] * total - target) * factor);
    }
    return error;
}

typedef struct UnitError {
    double error;
    double slope; /* by the unit's net input */
} UnitError;

static inline UnitError unit_error(const Node *node, size_t i, size_t j, double target)
{
    const Objective *objective = node->flow->objective;
    double net = row_of(node->x, i)[j], output = output_of(node, i, j), miss = output - target;
    double scale = objective->scales ? objective->scales[j] : 1;
    double by_net = objective->output == OUTPUT_SIGMOID ? output * (1 - output) : 1;
    double unit = node->flow->standardized ? scale : 1;
    switch (objective->loss) {
    case NETWORK_LOSS_CROSS_ENTROPY:
        return (UnitError){fmax(net, 0) - net * target + log1p(exp(-fabs(net))), miss};
    case NETWORK_LOSS_ABSOLUTE:
        return (UnitError){fabs(miss), by_net * ((miss > 0) - (miss < 0))};
    case NETWORK_LOSS_HUBER: { /* Huber 1964: squared up to delta, and linear beyond */
        double delta = objective->huber_delta * scale, clipped = fmax(-delta, fmin(miss, delta));
        return (UnitError){clipped * (miss - clipped / 2), by_net * clipped / unit};
    }
    case NETWORK_LOSS_SQUARED:
    case NETWORK_LOSS_FOREIGN:
        break;
    }
    return (UnitError){miss * miss / 2, by_net * miss / unit};
}

static double sum_of_unit_errors(const Node *node, size_t i, double factor, Real *slopes)
{
    size_t example = flow_example(node->flow, i);
    double error = 0;
    for (size_t j = 0; j < node->x.cols; j++) {
        UnitError unit = unit_error(node, i, j, target_of(node->flow->objective, example, j));
        error += unit.error;
        if (slopes)
            slopes[j] = (Real)(unit.slope * factor);
    }
    return error;
}

static void loss_forward(const Node *node, Range rows, void *scratch)
{
    (void)scratch;
    const Flow *flow = node->flow;
    const Objective *objective = flow->objective;
    const Matrix *y = objective->examples.y;
    for (size_t i = rows.first; i < end_of(rows); i++)
        __builtin_prefetch(y->values + flow_example(flow, i) * y->cols);
    find_outputs(objective->output, node->x, rows, node->saved[LOSS_OUTPUTS]);
    for (size_t i = rows.first; i < end_of(rows); i++) {
        double weight = weight_of(flow, i), factor = weight * flow->slope_factor;
        Real *slopes = node->dx.data ? row_of(node->dx, i) : NULL;
        flow->errors[i] = weight * (objective->output == OUTPUT_SOFTMAX
                                        ? softmax_error(node, i, factor, slopes)
                                        : sum_of_unit_errors(node, i, factor, slopes));
    }
}

static const LayerType LOSS = {.name = "loss", .open = loss_open, .forward = loss_forward};

/* A foreign loss gets outputs and targets as doubles. Their slopes come back in place of the
 * outputs. */
static void foreign_loss_open(Node *node)
{
    Flow *flow = node->flow;
    loss_open(node);
    size_t cols = node->x.cols;
    void *data = arena_new(&flow->arena, size_product(2 * flow->capacity, cols), sizeof(double));
    node->saved[LOSS_TARGETS] = (Tensor){data, 2 * flow->capacity, cols, cols};
}

/* From the slopes by the outputs to those by the net inputs. With standardised targets the error is
 * taken in units of their mean variance, as the squared error is. */
static void chain_slopes(const Node *node, size_t i, const double *by_output, double factor)
{
    const Objective *objective = node->flow->objective;
    const double *scales = node->flow->standardized ? objective->scales : NULL;
    size_t units = node->x.cols;
    double shared = 0, variance = 0;
    for (size_t j = 0; j < units; j++) {
        shared += by_output[j] * output_of(node, i, j);
        variance += scales ? scales[j] * scales[j] / (double)units : 0;
    }
    for (size_t j = 0; j < units; j++) {
        double output = output_of(node, i, j), slope = by_output[j];
        if (objective->output == OUTPUT_SOFTMAX)
            slope = output * (slope - shared);
        else if (objective->output == OUTPUT_SIGMOID)
            slope *= output * (1 - output);
        else if (scales)
            slope *= scales[j] / variance;
        row_of(node->dx, i)[j] = (Real)(slope * factor);
    }
}

static void foreign_loss_forward(const Node *node, Range rows, void *scratch)
{
    (void)scratch;
    Flow *flow = node->flow;
    size_t units = node->x.cols;
    double *outputs = node->saved[LOSS_TARGETS].data, *targets = outputs + rows.count * units;
    find_outputs(flow->objective->output, node->x, rows, node->saved[LOSS_OUTPUTS]);
    for (size_t i = 0; i < rows.count; i++) {
        for (size_t j = 0; j < units; j++) {
            outputs[i * units + j] = output_of(node, i, j);
            targets[i * units + j] = target_of(flow->objective, flow_example(flow, i), j);
        }
    }
    ForeignCall call = {
        .step = FOREIGN_LOSS,
        .doubles = true,
        .tensors = {{outputs, rows.count, units, units},
                    {targets, rows.count, units, units},
                    {flow->errors, rows.count, 1, 1},
                    {outputs, rows.count, units, units}},
        .given = 2,
        .count = node->dx.data ? 4 : 3,
    };
    flow->failed = !flow->host.call(flow->host.context, &call);
    for (size_t i = 0; !flow->failed && i < rows.count; i++) {
        flow->errors[i] *= weight_of(flow, i);
        if (node->dx.data)
            chain_slopes(node, i, outputs + i * units, weight_of(flow, i) * flow->slope_factor);
    }
}

static const LayerType FOREIGN_LOSS_NODE = {
    .name = "loss",
    .open = foreign_loss_open,
    .forward = foreign_loss_forward,
    .foreign = true,
};

#endif
