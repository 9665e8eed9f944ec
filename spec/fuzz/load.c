/* All of cleave.load, which adds gzip, the IDX and npy readers and the parsing that Lua does. A
 * refusal must be one of ours, which name the file, and not a slip in the Lua code. */
#include "bind/module.h"
#include "fuzz_text.h"

#include <lauxlib.h>
#include <lualib.h>
#include <sys/mman.h>
#include <unistd.h>

static const char SCRIPT[] =
    "package.path = 'lua/?.lua;lua/?/init.lua'\n"
    "require('cleave.errors').on_notice = function() end\n"
    "local load, path = require('cleave').load, '/proc/self/fd/' .. ...\n"
    "return function()\n"
    "  local loaded, result = pcall(load, path)\n"
    "  assert(loaded or result:find(path, 1, true) or result:find 'not enough memory', result)\n"
    "  return loaded and tostring(result)\n"
    "end";

static lua_State *open_loader(int file)
{
    lua_State *L = luaL_newstate();
    luaL_openlibs(L);
    luaL_requiref(L, "cleave.native", luaopen_cleave_native, false);
    require(luaL_loadstring(L, SCRIPT) == LUA_OK);
    lua_pushinteger(L, file);
    lua_call(L, 1, 1);
    return L;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static lua_State *L;
    static int file;
    if (!L) {
        file = memfd_create("input", 0);
        L = open_loader(file);
    }
    require(ftruncate(file, 0) == 0 && pwrite(file, data, size, 0) == (ssize_t)size);
    lua_pushvalue(L, -1);
    lua_call(L, 0, 0); /* an error is printed, and aborts */
    return 0;
}
