--- Writes a sweep's values down: as JSON to name a trial, and as bytes for another process.
--- Functions and objects among the space's choices go by reference, as each process has its own.
local errors = require "cleave.errors"
local spaces = require "cleave.sweep.space"
local tables = require "cleave.tables"
local text = require "cleave.text"

---@class cleave.Codec
---@field objects any[] The tables, functions and objects in the space.
---@field numbers table<any, integer> Their positions in that list.
---@field labels table<any, string> What JSON calls those that are not plain data.
local Codec = {}
Codec.__index = Codec

local codec = {}

local MAX_DEPTH = 20
local IS_SCALAR = { boolean = true, number = true, string = true }

---@param value any
---@param place string Where in the space it is.
function Codec:register(value, place)
  if IS_SCALAR[type(value)] or self.numbers[value] then
    return
  end
  table.insert(self.objects, value)
  self.numbers[value] = #self.objects
  if tables.is_plain(value) then
    for _, key in ipairs(tables.sorted_keys(value)) do
      self:register(value[key], ("%s[%s]"):format(place, key))
    end
  else
    local firm, loose = require("cleave.sweep.fingerprint").of(value)
    self.labels[value] = ("%s %s%s"):format(place, firm:sub(1, 8), loose:sub(1, 8))
  end
end

---@param space cleave.Space
---@return cleave.Codec
function codec.new(space)
  local self = setmetatable({ objects = {}, numbers = {}, labels = {} }, Codec)
  for _, name in ipairs(tables.sorted_keys(space)) do
    if not spaces.is_range(space[name]) then
      self:register(space[name], name)
    end
  end
  return self
end

---@param s string
---@return string
local function quoted(s)
  return '"'
    .. s:gsub('[\0-\31"\\]', function(character)
      return (character:byte() < 32 and "\\u%04x" or "\\%c"):format(character:byte())
    end)
    .. '"'
end

--- JSON has no infinity, but readers take a number that overflows for one.
---@param x number
---@return string
local function json_number(x)
  if math.abs(x) == math.huge then
    return x > 0 and "9e999" or "-9e999"
  end
  return x == x and text.number(math.tointeger(x) or x) or "null"
end

--- Equal values give equal text: keys are sorted, and 1.0 is 1.
---@param value any
---@param depth? integer
---@return string
function Codec:json(value, depth)
  depth = depth or 0
  if type(value) == "number" then
    return json_number(value)
  elseif type(value) == "boolean" then
    return tostring(value)
  elseif type(value) == "string" or self.labels[value] then
    return quoted(self.labels[value] or value)
  elseif not tables.is_plain(value) or depth > MAX_DEPTH then
    errors.raise(
      "cleave.sweep: a parameter must be a choice from the space, or plain data at most %d tables deep, not %s",
      MAX_DEPTH,
      errors.show(value)
    )
  end
  local keys, items = tables.sorted_keys(value), {}
  local is_list = #keys == #value and (depth > 0 or #keys > 0)
  for i, key in ipairs(keys) do
    items[i] = (is_list and "" or quoted(tostring(key)) .. ":") .. self:json(value[key], depth + 1)
  end
  return (is_list and "[%s]" or "{%s}"):format(table.concat(items, ","))
end

local FORMATS = { i = "<j", f = "<n", s = "<s4", o = "<j" }

---@param value any
---@param pieces string[]
function Codec:write(value, pieces)
  if type(value) == "boolean" then
    pieces[#pieces + 1] = value and "T" or "F"
  elseif IS_SCALAR[type(value)] or self.numbers[value] then
    local tag = self.numbers[value] and "o" or (math.type(value) or "string"):sub(1, 1)
    pieces[#pieces + 1] = tag .. FORMATS[tag]:pack(self.numbers[value] or value)
  else
    pieces[#pieces + 1] = "{"
    for key, item in pairs(value) do
      self:write(key, pieces)
      self:write(item, pieces)
    end
    pieces[#pieces + 1] = "}"
  end
end

---@param message table
---@return string
function Codec:pack(message)
  local pieces = {}
  self:write(message, pieces)
  return table.concat(pieces)
end

---@param bytes string
---@param at? integer
---@return any value
---@return integer next
function Codec:unpack(bytes, at)
  at = at or 1
  local tag = bytes:sub(at, at)
  if FORMATS[tag] then
    local value, after = FORMATS[tag]:unpack(bytes, at + 1)
    return tag == "o" and self.objects[value] or value, after
  elseif tag ~= "{" then
    return tag == "T", at + 1
  end
  local result = {}
  at = at + 1
  while bytes:sub(at, at) ~= "}" do
    local key, after_key = self:unpack(bytes, at)
    result[key], at = self:unpack(bytes, after_key)
  end
  return result, at + 1
end

return codec
