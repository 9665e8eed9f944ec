--- Successive halving: many candidates get a small budget, and after each round the best third
--- go on with three times as much.
local grid = require "cleave.sweep.strategies.grid"
local random = require "cleave.sweep.strategies.random"
local spaces = require "cleave.sweep.space"
local tables = require "cleave.tables"

local FACTOR = 3
local MIN_FINALISTS = 2
local DEFAULT_CANDIDATES = 81
local MAX_WHOLE_GRID = 1000

--- The whole grid if that is within reach, else random points.
---@param space cleave.Space
---@param options cleave.StrategyOptions
---@return cleave.Params[]
local function first_candidates(space, options)
  local whole = spaces.cube(space).size <= (options.trials or MAX_WHOLE_GRID)
  local source = whole and grid(space, tables.merge(options, { trials = false }))
    or random(space, tables.merge({ trials = DEFAULT_CANDIDATES }, options))
  local candidates = {}
  for params in source.ask do
    candidates[#candidates + 1] = params
  end
  return candidates
end

--- The best of a round in their first order, so that ties still go to the earlier.
---@param candidates cleave.Params[]
---@param losses number[]
---@return cleave.Params[]
local function survivors(candidates, losses)
  local order = tables.range(#candidates)
  table.sort(order, function(a, b)
    return losses[a] < losses[b] or (losses[a] == losses[b] and a < b)
  end)
  return tables.map(tables.sorted_head(order, math.ceil(#order / FACTOR)), function(position)
    return candidates[position]
  end)
end

---@param space cleave.Space
---@param options cleave.StrategyOptions
---@return cleave.Strategy
return function(space, options)
  local candidates = first_candidates(space, options)
  local rounds_left, total, finalists = 0, #candidates, #candidates
  while finalists >= FACTOR * MIN_FINALISTS and 1 / FACTOR ^ (rounds_left + 1) >= options.min_budget do
    rounds_left, finalists = rounds_left + 1, math.ceil(finalists / FACTOR)
    total = total + finalists
  end

  local asked, losses = 0, {}
  local strategy = { batch = math.huge, total = total }
  function strategy.ask()
    if #losses == #candidates and rounds_left > 0 then
      candidates, rounds_left = survivors(candidates, losses), rounds_left - 1
      asked, losses = 0, {}
    end
    if asked < #candidates then
      asked = asked + 1
      return candidates[asked], 1 / FACTOR ^ rounds_left
    end
  end
  function strategy.tell(_, score)
    losses[#losses + 1] = score and (options.goal == "max" and -score or score) or math.huge
  end
  return strategy
end
