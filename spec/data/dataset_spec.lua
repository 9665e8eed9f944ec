local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local tables = require "cleave.tables"

local NAN = 0 / 0

local function fruit()
  return cleave.dataset(
    { { 1.5, "red" }, { NAN, "green" }, { 3, NAN }, { 4.5, "red" } },
    { "apple", "pear", "pear", "apple" },
    { features = { "size", "colour" }, weights = { 1, 2, 3, 4 }, groups = { "a", "a", "b", "b" } }
  )
end

local function numbered(labels, options)
  return cleave.dataset(cleave.matrix(tables.range(#labels)):t(), labels, options)
end

describe("cleave.dataset", function()
  it("keeps numbers, categories, gaps and labels", function()
    local data = fruit()
    assert.same({ 4, { "size", "colour" }, "classification" }, { #data, data.features, data.task })
    assert.same({ { 1.5, "red" }, "apple" }, { data:row(1) })
    assert.is_true(data:row(2)[1] ~= data:row(2)[1] and data:row(3)[2] ~= data:row(3)[2])
    assert.same({ 1.5, 2 }, data:matrix():row(1))
  end)

  it("takes keyed rows, sparse rows and iterators", function()
    local keyed = cleave.dataset({ { b = 1, a = "x" }, { b = true, a = 2.5 } }, { true, false })
    assert.same({ { "a", "b" }, { "2.5", 1 }, false }, { keyed.features, keyed:row(2) })
    local sparse = cleave.dataset({ { [3] = 2 }, {} }, { 1, 2 }, { sparse = true })
    assert.same(
      { true, { "1", "2", "3" }, { 0, 0, 2 } },
      { sparse.x.sparse, sparse.features, (sparse:row(1)) }
    )
    local reused = {}
    local generated = cleave.dataset(coroutine.wrap(function()
      for i = 1, 3 do
        reused[1] = i
        coroutine.yield(reused, i / 2)
      end
    end))
    assert.same({ { 1, 2, 3 }, { 0.5, 1, 1.5 } }, { generated.x:column(1), generated:labels() })
  end)

  it("tells classes from measurements", function()
    assert.equal("classification", numbered(tables.range(30)).task)
    assert.equal("regression", numbered(tables.range(31)).task)
    assert.equal("regression", numbered({ 1, 2.5 }).task)
    assert.equal("regression", numbered({ { 0, 1 }, { 1, 0 } }).task)
    assert.equal("regression", numbered({ 1, 2 }, { task = "regression" }).task)
    assert.equal("integer", math.type(numbered({ 1.0, NAN }):labels()[1]))
  end)

  it("is not changed through what went in or came out", function()
    local x, y = cleave.matrix { { 1 }, { 2 } }, { 1, 2 }
    local data = cleave.dataset(x, y)
    y[1], data:labels()[1] = 9, 9
    x:set(1, 1, 9):close()
    data:matrix():set(1, 1, 9)
    assert.same({ { 1 }, 1 }, { data:row(1) })
  end)

  it("takes, filters and extends rows", function()
    local taken = fruit():take { 4, 2 }
    assert.same(
      { { "apple", "pear" }, { 4, 2 }, { "b", "a" } },
      { taken:labels(), taken.weights, taken.groups }
    )
    assert.same({ 2, 4 }, { #fruit():head(2), #fruit():head(99) })
    local data = fruit()
      :filter(function(row, label)
        return row.colour == "red" and label == "apple"
      end)
      :add("kind", function(row)
        return row[1] > 2 and "big" or "small"
      end)
    assert.same({ 2, "kind", { 4.5, "red", "big" } }, { #data, data.features[3], (data:row(2)) })
  end)

  it("splits each class in proportion, by the seed alone", function()
    local labels = tables.map(tables.range(101), function(i)
      return i <= 80 and "common" or i <= 100 and "rare" or "alone"
    end)
    local data = numbered(labels)
    local train, test = data:split { test = 0.25, seed = 3 }
    assert.same({ common = 20, rare = 5 }, test:describe().target.counts)
    assert.equal(101 * 102 / 2, train.x:sum() + test.x:sum())
    assert.same(train.x:column(1), data:split({ seed = 3 }).x:column(1))
    assert.are_not.same(train.x:column(1), data:split({ seed = 4 }).x:column(1))
    assert.equal(91, #data:split { test = 10 })
    assert.equal(1, #numbered({ "a", "b" }):split { test = 0.01 })
  end)

  it("describes and prints itself", function()
    local description = fruit():describe()
    local size, colour = description.size, description[2]
    helpers.near(
      { 1, 3, math.sqrt(1.5), 1.5, 4.5 },
      { size.missing, size.mean, size.std, size.min, size.max },
      1e-15
    )
    assert.same({ 1, 2, "red" }, { colour.missing, colour.distinct, colour.top })
    assert.matches("colour +category +1 +2 +red", tostring(description))
    assert.equal(
      [[
dataset: 1 row, 2 features, 1 class: apple (1)
    size      colour     label
<number>  <category>  <target>
     1.5         red     apple]],
      tostring(fruit():head(1))
    )
    assert.is_true(#tostring(cleave.dataset({ { [2e9] = 1 } }, nil, { sparse = true })) < 500)
  end)

  it("says what is wrong", function()
    -- stylua: ignore
    for message, call in pairs {
      ["row 2 has 1 values, but row 1 has 2"] = function() cleave.dataset { { 1, 2 }, { 3 } } end,
      ["row 1 must be a table"] = function() cleave.dataset { 1, 2 } end,
      ["row 1 has gaps"] = function() cleave.dataset { { [2] = 1 } } end,
      ["row 1, column 1 must be"] = function() cleave.dataset { { {} } } end,
      ["2 rows but 1 labels"] = function() cleave.dataset({ { 1 }, { 2 } }, { 1 }) end,
      ["1 rows but 2 weights"] = function() cleave.dataset({ { 1 } }, { 1 }, { weights = { 1, 1 } }) end,
      ["finite numbers of at least 0"] = function() cleave.dataset({ { 1 } }, { 1 }, { weights = { -1 } }) end,
      ["1 columns but 2 features"] = function() cleave.dataset({ { 1 } }, { features = { "a", "b" } }) end,
      ['did you mean "size"'] = function() fruit():filter(function(row) return row.sise end) end,
      ["already a column"] = function() fruit():add("size", print) end,
      ["from 1 to 4"] = function() fruit():take { 5 } end,
      ["a count below 4"] = function() fruit():split { test = 4 } end,
      ["cannot be changed"] = function() fruit().task = "regression" end,
      ["call methods with ':'"] = function() fruit().head() end,
    } do
      helpers.raises(call, message, "dataset_spec.lua")
    end
  end)
end)
