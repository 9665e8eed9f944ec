--- Cross-validation: scores by fold, predictions by row, and scores by training size.
local api = require "cleave.api"
local display = require "cleave.evaluation.display"
local errors = require "cleave.errors"
local experiment = require "cleave.evaluation.experiment"
local matrix = require "cleave.data.matrix"
local measure = require "cleave.evaluation.measure"
local native = require "cleave.native"
local tables = require "cleave.tables"

local validate = {}

--- Gives a list named fields that `pairs` does not see, and a way to print.
---@param list any[]
---@param name string
---@param fields table
---@param show function
---@return any
local function annotated(list, name, fields, show)
  return setmetatable(list, { __name = name, __index = fields, __tostring = show })
end

---@class cleave.CrossValidation
---@field metric string
---@field mean number
---@field std number
---@field scores number[] By fold; NaN where undefined.
---@field metrics? string[] If several were asked for. Each is then a field, with `mean`, `std` and `scores`.
---@field [string] any
local CrossValidation = { __name = "cleave.CrossValidation", __tostring = display.cross_validation }

local CROSS_VALIDATE = api.declare {
  name = "cleave.cross_validate",
  signature = "(model, data, options) -> { mean, std, scores }",
  summary = "Fits a copy of the model for each fold, and scores it on the rows that it did not see.",
  options = experiment.options {
    name = "metrics",
    type = "table",
    help = "Several metrics from the same fits. Each becomes a field with `mean`, `std` and `scores`.",
    check = function(names)
      return #names == 0 and "a list of names of metrics" or nil
    end,
  },
  example = "print(cleave.cross_validate(cleave.svm(), cleave.datasets.iris()))",
}

---@param scores number[]
---@param metric string
---@return { mean: number, std: number, scores: number[] }
local function summary_of(scores, metric)
  local mean, std, defined = experiment.summarize(scores, metric)
  if defined < #scores then
    errors.notice(
      "%s is undefined on %d of %d folds, which the mean leaves out",
      metric,
      #scores - defined,
      #scores
    )
  end
  return { mean = mean, std = std, scores = scores }
end

---@param model cleave.Model
---@param data cleave.Dataset
---@param options? table
---@return cleave.CrossValidation
function validate.cross_validate(model, data, options)
  local run, names, scores = experiment.new(CROSS_VALIDATE, model, data, options), {}, {}
  local asked = run.options.metrics
  if not asked then
    run:suit_metric_to_folds()
  end
  for _, name in ipairs(asked and tables.append({ run.options.metric }, asked) or { run.metric }) do
    measure.find(api.check(run.name, measure.option, name), run.task)
    names[#names + 1], scores[name] = not scores[name] and name or nil, {}
  end
  run:each_fold(function(fold, number)
    local fitted <close>, _, held_out = run:fit(fold.train, fold.test)
    for _, name in ipairs(names) do
      scores[name][number] = run:score(fitted, held_out, name)
    end
  end)
  local by_name = {}
  for _, name in ipairs(names) do
    by_name[name] = summary_of(scores[name], name)
  end
  local result =
    tables.merge(asked and by_name, by_name[names[1]], { metric = names[1], metrics = asked and names })
  return setmetatable(result, CrossValidation)
end

--- A list with an entry for each row of the data: NaN where a row has no label or no fold tests it.
---@class cleave.OutOfFold
---@field [integer] any
---@field output string
---@field truth any[]
---@field metric string
---@field score number The metric of all the predictions together.

local OUT_OF_FOLD = api.declare {
  name = "cleave.out_of_fold",
  signature = "(model, data, options) -> list",
  summary = "Predicts each row with a copy of the model that did not see it. The list's `score` pools them.",
  options = experiment.options {
    name = "output",
    choices = { "predict", "decision", "probability" },
    default = "predict",
    help = "The method whose result each row gets.",
  },
  example = "print(cleave.out_of_fold(cleave.svm(), cleave.datasets.iris()))",
}

--- The rows that the folds test, in fold order.
---@param run cleave.Experiment
---@return integer[]
local function tested_once(run)
  local tested, seen = {}, {}
  for _, fold in ipairs(run.folds) do
    for _, row in ipairs(fold.test) do
      if seen[row] then
        local number = run.rows and run.rows[row] or row
        errors.raise("%s: row %d is in two folds; use folds that do not repeat or overlap", run.name, number)
      end
      tested[#tested + 1], seen[row] = row, true
    end
  end
  return tested
end

--- Adds a method's result to a list, row by row.
---@param list any[]
---@param output any[]|cleave.Matrix
local function append_rows(list, output)
  tables.append(list, type(output) == "table" and output or output:totable())
end

---@param model cleave.Model
---@param data cleave.Dataset
---@param options? table
---@return cleave.OutOfFold
function validate.out_of_fold(model, data, options)
  local run = experiment.new(OUT_OF_FOLD, model, data, options)
  local tested, wanted = tested_once(run), run.options.output
  local outputs, scored, classes = { [wanted] = {} }, nil, nil
  run:each_fold(function(fold)
    local fitted <close>, _, held_out = run:fit(fold.train, fold.test)
    scored, classes = measure.required_method(run.metric, fitted), measure.classes(fitted)
    outputs[scored] = outputs[scored] or {}
    for method, list in pairs(outputs) do
      append_rows(list, fitted[method](fitted, held_out))
    end
  end)
  local by_row, truth = {}, {}
  for row = 1, #data do
    by_row[row] = 0 / 0
  end
  for i, row in ipairs(tested) do
    local value = outputs[wanted][i]
    if wanted == "decision" and #value == 1 then
      value = value[1]
    end
    by_row[run.rows and run.rows[row] or row], truth[i] = value, run.data.y[row]
  end
  local pooled = scored == "predict" and outputs.predict or matrix.matrix(outputs[scored])
  local score =
    measure.apply(run.metric, truth, pooled, classes, measure.named_positive(model, run.options.positive))
  local fields = { output = wanted, truth = data:labels(), metric = run.metric, score = score }
  return annotated(by_row, "cleave.OutOfFold", fields, display.out_of_fold)
end

---@class cleave.LearningCurve
---@field [integer] { rows: integer, train: number, train_std: number, test: number, test_std: number }
---@field metric string

local LEARNING_CURVE = api.declare {
  name = "cleave.learning_curve",
  signature = "(model, data, options) -> list",
  summary = "Cross-validates on growing parts of the training rows. Each entry has `rows`, `train` and `test`.",
  options = experiment.options {
    name = "sizes",
    type = "table",
    default = { 0.1, 0.25, 0.5, 0.75, 1 },
    help = "Shares of the training rows, or counts if above 1.",
    check = function(sizes)
      return #sizes == 0 and "a list of shares or counts" or nil
    end,
  },
  example = "print(cleave.learning_curve(cleave.svm(), cleave.datasets.iris()))",
}

--- The distinct training sizes, ascending. Each is large enough to hold every class.
---@param run cleave.Experiment
---@return integer[]
local function training_sizes(run)
  local most, counts = #run.data, {}
  for _, fold in ipairs(run.folds) do
    most = math.min(most, #fold.train)
  end
  local least = math.min(most, run.data.classes and #run.data.classes or 2)
  for _, size in ipairs(run.options.sizes) do
    api.check(run.name, { name = "each size", type = "number", above = 0, max = most }, size)
    counts[math.max(least, math.floor((size <= 1 and size * most or size) + 0.5))] = true
  end
  return tables.sorted_keys(counts)
end

---@param model cleave.Model
---@param data cleave.Dataset
---@param options? table
---@return cleave.LearningCurve
function validate.learning_curve(model, data, options)
  local run = experiment.new(LEARNING_CURVE, model, data, options)
  run:suit_metric_to_folds()
  local points = tables.map(training_sizes(run), function(size)
    return { rows = size, train_scores = {}, test_scores = {} }
  end)
  run:each_fold(function(fold, number)
    local order = experiment.stratified_order(fold.train, run.data, native.random(run.options.seed, number))
    for _, point in ipairs(points) do
      local rows = tables.sorted_head(order, point.rows)
      local fitted <close>, training, held_out = run:fit(rows, fold.test)
      point.train_scores[number] = run:score(fitted, training)
      point.test_scores[number] = run:score(fitted, held_out)
    end
  end)
  for _, point in ipairs(points) do
    point.train, point.train_std = experiment.summarize(point.train_scores, run.metric)
    point.test, point.test_std = experiment.summarize(point.test_scores, run.metric)
  end
  return annotated(points, "cleave.LearningCurve", { metric = run.metric }, display.learning_curve)
end

return validate
