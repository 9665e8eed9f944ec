/* The built-in kernels, as Lua names them. */
#ifndef CLEAVE_BIND_KERNEL_H
#define CLEAVE_BIND_KERNEL_H

#include "simd/gram.h"

#include <lua.h>

/* Reads `kernel`, `gamma`, `degree` and `coef0` from a table. */
Kernel check_kernel(lua_State *L, int table);

#endif
