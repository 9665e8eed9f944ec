--- Scores trials by cross-validating a model, sharing between them whatever does not change.
local declarations = require "cleave.sweep.declarations"
local errors = require "cleave.errors"
local experiment = require "cleave.evaluation.experiment"
local models = require "cleave.model"
local native = require "cleave.native"
local new_stages = require "cleave.sweep.stages"
local parts = require "cleave.estimator.parts"
local registry = require "cleave.registry"
local tables = require "cleave.tables"

--- A family's `path`: how its fits on one fold share their work. A *pool* holds what every setting
--- can use of some rows. A *path* fits the settings that differ in one option, in ascending order.
---@class cleave.PathHooks
---@field along string That option.
---@field pool_key fun(model: cleave.Model): any Equal for models that can share a pool; nil if this one cannot.
---@field pool fun(model: cleave.Model, data: cleave.Dataset, megabytes: number): cleave.Pool
---@field share_memory fun(model: any, megabytes: number, jobs: integer): cleave.Model, number For one worker.

---@class cleave.Pool
---@field path fun(self: any, train: integer[], test: integer[]): cleave.Path
---@field close fun(self: any)

--- `score` fits the model on the training rows, and gives what the function makes of it and the others.
--- `of_labels` says that the function looks only at predicted classes.
---@class cleave.Path
---@field score fun(self: any, unfitted: cleave.Model, score: function, of_labels: boolean): any
---@field close fun(self: any)

---@class cleave.Validation: cleave.Scorer
---@field experiment cleave.Experiment
---@field codec cleave.Codec
---@field learner cleave.Model The model, or a pipeline's last step.
---@field stages cleave.Stages
---@field stage? cleave.Stage Of the running task.
---@field path? cleave.Path Of the running task.
local Validation = {}
Validation.__index = Validation

local MIN_BUDGET = 1 / 27
local MIN_ROWS = 30
local MIN_ROWS_PER_CLASS = 5

--- Sorts parameters into the learner's, by their plain names, and the transforms'.
---@param params cleave.Params
---@return cleave.Params own
---@return cleave.Params others
function Validation:divide(params)
  local own, others, model = {}, {}, self.experiment.model
  local steps, is_sequence = parts.steps(model), model.family.sequence
  model = params.model and model:with { model = params.model } or model
  for name, value in pairs(params) do
    local position, option = parts.route(model, name)
    if not is_sequence or name == "model" then
      own[name] = value
    elseif position == #steps and parts.option(model, name) then
      own[option] = value
    else
      others[name] = value
    end
  end
  return own, others
end

--- A trial's unfitted learner, and the recipe of the stages that it is fitted on.
---@param params cleave.Params
---@param budget number
---@return cleave.Model learner
---@return cleave.Recipe recipe
function Validation:candidate(params, budget)
  local own, others = self:divide(params)
  local chosen = self.experiment.model.family.sequence and own.model
  if chosen then
    own.model = nil
  end
  local learner = (chosen or self.learner):with(own)
  local hooks = learner.family.path
  local pool_key = hooks and hooks.pool_key(learner) or false
  local key, pooled = self.codec:json { others, budget, pool_key }, pool_key ~= false
  return learner, { key = key, params = others, budget = budget, pooled = pooled }
end

---@param params cleave.Params
---@param task cleave.SweepTask
---@return number
function Validation:score(params, task)
  local learner <close>, recipe = self:candidate(params, task.budget)
  self.stage = self.stage or self.stages:get(recipe, task.fold, learner)
  local stage = self.stage --[[@as cleave.Stage]]
  local function score(fitted, held_out)
    return self.experiment:score(fitted, held_out)
  end
  if not recipe.pooled then
    return score(learner:fit(stage.training), stage.held_out)
  end
  self.path = self.path or stage.pool:path(stage.train, stage.test)
  local of_labels = self.experiment.task == "classification" and not registry.get("metric", self.metric).needs
  return self.path:score(learner, score, of_labels)
end

function Validation:end_task()
  if self.path then
    self.path:close()
  end
  self.stage, self.path = nil, nil
end

--- As `cross_validate` does, the mean leaves out folds on which the metric is undefined.
---@param scores number[]
---@return number mean
---@return number? std
function Validation:summarize(scores)
  for _, score in ipairs(scores) do
    if score == score then
      local mean, std = experiment.summarize(scores, self.metric)
      return mean, std
    end
  end
  return 0 / 0
end

--- What a trial can share: its stages, and its chain if it has one. A trial whose options are
--- invalid shares nothing, and fails when it runs.
---@param trial cleave.Trial
---@return string stages
---@return string? chain
---@return number? place Along the chain.
function Validation:kinship(trial)
  local own, others = self:divide(trial.params)
  local hooks = (own.model or self.learner).family.path
  if not hooks then
    return self.codec:json { others, trial.budget }
  end
  local ok, learner, recipe = pcall(self.candidate, self, trial.params, trial.budget)
  if not ok then
    return errors.is_interrupt(learner) and error(learner, 0) or ""
  end
  local _ <close> = learner
  own[hooks.along] = nil
  local pooled = recipe.pooled and learner.family.path == hooks
  return recipe.key, pooled and self.codec:json(own) or nil, learner.options[hooks.along]
end

--- Trials that differ only along the family's path form a chain, in ascending order. Chains that share stages are
--- adjacent. Both depend on the trials alone, never on who runs them.
---@param trials cleave.Trial[]
---@return cleave.Trial[][]
function Validation:chains(trials)
  local groups, group_of, places = {}, {}, {}
  for _, trial in ipairs(trials) do
    local stages_key, chain_key, place = self:kinship(trial)
    if not group_of[stages_key] then
      group_of[stages_key] = { chains = {}, chain_of = {} }
      table.insert(groups, group_of[stages_key])
    end
    local group, key = group_of[stages_key], chain_key or trial
    if not group.chain_of[key] then
      group.chain_of[key] = {}
      table.insert(group.chains, group.chain_of[key])
    end
    table.insert(group.chain_of[key], trial)
    places[trial] = place
  end
  local chains = {}
  for _, group in ipairs(groups) do
    tables.append(chains, group.chains)
  end
  for _, chain in ipairs(chains) do
    table.sort(chain, function(a, b)
      return places[a] < places[b]
    end)
  end
  return chains
end

--- Builds the first trial's stages, which workers then inherit instead of each making its own.
--- A failure here will come again in the trial, where it is recorded.
---@param trials cleave.Trial[]
function Validation:prepare(trials)
  local ok, err = pcall(function()
    local learner <close>, recipe = self:candidate(trials[1].params, trials[1].budget)
    for fold = 1, next(recipe.params) == nil and self.folds or 0 do
      if not select(2, self.stages:get(recipe, fold, learner)) then
        break
      end
    end
  end)
  if not ok and errors.is_interrupt(err) then
    error(err, 0)
  end
end

---@return table
---@return string
function Validation:identity()
  local run = self.experiment
  local model = run.model:with {}
  local identity = {
    model = model,
    data = run.data,
    metric = {
      self.metric,
      not registry.is_built_in("metric", self.metric) and registry.get("metric", self.metric) or nil,
    },
    positive = run.options.positive,
    seed = run.options.seed,
    folds = tables.map(run.folds, function(fold)
      return { fold.test, rawget(fold, "train") }
    end),
  }
  local learner = models.learner(model)
  for _, option in ipairs(learner.family.options or {}) do
    if option.code then
      identity[option.name] = option.code(learner.options[option.name])
    elseif option.registry then
      identity[option.registry] = registry.find(option.registry, learner.options[option.name])
    end
  end
  local names = tables.map(parts.steps(model), function(step)
    return step.family.name
  end)
  return identity, ("%s on %d rows, %d folds"):format(table.concat(names, " > "), #run.data, self.folds)
end

function Validation:__close()
  self:end_task()
  self.stages:clear()
end

--- The least share of a fold's training rows that still says something about a model.
---@param run cleave.Experiment
---@return number
local function least_budget(run)
  local rows = math.max(MIN_ROWS, MIN_ROWS_PER_CLASS * #(run.data.classes or {}))
  return math.min(1, math.max(MIN_BUDGET, rows / #run.folds[1].train))
end

--- The workers divide one memory budget between them.
---@param options table
---@param codec cleave.Codec
---@param jobs integer
---@return cleave.Validation
return function(options, codec, jobs)
  local run = experiment.new(declarations.sweep, options.model, options.data, options)
  run:suit_metric_to_folds()
  local learner, all_megabytes =
    table.remove(parts.steps(run.model)):with(), native.memory_budget() / 4 / (1 << 20)
  local hooks, megabytes = learner.family.path, all_megabytes / jobs
  if hooks then
    learner, megabytes = hooks.share_memory(learner, all_megabytes, jobs)
  end
  return setmetatable({
    experiment = run,
    codec = codec,
    learner = learner,
    stages = new_stages(run, megabytes),
    metric = run.metric,
    goal = registry.get("metric", run.metric).goal,
    folds = #run.folds,
    min_budget = least_budget(run),
  }, Validation)
end
