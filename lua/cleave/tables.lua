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

--- Whether it is a table and not an object, which has a metatable.
---@param value any
---@return boolean
function tables.is_plain(value)
  return type(value) == "table" and not getmetatable(value)
end

--- The table behind a read-only view, such as a model's `options`. Any other value is itself.
---@param value any
---@return any
function tables.contents(value)
  local meta = type(value) == "table" and getmetatable(value)
  return type(meta) == "table" and rawget(meta, "__contents") or value
end

--- Copies nested plain tables. Objects are shared.
---@generic T
---@param value T
---@param copies? table<table, table> Those made so far, so that a cycle ends.
---@return T
function tables.copy(value, copies)
  if type(value) ~= "table" then
    return value
  end
  value = tables.contents(value)
  if not tables.is_plain(value) then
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

--- Adds the items to the end of the list, and returns it.
---@generic T
---@param list T[]
---@param items T[]
---@return T[]
function tables.append(list, items)
  return table.move(items, 1, #items, #list + 1, list)
end

---@generic T
---@param list T[]
---@param first integer
---@param last integer
---@return T[]
function tables.slice(list, first, last)
  return table.move(list, first, last, 1, {})
end

--- The first `count` numbers of a ranking, put back in ascending order.
---@param ranking integer[]
---@param count integer
---@return integer[]
function tables.sorted_head(ranking, count)
  local head = tables.slice(ranking, 1, count)
  table.sort(head)
  return head
end

--- The positions of each distinct item, in order of first appearance. All NaNs count as one item.
---@param list any[]
---@return integer[][]
function tables.groups(list)
  local groups, group_of, NAN_KEY = {}, {}, {}
  for position = 1, #list do
    local item = list[position]
    local key = item ~= item and NAN_KEY or item
    if not group_of[key] then
      group_of[key] = {}
      groups[#groups + 1] = group_of[key]
    end
    table.insert(group_of[key], position)
  end
  return groups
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
