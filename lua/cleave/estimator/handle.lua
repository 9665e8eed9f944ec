--- The object that a user holds. A *handle* points at an *instance*, the private table or C object
--- that has the options and the fitted state. It shows the instance's public fields without letting
--- them change, and keeps any other field that the user sets.
local errors = require "cleave.errors"
local tables = require "cleave.tables"

local handle = {}

--- From each handle to its present instance, and from each open instance to itself.
local instances = setmetatable({}, { __mode = "k" })

--- From a handle's table of fields to the handle, where that is a C object around the table.
local owners = setmetatable({}, { __mode = "k" })

--- From a private table to what users get in its place.
local views = setmetatable({}, { __mode = "k" })

--- The instance behind a handle. An instance gives itself, and any other value nil.
---@param value any
---@return any
function handle.instance(value)
  return instances[value]
end

--- Makes `value` stand for the instance, or for none.
---@param value any
---@param instance any
function handle.point(value, instance)
  instances[value] = instance
end

---@param name any
local function refuse_option(name)
  errors.raise(
    "an option cannot be assigned; model:with { %s = ... } gives a copy that has it changed",
    tostring(name)
  )
end

---@param options table
---@return table
local function read_only(options)
  views[options] = views[options]
    or setmetatable({}, {
      __index = function(_, name)
        return tables.copy(options[name])
      end,
      __newindex = function(_, name)
        refuse_option(name)
      end,
      __pairs = function()
        return next, tables.copy(options), nil
      end,
      __contents = options,
    })
  return views[options]
end

--- Reads a field that may be large, so that one copy serves every reading.
---@param name string
---@param meta? table For the copy, which still saves as a plain table.
---@return fun(self: any): table?
local function copied_once(name, meta)
  return function(self)
    local original = self[name]
    if original and not views[original] then
      views[original] =
        setmetatable(tables.copy(original), meta and tables.merge(meta, { __contents = original }))
    end
    return views[original]
  end
end

---@param name string
---@return fun(self: any): any
local function copied(name)
  return function(self)
    local value = self[name]
    return type(value) == "table" and table.move(value, 1, #value, 1, {}) or value
  end
end

--- A wrapper shows the options of its main part beside its own.
---@param name "options"|"given"
---@return fun(self: any): table
local function options_named(name)
  local function gather(self)
    local main = self.family.main
    return main and tables.merge(gather(instances[main(self)]), self[name]) or self[name]
  end
  return function(self)
    return read_only(gather(self))
  end
end

--- How each public field is read from an instance. A family adds its own in `fields`.
---@type table<string, fun(self: any): any>
local FIELDS = {
  options = options_named "options",
  given = options_named "given",
  fitted = copied "fitted",
  task = copied "task",
  classes = copied "classes",
  eligible = copied "eligible",
  report = copied_once("report", {
    __name = "cleave.Report",
    __tostring = function(report)
      return require("cleave.model.summary").of_report(report)
    end,
  }),
  schema = copied_once "schema",
  family = function(self)
    return self.family
  end,
}

local Exposure = {
  __close = function(exposure)
    exposure.instance.exposed = exposure.before
  end,
}

--- Calls a function that `cleave.define` was given. The fields are its author's to change, so
--- while it runs the handle shows the instance's own tables and takes assignments to them.
---@param self any An instance.
---@param hook function
---@return any ...
function handle.call_exposed(self, hook, ...)
  local _ <close> = setmetatable({ instance = self, before = self.exposed }, Exposure)
  self.exposed = true
  return hook(self.handle, ...)
end

--- How an error starts if it blames a line of this file.
local HERE = debug.getinfo(1, "S").short_src .. ":"

---@param ok boolean
---@param ... any
---@return any ...
local function blame_caller(ok, ...)
  local failure = ...
  if ok then
    return ...
  elseif type(failure) == "string" and failure:sub(1, #HERE) == HERE then
    errors.raise("%s", errors.reason(failure))
  end
  error(failure, 0)
end

--- Calls a method that `cleave.define` was given, in which `error(message, 2)` means the user's line.
---@param self any An instance.
---@param method function
---@return any ...
function handle.call_method(self, method, ...)
  return blame_caller(pcall(handle.call_exposed, self, method, ...))
end

---@param fields table
---@param key any
---@param value any
local function assign(fields, key, value)
  local self = instances[owners[fields] or fields]
  local family = self.family
  local public = FIELDS[key] or family.fields[key]
  if public and (self.exposed or key == "state" and not family.built_in) then
    self[key] = value
  elseif public then
    errors.raise("the field '%s' of this %s cannot be assigned; give yours another name", key, family.name)
  elseif not self.exposed and require("cleave.estimator.parts").option(self, key) then
    refuse_option(key)
  else
    rawset(fields, key, value)
  end
end

--- The metatable of a family's handles.
---@param family cleave.EstimatorFamily
---@param methods table<string, function>
---@return table
function handle.metatable(family, methods)
  local meta = { __name = family.kind.type_name, __newindex = assign }
  meta.__tostring, meta.__close = methods.summary, methods.close
  local missing = ("this %s has no method '%%s'; did you mean '%%s'?"):format(family.kind.name)
  function meta.__index(fields, key)
    if methods[key] then
      return methods[key]
    end
    local self, read = instances[owners[fields] or fields], FIELDS[key] or family.fields[key]
    if read and self.exposed then
      return self[key]
    elseif read then
      return read(self)
    end
    local forwarded = family.forwarded and family.forwarded(self) or {}
    if not forwarded[key] and not self.exposed then
      local names = tables.sorted_keys(tables.merge(forwarded, methods))
      require("cleave.misspelt").note(key, names, missing)
    end
    return forwarded[key]
  end
  --- For help and completion, which call no `__index` function.
  function meta.members(fields)
    local self = instances[owners[fields] or fields]
    local members = tables.merge(family.forwarded and family.forwarded(self), methods)
    for name, read in pairs(tables.merge(FIELDS, family.fields)) do
      members[name] = read(self)
    end
    return members
  end
  return meta
end

--- A handle that points at nothing yet. It has the family's C type, if there is one.
---@param family cleave.EstimatorFamily
---@return any
function handle.new(family)
  local fields = setmetatable({}, family.handle_metatable)
  owners[fields] = family.allocate and family.allocate(fields)
  return owners[fields] or fields
end

--- The methods and public fields behind a handle's table of fields; nil for any other value.
---@param fields any
---@return table?
function handle.members(fields)
  local self = instances[owners[fields] or fields]
  return self and not rawequal(self, fields) and self.family.handle_metatable.members(fields) or nil
end

return handle
