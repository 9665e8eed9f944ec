/* cleave.restore, on our own files and on those of LIBSVM, LIBLINEAR and svm-scale. The header's
 * length and the checksum are mended first, so that a mutation reaches the models' own checks.
 * Whatever loads is then printed, used, saved and trained on, which may raise but must not crash.
 */
#include "bind/module.h"
#include "fuzz_text.h"

#include <lauxlib.h>
#include <lualib.h>

static const char SCRIPT[] =
    "package.path = 'lua/?.lua;lua/?/init.lua'\n"
    "require('cleave.errors').on_notice = function() end\n"
    "local cleave, native = require 'cleave', require 'cleave.native'\n"
    "local function mended(bytes)\n"
    "  local stop = bytes:match('^{.-\"shape\":%b[]}} *()', 9)\n"
    "  if not stop then return bytes end\n"
    "  bytes = string.pack('<I8', stop - 9) .. bytes:sub(9, -5)\n"
    "  return bytes .. string.pack('<I4', native.crc32(0, bytes, #bytes))\n"
    "end\n"
    "local function use(model)\n"
    "  local x, labels = cleave.matrix(2, model.schema.count) + 1, model.classes or { 1, 2 }\n"
    "  pcall(model.predict or model.transform, model, x)\n"
    "  pcall(model.dump, model)\n"
    "  model:fit(x, { labels[1], labels[2] }, { resume = true, time_limit = 0.001 })\n"
    "end\n"
    "return function(bytes)\n"
    "  local loaded, model = pcall(cleave.restore, mended(bytes))\n"
    "  assert(loaded or model:find 'cannot load', model)\n"
    "  if loaded and pcall(tostring, model) and model.schema.count < 1000 then pcall(use, model) "
    "end\n"
    "end";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static lua_State *L;
    if (!L) {
        L = luaL_newstate();
        luaL_openlibs(L);
        luaL_requiref(L, "cleave.native", luaopen_cleave_native, false);
        require(luaL_dostring(L, SCRIPT) == LUA_OK);
    }
    lua_pushvalue(L, -1);
    lua_pushlstring(L, (const char *)data, size);
    lua_call(L, 1, 0); /* an error is printed, and aborts */
    return 0;
}
