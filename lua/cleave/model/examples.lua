--- Turns a dataset into what a learner needs: labelled rows, class numbers and one weight per row.
local api = require "cleave.api"
local errors = require "cleave.errors"
local matrix = require "cleave.data.matrix"
local native = require "cleave.native"
local tables = require "cleave.tables"

---@class cleave.Examples
---@field data cleave.Dataset The labelled rows.
---@field rows? integer[] Their numbers in the user's dataset, if some were skipped.
---@field x cleave.Matrix
---@field y cleave.Matrix A column of class numbers from 0, or a column per output. Zeros if unsupervised.
---@field weights? cleave.Matrix Row weight times class weight.
---@field classes integer How many; 0 unless classifying.
---@field labels? any[] The sorted classes.
---@field eligible? integer[] Positions in `labels` of the classes that have any weight.

local examples = {}

--- Above this share of distinct fractions, the labels are measurements rather than classes.
local MEASUREMENT_SHARE = 0.5
local MAX_CLASSES = 10000

--- The rows that have a label, with a notice if that is not all of them.
---@param data cleave.Dataset
---@param caller string
---@return cleave.Dataset labelled
---@return integer[]? rows
function examples.labelled(data, caller)
  local labels = data.y
  if not labels then
    errors.raise("%s needs labels, and this data has none; pass y, or load the file with a `target`", caller)
  end
  ---@cast labels -nil
  local missing = 0
  for i = 1, #labels do
    local label = labels[i]
    if label ~= label then
      missing = missing + 1
    end
  end
  if missing == #labels then
    errors.raise("%s needs labelled rows, and this data has none", caller)
  elseif missing == 0 then
    return data, nil
  end
  local rows = {}
  for i = 1, #labels do
    rows[#rows + 1] = labels[i] == labels[i] and i or nil
  end
  errors.notice("skipped %d of %d rows, which have no label", missing, #labels)
  return data:take(rows), rows
end

--- The sorted distinct labels of rows that all have one. A fold keeps those of its whole dataset.
---@param data cleave.Dataset
---@return any[]
function examples.classes(data)
  local labels, seen, count, fractions = data.classes or data.y or {}, {}, 0, false
  for i = 1, #labels do
    seen[labels[i]] = true
  end
  for label in pairs(seen) do
    if type(label) == "table" then
      errors.raise "a classifier takes one label for each row; for several outputs use cleave.mlp or cleave.bp"
    end
    count, fractions = count + 1, fractions or math.type(label) == "float"
  end
  if count > MAX_CLASSES or (fractions and count > 2 and count > MEASUREMENT_SHARE * #data) then
    errors.raise(
      "%d distinct labels in %d rows look like measurements, not classes; for regression use cleave.svr, "
        .. "cleave.linear_svr or cleave.mlp",
      count,
      #data
    )
  end
  return tables.sorted_keys(seen)
end

--- Each class's factor. "balanced" gives every class that has rows the same total weight.
---@param class_weight table<any, number>|string
---@param labels any[]
---@param totals number[]
---@return number[]
function examples.class_factors(class_weight, labels, totals)
  if class_weight == "balanced" then
    local sum, present = 0, 0
    for _, total in ipairs(totals) do
      sum, present = sum + total, present + (total > 0 and 1 or 0)
    end
    return tables.map(totals, function(total)
      return total > 0 and sum / (present * total) or 0
    end)
  end
  ---@cast class_weight table
  local position = tables.positions(labels)
  for label in pairs(class_weight) do
    if not position[label] then
      local known = table.concat(tables.map(labels, errors.show), ", ", 1, math.min(#labels, 10))
      errors.raise("class_weight names %s, which is not among the labels: %s", errors.show(label), known)
    end
  end
  return tables.map(labels, function(label)
    return class_weight[label] or 1
  end)
end

--- A column with each row's class number, from 0, and how many rows each class has.
---@param y any[]
---@param position table<any, integer>
---@return cleave.Matrix, table<integer, integer>
local function class_numbers(y, position)
  local column, distinct = native.code_cells(y, #y, true)
  ---@cast distinct -nil
  local uses, numbers, counts = native.count_codes(column, 1, #distinct), {}, {}
  for code, label in ipairs(distinct) do
    local class = position[label]
    if not class then
      errors.raise(
        "row %d has the label %s, which the model never saw",
        tables.positions(y)[label],
        errors.show(label)
      )
    end
    numbers[code], counts[class] = class - 1, uses[code]
  end
  native.recode_column(column, 1, numbers)
  return column, counts
end

---@param result cleave.Examples
---@param labels any[]
---@param class_weight? table<any, number>|string
local function add_classes(result, labels, class_weight)
  local y, row_weights =
    result.data.y, --[[@as any[] ]]
    result.data.weights
  local position, totals = tables.positions(labels), {}
  local numbers, counts = class_numbers(y, position)
  for class = 1, #labels do
    totals[class] = not row_weights and counts[class] or 0
  end
  for i, weight in ipairs(row_weights or {}) do
    totals[position[y[i]]] = totals[position[y[i]]] + weight
  end
  local factors = class_weight and examples.class_factors(class_weight, labels, totals)
  if factors then
    local weights = {}
    for i = 1, #y do
      weights[i] = factors[position[y[i]]] * (row_weights and row_weights[i] or 1)
    end
    result.weights = native.column(weights)
  end
  result.y, result.labels, result.classes, result.eligible = numbers, labels, #labels, {}
  for class, total in ipairs(totals) do
    result.eligible[#result.eligible + 1] = total * (factors and factors[class] or 1) > 0 and class or nil
  end
end

---@param y any[]
---@return cleave.Matrix
local function numeric_targets(y)
  for i = 1, #y do
    for _, value in ipairs(type(y[i]) == "table" and y[i] or { y[i] }) do
      if not api.is_finite(value) then
        errors.raise(
          "regression needs finite numbers as targets, but row %d has %s; for classes use a classifier",
          i,
          errors.show(value)
        )
      end
    end
  end
  return type(y[1]) == "table" and matrix.matrix(y) or native.column(y)
end

---@param data cleave.Dataset
---@param task cleave.Task
---@param settings { labels: any[]?, class_weight: table|string|nil, may_be_weightless: boolean? } `labels` fixes the class list.
---@return cleave.Examples
function examples.new(data, task, settings)
  local rows
  if task ~= "outliers" then
    data, rows = examples.labelled(data, "fit")
  end
  local weights = data.weights and native.column(data.weights)
  local result = { data = data, rows = rows, x = data.x, weights = weights, classes = 0 }
  if task == "classification" then
    add_classes(result, settings.labels or examples.classes(data), settings.class_weight)
  else
    result.y = task == "regression" and numeric_targets(data.y) or matrix.matrix(#data, 1)
  end
  if result.weights and not settings.may_be_weightless and result.weights:sum() == 0 then
    errors.raise "every row has weight 0, so there is nothing to learn from"
  end
  return result
end

return examples
