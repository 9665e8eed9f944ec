/* native.sql: one query, on datasets or on a database. Each function takes a cleave.SqlRequest. */
#include "bind/data/cells_object.h"
#include "bind/data/frame.h"
#include "bind/data/readers.h"
#include "bind/errors.h"
#include "bind/fields.h"
#include "bind/matrix_object.h"
#include "bind/module.h"
#include "data/sql/query.h"
#include "data/sql/virtual_table.h"

static void release_query(void *self) { query_close(self); }

static const ObjectType QUERY = {"cleave.Query", sizeof(Query), release_query};

enum { REQUEST = 1 };

/* Pushes the field, which must be a text. */
static const char *push_text_field(lua_State *L, int table, const char *name)
{
    lua_getfield(L, table, name);
    return luaL_checkstring(L, -1);
}

static NamedFrame *hold_tables(lua_State *L, size_t *count)
{
    bool given = lua_getfield(L, REQUEST, "tables") == LUA_TTABLE;
    int list = lua_gettop(L);
    *count = given ? lua_rawlen(L, list) : 0;
    NamedFrame *frames = push_scratch(L, *count, sizeof *frames);
    for (size_t k = 0; k < *count; k++) {
        lua_rawgeti(L, list, (lua_Integer)k + 1);
        int table = lua_gettop(L);
        frames[k].frame = hold_frame(L, table);
        frames[k].name = push_text_field(L, table, "name");
        frames[k].declaration = push_text_field(L, table, "declaration");
    }
    return frames;
}

/* Binds the value on top of the stack. */
static int bind_value(lua_State *L, sqlite3_stmt *statement, int position)
{
    if (lua_isboolean(L, -1))
        return sqlite3_bind_int(statement, position, lua_toboolean(L, -1));
    if (lua_isinteger(L, -1))
        return sqlite3_bind_int64(statement, position, lua_tointeger(L, -1));
    if (lua_type(L, -1) == LUA_TNUMBER)
        return sqlite3_bind_double(statement, position, lua_tonumber(L, -1));
    size_t length;
    const char *text = luaL_checklstring(L, -1, &length);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): SQLite defines that constant as a cast. */
    return sqlite3_bind_text64(statement, position, text, length, SQLITE_TRANSIENT, SQLITE_UTF8);
}

/* A parameter such as :low takes the value of that name, and ? the value at its position. */
static void bind_parameters(lua_State *L, const Query *query)
{
    if (lua_getfield(L, REQUEST, "params") != LUA_TTABLE)
        lua_newtable(L);
    int count = sqlite3_bind_parameter_count(query->statement);
    if (lua_rawlen(L, -1) > (size_t)count)
        raise_error(L, "cleave.sql: `params` lists %I values, but the query has places for %d",
                    (lua_Integer)lua_rawlen(L, -1), count);
    for (int position = 1; position <= count; position++) {
        const char *name = sqlite3_bind_parameter_name(query->statement, position);
        bool named = name && name[0] != '?';
        if ((named ? lua_getfield(L, -1, name + 1) : lua_rawgeti(L, -1, position)) == LUA_TNIL)
            raise_error(
                L, "%s: no value is given for the parameter %s; cleave.sql takes them in `params`",
                push_text_field(L, REQUEST, "name"),
                named ? name : lua_pushfstring(L, "?%d", position));
        Error error;
        check_reading(L, query_status(query, bind_value(L, query->statement, position), &error),
                      &error);
        lua_pop(L, 1);
    }
}

/* The query closes when the function returns, before the frames and the image that it reads. */
static Query *push_prepared(lua_State *L)
{
    luaL_checktype(L, REQUEST, LUA_TTABLE);
    size_t count, length;
    NamedFrame *frames = hold_tables(L, &count);
    lua_getfield(L, REQUEST, "database");
    const char *uri = lua_tostring(L, -1);
    object_pin(L, lua_gettop(L), 1);
    lua_toclose(L, -1);
    Source *image = object_test(L, -2, &SOURCE_TYPE);
    lua_getfield(L, REQUEST, "query");
    const char *sql = luaL_checklstring(L, -1, &length);
    Query *query = object_new(L, &QUERY);
    lua_toclose(L, -1);
    Error error;
    Status status = query_open(query, uri, &error);
    if (status == STATUS_OK && image)
        status = query_use_image(query, image, &error);
    for (size_t k = 0; k < count && status == STATUS_OK; k++)
        status = query_status(query, virtual_table_add(query->connection, &frames[k]), &error);
    if (status == STATUS_OK)
        status = query_prepare(query, (Span){sql, sql + length}, &error);
    check_reading(L, status, &error);
    bind_parameters(L, query);
    return query;
}

static void push_names(lua_State *L, const Query *query)
{
    lua_createtable(L, (int)query->width, 0);
    for (int j = 0; j < (int)query->width; j++) {
        if (!lua_pushstring(L, sqlite3_column_name(query->statement, j)))
            check_status(L, STATUS_NO_MEMORY, NULL);
        lua_rawseti(L, -2, j + 1);
    }
}

/* Gives a matrix, the names of its columns, and the categories of those with text. */
static int native_answer(lua_State *L)
{
    Query *query = push_prepared(L);
    Matrix *matrix = push_empty_matrix(L);
    Error error;
    check_reading(L, query_read_matrix(query, matrix, &error), &error);
    finish_matrix(L, matrix, STATUS_OK);
    push_names(L, query);
    lua_newtable(L);
    for (size_t j = 0; j < query->width; j++) {
        if (query->texts[j].words.count > 0) {
            push_texts(L, &query->texts[j]);
            lua_rawseti(L, -2, (lua_Integer)j + 1);
        }
    }
    return 3;
}

/* Gives cells, and the names of their columns. */
static int native_cells(lua_State *L)
{
    Query *query = push_prepared(L);
    Cells *cells = push_cells(L);
    Error error;
    check_reading(L, query_read_cells(query, cells, &error), &error);
    push_names(L, query);
    return 2;
}

void open_sql(lua_State *L)
{
    static const luaL_Reg FUNCTIONS[] = {
        {"answer", native_answer}, {"cells", native_cells}, {NULL, NULL}};
    object_define(L, &QUERY, NULL, NULL);
    lua_pop(L, 1);
    luaL_newlib(L, FUNCTIONS);
    lua_setfield(L, -2, "sql");
}
