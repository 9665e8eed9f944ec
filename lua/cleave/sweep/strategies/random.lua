--- Points drawn evenly from the space, without repeats.
local native = require "cleave.native"
local spaces = require "cleave.sweep.space"

local DEFAULT_TRIALS = 60

--- Bounded so that a search which only time ends is not drawn in advance, and fixed so that
--- warm-start chains do not depend on the number of workers.
local BATCH = 1024

---@param space cleave.Space
---@param options cleave.StrategyOptions
---@return cleave.Strategy
return function(space, options)
  local cube, random = spaces.cube(space), native.random(options.seed)
  local total = math.min(cube.size, options.trials or (options.time_limit and math.huge or DEFAULT_TRIALS))
  local function ask()
    local point = cube.taken_count < total and cube:draw(random)
    return point and cube:take(point) or nil
  end
  return { ask = ask, batch = BATCH, total = total }
end
