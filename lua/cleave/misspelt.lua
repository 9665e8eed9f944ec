--- Hints for calls such as `model:fitt()` and `cleave.standardise()`.
---
--- An absent field must read as nil, so that scripts can test for it, and Lua's message for calling
--- nil cannot be added to. So when a name is read that resembles a real one, nil gets a `__call`
--- that raises the hint. It removes itself when it runs, and calling nil is an error either way.
local errors = require "cleave.errors"
local tables = require "cleave.tables"

local misspelt = {}

--- The messages for the names that were read since the last call of nil, and the latest of them.
local messages, latest = {}, nil

local NIL_METATABLE = {
  __call = function()
    local call, known = debug.getinfo(1, "n"), messages
    debug.setmetatable(nil, nil)
    messages = {}
    if known[call.name] or not call.name then -- a tail call has no name
      errors.raise("%s", known[call.name] or latest)
    end
    error(("attempt to call a nil value (%s '%s')"):format(call.namewhat, call.name), 2)
  end,
}

--- Prepares the hint for an absent name, if it resembles one of `names`.
---@param name any
---@param names string[]
---@param format string Takes the absent name and the one that was meant.
function misspelt.note(name, names, format)
  local meant = type(name) == "string" and errors.meant(name, names)
  if meant and (debug.getmetatable(nil) or NIL_METATABLE) == NIL_METATABLE then
    latest = format:format(name, meant)
    messages[name] = latest
    debug.setmetatable(nil, NIL_METATABLE)
  end
end

--- Prepares hints for the names that a table of functions lacks. Any `__index` of its own is a function.
---@param functions table<string, any>
---@param format string As for `note`.
function misspelt.watch(functions, format)
  local meta = tables.merge(getmetatable(functions))
  local find = meta.__index
  function meta.__index(_, name)
    local found = find and find(functions, name)
    if not found then
      misspelt.note(name, tables.sorted_keys(functions), format)
    end
    return found
  end
  setmetatable(functions, meta)
end

return misspelt
