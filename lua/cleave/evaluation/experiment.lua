--- What every call that fits a model fold by fold shares: its options, its folds and its loop.
local api = require "cleave.api"
local dataset = require "cleave.data.dataset"
local errors = require "cleave.errors"
local folds = require "cleave.evaluation.folds"
local measure = require "cleave.evaluation.measure"
local models = require "cleave.model"
local native = require "cleave.native"
local progress = require "cleave.progress"
local tables = require "cleave.tables"

---@class cleave.Experiment
---@field name string
---@field model cleave.Model The user's, which is only ever copied.
---@field options table
---@field task cleave.Task
---@field data cleave.Dataset The labelled rows.
---@field rows? integer[] Their numbers in the user's dataset, if some were skipped.
---@field total_rows integer In the user's dataset.
---@field folds cleave.Fold[]
---@field metric string
local Experiment = {}
Experiment.__index = Experiment

local experiment = {}

--- The shared options, then a call's own.
---@param ... cleave.Option
---@return cleave.Option[]
function experiment.options(...)
  return { folds.option, measure.option, measure.positive_option, api.seed, ... }
end

--- An experiment whose arguments are already checked.
---@param name string
---@param model cleave.Model
---@param data cleave.Dataset
---@param options { folds: any, seed: integer, metric: string? }
---@return cleave.Experiment
function experiment.of(name, model, data, options)
  local task = models.task_for(model, data)
  local metric = options.metric or measure.default_metric(task)
  measure.find(metric, task)
  local self = { name = name, model = model, options = options, task = task, metric = metric }
  self.data, self.folds, self.rows = folds.resolve(options.folds, data, { seed = options.seed, task = task })
  self.total_rows = #data
  return setmetatable(self, Experiment)
end

---@param declaration cleave.Declaration
---@param model any
---@param data any
---@param options any
---@return cleave.Experiment
function experiment.new(declaration, model, data, options)
  measure.check_arguments(declaration.name, model, data)
  return experiment.of(declaration.name, model, data, declaration:resolve(options))
end

--- R² needs two rows, so by default one-row folds get the squared error.
function Experiment:suit_metric_to_folds()
  if not self.options.metric and self.task == "regression" and #self.folds[#self.folds].test == 1 then
    errors.notice 'R² is undefined on a fold of one row, so the metric is "mse"'
    self.metric = "mse"
  end
end

--- A fold's rows as datasets. A precomputed kernel has a column for each row, and keeps those of `train`.
---@param train integer[]
---@param test integer[]
---@return cleave.Dataset training
---@return cleave.Dataset held_out
function Experiment:cut(train, test)
  local training, held_out = self.data:take(train), self.data:take(test)
  if self.model.given.kernel ~= "precomputed" or self.data.x.cols ~= self.total_rows then
    return training, held_out
  end
  local columns = tables.map(train, function(row)
    return self.rows and self.rows[row] or row
  end)
  local function narrowed(data)
    return dataset.derive(data, { x = native.select_columns(data.x, columns), schema = false })
  end
  return narrowed(training), narrowed(held_out)
end

--- A copy of the model fitted on the `train` rows, then both sets of rows as datasets.
---@param train integer[]
---@param test integer[]
---@return cleave.Model
---@return cleave.Dataset training
---@return cleave.Dataset held_out
function Experiment:fit(train, test)
  local training, held_out = self:cut(train, test)
  return self.model:with({}):fit(training), training, held_out
end

--- A metric of a fitted copy; by default the experiment's own.
---@param fitted cleave.Model
---@param rows cleave.Dataset
---@param metric? string
---@return number
function Experiment:score(fitted, rows, metric)
  return measure.metric(metric or self.metric, fitted, rows, self.options.positive)
end

--- Calls `visit` for each fold under a progress bar. A notice that every fit gives shows once.
---@param visit fun(fold: cleave.Fold, number: integer)
function Experiment:each_fold(visit)
  local _ <close> = errors.notice_once()
  local bar <close> = progress.bar(self.name:match "[^.]+$")
  for number, fold in ipairs(self.folds) do
    bar:show((number - 1) / #self.folds, ("fold %d/%d"):format(number, #self.folds))
    visit(fold, number)
  end
end

--- Shuffles rows so that every prefix has the classes in proportion, one of each coming first.
---@param rows integer[]
---@param data cleave.Dataset
---@param random cleave.Random
---@return integer[]
function experiment.stratified_order(rows, data, random)
  random:shuffle(rows)
  if not data.classes then
    return rows
  end
  local labels, totals, ranks, drawn =
    data.y, --[[@as any[] ]]
    {},
    {},
    tables.positions(rows)
  for _, row in ipairs(rows) do
    ranks[row] = totals[labels[row]] or 0
    totals[labels[row]] = ranks[row] + 1
  end
  table.sort(rows, function(a, b)
    local lead = ranks[a] * totals[labels[b]] - ranks[b] * totals[labels[a]]
    return lead < 0 or (lead == 0 and drawn[a] < drawn[b])
  end)
  return rows
end

--- The mean and the standard deviation of the scores that are defined, and how many those are.
---@param scores number[]
---@param metric string
---@return number mean
---@return number std
---@return integer count
function experiment.summarize(scores, metric)
  local sum, squares, count = 0, 0, 0
  for _, score in ipairs(scores) do
    if score == score then
      sum, count = sum + score, count + 1
    end
  end
  if count == 0 then
    errors.raise(
      '"%s" is undefined on every fold; use larger folds, another metric (such as "mse" or "accuracy"), '
        .. "or the pooled score of cleave.out_of_fold",
      metric
    )
  end
  for _, score in ipairs(scores) do
    squares = squares + (score == score and (score - sum / count) ^ 2 or 0)
  end
  return sum / count, math.sqrt(squares / count), count
end

return experiment
