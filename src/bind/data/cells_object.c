#include "bind/data/cells_object.h"

#include "bind/data/readers.h"
#include "bind/errors.h"
#include "bind/fields.h"
#include "bind/module.h"

static void release_cells(void *self) { cells_release(self); }

static const ObjectType CELLS = {"cleave.Cells", sizeof(Cells), release_cells};

Cells *push_cells(lua_State *L) { return object_new(L, &CELLS); }

static int method_columns(lua_State *L)
{
    const Cells *cells = hold_self(L, &CELLS);
    const ColumnUse *uses = cells->uses.items;
    lua_createtable(L, (int)cells->uses.count, 0);
    for (size_t j = 0; j < cells->uses.count; j++) {
        lua_createtable(L, 0, 2);
        set_integer(L, "filled", (lua_Integer)uses[j].filled);
        set_integer(L, "closing", (lua_Integer)uses[j].closing);
        lua_rawseti(L, -2, (lua_Integer)j + 1);
    }
    return 1;
}

/* (cells, columns, header, fields, lines above the cells) gives a source with those fields. */
static int method_serve(lua_State *L)
{
    size_t count, length;
    const char *header = luaL_checklstring(L, 3, &length);
    luaL_checktype(L, 4, LUA_TTABLE);
    size_t lines_above = (size_t)luaL_checkinteger(L, 5);
    Cells *cells = hold_self(L, &CELLS);
    const uint32_t *columns = check_row_numbers(L, 2, MAX_TABLE_COLUMNS, &count);
    Source *source = object_new_with_fields(L, &SOURCE_TYPE, 4);
    check_status(L, cells_serve(cells, columns, count, (Span){header, header + length}, source),
                 NULL);
    source->line += lines_above;
    return 1;
}

void open_cells(lua_State *L)
{
    static const luaL_Reg METHODS[] = {
        {"columns", method_columns}, {"serve", method_serve}, {NULL, NULL}};
    object_define(L, &CELLS, METHODS, NULL);
    lua_pop(L, 1);
}
