/* Matrices of hyperplanes, as models/linear/planes.h lays them out, for the linear bindings. */
#ifndef CLEAVE_BIND_PLANES_H
#define CLEAVE_BIND_PLANES_H

#include "data/matrix.h"

#include <lua.h>

/* Raises unless the value is a dense, finite matrix with at least one plane. */
Matrix *check_planes(lua_State *L, int index);

/* Pushes the planes' values at the rows of the matrix in slot `rows`. */
void push_plane_values(lua_State *L, const Matrix *planes, int rows);

#endif
