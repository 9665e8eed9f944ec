/* As much of SQLite as a sweep's journal needs: one statement at a time, with bound values. */
#include "base/interrupt.h"
#include "bind/errors.h"
#include "bind/module.h"
#include "bind/object.h"

#include <sqlite3.h>
#include <unistd.h>

enum { BUSY_PAUSE_MS = 10, BUSY_ATTEMPTS = 3000 };

typedef struct Database {
    sqlite3 *connection;
    sqlite3_stmt *statement; /* the latest, kept here so that a Lua error cannot leak it */
    pid_t owner;             /* a forked worker must not close its parent's connection */
} Database;

static void database_release(void *self)
{
    Database *database = self;
    if (database->owner != getpid())
        return;
    sqlite3_finalize(database->statement);
    sqlite3_close(database->connection);
}

static const ObjectType DATABASE = {"cleave.Database", sizeof(Database), database_release};

static int push_failure(lua_State *L, const Database *database)
{
    if (interrupt_pending())
        raise_interrupt(L);
    luaL_pushfail(L);
    lua_pushstring(L, sqlite3_errmsg(database->connection));
    return 2;
}

static int wait_for_lock(void *unused, int attempts)
{
    (void)unused;
    sqlite3_sleep(BUSY_PAUSE_MS);
    return attempts < BUSY_ATTEMPTS && !interrupt_pending();
}

static int native_open_database(lua_State *L)
{
    const char *path = luaL_checkstring(L, 1);
    Database *database = object_new(L, &DATABASE);
    database->owner = getpid();
    if (sqlite3_open(path, &database->connection) != SQLITE_OK)
        return push_failure(L, database);
    sqlite3_busy_handler(database->connection, wait_for_lock, NULL);
    sqlite3_db_config(database->connection, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    return 1;
}

static int bind_value(lua_State *L, int index, sqlite3_stmt *statement, int position)
{
    if (lua_isnil(L, index))
        return sqlite3_bind_null(statement, position);
    if (lua_isinteger(L, index))
        return sqlite3_bind_int64(statement, position, lua_tointeger(L, index));
    if (lua_type(L, index) == LUA_TNUMBER)
        return sqlite3_bind_double(statement, position, lua_tonumber(L, index));
    size_t length;
    const char *text = luaL_checklstring(L, index, &length);
    return sqlite3_bind_text64(statement, position, text, length, SQLITE_STATIC, SQLITE_UTF8);
}

static void push_column(lua_State *L, sqlite3_stmt *statement, int column)
{
    switch (sqlite3_column_type(statement, column)) {
    case SQLITE_INTEGER:
        lua_pushinteger(L, sqlite3_column_int64(statement, column));
        break;
    case SQLITE_FLOAT:
        lua_pushnumber(L, sqlite3_column_double(statement, column));
        break;
    case SQLITE_BLOB: {
        const char *bytes = sqlite3_column_blob(statement, column);
        lua_pushlstring(L, bytes, (size_t)sqlite3_column_bytes(statement, column));
        break;
    }
    default:
        lua_pushstring(L, (const char *)sqlite3_column_text(statement, column)); /* NULL is nil */
    }
}

static void push_row(lua_State *L, sqlite3_stmt *statement)
{
    int columns = sqlite3_column_count(statement);
    lua_createtable(L, 0, columns);
    for (int column = 0; column < columns; column++) {
        lua_pushstring(L, sqlite3_column_name(statement, column));
        push_column(L, statement, column);
        lua_rawset(L, -3);
    }
}

static int method_query(lua_State *L)
{
    Database *database = object_check(L, 1, &DATABASE);
    const char *sql = luaL_checkstring(L, 2);
    sqlite3_finalize(database->statement);
    int status = sqlite3_prepare_v2(database->connection, sql, -1, &database->statement, NULL);
    for (int index = 3; index <= lua_gettop(L) && status == SQLITE_OK; index++)
        status = bind_value(L, index, database->statement, index - 2);
    if (status != SQLITE_OK)
        return push_failure(L, database);
    lua_newtable(L);
    for (lua_Integer row = 1; (status = sqlite3_step(database->statement)) == SQLITE_ROW; row++) {
        push_row(L, database->statement);
        lua_rawseti(L, -2, row);
    }
    return status == SQLITE_DONE ? 1 : push_failure(L, database);
}

static const luaL_Reg METHODS[] = {{"query", method_query}, {NULL, NULL}};

void open_sqlite(lua_State *L)
{
    object_define(L, &DATABASE, METHODS, NULL);
    lua_pop(L, 1);
    lua_pushcfunction(L, native_open_database);
    lua_setfield(L, -2, "open_database");
}
