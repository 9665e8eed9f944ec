--- Filling in missing values.
local errors = require "cleave.errors"
local plan = require "cleave.transforms.plan"
local schema = require "cleave.data.schema"
local statistics = require "cleave.data.statistics"
local transform = require "cleave.transforms"

--- A column's finite values, ascending and without repeats, and how often each occurs.
---@param transposed cleave.Matrix
---@param j integer
---@return table<number, integer> counts
---@return number[] sorted
local function histogram(transposed, j)
  local _, values = transposed:entries(j)
  local counts, distinct = statistics.tally(values)
  local sorted = {}
  for _, value in ipairs(distinct) do
    sorted[#sorted + 1] = math.abs(value) < math.huge and value or nil
  end
  if #values < transposed.cols then
    counts[0], sorted[#sorted + 1] = transposed.cols - #values, 0
  end
  table.sort(sorted)
  return counts, sorted
end

---@param counts table<number, integer>
---@param sorted number[]
---@return number
local function median(counts, sorted)
  local total, passed = 0, 0
  for _, value in ipairs(sorted) do
    total = total + counts[value]
  end
  for k, value in ipairs(sorted) do
    passed = passed + counts[value]
    if 2 * passed >= total then
      return 2 * passed > total and value or value / 2 + sorted[k + 1] / 2
    end
  end
  return 0
end

local FROM_HISTOGRAM = { median = median, most_frequent = statistics.mode }

---@param self cleave.Transform
---@param data cleave.Dataset
---@return cleave.Plan
local function fit(self, data)
  local value = self.options.value
  local choose = not value and FROM_HISTOGRAM[self.options.strategy]
  local transposed, recipes, empty = choose and data.x:t(), {}, {}
  for j, summary in ipairs(statistics.summarize(data.x)) do
    local fill
    if schema.categories(data.schema, j) then
      fill = statistics.mode(statistics.categories(data, j))
    elseif summary.missing == #data and not value then
      empty[#empty + 1] = j
    else
      fill = value or choose and choose(histogram(transposed --[[@as cleave.Matrix]], j)) or summary.mean
    end
    recipes[j] = { source = j, fill = fill or 0 }
  end
  if #empty > 0 then
    errors.notice("impute fills with 0 where it saw no value at all: %s", schema.show_all(data.schema, empty))
  end
  return plan.new(recipes)
end

return {
  impute = transform.family {
    name = "impute",
    summary = "Fills in missing and infinite values. A column of categories gets its most frequent one.",
    options = {
      {
        name = "strategy",
        choices = { "mean", "median", "most_frequent" },
        default = "mean",
        help = "What a column of numbers is filled with.",
      },
      { name = "value", type = "number", help = "Fill columns of numbers with this instead." },
    },
    example = "print(cleave.impute():fit({ { 1 }, { 3 }, { 0 / 0 } }):transform({ 0 / 0 })[1])",
    fit = fit,
    transform = plan.apply,
    transform_row = plan.apply_row,
    keeps_codes = true,
    export = plan.export,
    open_categories = true,
  },
}
