/* cleave.Network as userdata. Lua adds its layers one by one and then finishes it, after which its
 * shape is fixed. */
#ifndef CLEAVE_BIND_MODELS_NETWORK_OBJECT_H
#define CLEAVE_BIND_MODELS_NETWORK_OBJECT_H

#include "bind/errors.h"
#include "bind/object.h"
#include "models/network/network.h"

/* The finished network that is the first argument. */
Network *check_network(lua_State *L);

static inline void check_agreement(lua_State *L, bool agrees)
{
    if (!agrees)
        raise_error(L, "the values do not match the shape of the network");
}

/* The values of a dense matrix of this shape. */
double *check_dense(lua_State *L, int index, size_t rows, size_t cols);

/* Defines the type, and pushes a table of the functions that build, read and write a network. */
void push_network_functions(lua_State *L);

#endif
