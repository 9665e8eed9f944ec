/* What the bindings of the file readers share: an open file as userdata. */
#ifndef CLEAVE_BIND_DATA_READERS_H
#define CLEAVE_BIND_DATA_READERS_H

#include "bind/object.h"
#include "data/readers/dictionary.h"
#include "data/readers/source.h"

extern const ObjectType SOURCE_TYPE;

/* Pushes an empty source, with the name that messages give it. */
Source *push_source(lua_State *L, const char *name);

/* The next three are for methods, whose object has the file's name in its field `name`. */

/* Argument 1, pinned by a guard that this pushes, so that no finalizer can change or free it. */
void *hold_self(lua_State *L, const ObjectType *type);

/* The text of about as many bytes as argument 2 says. */
Text check_text(lua_State *L, Source *source);

/* As check_status(), with the file's name in the message. */
void check_reading(lua_State *L, Status status, const Error *error);

/* Pushes a matrix that takes over the storage of this one. */
void push_moved_matrix(lua_State *L, Matrix *matrix);

/* Pushes a list of the texts, in the order of their codes. */
void push_texts(lua_State *L, const Dictionary *texts);

/* These set a field of the table on top of the stack to a list. */
void set_number_list(lua_State *L, const char *name, const List *numbers);
void set_text_list(lua_State *L, const char *name, const Dictionary *texts);

#endif
