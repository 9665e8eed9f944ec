--- Fits a copy of a model on each fold, side by side on the cores where that is faster.
local errors = require "cleave.errors"
local estimator = require "cleave.estimator"
local native = require "cleave.native"
local parts = require "cleave.estimator.parts"
local tables = require "cleave.tables"

---@class cleave.CrossFit
---@field answer fun(fitted: cleave.Model, held_out: cleave.Dataset, fold: integer) Gets each copy, in no fixed order.
---@field fit_options? fun(held_out: cleave.Dataset, rounds: integer): table `rounds` fits must still run in turn.
---@field jobs? integer By default the first fit decides.

local cross_fit = {}

--- A shorter fit does not repay a fork and the copying of its model.
local MIN_SECONDS = 0.1
--- A fit that keeps more than this share of the threads busy gains nothing from company.
local MAX_BUSY_SHARE = 0.75
local POLL_SECONDS = 0.2

--- Whether an option is a function. Its effects would stay in a worker, and it cannot come back from one.
---@param model any
---@return boolean
local function has_callback(model)
  for _, value in pairs(estimator.instance(model).given) do
    if type(value) == "function" then
      return true
    end
  end
  for _, part in ipairs(parts.of(model)) do
    if has_callback(part) then
      return true
    end
  end
  return false
end

--- Fits folds in workers, which send their models back as a file would hold them. A fold that fails
--- there stays in `waiting`, so that this process tries it and raises any error in the usual way.
---@param waiting table<integer, any>
---@param jobs integer
---@param fit fun(fold: integer, rounds: integer): cleave.Model
---@param accept fun(fold: integer, fitted: cleave.Model)
local function fit_in_workers(waiting, jobs, fit, accept)
  local numbers, scorer = tables.sorted_keys(waiting), {}
  function scorer.score(_, _, task)
    local fitted <close> = fit(task.id, (task.rivals + jobs - 1) // jobs)
    return fitted:dump()
  end
  local pool <close> = require "cleave.sweep.workers"(scorer, require("cleave.sweep.codec").new {}, jobs)
  local function receive(outcome)
    if outcome.score then
      for _, notice in ipairs(outcome.notices or {}) do
        errors.notice("%s", notice)
      end
      accept(outcome.task, require("cleave.storage").restore(outcome.score))
    end
  end
  for i, fold in ipairs(numbers) do
    while not pool:has_room() do
      pool:collect(receive, POLL_SECONDS)
    end
    local left = #numbers - i + 1
    local is_alone = left == 1 and #numbers % jobs == 1
    pool:submit {
      id = fold,
      fold = fold,
      budget = 1,
      points = { {} },
      seed = fold,
      rivals = is_alone and 1 or math.max(left, jobs),
    }
  end
  while #pool.busy > 0 do
    pool:collect(receive, POLL_SECONDS)
  end
end

---@param run cleave.Experiment
---@param model cleave.Model
---@param how cleave.CrossFit
function cross_fit.run(run, model, how)
  local _ <close> = errors.notice_once()
  local waiting, left = tables.positions(tables.range(#run.folds)), #run.folds
  local function fit(fold, rounds)
    local training, held_out = run:cut(run.folds[fold].train, run.folds[fold].test)
    return model:with({}):fit(training, how.fit_options and how.fit_options(held_out, rounds)), held_out
  end
  local function accept(fold, fitted, held_out)
    waiting[fold], left = nil, left - 1
    how.answer(fitted, held_out or select(2, run:cut(run.folds[fold].train, run.folds[fold].test)), fold)
  end
  local jobs = how.jobs
  if not jobs then
    local start, cpu_start = native.clock(), os.clock()
    accept(1, fit(1, left))
    local seconds, busy = native.clock() - start, os.clock() - cpu_start
    jobs = busy > MIN_SECONDS and busy < MAX_BUSY_SHARE * native.threads() * seconds and native.threads() or 1
  end
  if jobs > 1 and left > 1 and not has_callback(model) then
    fit_in_workers(waiting, math.min(jobs, left), fit, accept)
  end
  for _, fold in ipairs(tables.sorted_keys(waiting)) do
    accept(fold, fit(fold, left))
  end
end

--- The rows that the folds test, in fold order, with their labels and any weights.
---@class cleave.Tested
---@field rows integer[] Numbered as in the user's dataset.
---@field folds integer[] The fold of each.
---@field truth any[]
---@field weights? number[]

---@param run cleave.Experiment
---@return cleave.Tested
function cross_fit.tested(run)
  local y, row_weights = assert(run.data.y), run.data.weights
  local rows, folds, truth, weights = {}, {}, {}, row_weights and {}
  for number, fold in ipairs(run.folds) do
    for _, row in ipairs(fold.test) do
      local i = #rows + 1
      rows[i], folds[i], truth[i] = run.rows and run.rows[row] or row, number, y[row]
      if weights and row_weights then
        weights[i] = row_weights[row]
      end
    end
  end
  return { rows = rows, folds = folds, truth = truth, weights = weights }
end

--- What a function makes of each copy and the rows that it did not see, as one matrix in fold order.
---@param run cleave.Experiment
---@param output fun(fitted: cleave.Model, held_out: cleave.Dataset): cleave.Matrix
---@param fit_options? fun(): table
---@return cleave.Matrix
function cross_fit.outputs(run, output, fit_options)
  local by_fold = {}
  cross_fit.run(run, run.model, {
    fit_options = fit_options,
    answer = function(fitted, held_out, fold)
      by_fold[fold] = output(fitted, held_out)
      fitted:close()
    end,
  })
  return native.stack_rows(by_fold)
end

return cross_fit
