--- Scaling columns and rows.
local dataset = require "cleave.data.dataset"
local errors = require "cleave.errors"
local native = require "cleave.native"
local plan = require "cleave.transforms.plan"
local schema = require "cleave.data.schema"
local statistics = require "cleave.data.statistics"
local transform = require "cleave.transforms"

local scale = {}

--- A spread this small beside the mean is rounding error, not signal.
local ROUNDING = 2 ^ -51

---@param summary cleave.ColumnSummary
---@return boolean
function scale.is_constant(summary)
  return summary.std <= ROUNDING * math.abs(summary.mean)
end

--- A plan that scales each column of numbers and leaves categories alone.
---@param data cleave.Dataset
---@param recipe_for fun(summary: cleave.ColumnSummary): table
---@return cleave.Plan
local function scale_numbers(data, recipe_for)
  local recipes = {}
  for j, summary in ipairs(statistics.summarize(data.x)) do
    recipes[j] = schema.categories(data.schema, j) and {} or recipe_for(summary)
    recipes[j].source = j
  end
  return plan.new(recipes, true)
end

scale.standardize = transform.family {
  name = "standardize",
  summary = "Gives each column of numbers mean 0 and standard deviation 1. A constant column is only centred.",
  example = "local iris = cleave.datasets.iris()\nprint(cleave.standardize():fit(iris):transform(iris))",
  fit = function(_, data)
    return scale_numbers(data, function(summary)
      return { centre = summary.mean, spread = scale.is_constant(summary) and 1 or summary.std }
    end)
  end,
  transform = plan.apply,
  transform_row = plan.apply_row,
  export = plan.export,
  open_categories = true,
}

--- The recipe that takes min..max to the options' low..high. As in LIBSVM's svm-scale, a constant
--- column gives 0 whatever it holds later; here the nearer end, if 0 is outside the range.
---@param range { min: number, max: number }
---@param options { low: number, high: number }
---@return table
function scale.range_recipe(range, options)
  local low, high = options.low, options.high
  if range.min == range.max then
    return { width = 0, offset = math.max(low, math.min(high, 0)) }
  end
  return { centre = range.min, spread = range.max - range.min, width = high - low, offset = low }
end

scale.minmax = transform.family {
  name = "minmax",
  summary = "Maps the range of each column of numbers to [low, high]. Later values may fall outside it.",
  options = {
    { name = "low", type = "number", default = -1, help = "What a column's least value becomes." },
    { name = "high", type = "number", default = 1, help = "What its greatest value becomes." },
  },
  example = "local iris = cleave.datasets.iris()\nprint(cleave.minmax { low = 0 }:fit(iris):transform(iris))",
  check = function(options)
    if options.low >= options.high then
      errors.raise("cleave.minmax: low (%s) must be below high (%s)", options.low, options.high)
    end
  end,
  fit = function(self, data)
    return scale_numbers(data, function(summary)
      return scale.range_recipe(summary, self.options)
    end)
  end,
  transform = plan.apply,
  transform_row = plan.apply_row,
  export = plan.export,
  open_categories = true,
}

scale.normalize = transform.family {
  name = "normalize",
  summary = "Scales each row to length 1. A row of zeros stays one.",
  options = {
    { name = "norm", choices = { "l2", "l1", "max" }, default = "l2", help = "How length is measured." },
  },
  example = "print(table.unpack(cleave.normalize():fit({ { 1, 1 } }):transform { 3, 4 }))",
  extra_features = true,
  fit = function(_, data)
    schema.check_numeric(data)
    return {}
  end,
  transform = function(self, data)
    schema.check_numeric(data)
    return dataset.derive(data, { x = native.normalize(data.x, self.options.norm), source = false })
  end,
  export = function(self, stages)
    stages:add "finite"
    stages:add("normalize", { norm = ({ max = 0, l1 = 1, l2 = 2 })[self.options.norm] })
  end,
}

return scale
