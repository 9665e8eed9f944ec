/* Lists and matrices as the little-endian bytes of a model file's tensors, and back. */
#include "base/interrupt.h"
#include "base/sizes.h"
#include "bind/errors.h"
#include "bind/fields.h"
#include "bind/matrix_object.h"
#include "bind/module.h"

#include <string.h>
#include <zlib.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && sizeof(size_t) == sizeof(int64_t),
               "tensors are copied as they lie in memory");

enum { WORD = 8 };

static int native_crc32(lua_State *L)
{
    enum { BLOCK = 1 << 24 };
    size_t length;
    uLong so_far = (uLong)luaL_checkinteger(L, 1);
    const char *text = luaL_checklstring(L, 2, &length);
    length = size_min(length, (size_t)luaL_checkinteger(L, 3));
    for (size_t done = 0; done < length; done += BLOCK) {
        if (interrupt_pending())
            raise_interrupt(L);
        so_far = crc32_z(so_far, (const Bytef *)text + done, size_min(BLOCK, length - done));
    }
    lua_pushinteger(L, (lua_Integer)so_far);
    return 1;
}

/* Gives nothing unless the items are all integers or all floats. */
static int pack_list(lua_State *L)
{
    luaL_checktype(L, 1, LUA_TTABLE);
    size_t count = lua_rawlen(L, 1);
    lua_rawgeti(L, 1, 1);
    int integers = lua_isinteger(L, -1);
    luaL_Buffer buffer;
    luaL_buffinit(L, &buffer);
    for (size_t i = 0; i < count; i++) {
        if (lua_rawgeti(L, 1, (lua_Integer)i + 1) != LUA_TNUMBER ||
            lua_isinteger(L, -1) != integers)
            return 0;
        int64_t integer = integers ? lua_tointeger(L, -1) : 0;
        double number = lua_tonumber(L, -1);
        lua_pop(L, 1);
        luaL_addlstring(&buffer, integers ? (const char *)&integer : (const char *)&number, WORD);
    }
    luaL_pushresult(&buffer);
    lua_pushstring(L, integers ? "I64" : "F64");
    return 2;
}

/* The values are written as doubles, whatever their storage. */
static int pack_matrix(lua_State *L)
{
    size_t entries = stored_entries(check_stored(L, 1));
    if (stored_is_compact(check_stored(L, 1))) {
        double *values = push_scratch(L, entries, sizeof *values);
        stored_read(check_stored(L, 1), 0, entries, values);
        lua_pushlstring(L, (const char *)values, entries * sizeof *values);
        return 1;
    }
    const Matrix *matrix = check_matrix(L, 1);
    lua_pushlstring(L, (const char *)matrix->values, entries * sizeof *matrix->values);
    if (!matrix_is_sparse(matrix))
        return 1;
    lua_pushlstring(L, (const char *)matrix->columns, entries * sizeof *matrix->columns);
    lua_pushlstring(L, (const char *)matrix->row_start, (matrix->rows + 1) * WORD);
    return 3;
}

/* The first `count` items of the cleave.Tensor at `index`, which keeps them alive. */
static const char *tensor_items(lua_State *L, int index, size_t count, size_t size)
{
    size_t length = 0;
    size_t offset = field_count(L, index, "offset");
    bool text = lua_getfield(L, index, "bytes") == LUA_TSTRING;
    const char *bytes = text ? lua_tolstring(L, -1, &length) : NULL;
    lua_pop(L, 1);
    if (!bytes || offset > length || size_product(count, size) > length - offset)
        raise_error(L, "it is damaged: a tensor lies outside the file");
    return bytes + offset;
}

static size_t check_size(lua_State *L, int index, size_t limit)
{
    size_t size = (size_t)luaL_checkinteger(L, index);
    if (size > limit)
        raise_error(L, "it is damaged: a size is negative or above %I", (lua_Integer)limit);
    return size;
}

static int unpack_list(lua_State *L)
{
    size_t count = check_size(L, 2, MATRIX_MAX_SIDE);
    bool integers = lua_toboolean(L, 3);
    const char *item = tensor_items(L, 1, count, WORD);
    lua_createtable(L, (int)count, 0);
    for (size_t i = 0; i < count; i++, item += WORD) {
        union {
            int64_t integer;
            double number;
        } value;
        memcpy(&value, item, WORD);
        if (integers)
            lua_pushinteger(L, value.integer);
        else
            lua_pushnumber(L, value.number);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    return 1;
}

static int unpack_dense(lua_State *L)
{
    size_t rows = check_size(L, 1, MATRIX_MAX_SIDE);
    size_t cols = check_size(L, 2, MATRIX_MAX_SIDE);
    const char *values = tensor_items(L, 3, rows * cols, WORD);
    Matrix *matrix = push_empty_matrix(L);
    finish_matrix(L, matrix, matrix_init_dense(matrix, rows, cols));
    memcpy(matrix->values, values, rows * cols * WORD);
    return 1;
}

static bool is_well_formed(const Matrix *matrix, size_t entries)
{
    if (matrix->row_start[0] != 0 || matrix->row_start[matrix->rows] != entries)
        return false;
    for (size_t i = 0; i < matrix->rows; i++) {
        if (matrix->row_start[i] > matrix->row_start[i + 1] || matrix->row_start[i + 1] > entries)
            return false;
        Row row = matrix_row(matrix, i);
        for (size_t k = 0; k < row.count; k++)
            if (row.columns[k] >= matrix->cols || (k > 0 && row.columns[k] <= row.columns[k - 1]))
                return false;
    }
    return true;
}

static int unpack_sparse(lua_State *L)
{
    size_t rows = check_size(L, 1, MATRIX_MAX_SIDE);
    size_t cols = check_size(L, 2, MATRIX_MAX_SIDE);
    size_t entries = check_size(L, 3, INT64_MAX);
    const char *values = tensor_items(L, 4, entries, WORD);
    const char *columns = tensor_items(L, 5, entries, sizeof(uint32_t));
    const char *row_start = tensor_items(L, 6, rows + 1, WORD);
    Matrix *matrix = push_empty_matrix(L);
    check_status(L, matrix_init_sparse(matrix, rows, cols, entries), NULL);
    memcpy(matrix->values, values, entries * WORD);
    memcpy(matrix->columns, columns, entries * sizeof(uint32_t));
    memcpy(matrix->row_start, row_start, (rows + 1) * WORD);
    if (!is_well_formed(matrix, entries))
        raise_error(L, "it is damaged: a sparse matrix has indices out of order or range");
    finish_matrix(L, matrix, STATUS_OK);
    return 1;
}

static const luaL_Reg FUNCTIONS[] = {
    {"crc32", native_crc32},
    {"pack_list", pack_list},
    {"pack_matrix", pack_matrix},
    {"unpack_list", unpack_list},
    {"unpack_dense", unpack_dense},
    {"unpack_sparse", unpack_sparse},
    {NULL, NULL},
};

void open_storage(lua_State *L) { luaL_setfuncs(L, FUNCTIONS, 0); }
