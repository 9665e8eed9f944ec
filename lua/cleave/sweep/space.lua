--- Search spaces: what users write, and the unit cube in which strategies see it.
local api = require "cleave.api"
local errors = require "cleave.errors"
local tables = require "cleave.tables"

---@alias cleave.Space table<string, any[]|cleave.Range>
---@alias cleave.Params table<string, any>

---@class cleave.Range
---@field kind "uniform"|"loguniform"|"integers"
---@field low number
---@field high number
local Range = { __name = "cleave.Range" }
Range.__index = Range

--- One parameter, with its values laid along [0, 1].
---@class cleave.Dimension
---@field name string
---@field count? number How many values it has, unless it is continuous.
---@field ordered boolean Whether near positions mean similar values.
---@field at fun(position: number): any

local space = {}

local MAX_POWERS = 10000
local MAX_WHOLE = 1 << 50

---@param position number
---@param count number
---@return integer cell From 0.
local function cell_of(position, count)
  return math.floor(math.min(position * count, count - 1))
end

api.declare {
  name = "range:at",
  signature = "(position) -> number",
  summary = "Gives the value at a position from 0 to 1 along a range, for use in a search strategy.",
  example = "print(cleave.loguniform(1, 100):at(0.5))",
}

---@param position number
---@return number
function Range:at(position)
  if getmetatable(self) ~= Range then
    errors.raise("expected a range, got %s; call methods with ':'", errors.show(self))
  end
  api.check("range:at", { name = "the position", type = "number", min = 0, max = 1 }, position)
  local low, high = self.low, self.high
  if self.kind == "integers" then
    return low + cell_of(position, high - low + 1)
  end
  local value = self.kind == "uniform" and (1 - position) * low + position * high
    or math.exp((1 - position) * math.log(low) + position * math.log(high))
  return math.max(low, math.min(high, value))
end

function Range:__tostring()
  local text = require "cleave.text"
  return ("%s(%s, %s)"):format(self.kind, text.number(self.low), text.number(self.high))
end

api.declare {
  name = "cleave.powers",
  signature = "(base, from, to, [step]) -> list",
  summary = "Lists base^from, base^(from + step), ... up to base^to, as choices for a sweep.",
  example = 'print(table.concat(cleave.powers(2, -3, 3, 2), " "))',
}

---@param base number
---@param from number
---@param to number
---@param step? number
---@return number[]
function space.powers(base, from, to, step)
  local caller = "cleave.powers"
  api.check(caller, { name = "the base", type = "number", above = 0 }, base)
  api.check(caller, { name = "from", type = "number" }, from)
  api.check(caller, { name = "to", type = "number" }, to)
  step = api.check(caller, { name = "the step", type = "number" }, step or (to < from and -1 or 1))
  local steps = (to + 0.0 - from) / step + 1e-9 -- so that a step of 0.1 reaches its end
  if not (steps >= 0 and steps < MAX_POWERS) then
    errors.raise(
      "%s: steps of %s must lead from %s to %s in at most %d values",
      caller,
      step,
      from,
      to,
      MAX_POWERS
    )
  end
  local values = {}
  for i = 0, math.floor(steps) do
    local value = base ^ (from + i * step)
    values[i + 1] = value < MAX_WHOLE and math.tointeger(value) or value
  end
  return values
end

api.declare {
  name = "cleave.uniform",
  signature = "(low, high) -> range",
  summary = "A range of numbers for a sweep to draw from evenly.",
  example = "print(cleave.uniform(0, 0.5))",
}

---@param low number
---@param high number
---@return cleave.Range
function space.uniform(low, high)
  api.check("cleave.uniform", { name = "low", type = "number" }, low)
  api.check("cleave.uniform", { name = "high", type = "number", above = low }, high)
  return setmetatable({ kind = "uniform", low = low, high = high }, Range)
end

api.declare {
  name = "cleave.loguniform",
  signature = "(low, high) -> range",
  summary = "A range of positive numbers for a sweep, in which every order of magnitude is as likely.",
  example = "print(cleave.loguniform(1e-4, 1))",
}

---@param low number
---@param high number
---@return cleave.Range
function space.loguniform(low, high)
  api.check("cleave.loguniform", { name = "low", type = "number", above = 0 }, low)
  api.check("cleave.loguniform", { name = "high", type = "number", above = low }, high)
  return setmetatable({ kind = "loguniform", low = low, high = high }, Range)
end

api.declare {
  name = "cleave.integers",
  signature = "(low, high) -> range",
  summary = "The whole numbers from low to high, both included, for a sweep.",
  example = "print(cleave.integers(1, 15))",
}

---@param low integer
---@param high integer
---@return cleave.Range
function space.integers(low, high)
  low = api.check("cleave.integers", { name = "low", type = "integer", min = -MAX_WHOLE }, low)
  high = api.check("cleave.integers", { name = "high", type = "integer", min = low, max = MAX_WHOLE }, high)
  return setmetatable({ kind = "integers", low = low, high = high }, Range)
end

---@param values any
---@return boolean
function space.is_range(values)
  return getmetatable(values) == Range
end

---@param values any
---@return boolean
local function is_choice_list(values)
  if not tables.is_plain(values) or #values == 0 then
    return false
  end
  local count = 0
  for _, value in pairs(values) do
    if value ~= value or space.is_range(value) then
      return false
    end
    count = count + 1
  end
  return count == #values
end

--- Raises unless each name has a list of choices or a range.
---@param given table
function space.check(given)
  if next(given) == nil then
    errors.raise "cleave.sweep: the space is empty; name what to vary, as in space = { C = { 1, 10 } }"
  end
  for name, values in pairs(given) do
    if type(name) ~= "string" then
      errors.raise "cleave.sweep: the space needs names, as in space = { C = { 1, 10 } }"
    elseif not (space.is_range(values) or is_choice_list(values)) then
      errors.raise(
        "cleave.sweep: space.%s must be a list of choices such as { 1, 10 }, or a range such as "
          .. "cleave.uniform(0, 1), not %s",
        name,
        type(values) == "table" and next(values) == nil and "an empty list" or errors.show(values)
      )
    end
  end
end

--- The distinct choices in ascending order, if all are numbers.
---@param choices any[]
---@return number[]?
function space.ascending(choices)
  for _, choice in ipairs(choices) do
    if type(choice) ~= "number" then
      return nil
    end
  end
  return tables.sorted_keys(tables.positions(choices))
end

---@param name string
---@param values any
---@return cleave.Dimension
local function dimension_of(name, values)
  local dimension = { name = name, ordered = true }
  if space.is_range(values) then
    dimension.count = values.kind == "integers" and values.high - values.low + 1 or nil
    function dimension.at(position)
      return values:at(position)
    end
    return dimension
  end
  local ascending = space.ascending(values)
  local choices = ascending or values
  dimension.count, dimension.ordered = #choices, ascending ~= nil
  function dimension.at(position)
    return choices[cell_of(position, #choices) + 1]
  end
  return dimension
end

--- A space as the unit cube, with one axis for each name in sorted order. It remembers which
--- points of a finite space were taken, so that none is proposed twice.
---@class cleave.Cube
---@field dimensions cleave.Dimension[]
---@field size number How many points it has; `math.huge` if a range is continuous.
---@field taken table<string, boolean>
---@field taken_count integer
local Cube = {}
Cube.__index = Cube

---@param given cleave.Space
---@return cleave.Cube
function space.cube(given)
  local cube = { dimensions = {}, size = 1.0, taken = {}, taken_count = 0 }
  for axis, name in ipairs(tables.sorted_keys(given)) do
    cube.dimensions[axis] = dimension_of(name, given[name])
    cube.size = cube.size * (cube.dimensions[axis].count or math.huge)
  end
  return setmetatable(cube, Cube)
end

--- Moves each discrete coordinate to the middle of its value's cell.
---@param point number[]
---@return number[] point
function Cube:snap(point)
  for axis, dimension in ipairs(self.dimensions) do
    local count = dimension.count
    point[axis] = count and (cell_of(point[axis], count) + 0.5) / count or point[axis]
  end
  return point
end

---@param point number[]
---@return string
local function key_of(point)
  return string.pack(("d"):rep(#point), table.unpack(point))
end

---@param point number[]
---@return boolean
function Cube:is_free(point)
  return not self.taken[key_of(point)]
end

--- A free point drawn evenly, or nil if none is left.
---@param random cleave.Random
---@return number[]?
function Cube:draw(random)
  while self.taken_count < self.size do
    local point = {}
    for axis = 1, #self.dimensions do
      point[axis] = random:uniform()
    end
    if self:is_free(self:snap(point)) then
      return point
    end
  end
end

--- Marks a free point as taken, and gives its parameters.
---@param point number[]
---@return cleave.Params
function Cube:take(point)
  self.taken[key_of(point)], self.taken_count = true, self.taken_count + 1
  local params = {}
  for axis, dimension in ipairs(self.dimensions) do
    params[dimension.name] = dimension.at(point[axis])
  end
  return params
end

return space
