/* Reads the table that lua/cleave/data/frame.lua makes of a dataset. */
#ifndef CLEAVE_BIND_DATA_FRAME_H
#define CLEAVE_BIND_DATA_FRAME_H

#include "data/frame.h"

#include <lua.h>

/* The frame lasts while the table does, and while what this pushes stays on the stack. */
Frame hold_frame(lua_State *L, int index);

#endif
