/* Delimited text: samples of records for detection, and the passes over a table's rows. */
#include "base/memory.h"
#include "base/sizes.h"
#include "bind/data/readers.h"
#include "bind/errors.h"
#include "bind/fields.h"
#include "data/readers/number.h"
#include "data/readers/table.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

typedef struct OwnedTable {
    Table table;
    char *block; /* holds the table's text */
} OwnedTable;

typedef struct Plan {
    ColumnReading *columns;
    size_t count;
} Plan;

static void release_splitter(void *self) { splitter_release(self); }

static void release_table(void *self)
{
    OwnedTable *owned = self;
    table_release(&owned->table);
    free(owned->block);
}

static void release_plan(void *self)
{
    Plan *plan = self;
    for (size_t k = 0; k < plan->count; k++)
        dictionary_release(&plan->columns[k].categories);
    free(plan->columns);
}

static const ObjectType SPLITTER = {"cleave.Splitter", sizeof(Splitter), release_splitter};
static const ObjectType TABLE = {"cleave.Table", sizeof(OwnedTable), release_table};
static const ObjectType PLAN = {"cleave.Plan", sizeof(Plan), release_plan};

static char check_separator(lua_State *L, int index)
{
    char separator = luaL_checkstring(L, index)[0];
    luaL_argcheck(L, !strchr("\"\r\n", separator), index, "not a separator");
    return separator;
}

static void push_record(lua_State *L, const Splitter *splitter, size_t line, size_t next_line)
{
    const Span *cells = splitter->cells.items;
    lua_createtable(L, (int)splitter->cells.count, 2);
    for (size_t j = 0; j < splitter->cells.count; j++) {
        lua_pushlstring(L, cells[j].begin, span_length(cells[j]));
        lua_rawseti(L, -2, (lua_Integer)j + 1);
    }
    set_integer(L, "line", (lua_Integer)line);
    set_integer(L, "next_line", (lua_Integer)next_line);
}

/* A fault only ends the sample, since the separator may be the wrong one. */
static int method_records(lua_State *L)
{
    char separator = check_separator(L, 3);
    lua_Integer most = luaL_checkinteger(L, 4), count = 0;
    Text text = check_text(L, hold_self(L, &SOURCE_TYPE));
    Splitter *splitter = object_new(L, &SPLITTER);
    lua_toclose(L, -1);
    splitter->separator = separator;
    lua_newtable(L);
    Status status = STATUS_OK;
    Error error;
    while (count < most && text.begin < text.end) {
        size_t line = text.line;
        status = splitter_split(splitter, &text, &error);
        if (status != STATUS_OK || splitter->kind == RECORD_UNFINISHED)
            break;
        if (splitter->kind == RECORD_FILLED) {
            push_record(L, splitter, line, text.line);
            lua_rawseti(L, -2, ++count);
        }
    }
    if (status == STATUS_INVALID)
        set_string(L, "fault", error.message);
    else
        check_status(L, status, NULL);
    set_flag(L, "complete", text.last || count == most || status != STATUS_OK);
    return 1;
}

static int method_table(lua_State *L)
{
    char separator = check_separator(L, 3);
    lua_Integer width = luaL_checkinteger(L, 4), features = luaL_checkinteger(L, 5);
    luaL_argcheck(L, width >= 1 && width <= MAX_TABLE_COLUMNS, 4, "out of range");
    luaL_argcheck(L, features >= 0 && features <= MAX_TABLE_COLUMNS, 5, "out of range");
    Source *source = hold_self(L, &SOURCE_TYPE);
    Text text = check_text(L, source);
    lua_getiuservalue(L, 1, 1); /* the same fields, for the file's name */
    OwnedTable *owned = object_new_with_fields(L, &TABLE, -1);
    owned->table = (Table){.splitter.separator = separator, .width = (size_t)width};
    Error error;
    check_reading(L, table_find_rows(&owned->table, &text, (size_t)features, &error), &error);
    bool stuck = text.begin == source->bytes && !text.last;
    check_status(L, source_hand_over(source, text, &owned->block), NULL);
    lua_pushboolean(L, stuck);
    return 2;
}

static size_t check_destination(lua_State *L, const Table *table, lua_Integer to)
{
    if (to < 0 || (size_t)to > table->x.cols)
        raise_error(L, "the table has no feature %I", to);
    return (size_t)to;
}

static size_t check_origin(lua_State *L, const Table *table, lua_Integer from)
{
    if (from < 1 || (size_t)from > table->width)
        raise_error(L, "the table has no column %I", from);
    return (size_t)from - 1;
}

static Plan *push_plan(lua_State *L, int index, const Table *table)
{
    Plan *plan = object_new(L, &PLAN);
    lua_toclose(L, -1);
    size_t count = lua_rawlen(L, index);
    plan->columns = memory_zeroed(count, sizeof *plan->columns);
    check_status(L, plan->columns ? STATUS_OK : STATUS_NO_MEMORY, NULL);
    for (; plan->columns && plan->count < count; plan->count++) {
        lua_rawgeti(L, index, (lua_Integer)plan->count + 1);
        plan->columns[plan->count] = (ColumnReading){
            .from = check_origin(L, table, field_integer(L, -1, "from")),
            .to = check_destination(L, table, field_integer(L, -1, "to")),
            .as_text = field_flag(L, -1, "text"),
            .decimal = field_flag(L, -1, "comma") ? ',' : '.',
            .grouped = field_flag(L, -1, "grouped"),
        };
        ColumnReading *column = &plan->columns[plan->count];
        lua_getfield(L, -1, "unit");
        strncpy(column->unit, luaL_optstring(L, -1, ""), sizeof column->unit - 1);
        lua_pop(L, 2);
    }
    return plan;
}

/* The marks are copied to the stack, which keeps them alive whatever becomes of the list. */
static MissingMarks push_marks(lua_State *L, int index)
{
    size_t count = lua_rawlen(L, index);
    luaL_checkstack(L, (int)size_min(count, LUAI_MAXSTACK) + LUA_MINSTACK,
                    "too many missing marks");
    const char **texts = push_scratch(L, count, sizeof *texts);
    double *numbers = push_scratch(L, count, sizeof *numbers);
    MissingMarks marks = {.texts = texts, .numbers = numbers, .text_count = count};
    for (size_t i = 0; i < count; i++) {
        lua_rawgeti(L, index, (lua_Integer)i + 1);
        texts[i] = luaL_checkstring(L, -1);
        Span text = {texts[i], texts[i] + strlen(texts[i])};
        marks.number_count += number_parse(text, '.', &numbers[marks.number_count]);
    }
    return marks;
}

static void push_findings(lua_State *L, const ColumnReading *column)
{
    lua_createtable(L, 0, 4);
    if (!column->as_text) {
        set_integer(L, "numbers", (lua_Integer)column->tally.numbers);
        set_integer(L, "texts", (lua_Integer)column->tally.texts);
        set_integer(L, "line", (lua_Integer)column->tally.line);
        set_string(L, "first_text", column->tally.first_text.text);
        return;
    }
    set_text_list(L, "categories", &column->categories);
    lua_newtable(L);
    for (size_t code = 1; code <= column->categories.words.count; code++) {
        lua_pushinteger(L, (lua_Integer)dictionary_uses(&column->categories, code));
        lua_rawseti(L, -2, (lua_Integer)code);
    }
    lua_setfield(L, -2, "uses");
}

static Table *hold_table(lua_State *L) { return &((OwnedTable *)hold_self(L, &TABLE))->table; }

static int method_read(lua_State *L)
{
    luaL_checktype(L, 2, LUA_TTABLE);
    luaL_checktype(L, 3, LUA_TTABLE);
    Table *table = hold_table(L);
    Plan *plan = push_plan(L, 2, table);
    MissingMarks marks = push_marks(L, 3);
    Error error;
    check_reading(L, table_read(table, plan->columns, plan->count, &marks, &error), &error);
    lua_newtable(L);
    for (size_t k = 0; k < plan->count; k++) {
        push_findings(L, &plan->columns[k]);
        lua_rawseti(L, -2, (lua_Integer)k + 1);
    }
    return 1;
}

static int method_recode(lua_State *L)
{
    lua_settop(L, 3);
    Table *table = hold_table(L);
    size_t column = check_destination(L, table, luaL_checkinteger(L, 2)), count;
    const double *codes = check_numbers(L, 3, &count);
    table_recode(table, column, codes, count);
    return 0;
}

static int method_finish(lua_State *L)
{
    Table *table = hold_table(L);
    table->starts.count = 0;
    push_moved_matrix(L, &table->x);
    push_numbers(L, table->y.values, table->y.rows);
    return 2;
}

static int native_is_number(lua_State *L)
{
    size_t length;
    const char *text = luaL_checklstring(L, 1, &length);
    char decimal = luaL_checkstring(L, 2)[0] == ',' ? ',' : '.';
    double value;
    lua_pushboolean(L, number_parse_grouped((Span){text, text + length}, decimal, &value));
    return 1;
}

/* Unicode's NFKC_Casefold, written straight into memory that the collector owns. */
static int native_compatibility_fold(lua_State *L)
{
    const utf8proc_option_t options =
        UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE;
    size_t length;
    const utf8proc_uint8_t *text = (const utf8proc_uint8_t *)luaL_checklstring(L, 1, &length);
    utf8proc_ssize_t count = utf8proc_decompose(text, (utf8proc_ssize_t)length, NULL, 0, options);
    luaL_argcheck(L, count >= 0, 1, "not valid UTF-8");
    utf8proc_int32_t *codes = push_scratch(L, (size_t)count + 1, sizeof *codes);
    utf8proc_decompose(text, (utf8proc_ssize_t)length, codes, count, options);
    lua_pushlstring(L, (const char *)codes, (size_t)utf8proc_reencode(codes, count, options));
    return 1;
}

static const luaL_Reg SOURCE_METHODS[] = {
    {"records", method_records},
    {"table", method_table},
    {NULL, NULL},
};

static const luaL_Reg TABLE_METHODS[] = {
    {"read", method_read},
    {"recode", method_recode},
    {"finish", method_finish},
    {NULL, NULL},
};

static const luaL_Reg FUNCTIONS[] = {
    {"is_number", native_is_number},
    {"compatibility_fold", native_compatibility_fold},
    {NULL, NULL},
};

void open_table_reader(lua_State *L)
{
    luaL_setfuncs(L, SOURCE_METHODS, 0);
    object_define(L, &SPLITTER, NULL, NULL);
    object_define(L, &PLAN, NULL, NULL);
    object_define(L, &TABLE, TABLE_METHODS, NULL);
    lua_pop(L, 3);
    lua_pushvalue(L, -2);
    luaL_setfuncs(L, FUNCTIONS, 0);
    lua_pop(L, 1);
}
