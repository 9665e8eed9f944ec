#include "host/precompiled.h"

#include <fcntl.h>
#include <lauxlib.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SOURCE_PREFIX = 1, BYTECODE_FOLDER };

/* After the searcher of package.preload. */
enum { SEARCHER_POSITION = 2 };

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

typedef struct Bytecode {
    int file;
    char buffer[1 << 15];
} Bytecode;

static const char *read_bytecode(lua_State *L, void *context, size_t *size)
{
    (void)L;
    Bytecode *bytecode = context;
    ssize_t count = read(bytecode->file, bytecode->buffer, sizeof bytecode->buffer);
    *size = count > 0 ? (size_t)count : 0;
    return bytecode->buffer;
}

/* luaL_loadfile would open a binary file twice, and take three times as many system calls. */
static bool load_bytecode(lua_State *L, const char *path, struct timespec *made)
{
    Bytecode bytecode;
    bytecode.file = open(path, O_RDONLY | O_CLOEXEC);
    if (bytecode.file < 0)
        return false;
    struct stat status;
    bool loaded = fstat(bytecode.file, &status) == 0 &&
                  lua_load(L, read_bytecode, &bytecode, path, "b") == LUA_OK;
    close(bytecode.file);
    if (loaded)
        *made = status.st_mtim;
    return loaded;
}

static bool is_unchanged_since(const char *path, struct timespec time)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    if (status.st_mtim.tv_sec != time.tv_sec)
        return status.st_mtim.tv_sec < time.tv_sec;
    return status.st_mtim.tv_nsec <= time.tv_nsec;
}

/* Gives the loader and the source's path, or nothing, which leaves the module to Lua's searchers.
 */
static int search(lua_State *L)
{
    const char *module = luaL_checkstring(L, 1);
    const char *folder = lua_tostring(L, lua_upvalueindex(BYTECODE_FOLDER));
    const char *path = lua_pushfstring(L, "%s/%s.luac", folder, module);
    struct timespec made;
    if (!starts_with(module, "cleave") || !load_bytecode(L, path, &made))
        return 0;
    lua_Debug chunk;
    lua_pushvalue(L, -1);
    lua_getinfo(L, ">S", &chunk);
    if (!starts_with(chunk.source, lua_tostring(L, lua_upvalueindex(SOURCE_PREFIX))))
        return 0;
    const char *source_path = lua_pushstring(L, chunk.source + 1);
    return is_unchanged_since(source_path, made) ? 2 : 0;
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
