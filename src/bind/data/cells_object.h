/* The cells of a workbook, of JSON Lines or of a database, as userdata. */
#ifndef CLEAVE_BIND_DATA_CELLS_OBJECT_H
#define CLEAVE_BIND_DATA_CELLS_OBJECT_H

#include "data/readers/cells.h"

#include <lua.h>

Cells *push_cells(lua_State *L);

#endif
