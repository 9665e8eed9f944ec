-- What the specs of installing and embedding share.
local assert = require "luassert"
local helpers = require "spec.support.helpers"

local support = {}

-- Nothing of the make or the Lua paths that run the suite may reach a command.
local CLEAN =
  "unset MAKEFLAGS MAKELEVEL BUILD PREFIX DESTDIR SPEC LUA_PATH LUA_CPATH LUA_PATH_5_4 LUA_CPATH_5_4"

-- Runs a shell command in a folder, with each further argument quoted in place of a %s.
function support.try(folder, command, ...)
  local words = { ... }
  for i, word in ipairs(words) do
    words[i] = helpers.quote(word)
  end
  return helpers.run(
    ("%s; cd %s && %s"):format(CLEAN, helpers.quote(folder), command:format(table.unpack(words)))
  )
end

-- Likewise, for a command that must succeed. Gives its output.
function support.shell(folder, command, ...)
  local result = support.try(folder, command, ...)
  assert.equal(0, result.status, ("%s\n%s%s"):format(command, result.out, result.err))
  return result.out
end

function support.folder(name)
  local folder = helpers.temporary(name)
  support.shell(helpers.root, "mkdir %s", folder)
  return folder
end

-- `it`, for specs whose programs cannot load or link code that was built with sanitizers.
function support.unsanitized(it, pending)
  return helpers.sanitized
      and function(name)
        pending(name .. " (runs in the build without sanitizers)")
      end
    or it
end

return support
