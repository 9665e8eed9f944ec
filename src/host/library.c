#include "host/library.h"

#include "base/sizes.h"
#include "bind/module.h"
#include "host/precompiled.h"
#include "host/terminal.h"

#include <errno.h>
#include <lauxlib.h>
#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Where the two kinds of module are, under a root that lies some folders above the executable. */
typedef struct Layout {
    int levels_up;
    const char *lua;
    const char *native;
} Layout;

static const Layout LAYOUTS[] = {
    {1, "lua", "lib"},
    {2, "share/lua/5.4", "lib/lua/5.4"},
};

/* How mpirun and srun mark the processes that they start. */
static const char *const RANK_VARIABLES[] = {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID"};

static void prepend_path(lua_State *L, const char *field, const char *templates)
{
    lua_getglobal(L, "package");
    lua_getfield(L, -1, field);
    lua_pushfstring(L, "%s;%s", templates, lua_tostring(L, -1));
    lua_setfield(L, -3, field);
    lua_pop(L, 2);
}

static void use_folders(lua_State *L, const char *lua, const char *native)
{
    prepend_path(L, "path", lua_pushfstring(L, "%s/?.lua;%s/?/init.lua", lua, lua));
    prepend_path(L, "cpath", lua_pushfstring(L, "%s/?.so", native));
    precompiled_install(L, lua, lua_pushfstring(L, "%s/cleave/bytecode", native));
}

static const char *push_root(lua_State *L, const char *executable, const Layout *layout)
{
    size_t length = strlen(executable);
    for (int level = 0; level < layout->levels_up; level++) {
        const char *slash = memrchr(executable, '/', length);
        length = slash ? (size_t)(slash - executable) : 0;
    }
    return lua_pushlstring(L, executable, length);
}

static void extend_paths(lua_State *L)
{
    char executable[PATH_MAX] = "";
    if (readlink("/proc/self/exe", executable, sizeof executable - 1) < 0)
        luaL_error(L, "cannot read /proc/self/exe to find the library: %s", strerror(errno));
    for (size_t i = 0; i < COUNT_OF(LAYOUTS); i++) {
        const char *root = push_root(L, executable, &LAYOUTS[i]);
        const char *lua = lua_pushfstring(L, "%s/%s", root, LAYOUTS[i].lua);
        if (access(lua_pushfstring(L, "%s/cleave/init.lua", lua), R_OK) == 0) {
            use_folders(L, lua, lua_pushfstring(L, "%s/%s", root, LAYOUTS[i].native));
            return;
        }
    }
    luaL_error(L,
               "found no library in lua/ or ../share/lua/5.4/ beside %s; make a symbolic link to "
               "the executable instead of a copy, or use `make install`",
               executable);
}

static void preload(lua_State *L, const char *module, lua_CFunction open)
{
    luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
    lua_pushcfunction(L, open);
    lua_setfield(L, -2, module);
    lua_pop(L, 1);
}

static void push_module(lua_State *L, const char *module)
{
    lua_getglobal(L, "require");
    lua_pushstring(L, module);
    lua_call(L, 1, 1);
}

void library_push(lua_State *L, const char *module, const char *field)
{
    push_module(L, module);
    lua_getfield(L, -1, field);
    lua_remove(L, -2);
}

static bool started_by_launcher(void)
{
    for (size_t i = 0; i < COUNT_OF(RANK_VARIABLES); i++)
        if (getenv(RANK_VARIABLES[i]))
            return true;
    return false;
}

void library_open(lua_State *L)
{
    int top = lua_gettop(L);
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    extend_paths(L);
    lua_settop(L, top);
    preload(L, "cleave.native", luaopen_cleave_native);
    preload(L, "cleave.terminal", terminal_open);
    push_module(L, "cleave");
    lua_setglobal(L, "cleave");
    if (started_by_launcher()) {
        library_push(L, "cleave.cluster", "start");
        lua_call(L, 0, 0);
    }
}
