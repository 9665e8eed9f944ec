--- Which options `cleave.tune` varies, and over what values. Each family says so in its `axes` hook.
local spaces = require "cleave.sweep.space"
local tables = require "cleave.tables"

--- `coarse` is tried first. Powers of two have a `step`, by which the exponent grows, and the search
--- may go between and beyond them. Otherwise a `fine` may give the values to try around the best.
---@alias cleave.TuneAxis { coarse: any[], step: integer?, fine: (fun(best: any): any[])? }

--- The scale of the problem, from a sample of it.
---@class cleave.Scales
---@field target number The targets' spread for regression, else 1.
---@field resolved fun(): table The options as a fit on the sample resolves them, such as `gamma`.
---@field powers fun(scale: number, from: integer, to: integer, step: integer): cleave.TuneAxis

--- Powers of two, so that finer steps meet the coarse ones exactly.
---@param scale number Multiplies the values, after rounding to a power of two.
---@param from integer
---@param to integer
---@param step integer
---@return cleave.TuneAxis
local function powers(scale, from, to, step)
  local shift = math.floor(math.log(scale, 2) + 0.5)
  return {
    coarse = spaces.powers(2, shift + from, shift + to, step),
    step = step,
  }
end

--- The axes of a learner, less the options that the user has set.
---@param learner cleave.Model
---@param scales { target: number, resolved: fun(): table }
---@return table<string, cleave.TuneAxis>
return function(learner, scales)
  local hook, axes = learner.family.axes, {}
  for name, axis in pairs(hook and hook(learner, tables.merge(scales, { powers = powers })) or {}) do
    if learner.given[name] == nil then
      axes[name] = axis.coarse and axis or { coarse = axis }
    end
  end
  return axes
end
