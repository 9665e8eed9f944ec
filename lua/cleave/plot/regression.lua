--- The plots of a regression: its curve among its rows, and its residuals.
local axis = require "cleave.plot.axis"
local errors = require "cleave.errors"
local figure = require "cleave.plot.figure"
local measure = require "cleave.evaluation.measure"
local models = require "cleave.model"
local palette = require "cleave.plot.palette"
local points = require "cleave.plot.points"
local schema = require "cleave.data.schema"
local slice = require "cleave.plot.slice"
local subject = require "cleave.plot.subject"
local tables = require "cleave.tables"

local regression = {}

local CURVE_POINTS = 300

--- The rows that have a target, and their numbers.
---@param caller string
---@param model any
---@param data cleave.Dataset
---@return cleave.Dataset
local function checked(caller, model, data)
  measure.check_arguments(caller, model, data)
  if models.check_fitted(model).task ~= "regression" then
    errors.raise("%s needs a regressor; for a classifier try cleave.plot.boundary", caller)
  end
  data = measure.labelled(model, data, caller)
  if type(data.y[1]) ~= "number" or type(model:predict(data:head(1))[1]) ~= "number" then
    errors.raise("%s needs one number as each row's target", caller)
  end
  return data
end

--- The rows as points, and a line among them with the tube and the support vectors of a model that has them.
---@param model any
---@param rows { x: number[], y: number[], support: integer[] }
---@param line cleave.Series
---@param x cleave.Axis
---@param label string Of the vertical axis.
---@return cleave.Chart
local function chart_of(model, rows, line, x, label)
  local style, learner = palette.style(1), subject.plain_learner(model)
  local series = { { kind = "points", name = "rows", x = rows.x, y = rows.y, style = style }, line }
  local epsilon = learner and learner.family.tube and learner.family.tube(learner) or 0
  local tube = { kind = "line", name = "tube", x = {}, y = {}, style = palette.guides.dashed }
  for _, shift in ipairs(epsilon > 0 and { epsilon, -epsilon } or {}) do
    for i = 1, #line.x + 1 do
      table.insert(tube.x, line.x[i] or (0 / 0))
      table.insert(tube.y, (line.y[i] or (0 / 0)) + shift)
    end
    series[3] = tube
  end
  if #rows.support > 0 then
    local across, up = points.pick(rows.x, rows.support), points.pick(rows.y, rows.support)
    series[#series + 1] = { kind = "rings", name = "support vector", x = across, y = up, style = style }
  end
  local y = axis.new({ rows.y, line.y, tube.y }, { label = label })
  return { kind = "chart", name = models.learner(model).family.name, x = x, y = y, series = series }
end

--- The prediction along one feature.
---@param model any
---@param data cleave.Dataset
---@param along { column: integer, xlim: number[]?, predict: (fun(rows: cleave.Dataset): number[]), support: integer[]? }
---@return cleave.Chart
function regression.curve_chart(model, data, along)
  if schema.categories(data.schema, along.column) then
    errors.raise("%s holds categories; pick a numeric feature", errors.show(data.features[along.column]))
  end
  local values, x = points.along(data, along.column)
  x = x:limited(along.xlim, "xlim")
  local across = tables.map(tables.range(CURVE_POINTS), function(i)
    return x:value((i - 1) / (CURVE_POINTS - 1))
  end)
  local up = slice.through(data, { along.column })(along.predict, { across })
  local line = {
    kind = "line",
    name = "prediction",
    x = across,
    y = up,
    style = tables.merge(palette.style(2), { dash = 1 }),
  }
  local chart = chart_of(
    model,
    { x = values, y = data.y, support = along.support or {} },
    line,
    x,
    data.target or "target"
  )
  chart.remark = data.x.cols > 1 and slice.remark or nil
  chart.title = chart.remark
  return chart
end

local FIT = figure.declare("fit", {
  signature = "(model, data, options)",
  summary = "Draws a regression among its rows; for an SVR also the tube and support vectors. "
    .. "With several features, it draws the targets against the predictions.",
  options = {
    {
      name = "feature",
      type = "string|integer",
      help = "Draw along this feature, with the others at their medians.",
    },
  },
  example = [[
local data = cleave.dataset({ { 0 }, { 1 }, { 2 }, { 3 }, { 4 } }, { 0.1, 0.8, 0.9, 0.1, -0.8 })
cleave.plot.fit(cleave.svr { C = 10 }:fit(data), data)]],
})

---@param model any
---@param data cleave.Dataset
---@param options? table
---@return cleave.Figure?
function regression.fit(model, data, options)
  options = FIT:resolve(options)
  local _ <close> = errors.notice_once()
  local labelled = checked(FIT.name, model, data)
  local support = subject.support_rows(model, data)
  data = #labelled == #data and labelled or data -- support vectors are numbered among all the rows
  if options.feature or data.x.cols == 1 then
    local column = points.columns(FIT.name, data, { options.feature or 1 })[1]
    local along =
      { column = column, xlim = options.xlim, predict = subject.classifier(model).predict, support = support }
    return figure.show(regression.curve_chart(model, data, along), options)
  end
  local predicted, target = model:predict(data), data.target or "target"
  local ends = { axis.extent { predicted, data.y } }
  local line = { kind = "line", name = "no error", x = ends, y = ends, style = palette.guides.solid }
  local x = axis.new({ ends }, { label = "predicted " .. target })
  local chart = chart_of(model, { x = predicted, y = data.y, support = support }, line, x, target)
  return figure.show(tables.merge(chart, { equal = true }), options)
end

local RESIDUALS = figure.declare("residuals", {
  signature = "(model, data, options)",
  summary = "Draws each row's residual, the target less the prediction, against the prediction.",
  example = "local data = cleave.datasets.diabetes()\ncleave.plot.residuals(cleave.knn():fit(data), data)",
})

---@param model any
---@param data cleave.Dataset
---@param options? table
---@return cleave.Figure?
function regression.residuals(model, data, options)
  options, data = RESIDUALS:resolve(options), checked(RESIDUALS.name, model, data)
  local predicted, residuals = model:predict(data), {}
  for i, target in ipairs(data.y) do
    residuals[i] = target - predicted[i]
  end
  local x = axis.new({ predicted }, { label = "predicted " .. (data.target or "target") })
  local line =
    { kind = "line", name = "no error", x = { x.low, x.high }, y = { 0, 0 }, style = palette.guides.solid }
  return figure.show(
    chart_of(model, { x = predicted, y = residuals, support = {} }, line, x, "residual"),
    options
  )
end

return regression
