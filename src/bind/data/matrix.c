/* The methods that read, copy and rearrange a cleave.Matrix. Lua adds those that have no loop. */
#include "base/interrupt.h"
#include "base/memory.h"
#include "base/sizes.h"
#include "bind/data/matrix_math.h"
#include "bind/errors.h"
#include "bind/fields.h"
#include "bind/matrix_object.h"
#include "bind/module.h"
#include "data/compact.h"
#include "data/rearrange.h"

#include <string.h>

static const char *const STORAGES[] = {
    [STORAGE_DOUBLES] = "doubles", [STORAGE_FLOATS] = "floats", [STORAGE_BYTES] = "bytes", NULL};

/* Lua would take the memory row by row, until the system killed the process. */
static void check_table_fits(lua_State *L, size_t rows, size_t cols)
{
    enum { BYTES_PER_VALUE = 16, VALUES_PER_HEADER = 5 };
    if (size_product(rows, cols + VALUES_PER_HEADER) > memory_limit() / BYTES_PER_VALUE)
        check_status(L, STATUS_NO_MEMORY, NULL);
}

static void push_row(lua_State *L, const StoredMatrix *matrix, size_t i)
{
    if (!stored_is_sparse(matrix)) {
        lua_createtable(L, (int)matrix->cols, 0);
        for (size_t j = 0; j < matrix->cols; j++) {
            lua_pushnumber(L, stored_value(matrix, i, j));
            lua_rawseti(L, -2, (lua_Integer)j + 1);
        }
        return;
    }
    check_table_fits(L, 2, matrix->cols);
    double *values = push_scratch(L, matrix->cols, sizeof *values);
    Row row = matrix_row(stored_doubles(matrix), i);
    memset(values, 0, matrix->cols * sizeof *values);
    for (size_t k = 0; k < row.count; k++)
        values[row_column(row, k)] = row.values[k];
    push_numbers(L, values, matrix->cols);
    lua_remove(L, -2);
}

static int method_get(lua_State *L)
{
    const StoredMatrix *matrix = check_stored(L, 1);
    size_t i = check_position(L, 2, "the row", matrix->rows);
    size_t j = check_position(L, 3, "the column", matrix->cols);
    lua_pushnumber(L, stored_value(matrix, i, j));
    return 1;
}

static void set_sparse(lua_State *L, Matrix *matrix, size_t i, size_t j, double value)
{
    Row row = matrix_row(matrix, i);
    size_t k = row_find(row, j);
    if (k < row.count)
        matrix->values[matrix->row_start[i] + k] = value;
    else if (value != 0)
        raise_error(L, "a sparse matrix cannot gain an entry; set it in the copy from m:dense()");
}

static int method_set(lua_State *L)
{
    StoredMatrix *matrix = object_check_unpinned(L, 1, &MATRIX_TYPE);
    size_t i = check_position(L, 2, "the row", matrix->rows);
    size_t j = check_position(L, 3, "the column", matrix->cols);
    if (lua_type(L, 4) != LUA_TNUMBER)
        raise_error(L, "a matrix holds numbers, not %s", luaL_typename(L, 4));
    if (stored_is_sparse(matrix))
        set_sparse(L, &matrix->doubles, i, j, lua_tonumber(L, 4));
    else
        check_status(L, stored_set(matrix, i * matrix->cols + j, lua_tonumber(L, 4)), NULL);
    lua_settop(L, 1);
    return 1;
}

static int method_row(lua_State *L)
{
    const StoredMatrix *matrix = check_stored(L, 1);
    push_row(L, matrix, check_position(L, 2, "the row", matrix->rows));
    return 1;
}

static int method_column(lua_State *L)
{
    const StoredMatrix *matrix = check_stored(L, 1);
    size_t j = check_position(L, 2, "the column", matrix->cols);
    lua_createtable(L, (int)matrix->rows, 0);
    for (size_t i = 0; i < matrix->rows; i++) {
        lua_pushnumber(L, stored_value(matrix, i, j));
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    return 1;
}

static int method_entries(lua_State *L)
{
    const StoredMatrix *matrix = check_stored(L, 1);
    size_t i = check_position(L, 2, "the row", matrix->rows);
    double *buffer = push_scratch(L, stored_row_room(matrix), sizeof *buffer);
    lua_newtable(L);
    lua_newtable(L);
    Row row = stored_row(check_stored(L, 1), i, buffer);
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
    const StoredMatrix *matrix = check_stored(L, 1);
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

static int method_copy(lua_State *L)
{
    const StoredMatrix *source = check_stored(L, 1);
    StoredMatrix *result = push_empty_stored(L);
    finish_stored(L, result, stored_copy(result, source));
    return 1;
}

static int method_dense(lua_State *L)
{
    return stored_is_sparse(check_stored(L, 1)) ? push_derived(L, matrix_to_dense) : method_copy(L);
}

static int method_compress(lua_State *L) { return push_derived(L, matrix_to_sparse); }

static int method_t(lua_State *L) { return push_derived(L, matrix_transpose); }

static int method_take(lua_State *L)
{
    size_t count;
    const StoredMatrix *source = check_stored(L, 1);
    const uint32_t *rows = check_row_numbers(L, 2, source->rows, &count);
    StoredMatrix *result = push_empty_stored(L);
    finish_stored(L, result, stored_take(result, source, rows, count));
    return 1;
}

/* Works on a copy that only this call can reach, so the callback may do as it likes. */
static int method_map(lua_State *L)
{
    check_stored(L, 1);
    if (!lua_isfunction(L, 2))
        raise_error(L, "matrix:map takes a function of one number, not %s", luaL_typename(L, 2));
    method_dense(L);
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
    lua_pushinteger(L, (lua_Integer)check_stored(L, 1)->rows);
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
        lua_pushinteger(L, (lua_Integer)check_stored(L, 1)->cols);
    else if (strcmp(key, "sparse") == 0)
        lua_pushboolean(L, stored_is_sparse(check_stored(L, 1)));
    else if (strcmp(key, "storage") == 0)
        lua_pushstring(L, STORAGES[check_stored(L, 1)->storage]);
    else
        return object_index(L);
    return 1;
}

static int method_reshape(lua_State *L)
{
    const StoredMatrix *source = check_stored(L, 1);
    size_t rows = check_position(L, 2, "the row count", MATRIX_MAX_SIDE) + 1;
    size_t cols = check_position(L, 3, "the column count", MATRIX_MAX_SIDE) + 1;
    if (rows * cols != source->rows * source->cols)
        raise_error(L, "a %I x %I matrix cannot become %I x %I, which has another number of values",
                    (lua_Integer)source->rows, (lua_Integer)source->cols, (lua_Integer)rows,
                    (lua_Integer)cols);
    method_dense(L);
    StoredMatrix *result = check_stored(L, -1);
    result->rows = rows;
    result->cols = cols;
    return 1;
}

/* Parts are stacked in compact storage if one of them is compact, and all their values fit. */
static Status stack_rows(StoredMatrix *result, const StoredMatrix *parts, size_t count)
{
    bool compact = false, sparse = false;
    for (size_t p = 0; p < count; p++) {
        compact |= stored_is_compact(&parts[p]);
        sparse |= stored_is_sparse(&parts[p]);
    }
    Status status =
        compact && !sparse ? compact_rows(result, parts, count, STORAGE_BYTES) : STATUS_OK;
    if (status != STATUS_OK || stored_is_compact(result))
        return status;
    return matrix_stack(&result->doubles, parts, count);
}

/* The parts are copied last of all, since an allocation may run a finalizer that changes the list.
 */
static int native_stack_rows(lua_State *L)
{
    luaL_checktype(L, 1, LUA_TTABLE);
    size_t count = lua_rawlen(L, 1);
    luaL_argcheck(L, count > 0, 1, "the list is empty");
    StoredMatrix *parts = push_scratch(L, count, sizeof *parts);
    StoredMatrix *result = push_empty_stored(L);
    size_t rows = 0;
    for (size_t p = 0; p < count; p++) {
        lua_rawgeti(L, 1, (lua_Integer)p + 1);
        parts[p] = *check_stored(L, -1);
        lua_pop(L, 1);
        luaL_argcheck(L, parts[p].cols == parts->cols, 1, "the widths differ");
        rows += parts[p].rows;
    }
    if (rows > MATRIX_MAX_SIDE)
        raise_error(L, "a matrix has at most %I rows", (lua_Integer)MATRIX_MAX_SIDE);
    finish_stored(L, result, stack_rows(result, parts, count));
    return 1;
}

/* (matrix, [smallest]) changes the storage in place, if a compact one holds every value. */
static int native_compact(lua_State *L)
{
    Storage smallest = (Storage)luaL_checkoption(L, 2, "bytes", STORAGES);
    lua_settop(L, 1);
    StoredMatrix *other = push_empty_stored(L);
    StoredMatrix *matrix = object_check_unpinned(L, 1, &MATRIX_TYPE);
    if (!stored_is_sparse(matrix))
        check_status(L, compact_rows(other, matrix, 1, smallest), NULL);
    if (stored_is_compact(other)) {
        stored_release(matrix);
        *matrix = *other;
        *other = (StoredMatrix){0};
    }
    lua_settop(L, 1);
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
    lua_pushcfunction(L, native_compact);
    lua_setfield(L, -2, "compact");
}
