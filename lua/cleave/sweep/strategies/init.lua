--- The built-in search strategies, by name.

--- A sweep asks for up to `batch` points, runs them, and tells their scores in the order asked. It
--- ends when `ask` has nothing more to give although every score has been told.
---@class cleave.Strategy
---@field ask fun(): cleave.Params?, number? A point, and its budget if that is less than 1.
---@field tell? fun(params: cleave.Params, score: number?) The score is nil if the trial failed.
---@field batch? number By default 1.
---@field total? number How often it expects to be asked, for the progress line.

---@class cleave.StrategyOptions
---@field goal "max"|"min"
---@field seed integer
---@field trials? integer
---@field time_limit? number
---@field workers integer How many trials can run at once.
---@field min_budget number The least budget that means anything for this sweep.

return {
  grid = require "cleave.sweep.strategies.grid",
  random = require "cleave.sweep.strategies.random",
  halving = require "cleave.sweep.strategies.halving",
  tpe = require "cleave.sweep.strategies.tpe",
}
