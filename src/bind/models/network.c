/* cleave.Network. Lua supplies every matrix that these functions fill, so none of them allocates
 * from Lua, and no finalizer can change a network between its checks and its use. */
#include "base/interrupt.h"
#include "bind/errors.h"
#include "bind/fields.h"
#include "bind/matrix_object.h"
#include "bind/models/training.h"
#include "bind/module.h"
#include "models/network/epoch.h"
#include "models/network/evaluate.h"

#include <string.h>

static const char *const ACTIVATIONS[] = {"identity", "sigmoid", "tanh", "relu", "softmax", NULL};
static const char *const LOSSES[] = {"squared", "cross_entropy", NULL};
static const char *const OPTIMIZERS[] = {"sgd", "adam", "rprop", NULL};
static const char *const STARTS[] = {"glorot", "he", "unit", NULL};
static const char *const BANKS[] = {"values", "spare", "first", "second", NULL};
static const char *const READINGS[] = {"net_inputs", "outputs", "probabilities", NULL};

static void release(void *self) { network_release(self); }

static const ObjectType NETWORK_TYPE = {"cleave.Network", sizeof(Network), release};

static Network *check_network(lua_State *L)
{
    Network *network = object_check(L, 1, &NETWORK_TYPE);
    if (network->depth == 0)
        raise_error(L, "this network has no layers; call model:fit(data) first");
    return network;
}

static void check_agreement(lua_State *L, bool agrees)
{
    if (!agrees)
        raise_error(L, "the values do not match the shape of the network");
}

static double *check_dense(lua_State *L, int index, size_t rows, size_t cols)
{
    Matrix *matrix = check_matrix(L, index);
    check_agreement(L, !matrix_is_sparse(matrix) && matrix->rows == rows && matrix->cols == cols);
    return matrix->values;
}

static Examples check_fitting_examples(lua_State *L, int index, const Network *network)
{
    Examples examples = check_examples(L, index);
    size_t outputs = examples.classes > 2 ? examples.classes : examples.y->cols;
    check_agreement(L, examples.x->cols == network->layers[0].inputs &&
                           outputs == network_last(network)->units);
    return examples;
}

static int native_network(lua_State *L)
{
    object_new_with_fields(L, &NETWORK_TYPE, 1);
    return 1;
}

static Design check_design(lua_State *L, int index)
{
    luaL_checktype(L, index, LUA_TTABLE);
    Design design = {
        .hidden = (Activation)field_choice(L, index, "activation", ACTIVATIONS),
        .output = (Activation)field_choice(L, index, "output", ACTIVATIONS),
        .loss = (Loss)field_choice(L, index, "loss", LOSSES),
    };
    size_t count = lua_getfield(L, index, "sizes") == LUA_TTABLE ? lua_rawlen(L, -1) : 0;
    if (count < 2 || count > MAX_LAYERS + 1)
        raise_error(L, "a network has from 1 to %d layers", MAX_LAYERS);
    design.depth = count - 1;
    for (size_t l = 0; l < count; l++) {
        lua_rawgeti(L, -1, (lua_Integer)l + 1);
        design.sizes[l] = (size_t)lua_tointeger(L, -1);
        lua_pop(L, 1);
        if (design.sizes[l] < 1 || design.sizes[l] > (l == 0 ? MATRIX_MAX_SIDE : MAX_UNITS))
            raise_error(L, "a layer needs at least one input, and from 1 to %d units", MAX_UNITS);
    }
    lua_pop(L, 1);
    return design;
}

static int native_build(lua_State *L)
{
    Design design = check_design(L, 2);
    Network *network = object_check(L, 1, &NETWORK_TYPE);
    check_status(L, network_build(network, &design), NULL);
    object_report_bytes(L, 2 * network->size * sizeof(double));
    return 0;
}

static int native_randomize(lua_State *L)
{
    Start start = (Start)luaL_checkoption(L, 2, NULL, STARTS);
    network_randomize(check_network(L), start, (uint64_t)luaL_checkinteger(L, 3));
    return 0;
}

static Bank check_bank(lua_State *L) { return (Bank)luaL_checkoption(L, 2, NULL, BANKS); }

static const Layer *check_layer(lua_State *L, const Network *network)
{
    lua_Integer number = luaL_checkinteger(L, 3);
    check_agreement(L, number >= 1 && (size_t)number <= network->depth);
    return &network->layers[number - 1];
}

static int native_has(lua_State *L)
{
    lua_pushboolean(L, network_has(check_network(L), check_bank(L)));
    return 1;
}

static int native_read(lua_State *L)
{
    const Network *network = check_network(L);
    const Layer *layer = check_layer(L, network);
    check_agreement(L, network_has(network, check_bank(L)));
    network_read(network, check_bank(L), layer, check_dense(L, 4, layer->inputs, layer->units),
                 check_dense(L, 5, layer->units, 1));
    return 0;
}

static int native_write(lua_State *L)
{
    Network *network = check_network(L);
    const Layer *layer = check_layer(L, network);
    check_status(L, network_reserve(network, check_bank(L)), NULL);
    network_write(network, check_bank(L), layer, check_dense(L, 4, layer->inputs, layer->units),
                  check_dense(L, 5, layer->units, 1));
    return 0;
}

static int native_keep(lua_State *L)
{
    Network *network = check_network(L);
    check_status(L, network_reserve(network, BANK_SPARE), NULL);
    memcpy(network->spare, network->values, network->size * sizeof(double));
    return 0;
}

static int native_swap(lua_State *L)
{
    Network *network = check_network(L);
    double *spare = network->spare;
    check_agreement(L, spare != NULL);
    network->spare = network->values;
    network->values = spare;
    return 0;
}

static int native_evaluate(lua_State *L)
{
    const Network *network = check_network(L);
    const Matrix *x = check_matrix(L, 2);
    Reading reading = (Reading)luaL_checkoption(L, 3, NULL, READINGS);
    check_agreement(L, x->cols == network->layers[0].inputs);
    check_dense(L, 4, x->rows, network_reading_columns(network, reading));
    check_status(L, network_evaluate(network, x, reading, check_matrix(L, 4)), NULL);
    return 0;
}

static int native_mean_error(lua_State *L)
{
    const Network *network = check_network(L);
    Examples examples = check_fitting_examples(L, 2, network);
    double mean;
    check_status(L, network_mean_error(network, &examples, &mean), NULL);
    lua_pushnumber(L, mean);
    return 1;
}

static int native_trace(lua_State *L)
{
    const Network *network = check_network(L);
    Examples examples = check_fitting_examples(L, 2, network);
    size_t units = 0;
    for (size_t l = 0; l < network->depth; l++)
        units += network->layers[l].units;
    double *trace = check_dense(L, 3, 2, units), error;
    check_status(L, network_trace(network, &examples, trace, trace + units, &error), NULL);
    lua_pushnumber(L, error);
    return 1;
}

static int native_measure_targets(lua_State *L)
{
    Examples examples = check_examples(L, 1);
    double *scaling = check_dense(L, 2, 2, examples.y->cols);
    measure_targets(&examples, scaling, scaling + examples.y->cols);
    return 0;
}

static Plan check_plan(lua_State *L, int index, const Network *network)
{
    luaL_checktype(L, index, LUA_TTABLE);
    Plan plan = {
        .optimizer = (Optimizer)field_choice(L, index, "optimizer", OPTIMIZERS),
        .rate = field_number(L, index, "rate"),
        .momentum = field_number(L, index, "momentum"),
        .l2 = field_number(L, index, "l2"),
        .dropout = field_number(L, index, "dropout"),
        .batch = field_count(L, index, "batch"),
        .shuffle = field_flag(L, index, "shuffle"),
        .seed = (uint64_t)field_integer(L, index, "seed"),
    };
    if (lua_getfield(L, index, "scaling") != LUA_TNIL) {
        size_t units = network_last(network)->units;
        plan.centers = check_dense(L, -1, 2, units);
        plan.scales = plan.centers + units;
    }
    lua_pop(L, 1);
    return plan;
}

/* Gives whether Ctrl-C was pressed, and the new position's steps, row and two errors. */
static int native_train_epoch(lua_State *L)
{
    Network *network = check_network(L);
    Examples examples = check_fitting_examples(L, 2, network);
    Plan plan = check_plan(L, 3, network);
    luaL_checktype(L, 4, LUA_TTABLE);
    Position position = {field_count(L, 4, "epochs"), field_count(L, 4, "steps"),
                         field_count(L, 4, "row"), field_number(L, 4, "error"), 0};
    bool joint = network_last(network)->activation == ACTIVATION_SOFTMAX;
    check_agreement(L, plan.batch >= 1 && plan.batch <= examples.x->rows &&
                           position.row < examples.x->rows && position.row % plan.batch == 0 &&
                           (!joint || examples.classes > 2));
    Run run = {.deadline = field_number_or(L, 3, "deadline", 0)};
    check_status(L, network_train_epoch(network, &examples, &plan, &position, &run), NULL);
    /* Taking the flag keeps the host's hook from raising before Lua has the new position. */
    lua_pushboolean(L, interrupt_take());
    lua_pushinteger(L, (lua_Integer)position.steps);
    lua_pushinteger(L, (lua_Integer)position.row);
    lua_pushnumber(L, position.error);
    lua_pushnumber(L, position.opening_error);
    return 5;
}

static const luaL_Reg FUNCTIONS[] = {
    {"network", native_network},
    {"network_build", native_build},
    {"network_randomize", native_randomize},
    {"network_has", native_has},
    {"network_read", native_read},
    {"network_write", native_write},
    {"network_keep", native_keep},
    {"network_swap", native_swap},
    {"network_evaluate", native_evaluate},
    {"network_mean_error", native_mean_error},
    {"network_trace", native_trace},
    {"network_measure_targets", native_measure_targets},
    {"network_train_epoch", native_train_epoch},
    {NULL, NULL},
};

void open_network(lua_State *L)
{
    object_define(L, &NETWORK_TYPE, NULL, NULL);
    lua_pop(L, 1);
    luaL_setfuncs(L, FUNCTIONS, 0);
}
