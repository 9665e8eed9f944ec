--- Calls a user's function for every row of a dataset.
local api = require "cleave.api"
local schema = require "cleave.data.schema"
local tables = require "cleave.tables"

local each_row = {}

--- A sparse row wider than this stores its non-zeros alone, and its metatable supplies the zeros.
local MAX_FILLED = 256

--- Whether a table is such a row, which raw access would misread.
---@param row table
---@return boolean
function each_row.is_partial(row)
  local meta = debug.getmetatable(row)
  return meta ~= nil and rawget(meta, "partial") == true
end

---@param data cleave.Dataset
---@param i integer
---@return table row
---@return any label
local function partial_row(data, i)
  local row, columns, values = {}, data.x:entries(i)
  for k, j in ipairs(columns) do
    row[j] = values[k]
  end
  for j in pairs(data.schema.categories or {}) do
    row[j] = schema.decode(data.schema, j, row[j] or 0)
  end
  return row, data.y and tables.copy(data.y[i])
end

--- Gives f(row, label, i) for every row. A row also answers to its columns' names.
---@param data cleave.Dataset
---@param caller string
---@param f any
---@return table<integer, any> results
function each_row.call(data, caller, f)
  api.check(caller, { name = "f", type = "function" }, f)
  local find, count, label = schema.finder(data.schema), data.schema.count, nil
  local meta = { partial = data.x.sparse and count > MAX_FILLED }
  function meta.__index(row, key)
    local j = find(key)
    if j then
      return row[j]
    elseif type(key) == "number" then
      return meta.partial and key >= 1 and key <= count and key % 1 == 0 and 0.0 or nil
    elseif key == data.target then
      return label
    elseif type(key) == "string" then
      schema.refuse_name(data, caller, key)
    end
  end
  if meta.partial then
    meta.__pairs = ipairs
    function meta.__len()
      return count
    end
  end
  local results, read = {}, meta.partial and partial_row or data.row
  for i = 1, #data do
    local row
    row, label = read(data, i)
    results[i] = f(setmetatable(row, meta), label, i)
  end
  return results
end

return each_row
