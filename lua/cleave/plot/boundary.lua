--- `cleave.plot.boundary`: what a classifier predicts across the plane of two features.
local api = require "cleave.api"
local errors = require "cleave.errors"
local figure = require "cleave.plot.figure"
local measure = require "cleave.evaluation.measure"
local models = require "cleave.model"
local plane = require "cleave.plot.plane"
local points = require "cleave.plot.points"
local slice = require "cleave.plot.slice"
local subject = require "cleave.plot.subject"
local tables = require "cleave.tables"

local BOUNDARY = figure.declare("boundary", {
  signature = "(model, data, options)",
  summary = "Draws a classifier's regions and the rows; for an SVM also the margins and support vectors. "
    .. "It also takes a neuron, { w, b }, or a model that was given its weights.",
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

---@param model any
---@param data cleave.Dataset
---@param columns integer[]
---@param options table
---@return cleave.Chart
local function chart_of(model, data, columns, options)
  local hand_set = subject.hand_set(model, data)
  if not hand_set and models.check_fitted(model).task == "regression" then
    errors.raise("%s needs a classifier; for a regressor try cleave.plot.fit", BOUNDARY.name)
  end
  local classifier = hand_set or subject.classifier(model)
  local shown = plane.labelled(data, classifier, not hand_set and model.task == "outliers")
  local area = plane.new(shown, columns, options, classifier.geometric)
  local no_margin = not hand_set and model.report.separable == false
  local chart
  if no_margin and #classifier.classes == 2 then
    chart = plane.rows(area, classifier) -- its decision values are rounding error
  else
    chart = plane.chart(
      area,
      classifier,
      plane.samples[figure.is_for_terminal(options) and "terminal" or "picture"]
    )
    tables.append(
      chart.series,
      plane.rings(area, classifier, hand_set and {} or subject.support_rows(model, data))
    )
  end
  for i = #chart.series, 1, -1 do
    if chart.series[i].kind == "line" and #chart.series[i].x == 0 then
      table.remove(chart.series, i)
    end
  end
  chart.remark = no_margin and "No margin: the classes are not separable"
    or data.x.cols > 2 and slice.remark
    or nil
  chart.title = chart.remark
  return chart
end

---@param model any
---@param data cleave.Dataset
---@param options? table
---@return cleave.Figure?
local function boundary(model, data, options)
  options = BOUNDARY:resolve(options)
  if options.refit or not subject.given_plane(model) then
    measure.check_arguments(BOUNDARY.name, model, data)
  end
  api.check(BOUNDARY.name, { name = "the data", type = "cleave.Dataset" }, data)
  local _ <close> = errors.notice_once()
  local columns = plane.columns(BOUNDARY.name, data, options.features)
  if options.refit then
    data, columns = plane.restricted(data, columns), { 1, 2 }
    model = model:with({}):fit(data)
  end
  return figure.show(chart_of(model, data, columns, options), options)
end

return { boundary = boundary }
