local cleave = require "cleave"
local folds = require "cleave.evaluation.folds"
local helpers = require "spec.support.helpers"
local tables = require "cleave.tables"

local function numbered(count, options)
  return cleave.dataset(cleave.matrix(count, 1), tables.range(count), options)
end

local function cut(option, data, task, seed)
  return (select(2, folds.resolve(option, data, { seed = seed or 1, task = task or "regression" })))
end

local function tests_of(list)
  return tables.map(list, function(fold)
    return fold.test
  end)
end

-- Each row is tested once, and trained on in every other fold.
local function assert_partition(list, rows)
  local tested = {}
  for _, fold in ipairs(list) do
    table.move(fold.test, 1, #fold.test, #tested + 1, tested)
    local both = table.move(fold.test, 1, #fold.test, #fold.train + 1, fold.train)
    table.sort(both)
    assert.same(tables.range(rows), both)
  end
  table.sort(tested)
  assert.same(tables.range(rows), tested)
end

describe("folds", function()
  local iris = cleave.datasets.iris()

  it("by count give every fold the same share of each class", function()
    local list = cut(5, iris, "classification")
    assert_partition(list, 150)
    for _, fold in ipairs(list) do
      local labels = iris:take(fold.test):labels()
      assert.same({ { 10, 0, 0 }, { 0, 10, 0 }, { 0, 0, 10 } }, (cleave.metrics.confusion(labels, labels)))
    end
  end)

  it("follow the seed", function()
    assert.same(tests_of(cut(3, numbered(20), nil, 7)), tests_of(cut(3, numbered(20), nil, 7)))
    assert.not_same(tests_of(cut(3, numbered(20), nil, 7)), tests_of(cut(3, numbered(20), nil, 8)))
  end)

  it("by group keep groups whole and sizes even", function()
    local groups = { "a", "b", "a", "c", "a", false, "b", "a" }
    local list = cut(cleave.folds.group(2), numbered(8, { groups = groups }))
    assert.same({ { 1, 3, 5, 8 }, { 2, 4, 6, 7 } }, tests_of(list))
    assert_partition(list, 8)
  end)

  it("by time are scikit-learn's TimeSeriesSplit", function()
    assert.same({
      { train = { 1, 2, 3, 4 }, test = { 6, 7 } },
      { train = { 1, 2, 3, 4, 5, 6 }, test = { 8, 9 } },
      { train = { 1, 2, 3, 4, 5, 6, 7, 8 }, test = { 10, 11 } },
    }, cut(cleave.folds.time { folds = 3, gap = 1 }, numbered(11)))
  end)

  it("repeat with a new shuffle", function()
    local list = cut(cleave.folds.repeated { folds = 2, repeats = 2 }, numbered(20))
    assert_partition({ list[1], list[2] }, 20)
    assert_partition({ list[3], list[4] }, 20)
    assert.not_same(list[1].test, list[3].test)
  end)

  it("leave one out, in memory that follows the row count", function()
    local list = cut(cleave.folds.leave_one_out(), numbered(20000))
    assert.same({ 20000, { 7 }, 19999 }, { #list, list[7].test, #list[7].train })
  end)

  it("in a list keep the user's row numbers when unlabelled rows are skipped", function()
    helpers.notices(function()
      local data = cleave.dataset(cleave.matrix(4, 1), { 1.5, 0 / 0, 3.5, 4.5 })
      local labelled, list = folds.resolve({ { 2, 3 } }, data, { seed = 1, task = "regression" })
      assert.same({ 3.5 }, labelled:take(list[1].test):labels())
      assert.same({ 1.5, 4.5 }, labelled:take(list[1].train):labels())
    end)
  end)

  for message, option in pairs {
    ["5 folds need at least 5 labelled rows, and the data has 4"] = 5,
    ["need a group for each row"] = cleave.folds.group(),
    ["too few for 3 time folds"] = cleave.folds.time { folds = 3, gap = 1 },
    ["at most 4, not 5"] = { { 1 }, { 5 } },
    ["no labelled rows to train on"] = { { 1, 2, 3, 4 } },
    ["fold 2 leaves no labelled rows to test on"] = { { 1 }, {} },
    ["a list of lists"] = { 1, 2 },
  } do
    it("are refused with: " .. message, function()
      helpers.raises(function()
        cut(option, numbered(4))
      end, message)
    end)
  end
end)
