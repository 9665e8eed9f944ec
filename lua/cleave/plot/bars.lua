--- The plots that are bars: a histogram, and named values with their spreads.
local api = require "cleave.api"
local axis = require "cleave.plot.axis"
local errors = require "cleave.errors"
local figure = require "cleave.plot.figure"
local native = require "cleave.native"
local palette = require "cleave.plot.palette"
local points = require "cleave.plot.points"
local tables = require "cleave.tables"
local text = require "cleave.text"

local bars = {}

local MAX_AUTOMATIC_BINS = 40
local BAR_HALF_WIDTH = 0.36

---@param index integer Of its style.
---@param name? string
---@return cleave.Series
function bars.series(index, name)
  return { kind = "bars", name = name, x = {}, y = {}, style = palette.style(index) }
end

--- Adds two points: a bar's corners, or the ends of a stroke.
---@param series cleave.Series
---@param x1 number
---@param y1 number
---@param x2 number
---@param y2 number
function bars.add(series, x1, y1, x2, y2)
  tables.append(series.x, { x1, x2, series.kind == "line" and 0 / 0 or nil })
  tables.append(series.y, { y1, y2, series.kind == "line" and 0 / 0 or nil })
end

local HISTOGRAM = figure.declare("histogram", {
  signature = "(values, options) or (data, options)",
  summary = "Counts a list or a matrix of numbers in equal ranges. Of a dataset, it counts a feature by class, or the target.",
  options = {
    { name = "feature", type = "string|integer", help = "The feature of a dataset, by name or position." },
    {
      name = "bins",
      type = "integer",
      min = 1,
      max = 1000,
      help = "How many ranges; by default it grows with the count.",
    },
  },
  example = 'cleave.plot.histogram(cleave.datasets.iris(), { feature = "petal_length" })',
})

--- The lists to count, each in the field `x` of a series, and an axis that holds them.
---@param data cleave.Dataset
---@param feature? string|integer
---@return { name: string?, x: number[] }[]
---@return cleave.Axis
local function groups_of_dataset(data, feature)
  local classes = data.task == "classification" and points.classes(data) or nil
  if feature or data.x.cols == 1 and data.task ~= "regression" then
    local values, x = points.along(data, points.columns(HISTOGRAM.name, data, { feature or 1 })[1])
    return classes and points.by_class(values, values, data.y, classes) or { { x = values } }, x
  elseif not data.y or type(data.y[1]) == "table" then
    errors.raise("%s: pick a feature, as in { feature = %s }", HISTOGRAM.name, errors.show(data.features[1]))
  end
  local values, x = points.along_labels(data, classes)
  return { { x = values } }, x
end

---@param given any
---@param feature? string|integer
---@return { name: string?, x: number[] }[]
---@return cleave.Axis
local function groups_of(given, feature)
  api.check(HISTOGRAM.name, { name = "the values", type = "table|cleave.Matrix|cleave.Dataset" }, given)
  if native.typename(given) == "cleave.Dataset" then
    return groups_of_dataset(given, feature)
  elseif feature then
    errors.raise("%s: only a dataset has features to pick from", HISTOGRAM.name)
  end
  local values = type(given) == "table" and given or native.values(given:dense())
  for i = 1, #values do
    if type(values[i]) ~= "number" then
      errors.raise("%s: value %d must be a number, not %s", HISTOGRAM.name, i, errors.show(values[i]))
    end
  end
  return { { x = values } }, axis.new({ values }, { label = "value" })
end

--- Equal ranges over the values. Whole numbers get ranges of a whole width, so that each holds as many.
---@param lists number[][]
---@param options { bins: integer?, xlim: number[]? }
---@param categories? string[]
---@return number low
---@return number width
---@return integer count
local function binning(lists, options, categories)
  local low, high = axis.extent(lists)
  if categories then
    return 0.5, 1, #categories
  elseif low > high then
    errors.raise("%s: there is no finite value to count", HISTOGRAM.name)
  end
  local total, whole = 0, not options.xlim
  for _, values in ipairs(lists) do
    total = total + #values
    for i = 1, whole and #values or 0 do
      whole = whole and (values[i] % 1 == 0 or not axis.shows(values[i]))
    end
  end
  low, high = table.unpack(options.xlim or { low, high })
  local count = options.bins or math.min(MAX_AUTOMATIC_BINS, math.ceil(3 * total ^ (1 / 3)))
  if low == high or whole and not options.bins then
    local width = math.ceil((high - low + 1) / count)
    return low - 0.5, width, math.ceil((high - low + 1) / width)
  end
  return low, (high - low) / count, count
end

---@param given any
---@param options? table
---@return cleave.Figure?
function bars.histogram(given, options)
  options = HISTOGRAM:resolve(options)
  local groups, x = groups_of(given, options.feature)
  local lists = tables.map(groups, function(group)
    return group.x
  end)
  local low, width, count = binning(lists, options, x.names)
  local series, most, inset, left_out = {}, 1, x.names and 0.5 - BAR_HALF_WIDTH or 0, 0
  for index, values in ipairs(lists) do
    local counts = {}
    for _, value in ipairs(values) do
      if not axis.shows(value) then
        left_out = left_out + 1
      elseif not options.xlim or value >= options.xlim[1] and value <= options.xlim[2] then
        local bin = math.min(count - 1, (value - low) // width)
        counts[bin] = (counts[bin] or 0) + 1
      end
    end
    series[index] = bars.series(index, groups[index].name)
    for bin = 0, count - 1 do
      bars.add(series[index], low + bin * width + inset, 0, low + (bin + 1) * width - inset, counts[bin] or 0)
      most = math.max(most, counts[bin] or 0)
    end
  end
  if left_out > 0 then
    errors.notice("the histogram leaves out %s", text.count(left_out, "missing or infinite value"))
  end
  x = x.names and x:with { low = 0.4, high = count + 0.6 }
    or axis.new({ { low, low + count * width } }, { label = x.label })
  local y = axis.new({ { 0, most } }, { label = "count", whole = true }):with { low = 0 }
  return figure.show({ kind = "chart", x = x, y = y, series = series }, options)
end

local BARS = figure.declare("bars", {
  signature = "(values, options)",
  summary = "Draws an importance or a comparison, with error bars of one standard deviation; or a table of numbers by name.",
  options = {
    {
      name = "count",
      type = "integer",
      min = 1,
      max = 60,
      default = 20,
      help = "Draw only the first so many.",
    },
  },
  example = "cleave.plot.bars(cleave.importance(cleave.svm(), cleave.datasets.iris()))",
})

---@param given table
---@return { name: string, mean: number, std: number?, group: integer }[] items
---@return string label
local function items_of(given)
  local kind, items = (getmetatable(given) or {}).__name, {}
  if kind == "cleave.Importance" or kind == "cleave.Comparison" then
    local position = tables.positions(given.models or {})
    for i, item in ipairs(given) do
      local name = #(given.datasets or {}) > 1 and ("%s: %s"):format(item.dataset, item.model) or item.model
      items[i] = {
        name = name or item.feature,
        mean = item.mean or (0 / 0),
        std = item.std,
        group = position[item.model] or 1,
      }
    end
    return items,
      kind == "cleave.Importance" and "change in " .. given.metric .. " when shuffled" or given.metric
  end
  for i, key in ipairs(tables.sorted_keys(given)) do
    api.check(BARS.name, { name = "the value of " .. errors.show(key), type = "number" }, given[key])
    items[i] = { name = text.label(key), mean = given[key], group = 1 }
  end
  return items, "value"
end

---@param given table
---@param options? table
---@return cleave.Figure?
function bars.bars(given, options)
  api.check(BARS.name, { name = "the values", type = "table" }, given)
  options = BARS:resolve(options)
  local items, label = items_of(given)
  local count, series, names, ends = math.min(#items, options.count), {}, {}, { 0 }
  local spreads = { kind = "spreads", x = {}, y = {}, style = palette.guides.solid }
  for i = 1, count do
    local item, at = items[i], count + 1 - i
    local low, high = item.mean - (item.std or 0), item.mean + (item.std or 0)
    series[item.group], names[at] = series[item.group] or bars.series(item.group), item.name
    bars.add(series[item.group], 0, at - BAR_HALF_WIDTH, item.mean, at + BAR_HALF_WIDTH)
    tables.append(ends, { low, item.mean, high })
    bars.add(spreads, low, at - BAR_HALF_WIDTH, high, at + BAR_HALF_WIDTH)
  end
  series[#series + 1] = spreads
  local x = axis.new({ ends }, { label = label })
  local y = axis.new({}, { label = "", names = names }):with { low = 0.5, high = count + 0.5 }
  local chart =
    { kind = "chart", x = axis.extent { ends } == 0 and x:with { low = 0 } or x, y = y, series = series }
  chart.title = count < #items and ("The first %d of %d"):format(count, #items) or nil
  return figure.show(chart, options)
end

return bars
