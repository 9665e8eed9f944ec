--- Looks inside values without running the user's code: no `__index` function and no `__pairs`.
local handle = require "cleave.estimator.handle"
local native = require "cleave.native"

local members = {}

local MAX_INHERITANCE = 16

--- The tables that indexing the value would search, in order.
---@param value any
---@return table[]
local function sources(value)
  local found, methods = {}, nil
  if native.typename(value) then
    methods, value = native.members(value)
  end
  for _ = 1, MAX_INHERITANCE do
    found[#found + 1] = type(value) == "table" and value or nil
    found[#found + 1] = handle.members(value)
    local meta = debug.getmetatable(value)
    value = meta and rawget(meta, "__index")
    if type(value) ~= "table" then
      break
    end
  end
  found[#found + 1] = methods
  return found
end

--- The names that the `cleave` table loads on first use; none for any other value.
---@param value any
---@return table<string, string>
local function lazy_names(value)
  return rawequal(value, require "cleave") and getmetatable(value).modules or {}
end

---@param value any
---@param key any
---@return any
function members.get(value, key)
  if lazy_names(value)[key] then
    return value[key]
  end
  for _, source in ipairs(sources(value)) do
    if rawget(source, key) ~= nil then
      return rawget(source, key)
    end
  end
end

--- Every field with a string for a name. One that is not loaded yet has the value `true`.
---@param value any
---@return table<string, any>
function members.all(value)
  local all = {}
  for _, source in ipairs(sources(value)) do
    for key, item in next, source do
      if type(key) == "string" and all[key] == nil then
        all[key] = item
      end
    end
  end
  for name in pairs(lazy_names(value)) do
    all[name] = all[name] or true
  end
  if native.typename(value) == "cleave.Dataset" then
    all.features = all.features or true
  end
  return all
end

return members
