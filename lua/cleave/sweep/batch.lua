--- Runs a batch of trials: cuts it into tasks, hands them out and puts their outcomes together.
local api = require "cleave.api"
local errors = require "cleave.errors"
local native = require "cleave.native"
local tables = require "cleave.tables"

--- What a journal keeps of a trial.
---@class cleave.TrialRecord
---@field key string Its parameters as JSON.
---@field budget number
---@field status? "ok"|"error"|"crash"|"timeout" Nil until it has finished.
---@field score? number
---@field std? number
---@field scores? number[] By fold.
---@field error? string
---@field seconds number

---@class cleave.Trial: cleave.TrialRecord
---@field params cleave.Params
---@field number integer Its place in the order in which points were first proposed.

--- A trial that is under way.
---@class cleave.Tally
---@field folds_left integer
---@field scores number[]
---@field failure? cleave.Outcome That of its first fold to fail.
---@field failed_fold? integer
---@field killed? boolean

---@alias cleave.Assignment { trials: cleave.Trial[], fold: integer }

---@class cleave.Batch
---@field search cleave.Search
---@field chains cleave.Trial[][]
---@field dealt integer How many pairs of a chain and a fold have been handed out.
---@field leftovers cleave.Assignment[] What killed workers did not reach.
---@field running table<integer, cleave.Assignment> By task.
---@field submitted integer
---@field tallies table<cleave.Trial, cleave.Tally>
local Batch = {}
Batch.__index = Batch

--- Short enough that the progress line moves and Ctrl-C is prompt in any host.
local WAIT_SECONDS = 0.05

---@param trial cleave.Trial
---@param tally cleave.Tally
function Batch:conclude(trial, tally)
  local scorer, limit, failure = self.search.scorer, self.search.options.trial_time_limit, tally.failure
  if limit and trial.seconds >= limit or failure and failure.status == "timeout" then
    local seconds = require("cleave.text").number(limit)
    trial.status, trial.error = "timeout", ("passed the time limit (trial_time_limit = %s)"):format(seconds)
  elseif failure then
    trial.status, trial.error = failure.status, failure.error
  else
    local score, std = scorer:summarize(tally.scores)
    if api.is_finite(score) then
      trial.status, trial.score, trial.std, trial.scores = "ok", score, std, tally.scores
    else
      trial.status, trial.error = "error", ("the %s is %s"):format(scorer.metric, errors.show(score))
    end
  end
  self.search:record(trial)
end

--- Counts one fold of a trial as scored, failed or skipped.
---@param trial cleave.Trial
function Batch:count_fold(trial)
  local tally = self.tallies[trial]
  tally.folds_left = tally.folds_left - 1
  if tally.folds_left == 0 then
    self:conclude(trial, tally)
  end
end

--- The trials of an assignment that are still worth running. One that merely raised stays in its
--- chain, or the warm starts of the others would depend on which fold reported first.
---@param assignment cleave.Assignment
---@return cleave.Trial[]
function Batch:live_trials(assignment)
  local live = {}
  for _, trial in ipairs(assignment.trials) do
    local tally = self.tallies[trial]
    if tally.killed or (tally.failure and #assignment.trials == 1) then
      self:count_fold(trial)
    else
      live[#live + 1] = trial
    end
  end
  return live
end

--- All folds of a chain go out together, so that trials finish steadily.
---@return cleave.Assignment?
function Batch:next_assignment()
  if #self.leftovers > 0 then
    return table.remove(self.leftovers)
  end
  local folds, dealt = self.search.scorer.folds, self.dealt
  local chain = self.chains[dealt // folds + 1]
  self.dealt = dealt + (chain and 1 or 0)
  return chain and { trials = chain, fold = dealt % folds + 1 }
end

---@param trials cleave.Trial[]
---@param fold integer
function Batch:submit(trials, fold)
  local search = self.search
  local limit = search.options.trial_time_limit
  self.submitted = self.submitted + 1
  self.running[self.submitted] = { trials = trials, fold = fold }
  search.executor:submit {
    id = self.submitted,
    fold = fold,
    budget = trials[1].budget,
    rivals = #self.chains * search.scorer.folds,
    seed = search.options.seed ~ (trials[1].number << 32) ~ (fold << 20),
    points = tables.map(trials, function(trial)
      return trial.params
    end),
    limits = limit and tables.map(trials, function(trial)
      return limit - trial.seconds
    end),
  }
end

function Batch:hand_out()
  while self.search.executor:has_room() do
    local assignment = self:next_assignment()
    if not assignment then
      return
    end
    local live = self:live_trials(assignment)
    if #live > 0 then
      self:submit(live, assignment.fold)
    end
  end
end

---@param outcome cleave.Outcome
function Batch:receive(outcome)
  local trials, fold = self.running[outcome.task].trials, self.running[outcome.task].fold
  local trial = trials[outcome.position]
  local tally = self.tallies[trial]
  for _, notice in ipairs(outcome.notices or {}) do
    errors.on_notice(notice)
  end
  trial.seconds, tally.scores[fold] = trial.seconds + outcome.seconds, outcome.score
  tally.killed = tally.killed or outcome.status == "crash" or outcome.status == "timeout"
  if outcome.error and fold < (tally.failed_fold or math.huge) then
    tally.failure, tally.failed_fold = outcome, fold
  end
  if outcome.last then
    self.running[outcome.task] = nil
    if outcome.position < #trials then
      table.insert(
        self.leftovers,
        { trials = tables.slice(trials, outcome.position + 1, #trials), fold = fold }
      )
    end
  end
  self:count_fold(trial)
end

--- Finishes the trials, unless the search runs out of time first.
---@param search cleave.Search
---@param trials cleave.Trial[]
return function(search, trials)
  local chains = search.scorer:chains(trials)
  local self =
    { search = search, chains = chains, dealt = 0, leftovers = {}, running = {}, submitted = 0, tallies = {} }
  setmetatable(self, Batch)
  for _, trial in ipairs(trials) do
    self.tallies[trial] = { folds_left = search.scorer.folds, scores = {} }
  end
  local function handle(outcome)
    self:receive(outcome)
    search:show_progress()
    return search:out_of_time()
  end
  while not search:out_of_time() do
    self:hand_out()
    if next(self.running) == nil then
      return
    end
    local left = search.deadline - native.clock()
    search.executor:collect(handle, left > 0 and math.min(left, WAIT_SECONDS) or WAIT_SECONDS)
    search:show_progress()
  end
end
