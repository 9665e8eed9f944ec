/* A seeded generator for Lua code, so that nothing depends on math.random's shared state. */
#include "base/random.h"
#include "bind/module.h"
#include "bind/object.h"

static const ObjectType RANDOM = {"cleave.Random", sizeof(Random), NULL};

static int native_random(lua_State *L)
{
    uint64_t seed = (uint64_t)luaL_checkinteger(L, 1);
    uint64_t stream = (uint64_t)luaL_optinteger(L, 2, 0);
    *(Random *)object_new(L, &RANDOM) = random_new(seed, stream);
    return 1;
}

static int method_uniform(lua_State *L)
{
    lua_pushnumber(L, random_uniform(object_check(L, 1, &RANDOM)));
    return 1;
}

static int method_normal(lua_State *L)
{
    lua_pushnumber(L, random_normal(object_check(L, 1, &RANDOM)));
    return 1;
}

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
    lua_pop(L, 1);
    lua_pushcfunction(L, native_random);
    lua_setfield(L, -2, "random");
}
