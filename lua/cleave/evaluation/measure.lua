--- Applies a metric to a fitted model: asks the model for what the metric needs, and checks the fit.
local api = require "cleave.api"
local errors = require "cleave.errors"
local estimator = require "cleave.estimator"
local examples = require "cleave.model.examples"
local models = require "cleave.model"
local parts = require "cleave.estimator.parts"
local registry = require "cleave.registry"
local schema = require "cleave.data.schema"
local tables = require "cleave.tables"

local measure = {}

local OUTLIER_CLASSES = { -1, 1 }

---@type cleave.Option
measure.option = {
  name = "metric",
  choices = function()
    return registry.names "metric"
  end,
  help = "A built-in or registered metric. By default accuracy, or R² for regression.",
}

---@type cleave.Option
measure.positive_option = {
  name = "positive",
  type = "string|number|boolean",
  help = "The label of the class to find. By default the second of two.",
}

--- The positive class: the one that is named, or the second of two. With more classes there may be none.
---@param classes? any[]
---@param named any
---@return any
function measure.positive(classes, named)
  if named == nil and classes and #classes == 2 then
    return classes[2]
  elseif named ~= nil and not classes then
    errors.raise "`positive` names a class, but this is a regression"
  elseif named ~= nil and classes and not tables.positions(classes)[named] then
    errors.raise(
      "the positive class %s is not among the labels: %s",
      errors.show(named),
      errors.show_list(classes)
    )
  end
  return named
end

--- The class that a call names as positive, or else the one that a threshold in the model names.
---@param model cleave.Model
---@param named any
---@return any
function measure.named_positive(model, named)
  local self = estimator.instance(model)
  while named == nil and self do
    if self.family.name == "threshold" then
      named = self.options.positive
    end
    self = parts.main(self)
  end
  return named
end

--- Checks the first two arguments of a call that judges a model on a dataset.
---@param caller string
---@param model any
---@param data any
function measure.check_arguments(caller, model, data)
  if type(model) == "function" then
    errors.raise("%s takes a model, not its constructor; call it, as in cleave.svm()", caller)
  elseif not models.is_model(model) then
    errors.raise(
      "%s: the first argument must be a model, such as cleave.svm(), not %s",
      caller,
      errors.show(model)
    )
  end
  api.check(caller, { name = "the data", type = "cleave.Dataset" }, data)
end

---@param task cleave.Task
---@return string
function measure.default_metric(task)
  return task == "regression" and "r2" or "accuracy"
end

--- Outlier detection is judged as classification into -1 and 1.
---@param metric cleave.Metric
---@param task cleave.Task
---@return boolean
function measure.suits(metric, task)
  return metric.task == nil or (metric.task == "regression") == (task == "regression")
end

--- The metric of that name, if it suits the task.
---@param name string
---@param task cleave.Task
---@return cleave.Metric
function measure.find(name, task)
  local metric = registry.get("metric", name)
  if not measure.suits(metric, task) then
    local default = measure.default_metric(task)
    errors.raise('the metric "%s" is for %s, not %s; try "%s"', name, metric.task, task, default)
  end
  return metric
end

--- The labels that a fitted model can predict; nil for a regressor.
---@param model cleave.Model
---@return any[]?
function measure.classes(model)
  return model.task == "outliers" and OUTLIER_CLASSES or model.classes
end

--- The name of the model's method that meets a metric's need, if it has one.
---@param model any
---@param needs? cleave.Needs
---@return string?
function measure.method_for(model, needs)
  local offers =
    { predict = true, decision = models.has_decision(model), probability = models.has_probability(model) }
  if needs == "scores" then
    -- Probabilities saturate, which loses the order of two classes; for many, they beat vote counts.
    local by_decision = offers.decision and (not offers.probability or #model.classes == 2)
    needs = by_decision and "decision" or "probability"
  end
  return offers[needs or "predict"] and (needs or "predict") or nil
end

--- The method that a named metric needs of a fitted model. Raises if the two do not go together.
---@param name string
---@param model cleave.Model
---@return string
function measure.required_method(name, model)
  local needs = measure.find(name, model.task).needs
  local method = measure.method_for(model, needs)
  if not method then
    errors.raise(
      'the metric "%s" needs %s values, which this model does not give; use another metric, '
        .. "cleave.mlp or cleave.svm { probability = true }",
      name,
      needs == "scores" and "decision or probability" or needs
    )
  end
  return method --[[@as string]]
end

--- Names the labels that the model never saw. If it saw none of them, a score would only mislead.
---@param model cleave.Model
---@param truth any[]
---@param counts? integer[] How many rows each item of `truth` stands for; 1 by default.
function measure.check_labels(model, truth, counts)
  local classes = measure.classes(model)
  if not classes then
    return
  end
  local known, unseen, rows, all = tables.positions(classes), {}, 0, 0
  for i = 1, #truth do
    local count = counts and counts[i] or 1
    all = all + count
    if not known[truth[i]] then
      unseen[truth[i]], rows = true, rows + count
    end
  end
  if rows == 0 then
    return
  end
  local names = ("%s (it knows %s)"):format(
    errors.show_list(tables.sorted_keys(unseen)),
    errors.show_list(classes)
  )
  if rows == all then
    errors.raise(
      "the model never saw any label of this data: %s; check the `target`, and how the labels are spelled",
      names
    )
  end
  errors.notice("%d of %d rows count as wrong, since the model never saw their labels: %s", rows, all, names)
end

--- Raises if the metric needs a positive class, and there is none.
---@param name string
---@param classes? any[]
---@param positive any
function measure.check_positive(name, classes, positive)
  if registry.get("metric", name).of_positive and positive == nil then
    errors.raise('the metric "%s" needs two classes, or `positive` to name one of the %d', name, #classes)
  end
end

--- Scores what a model has already given. NaN means undefined, as AUC is on one class.
---@param name string
---@param truth any[]
---@param output any
---@param classes? any[]
---@param positive any The label that the user named, if any.
---@return number
function measure.apply(name, truth, output, classes, positive)
  local metric = registry.get("metric", name)
  positive = measure.positive(classes, positive)
  measure.check_positive(name, classes, positive)
  local value = metric.score(truth, output, classes, positive)
  if type(value) ~= "number" then
    errors.raise('the metric "%s" must return a number, not %s', name, errors.show(value))
  end
  return value
end

--- One metric of a fitted model, on rows that all have a label. NaN means undefined.
---@param name string
---@param model cleave.Model
---@param data cleave.Dataset
---@param positive any
---@return number
function measure.metric(name, model, data, positive)
  local output = models.methods[measure.required_method(name, model)](model, data)
  local truth = data.y --[[@as any[] ]]
  measure.check_labels(model, truth)
  return measure.apply(name, truth, output, measure.classes(model), measure.named_positive(model, positive))
end

--- The rows that can be scored. Matching to the training layout also finds the labels of a file
--- that has them in another column than the one it was loaded with.
---@param model cleave.Model
---@param data cleave.Dataset
---@param caller string
---@return cleave.Dataset
function measure.labelled(model, data, caller)
  model = models.check_fitted(model)
  return (examples.labelled(schema.align(model.schema, data, model.family), caller))
end

--- Accuracy, or R², on the rows that have a label.
---@param model cleave.Model
---@param data cleave.Dataset
---@return number
function measure.score(model, data)
  return measure.metric(measure.default_metric(model.task), model, measure.labelled(model, data, "score"))
end

return measure
