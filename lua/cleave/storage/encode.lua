--- Turns a value into what JSON can hold, plus tensors. Whatever JSON lacks becomes an object with
--- one key that starts with "$". docs/saving.md lists them.
local api = require "cleave.api"
local errors = require "cleave.errors"
local native = require "cleave.native"
local records = require "cleave.storage.records"
local tables = require "cleave.tables"
local text = require "cleave.text"

local MAX_DEPTH = 40
local MAX_VALUES = 1 << 23
local SHORTEST_TENSOR = 8
local FEWEST_PACKED_TEXTS = 1000

---@class cleave.Encoder
---@field tensors cleave.Tensor[]
---@field names table<string, boolean>
---@field path any[] The keys that lead to the present value.
---@field values integer How many so far. Shared tables are written out each time, so this can explode.
local Encoder = {}
Encoder.__index = Encoder

---@param s any
---@return boolean
local function is_text(s)
  return type(s) == "string" and utf8.len(s) ~= nil and not s:find("\0", 1, true)
end

--- Such as "parts.2.state.weights".
---@return string
function Encoder:place()
  local words = tables.map(self.path, function(key)
    return (math.type(key) == "integer" or type(key) == "string") and tostring(key):match "^[A-Za-z0-9_]+$"
      or "_"
  end)
  return table.concat(words, ".")
end

---@param problem string
function Encoder:refuse(problem)
  errors.raise(
    "cannot save %s: %s; a model file holds numbers, text, booleans, plain tables, matrices, datasets and models",
    self:place(),
    problem
  )
end

---@param suffix string
---@param dtype string
---@param shape integer[]
---@param bytes string
---@return string name
function Encoder:tensor(suffix, dtype, shape, bytes)
  local name = self:place() .. suffix
  name = self.names[name] and name .. "#" .. #self.tensors or name
  self.names[name] = true
  self.tensors[#self.tensors + 1] = { name = name, dtype = dtype, shape = shape, bytes = bytes }
  return name
end

---@param matrix cleave.Matrix
---@return table
function Encoder:matrix(matrix)
  local values, columns, starts = native.pack_matrix(matrix)
  if not (columns and starts) then
    return { ["$matrix"] = self:tensor("", "F64", { matrix.rows, matrix.cols }, values) }
  end
  local entries = { #values // 8 }
  return {
    ["$sparse"] = {
      cols = matrix.cols,
      values = self:tensor(".values", "F64", entries, values),
      columns = self:tensor(".columns", "U32", entries, columns),
      starts = self:tensor(".starts", "I64", { matrix.rows + 1 }, starts),
    },
  }
end

---@param key any
---@param value any
---@return any
function Encoder:member(key, value)
  if #self.path == MAX_DEPTH then
    self.path = tables.slice(self.path, 1, 6)
    self:refuse(("it contains itself, or is nested more than %d deep"):format(MAX_DEPTH))
  end
  self.path[#self.path + 1] = key
  local node = self:value(value)
  self.path[#self.path] = nil
  return node
end

--- A list of strings as one, in which a zero byte ends each. Blanks pad it to keep the checksum aligned.
---@param list any[]
---@return string?
local function packed_texts(list)
  for i = 1, #list do
    if type(list[i]) ~= "string" or list[i]:find("\0", 1, true) then
      return nil
    end
  end
  local bytes = table.concat(list, "\0")
  return bytes .. "\0" .. (" "):rep(-(#bytes + 1) % 4)
end

---@param list any[]
---@return table
function Encoder:list(list)
  if #list >= SHORTEST_TENSOR then
    local bytes, dtype = native.pack_list(list)
    if bytes then
      return { ["$list"] = self:tensor("", dtype, { #list }, bytes) }
    end
  end
  local texts = #list >= FEWEST_PACKED_TEXTS and packed_texts(list)
  if texts then
    return { ["$texts"] = self:tensor("", "U8", { #texts }, texts) }
  end
  local node = {}
  for i, item in ipairs(list) do
    node[i] = self:member(i, item)
  end
  return node
end

---@param map table
---@return table
function Encoder:map(map)
  local keys, named = tables.sorted_keys(map), true
  for _, key in ipairs(keys) do
    if type(key) ~= "string" and type(key) ~= "number" and type(key) ~= "boolean" then
      self:refuse("it has " .. errors.show(key) .. " as a key")
    end
    named = named and is_text(key) and key:sub(1, 1) ~= "$"
  end
  local node = {}
  for i, key in ipairs(keys) do
    if named then
      node[key] = self:member(key, map[key])
    else
      node[i] = { self:value(key), self:member(key, map[key]) }
    end
  end
  return named and node or { ["$pairs"] = node }
end

---@param value table
---@return boolean
local function is_list(value)
  local count = 0
  for _ in pairs(value) do
    count = count + 1
    if value[count] == nil then
      return false
    end
  end
  return true
end

---@param bytes string
---@return string
local function hexadecimal(bytes)
  return (bytes:gsub(".", function(byte)
    return ("%02x"):format(byte:byte())
  end))
end

---@param value any
---@return any node
function Encoder:value(value)
  self.values = self.values + 1
  if self.values > MAX_VALUES then
    self:refuse(
      ("the model has more than %d values outside matrices and lists of numbers"):format(MAX_VALUES)
    )
  end
  value = tables.contents(value)
  local kind = type(value)
  if kind == "boolean" then
    return value
  elseif kind == "number" then
    return api.is_finite(value) and value or { ["$number"] = text.number(value) }
  elseif kind == "string" then
    return is_text(value) and value or { ["$bytes"] = hexadecimal(value) }
  elseif kind == "table" and getmetatable(value) == nil then
    return is_list(value) and self:list(value) or self:map(value)
  elseif native.typename(value) == "cleave.Matrix" then
    return self:matrix(value)
  end
  local tag, record = records.of(value)
  if not tag then
    self:refuse("it is " .. (kind == "table" and "a table with a metatable" or errors.show(value)))
  end
  return { [tag] = self:map(record) }
end

---@param value any
---@return table content
---@return cleave.Tensor[] tensors
return function(value)
  local encoder = setmetatable({ tensors = {}, names = {}, path = {}, values = 0 }, Encoder)
  return encoder:value(value), encoder.tensors
end
