/* Facts about the process: version, instruction set, threads, clock, memory and terminal. */
#include "base/clock.h"
#include "base/memory.h"
#include "base/threads.h"
#include "base/version.h"
#include "bind/fields.h"
#include "bind/module.h"
#include "simd/isa.h"

#include <lauxlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

static int native_threads(lua_State *L)
{
    if (!lua_isnoneornil(L, 1)) {
        lua_Integer count = luaL_checkinteger(L, 1);
        luaL_argcheck(L, count >= 1 && count <= MAX_THREADS, 1, "out of range");
        threads_set_count((int)count);
    }
    lua_pushinteger(L, threads_count());
    return 1;
}

static int native_parallel_seconds(lua_State *L)
{
    lua_pushnumber(L, pool_seconds());
    return 1;
}

static int native_clock(lua_State *L)
{
    lua_pushnumber(L, clock_seconds());
    return 1;
}

static int native_cpu_quota(lua_State *L)
{
    lua_pushnumber(L, cpu_quota());
    return 1;
}

static int native_memory_limit(lua_State *L)
{
    lua_pushinteger(L, (lua_Integer)memory_limit());
    return 1;
}

static int native_memory_budget(lua_State *L)
{
    lua_pushinteger(L, (lua_Integer)memory_budget());
    return 1;
}

static int native_share_memory(lua_State *L)
{
    lua_Integer processes = luaL_checkinteger(L, 1);
    luaL_argcheck(L, processes >= 1, 1, "out of range");
    lua_pushinteger(L, (lua_Integer)memory_share_among((size_t)processes));
    return 1;
}

static int native_terminal_size(lua_State *L)
{
    static const char *const STREAMS[] = {"stdin", "stdout", "stderr", NULL};
    int descriptor = luaL_checkoption(L, 1, NULL, STREAMS);
    if (!isatty(descriptor))
        return 0;
    struct winsize size = {0};
    ioctl(descriptor, TIOCGWINSZ, &size);
    lua_pushinteger(L, size.ws_col ? size.ws_col : 80);
    lua_pushinteger(L, size.ws_row ? size.ws_row : 24);
    return 2;
}

#ifdef CLEAVE_FAULT_INJECTION
static int native_fail_allocation(lua_State *L)
{
    lua_pushinteger(L, memory_fail_at((long)luaL_checkinteger(L, 1)));
    return 1;
}
#endif

static const luaL_Reg FUNCTIONS[] = {
    {"threads", native_threads},
    {"parallel_seconds", native_parallel_seconds},
    {"clock", native_clock},
    {"cpu_quota", native_cpu_quota},
    {"memory_limit", native_memory_limit},
    {"memory_budget", native_memory_budget},
    {"share_memory", native_share_memory},
    {"terminal_size", native_terminal_size},
#ifdef CLEAVE_FAULT_INJECTION
    {"fail_allocation", native_fail_allocation},
#endif
    {NULL, NULL},
};

void open_runtime(lua_State *L)
{
    luaL_setfuncs(L, FUNCTIONS, 0);
    set_string(L, "version", CLEAVE_VERSION);
    set_string(L, "isa", isa_name(isa_active()));
    set_integer(L, "max_threads", MAX_THREADS);
}
