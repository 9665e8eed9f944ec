--- Two-sided paired tests for comparing models. A p-value is NaN where there are too few pairs.
local tables = require "cleave.tables"

local significance = {}

--- The chance that Student's t lies at least this far from 0, by the finite series in cos θ.
---@param t number
---@param degrees integer
---@return number
function significance.student(t, degrees)
  local angle, odd = math.atan(math.abs(t), math.sqrt(degrees)), degrees % 2
  local sum, term = 0, math.cos(angle) ^ odd
  for power = odd, degrees - 2, 2 do
    sum, term = sum + term, term * math.cos(angle) ^ 2 * (power + 1) / (power + 2)
  end
  local inside = math.sin(angle) * sum
  return math.max(0.0, 1 - (odd == 1 and (angle + inside) * 2 / math.pi or inside))
end

--- Nadeau and Bengio's corrected t-test. Folds share training rows, so their differences vary less than
--- independent ones would, and the plain test finds far too many effects.
---@param differences number[] One for each fold.
---@param test_share number A fold's test rows over its training rows.
---@return number
function significance.corrected_t(differences, test_share)
  local count, mean, squares = #differences, 0, 0
  for _, difference in ipairs(differences) do
    mean = mean + difference / count
  end
  for _, difference in ipairs(differences) do
    squares = squares + (difference - mean) ^ 2
  end
  if count < 2 then
    return 0 / 0
  end
  local t = mean == 0 and 0 or mean / math.sqrt((1 / count + test_share) * squares / (count - 1))
  return significance.student(t, count - 1)
end

--- Each value's rank, from 1 for the lowest. Equal values share the mean of theirs.
---@param values number[]
---@return number[]
function significance.ranks(values)
  return tables.map(values, function(value)
    local rank = 0.5
    for _, other in ipairs(values) do
      rank = rank + (other < value and 1 or other == value and 0.5 or 0)
    end
    return rank
  end)
end

--- Wilcoxon's signed-rank test, exact also with ties. Differences of 0 are left out.
---@param differences number[] One for each dataset.
---@return number
function significance.signed_rank(differences)
  local nonzero = {}
  for _, difference in ipairs(differences) do
    nonzero[#nonzero + 1] = difference ~= 0 and difference or nil
  end
  local chances, total, wins = { [0] = 1.0 }, 0, 0 -- of each sum of doubled ranks, if signs were random
  for i, rank in ipairs(significance.ranks(tables.map(nonzero, math.abs))) do
    local doubled = math.floor(2 * rank)
    total, wins = total + doubled, wins + (nonzero[i] > 0 and doubled or 0)
    for sum = total, 0, -1 do
      chances[sum] = ((chances[sum] or 0) + (chances[sum - doubled] or 0)) / 2
    end
  end
  local tail = 0
  for sum = 0, math.min(wins, total - wins) do
    tail = tail + chances[sum]
  end
  return math.min(1.0, 2 * tail)
end

--- Holm's adjustment, which bounds the chance of any false finding among the tests.
---@param p_values number[]
---@return number[]
function significance.holm(p_values)
  local order, adjusted, highest = {}, tables.merge(p_values), 0.0
  for i, p in ipairs(p_values) do
    order[#order + 1] = p == p and i or nil
  end
  table.sort(order, function(a, b)
    return p_values[a] < p_values[b]
  end)
  for place, i in ipairs(order) do
    highest = math.max(highest, math.min(1.0, (#order - place + 1) * p_values[i]))
    adjusted[i] = highest
  end
  return adjusted
end

return significance
