/* An open data file, and the readers that need no more than its bytes: LIBSVM rows and arrays. */
#include "bind/data/readers.h"

#include "base/sizes.h"
#include "bind/errors.h"
#include "bind/fields.h"
#include "bind/matrix_object.h"
#include "bind/module.h"
#include "data/readers/array.h"
#include "data/readers/charset.h"
#include "data/readers/libsvm.h"
#include "data/readers/unpack.h"

#include <string.h>

static void release_source(void *self) { source_close(self); }

static void release_libsvm(void *self) { libsvm_release(self); }

const ObjectType SOURCE_TYPE = {"cleave.Source", sizeof(Source), release_source};
static const ObjectType LIBSVM_ROWS = {"cleave.LibsvmRows", sizeof(LibsvmRows), release_libsvm};

void *hold_self(lua_State *L, const ObjectType *type)
{
    void *self = object_check_unpinned(L, 1, type);
    object_pin(L, 1, 1);
    lua_toclose(L, -1);
    return self;
}

void check_reading(lua_State *L, Status status, const Error *error)
{
    if (status != STATUS_INVALID) {
        check_status(L, status, NULL);
        return;
    }
    lua_getfield(L, 1, "name");
    bool placed = strncmp(error->message, "line ", strlen("line ")) == 0;
    raise_error(L, "%s%s %s", luaL_tolstring(L, -1, NULL), placed ? "," : ":", error->message);
}

static size_t check_size(lua_State *L, int index)
{
    lua_Integer size = luaL_checkinteger(L, index);
    luaL_argcheck(L, size >= 0, index, "must not be negative");
    return (size_t)size;
}

Text check_text(lua_State *L, Source *source)
{
    Text text;
    Error error;
    check_reading(L, source_text(source, check_size(L, 2), &text, &error), &error);
    return text;
}

void push_moved_matrix(lua_State *L, Matrix *matrix)
{
    Matrix *moved = push_empty_matrix(L);
    *moved = *matrix;
    *matrix = (Matrix){0};
    finish_matrix(L, moved, STATUS_OK);
}

Source *push_source(lua_State *L, const char *name)
{
    lua_createtable(L, 0, 1);
    set_string(L, "name", name);
    Source *source = object_new_with_fields(L, &SOURCE_TYPE, -1);
    lua_remove(L, -2);
    return source;
}

static int native_open_source(lua_State *L)
{
    size_t length;
    const char *path = luaL_checklstring(L, 1, &length);
    if (strlen(path) != length)
        raise_error(L, "a path cannot hold a NUL byte");
    Source *source = push_source(L, strcmp(path, "-") == 0 ? "standard input" : path);
    lua_insert(L, 1);
    Error error;
    check_reading(L, source_open(source, path, &error), &error);
    check_reading(L, source_unpack(source, &error), &error);
    lua_settop(L, 1);
    return 1;
}

static int method_decode(lua_State *L)
{
    const char *encoding = luaL_checkstring(L, 2);
    Error error;
    check_reading(L, source_decode(hold_self(L, &SOURCE_TYPE), encoding, &error), &error);
    return 0;
}

static int method_set_live(lua_State *L)
{
    bool live = lua_toboolean(L, 2);
    ((Source *)hold_self(L, &SOURCE_TYPE))->live = live;
    return 0;
}

static int method_is_plain_file(lua_State *L)
{
    lua_pushboolean(L, ((Source *)hold_self(L, &SOURCE_TYPE))->file_bytes > 0);
    return 1;
}

static int method_length(lua_State *L)
{
    Source *source = hold_self(L, &SOURCE_TYPE);
    Error error;
    if (source->file_bytes == 0)
        check_reading(L, source_fill(source, SIZE_MAX, &error), &error);
    lua_pushinteger(L, (lua_Integer)size_max(source->file_bytes, source->bytes_read));
    return 1;
}

static int method_peek(lua_State *L)
{
    size_t size = check_size(L, 2);
    Source *source = hold_self(L, &SOURCE_TYPE);
    Error error;
    check_reading(L, source_fill(source, size, &error), &error);
    lua_pushlstring(L, source->bytes, size_min(size, source->size));
    return 1;
}

static int method_skip(lua_State *L)
{
    size_t size = check_size(L, 2);
    Source *source = hold_self(L, &SOURCE_TYPE);
    source_consume(source, size_min(size, source->size));
    return 0;
}

static int method_line(lua_State *L)
{
    Source *source = hold_self(L, &SOURCE_TYPE);
    Text text;
    Error error;
    check_reading(L, source_text(source, 1, &text, &error), &error);
    if (text.begin == text.end)
        return 0;
    Span line = text_next_line(&text);
    lua_pushlstring(L, line.begin, span_length(line));
    lua_pushinteger(L, (lua_Integer)source->line);
    source_advance(source, text);
    return 2;
}

void set_number_list(lua_State *L, const char *name, const List *numbers)
{
    push_numbers(L, numbers->items, numbers->count);
    lua_setfield(L, -2, name);
}

void push_texts(lua_State *L, const Dictionary *texts)
{
    lua_newtable(L);
    for (size_t code = 1; code <= texts->words.count; code++) {
        Span text = dictionary_text(texts, code);
        lua_pushlstring(L, text.begin, span_length(text));
        lua_rawseti(L, -2, (lua_Integer)code);
    }
}

void set_text_list(lua_State *L, const char *name, const Dictionary *texts)
{
    push_texts(L, texts);
    lua_setfield(L, -2, name);
}

static int method_libsvm(lua_State *L)
{
    Source *source = hold_self(L, &SOURCE_TYPE);
    Text text = check_text(L, source);
    LibsvmRows *rows = object_new(L, &LIBSVM_ROWS);
    lua_toclose(L, -1);
    Error error;
    check_reading(L, libsvm_read(&text, rows, &error), &error);
    source_advance(source, text);
    lua_newtable(L);
    push_moved_matrix(L, &rows->x);
    lua_setfield(L, -2, "x");
    set_integer(L, "first_index", (lua_Integer)rows->first_index);
    set_integer(L, "repeating", (lua_Integer)rows->repeating);
    if (rows->labelled > 0)
        set_number_list(L, "labels", &rows->labels);
    if (rows->queried > 0 && rows->queried == rows->queries.count)
        set_number_list(L, "queries", &rows->queries);
    return 1;
}

static int method_array(lua_State *L)
{
    static const char *const KINDS[] = {"unsigned", "signed", "float", NULL};
    luaL_checktype(L, 2, LUA_TTABLE);
    ArrayLayout layout = {
        .rows = field_count(L, 2, "rows"),
        .cols = field_count(L, 2, "cols"),
        .kind = (ItemKind)field_choice(L, 2, "kind", KINDS),
        .item_bytes = field_count(L, 2, "item_bytes"),
        .big_endian = field_flag(L, 2, "big_endian"),
        .by_column = field_flag(L, 2, "by_column"),
        .divisor = field_number_or(L, 2, "divisor", 1),
    };
    Source *source = hold_self(L, &SOURCE_TYPE);
    Error error;
    StoredMatrix *matrix = push_empty_stored(L);
    check_reading(L, array_read(matrix, &layout, source, &error), &error);
    finish_stored(L, matrix, STATUS_OK);
    return 1;
}

static const luaL_Reg METHODS[] = {
    {"peek", method_peek},
    {"skip", method_skip},
    {"line", method_line},
    {"libsvm", method_libsvm},
    {"array", method_array},
    {"decode", method_decode},
    {"length", method_length},
    {"set_live", method_set_live},
    {"is_plain_file", method_is_plain_file},
    {NULL, NULL},
};

void open_readers(lua_State *L)
{
    object_define(L, &SOURCE_TYPE, METHODS, NULL);
    object_define(L, &LIBSVM_ROWS, NULL, NULL);
    lua_pop(L, 2);
    set_integer(L, "max_table_columns", MAX_TABLE_COLUMNS);
    lua_pushcfunction(L, native_open_source);
    lua_setfield(L, -2, "open_source");
}
