--- Transforms that place a number by the quantiles of its column, so that outliers have little say.
local dataset = require "cleave.data.dataset"
local native = require "cleave.native"
local plan = require "cleave.transforms.plan"
local schema = require "cleave.data.schema"
local statistics = require "cleave.data.statistics"
local tables = require "cleave.tables"
local transform = require "cleave.transforms"

local quantiles = {}

--- Quantiles come from a sample, which needs this many rows for each one.
local ROWS_PER_QUANTILE, MIN_SAMPLE = 64, 1024
local MAX_BINS = 1000

--- Calls `visit` with each column's summary, and the counts of its sampled values, which ascend.
--- A column of 0 and 1 needs no sample.
---@param data cleave.Dataset
---@param size integer
---@param visit fun(j: integer, summary: cleave.ColumnSummary, values: number[], counts: table<number, integer>)
local function each_column(data, size, visit)
  schema.check_numeric(data)
  local sample = #data > size and data.x:take(tables.sorted_head(native.random(1):permutation(#data), size))
  for j, summary in ipairs(statistics.summarize(data.x)) do
    local counts, values =
      statistics.tally(statistics.is_indicator(summary) and {} or (sample or data.x):column(j))
    table.sort(values)
    visit(j, summary, values, counts)
  end
end

--- The values that cut a sample into `parts` of equal weight. One value may come several times.
---@param values number[] Ascending.
---@param counts table<number, integer>
---@param parts integer
---@param most? number The most that one value may weigh.
---@return number[]
local function cuts_of(values, counts, parts, most)
  local total, passed, cuts = 0, 0, {}
  for _, value in ipairs(values) do
    total = total + math.min(counts[value], most or math.huge)
  end
  for _, value in ipairs(values) do
    passed = passed + math.min(counts[value], most or math.huge)
    while #cuts < parts - 1 and passed * parts >= (#cuts + 1) * total do
      cuts[#cuts + 1] = value
    end
  end
  return cuts
end

--- The hooks of a family that applies its plan and then one function to every value.
---@param squash fun(x: cleave.Matrix): cleave.Matrix
---@param formula string The same function, for exported code.
---@return table
local function squashing(squash, formula)
  return {
    transform = function(self, data)
      schema.check_numeric(data)
      local placed = plan.apply(self, data)
      local x <close> = placed.x
      return dataset.derive(placed, { x = squash(x) })
    end,
    export = function(self, stages)
      stages:add "finite"
      plan.export(self, stages)
      stages:map(formula)
    end,
  }
end

--- Far beyond where the smooth clip is flat, and small enough to square.
local FAR = 1e9

quantiles.robust_scale = transform.family(tables.merge(
  squashing(function(x)
    local near <close> = x:clip(-FAR, FAR)
    return near / (1 + near * near / 9):sqrt()
  end, "fmax(-1e9, fmin(x, 1e9)) / sqrt(1 + fmin(x * x, 1e18) / 9)"),
  {
    name = "robust_scale",
    summary = "Subtracts each column's median, divides by its interquartile range, and bends the result "
      .. "smoothly into (-3, 3). A column of 0 and 1 is only bent.",
    example = "local iris = cleave.datasets.iris()\nprint(cleave.robust_scale():fit(iris):transform(iris))",
    fit = function(_, data)
      local recipes = {}
      each_column(data, MIN_SAMPLE, function(j, summary, values, counts)
        recipes[j] = { source = j }
        if not statistics.is_indicator(summary) then
          local low, median, high = table.unpack(cuts_of(values, counts, 4))
          local spread = high > low and high - low or (summary.max - summary.min) / 2
          recipes[j].centre, recipes[j].spread = median, spread > 0 and spread or 1
        end
      end)
      return plan.new(recipes, true)
    end,
  }
))

--- The ends of a column's bins, ascending. A value that fills many bins weighs as one.
---@param summary cleave.ColumnSummary
---@param values number[]
---@param counts table<number, integer>
---@param bins integer
---@return number[]
local function edges_of(summary, values, counts, bins)
  local rows, edges = 0, { summary.min }
  for _, count in pairs(counts) do
    rows = rows + count
  end
  local inner = #values <= bins + 1 and values or cuts_of(values, counts, bins, rows / bins)
  for _, value in ipairs(inner) do
    edges[#edges + 1] = value > edges[#edges] and value < summary.max and #edges < bins and value or nil
  end
  edges[#edges + 1] = summary.max > summary.min and summary.max or summary.min + math.abs(summary.min) + 1
  return edges
end

quantiles.piecewise = transform.family(tables.merge(
  squashing(function(x)
    return x:clip(0, 1)
  end, "fmax(0, fmin(x, 1))"),
  {
    name = "piecewise",
    summary = "Cuts each column's range at its quantiles, and gives a column for each bin that rises from 0 to 1 "
      .. "across it. A linear model then learns a curve for each column.",
    options = {
      {
        name = "bins",
        type = "integer",
        min = 1,
        max = MAX_BINS,
        default = 16,
        help = "The most for a column.",
      },
    },
    example = "local iris = cleave.datasets.iris()\nprint(cleave.piecewise { bins = 2 }:fit(iris):transform(iris))",
    fit = function(self, data)
      local recipes, bins = {}, self.options.bins
      each_column(data, math.max(MIN_SAMPLE, ROWS_PER_QUANTILE * bins), function(j, summary, values, counts)
        local edges = edges_of(summary, values, counts, bins)
        for k = 2, #edges do
          recipes[#recipes + 1] = { source = j, centre = edges[k - 1], spread = edges[k] - edges[k - 1] }
        end
      end)
      return plan.new(recipes, true)
    end,
  }
))

return quantiles
