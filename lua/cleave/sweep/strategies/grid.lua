--- Every combination of choices, in the order given, with the last name changing fastest.
local errors = require "cleave.errors"
local spaces = require "cleave.sweep.space"
local tables = require "cleave.tables"

local MAX_POINTS = 1000000

---@param name string
---@param values any
---@return integer
local function count_choices(name, values)
  if not spaces.is_range(values) then
    return #values
  elseif values.kind ~= "integers" then
    errors.raise(
      'cleave.sweep: a grid cannot cover %s = %s; list its values, or use search = "random" or "tpe"',
      name,
      values
    )
  end
  return values.high - values.low + 1
end

---@param space cleave.Space
---@param options cleave.StrategyOptions
---@return cleave.Strategy
return function(space, options)
  local names, counts, size = tables.sorted_keys(space), {}, 1.0
  for axis, name in ipairs(names) do
    counts[axis] = count_choices(name, space[name])
    size = size * counts[axis]
  end
  local total = math.min(size, options.trials or size)
  if total > MAX_POINTS then
    errors.raise(
      'cleave.sweep: the grid has %.0f points, and the limit is %d; use search = "random"',
      size,
      MAX_POINTS
    )
  elseif total < size then
    errors.notice(
      '`trials` ends the grid after %d of its %.0f points; search = "random" spreads them out',
      total,
      size
    )
  end

  local asked = 0
  local function ask()
    if asked == total then
      return nil
    end
    local params, rest = {}, asked
    for axis = #names, 1, -1 do
      local values, offset = space[names[axis]], rest % counts[axis]
      params[names[axis]] = spaces.is_range(values) and values.low + offset or values[offset + 1]
      rest = rest // counts[axis]
    end
    asked = asked + 1
    return params
  end
  return { ask = ask, batch = math.huge, total = total }
end
