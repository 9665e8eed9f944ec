/* A fitted SVM as plain data, and back. */
#ifndef CLEAVE_BIND_MODELS_SVM_STATE_H
#define CLEAVE_BIND_MODELS_SVM_STATE_H

#include <lua.h>

/* Adds its functions to the table on top of the stack. */
void open_svm_state(lua_State *L);

#endif
