--- Scores trials by cross-validating a model, sharing between them whatever does not change.
local declarations = require "cleave.sweep.declarations"
local errors = require "cleave.errors"
local experiment = require "cleave.evaluation.experiment"
local measure = require "cleave.evaluation.measure"
local models = require "cleave.model"
local native = require "cleave.native"
local new_stages = require "cleave.sweep.stages"
local registry = require "cleave.registry"
local tables = require "cleave.tables"

---@class cleave.Validation: cleave.Scorer
---@field experiment cleave.Experiment
---@field codec cleave.Codec
---@field learner cleave.Model The model, or a pipeline's last step.
---@field stages cleave.Stages
---@field stage? cleave.Stage Of the running task.
---@field chain? any Of the running task.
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
  local own, others, steps = {}, {}, self.experiment.model.steps
  for name, value in pairs(params) do
    local step, option = tostring(name):match "^(.+)%.(.+)$"
    if not (steps and step) then
      own[name] = value
    elseif step == self.learner.family.name or step == tostring(#steps) then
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
  local learner = self.learner:with(own)
  local reuse = learner.family.reuse
  local pooled = reuse ~= nil and reuse.applies(learner)
  local key = self.codec:json { others, budget, pooled and learner.options.kernel }
  return learner, { key = key, params = others, budget = budget, pooled = pooled }
end

---@param params cleave.Params
---@param task cleave.SweepTask
---@return number
function Validation:score(params, task)
  local learner <close>, recipe = self:candidate(params, task.budget)
  self.stage = self.stage or self.stages:get(recipe, task.fold, learner)
  local stage = self.stage --[[@as cleave.Stage]]
  if not recipe.pooled then
    return measure.metric(self.metric, learner:fit(stage.training), stage.held_out)
  end
  self.chain = self.chain or stage.pool:chain(stage.train, stage.test)
  local fitted <close>, held_out = self.chain:fit(learner)
  return measure.metric(self.metric, fitted, held_out)
end

function Validation:end_task()
  if self.chain then
    self.chain:close()
  end
  self.stage, self.chain = nil, nil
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
  local reuse = self.learner.family.reuse
  if not reuse then
    return self.codec:json { others, trial.budget }
  end
  local ok, learner, recipe = pcall(self.candidate, self, trial.params, trial.budget)
  if not ok then
    return errors.is_interrupt(learner) and error(learner, 0) or ""
  end
  local _ <close> = learner
  own[reuse.along] = nil
  return recipe.key, recipe.pooled and self.codec:json(own) or nil, learner.options[reuse.along]
end

--- Trials that differ only in C form a chain, in ascending order. Chains that share stages are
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
  local kernel = self.learner.options.kernel
  local identity = {
    model = model,
    kernel = kernel and registry.find("kernel", kernel),
    data = run.data,
    metric = { self.metric, registry.get("metric", self.metric) },
    seed = run.options.seed,
    folds = tables.map(run.folds, function(fold)
      return { fold.test, rawget(fold, "train") }
    end),
  }
  local names = tables.map(model.steps or { model }, function(step)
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

--- The workers divide one kernel cache budget between them.
---@param options table
---@param codec cleave.Codec
---@param jobs integer
---@return cleave.Validation
return function(options, codec, jobs)
  local run = experiment.new(declarations.sweep, options.model, options.data, options)
  run:suit_metric_to_folds()
  local learner = models.learner(run.model)
  local megabytes = (learner.given.cache_mb or native.memory_limit() / 4 / (1 << 20)) / jobs
  return setmetatable({
    experiment = run,
    codec = codec,
    learner = learner.family.reuse and learner:with { cache_mb = math.max(megabytes, 1) } or learner,
    stages = new_stages(run, megabytes),
    metric = run.metric,
    goal = registry.get("metric", run.metric).goal,
    folds = #run.folds,
    min_budget = least_budget(run),
  }, Validation)
end
