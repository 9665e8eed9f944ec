/* What the targets that go through cleave.load share. A refusal must be one of ours, which name the
 * file, and not a slip in the Lua code. */
#ifndef CLEAVE_SPEC_FUZZ_LOAD_H
#define CLEAVE_SPEC_FUZZ_LOAD_H

#include "bind/module.h"
#include "fuzz_text.h"

#include <lauxlib.h>
#include <lualib.h>
#include <sys/mman.h>

/* `wrapper` names the function of spec/fuzz/loading.lua that makes a file of the input. */
static inline int load_input(const char *wrapper, const uint8_t *data, size_t size)
{
    static lua_State *L;
    if (!L) {
        L = luaL_newstate();
        luaL_openlibs(L);
        luaL_requiref(L, "cleave.native", luaopen_cleave_native, false);
        require(luaL_loadfile(L, "spec/fuzz/loading.lua") == LUA_OK);
        lua_pushinteger(L, memfd_create("input", 0));
        lua_pushstring(L, wrapper);
        lua_call(L, 2, 1);
    }
    lua_pushvalue(L, -1);
    lua_pushlstring(L, (const char *)data, size);
    lua_call(L, 1, 0); /* an error is printed, and aborts */
    return 0;
}

#endif
