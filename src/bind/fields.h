/* Reading and writing table fields and lists. Lua has checked the user's options already, so these
 * checks guard memory safety (a model file may hold anything), not good manners. */
#ifndef CLEAVE_BIND_FIELDS_H
#define CLEAVE_BIND_FIELDS_H

#include <lua.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

double field_number(lua_State *L, int table, const char *name);
double field_number_or(lua_State *L, int table, const char *name, double fallback);
lua_Integer field_integer(lua_State *L, int table, const char *name);
size_t field_count(lua_State *L, int table, const char *name);
bool field_flag(lua_State *L, int table, const char *name);

/* The position of the field's text in a list that ends with NULL. */
int field_choice(lua_State *L, int table, const char *name, const char *const choices[]);

/* These set a field of the table on top of the stack. */
void set_number(lua_State *L, const char *name, double value);
void set_integer(lua_State *L, const char *name, lua_Integer value);
void set_flag(lua_State *L, const char *name, bool value);
void set_string(lua_State *L, const char *name, const char *value);

/* An argument from 1 to `limit`, which comes back counted from 0. `what` names it in the error. */
size_t check_position(lua_State *L, int index, const char *what, size_t limit);

/* Pushes uninitialised memory that the collector owns, so that an error cannot leak it. */
void *push_scratch(lua_State *L, size_t count, size_t size);

/* Copy the list at `index` into scratch memory, which they push. Row numbers must be in 1..limit,
 * and come back counted from 0. */
double *check_numbers(lua_State *L, int index, size_t *count);
uint32_t *check_row_numbers(lua_State *L, int index, size_t limit, size_t *count);

void push_numbers(lua_State *L, const double *values, size_t count);

#endif
