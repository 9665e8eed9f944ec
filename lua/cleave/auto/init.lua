--- `cleave.auto`: fits each candidate once a fold, and blends them by their out-of-fold predictions.
local api = require "cleave.api"
local cleave = require "cleave"
local dataset = require "cleave.data.dataset"
local errors = require "cleave.errors"
local examples = require "cleave.model.examples"
local measure = require "cleave.evaluation.measure"
local new_budget = require "cleave.auto.budget"
local new_result = require "cleave.auto.result"
local progress = require "cleave.progress"
local score = require "cleave.auto.score"
local survey = require "cleave.auto.survey"
local tables = require "cleave.tables"

local PREPARE = cleave.prepare().family.declaration
local TUNE = require("cleave.sweep.declarations").tune

local AUTO = api.declare {
  name = "cleave.auto",
  signature = "(data, options) -> model, search",
  summary = "Fits linear models, kernel SVMs and networks to a raw table, with its text and dates, and blends "
    .. "them. Print `search` for each one's score and the blend's.",
  options = {
    measure.option,
    measure.positive_option,
    { name = "time_limit", type = "number", above = 0, help = "The most seconds to take." },
    api.seed,
    tables.merge(
      TUNE:option "jobs",
      { help = "Folds to fit side by side; by default one for each thread, as memory allows." }
    ),
    tables.merge(
      TUNE:option "journal",
      { help = "An SQLite file that keeps each finished candidate, to resume from." }
    ),
    {
      name = "folds",
      type = "integer|table",
      min = 2,
      help = "A count, lists of test rows or a splitter. By default 5, or two small ones above 100,000 rows.",
    },
    { name = "candidates", type = "function", help = "A changed copy of the module cleave.auto.candidates." },
    PREPARE:option "keep",
    PREPARE:option "drop",
    tables.merge(
      PREPARE:option "text",
      { help = "Columns to use as words, or false. By default all free text." }
    ),
    tables.merge(
      PREPARE:option "dates",
      { help = "Columns to use as dates, or false. By default all dates." }
    ),
    PREPARE:option "order",
  },
  example = "local model, search = cleave.auto(cleave.datasets.iris(), { time_limit = 0.5 })\nprint(search)",
}

local CANDIDATE = api.rules("cleave.auto: a candidate", {
  { name = "name", type = "string", required = true },
  { name = "share", type = "number", above = 0, required = true },
  { name = "plan", type = "function", required = true },
})

--- One call of `cleave.auto`.
---@class cleave.AutoRun
---@field options table
---@field budget cleave.AutoBudget
---@field data cleave.Dataset
---@field facts cleave.TableFacts
---@field folds integer|table
---@field fits integer For each candidate.
---@field jobs integer
---@field journal? cleave.AutoJournal
---@field trials cleave.AutoTrial[]
---@field resumed integer
---@field best? { blend: cleave.Ensemble, trials: cleave.AutoTrial[] } The finished candidates, in order.
local Run = {}
Run.__index = Run

--- The labelled rows, and the options with the metric settled.
---@param data cleave.Dataset
---@param given? table
---@return cleave.Dataset
---@return table
local function checked(data, given)
  api.check(AUTO.name, { name = "the data", type = "cleave.Dataset" }, data)
  local options, labelled = AUTO:resolve(given), examples.labelled(data, AUTO.name)
  if #labelled < #data and type(options.folds) == "table" and options.folds[1] then
    errors.raise "cleave.auto: with lists of test rows every row needs a label; filter the data first"
  elseif #labelled < 2 then
    errors.raise "cleave.auto needs at least 2 labelled rows"
  end
  options.metric = options.metric or measure.default_metric(data.task)
  measure.find(options.metric, data.task)
  if data.task == "classification" then
    labelled = dataset.derive(labelled, { classes = examples.classes(labelled) })
    measure.positive(labelled.classes, options.positive)
  end
  return labelled, options
end

---@param data cleave.Dataset
---@param options table
---@param budget cleave.AutoBudget
---@return cleave.AutoRun
local function new_run(data, options, budget)
  local self = { options = options, budget = budget, trials = {}, resumed = 0 }
  local of_prepare = {}
  for _, name in ipairs { "keep", "drop", "text", "dates", "order" } do
    of_prepare[name] = options[name]
  end
  local affordable = survey.sample(data, budget:rows(1))
  local views, entries = survey.views(affordable, of_prepare), 1
  for _, view in ipairs(views) do
    entries = math.max(entries, view.entries)
  end
  self.data = type(options.folds) == "table" and data or survey.sample(affordable, budget:rows(entries))
  if #self.data < #data then
    local cause = options.time_limit and "the time limit and memory allow" or "memory allows"
    errors.notice("auto: %s about %d of the %d rows, so it learns from a sample", cause, #self.data, #data)
  end
  self.data = score.needs_balance(options.metric, data.classes) and survey.balanced(self.data) or self.data
  self.facts =
    tables.merge(survey.target(self.data), { task = data.task, metric = options.metric, seed = options.seed })
  self.facts.views, self.jobs = views, options.jobs or budget.jobs(#self.data * entries)
  self.folds, self.fits, self.facts.rows = survey.folds(self.data, options.folds, options.seed)
  return setmetatable(self, Run)
end

--- An ensemble of one candidate, fitted once a fold; or nothing if the budget cannot pay for it.
---@param candidate cleave.Candidate
---@param shares_left number
---@param on_progress fun(info: table)
---@return cleave.Ensemble?
---@return number? seconds
function Run:fit(candidate, shares_left, on_progress)
  local budget, options, start = self.budget, self.options, cleave.clock()
  local allowed = budget:work(self.facts.rows, candidate.share, shares_left) / self.fits
  local model, work = candidate.plan(math.max(allowed, 0))
  if not model or allowed <= 0 then
    return nil
  end
  local fitted = cleave.ensemble {
    model,
    method = "stack",
    calibrate = true,
    folds = self.folds,
    seed = options.seed,
    jobs = self.jobs,
  }
  fitted:fit(self.data, { time_limit = budget:time_limit(), on_progress = on_progress })
  budget:record(work * self.fits, cleave.clock() - start)
  return fitted, cleave.clock() - start
end

--- Adds a candidate to the blend, from the journal if it is there.
---@param candidate cleave.Candidate
---@param shares_left number
---@param on_progress fun(info: table)
---@return cleave.AutoTrial
function Run:try(candidate, shares_left, on_progress)
  local fitted, seconds
  if self.journal then
    fitted, seconds = self.journal:find(candidate.name)
  end
  local is_new = not fitted
  if is_new then
    fitted, seconds = self:fit(candidate, shares_left, on_progress)
  end
  if not fitted then
    return { name = candidate.name, status = "skipped" }
  end
  local tested, trial =
    assert(fitted.out_of_fold), { name = candidate.name, status = "ok", seconds = seconds }
  if not api.is_finite(tested.members[1]:std()) then
    errors.raise "its predictions are not finite"
  end
  trial.score = score.of(tested.members[1], tested, fitted.classes, self.options)
  if is_new and self.journal then
    self.journal:add(trial, fitted)
  end
  local best = self.best or { trials = {} }
  self.best = {
    blend = best.blend and best.blend:join(fitted) or fitted,
    trials = tables.append(tables.merge(best.trials), { trial }),
  }
  self.resumed = self.resumed + (is_new and 0 or 1)
  return trial
end

--- Tries every candidate. One that fails is listed with its error.
---@param candidates cleave.Candidate[]
function Run:search(candidates)
  local total, done = 0, 0
  for _, candidate in
    ipairs(api.check(AUTO.name, { name = "the list of candidates", type = "table" }, candidates))
  do
    total = total + CANDIDATE:resolve(candidate).share
  end
  local bar <close> = progress.bar "auto"
  local _ <close> = errors.divert_notices(function() end) -- the survey has told of the columns
  for i, candidate in ipairs(candidates) do
    local function show(info)
      local message = ("%d/%d  %s"):format(i, #candidates, candidate.name)
      bar:show((done + candidate.share * info.done) / total, message)
    end
    show { done = 0 }
    local ok, trial = pcall(self.try, self, candidate, total - done, show)
    if not ok and errors.is_interrupt(trial) then
      error(trial, 0)
    end
    self.trials[i] = ok and trial or { name = candidate.name, status = "error", error = errors.reason(trial) }
    done = done + candidate.share
  end
end

--- The model, and the table of what was tried.
---@param interrupted boolean
---@return cleave.Model
---@return cleave.AutoSearch
function Run:finish(interrupted)
  local model, options = self.best.blend, self.options
  local tested, weights = assert(model.out_of_fold), model.weights
  for i, trial in ipairs(self.best.trials) do
    trial.weight = weights[i]
  end
  local result =
    { trials = self.trials, metric = options.metric, rows = #tested.rows, resumed = self.resumed }
  result.score, result.interrupted =
    score.of(tested.blend, tested, model.classes, options), interrupted or nil
  if score.needs_threshold(options.metric, model.classes) then
    result.threshold = score.threshold(tested.blend, tested, model.classes, options)
    model = cleave.threshold(model, { at = result.threshold, positive = options.positive })
  end
  result.seconds = cleave.clock() - self.budget.start
  return model, new_result(result)
end

---@param data cleave.Dataset
---@param given? table
---@return cleave.Model
---@return cleave.AutoSearch
local function auto(data, given)
  local start = cleave.clock()
  local labelled, options = checked(data, given)
  local run = new_run(labelled, options, new_budget(start, options.time_limit))
  local journal <close> = options.journal and require "cleave.auto.journal"(run.data, options)
  run.journal = journal
  local candidates = (options.candidates or require "cleave.auto.candidates")(run.facts)
  local finished, failure = pcall(run.search, run, candidates)
  if not finished and not (run.best and errors.is_interrupt(failure)) then
    error(failure, 0)
  end
  for _, trial in ipairs(run.trials) do
    if trial.error and not run.best then
      errors.raise("%s", trial.error)
    elseif trial.error then
      errors.notice('auto: the candidate "%s" failed: %s', trial.name, trial.error)
    end
  end
  if not run.best then
    errors.raise "cleave.auto has no candidate that it can afford; raise `time_limit`"
  elseif not finished then
    errors.notice "auto: interrupted, so the model blends the candidates that had finished"
  end
  return run:finish(not finished)
end

return { auto = auto }
