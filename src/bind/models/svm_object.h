/* The userdata behind kernel SVMs, shared by the files that bind it. */
#ifndef CLEAVE_BIND_MODELS_SVM_OBJECT_H
#define CLEAVE_BIND_MODELS_SVM_OBJECT_H

#include "bind/object.h"
#include "models/svm/predict.h"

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

#endif
