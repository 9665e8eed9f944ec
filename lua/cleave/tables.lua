--- Small helpers for plain tables.
local native = require "cleave.native"

local tables = {}

--- A new table with the fields of each argument; later ones win.
---@param ... table?
---@return table
function tables.merge(...)
  local merged = {}
  for i = 1, select("#", ...) do
    for key, value in pairs(select(i, ...) or {}) do
      merged[key] = value
    end
  end
  return merged
end

--- Copies nested plain tables. Objects, which have a metatable, are shared.
---@generic T
---@param value T
---@param copies? table<table, table> Those made so far, so that a cycle ends.
---@return T
function tables.copy(value, copies)
  if type(value) ~= "table" or getmetatable(value) then
    return value
  end
  copies = copies or {}
  if not copies[value] then
    local copy = {}
    copies[value] = copy
    for key, item in pairs(value) do
      copy[key] = tables.copy(item, copies)
    end
  end
  return copies[value]
end

--- The order of labels and keys: false, true, numbers, then text by its bytes.
---@param a any
---@param b any
---@return boolean
function tables.before(a, b)
  local kind_a, kind_b = type(a), type(b)
  if kind_a ~= kind_b then
    return kind_a < kind_b
  elseif kind_a == "boolean" then
    return b and not a
  elseif kind_a == "string" then
    return native.bytes_before(a, b)
  end
  return kind_a == "number" and a < b
end

---@param map table
---@return any[]
function tables.sorted_keys(map)
  local keys = {}
  for key in pairs(map) do
    keys[#keys + 1] = key
  end
  table.sort(keys, tables.before)
  return keys
end

--- Maps each item of a list to its position.
---@param list any[]
---@return table<any, integer>
function tables.positions(list)
  local positions = {}
  for position = #list, 1, -1 do
    positions[list[position]] = position
  end
  return positions
end

---@param list any[]
---@param f fun(item: any): any
---@return any[]
function tables.map(list, f)
  local mapped = {}
  for i = 1, #list do
    mapped[i] = f(list[i])
  end
  return mapped
end

--- The list 1, 2, ..., count.
---@param count integer
---@return integer[]
function tables.range(count)
  local list = {}
  for i = 1, count do
    list[i] = i
  end
  return list
end

return tables
