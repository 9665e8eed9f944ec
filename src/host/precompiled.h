/* Bytecode that the build made of the library, since parsing is a third of a short script's time.
 */
#ifndef CLEAVE_HOST_PRECOMPILED_H
#define CLEAVE_HOST_PRECOMPILED_H

#include <lua.h>

/* Makes `require` try <bytecode_folder>/<module>.luac first. It is used only if it was made from a
 * file in `source_folder` that has not changed since, so editing the library needs no rebuild. */
void precompiled_install(lua_State *L, const char *source_folder, const char *bytecode_folder);

#endif
