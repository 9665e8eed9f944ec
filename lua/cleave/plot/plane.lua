--- The plane of two features, and a classifier's regions across it.
local contour = require "cleave.plot.contour"
local dataset = require "cleave.data.dataset"
local errors = require "cleave.errors"
local native = require "cleave.native"
local palette = require "cleave.plot.palette"
local points = require "cleave.plot.points"
local schema = require "cleave.data.schema"
local slice = require "cleave.plot.slice"
local tables = require "cleave.tables"
local view = require "cleave.plot.view"

---@class cleave.Plane
---@field data cleave.Dataset With the labels to show.
---@field values number[][] Of the rows, across and up.
---@field x cleave.Axis
---@field y cleave.Axis
---@field equal boolean
---@field ask fun(answer: (fun(rows: cleave.Dataset): any[]), values: number[][]): any[]

local plane = {}

local AXIS_MARGIN = 0.1

--- How many points are classified, across and up.
plane.samples = { picture = { 320, 240 }, frame = { 180, 140 }, terminal = { 140, 72 } }

--- The two columns to draw.
---@param caller string
---@param data cleave.Dataset
---@param features? any[]
---@return integer[]
function plane.columns(caller, data, features)
  local names = data.features
  if #names < 2 or #data == 0 then
    errors.raise("%s needs rows with at least two features; try cleave.plot.scatter", caller)
  elseif #names > 2 and not features then
    errors.raise(
      "%s: the data has %d features; pick two, as in { features = { %s, %s } }",
      caller,
      #names,
      errors.show(names[1]),
      errors.show(names[2])
    )
  end
  local columns = points.columns(caller, data, features or { 1, 2 })
  for _, column in ipairs(columns) do
    if schema.categories(data.schema, column) then
      errors.raise("%s: %s holds categories; pick numeric features", caller, errors.show(names[column]))
    end
  end
  if columns[1] == columns[2] then
    errors.raise("%s: pick two different features", caller)
  end
  return columns
end

---@param data cleave.Dataset
---@param columns integer[]
---@return cleave.Dataset
function plane.restricted(data, columns)
  local names = { data.features[columns[1]], data.features[columns[2]] }
  return dataset.derive(
    data,
    { x = native.select_columns(data.x, columns), schema = { count = 2, names = names } }
  )
end

--- Labels that do not say inlier or outlier are no use beside a one-class model's regions.
---@param data cleave.Dataset
---@param classifier cleave.Classifier
---@param outliers boolean
---@return cleave.Dataset
function plane.labelled(data, classifier, outliers)
  local usable = data.y ~= nil
  for _, label in ipairs(outliers and data.y or {}) do
    usable = usable and (label == 1 or label == -1)
  end
  return usable and data or dataset.new { x = data.x, schema = data.schema, y = classifier.predict(data) }
end

---@param data cleave.Dataset
---@param columns integer[]
---@param options table
---@param geometric? boolean Whether to prefer equal scales.
---@return cleave.Plane
function plane.new(data, columns, options, geometric)
  local across, x = points.along(data, columns[1], AXIS_MARGIN)
  local up, y = points.along(data, columns[2], AXIS_MARGIN)
  local equal = options.equal or options.equal == nil and geometric and view.suits_equal_scales(x, y) or false
  x, y = view.framed(x, y, tables.merge(options, { equal = equal }))
  return {
    data = data,
    values = { across, up },
    x = x,
    y = y,
    equal = equal,
    ask = slice.through(data, columns),
  }
end

--- Turns a function of a dataset into one of places in the plane.
---@param self cleave.Plane
---@param answer fun(rows: cleave.Dataset): any[]
---@return cleave.ZoneOf
function plane.across(self, answer)
  return function(x, y)
    local across, up = {}, {}
    local left, width, bottom, height = self.x.low, self.x:span(), self.y.low, self.y:span()
    for i = 1, #x do
      across[i], up[i] = left + x[i] * width, bottom + y[i] * height
    end
    return self.ask(answer, { across, up })
  end
end

--- The line between zones, which is empty if none is in view.
---@param self cleave.Plane
---@param zones cleave.Zones
---@param zone_of cleave.ZoneOf
---@param name string
---@param style cleave.Style
---@return cleave.Series
local function border(self, zones, zone_of, name, style)
  local x, y = contour.trace(zones, zone_of)
  for i = 1, #x do
    x[i], y[i] = self.x:value(x[i]), self.y:value(y[i])
  end
  return { kind = "line", name = name, style = style, x = x, y = y }
end

--- A chart of the rows alone.
---@param self cleave.Plane
---@param classifier cleave.Classifier
---@return cleave.Chart
function plane.rows(self, classifier)
  local classes = points.classes(self.data, classifier.classes)
  return {
    kind = "chart",
    name = classifier.name,
    x = self.x,
    y = self.y,
    equal = self.equal,
    series = points.by_class(self.values[1], self.values[2], self.data.y, classes),
    legend_title = self.data.target or "class",
  }
end

--- A chart of the rows, the regions, the boundary and any margins.
---@param self cleave.Plane
---@param classifier cleave.Classifier
---@param samples integer[]
---@return cleave.Chart
function plane.chart(self, classifier, samples)
  local chart, position =
    plane.rows(self, classifier), tables.positions(points.classes(self.data, classifier.classes))
  local class_of = plane.across(self, function(rows)
    return tables.map(classifier.predict(rows), function(label)
      return position[label]
        or errors.raise("the model predicted %s, which is not a class", errors.show(label))
    end)
  end)
  local regions = contour.sample(class_of, samples[1], samples[2])
  table.insert(chart.series, border(self, regions, class_of, "boundary", palette.guides.solid))
  if classifier.sides then
    local side_of = plane.across(self, classifier.sides)
    local zones = contour.sample(side_of, samples[1] // 2, samples[2] // 2)
    table.insert(chart.series, border(self, zones, side_of, "margin", palette.guides.dashed))
  end
  chart.regions = tables.merge(regions, { x = self.x, y = self.y })
  return chart
end

--- Rings round support vectors, in the style of their class.
---@param self cleave.Plane
---@param classifier cleave.Classifier
---@param rows integer[]
---@return cleave.Series[]
function plane.rings(self, classifier, rows)
  local x, y, labels =
    points.pick(self.values[1], rows), points.pick(self.values[2], rows), points.pick(self.data.y, rows)
  local rings = {}
  for _, members in ipairs(points.by_class(x, y, labels, points.classes(self.data, classifier.classes))) do
    members.kind, members.name = "rings", #rings == 0 and "support vector" or nil
    rings[#rings + 1] = #members.x > 0 and members or nil
  end
  return rings
end

return plane
