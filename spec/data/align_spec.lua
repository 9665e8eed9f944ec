local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local schema = require "cleave.data.schema"

local function load(name, content, options)
  return select(
    2,
    helpers.notices(function()
      return cleave.load(helpers.temporary(name, content), options)
    end)
  )
end

local function csv(content, options)
  return load("a.csv", content, options)
end

local function aligned(train, x, options)
  return schema.align(train.schema, x, options).x:totable()
end

local function refused(train, x, ...)
  helpers.raises(function()
    schema.align(train.schema, x)
  end, ...)
end

describe("matching by name", function()
  local train = cleave.dataset({ { 30, 70 } }, { "a" }, { features = { "age", "mass" } })

  it("returns data that already fits", function()
    assert.equal(train, (schema.align(train.schema, train)))
  end)

  it("ignores order, case and extra columns, and looks in the column taken as target", function()
    local test = schema.align(train.schema, csv "id,Mass,age\n7,80,41\n9,60,25\n")
    assert.same({ { 41, 80 }, { 25, 60 } }, test.x:totable())
    assert.is_nil(test.y)
  end)

  it("finds the labels wherever they stand", function()
    local test =
      schema.align(csv("age,mass,kind\n1,2,a\n3,5,b\n").schema, csv "Kind,mass,age\nb,8,4\na,6,2\n")
    assert.same({ { 4, 8 }, "b" }, { test:row(1) })
  end)

  it("ignores Unicode form, but prefers the exact name", function()
    local both = cleave.dataset({ { 1, 2, 3 } }, { features = { "a", "A", "caf\u{e9}" } })
    assert.same({ { 4, 5, 6 } }, aligned(both, { A = 5, a = 4, ["CAFE\u{301}"] = 6 }))
    refused(both, { A = 5, ["caf\u{e9}"] = 6 }, 'lacks the column "a"')
  end)

  it("ignores how words are joined", function()
    local bills = cleave.dataset({ { 1 } }, { features = { "bill_length" } })
    assert.same({ { 4 } }, aligned(bills, { ["Bill Length"] = 4 }))
  end)

  it("names what is missing", function()
    refused(train, csv "id,age\n7,41\n9,25\n", 'lacks the column "mass"')
    refused(train, { 1, 2, 3 }, "expected 2 features", '"age", "mass"', "got 3")
    refused(train, "text", "expected a dataset")
  end)

  it("tells one row from many", function()
    for x, single in pairs {
      [{ 1, 2 }] = true,
      [{ age = 1, mass = 2 }] = true,
      [{ { 1, 2 } }] = false,
      [{}] = false,
    } do
      assert.equal(single, select(2, schema.align(train.schema, x)))
    end
  end)

  it("goes by position without a header, with or without labels", function()
    assert.same({ { 1, 2 }, { 3, 4 } }, aligned(train, csv "1,2\n3,4\n"))
    assert.same({ { 1, 2 }, { 3, 4 } }, aligned(train, csv "1,2,a\n3,4,b\n"))
  end)

  it("reorders sparse columns", function()
    local test = cleave.dataset(
      { { [1] = 5, [3] = 7 }, { [2] = 1 } },
      { sparse = true, features = { "mass", "z", "age" } }
    )
    assert.same({ { 7, 5 }, { 0, 0 } }, aligned(train, test))
  end)
end)

describe("matching categories", function()
  local colours = cleave.dataset({ { "red" }, { "blue" }, { "green" } }, { "a", "b", "a" })

  it("goes by text, and reports one that is new", function()
    local notices, codes = helpers.notices(function()
      return aligned(colours, { { "red" }, { "pink" }, { "Blue" }, { "pink" } })
    end)
    assert.same({ { 3 }, { 0 }, { 1 }, { 0 } }, codes)
    assert.matches('column 1 has "pink", which training never saw', notices)
  end)

  it("holds when one file has only numbers, or nothing, in the column", function()
    local mixed = cleave.dataset { { "007" }, { "1.50" }, { "3+" }, { "TRUE" } }
    assert.same({ { 1 }, { 2 } }, aligned(mixed, { { 7 }, { 1.5 } }))
    assert.same({ { 4 } }, aligned(mixed, { true }))
    local code = aligned(mixed, { 0 / 0 })[1][1]
    assert.is_true(code ~= code)
  end)

  it("reads text as numbers where training had numbers, or says that it cannot", function()
    local numbers = cleave.dataset({ { 1 } }, { features = { "size" } })
    assert.same({ { 2.5 } }, aligned(numbers, { "2.5" }))
    refused(numbers, { "big" }, 'column "size" held numbers', '"big"')
  end)
end)

describe("matching LIBSVM features", function()
  local EXTRA = { extra_features = true }

  it("takes absent ones as 0, and keeps extra ones on request", function()
    local train, wide = load("a", "1 1:1 3:1\n-1 2:1\n"), load("b", "1 1:1 5:2\n")
    assert.same({ { 1, 0, 0 } }, aligned(train, load("b", "1 1:1\n")))
    assert.same({ { 1, 0, 0 } }, aligned(train, wide))
    assert.same({ { 1, 0, 0, 0, 2 } }, aligned(train, wide, EXTRA))
    assert.same({ { 0, 4, 0 } }, aligned(train, { [2] = 4 }))
    assert.same({ { 0, 4, 0 } }, aligned(train, { ["2"] = 4 }))
  end)

  it("gives an index one meaning whether or not a file uses index 0", function()
    local from_zero, from_one = load("a", "1 0:1 2:1\n-1 1:1\n"), load("b", "-1 1:1\n")
    assert.same({ from_zero.x:row(2) }, aligned(from_zero, from_one))
    assert.same({ { 0 }, { 1 } }, aligned(from_one, from_zero))
    assert.same({ { 0, 1, 1 }, { 1, 0, 0 } }, aligned(from_one, from_zero, EXTRA))
  end)
end)

describe("schema.check_numeric", function()
  it("names the column and cleave.prepare()", function()
    for cell, fault in pairs { [{ 0 / 0 }] = "NaN", [{ math.huge }] = "infinite", [{ "x" }] = "text" } do
      helpers.raises(function()
        schema.check_numeric(cleave.dataset({ { 1, cell[1], 3 } }, { features = { "a", "b", "c" } }))
      end, 'column "b"', fault, "cleave.prepare()")
    end
  end)
end)
