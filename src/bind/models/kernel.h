/* The built-in kernels, as Lua names them. */
#ifndef CLEAVE_BIND_KERNEL_H
#define CLEAVE_BIND_KERNEL_H

#include "data/stored.h"
#include "simd/gram.h"

#include <lua.h>

/* Reads `kernel`, `gamma`, `degree` and `coef0` from a table. */
Kernel check_kernel(lua_State *L, int table);

/* The matrix that a kernel reads. A precomputed one is widened, since it is read in place. */
const StoredMatrix *check_kernel_rows(lua_State *L, int index, KernelKind kind);

#endif
