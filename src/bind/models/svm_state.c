#include "bind/models/svm_state.h"

#include "bind/errors.h"
#include "bind/fields.h"
#include "bind/matrix_object.h"
#include "bind/models/kernel.h"
#include "bind/models/svm_object.h"

#include <string.h>

/* Pinned until the calling function returns, as the collector may run a user's finalizer. */
static const SvmModel *check_model(lua_State *L)
{
    object_pin(L, 1, 1);
    lua_toclose(L, -1);
    return &check_fitted_svm(L, 1)->model;
}

static void set_sigmoid_part(lua_State *L, const char *name, const SvmModel *model, bool slopes)
{
    lua_newtable(L);
    for (size_t pair = 0; pair < pair_count(model->classes); pair++) {
        lua_pushnumber(L, slopes ? model->sigmoids[pair].slope : model->sigmoids[pair].offset);
        lua_rawseti(L, -2, (lua_Integer)pair + 1);
    }
    lua_setfield(L, -2, name);
}

/* All but the vectors, which may be large. */
static int svm_solution(lua_State *L)
{
    const SvmModel *model = check_model(L);
    lua_createtable(L, 0, 8);
    lua_createtable(L, (int)model->count, 0);
    for (size_t v = 0; v < model->count; v++) {
        lua_pushinteger(L, (lua_Integer)model->examples[v] + 1);
        lua_rawseti(L, -2, (lua_Integer)v + 1);
    }
    lua_setfield(L, -2, "rows");
    if (model->classes) {
        lua_newtable(L);
        for (size_t side = 0; side < model->classes; side++) {
            lua_pushinteger(L, (lua_Integer)(model->starts[side + 1] - model->starts[side]));
            lua_rawseti(L, -2, (lua_Integer)side + 1);
        }
        lua_setfield(L, -2, "counts");
    }
    push_matrix_copy(L, &model->coefficients);
    lua_setfield(L, -2, "coefficients");
    push_numbers(L, model->rho, pair_count(model->classes));
    lua_setfield(L, -2, "rho");
    lua_pushboolean(L, model->sums_to_zero);
    lua_setfield(L, -2, "sums_to_zero");
    if (model->sigmoids) {
        set_sigmoid_part(L, "prob_a", model, true);
        set_sigmoid_part(L, "prob_b", model, false);
    }
    return 1;
}

static int svm_vectors(lua_State *L)
{
    push_matrix_copy(L, &check_model(L)->vectors);
    return 1;
}

static int svm_linear_weights(lua_State *L)
{
    const SvmModel *model = check_model(L);
    Matrix *weights = push_empty_matrix(L);
    finish_matrix(L, weights, svm_weights(weights, model));
    return 1;
}

static int svm_facts(lua_State *L)
{
    const SvmModel *model = &check_fitted_svm(L, 1)->model;
    lua_pushinteger(L, (lua_Integer)model->count);
    lua_pushboolean(L, model->sigmoids != NULL);
    return 2;
}

/* Pushes the list and its copy. */
static const double *field_list(lua_State *L, int table, const char *name, size_t length)
{
    size_t count;
    lua_getfield(L, table, name);
    const double *values = check_numbers(L, -1, &count);
    if (count != length)
        raise_error(L, "the SVM's '%s' has %I items, not %I", name, (lua_Integer)count,
                    (lua_Integer)length);
    return values;
}

static void restore_starts(lua_State *L, int state, SvmModel *model)
{
    const double *counts = model->classes ? field_list(L, state, "counts", model->classes)
                                          : (double[]){(double)model->count, 0};
    double total = 0;
    for (size_t side = 0; side < svm_sides(model); side++) {
        total += counts[side];
        if (!(counts[side] >= 0 && total <= (double)model->count))
            break;
        model->starts[side + 1] = (size_t)total;
    }
    if (model->starts[svm_sides(model)] != model->count)
        raise_error(L, "the SVM's counts do not add up to its support vectors");
}

static void restore_machines(lua_State *L, int state, SvmModel *model)
{
    size_t pairs = pair_count(model->classes);
    memcpy(model->rho, field_list(L, state, "rho", pairs), pairs * sizeof *model->rho);
    if (model->sigmoids) {
        const double *slopes = field_list(L, state, "prob_a", pairs);
        const double *offsets = field_list(L, state, "prob_b", pairs);
        for (size_t pair = 0; pair < pairs; pair++)
            model->sigmoids[pair] = (Sigmoid){slopes[pair], offsets[pair]};
    }
    if (lua_getfield(L, state, "rows") != LUA_TNIL) {
        size_t count;
        const uint32_t *rows = check_row_numbers(L, -1, MATRIX_MAX_SIDE, &count);
        if (count != model->count)
            raise_error(L, "the SVM's row numbers do not match its support vectors");
        memcpy(model->examples, rows, count * sizeof *rows);
    }
    const Matrix *coefficients = field_matrix(L, state, "coefficients");
    if (matrix_is_sparse(coefficients) || coefficients->cols != model->count ||
        coefficients->rows != svm_sides(model) - 1)
        raise_error(L, "the SVM's coefficients do not match its support vectors");
    check_status(L, matrix_take(&model->coefficients, coefficients, NULL, coefficients->rows),
                 NULL);
}

static int svm_restore(lua_State *L)
{
    enum { SELF = 1, STATE, KERNEL, CLASSES };
    luaL_checktype(L, STATE, LUA_TTABLE);
    lua_Integer classes = luaL_checkinteger(L, CLASSES);
    if (classes < 0 || classes == 1 || classes > SVM_MAX_CLASSES)
        raise_error(L, "an SVM cannot have %I classes", classes);
    /* A second object owns the new model while an error could still strike. */
    SvmModel *model = &((Svm *)object_new(L, &SVM_TYPE))->model;
    model->kernel = check_kernel(L, KERNEL);
    const Matrix *vectors = field_matrix(L, STATE, "vectors");
    check_status(L, matrix_take(&model->vectors, vectors, NULL, vectors->rows), NULL);
    bool probability = classes > 0 && field_flag(L, STATE, "prob_a");
    check_status(L, svm_model_init(model, (size_t)classes, model->vectors.rows, probability), NULL);
    model->sums_to_zero = field_flag(L, STATE, "sums_to_zero");
    restore_starts(L, STATE, model);
    restore_machines(L, STATE, model);
    svm_replace(L, object_check_unpinned(L, SELF, &SVM_TYPE), model);
    return 0;
}

static const luaL_Reg FUNCTIONS[] = {
    {"solution", svm_solution}, {"vectors", svm_vectors}, {"weights", svm_linear_weights},
    {"facts", svm_facts},       {"restore", svm_restore}, {NULL, NULL},
};

void open_svm_state(lua_State *L) { luaL_setfuncs(L, FUNCTIONS, 0); }
