#include "bind/object.h"

#include "base/sizes.h"
#include "bind/errors.h"

#include <limits.h>
#include <string.h>

typedef struct Object {
    const ObjectType *type;
    int pins;
    bool closed;
    bool released;
    double payload[];
} Object;

/* Its address is the key under which our metatables, and no others, keep their methods. */
static const char METHODS = 0;

static Object *to_object(lua_State *L, int index)
{
    if (lua_type(L, index) != LUA_TUSERDATA || !lua_getmetatable(L, index))
        return NULL;
    bool ours = lua_rawgetp(L, -1, &METHODS) == LUA_TTABLE;
    lua_pop(L, 2);
    return ours ? lua_touserdata(L, index) : NULL;
}

static Object *check_any_object(lua_State *L)
{
    Object *object = to_object(L, 1);
    if (!object)
        raise_error(L, "expected a cleave object, got %s; call methods with ':'",
                    luaL_typename(L, 1));
    return object;
}

static void check_open(lua_State *L, const Object *object)
{
    if (object->closed)
        raise_error(L, "this %s is closed", object->type->name);
}

static void check_unpinned(lua_State *L, const Object *object)
{
    if (object->pins > 0)
        raise_error(L, "this %s is in use by a running call; wait until that returns",
                    object->type->name);
}

void *object_test(lua_State *L, int index, const ObjectType *type)
{
    Object *object = to_object(L, index);
    if (!object || object->type != type)
        return NULL;
    check_open(L, object);
    return object->payload;
}

void *object_check(lua_State *L, int index, const ObjectType *type)
{
    void *payload = object_test(L, index, type);
    if (!payload)
        raise_error(L, "expected a %s, got %s%s", type->name, luaL_typename(L, index),
                    index == 1 ? "; call methods with ':'" : "");
    return payload;
}

void *object_check_unpinned(lua_State *L, int index, const ObjectType *type)
{
    void *payload = object_check(L, index, type);
    check_unpinned(L, lua_touserdata(L, index));
    return payload;
}

void *object_new(lua_State *L, const ObjectType *type)
{
    Object *object = lua_newuserdatauv(L, sizeof *object + type->size, 1);
    memset(object, 0, sizeof *object + type->size);
    object->type = type;
    luaL_setmetatable(L, type->name);
    return object->payload;
}

void *object_new_with_fields(lua_State *L, const ObjectType *type, int fields)
{
    fields = lua_absindex(L, fields);
    luaL_checktype(L, fields, LUA_TTABLE);
    void *payload = object_new(L, type);
    lua_pushvalue(L, fields);
    lua_setiuservalue(L, -2, 1);
    return payload;
}

void object_report_bytes(lua_State *L, size_t bytes)
{
    size_t kilobytes = size_min(bytes / 1024, INT_MAX);
    if (kilobytes > 0 && lua_gc(L, LUA_GCISRUNNING) == 1)
        lua_gc(L, LUA_GCSTEP, (int)kilobytes);
}

static Object *mark_closed(lua_State *L)
{
    Object *object = check_any_object(L);
    check_unpinned(L, object);
    object->closed = true;
    return object;
}

static int object_close(lua_State *L)
{
    Object *object = mark_closed(L);
    if (object->released)
        return 0;
    object->released = true;
    if (object->type->release)
        object->type->release(object->payload);
    lua_pushnil(L);
    lua_setiuservalue(L, 1, 1);
    return 0;
}

/* Lua code takes over the closing by giving the table of fields a __close. */
static int object_close_by_fields(lua_State *L)
{
    check_any_object(L);
    lua_settop(L, 1);
    if (lua_getiuservalue(L, 1, 1) != LUA_TTABLE || luaL_getmetafield(L, 2, "__close") == LUA_TNIL)
        return object_close(L);
    lua_pushvalue(L, 1);
    lua_call(L, 1, 0);
    return 0;
}

int object_close_borrowed(lua_State *L)
{
    mark_closed(L);
    bool in_finalizer = lua_gc(L, LUA_GCISRUNNING) < 0;
    return in_finalizer ? 0 : object_close(L);
}

int object_index(lua_State *L)
{
    Object *object = check_any_object(L);
    if (lua_type(L, 2) == LUA_TSTRING && strcmp(lua_tostring(L, 2), "close") == 0) {
        luaL_getmetafield(L, 1, "__close");
        return 1;
    }
    check_open(L, object);
    if (lua_getiuservalue(L, 1, 1) == LUA_TTABLE) {
        lua_pushvalue(L, 2);
        if (lua_gettable(L, -2) != LUA_TNIL)
            return 1;
    }
    lua_getmetatable(L, 1);
    lua_rawgetp(L, -1, &METHODS);
    lua_pushvalue(L, 2);
    lua_gettable(L, -2);
    return 1;
}

static int object_assign(lua_State *L)
{
    Object *object = check_any_object(L);
    check_open(L, object);
    lua_settop(L, 3);
    if (lua_getiuservalue(L, 1, 1) != LUA_TTABLE)
        raise_error(L, "a %s has no fields to set", object->type->name);
    lua_insert(L, 2);
    lua_settable(L, 2);
    return 0;
}

static int object_tostring(lua_State *L)
{
    Object *object = check_any_object(L);
    if (!object->closed && lua_getfield(L, 1, "summary") == LUA_TFUNCTION) {
        lua_pushvalue(L, 1);
        lua_call(L, 1, 1);
    } else {
        lua_pushfstring(L, "%s%s", object->type->name, object->closed ? " (closed)" : "");
    }
    return 1;
}

static const luaL_Reg STANDARD_METAMETHODS[] = {
    {"__gc", object_close},        {"__close", object_close_by_fields}, {"__index", object_index},
    {"__newindex", object_assign}, {"__tostring", object_tostring},     {NULL, NULL},
};

void object_define(lua_State *L, const ObjectType *type, const luaL_Reg *methods,
                   const luaL_Reg *metamethods)
{
    /* Opening the module again finds the metatable, and keeps it for the objects that use it. */
    if (luaL_newmetatable(L, type->name)) {
        luaL_setfuncs(L, STANDARD_METAMETHODS, 0);
        if (metamethods)
            luaL_setfuncs(L, metamethods, 0);
        lua_newtable(L);
        if (methods)
            luaL_setfuncs(L, methods, 0);
        lua_getfield(L, -2, "__close");
        lua_setfield(L, -2, "close");
        lua_rawsetp(L, -2, &METHODS);
    }
    lua_rawgetp(L, -1, &METHODS);
    lua_remove(L, -2);
}

enum { MAX_PINNED = 8 };

typedef struct Pin {
    Object *objects[MAX_PINNED];
    int count;
} Pin;

static void pin_release(void *self)
{
    Pin *pin = self;
    while (pin->count > 0)
        pin->objects[--pin->count]->pins--;
}

static const ObjectType PIN = {"cleave.Pin", sizeof(Pin), pin_release};

void object_pin(lua_State *L, int first, int count)
{
    first = lua_absindex(L, first);
    luaL_argcheck(L, count <= MAX_PINNED, first + MAX_PINNED, "too many objects to pin");
    lua_createtable(L, count, 0); /* keeps the pinned objects alive */
    Pin *pin = object_new_with_fields(L, &PIN, -1);
    for (int index = first; index < first + count; index++) {
        Object *object = to_object(L, index);
        if (!object)
            continue;
        object->pins++;
        pin->objects[pin->count++] = object;
        lua_pushvalue(L, index);
        lua_rawseti(L, -3, pin->count);
    }
    lua_remove(L, -2);
}

static int native_pin(lua_State *L)
{
    object_pin(L, 1, lua_gettop(L));
    return 1;
}

static int native_check_unpinned(lua_State *L)
{
    Object *object = to_object(L, 1);
    if (object)
        check_unpinned(L, object);
    return 0;
}

static int native_typename(lua_State *L)
{
    Object *object = to_object(L, 1);
    lua_pushstring(L, object ? object->type->name : NULL);
    return 1;
}

/* An object's methods and its fields, for completion and help. */
static int native_members(lua_State *L)
{
    check_any_object(L);
    lua_getmetatable(L, 1);
    lua_rawgetp(L, -1, &METHODS);
    lua_getiuservalue(L, 1, 1);
    return 2;
}

static const luaL_Reg FUNCTIONS[] = {
    {"pin", native_pin},
    {"check_unpinned", native_check_unpinned},
    {"typename", native_typename},
    {"members", native_members},
    {NULL, NULL},
};

void open_objects(lua_State *L)
{
    object_define(L, &PIN, NULL, NULL);
    lua_pop(L, 1);
    luaL_setfuncs(L, FUNCTIONS, 0);
}
