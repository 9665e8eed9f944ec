/* What a sweep keeps between SVM fits: a pool of encoded rows, and a path of solutions. */
#ifndef CLEAVE_BIND_MODELS_SVM_POOL_H
#define CLEAVE_BIND_MODELS_SVM_POOL_H

#include "models/svm/train.h"

#include <lua.h>

const KernelData *check_pool(lua_State *L, int index);
SolutionPath *check_solution_path(lua_State *L, int index);

/* The field `name` is a list of `count` of the pool's rows. It is checked and pushed as scratch. */
const uint32_t *check_pool_rows(lua_State *L, const KernelData *data, int table, const char *name,
                                size_t count);

/* Adds its functions to the table on top of the stack. */
void open_svm_pool(lua_State *L);

#endif
