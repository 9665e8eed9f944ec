/* Raising Lua errors that point at the user's line, however deep in the library they start. */
#ifndef CLEAVE_BIND_ERRORS_H
#define CLEAVE_BIND_ERRORS_H

#include "base/status.h"

#include <lua.h>

/* The format is lua_pushfstring's: %s, %d, %I, %f. */
_Noreturn void raise_error(lua_State *L, const char *format, ...);

/* Raises "interrupted!", and clears the Ctrl-C flag. */
_Noreturn void raise_interrupt(lua_State *L);

/* Raises unless the status is STATUS_OK. `error` may be NULL if it cannot be STATUS_INVALID. */
void check_status(lua_State *L, Status status, const Error *error);

void open_errors(lua_State *L);

#endif
