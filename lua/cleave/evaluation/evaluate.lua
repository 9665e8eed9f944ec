--- `cleave.evaluate`, and the metrics as plain functions in `cleave.metrics`.
local api = require "cleave.api"
local builtins = require "cleave.evaluation.metrics"
local check_start = require("cleave.data.rows").check_start
local display = require "cleave.evaluation.display"
local errors = require "cleave.errors"
local matrix = require "cleave.data.matrix"
local measure = require "cleave.evaluation.measure"
local models = require "cleave.model"
local native = require "cleave.native"
local registry = require "cleave.registry"
local tables = require "cleave.tables"
local tally = require "cleave.evaluation.tally"

--- Also has a field for each name in `metrics`, which is nil where the metric is undefined.
---@class cleave.Evaluation
---@field rows integer
---@field metrics string[]
---@field classes? any[] The model's, and any others in the data.
---@field confusion? integer[][] A row for each true class and a column for each predicted one.
---@field per_class? cleave.ClassResult[]
---@field [string] any
local Evaluation = { __name = "cleave.Evaluation", __tostring = display.evaluation }

--- The order of printing. A user's metrics follow by name.
local BUILTIN_ORDER = {
  "accuracy",
  "balanced_accuracy",
  "precision",
  "recall",
  "f1",
  "mcc",
  "positive_precision",
  "positive_recall",
  "positive_f1",
  "auc",
  "average_precision",
  "log_loss",
  "brier",
  "r2",
  "mse",
  "rmse",
  "mae",
  "rmsle",
}

local EVALUATE = api.declare {
  name = "cleave.evaluate",
  signature = "(model, data, options) -> evaluation",
  summary = "Gives every metric that suits a fitted model, and for classes `confusion` and `per_class`.",
  options = {
    { name = "metrics", type = "table", default = {}, help = "Names of registered metrics to add." },
    measure.positive_option,
  },
  example = "local train, test = cleave.datasets.iris():split()\nprint(cleave.evaluate(cleave.svm():fit(train), test))",
}

--- The metrics declared for the model's task that it can serve, and those asked for.
---@param model cleave.Model
---@param asked string[]
---@param positive any
---@return string[]
local function metrics_for(model, asked, positive)
  local names, listed = {}, {}
  for _, candidates in ipairs { BUILTIN_ORDER, registry.names "metric", asked } do
    for _, name in ipairs(candidates) do
      local metric = registry.get("metric", name)
      local applies = metric.task
        and measure.suits(metric, model.task)
        and measure.method_for(model, metric.needs)
        and not (metric.of_positive and positive == nil)
      if not listed[name] and (applies or candidates == asked) then
        names[#names + 1], listed[name] = name, true
      end
    end
  end
  return names
end

---@param model cleave.Model
---@param stream cleave.Stream
---@param options table
---@return cleave.Evaluation
local function evaluate_stream(model, stream, options)
  local positive = measure.positive(measure.classes(model), measure.named_positive(model, options.positive))
  local names = metrics_for(model, options.metrics, positive)
  local evaluation =
    require("cleave.evaluation.stream").evaluate(EVALUATE.name, model, stream, names, positive)
  evaluation.metrics = {}
  for _, name in ipairs(names) do
    evaluation[name] = evaluation[name] == evaluation[name] and evaluation[name] or nil
    if evaluation[name] or not registry.get("metric", name).occasional then
      table.insert(evaluation.metrics, name)
    end
  end
  return setmetatable(evaluation, Evaluation)
end

---@param model any
---@param data cleave.Dataset
---@param options? { metrics: string[]?, positive: any }
---@return cleave.Evaluation
local function evaluate(model, data, options)
  if models.is_model(model) and errors.is_stream(data) then
    return evaluate_stream(
      models.check_fitted(model),
      data --[[@as cleave.Stream]],
      EVALUATE:resolve(options)
    )
  end
  measure.check_arguments(EVALUATE.name, model, data)
  local _ <close> = errors.notice_once()
  data = measure.labelled(model, data, EVALUATE.name)
  options = EVALUATE:resolve(options)
  local truth, classes =
    data.y, --[[@as any[] ]]
    measure.classes(model)
  local positive = measure.positive(classes, measure.named_positive(model, options.positive))
  local outputs, evaluation, names = { predict = model:predict(data) }, {}, {}
  measure.check_labels(model, truth)
  local counts = classes and tally.per_class(truth, outputs.predict)
  for _, name in
    ipairs(metrics_for(model, options.metrics --[[@as string[] ]], positive))
  do
    local metric, method = registry.get("metric", name), measure.required_method(name, model)
    outputs[method] = outputs[method] or model[method](model, data)
    local value = metric.of_counts and not metric.of_positive and metric.of_counts(counts)
      or measure.apply(name, truth, outputs[method], classes, positive)
    evaluation[name] = value == value and value or nil
    names[#names + 1] = (value == value or not metric.occasional) and name or nil
  end
  evaluation.rows, evaluation.metrics = #data, names
  if classes then
    evaluation.confusion, evaluation.classes = tally.confusion(truth, outputs.predict, classes)
    evaluation.per_class = tally.per_class(truth, outputs.predict, classes)
  end
  return setmetatable(evaluation, Evaluation)
end

---@param caller string
---@param truth any
---@param rows integer
local function check_lengths(caller, truth, rows)
  api.check(caller, { name = "truth", type = "table" }, truth)
  check_start(truth, "the list of true values")
  if #truth == 0 or #truth ~= rows then
    errors.raise("%s: there are %d true values and %d predictions; give one for each", caller, #truth, rows)
  end
end

---@param caller string
---@param truth any
---@param predicted any
---@return any[] truth
---@return any[] predicted
local function checked_predictions(caller, truth, predicted)
  check_lengths(caller, truth, #api.check(caller, { name = "predicted", type = "table" }, predicted))
  check_start(predicted, "the list of predictions")
  return truth, predicted
end

--- A matrix, rows or a list of numbers as a matrix, with the classes that its columns stand for.
---@param caller string
---@param truth any
---@param scores any
---@param classes any
---@return any[] truth
---@return cleave.Matrix scores
---@return any[] classes
local function checked_scores(caller, truth, scores, classes)
  api.check(caller, { name = "scores", type = "table|cleave.Matrix" }, scores)
  if type(scores) == "table" then
    scores = type(scores[1]) == "table" and matrix.matrix(scores) or native.column(scores)
  end
  check_lengths(caller, truth, scores.rows)
  classes = api.check(caller, { name = "classes", type = "table" }, classes or tally.classes(truth))
  if #tally.classes(classes) ~= #classes then
    errors.raise("%s: classes must name each label once", caller)
  elseif #classes ~= scores.cols and not (#classes == 2 and scores.cols == 1) then
    errors.raise(
      "%s: %d columns of scores do not match %d classes; pass model.classes as the third argument",
      caller,
      scores.cols,
      #classes
    )
  end
  return truth, scores, classes
end

--- Whether the positive class can change a metric's value.
---@param metric cleave.Metric
---@return boolean
local function takes_positive(metric)
  return metric.of_positive or metric.needs ~= nil and metric ~= builtins.log_loss
end

--- A registered metric as a function that checks its arguments. Options may stand in place of `classes`.
---@param name string
---@return fun(truth: any[], predicted: any, classes: any[]?, options: table?): number
local function as_function(name)
  local caller = "cleave.metrics." .. name
  return function(truth, predicted, classes, options)
    local metric = registry.get("metric", name)
    if options == nil and tables.is_plain(classes) and classes[1] == nil then
      classes, options = nil, classes
    end
    local positive = api
      .rules(caller, { takes_positive(metric) and measure.positive_option or nil })
      :resolve(options).positive
    if (metric.needs or "predict") ~= "predict" then
      truth, predicted, classes = checked_scores(caller, truth, predicted, classes)
      if predicted.cols == 1 and positive == classes[1] then -- one list of scores speaks for the positive class
        classes = { classes[2], classes[1] }
      end
    else
      checked_predictions(caller, truth, predicted)
      classes = metric.of_positive and tally.classes(truth, predicted) or nil
    end
    return measure.apply(name, truth, predicted, classes, positive)
  end
end

local metrics = setmetatable({}, {
  __index = function(_, name)
    if registry.find("metric", name) then
      return as_function(name)
    end
    local message = "cleave.metrics has no '%s'; did you mean cleave.metrics.%s?"
    require("cleave.misspelt").note(name, registry.names "metric", message)
  end,
})

api.declare {
  name = "cleave.metrics",
  summary = "Each metric as a function of the true values and the predictions, registered ones included.",
  example = 'print(cleave.metrics.f1({ "a", "b", "b" }, { "a", "b", "a" }))',
}

for name, metric in pairs(builtins) do
  metrics[name] = as_function(name)
  api.declare {
    name = "cleave.metrics." .. name,
    signature = ("(truth, %s%s) -> number"):format(
      metric.needs and "scores, [classes]" or "predicted",
      takes_positive(metric) and ", options" or ""
    ),
    options = takes_positive(metric) and { measure.positive_option } or nil,
    summary = metric.summary,
    example = ("print(cleave.metrics.%s({ 0, 1, 1 }, %s))"):format(
      name,
      (metric.needs or metric.task == "regression") and "{ 0.2, 0.9, 0.4 }" or "{ 0, 1, 0 }"
    ),
  }
end

api.declare {
  name = "cleave.metrics.confusion",
  signature = "(truth, predicted) -> counts, classes",
  summary = "Counts rows by true class (the rows of the result) and predicted class (its columns).",
  example = "print(cleave.metrics.confusion({ 0, 1, 1 }, { 0, 1, 0 }))",
}

---@param truth any[]
---@param predicted any[]
---@return integer[][] counts
---@return any[] classes
function metrics.confusion(truth, predicted, ...)
  api.refuse_options("cleave.metrics.confusion", ...)
  local counts, classes = tally.confusion(checked_predictions("cleave.metrics.confusion", truth, predicted))
  local labels = tables.copy(classes)
  return setmetatable(counts, {
    __tostring = function()
      return display.confusion(counts, labels)
    end,
  }),
    classes
end

api.declare {
  name = "cleave.metrics.per_class",
  signature = "(truth, predicted) -> list",
  summary = "Gives each class's label, precision, recall, f1 and support.",
  example = "print(cleave.metrics.per_class({ 0, 1, 1 }, { 0, 1, 0 }))",
}

---@param truth any[]
---@param predicted any[]
---@return cleave.ClassResult[]
function metrics.per_class(truth, predicted, ...)
  api.refuse_options("cleave.metrics.per_class", ...)
  local results = tally.per_class(checked_predictions("cleave.metrics.per_class", truth, predicted))
  return setmetatable(results, { __tostring = display.per_class })
end

return { evaluate = evaluate, metrics = metrics }
