#include "bind/models/training.h"

#include "base/interrupt.h"
#include "bind/errors.h"
#include "bind/fields.h"
#include "bind/matrix_object.h"

static bool is_column(const Matrix *matrix, size_t rows)
{
    return !matrix_is_sparse(matrix) && matrix->rows == rows && matrix->cols == 1;
}

static bool has_class_numbers(const Examples *examples)
{
    for (size_t i = 0; i < examples->y->rows; i++) {
        double number = examples->y->values[i];
        if (!(number >= 0 && number < (double)examples->classes))
            return false;
    }
    return true;
}

Examples check_examples(lua_State *L, int index)
{
    luaL_checktype(L, index, LUA_TTABLE);
    const Matrix *weights = field_matrix_or_null(L, index, "weights");
    Examples examples = {
        .x = field_stored(L, index, "x"),
        .y = field_matrix(L, index, "y"),
        .weights = weights ? weights->values : NULL,
        .classes = field_count(L, index, "classes"),
    };
    size_t rows = examples.x->rows;
    bool valid = rows > 0 && examples.y->rows == rows && examples.y->cols > 0 &&
                 !matrix_is_sparse(examples.y) && (!weights || is_column(weights, rows)) &&
                 (!examples.classes || (examples.y->cols == 1 && has_class_numbers(&examples)));
    if (!valid)
        raise_error(L, "the rows, labels and weights do not agree");
    return examples;
}

static int call_report(lua_State *L)
{
    const Progress *progress = lua_touserdata(L, 1);
    lua_getfield(L, 2, "report");
    lua_createtable(L, 0, 8);
    set_integer(L, "iteration", (lua_Integer)progress->step);
    set_integer(L, progress->unit, (lua_Integer)progress->step);
    set_string(L, "unit", progress->unit);
    set_string(L, "measure", progress->measure);
    set_number(L, progress->measure, progress->value);
    if (progress->total > 0)
        set_integer(L, "total", (lua_Integer)progress->total);
    if (progress->validated)
        set_number(L, "validation", progress->validation);
    lua_call(L, 1, 1);
    return 1;
}

static bool report_to_lua(void *link, const Progress *progress)
{
    return run_link_call(link, call_report, (void *)progress);
}

void run_link_open(lua_State *L, int index, RunLink *link)
{
    *link = (RunLink){.L = L, .table = lua_absindex(L, index)};
    if (!lua_isnil(L, index)) {
        luaL_checktype(L, index, LUA_TTABLE);
        link->run.deadline = field_number_or(L, index, "deadline", 0);
        link->run.listener = report_to_lua;
        link->run.context = link;
    }
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    lua_pushnil(L);
    link->failure = lua_gettop(L);
}

bool run_link_call(RunLink *link, lua_CFunction function, void *context)
{
    lua_State *L = link->L;
    if (link->failed)
        return false;
    lua_pushcfunction(L, function);
    lua_pushlightuserdata(L, context);
    lua_pushvalue(L, link->table);
    if (lua_pcall(L, 2, 1, 0) != LUA_OK) {
        lua_replace(L, link->failure);
        link->failed = true;
        run_stop(&link->run, STOP_CALLBACK);
        return false;
    }
    bool result = lua_toboolean(L, -1);
    lua_pop(L, 1);
    return result;
}

void run_link_close(RunLink *link, Status status, const Error *error)
{
    lua_State *L = link->L;
    bool deferred = status == STATUS_OK && !lua_isnil(L, link->table);
    if (link->failed && !deferred) {
        lua_pushvalue(L, link->failure);
        lua_error(L);
    }
    check_status(L, status, error);
    if (!deferred) {
        if (link->run.stop == STOP_INTERRUPT)
            raise_interrupt(L);
        return;
    }
    /* Taking the flag keeps the host's hook from raising in the middle of Lua's bookkeeping. */
    Stop stop = interrupt_take() ? STOP_INTERRUPT : link->run.stop;
    lua_pushstring(L, stop_name(stop));
    lua_setfield(L, link->table, "stopped");
    if (link->failed) {
        lua_createtable(L, 1, 0); /* wrapped, because an error value may be nil or false */
        lua_pushvalue(L, link->failure);
        lua_rawseti(L, -2, 1);
        lua_setfield(L, link->table, "failure");
    }
}
