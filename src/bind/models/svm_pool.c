#include "bind/models/svm_pool.h"

#include "bind/errors.h"
#include "bind/fields.h"
#include "bind/matrix_object.h"
#include "bind/models/kernel.h"
#include "bind/models/svm_object.h"

static void release_pool(void *self) { kernel_data_release(self); }

static void release_path(void *self) { solution_path_release(self); }

static const ObjectType POOL = {"cleave.KernelPool", sizeof(KernelData), release_pool};
static const ObjectType PATH = {"cleave.SolutionPath", sizeof(SolutionPath), release_path};

const KernelData *check_pool(lua_State *L, int index) { return object_check(L, index, &POOL); }

SolutionPath *check_solution_path(lua_State *L, int index) { return object_check(L, index, &PATH); }

const uint32_t *check_pool_rows(lua_State *L, const KernelData *data, int table, const char *name,
                                size_t count)
{
    size_t listed;
    lua_getfield(L, table, name);
    const uint32_t *rows = check_row_numbers(L, -1, data->x->rows, &listed);
    if (listed != count)
        raise_error(L, "the pool's '%s' rows do not match the data", name);
    return rows;
}

/* Gives the pool, and the bytes that it holds. */
static int svm_pool(lua_State *L)
{
    enum { X = 1, OPTIONS, CLASSES };
    SvmOptions options = check_svm_options(L, OPTIONS);
    size_t classes = (size_t)luaL_checkinteger(L, CLASSES);
    lua_createtable(L, 1, 0);
    lua_pushvalue(L, X); /* the data borrows it */
    lua_rawseti(L, -2, 1);
    KernelData *data = object_new_with_fields(L, &POOL, -1);
    check_status(
        L, svm_open_data(data, check_kernel_rows(L, X, options.kernel.kind), &options, classes),
        NULL);
    check_status(L, kernel_data_share_products(data, NULL, data->x->rows, options.cache_bytes),
                 NULL);
    lua_pushinteger(L, (lua_Integer)kernel_data_bytes(data));
    object_report_bytes(L, kernel_data_bytes(data));
    return 2;
}

static int svm_solution_path(lua_State *L)
{
    object_new(L, &PATH);
    return 1;
}

static int svm_trim_path(lua_State *L)
{
    solution_path_trim(check_solution_path(L, 1));
    return 0;
}

static const luaL_Reg FUNCTIONS[] = {{"pool", svm_pool},
                                     {"solution_path", svm_solution_path},
                                     {"trim_path", svm_trim_path},
                                     {NULL, NULL}};

void open_svm_pool(lua_State *L)
{
    object_define(L, &POOL, NULL, NULL);
    object_define(L, &PATH, NULL, NULL);
    lua_pop(L, 2);
    luaL_setfuncs(L, FUNCTIONS, 0);
}
