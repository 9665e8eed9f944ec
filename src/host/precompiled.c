#include "host/precompiled.h"

#include <lauxlib.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>

enum { SOURCE_PREFIX = 1, BYTECODE_FOLDER };

/* After the searcher of package.preload. */
enum { SEARCHER_POSITION = 2 };

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool is_up_to_date(const char *bytecode_path, const char *source_path)
{
    struct stat bytecode, source;
    if (stat(bytecode_path, &bytecode) != 0 || stat(source_path, &source) != 0)
        return false;
    if (bytecode.st_mtim.tv_sec != source.st_mtim.tv_sec)
        return bytecode.st_mtim.tv_sec > source.st_mtim.tv_sec;
    return bytecode.st_mtim.tv_nsec >= source.st_mtim.tv_nsec;
}

/* Gives the loader and the source's path, or nothing, which leaves the module to Lua's searchers.
 */
static int search(lua_State *L)
{
    const char *module = luaL_checkstring(L, 1);
    const char *folder = lua_tostring(L, lua_upvalueindex(BYTECODE_FOLDER));
    const char *path = lua_pushfstring(L, "%s/%s.luac", folder, module);
    if (!starts_with(module, "cleave") || luaL_loadfilex(L, path, "b") != LUA_OK)
        return 0;
    lua_Debug chunk;
    lua_pushvalue(L, -1);
    lua_getinfo(L, ">S", &chunk);
    if (!starts_with(chunk.source, lua_tostring(L, lua_upvalueindex(SOURCE_PREFIX))))
        return 0;
    const char *source_path = lua_pushstring(L, chunk.source + 1);
    return is_up_to_date(path, source_path) ? 2 : 0;
}

void precompiled_install(lua_State *L, const char *source_folder, const char *bytecode_folder)
{
    lua_getglobal(L, "package");
    lua_getfield(L, -1, "searchers");
    for (lua_Integer i = luaL_len(L, -1); i >= SEARCHER_POSITION; i--) {
        lua_rawgeti(L, -1, i);
        lua_rawseti(L, -2, i + 1);
    }
    lua_pushfstring(L, "@%s/", source_folder);
    lua_pushstring(L, bytecode_folder);
    lua_pushcclosure(L, search, 2);
    lua_rawseti(L, -2, SEARCHER_POSITION);
    lua_pop(L, 2);
}
