--- Scores trials by calling the user's function.
local errors = require "cleave.errors"
local tables = require "cleave.tables"

--- What a sweep knows of the thing that it searches.
---@class cleave.Scorer
---@field metric string
---@field goal "max"|"min"
---@field folds integer How many scores make up a trial.
---@field min_budget number
---@field score fun(self: any, params: cleave.Params, task: cleave.SweepTask): number
---@field summarize fun(self: any, scores: number[]): number, number? A trial's score and its spread.
---@field chains fun(self: any, trials: cleave.Trial[]): cleave.Trial[][] Trials that should run in a row, in one process.
---@field identity fun(self: any): table, string All that the scores depend on, and a line that describes it.
---@field prepare? fun(self: any, trials: cleave.Trial[]) Does shared work once, before workers are forked.
---@field end_task? fun(self: any)

---@class cleave.Objective: cleave.Scorer
---@field call function
local Objective = { metric = "score", folds = 1 }
Objective.__index = Objective

local MIN_BUDGET = 1 / 27

---@param params cleave.Params
---@param task cleave.SweepTask
---@return number
function Objective:score(params, task)
  local score = self.call(tables.copy(params), task.budget)
  if type(score) ~= "number" then
    errors.raise("the objective must return a number, not %s", errors.show(score))
  end
  return score
end

---@param scores number[]
---@return number
function Objective.summarize(_, scores)
  return scores[1]
end

---@param trials cleave.Trial[]
---@return cleave.Trial[][]
function Objective.chains(_, trials)
  return tables.map(trials, function(trial)
    return { trial }
  end)
end

---@return table
---@return string
function Objective:identity()
  local info = debug.getinfo(self.call, "S")
  return { self.call }, ("the function at %s:%d"):format(info.short_src, info.linedefined)
end

function Objective.__close() end

--- A function that cannot see its budget would only repeat itself, so it always gets a full one.
---@param options table
---@return cleave.Objective
return function(options)
  local info = debug.getinfo(options.objective, "u")
  local min_budget = (info.nparams >= 2 or info.isvararg) and MIN_BUDGET or 1
  return setmetatable(
    { call = options.objective, goal = options.goal or "max", min_budget = min_budget },
    Objective
  )
end
