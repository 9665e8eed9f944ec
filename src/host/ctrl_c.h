/* Ctrl-C. The handler sets the flag that C loops poll, and hooks the running coroutine so that Lua
 * code stops too. Whichever takes the flag raises "interrupted!". */
#ifndef CLEAVE_HOST_CTRL_C_H
#define CLEAVE_HOST_CTRL_C_H

#include <lua.h>
#include <stdbool.h>

/* Installs the handler, and makes the coroutine library tell it which coroutine runs. */
void ctrl_c_install(lua_State *L);

/* lua_pcall() for the user's code. Outside such a call, Ctrl-C only sets the flag. */
int ctrl_c_pcall(lua_State *L, int arguments, int results, int handler);

/* Pressing again while a C function ignores the flag ends a script, as in lua5.4. After this call
 * it only prints a hint, since a prompt's variables are worth more than a moment's wait. */
void ctrl_c_spare_session(void);

#endif
