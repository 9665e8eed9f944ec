/* The per-row loops on either side of a model: lists into columns, and scores into labels. */
#include "bind/models/scores.h"

#include "base/sizes.h"
#include "bind/errors.h"
#include "bind/fields.h"
#include "bind/matrix_object.h"
#include "bind/module.h"
#include "data/ranking.h"

#include <math.h>
#include <string.h>

static int native_column(lua_State *L)
{
    size_t count;
    const double *values = check_numbers(L, 1, &count);
    memcpy(push_matrix(L, count, 1)->values, values, count * sizeof *values);
    return 1;
}

/* Ties go to the class that `eligible` lists first. One column is f(x) for the second of two
 * classes, and there a zero goes to the class listed last, as in LIBSVM and LIBLINEAR. */
static uint32_t best_class(Row scores, const uint32_t *eligible, size_t count)
{
    if (scores.count == 1)
        return count == 1 || scores.values[0] == 0 ? eligible[count - 1] : scores.values[0] > 0;
    uint32_t best = eligible[0];
    for (size_t k = 1; k < count; k++)
        if (scores.values[eligible[k]] > scores.values[best])
            best = eligible[k];
    return best;
}

Labels check_labels(lua_State *L, int index)
{
    Labels labels = {.list = index};
    if (!lua_isnoneornil(L, index)) {
        luaL_checktype(L, index, LUA_TTABLE);
        labels.classes = lua_rawlen(L, index);
        labels.eligible = check_row_numbers(L, index + 1, labels.classes, &labels.eligible_count);
    }
    return labels;
}

static bool scores_fit(const Labels *labels, const Matrix *scores)
{
    return (scores->cols == labels->classes || (scores->cols == 1 && labels->classes == 2)) &&
           labels->eligible_count > 0 && !matrix_is_sparse(scores);
}

static void push_label(lua_State *L, const Labels *labels, Row scores)
{
    lua_rawgeti(L, labels->list, best_class(scores, labels->eligible, labels->eligible_count) + 1);
}

void push_answer(lua_State *L, const Labels *labels, Matrix *scores, Status status)
{
    if (status == STATUS_OK && scores_fit(labels, scores))
        push_label(L, labels, matrix_row(scores, 0));
    else if (status == STATUS_OK && labels->classes == 0 && scores->cols == 1)
        lua_pushnumber(L, scores->values[0]);
    else
        lua_pushnil(L);
    matrix_release(scores);
    check_status(L, status, NULL);
}

static int native_choose_labels(lua_State *L)
{
    Labels labels = check_labels(L, 2);
    const Matrix *scores = check_matrix(L, 1);
    if (!scores_fit(&labels, scores))
        raise_error(L, "the model gave %I scores a row for %I classes", (lua_Integer)scores->cols,
                    (lua_Integer)labels.classes);
    lua_createtable(L, (int)scores->rows, 0);
    for (size_t i = 0; i < scores->rows; i++) {
        push_label(L, &labels, matrix_row(scores, i));
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    return 1;
}

/* (scores, column, classes, positive) -> the areas under the ROC and the precision-recall curve, or
 * nil and a row whose score is NaN. */
static int native_ranking_areas(lua_State *L)
{
    const Matrix *scores = check_matrix(L, 1), *classes = check_matrix(L, 3);
    lua_Integer column = luaL_checkinteger(L, 2);
    double positive = luaL_checknumber(L, 4);
    luaL_argcheck(L, !matrix_is_sparse(scores) && scores->rows > 0, 1, "dense rows expected");
    luaL_argcheck(L, column >= 1 && (size_t)column <= scores->cols, 2, "no such column");
    luaL_argcheck(L, !matrix_is_sparse(classes) && matrix_entries(classes) == scores->rows, 3,
                  "a class for each row expected");
    Ranking ranking = {scores->values + column - 1, scores->cols, classes->values, scores->rows,
                       positive};
    for (size_t i = 0; i < ranking.rows; i++) {
        if (isnan(ranking.scores[i * ranking.stride])) {
            lua_pushnil(L);
            lua_pushinteger(L, (lua_Integer)i + 1);
            return 2;
        }
    }
    double *work = lua_newuserdatauv(L, ranking_work_size(&ranking) * sizeof *work, 0);
    RankingAreas areas = ranking_areas(&ranking, work);
    lua_pushnumber(L, areas.roc);
    lua_pushnumber(L, areas.average_precision);
    return 2;
}

static int native_values(lua_State *L)
{
    const Matrix *matrix = check_matrix(L, 1);
    push_numbers(L, matrix->values, matrix_entries(matrix));
    return 1;
}

/* Lua's own `<` on strings follows the locale. */
static int native_bytes_before(lua_State *L)
{
    size_t length_a, length_b;
    const char *a = luaL_checklstring(L, 1, &length_a);
    const char *b = luaL_checklstring(L, 2, &length_b);
    int order = memcmp(a, b, size_min(length_a, length_b));
    lua_pushboolean(L, order < 0 || (order == 0 && length_a < length_b));
    return 1;
}

static const luaL_Reg FUNCTIONS[] = {
    {"bytes_before", native_bytes_before},   {"column", native_column},
    {"ranking_areas", native_ranking_areas}, {"values", native_values},
    {"choose_labels", native_choose_labels}, {NULL, NULL},
};

void open_scores(lua_State *L) { luaL_setfuncs(L, FUNCTIONS, 0); }
