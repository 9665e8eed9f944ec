/* The loops behind the transforms and data:describe. */
#include "bind/errors.h"
#include "bind/fields.h"
#include "bind/matrix_object.h"
#include "bind/module.h"
#include "bind/plain_row.h"
#include "data/encode.h"
#include "data/polynomial.h"
#include "data/statistics.h"

#include <string.h>

static void push_summary(lua_State *L, const ColumnSummary *summary)
{
    lua_createtable(L, 0, 7);
    set_integer(L, "missing", (lua_Integer)summary->missing);
    set_number(L, "min", summary->min);
    set_number(L, "max", summary->max);
    set_number(L, "mean", summary->mean);
    set_number(L, "std", summary->std);
    set_number(L, "skewness", summary->skewness);
    set_flag(L, "whole", summary->whole);
}

static int native_summarize(lua_State *L)
{
    size_t cols = check_stored(L, 1)->cols;
    ColumnSummary *summaries = push_scratch(L, cols, sizeof *summaries);
    check_status(L, summarize_columns(check_stored(L, 1), summaries), NULL);
    lua_createtable(L, (int)cols, 0);
    for (size_t j = 0; j < cols; j++) {
        push_summary(L, &summaries[j]);
        lua_rawseti(L, -2, (lua_Integer)j + 1);
    }
    return 1;
}

static int native_used_columns(lua_State *L)
{
    const Matrix *matrix = check_matrix(L, 1);
    luaL_argcheck(L, matrix_is_sparse(matrix), 1, "must be sparse");
    uint32_t *columns = push_scratch(L, matrix_entries(matrix), sizeof *columns);
    size_t count = find_used_columns(matrix, columns);
    lua_createtable(L, (int)count, 0);
    for (size_t k = 0; k < count; k++) {
        lua_pushinteger(L, (lua_Integer)columns[k] + 1);
        lua_rawseti(L, -2, (lua_Integer)k + 1);
    }
    return 1;
}

static _Noreturn void refuse_plan(lua_State *L)
{
    raise_error(L, "this transform's state is damaged; fit it again");
}

static const double *plan_field(lua_State *L, int table, const char *name, size_t count)
{
    const Matrix *column = field_matrix(L, table, name);
    if (matrix_is_sparse(column) || column->rows != count || column->cols != 1)
        refuse_plan(L);
    return column->values;
}

static Status map_encode(Matrix *result, const Matrix *rows, const void *plan)
{
    return encode_columns(result, rows, plan);
}

static Plan check_plan(lua_State *L, int table, size_t cols)
{
    if (!lua_istable(L, table))
        refuse_plan(L);
    size_t count = field_matrix(L, table, "source")->rows;
    Plan plan = {
        .count = count,
        .source = plan_field(L, table, "source", count),
        .match = plan_field(L, table, "match", count),
        .fill = plan_field(L, table, "fill", count),
        .unit = plan_field(L, table, "unit", count),
        .centre = plan_field(L, table, "centre", count),
        .spread = plan_field(L, table, "spread", count),
        .width = plan_field(L, table, "width", count),
        .offset = plan_field(L, table, "offset", count),
        .dense = field_flag(L, table, "dense"),
    };
    if (!plan_fits(&plan, cols))
        refuse_plan(L);
    return plan;
}

static int native_encode(lua_State *L)
{
    lua_settop(L, 2);
    const StoredMatrix *source = check_stored(L, 1);
    Matrix *result = push_empty_matrix(L);
    Plan plan = check_plan(L, 2, source->cols);
    finish_matrix(L, result, stored_map_rows(result, source, plan.count, map_encode, &plan));
    return 1;
}

/* (row, features, plan) gives a list. */
static int native_encode_row(lua_State *L)
{
    PlainRow row;
    if (!read_plain_row(L, 1, &row))
        return 0;
    Plan plan = check_plan(L, 3, row.x.cols);
    if (plan.count > PLAIN_ROW_MAX)
        return 0;
    Matrix result = {0};
    check_status(L, encode_columns(&result, stored_doubles(&row.x), &plan), NULL);
    memcpy(row.values, result.values, plan.count * sizeof *row.values);
    matrix_release(&result); /* before Lua can raise */
    push_numbers(L, row.values, plan.count);
    return 1;
}

static Status map_normalize(Matrix *result, const Matrix *rows, const void *norm)
{
    return normalize_rows(result, rows, *(const Norm *)norm);
}

static int native_normalize(lua_State *L)
{
    static const char *const NORMS[] = {"l1", "l2", "max", NULL};
    const StoredMatrix *source = check_stored(L, 1);
    Norm norm = (Norm)luaL_checkoption(L, 2, NULL, NORMS);
    Matrix *result = push_empty_matrix(L);
    finish_matrix(L, result, stored_map_rows(result, source, source->cols, map_normalize, &norm));
    return 1;
}

static int native_polynomial(lua_State *L)
{
    const Matrix *source = check_matrix(L, 1);
    lua_Integer degree = luaL_checkinteger(L, 2);
    luaL_argcheck(L, degree >= 1 && degree <= POLYNOMIAL_MAX_DEGREE, 2, "out of range");
    if (polynomial_terms(source->cols, (size_t)degree) > (double)MATRIX_MAX_SIDE)
        raise_error(L,
                    "%I columns have too many products of degree %I; lower it, or use "
                    "cleave.svm { kernel = \"poly\" }",
                    (lua_Integer)source->cols, degree);
    Matrix *result = push_empty_matrix(L);
    finish_matrix(L, result, polynomial_expand(result, source, (size_t)degree));
    return 1;
}

static const luaL_Reg FUNCTIONS[] = {
    {"summarize", native_summarize},
    {"used_columns", native_used_columns},
    {"encode", native_encode},
    {"normalize", native_normalize},
    {"polynomial", native_polynomial},
    {"encode_row", native_encode_row},
    {NULL, NULL},
};

void open_transforms(lua_State *L)
{
    luaL_setfuncs(L, FUNCTIONS, 0);
    set_integer(L, "max_degree", POLYNOMIAL_MAX_DEGREE);
}
