/* The module "cleave.terminal": what the prompt, which is written in Lua, needs from the host. */
#ifndef CLEAVE_HOST_TERMINAL_H
#define CLEAVE_HOST_TERMINAL_H

#include <lua.h>

int terminal_open(lua_State *L);

#endif
