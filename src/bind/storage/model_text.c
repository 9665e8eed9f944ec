/* The numbers in other programs' model files. */
#include "data/model_text.h"

#include "bind/errors.h"
#include "bind/fields.h"
#include "bind/matrix_object.h"
#include "bind/module.h"
#include "data/readers/number.h"

#include <math.h>

static int parse_model_lines(lua_State *L)
{
    size_t length;
    const char *body = luaL_checklstring(L, 1, &length);
    Text text = {body, body + length, field_count(L, 2, "first_line"), true};
    size_t lines = field_count(L, 2, "lines");
    size_t leading = field_count(L, 2, "leading");
    ModelLines result = {.numbers = push_empty_matrix(L)};
    result.pairs = push_empty_matrix(L);
    Error error;
    check_status(L, model_text_parse(text, lines, leading, &result, &error), &error);
    object_report_bytes(L, matrix_bytes(result.numbers) + matrix_bytes(result.pairs));
    lua_pushinteger(L, (lua_Integer)result.first_index);
    return 3;
}

static int parse_finite(lua_State *L)
{
    size_t length;
    const char *word = luaL_checklstring(L, 1, &length);
    double value;
    if (!number_parse((Span){word, word + length}, '.', &value) || !isfinite(value))
        return 0;
    lua_pushnumber(L, value);
    return 1;
}

void open_model_text(lua_State *L)
{
    static const luaL_Reg functions[] = {
        {"parse_model_lines", parse_model_lines}, {"parse_finite", parse_finite}, {NULL, NULL}};
    luaL_setfuncs(L, functions, 0);
}
