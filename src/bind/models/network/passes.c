/* The calls that run rows through a network. Each takes the network, a host table and its data.
 * Lua code may run meanwhile, so everything that C holds on to is pinned first. */
#include "bind/errors.h"
#include "bind/fields.h"
#include "bind/matrix_object.h"
#include "bind/models/network/host.h"
#include "bind/models/network/object.h"
#include "bind/models/scores.h"
#include "bind/module.h"
#include "bind/plain_row.h"
#include "models/network/epoch.h"
#include "models/network/evaluate.h"

static const char *const OUTPUTS[] = {[OUTPUT_IDENTITY] = "identity",
                                      [OUTPUT_SIGMOID] = "sigmoid",
                                      [OUTPUT_SOFTMAX] = "softmax",
                                      NULL};
static const char *const LOSSES[] = {
    [NETWORK_LOSS_SQUARED] = "squared", [NETWORK_LOSS_CROSS_ENTROPY] = "cross_entropy",
    [NETWORK_LOSS_HUBER] = "huber",     [NETWORK_LOSS_ABSOLUTE] = "absolute",
    [NETWORK_LOSS_FOREIGN] = "foreign", NULL,
};
static const char *const OPTIMIZERS[] = {
    [OPTIMIZER_SGD] = "sgd", [OPTIMIZER_ADAM] = "adam", [OPTIMIZER_RPROP] = "rprop", NULL};

enum { NETWORK = 1, HOST, DATA };

/* Pins the network, and the matrices in the objective, until the calling function returns. */
static void pin_objective(lua_State *L)
{
    static const char *const FIELDS[] = {"x", "y", "weights", "scaling", "annealing"};
    luaL_checktype(L, DATA, LUA_TTABLE);
    lua_pushvalue(L, NETWORK);
    for (size_t f = 0; f < COUNT_OF(FIELDS); f++)
        lua_getfield(L, DATA, FIELDS[f]);
    object_pin(L, -(int)COUNT_OF(FIELDS) - 1, COUNT_OF(FIELDS) + 1);
    lua_toclose(L, -1);
}

/* The values of the dense matrix in a field of the objective, or NULL if there is none. */
static const double *field_dense(lua_State *L, const char *name, size_t rows, size_t cols)
{
    const double *values =
        lua_getfield(L, DATA, name) == LUA_TNIL ? NULL : check_dense(L, -1, rows, cols);
    lua_pop(L, 1);
    return values;
}

static Objective check_objective(lua_State *L, const Network *network)
{
    size_t outputs = network_outputs(network);
    Objective objective = {
        .examples = check_examples(L, DATA),
        .output = (OutputUnits)field_choice(L, DATA, "output", OUTPUTS),
        .loss = (NetworkLoss)field_choice(L, DATA, "loss", LOSSES),
        .smoothing = field_number_or(L, DATA, "label_smoothing", 0),
        .huber_delta = field_number(L, DATA, "huber_delta"),
        .centers = field_dense(L, "scaling", 2, outputs),
    };
    objective.scales = objective.centers ? objective.centers + outputs : NULL;
    const Examples *examples = &objective.examples;
    check_agreement(L, examples->x->cols == network_inputs(network) &&
                           outputs ==
                               (examples->classes > 2 ? examples->classes : examples->y->cols) &&
                           (objective.output != OUTPUT_SOFTMAX || examples->classes != 2));
    return objective;
}

/* (network, host, x, result, layer, output, probabilities) */
static int native_evaluate(lua_State *L)
{
    lua_settop(L, 7);
    object_pin(L, NETWORK, 4);
    lua_toclose(L, -1);
    const Network *network = check_network(L);
    const StoredMatrix *x = check_stored(L, DATA);
    lua_Integer layer = luaL_checkinteger(L, 5);
    check_agreement(L, x->cols == network_inputs(network) && (size_t)layer < network->depth);
    Reading reading = {(size_t)layer + 1, (OutputUnits)luaL_checkoption(L, 6, "identity", OUTPUTS),
                       lua_toboolean(L, 7)};
    check_dense(L, 4, x->rows, network_reading_columns(network, reading));
    LuaHost lua;
    Host host = host_open(L, HOST, &lua);
    host_check(&lua, network_evaluate(network, x, reading, host, check_matrix(L, 4)));
    return 0;
}

static bool refuse_call(void *context, const ForeignCall *call)
{
    (void)context, (void)call;
    return false;
}

/* (network, row, features, classes, eligible, output), for a network with no layer in Lua. */
static int native_predict_row(lua_State *L)
{
    lua_settop(L, 6);
    OutputUnits output = (OutputUnits)luaL_checkoption(L, 6, "identity", OUTPUTS);
    Labels labels = check_labels(L, 4);
    const Network *network = check_network(L);
    PlainRow row;
    if (!read_plain_row(L, 2, &row) || row.x.cols != network_inputs(network))
        return 0;
    Reading reading = {network->depth, output, false};
    Matrix scores = {0};
    Status status = matrix_init_dense(&scores, 1, network_reading_columns(network, reading));
    if (status == STATUS_OK)
        status = network_evaluate(network, &row.x, reading, (Host){refuse_call, NULL}, &scores);
    push_answer(L, &labels, &scores, status);
    return 1;
}

static int native_mean_error(lua_State *L)
{
    pin_objective(L);
    const Network *network = check_network(L);
    Objective objective = check_objective(L, network);
    LuaHost lua;
    double mean = 0;
    host_check(&lua, network_mean_error(network, &objective, host_open(L, HOST, &lua), &mean));
    lua_pushnumber(L, mean);
    return 1;
}

/* (network, host, objective, training, trace) */
static int native_gradient(lua_State *L)
{
    lua_settop(L, 5);
    object_pin(L, 5, 1);
    lua_toclose(L, -1);
    pin_objective(L);
    Network *network = check_network(L);
    Objective objective = check_objective(L, network);
    Matrix *trace = lua_isnil(L, 5) ? NULL : check_matrix(L, 5);
    size_t values = 0;
    for (size_t l = 1; l < network->depth; l++)
        values += shape_size(network->layers[l].output);
    if (trace)
        check_dense(L, 5, 2, values);
    LuaHost lua;
    Host host = host_open(L, HOST, &lua);
    double mean = 0;
    host_check(&lua,
               network_gradient(network, &objective, host, lua_toboolean(L, 4), &mean, trace));
    lua_pushnumber(L, mean);
    return 1;
}

static int native_measure_targets(lua_State *L)
{
    Examples examples = check_examples(L, 1);
    double *scaling = check_dense(L, 2, 2, examples.y->cols);
    measure_targets(&examples, scaling, scaling + examples.y->cols);
    return 0;
}

static EpochOptions check_epoch_options(lua_State *L, size_t rows)
{
    EpochOptions options = {
        .optimizer = {.kind = (OptimizerKind)field_choice(L, DATA, "optimizer", OPTIMIZERS),
                      .rate = field_number(L, DATA, "rate"),
                      .momentum = field_number(L, DATA, "momentum"),
                      .l2 = field_number(L, DATA, "l2"),
                      .weight_decay = field_number(L, DATA, "weight_decay"),
                      .beta1 = field_number(L, DATA, "beta1"),
                      .beta2 = field_number(L, DATA, "beta2")},
        .batch = field_count(L, DATA, "batch"),
        .shuffle = field_flag(L, DATA, "shuffle"),
        .seed = (uint64_t)field_integer(L, DATA, "seed"),
    };
    check_agreement(L, options.batch >= 1 && options.batch <= rows);
    options.annealing = (const Annealing *)field_dense(
        L, "annealing", divide_up(rows, options.batch), sizeof(Annealing) / sizeof(double));
    return options;
}

/* (network, host, objective with the epoch's options, position). Moves the position on, and says in
 * the host table why the epoch stopped, if it did. Gives the error of the opening rows. */
static int native_train_epoch(lua_State *L)
{
    luaL_checktype(L, HOST, LUA_TTABLE);
    luaL_checktype(L, 4, LUA_TTABLE);
    pin_objective(L);
    Network *network = check_network(L);
    Objective objective = check_objective(L, network);
    EpochOptions options = check_epoch_options(L, objective.examples.x->rows);
    Position position = {field_count(L, 4, "epochs"), field_count(L, 4, "steps"),
                         field_count(L, 4, "row"), field_number(L, 4, "error"), 0};
    check_agreement(L,
                    position.row < objective.examples.x->rows && position.row % options.batch == 0);
    LuaHost lua;
    options.host = host_open(L, HOST, &lua);
    Status status = network_train_epoch(network, &objective, &options, &position, &lua.link.run);
    run_link_close(&lua.link, status, NULL);
    lua_pushvalue(L, 4);
    set_integer(L, "steps", (lua_Integer)position.steps);
    set_integer(L, "row", (lua_Integer)position.row);
    set_number(L, "error", position.error);
    lua_pushnumber(L, position.opening_error);
    return 1;
}

static const luaL_Reg FUNCTIONS[] = {
    {"evaluate", native_evaluate},
    {"mean_error", native_mean_error},
    {"gradient", native_gradient},
    {"measure_targets", native_measure_targets},
    {"train_epoch", native_train_epoch},
    {"predict_row", native_predict_row},
    {NULL, NULL},
};

void open_network(lua_State *L)
{
    push_network_functions(L);
    luaL_setfuncs(L, FUNCTIONS, 0);
    lua_setfield(L, -2, "network");
}
