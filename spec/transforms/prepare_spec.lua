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
      'a date .*: "joined"',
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
end)
