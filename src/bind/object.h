/* The life cycle that all our userdata shares.
 *
 * An object is made zeroed, with its metatable, before it acquires anything, so a Lua error at any
 * later point leaks nothing. Indexing looks in its table of fields, which Lua code supplies along
 * with that table's own metatable, and then in its type's methods. A closed object refuses all
 * but `close`, and a pinned one refuses to close. If the table of fields has a __close, closing
 * calls that instead, and the object stays open until it is collected. */
#ifndef CLEAVE_BIND_OBJECT_H
#define CLEAVE_BIND_OBJECT_H

#include <lauxlib.h>
#include <lua.h>
#include <stdbool.h>

typedef struct ObjectType {
    const char *name;
    size_t size;
    void (*release)(void *self); /* runs once, maybe on a zeroed object; may be NULL */
} ObjectType;

/* Pushes the type's table of methods. Either list may be NULL, and `metamethods` may replace the
 * standard ones. The standard __tostring calls the object's `summary` method if it has one. */
void object_define(lua_State *L, const ObjectType *type, const luaL_Reg *methods,
                   const luaL_Reg *metamethods);

/* Pushes a zeroed object. The payload is only 8-byte aligned. */
void *object_new(lua_State *L, const ObjectType *type);

/* The same, with the table at `fields` as its fields. */
void *object_new_with_fields(lua_State *L, const ObjectType *type, int fields);

/* NULL if the value has another type. Raises if it is closed. */
void *object_test(lua_State *L, int index, const ObjectType *type);
void *object_check(lua_State *L, int index, const ObjectType *type);

/* For a change that a running callback must not make: also raises if the object is pinned. */
void *object_check_unpinned(lua_State *L, int index, const ObjectType *type);

/* Pushes a guard that pins every object among `count` stack slots until it is closed. */
void object_pin(lua_State *L, int first, int count);

/* Tells the collector about memory that it cannot see. This may run finalizers. */
void object_report_bytes(lua_State *L, size_t bytes);

/* A __close for a type whose memory C holds across allocations from Lua. Any of those may run a
 * finalizer, so an object closed by one keeps its memory until it is collected. */
int object_close_borrowed(lua_State *L);

/* The standard __index, for a type whose own __index falls back on it. */
int object_index(lua_State *L);

void open_objects(lua_State *L);

#endif
