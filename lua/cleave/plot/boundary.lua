--- `cleave.plot.boundary`: what a classifier predicts across the plane of two features.
local contour = require "cleave.plot.contour"
local dataset = require "cleave.data.dataset"
local errors = require "cleave.errors"
local figure = require "cleave.plot.figure"
local matrix = require "cleave.data.matrix"
local measure = require "cleave.evaluation.measure"
local models = require "cleave.model"
local native = require "cleave.native"
local palette = require "cleave.plot.palette"
local points = require "cleave.plot.points"
local schema = require "cleave.data.schema"
local tables = require "cleave.tables"
local wrapper = require "cleave.model.wrapper"

local AXIS_MARGIN = 0.1
local SAMPLES = { file = { 320, 240 }, terminal = { 140, 72 } }
--- Of one block of sample rows, which bounds memory whatever the number of features.
local BLOCK_VALUES = 1 << 20

local BOUNDARY = figure.declare("boundary", {
  signature = "(model, data, options)",
  summary = "Draws a classifier's regions and the rows; for an SVM also the margins and support vectors.",
  options = {
    points.features_option,
    {
      name = "refit",
      type = "boolean",
      default = false,
      help = "Fit a copy on the two features alone, instead of holding the others at their medians.",
    },
  },
  example = "local moons = cleave.datasets.moons()\ncleave.plot.boundary(cleave.svm():fit(moons), moons)",
})

--- A slice through the space of features, in which two vary.
---@class cleave.Plane
---@field data cleave.Dataset
---@field columns integer[]
---@field x cleave.Axis
---@field y cleave.Axis
---@field typical cleave.Matrix One row, with the values of the features that are held.

---@param data cleave.Dataset
---@param features? any[]
---@return integer[]
local function chosen_columns(data, features)
  local names = data.features
  if #names < 2 or #data == 0 then
    errors.raise("%s needs rows with at least two features; try cleave.plot.scatter", BOUNDARY.name)
  elseif #names > 2 and not features then
    errors.raise(
      "%s: the data has %d features; pick two, as in { features = { %s, %s } }",
      BOUNDARY.name,
      #names,
      errors.show(names[1]),
      errors.show(names[2])
    )
  end
  local columns = points.columns(BOUNDARY.name, data, features or { 1, 2 })
  for _, column in ipairs(columns) do
    if schema.categories(data.schema, column) then
      errors.raise(
        "%s: %s holds categories; pick numeric features",
        BOUNDARY.name,
        errors.show(names[column])
      )
    end
  end
  if columns[1] == columns[2] then
    errors.raise("%s: pick two different features", BOUNDARY.name)
  end
  return columns
end

---@param data cleave.Dataset
---@param columns integer[]
---@return cleave.Dataset
local function restricted(data, columns)
  local names = { data.features[columns[1]], data.features[columns[2]] }
  return dataset.derive(
    data,
    { x = native.select_columns(data.x, columns), schema = { count = 2, names = names } }
  )
end

--- The median of a column, or its commonest category.
---@param data cleave.Dataset
---@param column integer
---@return number
local function typical_value(data, column)
  local present, counts, commonest = {}, {}, nil
  for _, value in ipairs(data.x:column(column)) do
    if value == value then
      present[#present + 1], counts[value] = value, (counts[value] or 0) + 1
      commonest = counts[value] > (counts[commonest] or 0) and value or commonest
    end
  end
  table.sort(present)
  return schema.categories(data.schema, column) and commonest or present[(#present + 1) // 2] or 0 / 0
end

--- Turns a function of a dataset into one of places in the plane.
---@param plane cleave.Plane
---@param zones_of_rows fun(rows: cleave.Dataset): any[]
---@return cleave.ZoneOf
local function across(plane, zones_of_rows)
  local block_rows = math.max(1, BLOCK_VALUES // plane.typical.cols)
  return function(x, y)
    local zones = {}
    for before = 0, #x - 1, block_rows do
      local count = math.min(block_rows, #x - before)
      local block <close> = matrix.matrix(count, 1) + plane.typical
      for i = 1, count do
        block:set(i, plane.columns[1], plane.x:value(x[before + i]))
        block:set(i, plane.columns[2], plane.y:value(y[before + i]))
      end
      table.move(
        zones_of_rows(dataset.new { x = block, schema = plane.data.schema }),
        1,
        count,
        before + 1,
        zones
      )
    end
    return zones
  end
end

---@param plane cleave.Plane
---@param zones cleave.Zones
---@param zone_of cleave.ZoneOf
---@param fields { name: string, style: cleave.Style }
---@return cleave.Series? line Nil if no border is in view.
local function border(plane, zones, zone_of, fields)
  local x, y = contour.trace(zones, zone_of)
  for i = 1, #x do
    x[i], y[i] = plane.x:value(x[i]), plane.y:value(y[i])
  end
  return #x > 0 and tables.merge(fields, { kind = "line", x = x, y = y }) or nil
end

--- The class that beats every other by the full margin, or 0 inside a margin.
---@param values number[] For the pairs (1, 2), (1, 3), ..., positive for the second of each.
---@param classes integer
---@return integer
local function clear_winner(values, classes)
  local wins, pair = {}, 0
  for first = 1, classes do
    for second = first + 1, classes do
      pair = pair + 1
      local winner = values[pair] >= 1 and second or values[pair] <= -1 and first or 0
      wins[winner] = (wins[winner] or 0) + 1
    end
    if wins[first] == classes - 1 then
      return first
    end
  end
  return 0
end

--- Says for each row on which side of the margins it lies; nil for a model that has none.
---@param model any
---@return (fun(rows: cleave.Dataset): integer[])?
local function margin_zones(model)
  local learner = models.learner(model)
  if learner.family.has_margins and learner.family.has_margins(learner) then
    return function(rows)
      local values, zones = learner:decision(wrapper.learner_input(model, rows), { pairwise = true }), {}
      for i = 1, #rows do
        zones[i] = clear_winner(values:row(i), #model.classes)
      end
      return zones
    end
  end
end

--- Whether each support vector stands in the row that it had in training.
---@param x cleave.Matrix
---@param rows integer[]
---@param vectors cleave.Matrix
---@return boolean
local function holds_vectors(x, rows, vectors)
  for k, row in ipairs(rows) do
    if row > x.rows or ((x:take { row } - vectors:take { k }) ^ 2):sum() ~= 0 then
      return false
    end
  end
  return true
end

--- The rows of the data that are the model's support vectors; none unless it was trained on them.
---@param model any
---@param data cleave.Dataset
---@return integer[]
local function support_rows(model, data)
  local learner = models.learner(model)
  if not learner.family.support_vectors then
    return {}
  end
  local rows, vectors = learner.family.support_vectors(learner)
  local x = schema.align(learner.schema, wrapper.learner_input(model, data)).x
  if rows and holds_vectors(x, rows, vectors) then
    return rows
  end
  errors.notice "support vectors are ringed only on the data that the model was trained on"
  return {}
end

--- Adds rings round the support vectors, in the style of their class.
---@param series cleave.Series[]
---@param rows integer[]
---@param points_of fun(rows: integer[]): cleave.Series[]
local function add_rings(series, rows, points_of)
  local name = "support vector" ---@type string?
  for _, members in ipairs(points_of(rows)) do
    if #members.x > 0 then
      members.kind, members.name, name = "rings", name, nil
      series[#series + 1] = members
    end
  end
end

--- Labels that do not say inlier or outlier are no use beside a one-class model's regions.
---@param model any
---@param data cleave.Dataset
---@return cleave.Dataset
local function with_labels(model, data)
  local usable = data.y ~= nil
  for _, label in ipairs(model.task == "outliers" and data.y or {}) do
    usable = usable and (label == 1 or label == -1)
  end
  return usable and data or dataset.new { x = data.x, schema = data.schema, y = model:predict(data) }
end

---@param model any
---@param data cleave.Dataset
---@param columns integer[]
---@param samples integer[] Across and up.
---@return cleave.Chart
local function chart_of(model, data, columns, samples)
  local x, x_axis = points.along(data, columns[1], AXIS_MARGIN)
  local y, y_axis = points.along(data, columns[2], AXIS_MARGIN)
  local typical = tables.map(tables.range(data.x.cols), function(column)
    return typical_value(data, column)
  end)
  local plane =
    { data = data, columns = columns, x = x_axis, y = y_axis, typical = matrix.matrix { typical } }
  local shown = with_labels(model, data)
  local labels = shown.y --[[@as any[] ]]
  local classes = points.classes(shown, measure.classes(model))
  local series = points.by_class(x, y, labels, classes)
  local chart =
    { kind = "chart", x = x_axis, y = y_axis, series = series, legend_title = shown.target or "class" }
  if model.report.separable == false and #model.classes == 2 then
    return chart -- its decision values are rounding error
  end
  local position = tables.positions(classes)
  local class_of = across(plane, function(rows)
    return tables.map(model:predict(rows), function(label)
      return position[label]
        or errors.raise("the model predicted %s, which is not a class", errors.show(label))
    end)
  end)
  local regions = contour.sample(class_of, table.unpack(samples))
  local sides = margin_zones(model)
  series[#series + 1] = border(plane, regions, class_of, { name = "boundary", style = palette.guides.solid })
  if sides then
    local side_of = across(plane, sides)
    local zones = contour.sample(side_of, samples[1] // 2, samples[2] // 2)
    series[#series + 1] = border(plane, zones, side_of, { name = "margin", style = palette.guides.dashed })
  end
  add_rings(series, support_rows(model, data), function(rows)
    local function pick(list)
      return tables.map(rows, function(row)
        return list[row]
      end)
    end
    return points.by_class(pick(x), pick(y), pick(labels), classes)
  end)
  chart.regions = regions
  return chart
end

---@param model any
---@param data cleave.Dataset
---@param options? table
local function boundary(model, data, options)
  measure.check_arguments(BOUNDARY.name, model, data)
  options = BOUNDARY:resolve(options)
  local _ <close> = errors.notice_once()
  local columns = chosen_columns(data, options.features)
  if options.refit then
    data, columns = restricted(data, columns), { 1, 2 }
    model = model:with({}):fit(data)
  end
  models.check_fitted(model)
  if model.task == "regression" then
    errors.raise(
      "%s needs a classifier; for a regressor try cleave.plot.scatter or cleave.plot.lines",
      BOUNDARY.name
    )
  end
  local chart = chart_of(model, data, columns, options.file and SAMPLES.file or SAMPLES.terminal)
  chart.title = model.report.separable == false and "No margin: the classes are not separable"
    or model.schema.count > 2 and "Other features held at their medians"
    or nil
  figure.show(chart, options)
end

return { boundary = boundary }
