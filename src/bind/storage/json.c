/* Lua values to JSON and back, through Jansson. Integers and floats stay apart, doubles keep every
 * bit, and keys are sorted by their bytes, so that one value always gives one text. */

#include "bind/errors.h"
#include "bind/module.h"
#include "bind/object.h"

#include <jansson.h>
#include <locale.h>
#include <stdlib.h>

/* Owns whatever a Lua error would leak. */
typedef struct Document {
    json_t *root;
    char *text;
    locale_t plain; /* Jansson mishandles a decimal point of several bytes */
} Document;

static void release(void *self)
{
    Document *document = self;
    json_decref(document->root);
    free(document->text);
    if (document->plain)
        freelocale(document->plain);
}

static const ObjectType DOCUMENT_TYPE = {"cleave.Json", sizeof(Document), release};

enum { MAX_DEPTH = 200 };
enum { NULL_IS_FALSE = 2 }; /* the position of from_json's argument that allows a null */

static void check_memory(lua_State *L, bool allocated)
{
    check_status(L, allocated ? STATUS_OK : STATUS_NO_MEMORY, NULL);
}

static void check_depth(lua_State *L, int depth)
{
    if (depth > MAX_DEPTH)
        raise_error(L, "its JSON is nested more than %d deep", MAX_DEPTH);
    luaL_checkstack(L, 4, NULL);
}

static Document *push_document(lua_State *L)
{
    Document *document = object_new(L, &DOCUMENT_TYPE);
    lua_toclose(L, -1);
    document->plain = newlocale(LC_ALL_MASK, "C", NULL);
    check_memory(L, document->plain != NULL);
    return document;
}

/* An empty table is a list, unless it has a metatable. */
static bool is_list(lua_State *L)
{
    if (lua_rawlen(L, -1) > 0)
        return true;
    if (lua_getmetatable(L, -1)) {
        lua_pop(L, 1);
        return false;
    }
    lua_pushnil(L);
    if (!lua_next(L, -2))
        return true;
    lua_pop(L, 2);
    return false;
}

/* The value on top of the stack, without its members. NULL if JSON cannot hold it. */
static json_t *new_node(lua_State *L)
{
    switch (lua_type(L, -1)) {
    case LUA_TBOOLEAN:
        return json_boolean(lua_toboolean(L, -1));
    case LUA_TNUMBER:
        return lua_isinteger(L, -1) ? json_integer(lua_tointeger(L, -1))
                                    : json_real(lua_tonumber(L, -1));
    case LUA_TSTRING:
        return json_string(lua_tostring(L, -1));
    case LUA_TTABLE:
        return is_list(L) ? json_array() : json_object();
    default:
        return NULL;
    }
}

/* Each member joins its parent before it is filled, so that the root owns every node. */
// NOLINTNEXTLINE(misc-no-recursion)
static void add_members(lua_State *L, json_t *parent, int depth)
{
    check_depth(L, depth);
    if (json_is_array(parent)) {
        for (lua_Integer i = 1; lua_rawgeti(L, -1, i) != LUA_TNIL; i++, lua_pop(L, 1)) {
            json_t *node = new_node(L);
            check_memory(L, json_array_append_new(parent, node) == 0);
            add_members(L, node, depth + 1);
        }
        lua_pop(L, 1);
    } else if (json_is_object(parent)) {
        for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
            luaL_checktype(L, -2, LUA_TSTRING);
            json_t *node = new_node(L);
            check_memory(L, json_object_set_new(parent, lua_tostring(L, -2), node) == 0);
            add_members(L, node, depth + 1);
        }
    }
}

static int to_json(lua_State *L)
{
    luaL_checktype(L, 1, LUA_TTABLE);
    Document *document = push_document(L);
    lua_pushvalue(L, 1);
    document->root = new_node(L);
    check_memory(L, document->root != NULL);
    add_members(L, document->root, 1);
    locale_t previous = uselocale(document->plain);
    document->text =
        json_dumps(document->root, JSON_COMPACT | JSON_SORT_KEYS | JSON_REAL_PRECISION(17));
    uselocale(previous);
    check_memory(L, document->text != NULL);
    lua_pushstring(L, document->text);
    return 1;
}

// NOLINTNEXTLINE(misc-no-recursion)
static void push_node(lua_State *L, json_t *node, int depth)
{
    check_depth(L, depth);
    if (json_is_array(node)) {
        lua_newtable(L);
        for (size_t i = 0; i < json_array_size(node); i++) {
            push_node(L, json_array_get(node, i), depth + 1);
            lua_rawseti(L, -2, (lua_Integer)i + 1);
        }
    } else if (json_is_object(node)) {
        lua_newtable(L);
        for (void *at = json_object_iter(node); at; at = json_object_iter_next(node, at)) {
            push_node(L, json_object_iter_value(at), depth + 1);
            lua_setfield(L, -2, json_object_iter_key(at));
        }
    } else if (json_is_string(node)) {
        lua_pushstring(L, json_string_value(node));
    } else if (json_is_integer(node)) {
        lua_pushinteger(L, json_integer_value(node));
    } else if (json_is_real(node)) {
        lua_pushnumber(L, json_real_value(node));
    } else if (json_is_boolean(node)) {
        lua_pushboolean(L, json_is_true(node));
    } else if (lua_toboolean(L, NULL_IS_FALSE)) {
        lua_pushboolean(L, false);
    } else {
        raise_error(L, "its JSON holds a null");
    }
}

static int from_json(lua_State *L)
{
    size_t length;
    const char *text = luaL_checklstring(L, 1, &length);
    lua_settop(L, NULL_IS_FALSE);
    Document *document = push_document(L);
    json_error_t error;
    locale_t previous = uselocale(document->plain);
    document->root = json_loadb(text, length, JSON_REJECT_DUPLICATES, &error);
    uselocale(previous);
    if (!document->root)
        raise_error(L, "its JSON is damaged at byte %d (%s)", error.position, error.text);
    push_node(L, document->root, 1);
    return 1;
}

void open_json(lua_State *L)
{
    static const luaL_Reg functions[] = {
        {"to_json", to_json}, {"from_json", from_json}, {NULL, NULL}};
    object_define(L, &DOCUMENT_TYPE, NULL, NULL);
    lua_pop(L, 1);
    luaL_setfuncs(L, functions, 0);
}
