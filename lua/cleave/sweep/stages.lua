--- What the trials of a model sweep share: each fold's rows after the pipeline's transforms, and
--- the family's pool of shared work, such as kernel values. Transforms are fitted on a fold's training rows alone.
local experiment = require "cleave.evaluation.experiment"
local native = require "cleave.native"
local parts = require "cleave.estimator.parts"
local tables = require "cleave.tables"

--- One fold at one budget. It has either datasets to fit and score, or a pool and rows of it.
---@class cleave.Stage
---@field training? cleave.Dataset
---@field held_out? cleave.Dataset
---@field pool? any
---@field train? integer[]
---@field test? integer[]
---@field megabytes number

--- The transforms of a trial, as they differ from the user's pipeline.
---@class cleave.Recipe
---@field key string Equal for trials that can share stages.
---@field params cleave.Params
---@field budget number
---@field pooled boolean

---@class cleave.Stages
---@field experiment cleave.Experiment
---@field megabytes number What this process may spend on kernel values.
---@field key? string Of the recipe whose stages are kept.
---@field kept table<integer, cleave.Stage> By fold.
---@field kept_megabytes number
---@field passing? cleave.Stage The latest for which there was no room.
---@field whole? any The pool of the untransformed data, which serves every fold.
local Stages = {}
Stages.__index = Stages

local MEGABYTE = 1 << 20
local MIN_POOL_MEGABYTES = 1

--- Folds keep pools of their own only up to this many; leave-one-out would slice the budget too thin.
local MAX_POOLS = 10

---@param data cleave.Dataset
---@return number
local function megabytes_of(data)
  return 8 * #data * (data.x.sparse and math.min(data.x.cols, 256) or data.x.cols + 2) / MEGABYTE
end

--- A smaller budget's rows are among those of a larger one.
---@param fold integer
---@param budget number
---@return integer[]
function Stages:training_rows(fold, budget)
  local run = self.experiment
  local rows = run.folds[fold].train
  if budget == 1 then
    return rows
  end
  local order =
    experiment.stratified_order(tables.merge(rows), run.data, native.random(run.options.seed, fold))
  return tables.sorted_head(order, math.ceil(budget * #order))
end

--- Fits the transforms on `training`, and passes both datasets through them.
---@param recipe cleave.Recipe
---@param training cleave.Dataset
---@param other cleave.Dataset
---@return cleave.Dataset training
---@return cleave.Dataset other
function Stages:transform(recipe, training, other)
  local steps = parts.steps(self.experiment.model:with(recipe.params))
  for i = 1, #steps - 1 do
    local step = steps[i]:fit(training)
    training, other = step:transform(training), step:transform(other)
  end
  return training, other
end

---@param recipe cleave.Recipe
---@param fold integer
---@param learner cleave.Model
---@return cleave.Stage
function Stages:build(recipe, fold, learner)
  local run = self.experiment
  local data, train, test = run.data, self:training_rows(fold, recipe.budget), run.folds[fold].test
  if not recipe.pooled then
    local training, held_out = self:transform(recipe, run:cut(train, test))
    return {
      training = training,
      held_out = held_out,
      megabytes = megabytes_of(training) + megabytes_of(held_out),
    }
  elseif recipe.budget == 1 and #parts.steps(run.model) == 1 then
    self.whole = self.whole or learner.family.path.pool(learner, data, self.megabytes)
    return { pool = self.whole, train = train, test = test, megabytes = 16 * #data / MEGABYTE }
  end
  local both = tables.append(tables.merge(train), test)
  local _, transformed = self:transform(recipe, data:take(train), data:take(both))
  local share = math.max(self.megabytes / math.min(#run.folds, MAX_POOLS), MIN_POOL_MEGABYTES)
  return {
    pool = learner.family.path.pool(learner, transformed, share),
    train = tables.range(#train),
    test = tables.slice(tables.range(#both), #train + 1, #both),
    megabytes = 2 * megabytes_of(transformed),
  }
end

---@param stage? cleave.Stage
function Stages:release(stage)
  if stage and stage.pool and stage.pool ~= self.whole then
    stage.pool:close()
  end
end

function Stages:clear()
  for _, stage in pairs(self.kept) do
    self:release(stage)
  end
  self:release(self.passing)
  if self.whole then
    self.whole:close()
  end
  self.key, self.kept, self.kept_megabytes, self.passing, self.whole = nil, {}, 0, nil, nil
end

--- Folds come round in a cycle, so keeping the first that fit beats keeping the latest.
---@param recipe cleave.Recipe
---@param fold integer
---@param learner cleave.Model The last step, for its kind of pool.
---@return cleave.Stage stage Valid until the next call.
---@return boolean kept
function Stages:get(recipe, fold, learner)
  if recipe.key ~= self.key then
    self:clear()
    self.key = recipe.key
  end
  if self.kept[fold] then
    return self.kept[fold], true
  end
  self:release(self.passing)
  self.passing = nil
  local stage = self:build(recipe, fold, learner)
  local has_own_pool = stage.pool and stage.pool ~= self.whole
  if self.kept_megabytes + stage.megabytes > self.megabytes / 2 or (has_own_pool and fold >= MAX_POOLS) then
    self.passing = stage
    return stage, false
  end
  self.kept[fold], self.kept_megabytes = stage, self.kept_megabytes + stage.megabytes
  return stage, true
end

---@param run cleave.Experiment
---@param megabytes number
---@return cleave.Stages
return function(run, megabytes)
  return setmetatable({ experiment = run, megabytes = megabytes, kept = {}, kept_megabytes = 0 }, Stages)
end
