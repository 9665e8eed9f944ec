#include "bind/models/kernel.h"

#include "bind/errors.h"
#include "bind/fields.h"
#include "bind/matrix_object.h"
#include "bind/module.h"
#include "models/kernel/functions.h"
#include "models/kernel/table.h"

enum { MAX_DEGREE = 100 };

Kernel check_kernel(lua_State *L, int table)
{
    luaL_checktype(L, table, LUA_TTABLE);
    size_t degree = field_count(L, table, "degree");
    if (degree > MAX_DEGREE)
        raise_error(L, "the degree must be at most %d", MAX_DEGREE);
    return (Kernel){
        .kind = (KernelKind)field_choice(L, table, "kernel", KERNEL_NAMES),
        .degree = (int)degree,
        .gamma = field_number(L, table, "gamma"),
        .coef0 = field_number(L, table, "coef0"),
    };
}

const StoredMatrix *check_kernel_rows(lua_State *L, int index, KernelKind kind)
{
    StoredMatrix *x = check_stored(L, index);
    if (kind == KERNEL_PRECOMPUTED)
        check_status(L, stored_widen(x), NULL);
    return x;
}

static int native_kernel_table(lua_State *L)
{
    Kernel kernel = check_kernel(L, 1);
    Matrix *result = push_empty_matrix(L);
    finish_matrix(L, result, kernel_table(result, &kernel, check_stored(L, 2), check_stored(L, 3)));
    return 1;
}

static int native_is_convex(lua_State *L)
{
    Kernel kernel = check_kernel(L, 1);
    lua_pushboolean(L, kernel_is_convex(&kernel));
    return 1;
}

static int native_cell_variance(lua_State *L)
{
    lua_pushnumber(L, cell_variance(check_stored(L, 1)));
    return 1;
}

static int native_last_used_column(lua_State *L)
{
    lua_pushinteger(L, (lua_Integer)last_used_column(check_stored(L, 1)));
    return 1;
}

static const luaL_Reg FUNCTIONS[] = {
    {"table", native_kernel_table},
    {"is_convex", native_is_convex},
    {"cell_variance", native_cell_variance},
    {"last_used_column", native_last_used_column},
    {NULL, NULL},
};

/* { rbf = { formula = "exp(-gamma * x)", distance = true }, ... } */
static void push_kernel_functions(lua_State *L)
{
    lua_newtable(L);
    for (int kind = 0; kind < KERNEL_PRECOMPUTED; kind++) {
        lua_newtable(L);
        set_string(L, "formula", KERNEL_FORMULAS[kind]);
        lua_pushboolean(L, kernel_uses_distance((KernelKind)kind));
        lua_setfield(L, -2, "distance");
        lua_setfield(L, -2, KERNEL_NAMES[kind]);
    }
}

void open_kernel(lua_State *L)
{
    luaL_newlib(L, FUNCTIONS);
    set_integer(L, "max_degree", MAX_DEGREE);
    push_kernel_functions(L);
    lua_setfield(L, -2, "functions");
    lua_setfield(L, -2, "kernel");
}
