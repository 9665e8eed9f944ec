--- What `cleave.auto` learns of a table before it fits anything, and which rows it then uses.
local cleave = require "cleave"
local dataset = require "cleave.data.dataset"
local errors = require "cleave.errors"
local prepare = require "cleave.transforms.prepare"
local statistics = require "cleave.data.statistics"
local tables = require "cleave.tables"

--- The table as one `prepare` gives it.
---@class cleave.TableView
---@field prepare cleave.Transform
---@field width integer
---@field entries number The values stored for a row.
---@field sparse boolean Whether it holds words, or is too wide to make dense.
---@field levels integer[] For each column that is not just 0 or 1, its distinct values. Empty if sparse.
---@field variance number Summed over the scaled columns.

---@class cleave.TableFacts
---@field task cleave.Task
---@field metric string
---@field seed integer
---@field rows integer That one fit trains on.
---@field outputs integer Targets, or classes, of which two count as one.
---@field lowest_target? number
---@field skewed? boolean Whether the target has a long upper tail and a logarithm.
---@field views cleave.TableView[]

local survey = {}

local SURVEYED_ROWS, MEASURED_ROWS = 20000, 1000
local MAX_DENSE_WIDTH = 256
local MIN_SKEWNESS = 1.5
--- A column of phrases with no more distinct ones is better taken as categories.
local MAX_PHRASES = 100
--- Above this many rows, two folds that test a few of them are enough.
local MAX_CROSS_VALIDATED, MAX_TESTED = 100000, 50000
local GOLDEN_RATIO = (1 + math.sqrt(5)) / 2

--- The rows whose place, from 0 to 1, is in a range. The places are spread evenly over each class's
--- rows, and its first has place 0, so a range from 0 holds every class.
---@param data cleave.Dataset
---@param low number
---@param high number
---@return integer[]
local function rows_between(data, low, high)
  local rows, places, labels = {}, {}, data.task == "classification" and data.y
  for row = 1, #data do
    local class = labels and labels[row] or 1
    local place = places[class] or 0
    places[class] = (place + GOLDEN_RATIO) % 1
    if place >= low and place < high then
      rows[#rows + 1] = row
    end
  end
  return rows
end

--- About `count` rows at most, with the classes in proportion.
---@param data cleave.Dataset
---@param count number
---@return cleave.Dataset
function survey.sample(data, count)
  return #data > count and data:take(rows_between(data, 0, count / #data)) or data
end

--- The columns of free text: those that `prepare` would take for it, less any with a few set phrases.
---@param data cleave.Dataset
---@param options table
---@return integer[]
local function free_text(data, options)
  local columns = {}
  for _, j in ipairs(prepare.text_columns(data, tables.merge(options, { text = true }))) do
    local _, distinct = statistics.categories(data, j)
    columns[#columns + 1] = #distinct > math.min(MAX_PHRASES, #data / 4) and j or nil
  end
  return columns
end

---@param sample cleave.Dataset
---@param options table Of `prepare`.
---@return cleave.TableView
local function view_of(sample, options)
  local fitted = cleave.prepare(options):fit(sample)
  local x = fitted:transform(survey.sample(sample, MEASURED_ROWS)):matrix()
  local view = { prepare = fitted:with {}, width = x.cols, entries = x.cols, levels = {} }
  view.sparse = x.sparse and (x.cols > MAX_DENSE_WIDTH or not sample.x.sparse)
  if view.sparse then
    view.entries = x:abs():greater(0):sum() / x.rows
  else
    for j, summary in ipairs(statistics.summarize(x)) do
      if not statistics.is_indicator(summary) then
        table.insert(view.levels, #select(2, statistics.tally(x:column(j))))
      end
    end
    x = cleave.robust_scale():fit(x):transform(x)
  end
  local variance = (x ^ 2):sum() / x.rows - (x:mean(1) ^ 2):sum()
  view.variance = variance > 0 and variance or 1
  return view
end

--- Words call for other models than numbers do, so a table with both is also seen without its words.
---@param data cleave.Dataset
---@param options table Of `prepare`.
---@return cleave.TableView[]
function survey.views(data, options)
  local sample = survey.sample(data, SURVEYED_ROWS)
  options = tables.merge({ dates = true }, options)
  if options.text == nil then
    local columns = free_text(sample, options)
    local is_all_text = #prepare.text_columns(sample, options) > 0
    options.text = not is_all_text and columns or nil
  end
  local views = { view_of(sample, options) }
  if views[1].sparse and not data.x.sparse and options.text then
    local _ <close> = errors.divert_notices(function() end)
    local has_more, view = pcall(view_of, sample, tables.merge(options, { text = false }))
    if not has_more and errors.is_interrupt(view) then
      error(view, 0)
    end
    views[2] = has_more and view or nil
  end
  return views
end

--- The option `folds` that suits the rows, how many fits it makes, and the rows that each trains on.
---@param data cleave.Dataset
---@param given? integer|table
---@param seed integer
---@return integer|table folds
---@return integer fits
---@return integer rows
function survey.folds(data, given, seed)
  local folds = given or math.min(#data, 5)
  if data.groups and type(folds) == "number" then
    folds = cleave.folds.group { folds = given or math.max(2, math.min(5, #tables.groups(data.groups))) }
  elseif not given and #data > MAX_CROSS_VALIDATED then
    local share = math.min(0.1, MAX_TESTED / #data)
    folds = { rows_between(data, 1 - 2 * share, 1 - share), rows_between(data, 1 - share, 1) }
    return folds, 2, #data - #folds[1]
  end
  local _ <close> = errors.divert_notices(function() end)
  local _, cuts = require("cleave.evaluation.folds").resolve(folds, data, { seed = seed, task = data.task })
  return folds, #cuts, #cuts[#cuts].train
end

--- The facts that concern the target.
---@param data cleave.Dataset
---@return table
function survey.target(data)
  if data.task == "classification" then
    return { outputs = #data.classes > 2 and #data.classes or 1 }
  elseif type(data.y[1]) == "table" then
    return { outputs = #data.y[1], lowest_target = cleave.matrix(data.y):min() }
  end
  local target = statistics.summarize(require("cleave.model.examples").new(data, "regression", {}).y)[1]
  return {
    outputs = 1,
    lowest_target = target.min,
    skewed = target.min >= 0 and target.skewness > MIN_SKEWNESS,
  }
end

--- The same rows, weighted so that every class counts alike.
---@param data cleave.Dataset
---@return cleave.Dataset
function survey.balanced(data)
  local counts, classes = statistics.tally(data.y)
  local weights = {}
  for row, label in ipairs(data.y) do
    weights[row] = (data.weights and data.weights[row] or 1) * #data / (#classes * counts[label])
  end
  return dataset.derive(data, { weights = weights })
end

return survey
