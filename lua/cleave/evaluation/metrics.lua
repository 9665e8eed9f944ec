--- The built-in metrics, as `cleave.register` takes them. An undefined value is NaN.
local errors = require "cleave.errors"
local roc = require "cleave.evaluation.roc"
local tables = require "cleave.tables"
local tally = require "cleave.evaluation.tally"

---@alias cleave.Needs "predict"|"decision"|"probability"|"scores"

---@class cleave.Metric
---@field goal "max"|"min"
---@field needs? cleave.Needs What `score` gets from the model; by default its predictions.
---@field task? "classification"|"regression" The only task that it suits, if any.
---@field summary? string
---@field score fun(truth: any[], predicted: any, classes: any[]?): number

local UNDEFINED = 0 / 0
--- Probabilities are kept this far from 0 and 1, so that one confident mistake costs a finite amount.
local EPSILON = 2 ^ -52

--- The mean of `value(item)` over the items that have one.
---@param list any[]
---@param value fun(item: any): number?
---@return number
local function mean_of(list, value)
  local sum, count = 0, 0
  for _, item in ipairs(list) do
    local number = value(item)
    if number then
      sum, count = sum + number, count + 1
    end
  end
  return count > 0 and sum / count or UNDEFINED
end

--- A `score` that averages one field of the per-class table.
---@param field string
---@return function
local function macro_average(field)
  return function(truth, predicted)
    return mean_of(tally.per_class(truth, predicted), function(class)
      return class[field]
    end)
  end
end

--- Numbers, or rows of numbers, as one list of floats for each output.
---@param values any[]
---@return number[][]
local function outputs_of(values)
  local outputs = {}
  for j = 1, type(values[1]) == "table" and #values[1] or 1 do
    outputs[j] = {}
    for i = 1, #values do
      local value = values[i]
      if type(value) == "table" then
        value = value[j]
      end
      if type(value) ~= "number" then
        errors.raise("regression is scored on numbers, but row %d has %s", i, errors.show(value))
      end
      outputs[j][i] = value + 0.0
    end
  end
  return outputs
end

--- A `score` that averages `measure` over the outputs.
---@param measure fun(truth: number[], predicted: number[]): number
---@return function
local function over_outputs(measure)
  return function(truth, predicted)
    local real, given = outputs_of(truth), outputs_of(predicted)
    if #real ~= #given then
      errors.raise("the targets have %d outputs a row and the predictions have %d", #real, #given)
    end
    return mean_of(tables.range(#real), function(j)
      return measure(real[j], given[j])
    end)
  end
end

---@param truth number[]
---@param predicted number[]
---@return number
local function mean_squared_error(truth, predicted)
  local sum = 0
  for i = 1, #truth do
    sum = sum + (truth[i] - predicted[i]) ^ 2
  end
  return sum / #truth
end

--- Exactly 0 for equal values, because the first is subtracted before anything is summed.
---@param values number[]
---@return number
local function variance(values)
  local origin, shift, squares = values[1], 0, 0
  for i = 1, #values do
    shift = shift + (values[i] - origin) / #values
  end
  for i = 1, #values do
    squares = squares + (values[i] - origin - shift) ^ 2
  end
  return squares / #values
end

---@type table<string, cleave.Metric>
local metrics = {}

metrics.accuracy = {
  summary = "The share of rows with the right label.",
  goal = "max",
  task = "classification",
  score = function(truth, predicted)
    local correct = 0
    for i = 1, #truth do
      if truth[i] == predicted[i] then
        correct = correct + 1
      end
    end
    return correct / #truth
  end,
}

metrics.balanced_accuracy = {
  summary = "The mean recall of the classes that have rows.",
  goal = "max",
  task = "classification",
  score = function(truth, predicted)
    return mean_of(tally.per_class(truth, predicted), function(class)
      return class.support > 0 and class.recall or nil
    end)
  end,
}

metrics.precision = {
  summary = "The share of a label's predictions that are right, averaged over the classes.",
  goal = "max",
  task = "classification",
  score = macro_average "precision",
}

metrics.recall = {
  summary = "The share of a label's rows that are found, averaged over the classes.",
  goal = "max",
  task = "classification",
  score = macro_average "recall",
}

metrics.f1 = {
  summary = "The harmonic mean of precision and recall, averaged over the classes.",
  goal = "max",
  task = "classification",
  score = macro_average "f1",
}

metrics.mcc = {
  summary = "Matthews's correlation of labels and predictions: 1 is perfect and 0 is chance.",
  goal = "max",
  task = "classification",
  score = function(truth, predicted)
    local rows = #truth + 0.0
    local covariance, real_spread, given_spread = 0, rows * rows, rows * rows
    for _, class in ipairs(tally.per_class(truth, predicted)) do
      covariance = covariance + class.correct * rows - class.support * class.predicted
      real_spread, given_spread = real_spread - class.support ^ 2, given_spread - class.predicted ^ 2
    end
    return real_spread * given_spread > 0 and covariance / math.sqrt(real_spread * given_spread) or 0.0
  end,
}

metrics.auc = {
  summary = "The area under the ROC curve; with many classes, the mean of each against the rest.",
  goal = "max",
  task = "classification",
  needs = "scores",
  score = function(truth, scores, classes)
    return mean_of(roc.curves(truth, scores, classes --[[@as any[] ]]), function(curve)
      return curve.area
    end)
  end,
}

metrics.log_loss = {
  summary = "The mean of -ln(probability given to the right label).",
  goal = "min",
  task = "classification",
  needs = "probability",
  score = function(truth, probabilities, classes)
    local position, sum = tables.positions(classes --[[@as any[] ]]), 0
    for i = 1, #truth do
      local class, probability = position[truth[i]], 0
      if class and probabilities.cols == 1 then
        probability = class == 2 and probabilities:get(i, 1) or 1 - probabilities:get(i, 1)
      elseif class then
        probability = probabilities:get(i, class)
      end
      sum = sum - math.log(math.min(math.max(probability, EPSILON), 1 - EPSILON))
    end
    return sum / #truth
  end,
}

metrics.mse = {
  summary = "The mean squared error.",
  goal = "min",
  task = "regression",
  score = over_outputs(mean_squared_error),
}

metrics.rmse = {
  summary = "The root of the mean squared error, in the target's own unit.",
  goal = "min",
  task = "regression",
  score = function(truth, predicted)
    return math.sqrt(metrics.mse.score(truth, predicted))
  end,
}

metrics.mae = {
  summary = "The mean absolute error.",
  goal = "min",
  task = "regression",
  score = over_outputs(function(truth, predicted)
    local sum = 0
    for i = 1, #truth do
      sum = sum + math.abs(truth[i] - predicted[i])
    end
    return sum / #truth
  end),
}

metrics.r2 = {
  summary = "The share of the target's variance that is explained: 1 is perfect and 0 is no better than the mean.",
  goal = "max",
  task = "regression",
  score = over_outputs(function(truth, predicted)
    local residual, total = mean_squared_error(truth, predicted), variance(truth)
    if #truth < 2 then
      return UNDEFINED
    elseif total == 0 then
      return residual == 0 and 1.0 or 0.0
    end
    return 1 - residual / total
  end),
}

return metrics
