--- How good a classifier's scores are: ROC curves, precision against recall, and calibration.
local curves = require "cleave.plot.curves"
local display = require "cleave.evaluation.display"
local errors = require "cleave.errors"
local figure = require "cleave.plot.figure"
local measure = require "cleave.evaluation.measure"
local models = require "cleave.model"
local palette = require "cleave.plot.palette"
local roc = require "cleave.evaluation.roc"
local tables = require "cleave.tables"
local text = require "cleave.text"

local scores = {}

local UNIT = { -0.03, 1.03 }

---@param name string
---@return string
local function example(name)
  return "local train, test = cleave.datasets.moons { noise = 0.3 }:split()\n"
    .. ("cleave.plot.%s(cleave.mlp():fit(train), test)"):format(name)
end

--- The labels, what the model gives for a metric, and its classes.
---@param caller string
---@param model any
---@param data cleave.Dataset
---@param metric string
---@return any[], cleave.Matrix, any[]
local function scored(caller, model, data, metric)
  measure.check_arguments(caller, model, data)
  data = measure.labelled(model, data, caller)
  local values, truth = model[measure.required_method(metric, model)](model, data), assert(data.y)
  measure.check_labels(model, truth)
  return truth, values, assert(measure.classes(model))
end

--- Lines over the unit square, and a dashed one to judge them by.
---@param model any
---@param lines cleave.Line[]
---@param axes cleave.LineAxes
---@param guide? cleave.Line
---@return cleave.Chart
local function square_chart(model, lines, axes, guide)
  if #lines == 0 then
    errors.raise "this plot needs rows of at least two classes"
  end
  local chart = curves.chart(lines, axes)
  local unit = { low = UNIT[1], high = UNIT[2], whole = false }
  chart.x, chart.y, chart.equal = chart.x:with(unit), chart.y:with(unit), true
  chart.name = models.learner(model).family.name
  chart.series[#chart.series + 1] = guide
    and tables.merge(guide, { kind = "line", style = palette.guides.dashed })
  return chart
end

local ROC = figure.declare("roc", {
  signature = "(model, data, options)",
  summary = "Draws the ROC curve of the positive class, or of each class against the rest.",
  example = example "roc",
})

---@param model any
---@param data cleave.Dataset
---@param options? table
---@return cleave.Figure?
function scores.roc(model, data, options)
  options = ROC:resolve(options)
  local lines = tables.map(roc.curves(scored(ROC.name, model, data, "auc")), function(curve)
    local name = ("%s (AUC %s)"):format(text.label(curve.label), display.number(curve.area))
    return { name = name, x = curve.x, y = curve.y, marked = false }
  end)
  local axes, chance =
    { x = "false positive rate", y = "true positive rate" }, { name = "chance", x = { 0, 1 }, y = { 0, 1 } }
  return figure.show(square_chart(model, lines, axes, chance), options)
end

local PRECISION_RECALL = figure.declare("precision_recall", {
  signature = "(model, data, options)",
  summary = "Draws precision against recall for the positive class, or for each class against the rest.",
  example = example "precision_recall",
})

--- A staircase whose area is the average precision.
---@param curve cleave.RocCurve
---@param share number Of the rows that are positive.
---@return cleave.Line
local function staircase(curve, share)
  local x, y, area = {}, {}, 0
  for i = 2, #curve.x do
    local found, before, recall = share * curve.y[i], curve.y[i - 1], curve.y[i]
    local precision = found / (found + (1 - share) * curve.x[i])
    tables.append(x, { before, recall })
    tables.append(y, { precision, precision })
    area = area + (recall - before) * precision
  end
  return {
    name = ("%s (AP %s)"):format(text.label(curve.label), display.number(area)),
    x = x,
    y = y,
    marked = false,
  }
end

---@param model any
---@param data cleave.Dataset
---@param options? table
---@return cleave.Figure?
function scores.precision_recall(model, data, options)
  options = PRECISION_RECALL:resolve(options)
  local truth, values, classes = scored(PRECISION_RECALL.name, model, data, "auc")
  local shares = {}
  for _, rows in ipairs(tables.groups(truth)) do
    shares[truth[rows[1]]] = #rows / #truth
  end
  local lines = tables.map(roc.curves(truth, values, classes), function(curve)
    return staircase(curve, shares[curve.label])
  end)
  local share = #classes == 2 and shares[classes[2]]
  local chance = share and { name = "chance", x = { 0, 1 }, y = { share, share } } or nil
  return figure.show(square_chart(model, lines, { x = "recall", y = "precision" }, chance), options)
end

local CALIBRATION = figure.declare("calibration", {
  signature = "(model, data, options)",
  summary = "Draws how often a class occurs against the probability that the model gave it.",
  options = {
    {
      name = "bins",
      type = "integer",
      min = 2,
      max = 30,
      default = 10,
      help = "Equal ranges of probability.",
    },
  },
  example = example "calibration",
})

--- For each bin that holds any rows, their mean probability and the share of them that have the label.
---@param truth any[]
---@param probabilities number[]
---@param label any
---@param count integer
---@return cleave.Line
local function reliability(truth, probabilities, label, count)
  local bins, line = {}, { name = text.label(label), x = {}, y = {} }
  for i, probability in ipairs(probabilities) do
    local index = math.min(count - 1, math.floor(probability * count))
    local bin = bins[index] or { rows = 0, sum = 0, hits = 0 }
    bin.rows, bin.sum, bin.hits =
      bin.rows + 1, bin.sum + probability, bin.hits + (truth[i] == label and 1 or 0)
    bins[index] = bin
  end
  for i, index in ipairs(tables.sorted_keys(bins)) do
    line.x[i], line.y[i] = bins[index].sum / bins[index].rows, bins[index].hits / bins[index].rows
  end
  return line
end

---@param model any
---@param data cleave.Dataset
---@param options? table
---@return cleave.Figure?
function scores.calibration(model, data, options)
  options = CALIBRATION:resolve(options)
  measure.check_arguments(CALIBRATION.name, model, data)
  if not models.has_probability(models.check_fitted(model)) then
    errors.raise(
      "%s needs a classifier with probabilities; cleave.calibrate(model) adds them",
      CALIBRATION.name
    )
  end
  local truth, probabilities, classes = scored(CALIBRATION.name, model, data, "log_loss")
  local lines = {}
  for class = #classes == 2 and 2 or 1, #classes do
    lines[#lines + 1] = reliability(truth, probabilities:column(class), classes[class], options.bins)
  end
  local axes, ideal =
    { x = "predicted probability", y = "observed share" }, { name = "ideal", x = { 0, 1 }, y = { 0, 1 } }
  return figure.show(square_chart(model, lines, axes, ideal), options)
end

return scores
