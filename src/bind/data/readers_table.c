/* Delimited text: samples of records for detection, and the passes over a table's rows. */
#include "base/memory.h"
#include "base/sizes.h"
#include "bind/data/readers.h"
#include "bind/errors.h"
#include "bind/fields.h"
#include "bind/module.h"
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

static Syntax check_syntax(lua_State *L, int dialect)
{
    luaL_checktype(L, dialect, LUA_TTABLE);
    lua_getfield(L, dialect, "separator");
    char separator = luaL_checkstring(L, -1)[0];
    luaL_argcheck(L, !strchr("\"\r\n", separator), dialect, "not a separator");
    lua_pop(L, 1);
    return (Syntax){separator, field_flag(L, dialect, "quote")};
}

static int method_skip_to(lua_State *L)
{
    lua_Integer line = luaL_checkinteger(L, 2);
    Source *source = hold_self(L, &SOURCE_TYPE);
    while ((lua_Integer)source->line < line) {
        Text text;
        Error error;
        check_reading(L, source_text(source, 1, &text, &error), &error);
        if (text.begin == text.end)
            break;
        text_next_line(&text);
        source_advance(source, text);
    }
    return 0;
}

static void push_record(lua_State *L, const Splitter *splitter, Text start, size_t next_line)
{
    const Span *cells = splitter->cells.items;
    lua_createtable(L, (int)splitter->cells.count, 3);
    for (size_t j = 0; j < splitter->cells.count; j++) {
        lua_pushlstring(L, cells[j].begin, span_length(cells[j]));
        lua_rawseti(L, -2, (lua_Integer)j + 1);
    }
    set_flag(L, "quoted", *start.begin == '"');
    set_integer(L, "line", (lua_Integer)start.line);
    set_integer(L, "next_line", (lua_Integer)next_line);
}

/* A fault only ends the sample, since the separator may be the wrong one. */
static int method_records(lua_State *L)
{
    Syntax syntax = check_syntax(L, 3);
    lua_Integer most = luaL_checkinteger(L, 4), count = 0;
    Text text = check_text(L, hold_self(L, &SOURCE_TYPE));
    Splitter *splitter = object_new(L, &SPLITTER);
    lua_toclose(L, -1);
    splitter->syntax = syntax;
    lua_newtable(L);
    Status status = STATUS_OK;
    Error error;
    while (count < most && text.begin < text.end) {
        Text start = text;
        status = splitter_split(splitter, &text, &error);
        if (status != STATUS_OK || splitter->kind == RECORD_UNFINISHED)
            break;
        if (splitter->kind == RECORD_FILLED) {
            push_record(L, splitter, start, text.line);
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

static void push_lines_found(lua_State *L, const Table *table)
{
    lua_newtable(L);
    for (size_t k = 0; k < size_min(table->skipped, TABLE_LISTED_LINES); k++) {
        lua_pushinteger(L, (lua_Integer)table->skipped_lines[k]);
        lua_rawseti(L, -2, (lua_Integer)k + 1);
    }
    set_integer(L, "skipped", (lua_Integer)table->skipped);
    if (table->joined_line > 0)
        set_integer(L, "joined", (lua_Integer)table->joined_line);
}

/* A live source answers at once while its pipe pauses, so that asking again would only spin. */
static void await_more(lua_State *L, Source *source)
{
    if (!source->live || source->size >= (size_t)lua_tointeger(L, 2))
        return;
    Error error;
    source->live = false;
    Status status = source_fill(source, source->size + 1, &error);
    source->live = true;
    check_reading(L, status, &error);
}

/* Takes nothing and gives nothing if it needs more bytes: for one record, or for all `rows`. */
static int method_table(lua_State *L)
{
    Syntax syntax = check_syntax(L, 3);
    size_t width = field_count(L, 3, "width");
    luaL_argcheck(L, width >= 1 && width <= MAX_TABLE_COLUMNS, 3, "width out of range");
    size_t rows = (size_t)luaL_optinteger(L, 4, 0);
    bool keep_empty = lua_toboolean(L, 5);
    Source *source = hold_self(L, &SOURCE_TYPE);
    Text text = check_text(L, source);
    lua_getiuservalue(L, 1, 1); /* the same fields, for the file's name */
    OwnedTable *owned = object_new_with_fields(L, &TABLE, -1);
    Table *table = &owned->table;
    *table = (Table){.splitter.syntax = syntax, .width = width, .keep_empty = keep_empty};
    Error error;
    check_reading(L, table_find_rows(table, &text, rows ? rows : SIZE_MAX, &error), &error);
    if (!text.last && (text.begin == source->bytes || table->starts.count < rows)) {
        lua_toclose(L, -1);
        await_more(L, source);
        return 0;
    }
    check_status(L, source_hand_over(source, text, &owned->block), NULL);
    push_lines_found(L, table);
    return 2;
}

static ptrdiff_t check_destination(lua_State *L, const Table *table, lua_Integer to)
{
    if (table->side.rows == 0 || to <= -TABLE_SIDE_COLUMNS || to > (lua_Integer)table->x.cols)
        raise_error(L, "the table has no feature %I", to);
    return (ptrdiff_t)to;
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
        set_flag(L, "spelt", column->tally.spelt);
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

static int method_trim(lua_State *L)
{
    lua_Integer least = luaL_checkinteger(L, 2);
    luaL_argcheck(L, least >= 1, 2, "out of range");
    Table *table = hold_table(L);
    Error error;
    check_reading(L, table_trim(table, (size_t)least, &error), &error);
    lua_pushinteger(L, (lua_Integer)table->width);
    return 1;
}

static int method_allocate(lua_State *L)
{
    lua_Integer features = luaL_checkinteger(L, 2);
    luaL_argcheck(L, features >= 0 && features <= MAX_TABLE_COLUMNS, 2, "out of range");
    Table *table = hold_table(L);
    matrix_release(&table->x);
    matrix_release(&table->side);
    check_status(L, table_allocate(table, (size_t)features), NULL);
    return 0;
}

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
    ptrdiff_t column = check_destination(L, table, luaL_checkinteger(L, 2));
    size_t count;
    const double *codes = check_numbers(L, 3, &count);
    table_recode(table, column, codes, count);
    return 0;
}

static int method_side(lua_State *L)
{
    lua_Integer to = luaL_checkinteger(L, 2);
    luaL_argcheck(L, to <= 0, 2, "not a side column");
    const Table *table = hold_table(L);
    size_t rows = table->side.cols, side = (size_t)-check_destination(L, table, to);
    push_numbers(L, table->side.values + side * rows, rows);
    return 1;
}

static int method_finish(lua_State *L)
{
    Table *table = hold_table(L);
    table->starts.count = 0;
    push_moved_matrix(L, &table->x);
    return 1;
}

static int native_parse_number(lua_State *L)
{
    size_t length;
    const char *text = luaL_checklstring(L, 1, &length);
    char decimal = luaL_checkstring(L, 2)[0] == ',' ? ',' : '.';
    double value;
    if (number_parse_grouped((Span){text, text + length}, decimal, &value))
        lua_pushnumber(L, value);
    else
        lua_pushnil(L);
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
    {"skip_to", method_skip_to},
    {"records", method_records},
    {"table", method_table},
    {NULL, NULL},
};

static const luaL_Reg TABLE_METHODS[] = {
    {"trim", method_trim}, {"allocate", method_allocate}, {"read", method_read},
    {"side", method_side}, {"recode", method_recode},     {"finish", method_finish},
    {NULL, NULL},
};

static const luaL_Reg FUNCTIONS[] = {
    {"parse_number", native_parse_number},
    {"compatibility_fold", native_compatibility_fold},
    {NULL, NULL},
};

void open_table_reader(lua_State *L)
{
    object_define(L, &SOURCE_TYPE, NULL, NULL);
    luaL_setfuncs(L, SOURCE_METHODS, 0);
    object_define(L, &SPLITTER, NULL, NULL);
    object_define(L, &PLAN, NULL, NULL);
    object_define(L, &TABLE, TABLE_METHODS, NULL);
    lua_pop(L, 4);
    luaL_setfuncs(L, FUNCTIONS, 0);
}
