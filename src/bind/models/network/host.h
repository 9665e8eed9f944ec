/* Lets a network call layers, activations and losses that are written in Lua. */
#ifndef CLEAVE_BIND_MODELS_NETWORK_HOST_H
#define CLEAVE_BIND_MODELS_NETWORK_HOST_H

#include "bind/models/training.h"
#include "models/network/node.h"

typedef struct LuaHost {
    RunLink link;
    unsigned long float_mode; /* Lua's own, which training changes */
} LuaHost;

/* The cleave.NetworkHost table at `index` serves as the link's run table. Pushes one slot. */
Host host_open(lua_State *L, int index, LuaHost *host);

/* For work with no use for a partial result: raises Lua's error, or else that of the status. */
void host_check(LuaHost *host, Status status);

#endif
