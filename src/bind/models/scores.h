/* Turns a row's scores into its label or its number. */
#ifndef CLEAVE_BIND_MODELS_SCORES_H
#define CLEAVE_BIND_MODELS_SCORES_H

#include "data/matrix.h"

#include <lua.h>

typedef struct Labels {
    int list;       /* the stack index of the classes */
    size_t classes; /* 0 for a regression */
    const uint32_t *eligible;
    size_t eligible_count;
} Labels;

/* Reads the classes at `index`, which a regression has as nil, and the eligible ones after them.
 * This may run finalizers, so it comes before taking hold of a model. */
Labels check_labels(lua_State *L, int index);

/* Pushes the answer for one row of scores, and releases those. Raises unless the status is good. */
void push_answer(lua_State *L, const Labels *labels, Matrix *scores, Status status);

#endif
