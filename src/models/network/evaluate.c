#include "models/network/evaluate.h"

#include "models/network/pass.h"

#include <math.h>
#include <string.h>

static Pass double_pass(const Network *network, size_t depth, Reach reach, const StoredMatrix *x,
                        Host host)
{
    Flow flow = {.x = x, .host = host, .values = network->stores[STORE_VALUES]};
    return (Pass){network, layers_double(), depth, reach, .flow = flow};
}

/* Runs the block that starts at row `first`. */
static Status run_block(Pass *pass, size_t first)
{
    size_t count = size_min(pass->flow.capacity, pass->flow.x->rows - first);
    return pass_run(pass, first, count) ? STATUS_OK : STATUS_INTERRUPTED;
}

/* Sigmoids are normalised through their logarithms, which cannot all vanish. The two classes of a
 * single sigmoid are a softmax of 0 and its net input. */
static Tensor as_softmax_inputs(Tensor nets)
{
    for (size_t i = 0; i < nets.rows; i++) {
        double *row = (double *)nets.data + i * nets.stride;
        for (size_t j = 0; nets.cols > 1 && j < nets.cols; j++)
            row[j] = fmin(row[j], 0) - log1p(exp(-fabs(row[j])));
        if (nets.cols == 1) {
            row[1] = row[0];
            row[0] = 0;
        }
    }
    nets.cols = size_max(nets.cols, 2);
    return nets;
}

static void read_block(const Pass *pass, Reading reading, double *result)
{
    Tensor values = pass->nodes[pass->depth - 1].y;
    values.rows = pass->flow.rows.count;
    if (reading.probabilities && (reading.output == OUTPUT_SIGMOID || values.cols == 1))
        values = as_softmax_inputs(values);
    pass->table->apply_output(reading.probabilities ? OUTPUT_SOFTMAX : reading.output, values);
    for (size_t i = 0; i < values.rows; i++)
        memcpy(result + i * values.cols, (double *)values.data + i * values.stride,
               values.cols * sizeof *result);
}

size_t network_reading_columns(const Network *network, Reading reading)
{
    return size_max(shape_size(network->layers[reading.depth - 1].output),
                    reading.probabilities ? 2 : 1);
}

Status network_evaluate(const Network *network, const StoredMatrix *x, Reading reading, Host host,
                        Matrix *result)
{
    if (x->rows == 0)
        return STATUS_OK;
    Pass pass = double_pass(network, reading.depth, REACH_OUTPUTS, x, host);
    Status status = pass_open(&pass, pass_block_rows(&pass, x->rows));
    for (size_t first = 0; status == STATUS_OK && first < x->rows; first += pass.flow.capacity) {
        status = run_block(&pass, first);
        if (status == STATUS_OK)
            read_block(&pass, reading, result->values + first * result->cols);
    }
    pass_close(&pass);
    return status;
}

Status network_mean_error(const Network *network, const Objective *objective, Host host,
                          double *mean)
{
    const StoredMatrix *x = objective->examples.x;
    Pass pass = double_pass(network, network->depth, REACH_ERRORS, x, host);
    pass.flow.objective = objective;
    Status status = pass_open(&pass, pass_block_rows(&pass, x->rows));
    *mean = 0;
    for (size_t first = 0; status == STATUS_OK && first < x->rows; first += pass.flow.capacity) {
        status = run_block(&pass, first);
        if (status == STATUS_OK)
            pass_add_errors(&pass, mean);
    }
    *mean /= (double)x->rows;
    pass_close(&pass);
    return status;
}

static void read_trace(const Pass *pass, Matrix *trace)
{
    Tensor last = pass->nodes[pass->depth - 1].y;
    last.rows = 1;
    pass->table->apply_output(pass->flow.objective->output, last);
    double *outputs = trace->values;
    for (const Node *node = pass->nodes + 1; node < pass->nodes + pass->depth; node++) {
        memcpy(outputs, node->y.data, node->y.cols * sizeof *outputs);
        if (node->dy.data)
            memcpy(outputs + trace->cols, node->dy.data, node->y.cols * sizeof *outputs);
        outputs += node->y.cols;
    }
}

Status network_gradient(Network *network, const Objective *objective, Host host, bool training,
                        double *mean, Matrix *trace)
{
    size_t rows = objective->examples.x->rows;
    Status status = network_reserve(network, STORE_GRADIENT);
    Pass pass = double_pass(network, network->depth, REACH_GRADIENT, objective->examples.x, host);
    pass.flow.objective = objective;
    pass.flow.training = training;
    pass.flow.dropout_factor = 1;
    pass.flow.slope_factor = 1 / (double)rows;
    pass.flow.gradient = network->stores[STORE_GRADIENT];
    if (status == STATUS_OK)
        status = pass_open(&pass, rows);
    if (status == STATUS_OK)
        status = run_block(&pass, 0);
    if (status == STATUS_OK) {
        *mean = 0;
        pass_add_errors(&pass, mean);
        *mean /= (double)rows;
        pass_gradient(&pass);
        if (trace)
            read_trace(&pass, trace);
    }
    pass_close(&pass);
    return status;
}
