/* What the bindings of the file readers share: an open file as userdata. */
#ifndef CLEAVE_BIND_READERS_H
#define CLEAVE_BIND_READERS_H

#include "data/matrix.h"
#include "data/readers/source.h"

#include <lua.h>

/* These are for the methods of a source, which is their first argument. */

/* Pins the source, which pushes a guard, so that no finalizer can move or free its buffer. */
Source *hold_source(lua_State *L);

/* The text of about as many bytes as argument 2 says. */
Text check_text(lua_State *L, Source *source);

/* As check_status(), with the file's name in the message. */
void check_reading(lua_State *L, Status status, const Error *error);

/* Pushes a matrix that takes over the storage of this one. */
void push_moved_matrix(lua_State *L, Matrix *matrix);

#endif
