--- Lua rows as a matrix and its schema: lists, tables keyed by name, or sparse tables by index.
local errors = require "cleave.errors"
local matrix = require "cleave.data.matrix"
local native = require "cleave.native"
local tables = require "cleave.tables"

local rows = {}

local AS_NUMBER = { [false] = 0, [true] = 1 }
local CELL_TYPES = { number = true, string = true, boolean = true }

--- A cell or a label as text. Nil if it is missing.
---@param value any
---@return string?
function rows.text(value)
  if value == nil or value ~= value then
    return nil
  end
  return math.type(value) == "float" and require("cleave.text").number(value) or tostring(value)
end

--- For each text, its position among the distinct texts in sorted order; then those.
---@param texts string[]
---@return integer[] ranks
---@return string[] sorted
function rows.rank(texts)
  local sorted = tables.sorted_keys(tables.positions(texts))
  local positions = tables.positions(sorted)
  return tables.map(texts, function(text)
    return positions[text]
  end), sorted
end

--- One column's cells as numbers. If any is text, all become codes of the sorted categories.
---@param cells table<integer, any> Nil or NaN where missing.
---@param count integer
---@param name string|integer
---@return cleave.Matrix column
---@return string[]? categories
function rows.encode_column(cells, count, name)
  local column, distinct = native.code_cells(cells, count)
  if not distinct then
    return column, nil
  end
  local has_text = false
  for code, cell in ipairs(distinct) do
    if not CELL_TYPES[type(cell)] then
      errors.raise(
        "row %d, column %s must be a number, text or a boolean, not %s",
        tables.positions(tables.map(column:column(1), function(value)
          return value == code
        end))[true],
        errors.show(name),
        errors.show(cell)
      )
    end
    has_text = has_text or type(cell) == "string"
  end
  local numbers, categories
  if has_text then
    numbers, categories = rows.rank(tables.map(distinct, rows.text))
  else
    numbers = tables.map(distinct, function(cell)
      return AS_NUMBER[cell] or cell
    end)
  end
  native.recode_column(column, 1, numbers)
  return column, categories
end

---@param list table[]
---@param keys (string|integer)[]
---@return cleave.Matrix
---@return cleave.Schema
local function encode(list, keys)
  local columns, categories = {}, {}
  for j, key in ipairs(keys) do
    local cells = {}
    for i = 1, #list do
      cells[i] = list[i][key]
    end
    local column <close>, texts = rows.encode_column(cells, #list, key)
    columns[j], categories[j] = native.values(column), texts
  end
  return native.read_rows(columns, #list):t(), { count = #keys, categories = categories }
end

--- Raises if a user's list has an item 0, which would be left out without a word.
---@param list table
---@param what string
function rows.check_start(list, what)
  if rawget(list, 0) ~= nil then
    errors.raise("%s has an item at index 0, but indices start at 1", what)
  end
end

---@param list any[]
local function check_tables(list)
  rows.check_start(list, "the list of rows")
  for i = 1, #list do
    if type(list[i]) ~= "table" then
      errors.raise("row %d must be a table such as { 1.5, 2 }, not %s", i, errors.show(list[i]))
    end
  end
end

---@param row any
---@return boolean
function rows.is_keyed(row)
  return type(row) == "table" and rawget(row, 1) == nil and type(next(row)) == "string"
end

--- The highest position that holds a value, and whether any before it holds none.
---@param row table
---@return integer
---@return boolean
function rows.extent(row)
  local last, count = 0, 0
  for key in next, row do
    if math.type(key) == "integer" then
      last, count = math.max(last, key), count + 1
    end
  end
  return last, count ~= last
end

---@param list table[]
---@return string[]
local function all_keys(list)
  local seen = {}
  for i = 1, #list do
    for key in next, list[i] do
      if type(key) ~= "string" then
        errors.raise("row %d has the key %s, but row 1 is keyed by name", i, errors.show(key))
      end
      seen[key] = true
    end
  end
  return tables.sorted_keys(seen)
end

---@param list table[]
---@param names? string[]
---@return cleave.Matrix
---@return cleave.Schema
local function read_keyed(list, names)
  check_tables(list)
  local keys = all_keys(list)
  local present = tables.positions(keys)
  for _, name in ipairs(names or {}) do
    if not present[name] then
      errors.raise("no row has the feature %s%s", errors.show(name), errors.hint(name, keys))
    end
  end
  local x, layout = encode(list, names or keys)
  layout.names = names or keys
  return x, layout
end

--- Whether a list is a column of texts, of which some may be missing.
---@param list any[]
---@return boolean
function rows.is_texts(list)
  local has_text = false
  for i = 1, #list do
    if type(list[i]) ~= "string" and list[i] == list[i] then
      return false
    end
    has_text = has_text or type(list[i]) == "string"
  end
  return has_text
end

--- Texts, lists of equal length, or tables keyed by name: those of `names`, else all in sorted order.
---@param list any[]
---@param names? string[]
---@return cleave.Matrix
---@return cleave.Schema
function rows.read(list, names)
  if rows.is_keyed(list[1]) then
    return read_keyed(list, names)
  elseif rows.is_texts(list) then
    rows.check_start(list, "the list of rows")
    local column, categories = rows.encode_column(list, #list, 1)
    return column, { count = 1, categories = { categories }, names = names }
  end
  local cols = type(list[1]) == "table" and rawlen(list[1]) or #(names or {})
  local x, bad = native.read_rows(list, cols)
  if not bad and cols > 0 then
    return x, { count = cols, categories = {}, names = names }
  end
  check_tables(list)
  for i = 1, #list do
    local last, has_gaps = rows.extent(list[i])
    if has_gaps then
      errors.raise(
        "row %d has gaps; write 0/0 for a missing value, or give cleave.dataset { sparse = true }",
        i
      )
    elseif last ~= cols then
      errors.raise("row %d has %d values, but row 1 has %d", i, last, cols)
    end
  end
  local coded, layout = encode(list, tables.range(cols))
  layout.names = names
  return coded, layout
end

--- Tables such as `{ [3] = 0.5, [70] = 1 }`, as LIBSVM features. An index may be written as text.
---@param list any[]
---@return cleave.Matrix
---@return cleave.Schema
function rows.read_sparse(list)
  check_tables(list)
  local ends, columns, values, first, last = {}, {}, {}, 1, 0
  for i = 1, #list do
    local entries = {}
    for key, value in next, list[i] do
      local index = math.tointeger(tonumber(key)) or -1
      if index < 0 or index > matrix.MAX_SIDE or type(value) ~= "number" then
        errors.raise(
          "row %d has [%s] = %s, but a sparse row gives numbers for indices from 0 to %d",
          i,
          errors.show(key),
          errors.show(value),
          matrix.MAX_SIDE
        )
      end
      entries[index], first, last = value, math.min(first, index), math.max(last, index)
    end
    for _, index in ipairs(tables.sorted_keys(entries)) do
      columns[#columns + 1], values[#values + 1] = index, entries[index]
    end
    ends[i] = #columns
  end
  for k = 1, #columns do
    columns[k] = columns[k] + 1 - first
  end
  local count = last + 1 - first
  return native.read_entries(ends, columns, values, count),
    { count = count, categories = {}, first_index = first }
end

return rows
