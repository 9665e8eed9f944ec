--- How the results of judging print: aligned tables that fit a terminal.
local tables = require "cleave.tables"
local text = require "cleave.text"

local display = {}

local LINE_WIDTH = 80
local LABEL_WIDTH = 24
local MAX_ROWS = 30
local MAX_PREVIEW_ROWS = 10
local BAR_WIDTH = 24

---@param value any
---@return string
local function short_label(value)
  return text.truncate(text.visible(text.label(value)), LABEL_WIDTH)
end

--- Four decimals, or an exponent where those would hide or drown the value.
---@param value number?
---@return string
function display.number(value)
  if value == nil or value ~= value then
    return "undefined"
  end
  local size = math.abs(value)
  local format = (size >= 1e7 or (size > 0 and size < 5e-5)) and "%.3e" or "%.4f"
  return text.format(format, value)
end

--- A table with text in its first column and numbers in the rest.
---@param header string[]
---@param items any[]
---@param cells fun(item: any, position: integer): any[]
---@param limit? integer
---@return string
local function tabulate(header, items, cells, limit)
  local rows, align = { header }, { "left" }
  for j = 2, #header do
    align[j] = header[j] == "" and "left" or "right"
  end
  local shown = math.min(#items, limit or MAX_ROWS)
  for i = 1, shown do
    rows[i + 1] = cells(items[i], i)
  end
  return text.table(rows, { align = align })
    .. (shown < #items and ("\n... and %d more"):format(#items - shown) or "")
end

---@param block string
---@return boolean
local function fits(block)
  return text.width(block:match "[^\n]*") <= LINE_WIDTH
end

--- For a confusion matrix that no terminal holds.
---@param counts integer[][]
---@param classes any[]
---@return string
local function commonest_mistakes(counts, classes)
  local mistakes = {}
  for real, row in ipairs(counts) do
    for given, count in ipairs(row) do
      if real ~= given and count > 0 then
        mistakes[#mistakes + 1] = { real = real, given = given, count = count, order = #mistakes }
      end
    end
  end
  table.sort(mistakes, function(a, b)
    return a.count > b.count or (a.count == b.count and a.order < b.order)
  end)
  return #mistakes == 0 and "no mistakes"
    or tabulate({ "truth", "mistaken for", "rows" }, mistakes, function(mistake)
      return { short_label(classes[mistake.real]), short_label(classes[mistake.given]), mistake.count }
    end, MAX_PREVIEW_ROWS)
end

--- Columns are headed by their labels if those fit, else by numbers that the rows explain.
---@param counts integer[][]
---@param classes any[]
---@return string
function display.confusion(counts, classes)
  for _, numbered in ipairs(#classes <= MAX_ROWS and { false, true } or {}) do
    local headings = numbered and tables.range(#classes) or tables.map(classes, short_label)
    local block = tabulate({ "truth \\ predicted", table.unpack(headings) }, counts, function(row, class)
      local key = numbered and text.pad(tostring(class), #tostring(#classes), "right") .. " " or ""
      return { key .. short_label(classes[class]), table.unpack(row) }
    end)
    if fits(block) then
      return block
    end
  end
  return commonest_mistakes(counts, classes)
end

---@param per_class cleave.ClassResult[]
---@return string
function display.per_class(per_class)
  return tabulate({ "class", "precision", "recall", "f1", "rows" }, per_class, function(class)
    local number = display.number
    return {
      short_label(class.label),
      number(class.precision),
      number(class.recall),
      number(class.f1),
      class.support,
    }
  end)
end

---@param evaluation cleave.Evaluation
---@return string
function display.evaluation(evaluation)
  local blocks = {
    tabulate({ "rows", tostring(evaluation.rows) }, evaluation.metrics, function(name)
      return { name, display.number(evaluation[name]) }
    end, #evaluation.metrics),
  }
  if evaluation.confusion then
    blocks[2] = display.confusion(evaluation.confusion, evaluation.classes)
    blocks[3] = display.per_class(evaluation.per_class)
  end
  return table.concat(blocks, "\n\n")
end

---@param result cleave.CrossValidation
---@return string
function display.cross_validation(result)
  if result.metrics then
    return tabulate({ ("%d folds"):format(#result.scores), "mean", "±" }, result.metrics, function(name)
      return { name, display.number(result[name].mean), display.number(result[name].std) }
    end, #result.metrics)
  end
  local folds = tabulate({ "fold", result.metric }, result.scores, function(score, fold)
    return { fold, display.number(score) }
  end, MAX_PREVIEW_ROWS)
  local mean, std = display.number(result.mean), display.number(result.std)
  return ("%s %s ± %s over %d folds\n%s"):format(result.metric, mean, std, #result.scores, folds)
end

---@param value any A label, a number or a row of numbers.
---@return string
local function prediction(value)
  if type(value) == "table" then
    return text.truncate(table.concat(tables.map(value, display.number), " "), LINE_WIDTH // 2)
  elseif value ~= value then
    return "-"
  end
  return math.type(value) == "float" and display.number(value) or short_label(value)
end

---@param result cleave.OutOfFold
---@return string
function display.out_of_fold(result)
  local rows = tabulate({ "row", "truth", result.output }, result, function(value, row)
    return { row, prediction(result.truth[row]), prediction(value) }
  end, MAX_PREVIEW_ROWS)
  return ("%s %s out of fold\n%s"):format(result.metric, display.number(result.score), rows)
end

---@param curve cleave.LearningCurve
---@return string
function display.learning_curve(curve)
  local header = { "rows", "training " .. curve.metric, "±", "held-out " .. curve.metric, "±" }
  return tabulate(header, curve, function(point)
    local cells = tables.map({ point.train, point.train_std, point.test, point.test_std }, display.number)
    return { point.rows, table.unpack(cells) }
  end)
end

---@param ranking cleave.Importance
---@return string
function display.importance(ranking)
  local header = { "feature", ranking.metric .. " worsens by", "±", "" }
  return tabulate(header, ranking, function(entry)
    local share = entry.mean > 0 and entry.mean < math.huge and entry.mean / ranking[1].mean or 0
    local bar = ("█"):rep(math.floor(share * BAR_WIDTH + 0.5))
    return { short_label(entry.feature), display.number(entry.mean), display.number(entry.std), bar }
  end)
end

return display
