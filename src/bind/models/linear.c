/* Fitting a linear SVM. Its state is plain matrices, which lua/cleave/models/linear.lua keeps. */
#include "models/linear/linear.h"

#include "bind/errors.h"
#include "bind/fields.h"
#include "bind/matrix_object.h"
#include "bind/models/planes.h"
#include "bind/models/training.h"
#include "bind/module.h"
#include "models/linear/online.h"
#include "models/linear/planes.h"

static Matrix *field_of_shape(lua_State *L, const char *name, size_t rows, size_t cols)
{
    lua_getfield(L, 3, name);
    Matrix *matrix = check_planes(L, -1);
    if (matrix->rows != rows || matrix->cols != cols)
        raise_error(L, "the model's %s do not fit this data", name);
    return matrix;
}

static LinearSettings check_settings(lua_State *L, const Examples *examples)
{
    static const char *const LOSSES[] = {"hinge", "squared_hinge", "logistic", NULL};
    static const char *const PENALTIES[] = {"l2", "l1", NULL};
    luaL_checktype(L, 2, LUA_TTABLE);
    LinearSettings settings = {
        .cost = field_number(L, 2, "C"),
        .epsilon = field_number_or(L, 2, "epsilon", 0),
        .loss = (LossKind)field_choice(L, 2, "loss", LOSSES),
        .l1 = field_flag(L, 2, "penalty") && field_choice(L, 2, "penalty", PENALTIES),
        .tolerance = field_number(L, 2, "tolerance"),
        .seed = (uint64_t)field_integer(L, 2, "seed"),
    };
    bool is_svm = settings.loss != LOSS_LOGISTIC && !settings.l1;
    if ((!is_svm && !examples->classes) || (settings.l1 && settings.loss == LOSS_HINGE))
        raise_error(L, "there is no solver for this loss with this penalty and task");
    return settings;
}

static int native_pass(lua_State *L)
{
    Examples examples = check_examples(L, 1);
    LinearSettings settings = check_settings(L, &examples);
    luaL_checktype(L, 3, LUA_TTABLE);
    lua_settop(L, 4);
    size_t count = planes_needed(&examples), width = examples.x->cols + 1;
    OnlinePlanes planes = {
        .mean = field_of_shape(L, "planes", count, width),
        .latest = field_of_shape(L, "latest", count, width),
        .lag = field_of_shape(L, "lag", count, width),
        .visits = field_count(L, 3, "visits"),
    };
    if (field_flag(L, 3, "duals"))
        planes.duals = field_of_shape(L, "duals", count, examples.x->rows);
    RunLink link;
    Error error;
    run_link_open(L, 4, &link);
    run_link_close(&link, linear_pass(&examples, &settings, &planes, &link.run, &error), &error);
    lua_pushvalue(L, 3);
    set_integer(L, "visits", (lua_Integer)planes.visits);
    return 0;
}

static int native_train(lua_State *L)
{
    Examples examples = check_examples(L, 1);
    LinearSettings settings = check_settings(L, &examples);
    luaL_checktype(L, 3, LUA_TTABLE);
    lua_settop(L, 4);
    size_t count = planes_needed(&examples);
    LinearState state = {.planes = field_of_shape(L, "planes", count, examples.x->cols + 1)};
    if (field_flag(L, 3, "duals"))
        state.duals = field_of_shape(L, "duals", count, examples.x->rows);
    RunLink link;
    LinearOutcome outcome;
    Error error;
    run_link_open(L, 4, &link);
    run_link_close(&link, linear_train(&examples, &settings, state, &link.run, &outcome, &error),
                   &error);
    lua_newtable(L);
    set_flag(L, "converged", outcome.converged);
    set_integer(L, "iterations", (lua_Integer)outcome.iterations);
    set_number(L, "objective", outcome.objective);
    set_number(L, "gap", outcome.gap);
    return 1;
}

static const luaL_Reg FUNCTIONS[] = {
    {"train", native_train},
    {"pass", native_pass},
    {NULL, NULL},
};

void open_linear(lua_State *L)
{
    luaL_newlib(L, FUNCTIONS);
    lua_setfield(L, -2, "linear");
}
