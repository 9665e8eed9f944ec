#include "bind/data/frame.h"

#include "bind/errors.h"
#include "bind/fields.h"
#include "bind/matrix_object.h"
#include "bind/module.h"

/* Pushes the spans of the list of texts on top of the stack. */
static Categories push_categories(lua_State *L)
{
    size_t count = lua_rawlen(L, -1);
    Span *texts = push_scratch(L, count, sizeof *texts);
    for (size_t k = 0; k < count; k++) {
        if (lua_rawgeti(L, -2, (lua_Integer)k + 1) != LUA_TSTRING)
            raise_error(L, "a category must be a text, not %s", luaL_typename(L, -1));
        size_t length;
        const char *text = lua_tolstring(L, -1, &length);
        texts[k] = (Span){text, text + length};
        lua_pop(L, 1);
    }
    return (Categories){texts, count};
}

Frame hold_frame(lua_State *L, int index)
{
    index = lua_absindex(L, index);
    luaL_checktype(L, index, LUA_TTABLE);
    luaL_checkstack(L, LUA_MINSTACK, "too many tables");
    lua_getfield(L, index, "x");
    lua_getfield(L, index, "y");
    object_pin(L, lua_gettop(L) - 1, 2);
    lua_toclose(L, -1);
    Frame frame = {.x = check_stored(L, -3), .y = check_stored(L, -2)};
    luaL_argcheck(L, frame.x->rows == frame.y->rows, index, "the row counts differ");
    Categories *categories = push_scratch(L, frame_width(&frame), sizeof *categories);
    lua_newtable(L); /* keeps the spans alive */
    int spans = lua_gettop(L);
    luaL_argcheck(L, lua_getfield(L, index, "categories") == LUA_TTABLE, index,
                  "has no categories");
    for (size_t j = 0; j < frame_width(&frame); j++) {
        categories[j] = (Categories){0};
        if (lua_rawgeti(L, spans + 1, (lua_Integer)j + 1) == LUA_TTABLE) {
            categories[j] = push_categories(L);
            lua_rawseti(L, spans, (lua_Integer)j + 1);
        }
        lua_pop(L, 1);
    }
    frame.categories = categories;
    return frame;
}

/* (frame, separator, put) hands `put` the rows as text, a block at a time. */
static int native_write_delimited(lua_State *L)
{
    enum { BLOCK_BYTES = 1 << 16 };
    char separator = luaL_checkstring(L, 2)[0];
    Frame frame = hold_frame(L, 1);
    char *block = push_scratch(L, BLOCK_BYTES + frame_row_bytes(&frame), 1), *out = block;
    for (size_t i = 0; i < frame.x->rows; i++) {
        out = frame_write_row(out, &frame, i, separator);
        if (out - block >= BLOCK_BYTES || i + 1 == frame.x->rows) {
            lua_pushvalue(L, 3);
            lua_pushlstring(L, block, (size_t)(out - block));
            lua_call(L, 1, 0);
            out = block;
        }
    }
    return 0;
}

void open_frame(lua_State *L)
{
    lua_pushcfunction(L, native_write_delimited);
    lua_setfield(L, -2, "write_delimited");
}
