/* One row, given as a plain list of finite numbers, on the C stack.
 *
 * For a small model, making and collecting Lua objects costs far more than the arithmetic. So the
 * bindings that take a plain row make none, and hand the core the same matrix as ever. They give
 * nil for any input that is not plain, and the caller then takes the usual way, with its errors. */
#ifndef CLEAVE_BIND_PLAIN_ROW_H
#define CLEAVE_BIND_PLAIN_ROW_H

#include "data/stored.h"

#include <lua.h>

enum { PLAIN_ROW_MAX = 1024 };

typedef struct PlainRow {
    StoredMatrix x; /* a view of the values */
    double values[PLAIN_ROW_MAX];
} PlainRow;

/* Reads the list at `index`, whose due length is the next argument. False if it is not plain. */
bool read_plain_row(lua_State *L, int index, PlainRow *row);

/* Copies the value at `index`, if it is a list of exactly `count` numbers. */
bool read_number_list(lua_State *L, int index, double *values, size_t count);

/* Lua's lists start at 1, so an item 0 would be left out without a word. */
bool has_item_zero(lua_State *L, int index);

#endif
