/* What reading and writing models as text needs from C. */
#include "data/model_text.h"

#include "bind/errors.h"
#include "bind/fields.h"
#include "bind/matrix_object.h"
#include "bind/module.h"

static int parse_model_lines(lua_State *L)
{
    ModelText source;
    source.text = luaL_checklstring(L, 1, &source.length);
    source.first_line = field_count(L, 2, "first_line");
    source.lines = field_count(L, 2, "lines");
    source.leading = field_count(L, 2, "leading");
    Matrix *numbers = push_empty_matrix(L);
    Matrix *pairs = push_empty_matrix(L);
    size_t first_index = 1;
    Error error;
    check_status(L, model_text_parse(&source, numbers, pairs, &first_index, &error), &error);
    object_report_bytes(L, matrix_bytes(numbers) + matrix_bytes(pairs));
    lua_pushinteger(L, (lua_Integer)first_index);
    return 3;
}

static int nonzeros(lua_State *L)
{
    lua_Integer i = luaL_checkinteger(L, 2);
    lua_newtable(L);
    lua_newtable(L);
    const Matrix *matrix = check_matrix(L, 1);
    luaL_argcheck(L, i >= 1 && (size_t)i <= matrix->rows, 2, "no such row");
    Row row = matrix_row(matrix, (size_t)i - 1);
    lua_Integer count = 0;
    for (size_t k = 0; k < row.count; k++) {
        if (row.values[k] != 0) {
            lua_pushinteger(L, (lua_Integer)row_column(row, k) + 1);
            lua_rawseti(L, -3, ++count);
            lua_pushnumber(L, row.values[k]);
            lua_rawseti(L, -2, count);
        }
    }
    return 2;
}

void open_model_text(lua_State *L)
{
    static const luaL_Reg functions[] = {
        {"parse_model_lines", parse_model_lines}, {"nonzeros", nonzeros}, {NULL, NULL}};
    luaL_setfuncs(L, functions, 0);
}
