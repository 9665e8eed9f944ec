--- Tells cleave-train's user early that a run will be long, from timed fits on growing samples.
local errors = require "cleave.errors"
local models = require "cleave.model"
local native = require "cleave.native"
local tables = require "cleave.tables"

local forecast = {}

local MIN_ROWS = 20000
local FIRST_SAMPLE = 1000
--- Sampling ends with a fit that takes this long, or that sees this share of the rows.
local SAMPLE_SECONDS = 0.5
local SAMPLE_SHARE = 1 / 8
local LONG_SECONDS = 30
--- A fit's time grows as a power of the rows: about 1 for linear models, 2 for kernel machines.
local LEAST_POWER, KERNEL_POWER = 1, 2

--- The seconds that one fit on all the rows may take; nil if no sample could be fitted.
---@param model cleave.Model
---@param data cleave.Dataset
---@return number?
local function seconds_of_fit(model, data)
  local _ <close> = errors.divert_notices(function() end) -- they may not hold for all the data
  local order, count = native.random(1):shuffle(tables.range(#data)), FIRST_SAMPLE
  while true do
    local trial <close>, sample = model:with {}, data:take(tables.sorted_head(order, count))
    local start = native.clock()
    local fitted, failure = pcall(trial.fit, trial, sample)
    local seconds = native.clock() - start
    if not fitted and errors.is_interrupt(failure) then
      error(failure, 0)
    elseif seconds >= SAMPLE_SECONDS or count >= SAMPLE_SHARE * #data then
      local options = models.learner(model).options
      local kernel = options.kernel and not options.approximate
      return fitted and seconds * (#data / count) ^ (kernel and KERNEL_POWER or LEAST_POWER) or nil
    end
    count = 2 * count
  end
end

---@param seconds number
---@return string
local function duration(seconds)
  if seconds < 100 then
    return ("%.0f0 seconds"):format(seconds / 10)
  end
  return seconds < 6000 and ("%.0f minutes"):format(seconds / 60) or ("%.0f hours"):format(seconds / 3600)
end

---@param model cleave.Model
---@param arguments table
---@return string[]
local function quicker_ways(model, arguments)
  local learner, ways = models.learner(model), {}
  if learner.family.declaration:option "approximate" and not learner.options.approximate then
    ways[#ways + 1] = "--set approximate=true"
  end
  ways[#ways + 1] = arguments.model ~= "linear_svm" and "--model linear_svm" or nil
  ways[#ways + 1] = arguments.folds > 0 and not arguments.tune and "--folds 0" or nil
  return ways
end

--- A search runs on samples, so it adds little to the one fit on all rows that follows it.
---@param model cleave.Model
---@param data cleave.Dataset
---@param arguments table
function forecast.tell(model, data, arguments)
  local one_fit = #data >= MIN_ROWS and seconds_of_fit(model, data)
  local seconds = one_fit and one_fit * (arguments.tune and 1 or math.max(arguments.folds, 1))
  if seconds and seconds >= LONG_SECONDS then
    local ways = quicker_ways(model, arguments)
    errors.notice(
      "to judge by a sample, %s on %d rows will take about %s%s",
      models.learner(model).family.name,
      #data,
      duration(seconds),
      #ways > 0 and ("; %s would be quicker"):format(table.concat(ways, " or ")) or ""
    )
  end
end

return forecast
