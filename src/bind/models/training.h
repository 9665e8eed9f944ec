/* What the models' bindings share: a fit's examples, and its link to the Lua `run` table. */
#ifndef CLEAVE_BIND_TRAINING_H
#define CLEAVE_BIND_TRAINING_H

#include "base/run.h"
#include "base/status.h"
#include "models/examples.h"

#include <lua.h>

/* Reads a cleave.Examples table, which must stay on the stack. */
Examples check_examples(lua_State *L, int index);

typedef struct RunLink {
    Run run;
    lua_State *L;
    int table;   /* stack slot of the cleave.Run */
    int failure; /* stack slot for a callback's error */
    bool failed;
} RunLink;

/* Pushes one slot, which must stay until run_link_close(). A run table of nil has no listener. */
void run_link_open(lua_State *L, int index, RunLink *link);

/* Calls `function` under lua_pcall with `context` and the run table as its two arguments, so that
 * no error jumps through the core. Gives its first result as a boolean, and false on an error. */
bool run_link_call(RunLink *link, lua_CFunction function, void *context);

/* Sets `stopped` and `failure` in the run table, for Lua to act on once the model is in order.
 * Raises if the status is a failure. */
void run_link_close(RunLink *link, Status status, const Error *error);

#endif
