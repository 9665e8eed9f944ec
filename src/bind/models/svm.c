#include "bind/models/svm.h"

#include "bind/errors.h"
#include "bind/fields.h"
#include "bind/matrix_object.h"
#include "bind/models/kernel.h"
#include "bind/models/training.h"
#include "bind/module.h"

static void release(void *self)
{
    Svm *svm = self;
    predictor_release(&svm->predictor);
    svm_model_release(&svm->model);
}

const ObjectType SVM_TYPE = {"cleave.SVM", sizeof(Svm), release};

Svm *check_fitted_svm(lua_State *L, int index)
{
    Svm *svm = object_check(L, index, &SVM_TYPE);
    if (!svm->model.rho)
        raise_error(L, "this SVM is not fitted; call model:fit(data) first");
    return svm;
}

void svm_replace(lua_State *L, Svm *svm, SvmModel *model)
{
    release(svm);
    svm->model = *model;
    *model = (SvmModel){0};
    object_report_bytes(L, 2 * svm_model_bytes(&svm->model)); /* prediction packs a copy */
}

SvmOptions check_svm_options(lua_State *L, int table)
{
    static const char *const TYPES[] = {"c_svc",  "nu_svc",    "epsilon_svr",
                                        "nu_svr", "one_class", NULL};
    return (SvmOptions){
        .kernel = check_kernel(L, table),
        .type = (SvmType)field_choice(L, table, "type", TYPES),
        .cost = field_number_or(L, table, "C", 1),
        .nu = field_number_or(L, table, "nu", 0),
        .epsilon = field_number_or(L, table, "epsilon", 0),
        .tolerance = field_number(L, table, "tolerance"),
        .probability = field_flag(L, table, "probability"),
        .seed = field_flag(L, table, "seed") ? (uint64_t)field_integer(L, table, "seed") : 0,
        .cache_bytes = field_count(L, table, "cache_bytes"),
    };
}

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
    const Matrix *x = examples->x;
    if (options->kernel.kind == KERNEL_PRECOMPUTED && (matrix_is_sparse(x) || x->rows != x->cols))
        raise_error(L,
                    "a precomputed kernel must be square, with a column for each training row, "
                    "but this has %I rows and %I columns",
                    (lua_Integer)x->rows, (lua_Integer)x->cols);
}

/* The totals over all machines, and the worst outcome. */
static void push_summary(lua_State *L, const Machine *machines, size_t pairs)
{
    static const char *const OUTCOMES[] = {"converged", "stopped", "step_limit", "imprecise",
                                           "no_margin"};
    Machine total = {0};
    lua_createtable(L, 0, 6);
    lua_createtable(L, (int)pairs, 0);
    lua_createtable(L, (int)pairs, 0);
    for (size_t pair = 0; pair < pairs; pair++) {
        const Machine *machine = &machines[pair];
        total.outcome = machine->outcome > total.outcome ? machine->outcome : total.outcome;
        total.steps += machine->steps;
        total.objective += machine->objective;
        total.gap = fmax(total.gap, machine->gap);
        lua_pushnumber(L, machine->bound);
        lua_rawseti(L, -3, (lua_Integer)pair + 1);
        lua_pushnumber(L, machine->squared_norm);
        lua_rawseti(L, -2, (lua_Integer)pair + 1);
    }
    lua_setfield(L, -3, "energies");
    lua_setfield(L, -2, "bounds");
    set_string(L, "outcome", OUTCOMES[total.outcome]);
    set_integer(L, "iterations", (lua_Integer)total.steps);
    set_number(L, "objective", total.objective);
    set_number(L, "gap", total.gap);
    set_number(L, "epsilon", machines->epsilon);
}

/* Reads where the fit starts and what it shares, leaving those values on the stack. */
static void check_setup(lua_State *L, int table, SvmTraining *training)
{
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
        lua_getfield(L, table, "trail");
        training->path = check_trail(L, -1);
    }
}

static int svm_fit(lua_State *L)
{
    enum { SELF = 1, EXAMPLES, OPTIONS, RUN, SETUP };
    Svm *svm = object_check(L, SELF, &SVM_TYPE);
    Examples examples = check_examples(L, EXAMPLES);
    SvmOptions options = check_svm_options(L, OPTIONS);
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
    KernelData data = {0};
    SvmModel model = {0};
    Status status = STATUS_OK;
    if (!training.data) {
        status = svm_open_own_data(&data, &examples, &options);
        training.data = &data;
    }
    if (status == STATUS_OK)
        status = svm_train(&model, machines, &training, &error);
    kernel_data_release(&data);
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
        if (matrix_is_sparse(query->x) ||
            (query->by_vector ? v : model->examples[v]) >= query->x->cols)
            raise_error(L, "a precomputed kernel needs a column for each training row");
}

static int svm_evaluate(lua_State *L)
{
    enum { SELF = 1, X, QUERY };
    static const char *const OUTPUTS[] = {"pairwise", "decision", "probability", NULL};
    luaL_checktype(L, QUERY, LUA_TTABLE);
    object_pin(L, SELF, 2); /* the collector, and so a user's finalizer, may run below */
    lua_toclose(L, -1);
    Svm *svm = check_fitted_svm(L, SELF);
    Query query = {
        .x = check_matrix(L, X),
        .output = (Output)field_choice(L, QUERY, "output", OUTPUTS),
        .precise = field_flag(L, QUERY, "precise"),
        .by_vector = field_flag(L, QUERY, "by_vector"),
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
    return 1;
}

static const luaL_Reg FUNCTIONS[] = {
    {"new", svm_new},
    {"fit", svm_fit},
    {"evaluate", svm_evaluate},
    {NULL, NULL},
};

void open_svm(lua_State *L)
{
    object_define(L, &SVM_TYPE, NULL, NULL);
    lua_pop(L, 1);
    luaL_newlib(L, FUNCTIONS);
    open_svm_state(L);
    open_svm_reuse(L);
    lua_setfield(L, -2, "svm");
}
