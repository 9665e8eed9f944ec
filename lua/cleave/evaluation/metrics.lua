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
---@field score fun(truth: any[], predicted: any, classes: any[]?, positive: any): number
---@field of_counts? fun(counts: cleave.ClassResult[], positive: any): number The same, from `tally.per_class`.
---@field of_positive? boolean Whether it judges the positive class alone.
---@field occasional? boolean Whether `evaluate` leaves it out where it is undefined.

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

--- Completes a metric of labels that needs only each class's counts.
---@param metric table
---@return cleave.Metric
local function counted(metric)
  metric.goal, metric.task = "max", "classification"
  function metric.score(truth, predicted, _, positive)
    return metric.of_counts(tally.per_class(truth, predicted), positive)
  end
  return metric
end

--- The metric that averages one field of the per-class table.
---@param field string
---@param summary string
---@return cleave.Metric
local function macro_average(field, summary)
  return counted {
    summary = summary,
    of_counts = function(counts)
      return mean_of(counts, function(class)
        return class[field]
      end)
    end,
  }
end

--- The metric that is one field of the positive class's entry.
---@param field string
---@param summary string
---@return cleave.Metric
local function of_positive(field, summary)
  return counted {
    summary = summary,
    of_positive = true,
    of_counts = function(counts, positive)
      for _, class in ipairs(counts) do
        if class.label == positive then
          return class[field]
        end
      end
      return UNDEFINED
    end,
  }
end

--- A `score` that is one of `roc.areas`: of the positive class, or else the mean of each against the rest.
---@param field string
---@return function
local function area(field)
  return function(truth, scores, classes, positive)
    local wanted = positive == nil and tables.range(#classes) or { tables.positions(classes)[positive] }
    return mean_of(roc.areas(truth, scores, classes, wanted), function(areas)
      return areas[field] == areas[field] and areas[field] or nil
    end)
  end
end

--- The probability that a row gives to a class; 0 for a label that has no column.
---@param probabilities cleave.Matrix A column for each class, or one for the second of two.
---@param row integer
---@param class? integer
---@return number
local function probability_of(probabilities, row, class)
  if class and probabilities.cols == 1 then
    return class == 2 and probabilities:get(row, 1) or 1 - probabilities:get(row, 1)
  end
  return class and probabilities:get(row, class) or 0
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

---@param counts cleave.ClassResult[]
---@param field string
---@return number
local function total_of(counts, field)
  local sum = 0.0
  for _, class in ipairs(counts) do
    sum = sum + class[field]
  end
  return sum
end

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
  of_counts = function(counts)
    return total_of(counts, "correct") / total_of(counts, "support")
  end,
}

metrics.balanced_accuracy = counted {
  summary = "The mean recall of the classes that have rows.",
  of_counts = function(counts)
    return mean_of(counts, function(class)
      return class.support > 0 and class.recall or nil
    end)
  end,
}

metrics.precision =
  macro_average("precision", "The share of a label's predictions that are right, averaged over the classes.")
metrics.recall =
  macro_average("recall", "The share of a label's rows that are found, averaged over the classes.")
metrics.f1 = macro_average("f1", "The harmonic mean of precision and recall, averaged over the classes.")

metrics.positive_precision = of_positive("precision", "The share of the positive predictions that are right.")
metrics.positive_recall = of_positive("recall", "The share of the positive rows that are found.")
metrics.positive_f1 = of_positive("f1", "The harmonic mean of the positive class's precision and recall.")

metrics.mcc = counted {
  summary = "Matthews's correlation of labels and predictions: 1 is perfect and 0 is chance.",
  of_counts = function(counts)
    local rows = total_of(counts, "support")
    local covariance, real_spread, given_spread = 0, rows * rows, rows * rows
    for _, class in ipairs(counts) do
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
  score = area "roc",
}

metrics.average_precision = {
  summary = "The mean precision at each positive row's score; with many classes, the mean of each against the rest.",
  goal = "max",
  task = "classification",
  needs = "scores",
  score = area "average_precision",
}

metrics.log_loss = {
  summary = "The mean of -ln(probability given to the right label).",
  goal = "min",
  task = "classification",
  needs = "probability",
  score = function(truth, probabilities, classes)
    local position, sum = tables.positions(classes --[[@as any[] ]]), 0
    for i = 1, #truth do
      local probability = probability_of(probabilities, i, position[truth[i]])
      sum = sum - math.log(math.min(math.max(probability, EPSILON), 1 - EPSILON))
    end
    return sum / #truth
  end,
}

metrics.brier = {
  summary = "The mean squared error of the positive class's probability; with many classes, summed over them.",
  goal = "min",
  task = "classification",
  needs = "probability",
  score = function(truth, probabilities, classes, positive)
    local position, sum = tables.positions(classes --[[@as any[] ]]), 0
    if positive ~= nil then
      for i = 1, #truth do
        sum = sum
          + (probability_of(probabilities, i, position[positive]) - (truth[i] == positive and 1 or 0)) ^ 2
      end
      return sum / #truth
    end
    for i = 1, #truth do
      sum = sum + 1 - 2 * probability_of(probabilities, i, position[truth[i]])
    end
    local squares <close> = probabilities * probabilities
    return math.max(0.0, sum + squares:sum()) / #truth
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

local mean_squared_log_error = over_outputs(function(truth, predicted)
  local sum = 0
  for i = 1, #truth do
    if truth[i] <= -1 then
      return UNDEFINED
    end
    sum = sum + (math.log(1 + truth[i]) - (predicted[i] <= -1 and 0 or math.log(1 + predicted[i]))) ^ 2
  end
  return sum / #truth
end)

metrics.rmsle = {
  summary = "The RMSE of ln(1 + value), which judges ratios. A prediction of -1 or less counts as 0.",
  goal = "min",
  task = "regression",
  occasional = true,
  score = function(truth, predicted)
    return math.sqrt(mean_squared_log_error(truth, predicted))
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
