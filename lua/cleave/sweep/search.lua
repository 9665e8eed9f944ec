--- Leads a search: asks the strategy for points, runs those that are new, and tells it their scores.
local errors = require "cleave.errors"
local native = require "cleave.native"
local progress = require "cleave.progress"
local registry = require "cleave.registry"
local results = require "cleave.sweep.result"
local run_batch = require "cleave.sweep.batch"
local tables = require "cleave.tables"

--- All that a search found, as plain data.
---@class cleave.Findings
---@field trials cleave.Trial[] Each finished point, at the largest budget that it reached.
---@field cost number The sum of the budgets of all trials.
---@field resumed integer How many trials came from the journal.
---@field timed_out boolean

---@class cleave.Search
---@field options table
---@field scorer cleave.Scorer
---@field codec cleave.Codec
---@field executor cleave.Executor
---@field journal? cleave.Journal
---@field earlier? cleave.Trial[] Those of a sweep that differs only in its space.
---@field strategy cleave.Strategy
---@field bar cleave.ProgressBar
---@field start number
---@field deadline number
---@field by_budget table<number, table<string, cleave.Trial>> Every trial so far.
---@field numbers table<string, integer> Of the points so far.
---@field finished table<integer, cleave.Trial> By number.
---@field leader? cleave.Trial
---@field counts { points: integer, done: integer, resumed: integer, repeats: integer, cost: number }
---@field timed_out? boolean
local Search = {}
Search.__index = Search

--- A strategy that repeats itself this often in a row has nothing new to propose.
local MAX_REPEATS = 10000
local MAX_BATCH = 1000000

--- The limit waits for one trial, so that there is something to show.
---@return boolean
function Search:out_of_time()
  self.timed_out = self.counts.done > 0 and native.clock() >= self.deadline
  return self.timed_out
end

function Search:show_progress()
  if not self.bar:due() then
    return
  end
  local now, done, total =
    native.clock(), self.counts.done, self.strategy.total or self.options.trials or math.huge
  local ran, spent = done - self.counts.resumed, now - self.start
  local left = math.min(self.deadline - now, ran > 0 and spent / ran * (total - done) or math.huge)
  local words = { total < math.huge and ("%d/%.0f trials"):format(done, total) or ("%d trials"):format(done) }
  words[#words + 1] = self.leader and ("best %.4g"):format(self.leader.score)
  words[#words + 1] = left < math.huge and ("%.0f s left"):format(math.max(left, 0)) or nil
  self.bar:show(math.max(done / total, spent / (self.deadline - self.start)), table.concat(words, "  "))
end

---@param trial cleave.Trial
function Search:count(trial)
  local counts, previous = self.counts, self.finished[trial.number]
  counts.done, counts.cost = counts.done + 1, counts.cost + trial.budget
  if not previous or previous.budget < trial.budget then
    self.finished[trial.number] = trial
  end
  if trial.score and (not self.leader or results.ranks_before(trial, self.leader, self.scorer.goal)) then
    self.leader = trial
  end
end

--- Takes in a trial that has just finished.
---@param trial cleave.Trial
function Search:record(trial)
  if self.journal then
    self.journal:add(trial)
  end
  self:count(trial)
end

--- An earlier run's trial of this point. One that was cut short is run again if it now has longer.
---@param key string
---@param budget number
---@return table?
function Search:recall(key, budget)
  for _, trial in ipairs(self.earlier or {}) do
    if trial.key == key and trial.budget == budget then
      return trial
    end
  end
  local entry = self.journal and self.journal:find(key, budget)
  local limit = self.options.trial_time_limit or math.huge
  if entry and entry.status == "timeout" and limit > (entry.time_limit or 0) then
    return nil
  end
  return entry
end

--- The trial of a proposed point, or nil if it would be one point too many.
---@param params cleave.Params
---@param budget number
---@param fresh cleave.Trial[] Gets the trial, if it has to run.
---@return cleave.Trial?
function Search:trial_for(params, budget, fresh)
  local key, counts = self.codec:json(params), self.counts
  self.by_budget[budget] = self.by_budget[budget] or {}
  local trial = self.by_budget[budget][key]
  counts.repeats = trial and counts.repeats + 1 or 0
  if trial then
    return counts.repeats < MAX_REPEATS and trial or nil
  elseif not self.numbers[key] then
    if counts.points == self.options.trials then
      return nil
    end
    counts.points = counts.points + 1
    self.numbers[key] = counts.points
  end
  trial =
    { params = tables.copy(params), key = key, number = self.numbers[key], budget = budget, seconds = 0 }
  self.by_budget[budget][key] = trial
  local entry = self:recall(key, budget)
  if entry then
    for _, field in ipairs { "status", "score", "std", "scores", "error", "seconds" } do
      trial[field] = entry[field]
    end
    counts.resumed = counts.resumed + (entry.number and 0 or 1)
    self:count(trial)
  else
    fresh[#fresh + 1] = trial
  end
  return trial
end

---@return cleave.Params?
---@return number budget
function Search:ask()
  local params, budget = self.strategy.ask()
  if params and type(params) ~= "table" then
    errors.raise(
      'the search "%s" must propose a table of parameters, not %s',
      self.options.search,
      errors.show(params)
    )
  elseif params and budget ~= nil and not (type(budget) == "number" and budget > 0 and budget <= 1) then
    errors.raise(
      'the search "%s" must give a budget in (0, 1], not %s',
      self.options.search,
      errors.show(budget)
    )
  end
  return params, params and budget or 1
end

--- Asks, runs and tells once.
---@return boolean more
function Search:round()
  local asked, fresh, more = {}, {}, true
  while more and #asked < math.min(self.strategy.batch or 1, MAX_BATCH) do
    local params, budget = self:ask()
    if not params then
      break
    end
    local trial = self:trial_for(params, budget, fresh)
    asked[#asked + 1], more = trial and { params = params, trial = trial }, trial ~= nil
  end
  if #fresh > 0 then
    local unhurried = not self.options.trial_time_limit -- nothing could cut this process short
    if self.scorer.prepare and unhurried and self.counts.done == self.counts.resumed then
      self.scorer:prepare(fresh)
    end
    run_batch(self, fresh)
  end
  for _, point in ipairs(self.strategy.tell and not self.timed_out and asked or {}) do
    self.strategy.tell(point.params, point.trial.score)
  end
  return more and #asked > 0 and not self.timed_out
end

---@return cleave.Strategy
function Search:make_strategy()
  local options = self.options
  local strategy = registry.get("search", options.search)(options.space, {
    goal = self.scorer.goal,
    seed = options.seed,
    trials = options.trials,
    time_limit = options.time_limit,
    workers = self.executor.size,
    min_budget = self.scorer.min_budget,
  })
  local asks = type(strategy) == "table" and type(strategy.ask) == "function"
  if not asks or (strategy.tell and type(strategy.tell) ~= "function") then
    errors.raise('the search "%s" must return a table with the functions `ask` and `tell`', options.search)
  end
  return strategy
end

--- After Ctrl-C, says what had been found.
---@param err any
function Search:__close(err)
  self.bar:close()
  if errors.is_interrupt(err) and self.leader then
    errors.notice(
      "the sweep stopped after %d trials%s; the best so far is %.6g, with %s",
      self.counts.done,
      self.journal and ", which the journal keeps" or "",
      self.leader.score,
      self.leader.key
    )
  end
end

---@param setting table The search's `options`, `scorer`, `codec`, `executor`, and maybe `journal` and `earlier`.
---@return cleave.Findings
return function(setting)
  local start = native.clock()
  local self <close> = setmetatable(
    tables.merge(setting, {
      start = start,
      deadline = start + (setting.options.time_limit or math.huge),
      by_budget = {},
      numbers = {},
      finished = {},
      counts = { points = 0, done = 0, resumed = 0, repeats = 0, cost = 0 },
      bar = progress.bar "sweep",
    }),
    Search
  )
  self.strategy = self:make_strategy()
  repeat
    local more = self:round()
  until not more
  local trials = {}
  for number = 1, self.counts.points do
    trials[#trials + 1] = self.finished[number]
  end
  return {
    trials = trials,
    cost = self.counts.cost,
    resumed = self.counts.resumed,
    timed_out = self.timed_out or false,
  }
end
