--- Permutation importance: how much a score worsens when one feature's values are shuffled.
local api = require "cleave.api"
local dataset = require "cleave.data.dataset"
local display = require "cleave.evaluation.display"
local errors = require "cleave.errors"
local experiment = require "cleave.evaluation.experiment"
local measure = require "cleave.evaluation.measure"
local native = require "cleave.native"
local registry = require "cleave.registry"
local tables = require "cleave.tables"

--- The most important feature comes first.
---@class cleave.Importance
---@field [integer] { feature: string, column: integer, mean: number, std: number }
---@field metric string

local IMPORTANCE = api.declare {
  name = "cleave.importance",
  signature = "(model, data, options) -> list",
  summary = "Ranks features by how much the held-out score worsens when each is shuffled.",
  options = experiment.options({
    name = "repeats",
    type = "integer",
    min = 1,
    max = 1000,
    default = 3,
    help = "Shuffles of each feature in each fold.",
  }, {
    name = "refit",
    type = "boolean",
    default = true,
    help = "If false, judge the fitted model as it is on all of the data.",
  }),
  example = "print(cleave.importance(cleave.svm(), cleave.datasets.iris()))",
}

---@param values number[]
---@return boolean
local function is_constant(values)
  for i = 2, #values do
    if values[i] ~= values[1] then
      return false
    end
  end
  return true
end

---@param x cleave.Matrix
---@param j integer
---@param values number[]
local function write_column(x, j, values)
  for i = 1, x.rows do
    x:set(i, j, values[i])
  end
end

--- Adds to `losses[j]` what each shuffle of feature j costs a fitted model on the data.
---@param losses number[][]
---@param model cleave.Model
---@param data cleave.Dataset
---@param settings { metric: string, positive: any, repeats: integer, random: cleave.Random }
local function add_losses(losses, model, data, settings)
  local sign = registry.get("metric", settings.metric).goal == "max" and 1 or -1
  local x <close> = data.x:dense()
  local function score()
    return measure.metric(settings.metric, model, dataset.derive(data, { x = x }), settings.positive)
  end
  local intact = score()
  for j = 1, x.cols do
    local values = x:column(j)
    local constant = is_constant(values)
    losses[j] = losses[j] or {}
    for _ = 1, settings.repeats do
      write_column(x, j, settings.random:shuffle(tables.merge(values)))
      table.insert(losses[j], sign * (intact - (constant and intact or score())) + 0.0)
    end
    write_column(x, j, values)
  end
end

---@param model cleave.Model
---@param data cleave.Dataset
---@param options? table
---@return cleave.Importance
local function importance(model, data, options)
  measure.check_arguments(IMPORTANCE.name, model, data)
  local settings, losses = IMPORTANCE:resolve(options), {}
  settings.random = native.random(settings.seed, 1)
  if settings.refit then
    local run = experiment.new(IMPORTANCE, model, data, options)
    settings.metric = run.metric
    run:each_fold(function(fold)
      local fitted <close>, _, held_out = run:fit(fold.train, fold.test)
      add_losses(losses, fitted, held_out, settings)
    end)
  else
    local _ <close> = errors.notice_once()
    data = measure.labelled(model, data, IMPORTANCE.name)
    settings.metric = settings.metric or measure.default_metric(model.task)
    add_losses(losses, model, data, settings)
  end
  local ranking, names = {}, data.features
  for j, samples in ipairs(losses) do
    local mean, std = experiment.summarize(samples, settings.metric)
    ranking[j] = { feature = names[j], column = j, mean = mean, std = std }
  end
  table.sort(ranking, function(a, b)
    return a.mean > b.mean or (a.mean == b.mean and a.column < b.column)
  end)
  local meta = { __name = "cleave.Importance", __index = { metric = settings.metric } }
  meta.__tostring = display.importance
  return setmetatable(ranking, meta)
end

return { importance = importance }
