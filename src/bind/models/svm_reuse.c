/* What a sweep keeps between SVM fits: a pool of encoded rows, and a trail of solutions. */
#include "bind/errors.h"
#include "bind/fields.h"
#include "bind/matrix_object.h"
#include "bind/models/svm.h"

static void release_pool(void *self) { space_release(self); }

static void release_trail(void *self) { trail_release(self); }

static const ObjectType POOL = {"cleave.KernelPool", sizeof(Space), release_pool};
static const ObjectType TRAIL = {"cleave.SolverTrail", sizeof(Trail), release_trail};

const Space *check_pool(lua_State *L, int index) { return object_check(L, index, &POOL); }

Trail *check_trail(lua_State *L, int index) { return object_check(L, index, &TRAIL); }

const uint32_t *check_pool_rows(lua_State *L, const Space *space, int table, const char *name,
                                size_t count)
{
    size_t listed;
    lua_getfield(L, table, name);
    const uint32_t *rows = check_row_numbers(L, -1, space->x->rows, &listed);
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
    lua_pushvalue(L, X); /* the space borrows it */
    lua_rawseti(L, -2, 1);
    Space *space = object_new_with_fields(L, &POOL, -1);
    check_status(L, svm_open_space(space, check_matrix(L, X), &options, classes), NULL);
    check_status(L, space_share_products(space, options.cache_bytes), NULL);
    lua_pushinteger(L, (lua_Integer)space_bytes(space));
    object_report_bytes(L, space_bytes(space));
    return 2;
}

static int svm_trail(lua_State *L)
{
    object_new(L, &TRAIL);
    return 1;
}

static const luaL_Reg FUNCTIONS[] = {{"pool", svm_pool}, {"trail", svm_trail}, {NULL, NULL}};

void open_svm_reuse(lua_State *L)
{
    object_define(L, &POOL, NULL, NULL);
    object_define(L, &TRAIL, NULL, NULL);
    lua_pop(L, 2);
    luaL_setfuncs(L, FUNCTIONS, 0);
}
