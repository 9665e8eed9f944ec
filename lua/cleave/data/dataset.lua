--- `cleave.dataset`: immutable rows of features, with labels, weights and groups.
local api = require "cleave.api"
local errors = require "cleave.errors"
local matrix = require "cleave.data.matrix"
local native = require "cleave.native"
local schema = require "cleave.data.schema"
local tables = require "cleave.tables"

---@class cleave.Dataset: userdata
---@field x cleave.Matrix Categories are codes from 1, and missing values are NaN.
---@field y any[] Labels, or rows of numbers; NaN where missing. Nil if there are none.
---@field schema cleave.Schema
---@field features string[]
---@field weights? number[]
---@field groups? any[]
---@field task? cleave.Task
---@field target? string The name of the labels' column.
---@field classes? any[] A class list that holds whichever rows are taken.
---@field source? string What the loader decided.
---@field shown? integer How many rows print, if `head` made the dataset.
---@field close fun(self: cleave.Dataset)
---@operator len: integer

local dataset = {}

local MAX_NUMBERED_CLASSES = 30
local FIELDS = { "x", "y", "schema", "weights", "groups", "task", "target", "classes", "source" }
local IS_FIELD = tables.positions { "shown", table.unpack(FIELDS) }

local lazy_fields = {
  __index = function(fields, key)
    if key == "features" then
      fields.features = schema.names(fields.schema)
      return fields.features
    elseif not (IS_FIELD[key] or native.dataset_methods[key]) then
      local names = tables.sorted_keys(native.dataset_methods)
      require("cleave.misspelt").note(key, names, "a dataset has no method '%s'; did you mean '%s'?")
    end
  end,
}

---@param labels any[]
---@return cleave.Task
function dataset.infer_task(labels)
  local seen, count = {}, 0
  for i = 1, #labels do
    local label = labels[i]
    if type(label) == "string" or type(label) == "boolean" then
      return "classification"
    elseif label == label and count <= MAX_NUMBERED_CLASSES and not seen[label] then
      seen[label], count = true, math.type(label) == "integer" and count + 1 or math.huge
    end
  end
  return count <= MAX_NUMBERED_CLASSES and "classification" or "regression"
end

--- Wraps fields that are known to be right, without copying them.
---@param fields table
---@return cleave.Dataset
function dataset.new(fields)
  fields.schema = fields.schema or { count = fields.x.cols, categories = {} }
  if fields.target and not fields.schema.target then
    fields.schema = tables.merge(fields.schema, { target = fields.target })
  end
  fields.task = fields.task or (fields.y and dataset.infer_task(fields.y))
  return native.dataset(setmetatable(fields, lazy_fields))
end

--- A dataset like this one but for the given fields. False removes a field.
---@param data cleave.Dataset
---@param changes table
---@return cleave.Dataset
function dataset.derive(data, changes)
  local fields = {}
  for _, name in ipairs(FIELDS) do
    fields[name] = changes[name] or (changes[name] == nil and data[name] or nil)
  end
  fields.shown = changes.shown
  return dataset.new(fields)
end

---@param names any[]
---@return string?
local function must_be_names(names)
  local seen = {}
  for _, name in ipairs(names) do
    if type(name) ~= "string" or seen[name] then
      return "a list of distinct names"
    end
    seen[name] = true
  end
end

---@param weights any[]
---@return string?
local function must_be_weights(weights)
  for i = 1, #weights do
    if type(weights[i]) ~= "number" or not (weights[i] >= 0 and weights[i] < math.huge) then
      return ("a list of finite numbers of at least 0 (see item %d)"):format(i)
    end
  end
end

---@param groups any[]
---@return string?
local function must_be_groups(groups)
  for i = 1, #groups do
    if groups[i] == nil or groups[i] ~= groups[i] then
      return ("a list with no missing item (see item %d)"):format(i)
    end
  end
end

local DATASET = api.declare {
  name = "cleave.dataset",
  signature = "(X, y, options) -> dataset",
  summary = "Makes a dataset. X is a matrix, a list of rows (lists, or tables keyed by name), or an iterator "
    .. "that gives a row and its label. y is a list of labels, rows of numbers, or nil.",
  options = {
    { name = "features", type = "table", check = must_be_names, help = "A name for each column." },
    { name = "weights", type = "table", check = must_be_weights, help = "A weight for each row." },
    { name = "groups", type = "table", check = must_be_groups, help = "A group for each row, for folds." },
    { name = "task", choices = { "classification", "regression" }, help = "By default the labels decide." },
    {
      name = "sparse",
      type = "boolean",
      default = false,
      help = "Rows are { [index] = value }; the rest is 0.",
    },
  },
  example = [[print(cleave.dataset({ { 1.5, "red" }, { 2, "blue" } }, { "a", "b" }, { features = { "size", "colour" } }))]],
}

--- A label in its proper form: a whole number as an integer, and nil as NaN.
---@param value any
---@return any
function dataset.label(value)
  if value == nil then
    return 0 / 0
  end
  return math.type(value) == "float" and math.tointeger(value) or value
end

--- A copy of a user's labels, checked and in their proper form.
---@param y any
---@param count integer
---@return any[]
function dataset.read_labels(y, count)
  if native.typename(y) == "cleave.Matrix" then
    y = y.cols == 1 and y:column(1) or y:totable()
  elseif type(y) ~= "table" or type(next(y)) == "string" then
    errors.raise("y must be a list with a label for each row, not %s", errors.show(y))
  end
  require("cleave.data.rows").check_start(y, "the list of labels")
  if #y ~= count then
    errors.raise("there are %d rows but %d labels; write 0/0 for a missing one", count, #y)
  elseif type(y[1]) == "table" then
    return matrix.matrix(y):totable()
  end
  local labels = {}
  for i = 1, count do
    local kind = type(y[i])
    if kind ~= "number" and kind ~= "string" and kind ~= "boolean" and kind ~= "nil" then
      errors.raise("label %d must be a number, text or a boolean, not %s", i, errors.show(y[i]))
    end
    labels[i] = dataset.label(y[i])
  end
  return labels
end

--- Each row is copied, since an iterator may fill the same table again.
---@param iterator function
---@return table[] rows
---@return any[]? labels
local function drain(iterator)
  local list, labels, labelled = {}, {}, false
  for row, label in iterator do
    list[#list + 1] = type(row) == "table" and tables.merge(row) or row
    labels[#list], labelled = dataset.label(tables.copy(label)), labelled or label ~= nil
  end
  return list, labelled and labels or nil
end

---@param x any
---@param options table
---@return cleave.Matrix
---@return cleave.Schema
local function read_features(x, options)
  local names = options.features and tables.merge(options.features)
  if native.typename(x) == "cleave.Matrix" then
    return options.sparse and x:compress() or x, { count = x.cols, categories = {}, names = names }
  elseif type(x) ~= "table" or (x[1] == nil and next(x) ~= nil) then
    errors.raise("X must be a list of rows, a matrix or an iterator, not %s", errors.show(x))
  elseif not options.sparse then
    return require("cleave.data.rows").read(x, names)
  end
  local values, layout = require("cleave.data.rows").read_sparse(x)
  if names and #names >= layout.count then
    return native.shift_columns(values, 0, #names), { count = #names, categories = {}, names = names }
  end
  return values, layout
end

---@param x any
---@param y any
---@param options table
---@return cleave.Dataset
local function build(x, y, options)
  if type(x) == "function" then
    local list, labels = drain(x)
    x, y = list, y or labels
  end
  local values, layout = read_features(x, options)
  if options.features and #options.features ~= layout.count then
    errors.raise("cleave.dataset: there are %d columns but %d features", layout.count, #options.features)
  end
  local fields = { x = values, schema = layout, task = options.task }
  fields.y = y ~= nil and dataset.read_labels(y, values.rows) or nil
  for _, name in ipairs { "weights", "groups" } do
    require("cleave.data.rows").check_start(options[name] or {}, name)
    if options[name] and #options[name] ~= values.rows then
      errors.raise("cleave.dataset: there are %d rows but %d %s", values.rows, #options[name], name)
    end
    fields[name] = options[name] and tables.slice(options[name], 1, values.rows)
  end
  return dataset.new(fields)
end

--- As `cleave.dataset`, but it shares a matrix, for a call that will not keep the result.
---@param x any
---@param y? any
---@return cleave.Dataset
function dataset.view(x, y)
  return build(x, y, {})
end

---@param x any
---@param y? any
---@param options? table
---@return cleave.Dataset
function dataset.dataset(x, y, options)
  if options == nil and type(y) == "table" and type(next(y)) == "string" then
    y, options = nil, y
  end
  options = DATASET:resolve(options)
  return build(native.typename(x) == "cleave.Matrix" and x:copy() or x, y, options)
end

require "cleave.data.methods"
require "cleave.data.column_methods"

return dataset
