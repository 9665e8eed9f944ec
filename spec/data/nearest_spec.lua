local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local problems = require "spec.support.problems"
local tables = require "cleave.tables"

local function plain_search(rows, query, k)
  local order = tables.range(#rows)
  local distances = tables.map(rows, function(row)
    local sum = 0
    for j, value in ipairs(row) do
      sum = sum + (value - query[j]) * (value - query[j])
    end
    return sum
  end)
  table.sort(order, function(a, b)
    return distances[a] < distances[b] or distances[a] == distances[b] and a < b
  end)
  return table.move(order, 1, k, 1, {})
end

describe("matrix:nearest", function()
  it("ranks as a plain search does, for any storage, k and number of threads", function()
    local random = cleave.random(5)
    for _, density in ipairs { 1, 0.05 } do
      -- Tenths are inexact and often equally far apart, so the last bit decides many ranks.
      local function tenths(rows)
        return random:uniform(rows, 21):map(function(value)
          return random:uniform() < density and value * 3 // 1 / 10 or 0
        end)
      end
      local x, queries = tenths(103), tenths(37)
      for _, k in ipairs { 1, 6, 103 } do
        local expected = tables.map(queries:totable(), function(query)
          return plain_search(x:totable(), query, k)
        end)
        for threads, rows in ipairs { x, x:compress() } do
          problems.with_threads(threads, function()
            assert.same(expected, rows:nearest(queries, k))
            assert.same(expected, rows:nearest(queries:compress(), k))
            return true
          end)
        end
      end
    end
  end)

  it("puts rows with NaN or infinity last", function()
    local x = cleave.matrix { { 0 }, { 1e300 }, { 5 }, { 1 } }
    assert.same({ { 4, 3, 1, 2 } }, (x * x / x):nearest(cleave.matrix { { 0 } }, 4))
  end)

  it("refuses other columns, and more neighbours than rows", function()
    local x = cleave.matrix(3, 2)
    helpers.raises(function()
      x:nearest(cleave.matrix(1, 3), 1)
    end, "as many columns")
    helpers.raises(function()
      x:nearest(x, 4)
    end, "k")
  end)
end)
