--- A search that follows the best point: a grid, then the best point's neighbours until none is better.
local results = require "cleave.sweep.result"
local run = require "cleave.sweep.run"
local spaces = require "cleave.sweep.space"
local tables = require "cleave.tables"

local MAX_MOVES = 8
--- A move that gains less than this share of the spread between folds is the last.
local LEAST_GAIN = 0.01
--- A search always finishes one trial, however little time it has.
local LEAST_SECONDS = 1e-3

--- The values of both lists, in ascending order if they are numbers.
---@param a any[]
---@param b any[]
---@return any[]
local function union(a, b)
  local values, known = tables.merge(a), tables.positions(a)
  for _, value in ipairs(b) do
    values[#values + 1] = not known[value] and type(value) ~= "table" and value or nil
  end
  return spaces.ascending(values) or values
end

--- Two sweeps of the same rows as one. Ties still go to the earlier trial.
---@param first cleave.Sweep
---@param second cleave.Sweep
---@return cleave.Sweep
local function joined(first, second)
  local trials, known, space = tables.merge(first.trials), {}, {}
  for _, trial in ipairs(trials) do
    known[trial.key] = true
  end
  for _, trial in ipairs(second.trials) do
    if not known[trial.key] then
      trials[#trials + 1] = tables.merge(trial, { number = #trials + 1 })
    end
  end
  for name, values in pairs(first.space) do
    space[name] = union(values, second.space[name])
  end
  return results.new(tables.merge(second, {
    trials = trials,
    space = space,
    cost = #trials,
    resumed = first.resumed + second.resumed,
    seconds = first.seconds + second.seconds,
  }))
end

---@param options table Of the first sweep.
---@param neighbours fun(best: cleave.Params): cleave.Space
---@param earlier? cleave.Sweep Of the same rows. Its trials are part of the result.
---@return cleave.Sweep
return function(options, neighbours, earlier)
  local sweep = run(options, earlier and earlier.trials)
  local spent = sweep.seconds
  sweep = earlier and joined(earlier, sweep) or sweep
  for _ = 1, MAX_MOVES do
    if sweep.timed_out then
      break
    end
    local best, limit = sweep.best, options.time_limit and math.max(options.time_limit - spent, LEAST_SECONDS)
    local step =
      run(tables.merge(options, { space = neighbours(best.params), time_limit = limit }), sweep.trials)
    sweep, spent = joined(sweep, step), spent + step.seconds
    if math.abs(sweep.best.score - best.score) <= LEAST_GAIN * (best.std or 0) then
      break
    end
  end
  return sweep
end
