--- Chooses the rows of a train and test split.
local errors = require "cleave.errors"
local native = require "cleave.native"
local tables = require "cleave.tables"

local split = {}

--- The rows of each class, in order of first appearance; or all the rows as one.
---@param data cleave.Dataset
---@return integer[][]
local function strata(data)
  if data.task ~= "classification" or not data.y or type(data.y[1]) == "table" then
    return { tables.range(#data) }
  end
  return tables.groups(data.y)
end

--- Shares out the test rows by largest remainder. A class gives up its last row only if it must.
---@param groups integer[][]
---@param wanted integer
---@param total integer
---@return integer[]
local function quotas(groups, wanted, total)
  local counts, claims, left = {}, {}, wanted
  for g, rows in ipairs(groups) do
    counts[g] = #rows * wanted // total
    claims[g] = #rows * wanted % total - (counts[g] + 1 == #rows and total or 0)
    left = left - counts[g]
  end
  local order = tables.range(#groups)
  table.sort(order, function(a, b)
    return claims[a] > claims[b] or (claims[a] == claims[b] and a < b)
  end)
  for rank = 1, left do
    counts[order[rank]] = counts[order[rank]] + 1
  end
  return counts
end

---@param test number
---@param total integer
---@return integer
local function test_count(test, total)
  if total < 2 then
    errors.raise("data:split needs at least 2 rows, and this data has %d", total)
  elseif test < 1 then
    return math.max(1, math.min(total - 1, math.floor(test * total + 0.5)))
  elseif test >= total or test % 1 ~= 0 then
    errors.raise("data:split: test must be a share below 1 or a count below %d, not %s", total, test)
  end
  return math.floor(test)
end

---@param data cleave.Dataset
---@param options { test: number, seed: integer }
---@return integer[] train
---@return integer[] test
function split.rows(data, options)
  local groups, random, held_out = strata(data), native.random(options.seed), {}
  for g, count in ipairs(quotas(groups, test_count(options.test, #data), #data)) do
    local rows = random:shuffle(groups[g])
    for k = 1, count do
      held_out[rows[k]] = true
    end
  end
  local train, test = {}, {}
  for i = 1, #data do
    table.insert(held_out[i] and test or train, i)
  end
  return train, test
end

return split
