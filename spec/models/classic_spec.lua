local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local native = require "cleave.native"
local tables = require "cleave.tables"

local BIPOLAR, AND = { { 1, 1 }, { 1, -1 }, { -1, 1 }, { -1, -1 } }, { 1, -1, -1, -1 }

describe("cleave.neuron", function()
  local inputs = { { 0, 0 }, { 0, 1 }, { 1, 0 }, { 1, 1 } }

  it("makes logic gates, firing at the threshold itself", function()
    assert.same({ 0, 0, 0, 1 }, tables.map(inputs, cleave.neuron { weights = { 1, 1 }, threshold = 2 }))
    local nor = cleave.neuron { weights = { -1, -1 }, activation = "sign" }
    assert.same({ 1, -1, -1, -1 }, tables.map(inputs, nor))
  end)

  it("has a sigmoid form", function()
    local unit = cleave.neuron { weights = { 0.1, 0.3 }, threshold = 0.2, activation = "sigmoid" }
    assert.near(0.5124974, unit { 1, 0.5 }, 1e-7)
  end)

  it("refuses rows that do not fit", function()
    for message, row in pairs { ["has 2 weights"] = { 1 }, ["finite numbers"] = { 1, "x" }, ["a table"] = 1 } do
      helpers.raises(function()
        cleave.neuron { weights = { 1, 1 } }(row)
      end, message)
    end
  end)
end)

describe("cleave.hebb", function()
  it("sums y·x, which solves AND on ±1", function()
    local model = cleave.hebb():fit(BIPOLAR, AND)
    assert.same({ { 2, 2 }, -2 }, { model:weights() })
    assert.same(AND, model:predict(BIPOLAR))
    assert.near(2 / math.sqrt(8), model:distance { 1, 1 }, 1e-12)
  end)

  it("adds further rows on resume", function()
    local model = cleave.hebb({ rate = 0.5 }):fit(BIPOLAR, AND):fit({ { 4, 0 } }, { 1 }, { resume = true })
    assert.same({ { 3, 1 }, -0.5 }, { model:weights() })
  end)
end)

describe("cleave.adaline", function()
  it("reaches the least-squares weights", function()
    local model = cleave.adaline({ tolerance = 1e-14 }):fit(BIPOLAR, AND)
    helpers.near({ { 0.5, 0.5 }, -0.5 }, { model:weights() }, 1e-6)
    assert.is_true(model.report.converged)
    assert.near(0.125, model.report.objective, 1e-9)
  end)

  it("follows the delta rule row by row", function()
    local w, b = { 0, 0 }, 0
    for _ = 1, 3 do
      for i, x in ipairs(BIPOLAR) do
        local step = 0.1 * (AND[i] - w[1] * x[1] - w[2] * x[2] - b)
        w, b = { w[1] + step * x[1], w[2] + step * x[2] }, b + step
      end
    end
    local model = cleave.adaline({ batch = 1, rate = 0.1, epochs = 3 }):fit(BIPOLAR, AND)
    helpers.near({ w, b }, { model:weights() }, 1e-12)
    assert.is_false(model.report.converged)
  end)

  it("stops with a remedy when it diverges, which its own rate never does", function()
    local rows, labels = { { 1000 }, { 2000 }, { 3 } }, { "a", "b", "a" }
    helpers.raises(function()
      cleave.adaline({ rate = 1 }):fit(rows, labels)
    end, "diverged in epoch", "lower the rate")
    assert.is_true(cleave.adaline({ epochs = 50 }):fit(rows, labels).report.objective < 0.5)
  end)
end)

describe("cleave.knn", function()
  it("gives scikit-learn's score on diabetes", function()
    local data = cleave.datasets.diabetes()
    local rest = data:take(table.move(tables.range(442), 401, 442, 1, {}))
    assert.near(0.3075812844689413, cleave.knn():fit(data:head(400)):score(rest), 1e-12)
  end)

  it("finds what a plain search finds, across blocks and under a large offset", function()
    local random = native.random(3)
    local function cloud(count)
      return tables.map(tables.range(count), function()
        return { 1.7e9 + random:uniform(), random:uniform() }
      end)
    end
    local rows, queries = cloud(40), cloud(600)
    local expected = tables.map(queries, function(query)
      local best, least = nil, math.huge
      for i, row in ipairs(rows) do
        local distance = (row[1] - query[1]) ^ 2 + (row[2] - query[2]) ^ 2
        best, least = distance < least and i or best, math.min(least, distance)
      end
      return best
    end)
    assert.same(expected, cleave.knn({ k = 1 }):fit(rows, tables.range(40)):predict(queries))
  end)

  it("finds what a plain search finds beside an outlier, with a timestamp and among ties", function()
    local random = cleave.random(3)
    for _, spoil in ipairs {
      function(row, i)
        row[1] = i == 1 and 999999999 or row[1]
      end,
      function(row, i)
        row[3] = 1.7e9 + i % 3
      end,
      function(row)
        row[1], row[2], row[3] = 1e9 + row[1] * 4 // 1, row[2] * 4 // 1, 0
      end,
      function(row, i)
        row[2] = i % 50 == 0 and 1e200 or row[2]
      end,
    } do
      local rows, targets, expected = random:uniform(120, 3):totable(), {}, {}
      for i, row in ipairs(rows) do
        spoil(row, i)
        targets[i] = i + 0.5
      end
      for i, query in ipairs(rows) do
        local order, distances = tables.range(#rows), {}
        for j, row in ipairs(rows) do
          distances[j] = (row[1] - query[1]) ^ 2 + (row[2] - query[2]) ^ 2 + (row[3] - query[3]) ^ 2
        end
        table.sort(order, function(a, b)
          return distances[a] < distances[b] or distances[a] == distances[b] and a < b
        end)
        expected[i] = (targets[order[1]] + targets[order[2]]) / 2
      end
      local mostly_zeros = native.join_columns(cleave.matrix(rows), cleave.matrix(#rows, 40)):compress()
      for _, x in ipairs { cleave.matrix(rows), cleave.matrix(rows):compress(), mostly_zeros } do
        assert.same(expected, cleave.knn({ k = 2 }):fit(x, targets):predict(x))
      end
    end
  end)

  it("weighs votes, and gives a tie to the first class", function()
    local rows, labels = { { 0 }, { 1 }, { 2 } }, { "b", "a", "c" }
    assert.equal("a", cleave.knn({ k = 3 }):fit(rows, labels):predict { 0 })
    local model = cleave.knn({ k = 2 }):fit(cleave.dataset(rows, labels, { weights = { 3, 0, 1 } }))
    assert.same({ 0, 0.75, 0.25 }, model:probability { 1 })
  end)

  it("averages several outputs", function()
    local model = cleave.knn({ k = 2 }):fit({ { 0 }, { 1 }, { 9 } }, { { 1, 10 }, { 3, 20 }, { 9, 90 } })
    assert.same({ 2, 15 }, model:predict { 0 })
  end)
end)
