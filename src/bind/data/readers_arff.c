/* ARFF: the values in a header's lines, and the rows after it. */
#include "base/memory.h"
#include "bind/data/readers.h"
#include "bind/errors.h"
#include "bind/fields.h"
#include "bind/module.h"
#include "data/readers/arff.h"

static void release_rows(void *self) { arff_release(self); }

static void release_list(void *self) { list_release(self); }

static const ObjectType ARFF_ROWS = {"cleave.ArffRows", sizeof(ArffRows), release_rows};
static const ObjectType SCRATCH = {"cleave.ArffScratch", sizeof(List), release_list};

/* Gives up to `most` values and the text after them, or nothing if a quote is not closed. */
static int native_arff_values(lua_State *L)
{
    size_t length;
    const char *text = luaL_checklstring(L, 1, &length), *stops = luaL_checkstring(L, 2);
    lua_Integer most = luaL_checkinteger(L, 3);
    List *scratch = object_new(L, &SCRATCH);
    lua_toclose(L, -1);
    lua_newtable(L);
    Span rest = span_trim((Span){text, text + length});
    for (lua_Integer count = 1; count <= most && rest.begin < rest.end && *rest.begin != '}';
         count++) {
        Span value;
        Status status = arff_next_value(&rest, stops, scratch, &value);
        if (status == STATUS_INVALID)
            return 0;
        check_status(L, status, NULL);
        lua_pushlstring(L, value.begin, span_length(value));
        lua_rawseti(L, -2, count);
        rest = span_trim(rest);
    }
    lua_pushlstring(L, rest.begin, span_length(rest));
    return 2;
}

/* Reads the attribute on top of the stack. */
static void check_attribute(lua_State *L, Attribute *attribute)
{
    static const char *const KINDS[] = {"numeric", "nominal", "string", NULL};
    attribute->kind = (AttributeKind)field_choice(L, -1, "kind", KINDS);
    size_t count = lua_getfield(L, -1, "values") == LUA_TTABLE ? lua_rawlen(L, -1) : 0;
    for (size_t code = 1; code <= count; code++) {
        size_t length;
        lua_rawgeti(L, -1, (lua_Integer)code);
        const char *text = luaL_checklstring(L, -1, &length);
        if (!dictionary_add(&attribute->values, (Span){text, text + length}))
            check_status(L, STATUS_NO_MEMORY, NULL);
        lua_pop(L, 1);
    }
    lua_pop(L, 1);
}

static ArffRows *push_rows(lua_State *L, int attributes)
{
    ArffRows *rows = object_new(L, &ARFF_ROWS);
    lua_toclose(L, -1);
    rows->count = lua_rawlen(L, attributes);
    luaL_argcheck(L, rows->count >= 1 && rows->count <= MAX_TABLE_COLUMNS, attributes,
                  "out of range");
    rows->attributes = memory_zeroed(rows->count, sizeof *rows->attributes);
    check_status(L, rows->attributes ? STATUS_OK : STATUS_NO_MEMORY, NULL);
    for (size_t j = 0; rows->attributes && j < rows->count; j++) {
        lua_rawgeti(L, attributes, (lua_Integer)j + 1);
        check_attribute(L, &rows->attributes[j]);
        lua_pop(L, 1);
    }
    return rows;
}

static int method_arff(lua_State *L)
{
    luaL_checktype(L, 3, LUA_TTABLE);
    Source *source = hold_self(L, &SOURCE_TYPE);
    ArffRows *rows = push_rows(L, 3);
    Text text = check_text(L, source);
    Error error;
    check_reading(L, arff_read(&text, rows, &error), &error);
    source_advance(source, text);
    lua_newtable(L);
    push_moved_matrix(L, &rows->x);
    lua_setfield(L, -2, "x");
    if (rows->weighted)
        set_number_list(L, "weights", &rows->weights);
    for (size_t j = 0; j < rows->count; j++) {
        if (rows->attributes[j].kind == ATTRIBUTE_NUMERIC)
            continue;
        lua_createtable(L, 0, 1);
        set_text_list(L, "categories", &rows->attributes[j].values);
        lua_rawseti(L, -2, (lua_Integer)j + 1);
    }
    return 1;
}

void open_arff_reader(lua_State *L)
{
    object_define(L, &ARFF_ROWS, NULL, NULL);
    object_define(L, &SCRATCH, NULL, NULL);
    object_define(L, &SOURCE_TYPE, NULL, NULL);
    lua_pushcfunction(L, method_arff);
    lua_setfield(L, -2, "arff");
    lua_pop(L, 3);
    lua_pushcfunction(L, native_arff_values);
    lua_setfield(L, -2, "arff_values");
}
