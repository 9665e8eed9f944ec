#include "bind/plain_row.h"

#include <lauxlib.h>
#include <math.h>

bool has_item_zero(lua_State *L, int index)
{
    bool found = lua_rawgeti(L, index, 0) != LUA_TNIL;
    lua_pop(L, 1);
    return found;
}

bool read_number_list(lua_State *L, int index, double *values, size_t count)
{
    if (!lua_istable(L, index) || lua_rawlen(L, index) != count)
        return false;
    for (size_t j = 0; j < count; j++) {
        bool is_number = lua_rawgeti(L, index, (lua_Integer)j + 1) == LUA_TNUMBER;
        values[j] = lua_tonumber(L, -1);
        lua_pop(L, 1);
        if (!is_number)
            return false;
    }
    return true;
}

bool read_plain_row(lua_State *L, int index, PlainRow *row)
{
    size_t count = (size_t)luaL_checkinteger(L, index + 1);
    if (count == 0 || count > PLAIN_ROW_MAX || !read_number_list(L, index, row->values, count) ||
        has_item_zero(L, index))
        return false;
    if (lua_getmetatable(L, index)) {
        lua_pop(L, 1);
        return false;
    }
    for (size_t j = 0; j < count; j++)
        if (!isfinite(row->values[j]))
            return false;
    row->x = stored_view(&(Matrix){.rows = 1, .cols = count, .values = row->values});
    return true;
}
