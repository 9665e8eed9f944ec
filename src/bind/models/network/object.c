#include "bind/models/network/object.h"

#include "bind/errors.h"
#include "bind/fields.h"
#include "bind/matrix_object.h"
#include "models/network/node.h"

#include <string.h>

static const char *const INITS[] = {
    [INIT_GLOROT] = "glorot", [INIT_HE] = "he",       [INIT_UNIT] = "unit",
    [INIT_NORMAL] = "normal", [INIT_ZEROS] = "zeros", NULL,
};
static const char *const STORES[] = {
    [STORE_VALUES] = "values", [STORE_SPARE] = "spare",   [STORE_GRADIENT] = "gradient",
    [STORE_FIRST] = "first",   [STORE_SECOND] = "second", NULL,
};

static void release(void *self) { network_release(self); }

static const ObjectType NETWORK_TYPE = {"cleave.Network", sizeof(Network), release};

Network *check_network(lua_State *L)
{
    Network *network = object_check(L, 1, &NETWORK_TYPE);
    if (!network->stores[STORE_VALUES])
        raise_error(L, "this network has no layers; call model:fit(data) first");
    return network;
}

double *check_dense(lua_State *L, int index, size_t rows, size_t cols)
{
    Matrix *matrix = check_matrix(L, index);
    check_agreement(L, !matrix_is_sparse(matrix) && matrix->rows == rows && matrix->cols == cols);
    return matrix->values;
}

static int native_new(lua_State *L)
{
    object_new_with_fields(L, &NETWORK_TYPE, 1);
    return 1;
}

static int native_clear(lua_State *L)
{
    network_release(object_check_unpinned(L, 1, &NETWORK_TYPE));
    return 0;
}

/* A field from 1 to `most`, which is 1 if it is absent. */
static size_t field_size(lua_State *L, int table, const char *name, size_t most)
{
    double size = field_number_or(L, table, name, 1);
    if (!(size >= 1 && size <= (double)most))
        raise_error(L, "a layer needs at least one input, and from 1 to %d units", MAX_UNITS);
    return (size_t)size;
}

static bool field_is(lua_State *L, int table, const char *name, const char *text)
{
    bool same = lua_getfield(L, table, name) == LUA_TSTRING && !strcmp(lua_tostring(L, -1), text);
    lua_pop(L, 1);
    return same;
}

static size_t check_kind(lua_State *L, int table)
{
    const LayerType *const *types = layers_float()->types;
    for (size_t kind = 0; types[kind]; kind++)
        if (field_is(L, table, "layer", types[kind]->name))
            return kind;
    raise_error(L, "there is no such layer");
}

/* Leaves the list of columns on the stack. */
static LayerOptions check_layer_options(lua_State *L, int table)
{
    LayerOptions options = {
        .units = field_size(L, table, "units", MAX_UNITS),
        .size = field_size(L, table, "size", MAX_UNITS),
        .stride = field_size(L, table, "stride", MAX_UNITS),
        .frequencies = field_size(L, table, "frequencies", MAX_UNITS),
        .same_padding = field_is(L, table, "padding", "same"),
        .average = field_is(L, table, "kind", "average"),
        .ntk = field_is(L, table, "parametrization", "ntk"),
        .p = field_number_or(L, table, "p", 0),
        .sigma = field_number_or(L, table, "sigma", 1),
        .rate = field_number_or(L, table, "rate", 1),
        .bias_rate = field_number_or(L, table, "bias_rate", 1),
        .stream = field_size(L, table, "stream", MAX_UNITS) - 1,
    };
    check_agreement(L, options.p >= 0 && options.p < 1);
    if (lua_getfield(L, table, "init") != LUA_TNIL)
        options.init = (Init)field_choice(L, table, "init", INITS);
    if (field_is(L, table, "layer", "activation"))
        options.activation = (size_t)field_choice(L, table, "name", layers_float()->activations);
    if (lua_getfield(L, table, "columns") != LUA_TNIL)
        options.columns =
            check_row_numbers(L, lua_gettop(L), MATRIX_MAX_SIDE, &options.column_count);
    return options;
}

/* A foreign layer's list part gives the rows and cols of its parameters. */
static void check_declared_parameters(lua_State *L, int table, Layer *layer)
{
    layer->parameter_count = lua_rawlen(L, table);
    if (layer->parameter_count > MAX_PARAMETERS)
        raise_error(L, "a layer has at most %d matrices of parameters", MAX_PARAMETERS);
    for (size_t p = 0; p < layer->parameter_count; p++) {
        check_agreement(L, lua_rawgeti(L, table, (lua_Integer)p + 1) == LUA_TTABLE);
        size_t rows = field_size(L, lua_gettop(L), "rows", MATRIX_MAX_SIDE);
        size_t cols = field_size(L, lua_gettop(L), "cols", MATRIX_MAX_SIDE);
        layer->parameters[p] = (Parameter){"", ROLE_WEIGHT, .rows = rows, .cols = cols};
        lua_pop(L, 1);
    }
}

static void push_layer(lua_State *L, const Layer *layer, size_t index)
{
    lua_newtable(L);
    set_integer(L, "index", (lua_Integer)index);
    set_integer(L, "height", (lua_Integer)layer->output.height);
    set_integer(L, "width", (lua_Integer)layer->output.width);
    set_integer(L, "channels", (lua_Integer)layer->output.channels);
    set_integer(L, "size", (lua_Integer)shape_size(layer->output));
    for (size_t p = 0; p < layer->parameter_count; p++) {
        lua_newtable(L);
        set_string(L, "name", layer->parameters[p].name);
        set_integer(L, "rows", (lua_Integer)layer->parameters[p].rows);
        set_integer(L, "cols", (lua_Integer)layer->parameters[p].cols);
        set_flag(L, "learned", layer->parameters[p].role != ROLE_STATISTIC);
        lua_rawseti(L, -2, (lua_Integer)p + 1);
    }
}

/* Gives the layer's description, or nil and why its input does not fit. */
static int native_add(lua_State *L)
{
    luaL_checktype(L, 2, LUA_TTABLE);
    Layer layer = {.kind = check_kind(L, 2), .options = check_layer_options(L, 2)};
    if (layer.kind == LAYER_INPUT)
        layer.input = (Shape){field_size(L, 2, "height", MATRIX_MAX_SIDE),
                              field_size(L, 2, "width", MATRIX_MAX_SIDE),
                              field_size(L, 2, "channels", MATRIX_MAX_SIDE)};
    if (field_is(L, 2, "layer", "foreign"))
        check_declared_parameters(L, 2, &layer);
    Network *network = object_check(L, 1, &NETWORK_TYPE);
    check_agreement(L, !network->stores[STORE_VALUES] &&
                           (network->depth == 0) == (layer.kind == LAYER_INPUT));
    Error error;
    Status status = network_add(network, layer, &error);
    if (status == STATUS_INVALID) {
        lua_pushnil(L);
        lua_pushstring(L, error.message);
        return 2;
    }
    check_status(L, status, NULL);
    layer = network->layers[network->depth - 1];
    push_layer(L, &layer, network->depth - 1);
    return 1;
}

static int native_finish(lua_State *L)
{
    Network *network = object_check(L, 1, &NETWORK_TYPE);
    check_agreement(L,
                    network->depth > 1 && network->layers[network->depth - 1].kind == LAYER_DENSE);
    check_status(L, network_reserve(network, STORE_VALUES), NULL);
    object_report_bytes(L, 2 * network->size * sizeof(double));
    return 0;
}

static int native_randomize(lua_State *L)
{
    network_randomize(check_network(L), (uint64_t)luaL_checkinteger(L, 2));
    return 0;
}

static Store check_store(lua_State *L) { return (Store)luaL_checkoption(L, 2, NULL, STORES); }

static const Parameter *check_parameter(lua_State *L, const Network *network)
{
    const Layer *layer = &network->layers[check_position(L, 3, "layer", network->depth - 1) + 1];
    return &layer->parameters[check_position(L, 4, "parameter", layer->parameter_count)];
}

static int native_has(lua_State *L)
{
    lua_pushboolean(L, check_network(L)->stores[check_store(L)] != NULL);
    return 1;
}

static int native_read(lua_State *L)
{
    const Network *network = check_network(L);
    const Parameter *parameter = check_parameter(L, network);
    check_agreement(L, network->stores[check_store(L)] != NULL);
    network_read(network, check_store(L), parameter,
                 check_dense(L, 5, parameter->rows, parameter->cols));
    return 0;
}

static int native_write(lua_State *L)
{
    Network *network = check_network(L);
    const Parameter *parameter = check_parameter(L, network);
    check_status(L, network_reserve(network, check_store(L)), NULL);
    network_write(network, check_store(L), parameter,
                  check_dense(L, 5, parameter->rows, parameter->cols));
    return 0;
}

static int native_keep(lua_State *L)
{
    Network *network = check_network(L);
    check_status(L, network_reserve(network, STORE_SPARE), NULL);
    memcpy(network->stores[STORE_SPARE], network->stores[STORE_VALUES],
           network->size * sizeof(double));
    return 0;
}

static int native_swap(lua_State *L)
{
    void **stores = check_network(L)->stores, *spare = stores[STORE_SPARE];
    check_agreement(L, spare != NULL);
    stores[STORE_SPARE] = stores[STORE_VALUES];
    stores[STORE_VALUES] = spare;
    return 0;
}

static int native_activations(lua_State *L)
{
    const LayerTable *table = layers_float();
    lua_newtable(L);
    for (size_t a = 0; table->activations[a]; a++)
        set_string(L, table->activations[a], table->formulas[a]);
    return 1;
}

static const luaL_Reg FUNCTIONS[] = {
    {"new", native_new},
    {"clear", native_clear},
    {"add", native_add},
    {"finish", native_finish},
    {"randomize", native_randomize},
    {"has", native_has},
    {"read", native_read},
    {"write", native_write},
    {"keep", native_keep},
    {"swap", native_swap},
    {"activations", native_activations},
    {NULL, NULL},
};

void push_network_functions(lua_State *L)
{
    object_define(L, &NETWORK_TYPE, NULL, NULL);
    lua_pop(L, 1);
    luaL_newlib(L, FUNCTIONS);
}
