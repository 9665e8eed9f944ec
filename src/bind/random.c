/* A seeded generator for Lua code, so that nothing depends on math.random's shared state. */
#include "base/random.h"
#include "base/run.h"
#include "bind/errors.h"
#include "bind/fields.h"
#include "bind/matrix_object.h"
#include "bind/module.h"

static const ObjectType RANDOM = {"cleave.Random", sizeof(Random), NULL};

static int native_random(lua_State *L)
{
    uint64_t seed = (uint64_t)luaL_checkinteger(L, 1);
    uint64_t stream = (uint64_t)luaL_optinteger(L, 2, 0);
    *(Random *)object_new(L, &RANDOM) = random_new(seed, stream);
    return 1;
}

/* One number, or a matrix of them if sizes are given. */
static int push_draws(lua_State *L, double (*draw)(Random *random))
{
    Random *random = object_check(L, 1, &RANDOM);
    if (lua_gettop(L) == 1) {
        lua_pushnumber(L, draw(random));
        return 1;
    }
    size_t rows = check_position(L, 2, "the row count", MATRIX_MAX_SIDE) + 1;
    size_t cols = check_position(L, 3, "the column count", MATRIX_MAX_SIDE) + 1;
    Matrix *matrix = push_matrix(L, rows, cols);
    for (size_t k = 0; k < rows * cols; k++) {
        if (run_stopped(NULL))
            raise_interrupt(L);
        matrix->values[k] = draw(random);
    }
    return 1;
}

static int method_uniform(lua_State *L) { return push_draws(L, random_uniform); }

static int method_normal(lua_State *L) { return push_draws(L, random_normal); }

static int method_integer(lua_State *L)
{
    Random *random = object_check(L, 1, &RANDOM);
    lua_Integer low = luaL_checkinteger(L, 2);
    lua_Integer high = luaL_checkinteger(L, 3);
    luaL_argcheck(L, low <= high, 3, "the range is empty");
    uint64_t count = (uint64_t)high - (uint64_t)low + 1;
    uint64_t offset = count ? random_below(random, count) : random_bits(random);
    uint64_t drawn = (uint64_t)low + offset;
    lua_pushinteger(L, (lua_Integer)drawn);
    return 1;
}

static int method_shuffle(lua_State *L)
{
    Random *random = object_check(L, 1, &RANDOM);
    luaL_checktype(L, 2, LUA_TTABLE);
    lua_settop(L, 2);
    for (lua_Integer left = (lua_Integer)lua_rawlen(L, 2); left > 1; left--) {
        lua_Integer pick = (lua_Integer)random_below(random, (uint64_t)left) + 1;
        lua_rawgeti(L, 2, pick);
        lua_rawgeti(L, 2, left);
        lua_rawseti(L, 2, pick);
        lua_rawseti(L, 2, left);
    }
    return 1;
}

static const luaL_Reg METHODS[] = {
    {"uniform", method_uniform},
    {"normal", method_normal},
    {"integer", method_integer},
    {"shuffle", method_shuffle},
    {NULL, NULL},
};

void open_random(lua_State *L)
{
    object_define(L, &RANDOM, METHODS, NULL);
    lua_setfield(L, -2, "random_methods");
    lua_pushcfunction(L, native_random);
    lua_setfield(L, -2, "random");
}
