#include "bind/fields.h"

#include "base/memory.h"
#include "base/sizes.h"
#include "bind/errors.h"

#include <lauxlib.h>
#include <limits.h>
#include <string.h>

double field_number(lua_State *L, int table, const char *name)
{
    if (lua_getfield(L, table, name) != LUA_TNUMBER)
        raise_error(L, "'%s' must be a number, not %s", name, luaL_typename(L, -1));
    double value = lua_tonumber(L, -1);
    lua_pop(L, 1);
    return value;
}

double field_number_or(lua_State *L, int table, const char *name, double fallback)
{
    return field_flag(L, table, name) ? field_number(L, table, name) : fallback;
}

lua_Integer field_integer(lua_State *L, int table, const char *name)
{
    int whole = 0;
    lua_getfield(L, table, name);
    lua_Integer value = lua_tointegerx(L, -1, &whole);
    if (!whole)
        raise_error(L, "'%s' must be a whole number", name);
    lua_pop(L, 1);
    return value;
}

size_t field_count(lua_State *L, int table, const char *name)
{
    lua_Integer value = field_integer(L, table, name);
    if (value < 0)
        raise_error(L, "'%s' must not be negative", name);
    return (size_t)value;
}

bool field_flag(lua_State *L, int table, const char *name)
{
    lua_getfield(L, table, name);
    bool value = lua_toboolean(L, -1);
    lua_pop(L, 1);
    return value;
}

int field_choice(lua_State *L, int table, const char *name, const char *const choices[])
{
    const char *text = lua_getfield(L, table, name) == LUA_TSTRING ? lua_tostring(L, -1) : "";
    for (int choice = 0; choices[choice]; choice++) {
        if (strcmp(text, choices[choice]) == 0) {
            lua_pop(L, 1);
            return choice;
        }
    }
    raise_error(L, "'%s' cannot be '%s'", name, text);
}

void set_number(lua_State *L, const char *name, double value)
{
    lua_pushnumber(L, value);
    lua_setfield(L, -2, name);
}

void set_integer(lua_State *L, const char *name, lua_Integer value)
{
    lua_pushinteger(L, value);
    lua_setfield(L, -2, name);
}

void set_flag(lua_State *L, const char *name, bool value)
{
    lua_pushboolean(L, value);
    lua_setfield(L, -2, name);
}

void set_string(lua_State *L, const char *name, const char *value)
{
    lua_pushstring(L, value);
    lua_setfield(L, -2, name);
}

size_t check_position(lua_State *L, int index, const char *what, size_t limit)
{
    lua_Integer position = lua_type(L, index) == LUA_TNUMBER ? lua_tointeger(L, index) : 0;
    if (position < 1 || (size_t)position > limit)
        raise_error(L, "%s must be a whole number from 1 to %I, not %s", what, (lua_Integer)limit,
                    lua_isnone(L, index) ? "nil" : luaL_tolstring(L, index, NULL));
    return (size_t)position - 1;
}

void *push_scratch(lua_State *L, size_t count, size_t size)
{
    size_t bytes = size_product(count, size);
    if (bytes > memory_limit())
        check_status(L, STATUS_NO_MEMORY, NULL);
    return lua_newuserdatauv(L, bytes, 0);
}

static size_t check_list(lua_State *L, int index)
{
    if (!lua_istable(L, index))
        raise_error(L, "expected a list of numbers, got %s", luaL_typename(L, index));
    return lua_rawlen(L, index);
}

double *check_numbers(lua_State *L, int index, size_t *count)
{
    index = lua_absindex(L, index);
    *count = check_list(L, index);
    double *values = push_scratch(L, *count, sizeof *values);
    for (size_t i = 0; i < *count; i++) {
        lua_Integer position = (lua_Integer)i + 1;
        if (lua_rawgeti(L, index, position) != LUA_TNUMBER)
            raise_error(L, "item %I must be a number, not %s", position, luaL_typename(L, -1));
        values[i] = lua_tonumber(L, -1);
        lua_pop(L, 1);
    }
    return values;
}

uint32_t *check_row_numbers(lua_State *L, int index, size_t limit, size_t *count)
{
    index = lua_absindex(L, index);
    *count = check_list(L, index);
    uint32_t *rows = push_scratch(L, *count, sizeof *rows);
    for (size_t i = 0; i < *count; i++) {
        lua_Integer position = (lua_Integer)i + 1;
        lua_Integer row = lua_rawgeti(L, index, position) == LUA_TNUMBER ? lua_tointeger(L, -1) : 0;
        if (row < 1 || (size_t)row > limit)
            raise_error(L, "item %I is %s, but must be a whole number from 1 to %I", position,
                        luaL_tolstring(L, -1, NULL), (lua_Integer)limit);
        rows[i] = (uint32_t)(row - 1);
        lua_pop(L, 1);
    }
    return rows;
}

void push_numbers(lua_State *L, const double *values, size_t count)
{
    lua_createtable(L, (int)size_min(count, INT_MAX), 0);
    for (size_t i = 0; i < count; i++) {
        lua_pushnumber(L, values[i]);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
}
