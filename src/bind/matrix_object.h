/* A matrix as Lua userdata, for the bindings that take or give one.
 *
 * The userdata is a StoredMatrix. Asking for it as a Matrix widens it to doubles, in place and for
 * good, so that a loop over many calls pays for that once. */
#ifndef CLEAVE_BIND_MATRIX_OBJECT_H
#define CLEAVE_BIND_MATRIX_OBJECT_H

#include "bind/object.h"
#include "data/stored.h"

extern const ObjectType MATRIX_TYPE;

Matrix *check_matrix(lua_State *L, int index);
StoredMatrix *check_stored(lua_State *L, int index);

/* The matrix in a table's field, which keeps it alive. The second gives NULL for nil. */
Matrix *field_matrix(lua_State *L, int table, const char *name);
Matrix *field_matrix_or_null(lua_State *L, int table, const char *name);
StoredMatrix *field_stored(lua_State *L, int table, const char *name);

/* Pushes an empty matrix for the core to fill; then pass the core's status to finish_matrix(). */
Matrix *push_empty_matrix(lua_State *L);
void finish_matrix(lua_State *L, const Matrix *matrix, Status status);
StoredMatrix *push_empty_stored(lua_State *L);
void finish_stored(lua_State *L, const StoredMatrix *matrix, Status status);

/* Pushes a dense matrix of zeros. */
Matrix *push_matrix(lua_State *L, size_t rows, size_t cols);

void push_matrix_copy(lua_State *L, const Matrix *source);

#endif
