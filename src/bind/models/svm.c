/* native.svm: fitting and evaluating. */
#include "bind/errors.h"
#include "bind/fields.h"
#include "bind/matrix_object.h"
#include "bind/models/kernel.h"
#include "bind/models/scores.h"
#include "bind/models/svm_object.h"
#include "bind/models/svm_pool.h"
#include "bind/models/svm_state.h"
#include "bind/models/training.h"
#include "bind/module.h"
#include "bind/plain_row.h"

static int svm_new(lua_State *L)
{
    object_new_with_fields(L, &SVM_TYPE, 1);
    return 1;
}

static void check_problem(lua_State *L, const Examples *examples, const SvmOptions *options)
{
    bool classifies = options->type == SVM_C_SVC || options->type == SVM_NU_SVC;
    if (examples->y->cols != 1)
        raise_error(L, "an SVM predicts one number; for several outputs use cleave.mlp");
    if (classifies ? examples->classes < 2 : examples->classes > 0)
        raise_error(L, "the labels do not suit this kind of SVM");
    if (examples->classes > SVM_MAX_CLASSES)
        raise_error(L,
                    "%I classes are too many for one-vs-one, whose limit is %d; use "
                    "cleave.linear_svm, cleave.mlp or a regressor",
                    (lua_Integer)examples->classes, SVM_MAX_CLASSES);
    const StoredMatrix *x = examples->x;
    if (options->kernel.kind == KERNEL_PRECOMPUTED && (stored_is_sparse(x) || x->rows != x->cols))
        raise_error(L,
                    "a precomputed kernel must be square, with a column for each training row, "
                    "but this has %I rows and %I columns",
                    (lua_Integer)x->rows, (lua_Integer)x->cols);
}

/* Adds the list `inseparable`, of the machines that found no margin. */
static void set_inseparable(lua_State *L, const Machine *machines, size_t pairs)
{
    lua_newtable(L);
    for (size_t pair = 0, count = 0; pair < pairs; pair++) {
        if (machines[pair].outcome == OUTCOME_NO_MARGIN) {
            lua_pushinteger(L, (lua_Integer)pair + 1);
            lua_rawseti(L, -2, (lua_Integer)++count);
        }
    }
    lua_setfield(L, -2, "inseparable");
}

/* The totals over all machines, the least spread and the worst outcome. */
static void push_summary(lua_State *L, const Machine *machines, size_t pairs)
{
    static const char *const OUTCOMES[] = {[OUTCOME_CONVERGED] = "converged",
                                           [OUTCOME_STOPPED] = "stopped",
                                           [OUTCOME_STEP_LIMIT] = "step_limit",
                                           [OUTCOME_IMPRECISE] = "imprecise",
                                           [OUTCOME_NO_MARGIN] = "no_margin"};
    Machine total = {.spread = INFINITY};
    lua_createtable(L, 0, 6);
    lua_createtable(L, (int)pairs, 0);
    lua_createtable(L, (int)pairs, 0);
    for (size_t pair = 0; pair < pairs; pair++) {
        const Machine *machine = &machines[pair];
        total.outcome = machine->outcome > total.outcome ? machine->outcome : total.outcome;
        total.approximate |= machine->approximate;
        total.steps += machine->steps;
        total.objective += machine->objective;
        total.primal += machine->primal;
        total.spread = fmin(total.spread, machine->spread);
        total.gap = fmax(total.gap, machine->gap);
        lua_pushnumber(L, machine->bound);
        lua_rawseti(L, -3, (lua_Integer)pair + 1);
        lua_pushnumber(L, machine->squared_norm);
        lua_rawseti(L, -2, (lua_Integer)pair + 1);
    }
    lua_setfield(L, -3, "squared_norms");
    lua_setfield(L, -2, "bounds");
    if (total.outcome == OUTCOME_NO_MARGIN)
        set_inseparable(L, machines, pairs);
    set_string(L, "outcome", OUTCOMES[total.outcome]);
    set_flag(L, "approximate", total.approximate);
    set_integer(L, "iterations", (lua_Integer)total.steps);
    set_number(L, "objective", total.objective);
    set_number(L, "primal", total.primal);
    set_number(L, "spread", total.spread);
    set_number(L, "gap", total.gap);
    set_number(L, "epsilon", machines->epsilon);
}

/* Reads where the fit starts and what it shares, leaving those values on the stack. */
static void check_setup(lua_State *L, int table, SvmTraining *training)
{
    training->max_steps = (size_t)field_number_or(L, table, "max_steps", 0);
    training->watched = field_flag(L, table, "watched");
    if (lua_getfield(L, table, "start") != LUA_TNIL) {
        training->start = &check_fitted_svm(L, -1)->model;
        training->start_scale = field_number(L, table, "start_scale");
        if (training->start->classes != training->examples->classes)
            raise_error(L, "the model to start from has other classes");
    }
    if (lua_getfield(L, table, "pool") != LUA_TNIL) {
        training->data = check_pool(L, -1);
        training->data_rows =
            check_pool_rows(L, training->data, table, "train", training->examples->x->rows);
        lua_getfield(L, table, "solutions");
        training->path = check_solution_path(L, -1);
    }
}

static int svm_fit(lua_State *L)
{
    enum { SELF = 1, EXAMPLES, OPTIONS, RUN, SETUP };
    Svm *svm = object_check(L, SELF, &SVM_TYPE);
    Examples examples = check_examples(L, EXAMPLES);
    SvmOptions options = check_svm_options(L, OPTIONS);
    lua_getfield(L, EXAMPLES, "x");
    check_kernel_rows(L, -1, options.kernel.kind);
    lua_pop(L, 1);
    check_problem(L, &examples, &options);
    SvmTraining training = {.options = &options, .examples = &examples};
    luaL_checktype(L, SETUP, LUA_TTABLE);
    check_setup(L, SETUP, &training);
    size_t pairs = pair_count(examples.classes);
    Machine *machines = push_scratch(L, pairs, sizeof *machines);
    RunLink link;
    run_link_open(L, RUN, &link);
    training.run = &link.run;

    Error error;
    SvmModel model = {0};
    Status status = svm_train(&model, machines, training, &error);
    if (status == STATUS_OK)
        svm_replace(L, svm, &model);
    run_link_close(&link, status, &error);
    push_summary(L, machines, pairs);
    return 1;
}

static void check_query(lua_State *L, const SvmModel *model, const Query *query)
{
    if (query->output == OUTPUT_PROBABILITY && !model->sigmoids)
        raise_error(L, "this SVM was fitted without probabilities");
    for (size_t v = 0; model->kernel.kind == KERNEL_PRECOMPUTED && v < model->count; v++)
        if (stored_is_sparse(query->x) ||
            (query->by_vector ? v : model->examples[v]) >= query->x->cols)
            raise_error(L, "a precomputed kernel needs a column for each training row");
}

static int svm_evaluate(lua_State *L)
{
    enum { SELF = 1, X, QUERY };
    static const char *const OUTPUTS[] = {[OUTPUT_PAIRWISE] = "pairwise",
                                          [OUTPUT_DECISION] = "decision",
                                          [OUTPUT_PROBABILITY] = "probability",
                                          NULL};
    luaL_checktype(L, QUERY, LUA_TTABLE);
    object_pin(L, SELF, 2); /* the collector, and so a user's finalizer, may run below */
    lua_toclose(L, -1);
    Svm *svm = check_fitted_svm(L, SELF);
    size_t near_zero_count = 0;
    Query query = {
        .x = check_kernel_rows(L, X, svm->model.kernel.kind),
        .output = (Output)field_choice(L, QUERY, "output", OUTPUTS),
        .precise = field_flag(L, QUERY, "precise"),
        .by_vector = field_flag(L, QUERY, "by_vector"),
        .near_zero = field_number_or(L, QUERY, "near_zero", 0),
        .near_zero_count = &near_zero_count,
    };
    if (lua_getfield(L, QUERY, "class_order") != LUA_TNIL) {
        size_t listed;
        const uint32_t *order = check_row_numbers(L, -1, svm->model.classes, &listed);
        query.class_order = listed == svm->model.classes ? order : NULL;
    }
    if (lua_getfield(L, QUERY, "pool") != LUA_TNIL) {
        query.data = check_pool(L, -1);
        query.example_rows =
            check_pool_rows(L, query.data, QUERY, "train", field_count(L, QUERY, "examples"));
        query.x_rows = check_pool_rows(L, query.data, QUERY, "test", query.x->rows);
    }
    Matrix *result = push_empty_matrix(L);
    check_query(L, &svm->model, &query);
    finish_matrix(L, result, svm_predict(result, &svm->model, &svm->predictor, &query));
    lua_pushinteger(L, (lua_Integer)near_zero_count);
    return 2;
}

/* (svm, row, features, classes, eligible). A tabulated kernel needs Lua, and so gives nil. */
static int svm_predict_row(lua_State *L)
{
    Labels labels = check_labels(L, 4);
    Svm *svm = check_fitted_svm(L, 1);
    PlainRow row;
    if (svm->model.kernel.kind == KERNEL_PRECOMPUTED || !read_plain_row(L, 2, &row))
        return 0;
    Query query = {
        .x = &row.x,
        .output = svm->model.sigmoids && labels.classes ? OUTPUT_PROBABILITY : OUTPUT_DECISION,
        .class_order = labels.eligible_count == svm->model.classes ? labels.eligible : NULL,
    };
    Matrix scores = {0};
    push_answer(L, &labels, &scores, svm_predict(&scores, &svm->model, &svm->predictor, &query));
    return 1;
}

static const luaL_Reg FUNCTIONS[] = {
    {"new", svm_new},
    {"fit", svm_fit},
    {"evaluate", svm_evaluate},
    {"predict_row", svm_predict_row},
    {NULL, NULL},
};

void open_svm(lua_State *L)
{
    object_define(L, &SVM_TYPE, NULL, NULL);
    lua_pop(L, 1);
    luaL_newlib(L, FUNCTIONS);
    open_svm_state(L);
    open_svm_pool(L);
    lua_setfield(L, -2, "svm");
}
