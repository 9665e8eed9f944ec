--- Measures and counts of a dataset's columns.
local errors = require "cleave.errors"
local native = require "cleave.native"

local statistics = {}

--- What Lua spends on one column's summary, and on what its caller makes of that.
local BYTES_PER_COLUMN = 1024

---@param x cleave.Matrix
---@return cleave.ColumnSummary[]
function statistics.summarize(x)
  if x.cols > native.memory_limit() // BYTES_PER_COLUMN then
    errors.raise(
      "not enough memory to measure each of %d columns; cleave.prepare() skips unused ones",
      x.cols
    )
  end
  return native.summarize(x)
end

--- Whether a column holds nothing but 0 and 1.
---@param summary cleave.ColumnSummary
---@return boolean
function statistics.is_indicator(summary)
  return summary.whole and summary.min >= 0 and summary.max <= 1
end

--- How often each value occurs, leaving out NaN.
---@generic T
---@param values T[]
---@return table<T, integer> counts
---@return T[] distinct In order of first appearance.
function statistics.tally(values)
  local counts, distinct = {}, {}
  for i = 1, #values do
    local value = values[i]
    if counts[value] then
      counts[value] = counts[value] + 1
    elseif value == value then
      counts[value], distinct[#distinct + 1] = 1, value
    end
  end
  return counts, distinct
end

--- The value that occurs most; of several, the first listed.
---@generic T
---@param counts table<T, integer>
---@param distinct T[]
---@return T?
function statistics.mode(counts, distinct)
  local best = distinct[1]
  for _, value in ipairs(distinct) do
    if counts[value] > counts[best] then
      best = value
    end
  end
  return best
end

--- The codes that occur in a column of categories, ascending, and how often.
---@param data cleave.Dataset
---@param j integer
---@return table<integer, integer> counts
---@return integer[] codes
function statistics.categories(data, j)
  local counts, codes = {}, {}
  for code, uses in ipairs(native.count_codes(data.x, j, #data.schema.categories[j])) do
    if uses > 0 then
      counts[code], codes[#codes + 1] = uses, code
    end
  end
  return counts, codes
end

return statistics
