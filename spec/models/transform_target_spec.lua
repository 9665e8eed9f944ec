local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local tables = require "cleave.tables"

local function rows_with(target)
  local x = tables.map(tables.range(20), function(i)
    return { i / 10, i % 3 }
  end)
  return cleave.dataset(x, tables.map(x, target))
end

local function growth(row)
  return 100 * math.exp(2 * row[1] + row[2])
end

local function two_outputs(row)
  return { 1000 + row[1], 1e-3 * row[2] }
end

describe("transform_target", function()
  it("predicts what a fit to the logarithm does, turned back", function()
    for how, offset in pairs { log = 0, log1p = 1 } do
      local logs = rows_with(function(row)
        return math.log(growth(row) + offset)
      end)
      local expected = tables.map(cleave.svr():fit(logs):predict(logs), function(value)
        return math.exp(value) - offset
      end)
      helpers.near(
        expected,
        cleave.transform_target(cleave.svr(), how):fit(rows_with(growth)):predict(logs),
        1e-9
      )
    end
  end)

  it("makes a fit independent of the target's offset and unit", function()
    local model, plain = cleave.transform_target(cleave.linear_svr(), "standardize"), rows_with(growth)
    local expected = model:fit(plain):predict(plain)
    for _, change in ipairs { { 1e6, 1 }, { 0.01, 1e-9 } } do
      local predicted = model
        :fit(rows_with(function(row)
          return change[1] + change[2] * growth(row)
        end))
        :predict(plain)
      for i, value in ipairs(predicted) do
        assert.near(expected[i], (value - change[1]) / change[2], 1e-2)
      end
    end
  end)

  it("regresses on whole numbers, on a constant, on several outputs and past gaps", function()
    local nearest = cleave.transform_target(cleave.knn { k = 1 }, "standardize")
    local notices = helpers.notices(function()
      nearest:fit({ { 0 }, { 1 }, { 2 }, { 3 } }, { 1, 2, 0 / 0, 4 })
    end)
    assert.equal("skipped 1 of 4 rows, which have no label", notices)
    assert.near(2, nearest:predict { 1.1 }, 1e-12)
    assert.equal("regression", nearest.task)
    assert.equal(5, nearest:fit({ { 0 }, { 1 } }, { 5, 5 }):predict { 7 })
    helpers.near({ 1000.1, 1e-3 }, nearest:fit(rows_with(two_outputs)):predict { 0.1, 1 }, 1e-9)
  end)

  it("keeps its scale when a fit is resumed", function()
    local data = rows_with(growth)
    local model =
      cleave.transform_target(cleave.mlp { hidden = { 4 }, epochs = 1, rate = 1e-12 }, "standardize")
    local before = model:fit(data):predict(data)
    helpers.near(before, model:fit(data:head(5), { resume = true, validation = data }):predict(data), 1e-3)
  end)

  it("saves and exports, inside a pipeline or around one", function()
    local network = cleave.mlp { hidden = { 4 }, epochs = 3 }
    for model, target in pairs {
      [cleave.pipeline { cleave.minmax(), cleave.transform_target(cleave.svr(), "log1p") }] = growth,
      [cleave.transform_target(cleave.pipeline { cleave.minmax(), network }, "standardize")] = two_outputs,
    } do
      local expected, path = model:fit(rows_with(target)):predict { 0.5, 1 }, helpers.temporary "model.lua"
      assert.same(expected, cleave.restore(model:dump()):predict { 0.5, 1 })
      model:export(path)
      helpers.near(expected, dofile(path).predict { 0.5, 1 }, 1e-5)
    end
    helpers.raises(function()
      cleave
        .transform_target(cleave.svr(), "log")
        :fit(rows_with(growth))
        :export(helpers.temporary "svr.model")
    end, "transform_target")
  end)

  it("scores a sweep's trials in the target's own unit", function()
    local model, data = cleave.transform_target(cleave.svr(), "log"), rows_with(growth)
    local best =
      cleave.sweep({ model = model, data = data, space = { C = { 1, 10 } }, metric = "mae", jobs = 1 }).best
    assert.near(
      cleave.cross_validate(model:with(best.params), data, { metric = "mae" }).mean,
      best.score,
      1e-6
    )
  end)

  it("refuses a classifier, text and what has no logarithm", function()
    for message, case in pairs {
      ["needs a regressor"] = { cleave.svm(), { 1, 2 } },
      ["numbers"] = { cleave.svr(), { "a", "b" } },
      ['above 0, but one is 0; "log1p"'] = { cleave.svr(), { 0, 2 } },
    } do
      helpers.raises(function()
        cleave.transform_target(case[1], "log"):fit({ { 0 }, { 1 } }, case[2])
      end, message)
    end
  end)
end)
