--- A dataset as points in the plane of two features, and `cleave.plot.scatter`.
local api = require "cleave.api"
local axis = require "cleave.plot.axis"
local errors = require "cleave.errors"
local figure = require "cleave.plot.figure"
local palette = require "cleave.plot.palette"
local schema = require "cleave.data.schema"
local tables = require "cleave.tables"
local tally = require "cleave.evaluation.tally"
local text = require "cleave.text"

local points = {}

---@type cleave.Option
points.features_option = {
  name = "features",
  type = "table",
  help = "The two features to draw, by name or position.",
  check = function(features)
    return #features ~= 2 and "a list of two names or positions" or nil
  end,
}

--- The column numbers of the user's features.
---@param caller string
---@param data cleave.Dataset
---@param features any[]
---@return integer[]
function points.columns(caller, data, features)
  local names = data.features
  local exact, folded = tables.positions(names), tables.positions(tables.map(names, text.fold))
  return tables.map(features, function(feature)
    if type(feature) ~= "string" then
      return api.check(
        caller,
        { name = "a feature's position", type = "integer", min = 1, max = #names },
        feature
      )
    end
    return exact[feature]
      or folded[text.fold(feature)]
      or errors.raise(
        "%s: no feature is named %s%s",
        caller,
        errors.show(feature),
        errors.hint(feature, names)
      )
  end)
end

--- A feature's values, and an axis that holds them.
---@param data cleave.Dataset
---@param column integer
---@param margin? number
---@return number[]
---@return cleave.Axis
function points.along(data, column, margin)
  local values, categories = data.x:column(column), schema.categories(data.schema, column)
  local label = data.features[column]
  label = label:find "^%d+$" and "feature " .. label or label
  return values, axis.new({ values }, { label = label, names = categories, margin = margin })
end

--- The items of a list at some positions.
---@param list any[]
---@param positions integer[]
---@return any[]
function points.pick(list, positions)
  return tables.map(positions, function(position)
    return list[position]
  end)
end

--- The sorted labels of the data and of a model, leaving out missing ones.
---@param data cleave.Dataset
---@param known? any[]
---@return any[]
function points.classes(data, known)
  local present = {}
  for _, label in pairs(data.y or {}) do
    if label == label then
      present[#present + 1] = label
    end
  end
  local classes = tally.classes(present, known)
  figure.check_series_count(#classes, "classes")
  return classes
end

--- A series for each name, and a grey one for the rows that `group_of` puts in none.
---@param x number[]
---@param y number[]
---@param groups { names: string[], ordered: boolean?, of_row: fun(row: integer): integer? }
---@return cleave.Series[]
local function grouped(x, y, groups)
  local series = {}
  for group, name in ipairs(groups.names) do
    series[group] =
      { kind = "points", name = name, x = {}, y = {}, style = palette.style(group, groups.ordered) }
  end
  local rest = { kind = "points", name = #series > 0 and "no label" or "rows", x = {}, y = {} }
  rest.style = tables.merge(palette.style(#series + 1), #series > 0 and palette.guides.dashed or nil)
  for row = 1, #x do
    local members = series[groups.of_row(row)] or rest
    members.x[#members.x + 1], members.y[#members.y + 1] = x[row], y[row]
  end
  series[#series + 1] = #rest.x > 0 and rest or nil
  return series
end

---@param x number[]
---@param y number[]
---@param labels any[]
---@param classes any[]
---@return cleave.Series[]
function points.by_class(x, y, labels, classes)
  local position = tables.positions(classes)
  return grouped(x, y, {
    names = tables.map(classes, text.label),
    of_row = function(row)
      return position[labels[row]]
    end,
  })
end

--- Groups the rows into equal ranges of a numeric target.
---@param x number[]
---@param y number[]
---@param targets number[]
---@return cleave.Series[]
local function by_range(x, y, targets)
  local low, high = axis.extent { targets }
  local count, names = high > low and palette.ordered_groups or 1, {}
  local step = (high - low) / count
  for group = 1, count do
    names[group] = ("%s to %s"):format(
      axis.format(low + (group - 1) * step, 4),
      axis.format(low + group * step, 4)
    )
  end
  return grouped(x, y, {
    names = names,
    ordered = true,
    of_row = function(row)
      local target = targets[row]
      return axis.shows(target) and (target == high and count or (target - low) // step + 1) or nil
    end,
  })
end

local SCATTER = figure.declare("scatter", {
  signature = "(data, options)",
  summary = "Draws the rows over two features, the first two by default, coloured by their labels.",
  options = { points.features_option },
  example = "cleave.plot.scatter(cleave.datasets.iris(), { features = { 3, 4 } })",
})

--- With one feature, the labels go up the vertical axis.
---@param data cleave.Dataset
---@param classes? any[]
---@return number[]
---@return cleave.Axis
function points.along_labels(data, classes)
  local values, position =
    data.y, --[[@as any[] ]]
    classes and tables.positions(classes)
  values = position and tables.map(values, function(label)
    return position[label] or (0 / 0)
  end) or values
  local names = classes and tables.map(classes, text.label)
  return values, axis.new({ values }, { label = data.target or "target", names = names })
end

---@param data cleave.Dataset
---@param options? table
function points.scatter(data, options)
  api.check(SCATTER.name, { name = "the data", type = "cleave.Dataset" }, data)
  options = SCATTER:resolve(options)
  local labels = data.y and type(data.y[1]) ~= "table" and data.y or nil
  local classes = labels and data.task == "classification" and points.classes(data) or nil
  if #data == 0 or data.x.cols < (labels and 1 or 2) then
    errors.raise("%s needs rows with two features, or with one and a label", SCATTER.name)
  end
  local columns =
    points.columns(SCATTER.name, data, options.features or tables.range(math.min(2, data.x.cols)))
  local x, x_axis = points.along(data, columns[1])
  local y, y_axis
  if columns[2] then
    y, y_axis = points.along(data, columns[2])
  else
    y, y_axis = points.along_labels(data, classes)
  end
  local series = labels and not classes and columns[2] and by_range(x, y, labels)
    or points.by_class(x, y, labels or {}, classes or {})
  local legend_title = #series > 1 and (data.target or classes and "class" or "target") or nil
  return figure.show(
    { kind = "chart", x = x_axis, y = y_axis, series = series, legend_title = legend_title },
    options
  )
end

return points
