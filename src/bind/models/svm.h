/* The userdata behind kernel SVMs, shared by the files that bind it. */
#ifndef CLEAVE_BIND_MODELS_SVM_H
#define CLEAVE_BIND_MODELS_SVM_H

#include "bind/object.h"
#include "models/svm/predict.h"
#include "models/svm/train.h"

typedef struct Svm {
    SvmModel model;
    Predictor predictor;
} Svm;

extern const ObjectType SVM_TYPE;

/* Raises unless it holds a model. */
Svm *check_fitted_svm(lua_State *L, int index);

/* Takes over a model, dropping the old one. */
void svm_replace(lua_State *L, Svm *svm, SvmModel *model);

SvmOptions check_svm_options(lua_State *L, int table);

/* What a sweep's fits share. `rows` is a list of the pool's rows, checked and pushed as scratch. */
const KernelData *check_pool(lua_State *L, int index);
const uint32_t *check_pool_rows(lua_State *L, const KernelData *data, int table, const char *name,
                                size_t count);
SolutionPath *check_trail(lua_State *L, int index);

/* Each adds its functions to the table on top of the stack. */
void open_svm_state(lua_State *L);
void open_svm_reuse(lua_State *L);

#endif
