--- Fingerprints of data, models and Lua functions, which are the same in every run of a script.
local code_of = require "cleave.sweep.bytecode"
local estimator = require "cleave.estimator"
local native = require "cleave.native"
local tables = require "cleave.tables"

local fingerprint = {}

local MAX_DEPTH = 50
local PUBLIC_MODULES = tables.positions { "_G", "math", "string", "table", "cleave" }
local LIBRARY_PREFIX = debug.getinfo(1, "S").source:gsub("sweep/fingerprint%.lua$", "")

--- A walk sorts what it meets into two lists. `firm` gets code, data and models. `loose` gets the
--- other values that functions capture, which may be settings but may as well be counters or paths.
---@class cleave.Walk
---@field firm string[]
---@field loose string[]
---@field seen table<any, integer> Each object so far, numbered.
---@field objects integer
---@field modules table<table, string> The loaded ones, which reach everything and fill up as they are used.
---@field narrow? fun(substance: table, object: any) Given for a walk that sees only what cleave 0.1 saw.
local Walk = {}
Walk.__index = Walk

--- Records a detail that cleave 0.1 overlooked.
---@param detail string
function Walk:note(detail)
  if not self.narrow then
    self.loose[#self.loose + 1] = string.pack("<s", detail)
  end
end

--- The first name that a module has for a function of Lua's or cleave's, such as "math.sin".
---@param f function
---@return string
function Walk:library_name(f)
  local names = {}
  for module, prefix in pairs(self.modules) do
    for key, value in next, PUBLIC_MODULES[prefix] and module or {} do
      names[#names + 1] = value == f and prefix .. "." .. tostring(key) or nil
    end
  end
  table.sort(names)
  return names[1] or "?"
end

--- Visits a value that a function uses. Of a module, that is the fields which the function names.
---@param value any
---@param constants string[] The function's.
---@param into string[]
---@param depth integer
function Walk:visit_captured(value, constants, into, depth)
  local module = self.modules[value]
  if not module then
    self:visit(value, type(value) == "function" and into or self.loose, depth)
    return
  end
  self:note(module)
  for _, name in ipairs((self.narrow or module:find "^cleave%f[.\0]") and {} or constants) do
    self:visit(rawget(value, name), self.loose, depth)
  end
end

--- A module that a function loads for itself counts by its source, since it may not be loaded yet.
---@param constants string[]
function Walk:visit_required(constants)
  for _, name in ipairs(tables.positions(constants).require and constants or {}) do
    local path = not name:find "^cleave%f[.\0]" and package.searchpath(name, package.path)
    local file <close> = path and io.open(path, "rb") or nil
    self:note(file and file:read "a" or "")
  end
end

---@param f function
---@param into string[]
---@param depth integer
function Walk:visit_function(f, into, depth)
  local info = debug.getinfo(f, "Su")
  if info.what == "C" or info.source:sub(1, #LIBRARY_PREFIX) == LIBRARY_PREFIX then
    self:note(self:library_name(f))
    return
  end
  local code, constants = code_of(f)
  into[#into + 1] = code
  self:visit_required(constants)
  for i = 1, info.nups do
    local name, value = debug.getupvalue(f, i)
    if name == "_ENV" and type(value) == "table" then
      for _, global in ipairs(constants) do
        self:visit_captured(rawget(value, global), constants, into, depth)
      end
    else
      self:visit_captured(value, constants, into, depth)
    end
  end
end

--- What makes one of our objects what it is; nil for any other value.
---@param value table|userdata
---@return table?
local function substance_of(value)
  local typename = native.typename(value)
  local meta = getmetatable(value)
  local name = typename or type(meta) == "table" and rawget(meta, "__name")
  if type(name) ~= "string" or not name:find "^cleave%." then
    return nil
  elseif typename and tostring(value):find "%(closed%)$" then
    return {}
  elseif typename == "cleave.Matrix" then
    return {
      native.digest(value --[[@as cleave.Matrix]]),
    }
  elseif typename == "cleave.Dataset" then
    return { x = value.x, y = value.y, weights = value.weights, groups = value.groups, schema = value.schema }
  elseif estimator.instance(value) then
    local self = estimator.instance(value)
    local family = self.family
    return {
      name = family.name,
      definition = family.definition,
      steps = self.parts,
      options = not family.sequence and tables.merge(self.given, self.options) or nil,
      state = self.fitted and not family.sequence and (self.state or family.snapshot(self)) or nil,
    }
  end
end

---@param value table
---@param into string[]
---@param depth integer
function Walk:visit_table(value, into, depth)
  local length, names = rawlen(value), {}
  for i = 1, length do
    self:visit(rawget(value, i), into, depth)
  end
  for key in next, value do
    local listed = math.type(key) == "integer" and key >= 1 and key <= length
    if not listed and (type(key) == "string" or type(key) == "number" or type(key) == "boolean") then
      names[#names + 1] = key
    end
  end
  table.sort(names, tables.before)
  for _, name in ipairs(names) do
    self:visit(name, into, depth)
    self:visit(rawget(value, name), into, depth)
  end
  into[#into + 1] = "}"
  if not self.narrow and type(getmetatable(value)) == "table" then
    self:visit(getmetatable(value), self.loose, depth)
  end
end

---@param value any
---@param into string[]
---@param depth integer
function Walk:visit(value, into, depth)
  local kind = type(value)
  if kind == "number" then
    into[#into + 1] = value == value and string.pack("<d", value) or "nan"
    if into == self.loose and math.type(value) == "integer" then
      self:note(tostring(value))
    end
  elseif kind == "string" then
    into[#into + 1] = string.pack("<s", value)
  elseif kind == "boolean" then
    into[#into + 1] = tostring(value)
  elseif kind == "nil" or self.modules[value] then
    self:note(self.modules[value] or "nil")
  elseif self.seen[value] then
    self:note("#" .. self.seen[value])
  elseif depth < MAX_DEPTH then
    self.objects = self.objects + 1
    self.seen[value] = self.objects
    local substance = kind ~= "function" and substance_of(value)
    if substance then
      if self.narrow then
        self.narrow(substance, value)
      end
      self:visit_table(substance, self.firm, depth + 1)
    elseif kind == "function" then
      self:visit_function(value, into, depth + 1)
    elseif kind == "table" then
      self:visit_table(value, into, depth + 1)
    end
  end
end

---@param value any
---@param narrow? fun(substance: table, object: any)
---@return string firm Of the value itself, and of the code, data and models that its functions use.
---@return string loose Of the other values that its functions capture.
function fingerprint.of(value, narrow)
  local walk =
    setmetatable({ firm = {}, loose = {}, seen = {}, objects = 0, modules = {}, narrow = narrow }, Walk)
  for name, module in pairs(package.loaded) do
    if type(module) == "table" and not (walk.modules[module] and walk.modules[module] < tostring(name)) then
      walk.modules[module] = tostring(name) -- of two names, always the same one
    end
  end
  walk:visit(value, walk.firm, 0)
  return native.digest(table.concat(walk.firm)), native.digest(table.concat(walk.loose))
end

return fingerprint
