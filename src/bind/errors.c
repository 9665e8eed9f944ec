#include "bind/errors.h"

#include "base/interrupt.h"

#include <lauxlib.h>
#include <stdarg.h>
#include <stdbool.h>
#include <string.h>

#define LIBRARY_PREFIX "cleave.library_prefix"

/* Finding a frame costs its depth, so a runaway recursion must not be searched to the end. */
enum { MAX_LIBRARY_DEPTH = 400 };

/* Pushes "file:line: " of the innermost Lua frame outside the library, or "". */
static void push_user_position(lua_State *L)
{
    lua_getfield(L, LUA_REGISTRYINDEX, LIBRARY_PREFIX);
    size_t length = 0;
    const char *prefix = lua_tolstring(L, -1, &length);
    lua_pop(L, 1);
    lua_Debug frame;
    for (int level = 0; level < MAX_LIBRARY_DEPTH && lua_getstack(L, level, &frame); level++) {
        lua_getinfo(L, "Sl", &frame);
        bool in_library = prefix && strncmp(frame.source, prefix, length) == 0;
        if (frame.currentline > 0 && !in_library) {
            lua_pushfstring(L, "%s:%d: ", frame.short_src, frame.currentline);
            return;
        }
    }
    lua_pushliteral(L, "");
}

void raise_error(lua_State *L, const char *format, ...)
{
    luaL_checkstack(L, 4, NULL);
    push_user_position(L);
    va_list arguments;
    va_start(arguments, format);
    lua_pushvfstring(L, format, arguments);
    va_end(arguments);
    lua_concat(L, 2);
    lua_error(L);
    __builtin_unreachable();
}

void raise_interrupt(lua_State *L)
{
    interrupt_take();
    raise_error(L, "interrupted!");
}

void check_status(lua_State *L, Status status, const Error *error)
{
    switch (status) {
    case STATUS_OK:
        return;
    case STATUS_NO_MEMORY:
        raise_error(L, "not enough memory for this job; use fewer rows or columns, or a smaller "
                       "model");
    case STATUS_INTERRUPTED:
        raise_interrupt(L);
    case STATUS_INVALID:
        raise_error(L, "%s", error ? error->message : "invalid input");
    }
}

static int native_user_position(lua_State *L)
{
    push_user_position(L);
    return 1;
}

static int native_set_library_prefix(lua_State *L)
{
    luaL_checkstring(L, 1);
    lua_settop(L, 1);
    lua_setfield(L, LUA_REGISTRYINDEX, LIBRARY_PREFIX);
    return 0;
}

static const luaL_Reg FUNCTIONS[] = {
    {"user_position", native_user_position},
    {"set_library_prefix", native_set_library_prefix},
    {NULL, NULL},
};

void open_errors(lua_State *L) { luaL_setfuncs(L, FUNCTIONS, 0); }
