--- The reverse of `encode`, for content that anyone may have written.
local errors = require "cleave.errors"
local native = require "cleave.native"
local records = require "cleave.storage.records"

---@alias cleave.Tensors table<string, cleave.Tensor>

local SPECIAL_NUMBERS = { inf = math.huge, ["-inf"] = -math.huge, nan = 0 / 0 }

---@generic T
---@param value T?
---@param tag string
---@return T
local function expect(value, tag)
  return value or errors.raise("it is damaged: it holds a malformed %s", errors.show(tag))
end

--- Each tensor serves once, so that a small file cannot fill the memory.
---@param tensors cleave.Tensors
---@param name any
---@param rank integer
---@param dtype? string Any type of 8 bytes by default.
---@return cleave.Tensor
local function take(tensors, name, rank, dtype)
  local tensor = tensors[name]
  if
    not tensor
    or #tensor.shape ~= rank
    or not (tensor.dtype == dtype or not dtype and tensor.dtype:find "64$")
  then
    errors.raise("it is damaged: tensor %s is missing, used twice or of the wrong kind", errors.show(name))
  end
  tensors[name] = nil
  return tensor
end

local decode

---@type table<string, fun(body: any, tensors: cleave.Tensors): any> Nil means malformed.
local TAGS = {}

TAGS["$number"] = function(word)
  return SPECIAL_NUMBERS[word]
end

TAGS["$bytes"] = function(digits)
  if type(digits) == "string" and #digits % 2 == 0 and not digits:find "%X" then
    return (digits:gsub("..", function(pair)
      return string.char(tonumber(pair, 16))
    end))
  end
end

TAGS["$pairs"] = function(list, tensors)
  local map = {}
  for _, pair in ipairs(expect(type(list) == "table" and list, "$pairs")) do
    expect(type(pair) == "table" and #pair == 2, "$pairs")
    local key = decode(pair[1], tensors)
    expect(key == key, "$pairs")
    map[key] = decode(pair[2], tensors)
  end
  return map
end

TAGS["$list"] = function(name, tensors)
  local tensor = take(tensors, name, 1)
  return native.unpack_list(tensor, tensor.shape[1], tensor.dtype == "I64")
end

TAGS["$texts"] = function(name, tensors)
  local tensor, list = take(tensors, name, 1, "U8"), {}
  local bytes, start = tensor.bytes:sub(tensor.offset + 1, tensor.offset + tensor.shape[1]), 1
  for stop in bytes:gmatch "()\0" do
    list[#list + 1], start = bytes:sub(start, stop - 1), stop + 1
  end
  return list
end

TAGS["$matrix"] = function(name, tensors)
  local tensor = take(tensors, name, 2, "F64")
  return native.unpack_dense(tensor.shape[1], tensor.shape[2], tensor)
end

TAGS["$sparse"] = function(parts, tensors)
  expect(type(parts) == "table" and math.type(parts.cols) == "integer", "$sparse")
  local values, columns = take(tensors, parts.values, 1, "F64"), take(tensors, parts.columns, 1, "U32")
  local starts = take(tensors, parts.starts, 1, "I64")
  expect(values.shape[1] == columns.shape[1], "$sparse")
  return native.unpack_sparse(starts.shape[1] - 1, parts.cols, values.shape[1], values, columns, starts)
end

for tag, revive in pairs(records.revivers) do
  TAGS[tag] = function(record, tensors)
    return type(record) == "table" and revive(decode(record, tensors)) or nil
  end
end

---@param node any
---@param tensors cleave.Tensors
---@return any
function decode(node, tensors)
  if type(node) ~= "table" then
    return node
  end
  for key, member in pairs(node) do
    if type(key) == "string" and key:sub(1, 1) == "$" then
      local alone = next(node) == key and next(node, key) == nil
      return expect(expect(alone and TAGS[key], key)(member, tensors), key)
    end
    node[key] = decode(member, tensors)
  end
  return node
end

return decode
