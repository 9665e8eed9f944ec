--- The receiver operating characteristic: what a score catches and lets through at each threshold.
local errors = require "cleave.errors"
local native = require "cleave.native"
local tables = require "cleave.tables"

local roc = {}

--- How many positive and negative rows have each score, and the scores from the highest down.
---@param is_positive boolean[]
---@param scores number[]
---@return number[] thresholds
---@return table<boolean, table<number, integer>> counts
local function count_by_score(is_positive, scores)
  local thresholds, counts = {}, { [true] = {}, [false] = {} }
  for i = 1, #is_positive do
    local score, side = scores[i], counts[is_positive[i]]
    if type(score) ~= "number" or score ~= score then
      errors.raise("a ROC curve needs numbers as scores, but row %d has %s", i, errors.show(score))
    elseif not side[score] then
      thresholds[#thresholds + 1], counts[true][score], counts[false][score] = -score, 0, 0
    end
    side[score] = side[score] + 1
  end
  table.sort(thresholds) -- negated, since sorting without a comparison function is faster
  for i = 1, #thresholds do
    thresholds[i] = -thresholds[i]
  end
  return thresholds, counts
end

--- One point for each distinct score, from (0, 0) to (1, 1). Nothing if a side has no rows.
---@param is_positive boolean[]
---@param scores number[]
---@return number[]? false_positive_rates
---@return number[]? true_positive_rates
function roc.curve(is_positive, scores)
  local thresholds, counts = count_by_score(is_positive, scores)
  local false_rates, true_rates = { 0 }, { 0 }
  for i, threshold in ipairs(thresholds) do
    false_rates[i + 1] = false_rates[i] + counts[false][threshold]
    true_rates[i + 1] = true_rates[i] + counts[true][threshold]
  end
  local negatives, positives = false_rates[#false_rates], true_rates[#true_rates]
  if negatives == 0 or positives == 0 then
    return nil, nil
  end
  for i = 1, #false_rates do
    false_rates[i], true_rates[i] = false_rates[i] / negatives, true_rates[i] / positives
  end
  return false_rates, true_rates
end

---@class cleave.RocCurve
---@field label any The positive class.
---@field x number[] False positive rates.
---@field y number[] True positive rates.
---@field area number

---@param x number[]
---@param y number[]
---@return number
local function area_under(x, y)
  local area = 0
  for i = 2, #x do
    area = area + (x[i] - x[i - 1]) * (y[i] + y[i - 1]) / 2
  end
  return area
end

--- Each class against the rest; with two classes, the second alone. Undefined curves are left out.
---@param truth any[]
---@param scores cleave.Matrix A column for each class, or one for the second of two.
---@param classes any[]
---@return cleave.RocCurve[]
function roc.curves(truth, scores, classes)
  local curves = {}
  for class = #classes == 2 and 2 or 1, #classes do
    local is_positive, column, j = {}, {}, math.min(class, scores.cols)
    for i = 1, #truth do
      is_positive[i], column[i] = truth[i] == classes[class], scores:get(i, j)
    end
    local x, y = roc.curve(is_positive, column)
    if x and y then
      curves[#curves + 1] = { label = classes[class], x = x, y = y, area = area_under(x, y) }
    end
  end
  return curves
end

--- The areas under the ROC and the precision-recall curve of some classes, each against the rest.
---@param truth any[]
---@param scores cleave.Matrix A column for each class, or one for the second of two.
---@param classes any[]
---@param wanted integer[] Positions in `classes`.
---@return { roc: number, average_precision: number }[]
function roc.areas(truth, scores, classes, wanted)
  local position, numbers = tables.positions(classes), {}
  for i = 1, #truth do
    numbers[i] = position[truth[i]] or 0
  end
  local column <close> = native.column(numbers)
  scores = scores.sparse and scores:dense() or scores
  return tables.map(wanted, function(class)
    local own = scores.cols == 1 and class == 1 and -scores or scores
    local area, precision = native.ranking_areas(own, math.min(class, scores.cols), column, class)
    if not area then
      errors.raise("a ROC curve needs numbers as scores, but row %d has %s", precision, errors.show(0 / 0))
    end
    return { roc = area, average_precision = precision }
  end)
end

return roc
