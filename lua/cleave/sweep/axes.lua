--- Which options `cleave.tune` varies for each kind of model, and over what values.
local spaces = require "cleave.sweep.space"

--- `coarse` is tried first. If there is a `fine`, it gives the values to try around the best.
---@alias cleave.TuneAxis { coarse: any[], fine: (fun(best: any): any[])? }

--- The scale of the problem, from a sample of it.
---@class cleave.Scales
---@field target number The targets' spread for regression, else 1.
---@field gamma fun(): number The kernel's `gamma = "scale"`.

--- Powers of two, so that the fine grid meets the coarse one exactly. It reaches as far as the
--- coarse neighbours would, and so past the end of the coarse range if the best lay there.
---@param scale number Multiplies the values, after rounding to a power of two.
---@param from integer
---@param to integer
---@param step integer
---@return cleave.TuneAxis
local function powers(scale, from, to, step)
  local shift = math.floor(math.log(scale, 2) + 0.5)
  return {
    coarse = spaces.powers(2, shift + from, shift + to, step),
    fine = function(best)
      local exponent = math.floor(math.log(best, 2) + 0.5)
      return spaces.powers(2, exponent - 2, exponent + 2)
    end,
  }
end

---@param options table
---@param scales cleave.Scales
---@return table<string, cleave.TuneAxis>
local function kernel_machine(options, scales)
  local axes = {}
  if options.kernel == "rbf" then
    axes.gamma = powers(scales.gamma(), -6, 4, 2)
  end
  if options.C then
    axes.C = options.kernel == "rbf" and powers(scales.target, -3, 7, 2) or powers(scales.target, -7, 3, 2)
  end
  return axes
end

---@type table<string, fun(options: table, scales: cleave.Scales): table<string, cleave.TuneAxis>>
local AXES = { svm = kernel_machine }

function AXES.svr(options, scales)
  local axes = kernel_machine(options, scales)
  if not options.nu then
    axes.epsilon = { coarse = powers(scales.target, -3, -3, 1).coarse }
  end
  return axes
end

function AXES.linear_svm()
  return { C = powers(1, -10, 4, 2) }
end

function AXES.linear_svr()
  return { C = powers(1, -10, 6, 2) }
end

function AXES.mlp()
  return { rate = { coarse = { 0.001, 0.003, 0.01 } }, l2 = { coarse = { 1e-4, 0.01, 1 } } }
end

function AXES.bp()
  return {
    rate = { coarse = { 0.02, 0.1, 0.5 } },
    hidden = { coarse = { { 4 }, { 16 } } },
    epochs = { coarse = { 30, 300 } },
  }
end

function AXES.perceptron()
  return { average = { coarse = { false, true } }, epochs = { coarse = { 10, 100, 1000 } } }
end

function AXES.adaline()
  return { rate = powers(1, -14, -4, 2) }
end

function AXES.knn()
  return { k = { coarse = { 1, 3, 5, 7, 11, 15, 21, 31 } } }
end

--- The axes of a learner, less the options that the user has set.
---@param learner cleave.Model
---@param scales cleave.Scales
---@return table<string, cleave.TuneAxis>
return function(learner, scales)
  local axes_of = AXES[learner.family.name]
  local axes = axes_of and axes_of(learner.options, scales) or {}
  for name in pairs(learner.given) do
    axes[name] = nil
  end
  return axes
end
