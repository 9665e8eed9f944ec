--- The tree-structured Parzen estimator. It models the density of the best trials and that of the
--- rest, and proposes the point at which the first most exceeds the second.
local native = require "cleave.native"
local spaces = require "cleave.sweep.space"

local DEFAULT_TRIALS = 60
local RANDOM_TRIALS = 12
local MIN_BATCH = 4
local CANDIDATES = 24
local GOOD_SHARE = 0.12
local MAX_GOOD = 25
local MAX_OTHERS = 200 -- keeps the cost of a proposal bounded
local BASE_WIDTH = 0.1
local SWITCH_CHANCE = 0.3 -- that a kernel leaves its own choice among unordered ones

--- An even mixture of a uniform density and one kernel on each point.
---@class cleave.Parzen
---@field dimensions cleave.Dimension[]
---@field points number[][]
---@field widths number[]
local Parzen = {}
Parzen.__index = Parzen

--- The kernels narrow as evidence grows, but always reach a discrete value's neighbours.
---@param dimensions cleave.Dimension[]
---@param points number[][]
---@return cleave.Parzen
local function parzen(dimensions, points)
  local width = BASE_WIDTH * math.max(#points, 1) ^ (-1 / (#dimensions + 4))
  local widths = {}
  for axis, dimension in ipairs(dimensions) do
    widths[axis] = math.max(width, 0.5 / (dimension.count or math.huge))
  end
  return setmetatable({ dimensions = dimensions, points = points, widths = widths }, Parzen)
end

---@param point number[]
---@return number
function Parzen:density(point)
  local sum = 1
  for _, centre in ipairs(self.points) do
    local kernel = 1
    for axis, dimension in ipairs(self.dimensions) do
      if dimension.ordered then
        local width = self.widths[axis]
        local distance = (point[axis] - centre[axis]) / width
        kernel = kernel * math.exp(-0.5 * distance * distance) / (width * math.sqrt(2 * math.pi))
      else
        local stays = point[axis] == centre[axis] and (1 - SWITCH_CHANCE) * dimension.count or 0
        kernel = kernel * (SWITCH_CHANCE + stays)
      end
    end
    sum = sum + kernel
  end
  return sum / (#self.points + 1)
end

---@param random cleave.Random
---@return number[]
function Parzen:sample(random)
  local centre, point = self.points[random:integer(0, #self.points)], {}
  for axis, dimension in ipairs(self.dimensions) do
    if not centre or (not dimension.ordered and random:uniform() < SWITCH_CHANCE) then
      point[axis] = random:uniform()
    elseif dimension.ordered then
      repeat
        point[axis] = centre[axis] + self.widths[axis] * random:normal()
      until point[axis] > 0 and point[axis] < 1
    else
      point[axis] = centre[axis]
    end
  end
  return point
end

---@class cleave.Observation
---@field point number[]
---@field loss number `math.huge` while it runs, which steers the rest of its batch elsewhere.

--- The points of the best trials, and the latest of the others.
---@param history cleave.Observation[]
---@param leaders cleave.Observation[] The lowest losses, in order.
---@return number[][] good
---@return number[][] others
local function divide(history, leaders)
  local good, others, is_good = {}, {}, {}
  for rank = 1, math.min(#leaders, math.ceil(GOOD_SHARE * #history)) do
    good[rank], is_good[leaders[rank]] = leaders[rank].point, true
  end
  for i = math.max(1, #history - MAX_OTHERS + 1), #history do
    others[#others + 1] = not is_good[history[i]] and history[i].point or nil
  end
  return good, others
end

---@param cube cleave.Cube
---@param random cleave.Random
---@param good_points number[][]
---@param other_points number[][]
---@return number[]? point Nil if every candidate was taken.
local function propose(cube, random, good_points, other_points)
  local good, others = parzen(cube.dimensions, good_points), parzen(cube.dimensions, other_points)
  local best, best_ratio = nil, -1
  for _ = 1, CANDIDATES do
    local point = cube:snap(good:sample(random))
    local ratio = cube:is_free(point) and good:density(point) / others:density(point) or -1
    if ratio > best_ratio then
      best, best_ratio = point, ratio
    end
  end
  return best
end

---@param leaders cleave.Observation[]
---@param observation cleave.Observation
local function enter(leaders, observation)
  local rank = #leaders + 1
  while rank > 1 and observation.loss < leaders[rank - 1].loss do
    rank = rank - 1
  end
  table.insert(leaders, rank, observation)
  leaders[MAX_GOOD + 1] = nil
end

---@param space cleave.Space
---@param options cleave.StrategyOptions
---@return cleave.Strategy
return function(space, options)
  local cube, random = spaces.cube(space), native.random(options.seed)
  local total = math.min(cube.size, options.trials or (options.time_limit and math.huge or DEFAULT_TRIALS))
  local history, leaders, told = {}, {}, 0
  local strategy = { batch = math.max(MIN_BATCH, options.workers), total = total }

  function strategy.ask()
    if #history == total then
      return nil
    end
    local informed = #history >= math.min(RANDOM_TRIALS, total / 3) and #leaders > 0
    local point = informed and propose(cube, random, divide(history, leaders)) or assert(cube:draw(random))
    history[#history + 1] = { point = point, loss = math.huge }
    return cube:take(point)
  end

  function strategy.tell(_, score)
    told = told + 1
    if score then
      history[told].loss = options.goal == "max" and -score or score
      enter(leaders, history[told])
    end
  end
  return strategy
end
