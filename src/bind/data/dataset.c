/* cleave.Dataset, whose fields Lua supplies, and the loops that build and rearrange its matrix. */
#include "base/sizes.h"
#include "bind/errors.h"
#include "bind/fields.h"
#include "bind/matrix_object.h"
#include "bind/module.h"
#include "bind/plain_row.h"
#include "data/columns.h"

#include <math.h>
#include <string.h>

typedef struct Dataset {
    size_t rows;
} Dataset;

static const ObjectType DATASET = {"cleave.Dataset", sizeof(Dataset), NULL};

static int native_dataset(lua_State *L)
{
    luaL_checktype(L, 1, LUA_TTABLE);
    size_t rows = field_stored(L, 1, "x")->rows;
    *(Dataset *)object_new_with_fields(L, &DATASET, 1) = (Dataset){rows};
    return 1;
}

static int meta_len(lua_State *L)
{
    const Dataset *dataset = object_check(L, 1, &DATASET);
    lua_pushinteger(L, (lua_Integer)dataset->rows);
    return 1;
}

static int meta_newindex(lua_State *L)
{
    raise_error(L, "a dataset cannot be changed; make a new one with cleave.dataset, or with its "
                   "methods, such as set, relabel and filter");
}

static size_t check_side(lua_State *L, int index)
{
    lua_Integer side = luaL_checkinteger(L, index);
    if (side < 0 || (size_t)side > MATRIX_MAX_SIDE)
        raise_error(L, "a matrix has at most %I rows or columns", (lua_Integer)MATRIX_MAX_SIDE);
    return (size_t)side;
}

static int native_zeros(lua_State *L)
{
    push_matrix(L, check_side(L, 1), check_side(L, 2));
    return 1;
}

/* (rows, cols) gives a matrix, or nil and the first row that is not `cols` numbers. */
static int native_read_rows(lua_State *L)
{
    luaL_checktype(L, 1, LUA_TTABLE);
    size_t cols = check_side(L, 2);
    if (has_item_zero(L, 1))
        raise_error(L, "there is a row at index 0, but indices start at 1");
    Matrix *matrix = push_empty_matrix(L);
    finish_matrix(L, matrix, matrix_init_dense(matrix, lua_rawlen(L, 1), cols));
    for (size_t i = 0; i < matrix->rows; i++) {
        lua_rawgeti(L, 1, (lua_Integer)i + 1);
        if (lua_istable(L, -1) && has_item_zero(L, -1))
            raise_error(L, "row %I has a value at index 0, but indices start at 1",
                        (lua_Integer)i + 1);
        if (!read_number_list(L, -1, matrix->values + i * cols, cols)) {
            lua_pushnil(L);
            lua_pushinteger(L, (lua_Integer)i + 1);
            return 2;
        }
        lua_pop(L, 1);
    }
    return 1;
}

/* (ends, columns, values, cols): row i has the entries after ends[i - 1], up to ends[i]. */
static int native_read_entries(lua_State *L)
{
    size_t rows, entries, value_count;
    size_t cols = check_side(L, 4);
    const double *ends = check_numbers(L, 1, &rows);
    const uint32_t *columns = check_row_numbers(L, 2, cols, &entries);
    const double *values = check_numbers(L, 3, &value_count);
    luaL_argcheck(L, value_count == entries, 3, "one value for each column");
    Matrix *matrix = push_empty_matrix(L);
    check_status(L, matrix_init_sparse(matrix, rows, cols, entries), NULL);
    for (size_t i = 0, k = 0; i < rows; i++) {
        for (; k < entries && (double)k < ends[i]; k++) {
            luaL_argcheck(L, k == matrix->row_start[i] || columns[k - 1] < columns[k], 2,
                          "columns must ascend");
            matrix->columns[k] = columns[k];
            matrix->values[k] = values[k];
        }
        matrix->row_start[i + 1] = k;
    }
    finish_matrix(L, matrix, STATUS_OK);
    return 1;
}

static int native_select_columns(lua_State *L)
{
    size_t count;
    const StoredMatrix *source = check_stored(L, 1);
    const uint32_t *columns = check_row_numbers(L, 2, source->cols, &count);
    StoredMatrix *result = push_empty_stored(L);
    finish_stored(L, result, columns_select(result, source, columns, count));
    return 1;
}

static int native_join_columns(lua_State *L)
{
    const Matrix *left = check_matrix(L, 1);
    const Matrix *right = check_matrix(L, 2);
    Matrix *result = push_empty_matrix(L);
    luaL_argcheck(L, left->rows == right->rows, 2, "the row counts differ");
    if (left->cols + right->cols > MATRIX_MAX_SIDE)
        raise_error(L, "a matrix has at most %I columns", (lua_Integer)MATRIX_MAX_SIDE);
    finish_matrix(L, result, columns_join(result, left, right));
    return 1;
}

static int native_shift_columns(lua_State *L)
{
    const Matrix *source = check_matrix(L, 1);
    ptrdiff_t shift = luaL_checkinteger(L, 2);
    size_t cols = check_side(L, 3);
    Matrix *result = push_empty_matrix(L);
    finish_matrix(L, result, columns_shift(result, source, shift, cols));
    return 1;
}

static size_t check_column(lua_State *L, int index, size_t cols)
{
    lua_Integer column = luaL_checkinteger(L, index);
    luaL_argcheck(L, column >= 1 && (size_t)column <= cols, index, "no such column");
    return (size_t)column - 1;
}

static int native_replace_column(lua_State *L)
{
    const Matrix *source = check_matrix(L, 1);
    size_t column = check_column(L, 2, source->cols);
    const Matrix *values = check_matrix(L, 3);
    luaL_argcheck(L, !matrix_is_sparse(values) && values->rows == source->rows && values->cols == 1,
                  3, "must be a dense column");
    Matrix *result = push_empty_matrix(L);
    finish_matrix(L, result, columns_replace(result, source, column, values->values));
    return 1;
}

static int native_recode_column(lua_State *L)
{
    size_t count;
    const double *values = check_numbers(L, 3, &count);
    object_check_unpinned(L, 1, &MATRIX_TYPE);
    Matrix *matrix = check_matrix(L, 1);
    columns_recode(matrix, check_column(L, 2, matrix->cols), values, count);
    return 0;
}

static int native_count_codes(lua_State *L)
{
    size_t count = check_side(L, 3);
    size_t *uses = memset(push_scratch(L, count, sizeof *uses), 0, count * sizeof *uses);
    const StoredMatrix *matrix = check_stored(L, 1);
    columns_count_codes(matrix, check_column(L, 2, matrix->cols), uses, count);
    lua_createtable(L, (int)count, 0);
    for (size_t k = 0; k < count; k++) {
        lua_pushinteger(L, (lua_Integer)uses[k]);
        lua_rawseti(L, -2, (lua_Integer)k + 1);
    }
    return 1;
}

/* The very NaN that Lua's 0/0 gives, since a journal knows a dataset by its bits. */
static double missing_value(lua_State *L)
{
    lua_pushnumber(L, 0);
    lua_pushnumber(L, 0);
    lua_arith(L, LUA_OPDIV);
    double missing = lua_tonumber(L, -1);
    lua_pop(L, 1);
    return missing;
}

/* Copies a list whose items are all nil or numbers that a double holds and prints in full. */
static bool copy_plain_numbers(lua_State *L, Matrix *column, double missing)
{
    for (size_t i = 0; i < column->rows; i++) {
        int type = lua_geti(L, 1, (lua_Integer)i + 1);
        double value = type == LUA_TNUMBER ? lua_tonumber(L, -1) : missing;
        bool long_integer = fabs(value) >= 1e15 && lua_isinteger(L, -1);
        lua_pop(L, 1);
        if ((type != LUA_TNUMBER && type != LUA_TNIL) || long_integer)
            return false;
        column->values[i] = value;
    }
    return true;
}

/* (cells, count, as_codes) gives a column of the numbers; or else, or if asked, a column of codes
 * and the distinct cells that they stand for, in order of first appearance. Nil and NaN become NaN.
 */
static int native_code_cells(lua_State *L)
{
    enum { COLUMN = 3, DISTINCT, CODE_OF, CELL };
    luaL_checktype(L, 1, LUA_TTABLE);
    bool as_codes = lua_toboolean(L, 3);
    lua_settop(L, 2);
    Matrix *column = push_matrix(L, check_side(L, 2), 1);
    double missing = missing_value(L);
    if (!as_codes && copy_plain_numbers(L, column, missing))
        return 1;
    lua_newtable(L);
    lua_newtable(L);
    /* Labels are mostly a few texts, each at one address, which is quicker to find than a key. */
    struct {
        const void *address;
        double code;
    } known[61] = {0};
    lua_Integer codes = 0;
    for (size_t i = 0; i < column->rows; i++, lua_settop(L, CODE_OF)) {
        int type = lua_geti(L, 1, (lua_Integer)i + 1);
        const void *address = lua_topointer(L, CELL);
        size_t slot = (uintptr_t)address % COUNT_OF(known);
        if (address && known[slot].address == address) {
            column->values[i] = known[slot].code;
        } else if (type == LUA_TNIL || !lua_rawequal(L, CELL, CELL)) {
            column->values[i] = missing;
        } else if (lua_pushvalue(L, CELL), lua_rawget(L, CODE_OF) != LUA_TNIL) {
            column->values[i] = lua_tonumber(L, -1);
        } else {
            known[slot].address = address;
            known[slot].code = column->values[i] = (double)++codes;
            lua_pushvalue(L, CELL);
            lua_rawseti(L, DISTINCT, codes);
            lua_pushvalue(L, CELL);
            lua_pushinteger(L, codes);
            lua_rawset(L, CODE_OF);
        }
    }
    lua_settop(L, DISTINCT);
    return 2;
}

static int native_find_nonfinite(lua_State *L)
{
    size_t row, column;
    if (!columns_find_nonfinite(check_stored(L, 1), &row, &column))
        return 0;
    lua_pushinteger(L, (lua_Integer)row + 1);
    lua_pushinteger(L, (lua_Integer)column + 1);
    return 2;
}

static const luaL_Reg METAMETHODS[] = {
    {"__len", meta_len},
    {"__newindex", meta_newindex},
    {NULL, NULL},
};

static const luaL_Reg FUNCTIONS[] = {
    {"dataset", native_dataset},
    {"zeros", native_zeros},
    {"read_rows", native_read_rows},
    {"read_entries", native_read_entries},
    {"select_columns", native_select_columns},
    {"join_columns", native_join_columns},
    {"shift_columns", native_shift_columns},
    {"replace_column", native_replace_column},
    {"recode_column", native_recode_column},
    {"count_codes", native_count_codes},
    {"code_cells", native_code_cells},
    {"find_nonfinite", native_find_nonfinite},
    {NULL, NULL},
};

void open_dataset(lua_State *L)
{
    object_define(L, &DATASET, NULL, METAMETHODS);
    lua_setfield(L, -2, "dataset_methods");
    luaL_setfuncs(L, FUNCTIONS, 0);
}
