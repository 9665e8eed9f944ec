/* What the models' bindings share: a fit's examples, and its link to the Lua `run` table. */
#ifndef CLEAVE_BIND_TRAINING_H
#define CLEAVE_BIND_TRAINING_H

#include "base/monitor.h"
#include "base/status.h"
#include "models/examples.h"

#include <lua.h>

/* Reads a cleave.Examples table, which must stay on the stack. */
Examples check_examples(lua_State *L, int index);

typedef struct Run {
    Monitor monitor;
    lua_State *L;
    int table;   /* stack slot of the cleave.Run */
    int failure; /* stack slot for a callback's error */
    bool failed;
} Run;

/* Pushes one slot, which must stay until run_close(). A run table of nil has no listener. */
void run_open(lua_State *L, int index, Run *run);

/* Calls `function` under lua_pcall with `context` and the run table as its two arguments, so that
 * no error jumps through the core. Gives its first result as a boolean, and false on an error. */
bool run_call(Run *run, lua_CFunction function, void *context);

/* Sets `stopped` and `failure` in the run table, for Lua to act on once the model is in order.
 * Raises if the status is a failure. */
void run_close(Run *run, Status status, const Error *error);

#endif
