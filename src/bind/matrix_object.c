#include "bind/matrix_object.h"

#include "bind/errors.h"

static void release(void *self) { stored_release(self); }

const ObjectType MATRIX_TYPE = {"cleave.Matrix", sizeof(StoredMatrix), release};

static Matrix *widened(lua_State *L, StoredMatrix *matrix)
{
    check_status(L, stored_widen(matrix), NULL);
    return &matrix->doubles;
}

StoredMatrix *check_stored(lua_State *L, int index) { return object_check(L, index, &MATRIX_TYPE); }

Matrix *check_matrix(lua_State *L, int index) { return widened(L, check_stored(L, index)); }

static StoredMatrix *field_stored_or_null(lua_State *L, int table, const char *name)
{
    bool absent = lua_getfield(L, table, name) == LUA_TNIL;
    StoredMatrix *matrix = object_test(L, -1, &MATRIX_TYPE);
    if (!absent && !matrix)
        raise_error(L, "'%s' must be a matrix, not %s", name, luaL_typename(L, -1));
    lua_pop(L, 1);
    return matrix;
}

StoredMatrix *field_stored(lua_State *L, int table, const char *name)
{
    StoredMatrix *matrix = field_stored_or_null(L, table, name);
    if (!matrix)
        raise_error(L, "the matrix '%s' is missing", name);
    return matrix;
}

Matrix *field_matrix_or_null(lua_State *L, int table, const char *name)
{
    StoredMatrix *matrix = field_stored_or_null(L, table, name);
    return matrix ? widened(L, matrix) : NULL;
}

Matrix *field_matrix(lua_State *L, int table, const char *name)
{
    return widened(L, field_stored(L, table, name));
}

StoredMatrix *push_empty_stored(lua_State *L) { return object_new(L, &MATRIX_TYPE); }

Matrix *push_empty_matrix(lua_State *L) { return &push_empty_stored(L)->doubles; }

void finish_stored(lua_State *L, const StoredMatrix *matrix, Status status)
{
    check_status(L, status, NULL);
    object_report_bytes(L, stored_bytes(matrix));
}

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
