--- Counts of right and wrong predictions, from which the metrics of labels follow.
local errors = require "cleave.errors"
local tables = require "cleave.tables"

local tally = {}

--- A confusion matrix is square, so it needs a limit that the labels themselves do not.
local MAX_CONFUSION_CLASSES = 4096

---@class cleave.ClassResult
---@field label any
---@field support integer Rows that have this label.
---@field predicted integer Rows that were given this label.
---@field correct integer
---@field precision number 0 if the label was never predicted.
---@field recall number 0 if no row has the label.
---@field f1 number

--- The sorted distinct labels of several lists.
---@param ... any[]
---@return any[]
function tally.classes(...)
  local seen = {}
  for _, labels in ipairs { ... } do
    for i = 1, #labels do
      local label = labels[i]
      if label == nil or label ~= label or type(label) == "table" then
        errors.raise("labels must be numbers, text or booleans, but row %d has %s", i, errors.show(label))
      end
      seen[label] = true
    end
  end
  return tables.sorted_keys(seen)
end

---@param part number
---@param whole number
---@return number
local function share(part, whole)
  return whole > 0 and part / whole or 0.0
end

--- Fills in the rates that follow from a class's counts.
---@param result cleave.ClassResult
function tally.add_rates(result)
  result.precision = share(result.correct, result.predicted)
  result.recall = share(result.correct, result.support)
  result.f1 = share(2 * result.correct, result.support + result.predicted)
end

--- One entry for each label that occurs in either list, in sorted order.
---@param truth any[]
---@param predicted any[]
---@param classes? any[] Labels to include even if they do not occur.
---@return cleave.ClassResult[]
function tally.per_class(truth, predicted, classes)
  local results, of_label = {}, {}
  for class, label in ipairs(tally.classes(truth, predicted, classes)) do
    results[class] = { label = label, support = 0, predicted = 0, correct = 0 }
    of_label[label] = results[class]
  end
  for i = 1, #truth do
    local real, given = of_label[truth[i]], of_label[predicted[i]]
    real.support, given.predicted = real.support + 1, given.predicted + 1
    if real == given then
      real.correct = real.correct + 1
    end
  end
  for _, result in ipairs(results) do
    tally.add_rates(result)
  end
  return results
end

--- A row for each true label and a column for each predicted one.
---@param truth any[]
---@param predicted any[]
---@param classes? any[] Labels to include even if they do not occur.
---@return integer[][] counts
---@return any[] classes
function tally.confusion(truth, predicted, classes)
  classes = tally.classes(truth, predicted, classes)
  if #classes > MAX_CONFUSION_CLASSES then
    errors.raise(
      "a confusion matrix holds at most %d classes, not %d; use model:score or cleave.metrics",
      MAX_CONFUSION_CLASSES,
      #classes
    )
  end
  local position, counts = tables.positions(classes), {}
  for real = 1, #classes do
    counts[real] = {}
    for given = 1, #classes do
      counts[real][given] = 0
    end
  end
  for i = 1, #truth do
    local row, column = counts[position[truth[i]]], position[predicted[i]]
    row[column] = row[column] + 1
  end
  return counts, classes
end

return tally
