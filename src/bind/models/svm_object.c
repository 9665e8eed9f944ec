#include "bind/models/svm_object.h"

#include "bind/errors.h"
#include "bind/fields.h"
#include "bind/models/kernel.h"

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
    static const char *const TYPES[] = {
        [SVM_C_SVC] = "c_svc",   [SVM_NU_SVC] = "nu_svc",       [SVM_EPSILON_SVR] = "epsilon_svr",
        [SVM_NU_SVR] = "nu_svr", [SVM_ONE_CLASS] = "one_class", NULL};
    return (SvmOptions){
        .kernel = check_kernel(L, table),
        .type = (SvmType)field_choice(L, table, "type", TYPES),
        .cost = field_number_or(L, table, "C", 1),
        .nu = field_number_or(L, table, "nu", 0),
        .epsilon = field_number_or(L, table, "epsilon", 0),
        .tolerance = field_number(L, table, "tolerance"),
        .probability = field_flag(L, table, "probability"),
        .landmarks = field_flag(L, table, "landmarks") ? field_count(L, table, "landmarks") : 0,
        .seed = field_flag(L, table, "seed") ? (uint64_t)field_integer(L, table, "seed") : 0,
        .cache_bytes = field_count(L, table, "cache_bytes"),
    };
}
