/* The methods that read, copy and rearrange a cleave.Matrix. Lua adds those that have no loop. */
#include "base/interrupt.h"
#include "base/memory.h"
#include "base/sizes.h"
#include "bind/data/matrix_math.h"
#include "bind/errors.h"
#include "bind/fields.h"
#include "bind/matrix_object.h"
#include "bind/module.h"
#include "data/rearrange.h"

#include <string.h>

/* Lua would take the memory row by row, until the system killed the process. */
static void check_table_fits(lua_State *L, size_t rows, size_t cols)
{
    enum { BYTES_PER_VALUE = 16, VALUES_PER_HEADER = 5 };
    if (size_product(rows, cols + VALUES_PER_HEADER) > memory_limit() / BYTES_PER_VALUE)
        check_status(L, STATUS_NO_MEMORY, NULL);
}

static void push_row(lua_State *L, const Matrix *matrix, size_t i)
{
    if (!matrix_is_sparse(matrix)) {
        push_numbers(L, matrix_row(matrix, i).values, matrix->cols);
        return;
    }
    check_table_fits(L, 2, matrix->cols);
    double *values = push_scratch(L, matrix->cols, sizeof *values);
    Row row = matrix_row(matrix, i);
    memset(values, 0, matrix->cols * sizeof *values);
    for (size_t k = 0; k < row.count; k++)
        values[row_column(row, k)] = row.values[k];
    push_numbers(L, values, matrix->cols);
    lua_remove(L, -2);
}

static int method_get(lua_State *L)
{
    const Matrix *matrix = check_matrix(L, 1);
    size_t i = check_position(L, 2, "the row", matrix->rows);
    size_t j = check_position(L, 3, "the column", matrix->cols);
    lua_pushnumber(L, row_value(matrix_row(matrix, i), j));
    return 1;
}

static int method_set(lua_State *L)
{
    Matrix *matrix = object_check_unpinned(L, 1, &MATRIX_TYPE);
    Row row = matrix_row(matrix, check_position(L, 2, "the row", matrix->rows));
    size_t k = row_find(row, check_position(L, 3, "the column", matrix->cols));
    if (lua_type(L, 4) != LUA_TNUMBER)
        raise_error(L, "a matrix holds numbers, not %s", luaL_typename(L, 4));
    if (k < row.count)
        matrix->values[(size_t)(row.values - matrix->values) + k] = lua_tonumber(L, 4);
    else if (lua_tonumber(L, 4) != 0)
        raise_error(L, "a sparse matrix cannot gain an entry; set it in the copy from m:dense()");
    lua_settop(L, 1);
    return 1;
}

static int method_row(lua_State *L)
{
    const Matrix *matrix = check_matrix(L, 1);
    push_row(L, matrix, check_position(L, 2, "the row", matrix->rows));
    return 1;
}

static int method_column(lua_State *L)
{
    const Matrix *matrix = check_matrix(L, 1);
    size_t j = check_position(L, 2, "the column", matrix->cols);
    lua_createtable(L, (int)matrix->rows, 0);
    for (size_t i = 0; i < matrix->rows; i++) {
        lua_pushnumber(L, row_value(matrix_row(matrix, i), j));
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    return 1;
}

static int method_entries(lua_State *L)
{
    const Matrix *matrix = check_matrix(L, 1);
    size_t i = check_position(L, 2, "the row", matrix->rows);
    lua_newtable(L);
    lua_newtable(L);
    Row row = matrix_row(check_matrix(L, 1), i);
    lua_Integer count = 0;
    for (size_t k = 0; k < row.count; k++) {
        if (row.values[k] != 0) {
            lua_pushinteger(L, (lua_Integer)row_column(row, k) + 1);
            lua_rawseti(L, -3, ++count);
            lua_pushnumber(L, row.values[k]);
            lua_rawseti(L, -2, count);
        }
    }
    return 2;
}

static int method_totable(lua_State *L)
{
    const Matrix *matrix = check_matrix(L, 1);
    check_table_fits(L, matrix->rows, matrix->cols);
    lua_createtable(L, (int)matrix->rows, 0);
    for (size_t i = 0; i < matrix->rows; i++) {
        if (interrupt_pending())
            raise_interrupt(L);
        push_row(L, matrix, i);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    return 1;
}

static int push_derived(lua_State *L, Status (*derive)(Matrix *result, const Matrix *source))
{
    const Matrix *source = check_matrix(L, 1);
    Matrix *result = push_empty_matrix(L);
    finish_matrix(L, result, derive(result, source));
    return 1;
}

static int method_copy(lua_State *L) { return push_derived(L, matrix_copy); }

static int method_dense(lua_State *L) { return push_derived(L, matrix_to_dense); }

static int method_compress(lua_State *L) { return push_derived(L, matrix_to_sparse); }

static int method_t(lua_State *L) { return push_derived(L, matrix_transpose); }

static int method_take(lua_State *L)
{
    size_t count;
    const Matrix *source = check_matrix(L, 1);
    const uint32_t *rows = check_row_numbers(L, 2, source->rows, &count);
    Matrix *result = push_empty_matrix(L);
    finish_matrix(L, result, matrix_take(result, source, rows, count));
    return 1;
}

/* Works on a copy that only this call can reach, so the callback may do as it likes. */
static int method_map(lua_State *L)
{
    check_matrix(L, 1);
    if (!lua_isfunction(L, 2))
        raise_error(L, "matrix:map takes a function of one number, not %s", luaL_typename(L, 2));
    push_derived(L, matrix_to_dense);
    Matrix *result = check_matrix(L, -1);
    for (size_t k = 0; k < matrix_entries(result); k++) {
        if (interrupt_pending())
            raise_interrupt(L);
        lua_pushvalue(L, 2);
        lua_pushnumber(L, result->values[k]);
        lua_call(L, 1, 1);
        if (lua_type(L, -1) != LUA_TNUMBER)
            raise_error(L, "matrix:map: the function must return a number, not %s",
                        luaL_typename(L, -1));
        result->values[k] = lua_tonumber(L, -1);
        lua_pop(L, 1);
    }
    return 1;
}

static int meta_len(lua_State *L)
{
    lua_pushinteger(L, (lua_Integer)check_matrix(L, 1)->rows);
    return 1;
}

static int meta_index(lua_State *L)
{
    if (lua_type(L, 2) == LUA_TNUMBER)
        raise_error(L, "a matrix has no numbered fields; use m:get(i, j) or m:row(i)");
    const char *key = lua_type(L, 2) == LUA_TSTRING ? lua_tostring(L, 2) : "";
    if (strcmp(key, "rows") == 0)
        return meta_len(L);
    if (strcmp(key, "cols") == 0)
        lua_pushinteger(L, (lua_Integer)check_matrix(L, 1)->cols);
    else if (strcmp(key, "sparse") == 0)
        lua_pushboolean(L, matrix_is_sparse(check_matrix(L, 1)));
    else
        return object_index(L);
    return 1;
}

static int method_reshape(lua_State *L)
{
    const Matrix *source = check_matrix(L, 1);
    size_t rows = check_position(L, 2, "the row count", MATRIX_MAX_SIDE) + 1;
    size_t cols = check_position(L, 3, "the column count", MATRIX_MAX_SIDE) + 1;
    if (rows * cols != source->rows * source->cols)
        raise_error(L, "a %I x %I matrix cannot become %I x %I, which has another number of values",
                    (lua_Integer)source->rows, (lua_Integer)source->cols, (lua_Integer)rows,
                    (lua_Integer)cols);
    push_derived(L, matrix_to_dense);
    Matrix *result = check_matrix(L, -1);
    result->rows = rows;
    result->cols = cols;
    return 1;
}

/* The parts are copied last of all, since an allocation may run a finalizer that changes the list.
 */
static int native_stack_rows(lua_State *L)
{
    luaL_checktype(L, 1, LUA_TTABLE);
    size_t count = lua_rawlen(L, 1);
    luaL_argcheck(L, count > 0, 1, "the list is empty");
    Matrix *parts = push_scratch(L, count, sizeof *parts);
    Matrix *result = push_empty_matrix(L);
    size_t rows = 0;
    for (size_t p = 0; p < count; p++) {
        lua_rawgeti(L, 1, (lua_Integer)p + 1);
        parts[p] = *check_matrix(L, -1);
        lua_pop(L, 1);
        luaL_argcheck(L, parts[p].cols == parts->cols, 1, "the widths differ");
        rows += parts[p].rows;
    }
    if (rows > MATRIX_MAX_SIDE)
        raise_error(L, "a matrix has at most %I rows", (lua_Integer)MATRIX_MAX_SIDE);
    finish_matrix(L, result, matrix_stack(result, parts, count));
    return 1;
}

static const luaL_Reg METHODS[] = {
    {"get", method_get},           {"set", method_set},
    {"row", method_row},           {"column", method_column},
    {"entries", method_entries},   {"totable", method_totable},
    {"copy", method_copy},         {"dense", method_dense},
    {"compress", method_compress}, {"t", method_t},
    {"take", method_take},         {"map", method_map},
    {"reshape", method_reshape},   {NULL, NULL},
};

static const luaL_Reg METAMETHODS[] = {
    {"__len", meta_len},
    {"__index", meta_index},
    {"__close", object_close_borrowed},
    {NULL, NULL},
};

void open_matrix(lua_State *L)
{
    object_define(L, &MATRIX_TYPE, METHODS, METAMETHODS);
    add_matrix_math(L);
    lua_setfield(L, -2, "matrix_methods");
    lua_pushcfunction(L, native_stack_rows);
    lua_setfield(L, -2, "stack_rows");
}
