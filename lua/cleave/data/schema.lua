--- What a dataset's columns are, as plain data that a model keeps and saves.
local errors = require "cleave.errors"
local native = require "cleave.native"
local tables = require "cleave.tables"

---@class cleave.Schema
---@field count integer
---@field names? string[] Without them, columns match by position.
---@field first_index? integer 0 or 1: the columns are LIBSVM features, named by their index.
---@field added? string[] The names of the last columns, after more numbered ones than are worth naming.
---@field categories? table<integer, string[]> The texts behind a column's codes. Code 0 is none of them.
---@field kinds? table<integer, "id"|"date"|"text"> The loader's hints.
---@field target? string The name of the column that held the labels.
---@field unused? table<integer, boolean> Columns that the owner ignores, so that input may lack them.
---@field may_be_wider? boolean Whether it is from a file that need not mention the last columns.
---@field verbatim? table<integer, boolean> Columns whose texts the owner reads as they come, and does not keep.
---@field capped? table<integer, boolean> Columns whose rare categories the owner has left out.

local schema = {}

--- How many columns of a layout without `names` go by their number.
---@param layout cleave.Schema
---@return integer
function schema.numbered(layout)
  return layout.count - #(layout.added or {})
end

---@param layout cleave.Schema
---@param j integer
---@return string
function schema.name(layout, j)
  if layout.names then
    return layout.names[j]
  end
  local added = layout.added and layout.added[j - schema.numbered(layout)]
  return added or layout.first_index and tostring(layout.first_index + j - 1) or "x" .. j
end

--- Makes a function from a column's exact name to its position. It lists no numbered columns.
---@param layout cleave.Schema
---@return fun(name: any): integer?
function schema.finder(layout)
  local position = tables.positions(layout.names or layout.added or {})
  local numbered = layout.names and 0 or schema.numbered(layout)
  return function(name)
    if position[name] or type(name) ~= "string" then
      return position[name] and numbered + position[name]
    end
    local number = math.tointeger(tonumber(name:match "^x?(%d+)$" or ""))
    local j = number and number + 1 - (layout.first_index or 1)
    return j and j >= 1 and j <= numbered and schema.name(layout, j) == name and j or nil
  end
end

--- Raises that a dataset has no such column.
---@param data cleave.Dataset
---@param caller string
---@param name any
function schema.refuse_name(data, caller, name)
  local MAX_COMPARED = 2000
  local names = { data.target }
  for j = 1, math.min(data.schema.count, MAX_COMPARED) do
    names[#names + 1] = schema.name(data.schema, j)
  end
  errors.raise("%s: no column is named %s%s", caller, errors.show(name), errors.hint(name, names))
end

--- A column as a message should name it.
---@param layout cleave.Schema
---@param j integer
---@return string
function schema.show(layout, j)
  return layout.names and errors.show(layout.names[j]) or tostring((layout.first_index or 1) + j - 1)
end

---@param layout cleave.Schema
---@param columns integer[]
---@return string
function schema.show_all(layout, columns)
  local shown = errors.show_list(columns, function(j)
    return schema.show(layout, j)
  end)
  return layout.names and shown or (#columns > 1 and "columns " or "column ") .. shown
end

---@param layout cleave.Schema
---@return string[]
function schema.names(layout)
  local BYTES_PER_NAME = 64
  if layout.count > native.memory_limit() // BYTES_PER_NAME then
    errors.raise("not enough memory to name each of %d columns", layout.count)
  end
  local names = {}
  for j = 1, layout.count do
    names[j] = schema.name(layout, j)
  end
  return names
end

--- The texts of a column of categories, or nil for one of numbers.
---@param layout cleave.Schema
---@param j integer
---@return string[]?
function schema.categories(layout, j)
  return layout.categories and layout.categories[j]
end

--- A stored value as the user knows it: a code as its text, or as NaN if it has none.
---@param layout cleave.Schema
---@param j integer
---@param value number
---@return any
function schema.decode(layout, j, value)
  local categories = schema.categories(layout, j)
  return categories and (categories[value] or (0 / 0)) or value
end

--- A column's values as the user knows them.
---@param data cleave.Dataset
---@param j integer
---@return any[]
function schema.column(data, j)
  local values = data.x:column(j) --[[@as any[] ]]
  local categories = schema.categories(data.schema, j)
  for i = 1, categories and #values or 0 do
    values[i] = categories and categories[values[i]] or 0 / 0
  end
  return values
end

--- The columns that hold categories, ascending.
---@param layout cleave.Schema
---@return integer[]
function schema.text_columns(layout)
  return tables.sorted_keys(layout.categories or {})
end

---@param a any
---@param b any
---@return boolean
local function same(a, b)
  if a == b or type(a) ~= "table" or type(b) ~= "table" then
    return a == b
  end
  for key, value in pairs(a) do
    if not same(value, b[key]) then
      return false
    end
  end
  for key in pairs(b) do
    if a[key] == nil then
      return false
    end
  end
  return true
end

--- From a list of names to the last other list that was found equal. A loaded pipeline's steps each
--- have their own copy of a vocabulary, which would otherwise be compared for every row.
local equal_names = setmetatable({}, { __mode = "kv" })

---@param a? string[]
---@param b? string[]
---@return boolean
local function same_names(a, b)
  if a and b and a ~= b and equal_names[a] ~= b and same(a, b) then
    equal_names[a] = b
  end
  return a == b or b ~= nil and equal_names[a] == b
end

---@param a cleave.Schema
---@param b cleave.Schema
---@return boolean
local function same_layout(a, b)
  return a.count == b.count
    and a.first_index == b.first_index
    and same_names(a.names, b.names)
    and same(a.added, b.added)
    and same(a.categories or {}, b.categories or {})
end

--- A family of estimators serves as these.
---@class cleave.AlignOptions
---@field extra_features? boolean LIBSVM features that the layout lacks follow as further columns.
---@field open_categories? boolean Texts that the layout lacks follow as further categories.
---@field verbatim_input? boolean Every column of text keeps the input's own categories.

--- Any form of input as a dataset in this layout, with its labels, and whether it was a single row.
---@param layout cleave.Schema
---@param x any A dataset, a matrix, a list of rows, or one row; rows may be keyed by name.
---@param options? cleave.AlignOptions
---@return cleave.Dataset
---@return boolean single
function schema.align(layout, x, options)
  if native.typename(x) == "cleave.Dataset" and (layout == x.schema or same_layout(layout, x.schema)) then
    return x, false
  end
  return require("cleave.data.align").input(layout, x, options or {})
end

local REMEDY = "use cleave.pipeline { cleave.prepare(), model }"

--- Raises if a column holds categories.
---@param layout cleave.Schema
function schema.check_no_text(layout)
  local j = schema.text_columns(layout)[1]
  if j then
    errors.raise("column %s holds text, not numbers; to encode it %s", schema.show(layout, j), REMEDY)
  end
end

--- A dataset never changes, so one scan of its values serves every later fit and prediction.
local known_numeric = setmetatable({}, { __mode = "k" })

--- Raises unless every value is a finite number.
---@param data cleave.Dataset
function schema.check_numeric(data)
  if known_numeric[data] then
    return
  end
  schema.check_no_text(data.schema)
  local i, j = native.find_nonfinite(data.x)
  if i and j then
    local value = data.x:get(i, j)
    local fault = value ~= value and "a missing value (NaN)" or "an infinite value"
    errors.raise(
      "column %s has %s in row %d; to fill it in %s",
      schema.show(data.schema, j),
      fault,
      i,
      REMEDY
    )
  end
  known_numeric[data] = true
end

--- Whether every column is in use and holds numbers, so that a list of numbers needs no matching.
---@param layout cleave.Schema
---@return boolean
function schema.is_plain(layout)
  return not (layout.unused and next(layout.unused) or layout.categories and next(layout.categories))
end

return schema
