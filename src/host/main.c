#include "bind/module.h"

#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Runs one script with `arg`, finding the library in the lua folder beside the executable. */
int main(int argc, char **argv)
{
    char folder[4096] = "";
    if (argc < 2 || readlink("/proc/self/exe", folder, sizeof folder - 1) < 0)
        return 2;
    *strrchr(folder, '/') = '\0';
    lua_State *L = luaL_newstate();
    luaL_openlibs(L);
    luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
    lua_pushcfunction(L, luaopen_cleave_native);
    lua_setfield(L, -2, "cleave.native");
    luaL_loadstring(L, "local dir, script = ...\n"
                       "package.path = dir..'/lua/?.lua;'..dir..'/lua/?/init.lua;'..package.path\n"
                       "arg = { [-1] = dir..'/cleave', [0] = script, select(3, ...) }\n"
                       "cleave = require 'cleave'\n"
                       "assert(xpcall(assert(loadfile(script)), debug.traceback, select(3, ...)))");
    lua_checkstack(L, argc);
    lua_pushstring(L, folder);
    for (int i = 1; i < argc; i++)
        lua_pushstring(L, argv[i]);
    int failed = lua_pcall(L, argc, 0, 0) != LUA_OK;
    if (failed)
        fprintf(stderr, "%s\n", lua_tostring(L, -1));
    lua_close(L);
    return failed;
}
