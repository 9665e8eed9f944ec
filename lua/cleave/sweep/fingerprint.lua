--- Fingerprints of data, models and Lua functions, which are the same in every run of a script.
local native = require "cleave.native"
local tables = require "cleave.tables"

local MAX_DEPTH = 50
local LIBRARY_PREFIX = debug.getinfo(1, "S").source:gsub("sweep/fingerprint%.lua$", "")

--- The layout of `string.dump` in Lua 5.4.
local DUMP = { header = 32, instruction = 4, number = 8, upvalue = 3, debug_lists = 4 }
local NUMBER_TAG, STRING_TAG = 3, 4

--- A function's bytecode without its line numbers, which an edit elsewhere in the script would
--- move, and its string constants, among which are the names of the globals that it uses.
---@param f function
---@return string code
---@return string[] constants
local function code_of(f)
  local dump, at, pieces, constants = string.dump(f, true), DUMP.header + 1, {}, {}
  local function read_count()
    local count = 0
    repeat
      local byte = dump:byte(at)
      count, at = count << 7 | byte & 0x7f, at + 1
    until byte >= 0x80
    return count
  end
  local function keep(length)
    pieces[#pieces + 1], at = dump:sub(at, at + length - 1), at + length
    return pieces[#pieces]
  end
  local function read_function()
    for _ = 1, 3 do -- the source, the first line and the last
      read_count()
    end
    keep(3) -- parameters, varargs and stack size
    keep(read_count() * DUMP.instruction)
    for _ = 1, read_count() do
      local tag = keep(1):byte() & 0x0f
      if tag == NUMBER_TAG then
        keep(DUMP.number)
      elseif tag == STRING_TAG then
        constants[#constants + 1] = keep(read_count() - 1)
      end
    end
    keep(read_count() * DUMP.upvalue)
    for _ = 1, read_count() do
      read_function()
    end
    at = at + DUMP.debug_lists
  end
  read_function()
  return table.concat(pieces), constants
end

--- A walk sorts what it meets into two lists. `firm` gets code, data and models. `loose` gets the
--- other values that functions capture, which may be settings but may as well be counters or paths.
---@class cleave.Walk
---@field firm string[]
---@field loose string[]
---@field seen table<any, boolean>
local Walk = {}
Walk.__index = Walk

---@param f function
---@param into string[]
---@param depth integer
function Walk:visit_function(f, into, depth)
  local info = debug.getinfo(f, "Su")
  if info.what == "C" or info.source:sub(1, #LIBRARY_PREFIX) == LIBRARY_PREFIX then
    return
  end
  local code, constants = code_of(f)
  into[#into + 1] = code
  local function visit_captured(value)
    self:visit(value, type(value) == "function" and into or self.loose, depth)
  end
  for i = 1, info.nups do
    local name, value = debug.getupvalue(f, i)
    if name == "_ENV" and type(value) == "table" then
      for _, global in ipairs(constants) do
        visit_captured(rawget(value, global))
      end
    else
      visit_captured(value)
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
  elseif value.family then
    local family = value.family
    return {
      name = family.name,
      definition = family.definition,
      steps = value.steps,
      options = not value.steps and tables.merge(value.given, value.options) or nil,
      state = value.fitted
          and not value.steps
          and (value.state or family.snapshot and family.snapshot(value))
        or nil,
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
end

---@param value any
---@param into string[]
---@param depth integer
function Walk:visit(value, into, depth)
  local kind = type(value)
  if kind == "number" then
    into[#into + 1] = value == value and string.pack("<d", value) or "nan"
  elseif kind == "string" then
    into[#into + 1] = string.pack("<s", value)
  elseif kind == "boolean" then
    into[#into + 1] = tostring(value)
  elseif kind ~= "nil" and not self.seen[value] and depth < MAX_DEPTH then
    self.seen[value] = true
    local substance = kind ~= "function" and substance_of(value)
    if substance then
      self:visit_table(substance, self.firm, depth + 1)
    elseif kind == "function" then
      self:visit_function(value, into, depth + 1)
    elseif kind == "table" then
      self:visit_table(value, into, depth + 1)
    end
  end
end

--- Loaded modules are left out: they reach everything, and fill up as they are used.
---@param value any
---@return string firm Of the value itself, and of the code, data and models that its functions use.
---@return string loose Of the other values that its functions capture.
return function(value)
  local walk = setmetatable({ firm = {}, loose = {}, seen = {} }, Walk)
  for _, module in pairs(package.loaded) do
    walk.seen[module] = type(module) == "table"
  end
  walk:visit(value, walk.firm, 0)
  return native.digest(table.concat(walk.firm)), native.digest(table.concat(walk.loose))
end
