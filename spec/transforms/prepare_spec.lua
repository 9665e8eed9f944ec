local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local tables = require "cleave.tables"

local NAN = 0 / 0
local with_data = helpers.with_data(it, pending)

local function prepared(data, options)
  local notices, step = helpers.notices(function()
    return cleave.prepare(options):fit(data)
  end)
  return step:transform(data), step, notices
end

local function customers()
  return cleave.dataset(tables.map(tables.range(100), function(i)
    return {
      customerId = 1000 + 7 * i,
      note = "call number " .. i,
      joined = ("2020-01-%02d"):format(i % 5 + 1),
      country = "NZ",
      blank = NAN,
      age = i % 10 == 0 and NAN or 20 + i % 7,
      member = i % 3 == 0,
      plan = i % 4 == 0 and NAN or i % 4 == 1 and "gold" or "basic",
      spend = i == 1 and 1e6 or i,
      flagged = i % 2 == 0 and "yes" or NAN,
    }
  end))
end

describe("prepare", function()
  it("drops what cannot be learned from, and says so", function()
    local result, step, notices = prepared(customers())
    assert.same(
      { "age", "flagged is missing", "member", "plan=basic", "plan=gold", "plan is missing", "spend" },
      result.features
    )
    for _, line in ipairs {
      'an ID: "customerId"',
      'a date: "joined"',
      'free text: "note"',
      'constant: "country"',
      'empty: "blank"',
    } do
      assert.matches("dropped as " .. line, notices)
      assert.matches("dropped as " .. line, tostring(step))
    end
  end)

  it("fills gaps, leaves 0 and 1 alone and tames a skewed column", function()
    local result = prepared(customers())
    local columns = result:describe()
    helpers.near({ 0, 0, 0 }, { columns.age.missing, columns.age.mean, result.x:get(10, 1) }, 1e-12)
    assert.same({ 0, 1 }, { columns.member.min, columns.member.max })
    helpers.near({ 0, 1 }, { columns.spend.mean, columns.spend.std }, 1e-12)
    local plain = cleave.standardize():fit(customers()):transform(customers()).x:column(10)
    assert.is_true(result.x:get(100, 7) - result.x:get(2, 7) > 10 * (plain[100] - plain[2]))
  end)

  it("does not need, or read, the columns that it dropped", function()
    local result, step = prepared(customers())
    local notices, row = helpers.notices(function()
      return step:transform {
        age = 22,
        flagged = "yes",
        member = false,
        plan = "basic",
        spend = 2,
        customerId = "new",
      }
    end)
    assert.same({ "", result.x:row(2) }, { notices, row })
  end)

  it("keeps a column on request", function()
    assert.equal("customerId", prepared(customers(), { keep = { "customerId" } }).features[2])
    helpers.raises(function()
      prepared(customers(), { keep = { "customer" } })
    end, 'did you mean "customerId"')
  end)

  it("says how to use what it dropped", function()
    local _, _, notices = prepared(customers())
    for _, remedy in ipairs { 'keep = { "customerId" }', 'dates = { "joined" }', 'text = { "note" }' } do
      assert.matches(remedy, notices, 1, true)
    end
  end)

  it("uses text and dates, and drops columns, on request", function()
    local by_name, step, notices =
      prepared(customers(), { text = { "note" }, dates = { "joined" }, drop = { "age" } })
    local position = tables.positions(by_name.features)
    assert.same({ true, nil, nil }, { by_name.x.sparse, position.age, position["joined:year"] })
    assert.not_matches("age", notices)
    local trend, word = by_name:describe()["joined:trend"], by_name.x:column(position["note:42"])
    helpers.near({ 0, 1, 0 }, { trend.mean, trend.std, word[41] }, 1e-9)
    assert.is_true(word[42] > 0.9)
    local all = prepared(customers(), { text = true, dates = true, drop = { "age" } })
    assert.same(by_name.x:totable(), all.x:totable())
    assert.same(by_name.x:totable(), cleave.restore(step:dump()):transform(customers()).x:totable())
    helpers.raises(function()
      prepared(customers(), { text = { "note" }, drop = { "note" } })
    end, "both drop and text")
  end)

  it("reads named dates that are numbers, and passes an order on", function()
    local function first(cells, options)
      return prepared(cleave.dataset { { cells[1] }, { cells[2] }, { cells[3] } }, options).x:row(1)
    end
    local expected = first({ "2024-01-02", "2024-03-04", "2025-05-06" }, { dates = true })
    assert.same(expected, first({ 20240102, 20240304, 20250506 }, { dates = { 1 } }))
    assert.same(expected, first({ "2/1/2024", "4/3/2024", "6/5/2025" }, { dates = true, order = "dmy" }))
    helpers.raises(function()
      first({ 1, 2, 3 }, { dates = { 1 } })
    end, "does not hold dates")
  end)

  it("uses text where next to nothing else is left", function()
    for _, phrases in ipairs {
      { "we win big ", "see you soon " },
      { "免费领取大奖", "明天一起吃饭" },
    } do
      local rows, labels = {}, {}
      for i = 1, 60 do
        labels[i] = i % 2 + 1
        rows[i] = { id = i, message = phrases[labels[i]] .. i, stray = ({ "x", "y" })[i] }
      end
      local data = cleave.dataset(rows, labels)
      local notices, model = helpers.notices(function()
        return cleave.pipeline({ cleave.prepare(), cleave.linear_svm() }):fit(data)
      end)
      assert.matches('nearly empty: "stray"', notices)
      assert.same({ 2, 1 }, model:predict { { message = phrases[2] }, { message = phrases[1] } })
      assert.same({ "stray=x", "stray=y", "stray is missing" }, prepared(data, { text = false }).features)
      helpers.raises(function()
        model:export(helpers.temporary "model.lua")
      end, "cannot export prepare", '"message"')
    end
  end)

  it("keeps no text that it does not need, and nor does onehot", function()
    local _, step = prepared(customers())
    assert.is_nil(step:dump():find "call number" or step:dump():find "2020%-01" or step:dump():find '"NZ"')
    local data =
      cleave.dataset { { "aardvark" }, { "bison" }, { "bison" }, { "civet" }, { "civet" }, { "dingo" } }
    for _, new in ipairs { cleave.prepare, cleave.onehot } do
      local _, saved = helpers.notices(function()
        return new({ max_categories = 2 }):fit(data:head(5)):dump()
      end)
      assert.is_nil(saved:find "aardvark" or saved:find "dingo")
      local notices, result = helpers.notices(function()
        return cleave.restore(saved):transform(data:take { 1, 2, 4 })
      end)
      assert.same({ "", { "x1=bison", "x1=civet" } }, { notices, result.features })
      assert.same({ { 0, 0 }, { 1, 0 }, { 0, 1 } }, result.x:totable())
    end
  end)

  it("caps the categories of a column", function()
    local result, _, notices =
      prepared(cleave.dataset { { "a" }, { "b" }, { "b" }, { "c" }, { "c" } }, { max_categories = 2 })
    assert.same({ "x1=b", "x1=c" }, result.features)
    assert.matches("rare categories left out", notices)
  end)

  it("scales pixels together", function()
    local digits = cleave.datasets.digits()
    local result, _, notices = prepared(digits)
    local before, after = digits:describe(), result:describe()
    assert.same({ 64, "" }, { #after, notices })
    assert.near(before[2].std / before[20].std, after[2].std / after[20].std, 1e-12)
  end)

  it("keeps sparse data sparse, whatever its highest index", function()
    local result = prepared(cleave.dataset({ { [5] = 2, [2e9] = -8 }, { [5] = 4 }, {} }, { sparse = true }))
    assert.same({ true, { "5", "2000000000" } }, { result.x.sparse, result.features })
    assert.same({ { 0.5, -1 }, { 1, 0 }, { 0, 0 } }, result.x:totable())
  end)

  it("refuses data that leaves nothing", function()
    helpers.raises(function()
      cleave.prepare():fit { { 1 }, { 1 } }
    end, "no column to learn from", "constant")
  end)

  with_data("keeps news20 sparse", function(folder)
    local data = cleave.load(folder .. "/libsvm/news20.t")
    local result = prepared(data)
    assert.is_true(result.x.sparse)
    assert.equal(#data.x:entries(1), #result.x:entries(1))
  end)

  with_data("takes Titanic to 0.80 with the default SVM", function(folder)
    local _, result = helpers.notices(function()
      local data = cleave.load(folder .. "/csv/titanic_train.csv", { target = "Survived" })
      return cleave.cross_validate(cleave.pipeline { cleave.prepare(), cleave.svm() }, data)
    end)
    assert.is_true(result.mean >= 0.80)
  end)

  it("scales the rows of wide sparse data to length 1, in an export too", function()
    local lines = {}
    for i = 1, 600 do
      lines[i] = ("%d 1:%d %d:3 %d:4"):format(i % 2, 1 + i % 2 * 4, 2 * i, 2 * i + 1)
    end
    local data = cleave.load(helpers.temporary("documents", table.concat(lines, "\n")))
    local model = cleave.pipeline({ cleave.prepare(), cleave.svm() }):fit(data)
    assert.near(600, (model:transform(data).x:dense() ^ 2):sum(), 1e-9)
    local path = helpers.temporary "documents.lua"
    model:export(path)
    local exported = dofile(path)
    assert.matches("normalize", helpers.read(path))
    for i = 1, 4 do
      assert.equal(model:predict((data:row(i))), exported.predict((data:row(i))))
    end
  end)

  it("takes one column's name in place of a list", function()
    local data = cleave.dataset {
      { x = 1, note = "good day", on = "2024-01-31" },
      { x = 2, note = "bad day", on = "2024-03-02" },
    }
    local function features(options)
      return cleave.prepare(options):fit(data):transform(data).features
    end
    assert.same(
      features { drop = { "x" }, text = { "note" }, dates = { "on" } },
      features { drop = "x", text = "note", dates = "on" }
    )
    assert.same(features { keep = { "on" }, drop = { "note" } }, features { keep = "on", drop = "note" })
  end)
end)
