local cleave = require "cleave"
local helpers = require "spec.support.helpers"

local NAN = 0 / 0
local near = helpers.near

local function applied(step, train, test)
  return step:fit(train):transform(test or train).x
end

local function sparse(rows)
  return cleave.dataset(cleave.matrix(rows), { sparse = true })
end

describe("standardize", function()
  it("divides by the population's standard deviation, dense or sparse", function()
    local rows = { { 2 }, { 0 }, { 0 }, { 6 } }
    local expected = { { 0 }, { -2 / math.sqrt(6) }, { -2 / math.sqrt(6) }, { 4 / math.sqrt(6) } }
    near(expected, applied(cleave.standardize(), rows), 1e-15)
    near(expected, applied(cleave.standardize(), sparse(rows)), 1e-15)
  end)

  it("tells a constant column from a tiny, a huge or a distant one", function()
    local rows = {}
    for i = 1, 1000 do
      rows[i] = i % 2 == 1 and { 0.1, 1e-12, 1e-200, 1e300, 1700000000 }
        or { 0.1, 3e-12, 3e-200, 3e300, 1700000001 }
    end
    local result = applied(cleave.standardize(), rows)
    near({ { 0, -1, -1, -1, -1 }, { 0, 1, 1, 1, 1 } }, result:take { 1, 2 }, 1e-12)
    assert.equal(0, result:get(1, 1))
  end)

  it("passes gaps and categories on", function()
    local data = cleave.dataset { { 1, "a" }, { 3, "b" }, { NAN, "b" } }
    local result = cleave.standardize():fit(data):transform(data)
    assert.same({ 1, "b" }, (result:row(2)))
    assert.is_true(result:row(3)[1] ~= result:row(3)[1])
  end)
end)

describe("minmax", function()
  it("uses the training range, and gives a constant column 0 as svm-scale does", function()
    local train = { { 0, 5 }, { 1, 5 }, { 2, 5 } }
    assert.same({ { -1, 0 }, { 0, 0 }, { 1, 0 } }, applied(cleave.minmax(), train):totable())
    assert.same({ 500, 0 }, cleave.minmax({ low = 0 }):fit(train):transform { 1000, 7 })
  end)

  it("counts a sparse column's zeros, and turns it dense", function()
    local result = applied(cleave.minmax { low = 0 }, sparse { { 0 }, { 2 }, { 4 } })
    assert.same({ false, { 0, 0.5, 1 } }, { result.sparse, result:column(1) })
  end)
end)

describe("normalize", function()
  it("scales rows of any size by each norm", function()
    local rows = { { 3, -4 }, { 0, 0 }, { 3e200, 4e200 } }
    near({ { 0.6, -0.8 }, { 0, 0 }, { 0.6, 0.8 } }, applied(cleave.normalize(), sparse(rows)), 1e-15)
    near({ 3 / 7, -4 / 7 }, applied(cleave.normalize { norm = "l1" }, rows):row(1), 1e-15)
    near({ 0.75, -1 }, applied(cleave.normalize { norm = "max" }, rows):row(1), 1e-15)
    assert.is_true(applied(cleave.normalize(), sparse(rows)).sparse)
  end)
end)

describe("impute", function()
  it("fills by each strategy", function()
    local rows = { { 0 }, { 0 }, { 2 }, { 10 }, { NAN }, { math.huge } }
    for options, fill in pairs {
      [{}] = 3,
      [{ strategy = "median" }] = 1,
      [{ strategy = "most_frequent" }] = 0,
      [{ value = -1 }] = -1,
    } do
      assert.same({ 0, 0, 2, 10, fill, fill }, applied(cleave.impute(options), rows):column(1))
      local result = applied(cleave.impute(options), sparse(rows))
      assert.same({ true, fill }, { result.sparse, result:get(5, 1) })
    end
  end)

  it("fills a category with the commonest, and an empty column with 0", function()
    local notices, step = helpers.notices(function()
      return cleave.impute():fit { { "a", NAN }, { "b", NAN }, { "b", NAN } }
    end)
    assert.same({ "b", 0 }, step:transform { NAN, NAN })
    assert.matches("column 2", notices)
  end)
end)

describe("onehot", function()
  local data = cleave.dataset(
    { { "red", 5 }, { "blue", 6 }, { "red", 7 }, { "green", 8 } },
    { features = { "c", "n" } }
  )

  it("knows only the training rows' categories", function()
    local result = cleave.onehot():fit(data:head(3)):transform(data)
    assert.same({ "c=blue", "c=red", "n" }, result.features)
    assert.same({ { 0, 1, 5 }, { 1, 0, 6 }, { 0, 1, 7 }, { 0, 0, 8 } }, result.x:totable())
  end)

  it("keeps the most frequent on request", function()
    assert.same({ "c=red", "n" }, cleave.onehot({ max_categories = 1 }):fit(data):transform(data).features)
  end)
end)

describe("polynomial", function()
  it("gives the products by degree, then in dictionary order", function()
    local data = cleave.dataset({ { 2, 3 } }, { features = { "a", "b" } })
    local result = cleave.polynomial({ degree = 3 }):fit(data):transform(data)
    assert.same({ "a", "b", "a^2", "a*b", "b^2", "a^3", "a^2*b", "a*b^2", "b^3" }, result.features)
    assert.same({ 2, 3, 4, 6, 9, 8, 12, 18, 27 }, (result:row(1)))
  end)

  it("gives sparse rows the same columns", function()
    local rows = { { 0, 2, 0, 3, 5 }, { 7, 0, 0, 0, 11 }, { 0, 0, 0, 0, 0 } }
    local result = applied(cleave.polynomial { degree = 4 }, sparse(rows))
    assert.is_true(result.sparse)
    assert.same(applied(cleave.polynomial { degree = 4 }, rows):totable(), result:totable())
  end)
end)

describe("every transform", function()
  for _, name in ipairs { "standardize", "minmax", "normalize", "impute", "onehot", "polynomial", "prepare" } do
    it(name .. " keeps labels and weights, matches by name and survives saving", function()
      local data = cleave.dataset(
        { { 1, 5 }, { 3, 2 } },
        { "x", "y" },
        { features = { "a", "b" }, weights = { 1, 2 } }
      )
      local step = cleave[name]():fit(data)
      local result = step:transform(data)
      assert.same({ { "x", "y" }, { 1, 2 } }, { result:labels(), result.weights })
      assert.same(result.x:row(2), step:transform { b = 2, a = 3 })
      assert.same(result.x:totable(), step:transform(data:matrix()):totable())
      assert.same(result.x:totable(), cleave.restore(step:dump()):transform(data).x:totable())
      assert.matches("^" .. name, tostring(step))
      assert.is_false(step:with({}).fitted)
    end)
  end

  it("says what is wrong", function()
    local damaged = cleave.standardize():fit { { 1 } }
    require("cleave.estimator").instance(damaged).state.source:set(1, 1, 2)
    -- stylua: ignore
    for message, call in pairs {
      ["is not fitted"] = function() cleave.minmax():transform { 1 } end,
      ["has no rows"] = function() cleave.minmax():fit {} end,
      ["must be below high"] = function() cleave.minmax { low = 1 } end,
      ["did you mean 'degree'"] = function() cleave.polynomial { degre = 2 } end,
      ["too many products"] = function() cleave.polynomial { degree = 9 }:fit(cleave.matrix(1, 500)) end,
      ["column 2 has a missing value"] = function() cleave.normalize():fit { { 1, NAN } } end,
      ["not enough memory"] = function() cleave.minmax():fit(cleave.dataset({ { [2e9] = 1 } }, { sparse = true })) end,
      ["state is damaged"] = function() damaged:transform { 1 } end,
    } do
      helpers.raises(call, message, "transforms_spec.lua")
    end
  end)
end)
