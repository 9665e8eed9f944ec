--- The plots that are lines: any series, a training history or a learning curve.
local api = require "cleave.api"
local axis = require "cleave.plot.axis"
local errors = require "cleave.errors"
local figure = require "cleave.plot.figure"
local models = require "cleave.model"
local palette = require "cleave.plot.palette"
local tables = require "cleave.tables"
local text = require "cleave.text"

---@alias cleave.Line { name: string, x: number[], y: number[] }

local curves = {}

local MAX_MARKED_POINTS = 30
--- A history that falls by more than this factor gets a logarithmic axis.
local LOG_RATIO = 100

local LOG_X = { name = "log_x", type = "boolean", help = "Make the horizontal axis logarithmic." }
local LOG_Y = { name = "log_y", type = "boolean", help = "Make the vertical axis logarithmic." }

---@param lines cleave.Line[]
---@param field string
---@return any[]
local function each(lines, field)
  return tables.map(lines, function(line)
    return line[field]
  end)
end

---@param lists number[][]
---@return boolean
local function all_whole(lists)
  for _, values in ipairs(lists) do
    for _, value in ipairs(values) do
      if math.type(value) ~= "integer" then
        return false
      end
    end
  end
  return true
end

---@param lists number[][]
---@param label string
---@param log? boolean
---@return cleave.Axis
local function axis_for(lists, label, log)
  if log and axis.extent(lists) <= 0 then
    errors.notice("a logarithmic axis leaves out the values of %s that are not above 0", label)
  end
  return axis.new(lists, { label = label, log = log, whole = all_whole(lists) })
end

---@class cleave.LineAxes
---@field x string
---@field y string
---@field log_x? boolean
---@field log_y? boolean

---@param lines cleave.Line[]
---@param axes cleave.LineAxes
---@return cleave.Chart
function curves.chart(lines, axes)
  figure.check_series_count(#lines, "lines")
  local series = {}
  for i, line in ipairs(lines) do
    local marked = #line.x <= MAX_MARKED_POINTS
    series[i] = tables.merge({ kind = "line", style = palette.style(i), marked = marked }, line)
  end
  local x, y = axis_for(each(lines, "x"), axes.x, axes.log_x), axis_for(each(lines, "y"), axes.y, axes.log_y)
  return { kind = "chart", x = x, y = y, series = series }
end

local LINES = figure.declare("lines", {
  signature = "(series, options)",
  summary = "Draws a list of numbers, several of them by name, or a list of { name, x, y }.",
  options = {
    { name = "x", type = "table", help = "The x values of series that have none; by default 1, 2, ..." },
    LOG_X,
    LOG_Y,
  },
  example = "cleave.plot.lines { squares = { 1, 4, 9, 16 }, cubes = { 1, 8, 27, 64 } }",
})

---@param name string
---@param values any
---@return number[]
local function checked_numbers(name, values)
  api.check(LINES.name, { name = errors.show(name), type = "table" }, values)
  for i = 1, #values do
    if type(values[i]) ~= "number" then
      errors.raise(
        "%s: value %d of %s must be a number, not %s",
        LINES.name,
        i,
        errors.show(name),
        errors.show(values[i])
      )
    end
  end
  return values
end

--- One series in any of its forms: y values, { x, y } pairs, or the fields `x` and `y`.
---@param given any
---@param name string
---@param shared_x? number[]
---@return cleave.Line
local function line_from(given, name, shared_x)
  api.check(LINES.name, { name = "the series " .. errors.show(name), type = "table" }, given)
  for key in pairs(given) do
    if type(key) == "string" and key ~= "name" and key ~= "x" and key ~= "y" then
      errors.raise("%s: a series has no field %s; it takes name, x and y", LINES.name, errors.show(key))
    end
  end
  local x, y = given.x or shared_x, given.y or given
  name = text.label(given.name or name)
  if type(given[1]) == "table" then
    x, y = {}, {}
    for i, pair in ipairs(given) do
      x[i], y[i] = checked_numbers(name, pair)[1], pair[2]
    end
  end
  checked_numbers(name, y)
  x = checked_numbers(name, x or tables.range(#y))
  if #x ~= #y then
    errors.raise("%s: %s has %d x values and %d y values", LINES.name, errors.show(name), #x, #y)
  end
  return { name = name, x = x, y = y }
end

--- Whether the argument is one series, and not several.
---@param series table
---@param shared_x? number[] With these, lists of two numbers are series and not pairs.
---@return boolean
local function is_one_series(series, shared_x)
  local only_fields, only_pairs = series.x and series.y, not shared_x and #series > 0
  for key, value in pairs(series) do
    only_fields = only_fields and (key == "x" or key == "y" or key == "name")
    only_pairs = only_pairs
      and type(key) == "number"
      and type(value) == "table"
      and #value == 2
      and type(value[1]) == "number"
      and not value.name
  end
  return only_fields or only_pairs or type(series[1]) == "number" or type(series.name) == "string"
end

---@param series table
---@param options? table
function curves.lines(series, options)
  api.check(LINES.name, { name = "the series", type = "table" }, series)
  options = LINES:resolve(options)
  if is_one_series(series, options.x) then
    series = { series }
  end
  local lines = {}
  for i, key in ipairs(tables.sorted_keys(series)) do
    lines[i] = line_from(series[key], key == i and "series " .. i or text.label(key), options.x)
  end
  return figure.show(
    curves.chart(lines, { x = "x", y = "y", log_x = options.log_x, log_y = options.log_y }),
    options
  )
end

local CURVE = figure.declare("curve", {
  signature = "(model, options)",
  summary = "Draws how a model's loss or gap fell in training. It also draws a cleave.learning_curve.",
  options = { LOG_X, LOG_Y },
  example = "cleave.plot.curve(cleave.bp():fit(cleave.datasets.xor()))",
})

--- One field of a list of records against another, where a record has both.
---@param name string
---@param records table[]
---@param x_field string
---@param y_field string
---@return cleave.Line
local function line_through(name, records, x_field, y_field)
  local x, y = {}, {}
  for _, record in ipairs(records) do
    if record[y_field] then
      x[#x + 1], y[#y + 1] = record[x_field], record[y_field]
    end
  end
  return { name = name, x = x, y = y }
end

---@param model any
---@return cleave.Line[] lines
---@return table axes
local function history_lines(model)
  models.check_fitted(model)
  local last = models.learner(model)
  local history, measured = last.report.history, nil
  for key in pairs(history[1] or {}) do
    measured = key ~= "iteration" and key ~= "validation" and key or measured
  end
  if not measured then
    errors.raise("%s: this %s recorded no steps of training to draw", CURVE.name, last.family.name)
  end
  local validation = line_through("validation", history, "iteration", "validation")
  local training, report = line_through("training", history, "iteration", measured), last.report
  local lines = { training, #validation.x > 0 and validation or nil }
  local low, high = axis.extent(each(lines, "y"))
  local log_y = low > 0 and high > low * LOG_RATIO
  -- A solver reports only now and then, so its history lacks the end.
  local final = report.unit == "iteration"
    and report.iterations > history[#history].iteration
    and report[measured]
  if final and axis.shows(final, log_y) then
    table.insert(training.x, report.iterations)
    table.insert(training.y, final)
  end
  return lines, { x = type(report.unit) == "string" and report.unit or "step", y = measured, log_y = log_y }
end

---@param subject any
---@param options? table
function curves.curve(subject, options)
  options = CURVE:resolve(options)
  local lines, axes
  if type(subject) == "table" and (getmetatable(subject) or {}).__name == "cleave.LearningCurve" then
    lines = {
      line_through("training", subject, "rows", "train"),
      line_through("held out", subject, "rows", "test"),
    }
    axes = { x = "training rows", y = subject.metric }
  elseif models.is_model(subject) then
    lines, axes = history_lines(subject)
  else
    errors.raise("%s takes a fitted model or a learning curve, not %s", CURVE.name, errors.show(subject))
  end
  local chart = curves.chart(lines, tables.merge(axes, { log_x = options.log_x, log_y = options.log_y }))
  chart.name = models.is_model(subject) and models.learner(subject).family.name or nil
  return figure.show(chart, options)
end

return curves
