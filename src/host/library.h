/* Finds cleave's own modules, in a build folder or an installation. */
#ifndef CLEAVE_HOST_LIBRARY_H
#define CLEAVE_HOST_LIBRARY_H

#include <lua.h>

/* Puts them first on Lua's paths, and sets the global `cleave`. Raises if they are missing. */
void library_open(lua_State *L);

/* Pushes the field of a module, which it loads if need be. */
void library_push(lua_State *L, const char *module, const char *field);

#endif
