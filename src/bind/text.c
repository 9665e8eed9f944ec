/* Unicode width and normal forms, and numbers as text. Any string is welcome, valid UTF-8 or not.
 */
#include "bind/module.h"
#include "data/decimal.h"

#include <lauxlib.h>
#include <stdio.h>
#include <utf8proc.h>

typedef struct Character {
    utf8proc_int32_t code; /* negative for a byte that is not UTF-8 */
    size_t bytes;
} Character;

static Character character_at(const char *text, size_t length)
{
    utf8proc_int32_t code = -1;
    utf8proc_ssize_t bytes =
        utf8proc_iterate((const utf8proc_uint8_t *)text, (utf8proc_ssize_t)length, &code);
    return bytes > 0 ? (Character){code, (size_t)bytes} : (Character){-1, 1};
}

/* Gives the columns and the bytes of the longest prefix that fits in a number of columns. */
static int native_text_fit(lua_State *L)
{
    size_t length = 0;
    const char *text = luaL_checklstring(L, 1, &length);
    lua_Integer limit = luaL_optinteger(L, 2, LUA_MAXINTEGER);
    lua_Integer columns = 0;
    size_t bytes = 0;
    while (bytes < length) {
        Character next = character_at(text + bytes, length - bytes);
        int width = next.code < 0 ? 1 : utf8proc_charwidth(next.code);
        if (columns + width > limit)
            break;
        columns += width;
        bytes += next.bytes;
    }
    lua_pushinteger(L, columns);
    lua_pushinteger(L, (lua_Integer)bytes);
    return 2;
}

static void add_visible(luaL_Buffer *buffer, const char *text, Character character)
{
    static const char *const NAMED[] = {['\t'] = "\\t", ['\n'] = "\\n", ['\r'] = "\\r"};
    if (character.code >= 0 && utf8proc_category(character.code) != UTF8PROC_CATEGORY_CC) {
        luaL_addlstring(buffer, text, character.bytes);
    } else if (character.code >= 0 && character.code <= '\r' && NAMED[character.code]) {
        luaL_addstring(buffer, NAMED[character.code]);
    } else {
        for (size_t i = 0; i < character.bytes; i++) {
            char escape[sizeof "\\xFF"];
            snprintf(escape, sizeof escape, "\\x%02X", (unsigned char)text[i]);
            luaL_addstring(buffer, escape);
        }
    }
}

static int native_text_visible(lua_State *L)
{
    size_t length = 0;
    const char *text = luaL_checklstring(L, 1, &length);
    luaL_Buffer buffer;
    luaL_buffinit(L, &buffer);
    for (size_t at = 0; at < length;) {
        Character next = character_at(text + at, length - at);
        add_visible(&buffer, text + at, next);
        at += next.bytes;
    }
    luaL_pushresult(&buffer);
    return 1;
}

/* Gives nothing for text that is not UTF-8. The work space is Lua's, so an error leaks nothing. */
static int native_text_normalize(lua_State *L)
{
    size_t length = 0;
    const utf8proc_uint8_t *text = (const utf8proc_uint8_t *)luaL_checklstring(L, 1, &length);
    utf8proc_option_t options =
        UTF8PROC_STABLE | UTF8PROC_COMPOSE | (lua_toboolean(L, 2) ? UTF8PROC_CASEFOLD : 0);
    utf8proc_ssize_t count = utf8proc_decompose(text, (utf8proc_ssize_t)length, NULL, 0, options);
    if (count < 0)
        return 0;
    utf8proc_int32_t *codes = lua_newuserdatauv(L, ((size_t)count + 1) * sizeof *codes, 0);
    utf8proc_decompose(text, (utf8proc_ssize_t)length, codes, count, options);
    utf8proc_ssize_t bytes = utf8proc_reencode(codes, count, options);
    lua_pushlstring(L, (const char *)codes, (size_t)bytes);
    return 1;
}

static int native_text_number(lua_State *L)
{
    char text[DECIMAL_BYTES];
    lua_pushlstring(L, text, (size_t)(decimal_write(text, luaL_checknumber(L, 1)) - text));
    return 1;
}

static const luaL_Reg FUNCTIONS[] = {
    {"text_fit", native_text_fit},
    {"text_visible", native_text_visible},
    {"text_normalize", native_text_normalize},
    {"text_number", native_text_number},
    {NULL, NULL},
};

void open_text(lua_State *L) { luaL_setfuncs(L, FUNCTIONS, 0); }
