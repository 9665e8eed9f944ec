#include "bind/models/planes.h"

#include "bind/errors.h"
#include "bind/fields.h"
#include "bind/matrix_object.h"
#include "bind/module.h"
#include "models/linear/planes.h"

#include <string.h>

static Matrix *check_dense(lua_State *L, int index)
{
    Matrix *matrix = check_matrix(L, index);
    if (matrix_is_sparse(matrix) || matrix->rows == 0 || matrix->cols == 0)
        raise_error(L, "the weights must be a dense matrix with at least one row");
    return matrix;
}

Matrix *check_planes(lua_State *L, int index)
{
    Matrix *planes = check_dense(L, index);
    if (!planes_are_finite(planes))
        raise_error(L, "the weights must be finite");
    return planes;
}

static Status map_decide(Matrix *scores, const Matrix *rows, const void *planes)
{
    return planes_decide(planes, rows, scores);
}

void push_plane_values(lua_State *L, const Matrix *planes, int rows)
{
    Matrix *scores = push_empty_matrix(L);
    const StoredMatrix *x = check_stored(L, rows);
    if (x->cols + 1 != planes->cols)
        raise_error(L, "the rows have %I features, but the model has %I weights",
                    (lua_Integer)x->cols, (lua_Integer)planes->cols - 1);
    finish_matrix(L, scores, stored_map_rows(scores, x, planes->rows, map_decide, planes));
}

static int native_values(lua_State *L)
{
    lua_settop(L, 2);
    push_plane_values(L, check_dense(L, 1), 2);
    return 1;
}

static int native_probabilities(lua_State *L)
{
    lua_settop(L, 1);
    Matrix *probabilities = push_empty_matrix(L);
    finish_matrix(L, probabilities, planes_probabilities(check_matrix(L, 1), probabilities));
    return 1;
}

static int native_join(lua_State *L)
{
    size_t count;
    const double *biases = check_numbers(L, 2, &count);
    Matrix *planes = push_matrix(L, count, check_matrix(L, 1)->cols + 1);
    const Matrix *weights = check_matrix(L, 1);
    if (weights->rows != count)
        raise_error(L, "there are %I rows of weights for %I biases", (lua_Integer)weights->rows,
                    (lua_Integer)count);
    for (size_t k = 0; k < count; k++) {
        plane_add_row(plane_at(planes, k), 1, weights, k);
        plane_at(planes, k)[weights->cols] = biases[k];
    }
    check_planes(L, -1);
    return 1;
}

static int native_split(lua_State *L)
{
    const Matrix *planes = check_dense(L, 1);
    lua_newtable(L);
    Matrix *weights = push_matrix(L, planes->rows, planes->cols - 1);
    for (size_t k = 0; k < planes->rows; k++) {
        memcpy(plane_at(weights, k), plane_at(planes, k), weights->cols * sizeof(double));
        lua_pushnumber(L, plane_at(planes, k)[weights->cols]);
        lua_rawseti(L, -3, (lua_Integer)k + 1);
    }
    lua_insert(L, -2);
    return 2;
}

static int native_lengths(lua_State *L)
{
    const Matrix *planes = check_dense(L, 1);
    lua_newtable(L);
    for (size_t k = 0; k < planes->rows; k++) {
        const double *weights = plane_at(planes, k);
        lua_pushnumber(L, norm(weights, planes->cols - 1));
        lua_rawseti(L, -2, (lua_Integer)k + 1);
    }
    return 1;
}

static const luaL_Reg FUNCTIONS[] = {
    {"values", native_values},
    {"join", native_join},
    {"split", native_split},
    {"lengths", native_lengths},
    {"probabilities", native_probabilities},
    {NULL, NULL},
};

void open_planes(lua_State *L)
{
    luaL_newlib(L, FUNCTIONS);
    lua_setfield(L, -2, "planes");
}
