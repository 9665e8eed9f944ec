/* native.formats: archives, the parts of a workbook, and JSON Lines. Each function takes a source.
 */
#include "bind/data/cells_object.h"
#include "bind/data/readers.h"
#include "bind/errors.h"
#include "bind/fields.h"
#include "bind/module.h"
#include "data/readers/json_lines.h"
#include "data/readers/unpack.h"
#include "data/readers/worksheet.h"
#include "data/readers/xml.h"

static void release_archive(void *self) { archive_drop(*(Archive **)self); }

static void release_list(void *self) { list_release(self); }

static void release_names(void *self) { dictionary_release(self); }

static const ObjectType ARCHIVE = {"cleave.Archive", sizeof(Archive *), release_archive};
static const ObjectType BYTES = {"cleave.Bytes", sizeof(List), release_list};
static const ObjectType NAMES = {"cleave.Names", sizeof(Dictionary), release_names};

/* Pushes an object that is released when the function returns. */
static void *push_temporary(lua_State *L, const ObjectType *type)
{
    void *object = object_new(L, type);
    lua_toclose(L, -1);
    return object;
}

/* Gives the archive, and the names of its files with a NUL after each. */
static int native_archive(lua_State *L)
{
    Source *source = hold_self(L, &SOURCE_TYPE);
    List *names = push_temporary(L, &BYTES);
    Archive **archive = object_new(L, &ARCHIVE);
    Error error;
    check_reading(L, archive_hold(archive, source, &error), &error);
    check_reading(L, archive_list(*archive, names, &error), &error);
    lua_pushlstring(L, names->items, names->count);
    return 2;
}

/* (archive, position, name for messages) */
static int method_open(lua_State *L)
{
    size_t position = (size_t)luaL_checkinteger(L, 2) - 1;
    Source *source = push_source(L, luaL_checkstring(L, 3));
    lua_insert(L, 1);
    Error error;
    Archive *archive = *(Archive **)object_check(L, 2, &ARCHIVE);
    check_reading(L, archive_open_member(archive, position, source, &error), &error);
    check_reading(L, source_unpack(source, &error), &error);
    lua_settop(L, 1);
    return 1;
}

static int native_outline(lua_State *L)
{
    Source *source = hold_self(L, &SOURCE_TYPE);
    List *outline = push_temporary(L, &BYTES);
    Error error;
    check_reading(L, xml_outline(source, outline, &error), &error);
    lua_pushlstring(L, outline->items, outline->count);
    return 1;
}

static void push_omission(lua_State *L, Omission omission)
{
    lua_createtable(L, 0, 3);
    set_integer(L, "count", (lua_Integer)omission.count);
    set_integer(L, "row", (lua_Integer)omission.row);
    set_integer(L, "column", (lua_Integer)omission.column);
}

/* (sheet, shared strings, styles, counts from 1904) gives the cells, the errors and the uncomputed.
 */
static int native_worksheet(lua_State *L)
{
    size_t length;
    const char *styles = luaL_checklstring(L, 3, &length);
    Worksheet worksheet = {.styles = {styles, styles + length},
                           .counts_from_1904 = lua_toboolean(L, 4)};
    worksheet.sheet = hold_self(L, &SOURCE_TYPE);
    Cells *cells = push_cells(L);
    worksheet.shared_strings = object_test(L, 2, &SOURCE_TYPE);
    Error error;
    check_reading(L, worksheet_read(&worksheet, cells, &error), &error);
    push_omission(L, worksheet.errors);
    push_omission(L, worksheet.uncomputed);
    return 3;
}

/* Gives the cells, the names of their columns, and the number of lines above them. */
static int native_json_lines(lua_State *L)
{
    Source *source = hold_self(L, &SOURCE_TYPE);
    Dictionary *names = push_temporary(L, &NAMES);
    Cells *cells = push_cells(L);
    size_t first_line = source->line;
    Error error;
    check_reading(L, json_lines_read(source, cells, names, &error), &error);
    push_texts(L, names);
    lua_pushinteger(L, (lua_Integer)first_line - 1);
    return 3;
}

void open_formats(lua_State *L)
{
    static const luaL_Reg METHODS[] = {{"open", method_open}, {NULL, NULL}};
    static const luaL_Reg FUNCTIONS[] = {
        {"archive", native_archive},
        {"outline", native_outline},
        {"worksheet", native_worksheet},
        {"json_lines", native_json_lines},
        {NULL, NULL},
    };
    object_define(L, &ARCHIVE, METHODS, NULL);
    object_define(L, &BYTES, NULL, NULL);
    object_define(L, &NAMES, NULL, NULL);
    lua_pop(L, 3);
    luaL_newlib(L, FUNCTIONS);
    lua_setfield(L, -2, "formats");
}
