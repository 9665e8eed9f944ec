#include "bind/matrix_object.h"

#include "bind/errors.h"

static void release(void *self) { matrix_release(self); }

const ObjectType MATRIX_TYPE = {"cleave.Matrix", sizeof(Matrix), release};

Matrix *check_matrix(lua_State *L, int index) { return object_check(L, index, &MATRIX_TYPE); }

Matrix *field_matrix_or_null(lua_State *L, int table, const char *name)
{
    bool absent = lua_getfield(L, table, name) == LUA_TNIL;
    Matrix *matrix = object_test(L, -1, &MATRIX_TYPE);
    if (!absent && !matrix)
        raise_error(L, "'%s' must be a matrix, not %s", name, luaL_typename(L, -1));
    lua_pop(L, 1);
    return matrix;
}

Matrix *field_matrix(lua_State *L, int table, const char *name)
{
    Matrix *matrix = field_matrix_or_null(L, table, name);
    if (!matrix)
        raise_error(L, "the matrix '%s' is missing", name);
    return matrix;
}

Matrix *push_empty_matrix(lua_State *L) { return object_new(L, &MATRIX_TYPE); }

void finish_matrix(lua_State *L, const Matrix *matrix, Status status)
{
    check_status(L, status, NULL);
    object_report_bytes(L, matrix_bytes(matrix));
}

Matrix *push_matrix(lua_State *L, size_t rows, size_t cols)
{
    Matrix *matrix = push_empty_matrix(L);
    finish_matrix(L, matrix, matrix_init_zeros(matrix, rows, cols));
    return matrix;
}

void push_matrix_copy(lua_State *L, const Matrix *source)
{
    Matrix *copy = push_empty_matrix(L);
    finish_matrix(L, copy, matrix_take(copy, source, NULL, source->rows));
}
