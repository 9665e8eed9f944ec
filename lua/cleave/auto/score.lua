--- Scores out-of-fold outputs by any metric, with the threshold that the metric calls for.
local cleave = require "cleave"
local measure = require "cleave.evaluation.measure"
local tables = require "cleave.tables"

local score = {}

--- Those that count every class alike, however rare.
local BY_CLASS = tables.positions { "balanced_accuracy", "recall", "f1" }

--- Whether the metric judges labels, and the likelier class is not the best one for it.
---@param metric string
---@param classes? any[]
---@return boolean
function score.needs_threshold(metric, classes)
  return #(classes or {}) == 2
    and metric ~= "accuracy"
    and (measure.find(metric, "classification").needs or "predict") == "predict"
end

--- With more than two classes there is no threshold, so the rows are weighted instead.
---@param metric string
---@param classes? any[]
---@return boolean
function score.needs_balance(metric, classes)
  return #(classes or {}) > 2 and BY_CLASS[metric] ~= nil
end

---@param classes any[]
---@param options table
---@return integer
local function positive_column(classes, options)
  return measure.positive(classes, options.positive) == classes[1] and 1 or 2
end

--- The best threshold for the tested rows, less those of one fold if that is named.
---@param output cleave.Matrix
---@param tested cleave.Tested
---@param classes any[]
---@param options table
---@param without? integer
---@return number
function score.threshold(output, tested, classes, options, without)
  local truth, scores, seen = {}, {}, {}
  for i, probability in ipairs(output:column(positive_column(classes, options))) do
    if tested.folds[i] ~= without then
      truth[#truth + 1], scores[#truth + 1], seen[tested.truth[i]] = tested.truth[i], probability, true
    end
  end
  if not (seen[classes[1]] and seen[classes[2]]) then
    return 0.5
  end
  local cut = cleave.best_threshold(truth, scores, { metric = options.metric, positive = options.positive })
  return math.max(0, math.min(cut, 1))
end

--- Each fold's rows are cut where the other folds would, so that no row chose its own threshold.
---@param output cleave.Matrix
---@param tested cleave.Tested
---@param classes any[]
---@param options table
---@return any[]
local function labels_by_threshold(output, tested, classes, options)
  local positive, cuts, labels = positive_column(classes, options), {}, {}
  for i, probability in ipairs(output:column(positive)) do
    local fold = tested.folds[i]
    cuts[fold] = cuts[fold] or score.threshold(output, tested, classes, options, fold)
    labels[i] = classes[probability >= cuts[fold] and positive or 3 - positive]
  end
  return labels
end

---@param output cleave.Matrix Probabilities or numbers, with a row for each tested row.
---@param tested cleave.Tested
---@param classes? any[]
---@param options table
---@return number
function score.of(output, tested, classes, options)
  local answers = output ---@type any
  if not classes then
    answers = output.cols == 1 and output:column(1) or output:totable()
  elseif score.needs_threshold(options.metric, classes) then
    answers = labels_by_threshold(output, tested, classes, options)
  elseif (measure.find(options.metric, "classification").needs or "predict") == "predict" then
    answers = tables.map(output:argmax(2):column(1), function(class)
      return classes[class]
    end)
  end
  return measure.apply(options.metric, tested.truth, answers, classes, options.positive)
end

return score
