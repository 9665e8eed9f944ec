--- `cleave.tune`: prepares the data, searches coarsely and then finely, and refits the winner.
local api = require "cleave.api"
local axes_of = require "cleave.sweep.axes"
local cleave = require "cleave"
local climb = require "cleave.sweep.climb"
local dataset = require "cleave.data.dataset"
local declarations = require "cleave.sweep.declarations"
local errors = require "cleave.errors"
local estimator = require "cleave.estimator"
local examples = require "cleave.model.examples"
local experiment = require "cleave.evaluation.experiment"
local models = require "cleave.model"
local native = require "cleave.native"
local parts = require "cleave.estimator.parts"
local run = require "cleave.sweep.run"
local tables = require "cleave.tables"

local tune = {}

--- A kernel machine's time grows faster than the square of the rows, so searches use samples.
local SCALE_ROWS = 300
local COARSE_ROWS = 2000
local FINE_ROWS = 6000
local MAX_KERNEL_ROWS = 100000
local COSTLY_VALUES = 2
--- Tolerances as shares of the target's spread. Ranking settings needs less precision than the last fit.
local SEARCH_TOLERANCE, FINAL_TOLERANCE = 0.03, 0.001

---@param data cleave.Dataset
---@return cleave.Model
local function default_model(data)
  local regression = data.task == "regression"
  if #data <= MAX_KERNEL_ROWS then
    return regression and cleave.svr() or cleave.svm()
  end
  errors.notice(
    "%d rows would take a kernel machine long, so tune uses a linear one; `model` chooses another",
    #data
  )
  return regression and cleave.linear_svr() or cleave.linear_svm()
end

--- Whether the user has chosen the transforms.
---@param model cleave.Model?
---@return boolean
local function has_steps(model)
  return model ~= nil and (model.family.sequence or has_steps(parts.main(model)))
end

--- A function that gives at most so many rows, in their own order and with classes in proportion.
---@param data cleave.Dataset Labelled.
---@param task cleave.Task
---@param seed integer
---@return fun(count: integer): cleave.Dataset
local function sampler(data, task, seed)
  local strata = task == "classification" and dataset.derive(data, { classes = examples.classes(data) })
    or data
  local order = experiment.stratified_order(tables.range(#data), strata, native.random(seed))
  return function(count)
    if count >= #data then
      return data
    end
    return data:take(tables.sorted_head(order, count))
  end
end

--- The rows with their targets in the units that the innermost model learns.
---@param model cleave.Model
---@param data cleave.Dataset
---@return cleave.Dataset
local function as_learner_sees(model, data)
  local self, main = estimator.instance(model), parts.main(model)
  data = self.family.training_data and self.family.training_data(self, data) or data
  return main and as_learner_sees(main, data) or data
end

---@param pipeline cleave.Model
---@param sample cleave.Dataset
---@param task cleave.Task
---@return { target: number, resolved: fun(): table }
local function scales_of(pipeline, sample, task)
  local spread = 0
  if task == "regression" then
    local targets = examples.new(as_learner_sees(pipeline, sample), task, {}).y
    spread = select(2, experiment.summarize(native.values(targets), "the target"))
  end
  return {
    target = spread > 0 and spread or 1,
    resolved = function()
      local _ <close> = errors.divert_notices(function() end) -- they may not hold for all the data
      return models.learner(pipeline:with({}):fit(sample)).options
    end,
  }
end

--- The coarse space. A regression's fits slow down steeply along the family's path, so its highest
--- values are left for the climb to reach if they help.
---@param axes table<string, cleave.TuneAxis>
---@param costly? string The option of that path.
---@return cleave.Space
local function coarse_space(axes, costly)
  local space = {}
  for name, axis in pairs(axes) do
    local left_out = name == costly and axis.step and COSTLY_VALUES or 0
    space[name] = tables.slice(axis.coarse, 1, math.max(1, #axis.coarse - left_out))
  end
  return space
end

--- The best point and its neighbours, a coarse step or a factor of two away.
---@param axes table<string, cleave.TuneAxis>
---@param best cleave.Params
---@param finely boolean
---@return cleave.Space
local function around(axes, best, finely)
  local space = {}
  for name, axis in pairs(axes) do
    local value, factor = best[name], axis.step and 2 ^ (finely and 1 or axis.step)
    space[name] = factor and { value / factor, value, value * factor }
      or finely and axis.fine and axis.fine(value)
      or { value }
  end
  return space
end

---@param axes table<string, cleave.TuneAxis>
---@return boolean
local function can_refine(axes)
  for _, axis in pairs(axes) do
    if axis.step or axis.fine then
      return true
    end
  end
  return false
end

--- Both climbs. The coarse one may take half of any time limit.
---@param options table
---@param axes table<string, cleave.TuneAxis>
---@param sample fun(count: integer): cleave.Dataset
---@param costly? string
---@return cleave.Sweep
local function search(options, axes, sample, costly)
  local may_sample = type(options.folds) == "number" -- a list or a splitter refers to all the rows
  local limit, fine_data = options.time_limit, may_sample and sample(FINE_ROWS) or options.data
  if not can_refine(axes) then
    return run(tables.merge(options, { data = fine_data, space = coarse_space(axes) }))
  end
  local coarse_data = may_sample and sample(COARSE_ROWS) or options.data
  local first = { data = coarse_data, space = coarse_space(axes, costly), time_limit = limit and limit / 2 }
  local coarse = climb(tables.merge(options, first), function(best)
    return around(axes, best, false)
  end)
  if limit and coarse.seconds >= limit then
    return coarse
  end
  local second = {
    data = fine_data,
    space = around(axes, coarse.best.params, true),
    time_limit = limit and limit - coarse.seconds,
  }
  local fine = climb(tables.merge(options, second), function(best)
    return around(axes, best, true)
  end, coarse_data == fine_data and coarse or nil)
  return fine.timed_out and coarse_data ~= fine_data and coarse or fine
end

--- A tolerance in the target's unit must follow its spread, or prices would be solved to a tenth of a cent.
---@param pipeline cleave.Model
---@param tolerance number
---@return cleave.Model
local function with_tolerance(pipeline, tolerance)
  local learner = models.learner(pipeline)
  local is_open = tables.positions(learner.family.in_target_units or {}).tolerance
    and not learner.given.tolerance
  return is_open and pipeline:with { tolerance = tolerance } or pipeline
end

---@param data cleave.Dataset
---@param given? table
---@return cleave.Model pipeline
---@return cleave.Sweep
function tune.tune(data, given)
  api.check("cleave.tune", { name = "the data", type = "cleave.Dataset" }, data)
  local options = declarations.tune:resolve(given)
  local _ <close> = errors.notice_once()
  local model = options.model or default_model(data)
  local is_gram = model.options.kernel == "precomputed" -- its columns are rows, so it stays whole
  local pipeline = (is_gram or has_steps(model)) and model or cleave.pipeline { cleave.prepare(), model }
  local task = models.task_for(pipeline, data)
  local sample = is_gram and function()
    return data
  end or sampler(examples.labelled(data, "cleave.tune"), task, options.seed)
  local scales = scales_of(pipeline, sample(SCALE_ROWS), task)
  local axes = axes_of(models.learner(pipeline), scales)
  if next(axes) == nil then
    errors.raise(
      "cleave.tune: this %s has no option left that tune knows how to vary; use cleave.sweep with a `space`",
      models.learner(pipeline).family.name
    )
  end
  local path = task == "regression" and models.learner(pipeline).family.path or {}
  local rough = with_tolerance(pipeline, SEARCH_TOLERANCE * scales.target)
  local sweep = search(tables.merge(options, { model = rough, data = data }), axes, sample, path.along)
  sweep.model = with_tolerance(pipeline, FINAL_TOLERANCE * scales.target):with(sweep.best.params):fit(data)
  return sweep.model, sweep
end

return tune
