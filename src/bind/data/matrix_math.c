#include "bind/data/matrix_math.h"

#include "base/sizes.h"
#include "bind/errors.h"
#include "bind/fields.h"
#include "bind/matrix_object.h"
#include "data/arithmetic.h"
#include "data/factor.h"
#include "data/nearest.h"
#include "data/product.h"
#include "data/reduce.h"

static _Noreturn void refuse_shapes(lua_State *L, const Matrix *a, const Matrix *b,
                                    const char *rule)
{
    raise_error(L, "a %I x %I and a %I x %I matrix do not fit: %s", (lua_Integer)a->rows,
                (lua_Integer)a->cols, (lua_Integer)b->rows, (lua_Integer)b->cols, rule);
}

static int method_dot(lua_State *L)
{
    const Matrix *a = check_matrix(L, 1);
    const Matrix *b = check_matrix(L, 2);
    Matrix *result = push_empty_matrix(L);
    if (a->cols != b->rows)
        refuse_shapes(L, a, b, "dot needs as many columns in the first as rows in the second");
    finish_matrix(L, result, matrix_product(result, a, b));
    return 1;
}

/* A list of k positions for each row. */
static void push_rankings(lua_State *L, const uint32_t *positions, size_t rows, size_t k)
{
    lua_createtable(L, (int)rows, 0);
    for (size_t i = 0; i < rows; i++) {
        lua_createtable(L, (int)k, 0);
        for (size_t rank = 0; rank < k; rank++) {
            lua_pushinteger(L, (lua_Integer)positions[i * k + rank] + 1);
            lua_rawseti(L, -2, (lua_Integer)rank + 1);
        }
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
}

static int method_smallest(lua_State *L)
{
    const Matrix *matrix = check_matrix(L, 1);
    size_t rows = matrix->rows;
    size_t k = check_position(L, 2, "k", matrix->cols) + 1;
    uint32_t *columns = push_scratch(L, rows, k * sizeof *columns);
    check_status(L, matrix_smallest(check_matrix(L, 1), k, columns), NULL);
    push_rankings(L, columns, rows, k);
    return 1;
}

static int method_nearest(lua_State *L)
{
    const Matrix *x = check_matrix(L, 1);
    const Matrix *queries = check_matrix(L, 2);
    if (x->cols != queries->cols)
        refuse_shapes(L, x, queries, "nearest needs as many columns in both");
    size_t count = queries->rows;
    size_t k = check_position(L, 3, "k", x->rows) + 1;
    uint32_t *rows = push_scratch(L, count, k * sizeof *rows);
    check_status(L, matrix_nearest(check_matrix(L, 1), check_matrix(L, 2), k, rows), NULL);
    push_rankings(L, rows, count, k);
    return 1;
}

/* A number stands as a 1 x 1 matrix whose value lives in `number`. */
static Matrix check_operand(lua_State *L, int index, double *number)
{
    if (object_test(L, index, &MATRIX_TYPE))
        return *check_matrix(L, index);
    if (lua_type(L, index) != LUA_TNUMBER)
        raise_error(L, "a matrix combines with a matrix or a number, not %s; see cleave.matrix",
                    luaL_typename(L, index));
    *number = lua_tonumber(L, index);
    return (Matrix){.rows = 1, .cols = 1, .values = number};
}

static bool sides_fit(size_t a, size_t b) { return a == b || a == 1 || b == 1; }

static int push_combined(lua_State *L, int left, Operator operation, int right)
{
    StoredMatrix *stored = push_empty_stored(L);
    bool number_first = lua_type(L, left) == LUA_TNUMBER;
    int number = number_first ? left : right;
    const StoredMatrix *other = object_test(L, number_first ? right : left, &MATRIX_TYPE);
    if (other && other->storage == STORAGE_BYTES && lua_type(L, number) == LUA_TNUMBER) {
        finish_stored(
            L, stored,
            bytes_combine(stored, other, operation, lua_tonumber(L, number), number_first));
        return 1;
    }
    double numbers[2];
    Matrix *result = &stored->doubles;
    Matrix a = check_operand(L, left, &numbers[0]);
    Matrix b = check_operand(L, right, &numbers[1]);
    if (!sides_fit(a.rows, b.rows) || !sides_fit(a.cols, b.cols))
        refuse_shapes(L, &a, &b, "each side must be equal or 1; the matrix product is a:dot(b)");
    finish_matrix(L, result, matrix_combine(result, &a, operation, &b));
    return 1;
}

/* Several names share each of the next functions, and tell it what to do by an upvalue. */
static int chosen(lua_State *L) { return (int)lua_tointeger(L, lua_upvalueindex(1)); }

static int meta_binary(lua_State *L)
{
    lua_settop(L, 2);
    return push_combined(L, 1, chosen(L), 2);
}

static int method_unary(lua_State *L)
{
    check_stored(L, 1);
    lua_settop(L, 1);
    lua_pushnumber(L, -1); /* the factor of a negation, which the true functions ignore */
    return push_combined(L, 1, chosen(L), 2);
}

static int method_reduce(lua_State *L)
{
    const Matrix *matrix = check_matrix(L, 1);
    Reduction reduction = chosen(L);
    if (reduction != REDUCE_SUM && (matrix->rows == 0 || matrix->cols == 0))
        raise_error(L, "a matrix with no values has no minimum, maximum or spread");
    if (lua_isnoneornil(L, 2) && reduction != REDUCE_ARGMAX) {
        lua_pushnumber(L, matrix_reduce_all(matrix, reduction));
        return 1;
    }
    bool across = check_position(L, 2, "dim", 2) == 1;
    Matrix *result = push_empty_matrix(L);
    finish_matrix(L, result,
                  (across ? matrix_reduce_rows : matrix_reduce_columns)(result, matrix, reduction));
    return 1;
}

static int method_greater(lua_State *L)
{
    check_stored(L, 1);
    lua_settop(L, 2);
    return push_combined(L, 1, GREATER, 2);
}

static int method_clip(lua_State *L)
{
    check_stored(L, 1);
    lua_settop(L, 3);
    bool numbers = lua_type(L, 2) == LUA_TNUMBER && lua_type(L, 3) == LUA_TNUMBER;
    if (numbers && !(lua_tonumber(L, 2) <= lua_tonumber(L, 3)))
        raise_error(L, "matrix:clip: low (%f) must be at most high (%f)", lua_tonumber(L, 2),
                    lua_tonumber(L, 3));
    if (lua_isnil(L, 2) && lua_isnil(L, 3))
        raise_error(L, "matrix:clip needs a low limit, a high limit or both");
    lua_pushvalue(L, 1);
    if (!lua_isnil(L, 2))
        push_combined(L, lua_gettop(L), AT_LEAST, 2);
    if (!lua_isnil(L, 3))
        push_combined(L, lua_gettop(L), AT_MOST, 3);
    return 1;
}

/* Pushes the results of a factorisation, which the core has filled. */
static int finish_factors(lua_State *L, Matrix *const *results, int count, Status status,
                          const Error *error)
{
    check_status(L, status, error);
    for (int k = 0; k < count; k++)
        finish_matrix(L, results[k], STATUS_OK);
    return count;
}

static int method_solve(lua_State *L)
{
    const Matrix *a = check_matrix(L, 1);
    const Matrix *b = check_matrix(L, 2);
    if (a->rows != b->rows)
        refuse_shapes(L, a, b, "a:solve(b) needs as many rows in b as in a");
    Error error;
    Matrix *x = push_empty_matrix(L);
    return finish_factors(L, &x, 1, matrix_solve(x, a, b, &error), &error);
}

static int method_svd(lua_State *L)
{
    const Matrix *a = check_matrix(L, 1);
    Error error;
    Matrix *factors[3];
    for (size_t k = 0; k < COUNT_OF(factors); k++)
        factors[k] = push_empty_matrix(L);
    return finish_factors(L, factors, 3, matrix_svd(factors[0], factors[1], factors[2], a, &error),
                          &error);
}

static int method_eigen(lua_State *L)
{
    const Matrix *a = check_matrix(L, 1);
    Error error;
    Matrix *factors[2];
    for (size_t k = 0; k < COUNT_OF(factors); k++)
        factors[k] = push_empty_matrix(L);
    return finish_factors(L, factors, 2, matrix_eigen(factors[0], factors[1], a, &error), &error);
}

typedef struct Variant {
    const char *name;
    lua_CFunction function;
    int choice;
} Variant;

static const Variant METHOD_VARIANTS[] = {
    {"exp", method_unary, EXP},
    {"log", method_unary, LOG},
    {"sqrt", method_unary, SQRT},
    {"abs", method_unary, ABS},
    {"tanh", method_unary, TANH},
    {"sigmoid", method_unary, SIGMOID},
    {"sum", method_reduce, REDUCE_SUM},
    {"min", method_reduce, REDUCE_MIN},
    {"max", method_reduce, REDUCE_MAX},
    {"std", method_reduce, REDUCE_STD},
    {"argmax", method_reduce, REDUCE_ARGMAX},
    {0},
};

static const Variant OPERATORS[] = {
    {"__add", meta_binary, ADD},
    {"__sub", meta_binary, SUBTRACT},
    {"__mul", meta_binary, MULTIPLY},
    {"__div", meta_binary, DIVIDE},
    {"__pow", meta_binary, POWER},
    {"__unm", method_unary, MULTIPLY},
    {0},
};

static const luaL_Reg METHODS[] = {
    {"dot", method_dot},         {"smallest", method_smallest}, {"nearest", method_nearest},
    {"greater", method_greater}, {"clip", method_clip},         {"solve", method_solve},
    {"svd", method_svd},         {"eigen", method_eigen},       {NULL, NULL},
};

static void set_variants(lua_State *L, const Variant *variants)
{
    for (; variants->name; variants++) {
        lua_pushinteger(L, variants->choice);
        lua_pushcclosure(L, variants->function, 1);
        lua_setfield(L, -2, variants->name);
    }
}

void add_matrix_math(lua_State *L)
{
    luaL_setfuncs(L, METHODS, 0);
    set_variants(L, METHOD_VARIANTS);
    luaL_getmetatable(L, MATRIX_TYPE.name);
    set_variants(L, OPERATORS);
    lua_pop(L, 1);
}
