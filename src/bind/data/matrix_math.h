/* The operators of cleave.Matrix, and its methods that compute. */
#ifndef CLEAVE_BIND_DATA_MATRIX_MATH_H
#define CLEAVE_BIND_DATA_MATRIX_MATH_H

#include <lua.h>

/* Adds them to the table of methods on top of the stack, and to the type's metatable. */
void add_matrix_math(lua_State *L);

#endif
