local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local loading = require "spec.support.loading"

local HEADER = [[
% a comment
@RELATION test
@attribute 'the size' REAL
@attribute colour{red, 'dark, blue'}
@attribute class { no , yes }
@data
]]

describe("an ARFF file", function()
  it("has dense rows with quotes, comments and missing values", function()
    local data = loading.text(HEADER .. "1.5, 'dark, blue', yes % why\n\n?,?,no\n")
    assert.same({ { 1.5, "dark, blue", "yes" }, { "?", "?", "no" } }, loading.rows(data))
    assert.same({ { "the size", "colour" }, "class", false }, { data.features, data.target, data.x.sparse })
  end)

  it("has sparse rows, where an omitted value is 0 or the first category", function()
    local data = loading.text(HEADER .. "{0 2}\n{}\n{1 ?}\n{2 yes, 0 1}\n")
    assert.same(
      { { 2, "red", "no" }, { 0, "red", "no" }, { 0, "?", "no" }, { 1, "red", "yes" } },
      loading.rows(data)
    )
    assert.is_true(data.x.sparse)
  end)

  it("has strings, dates and row weights", function()
    local header = '@relation r\n@attribute s string\n@attribute d date "yyyy"\n@attribute y integer\n@data\n'
    local data = loading.text(header .. [['it\'s',2020,1,{2.5}]] .. "\n'?',2021,2\n")
    assert.same({ { "it's", "?" }, { "2020", "2021" } }, data.schema.categories)
    assert.same({ { "text", "date" }, { 2.5, 1 } }, { data.schema.kinds, data.weights })
  end)

  it("may set values apart by blanks, and leave out the comma before a weight", function()
    local header =
      "@relation r\n@attribute a real\n@attribute b {x y z}\n@attribute c {}\n@attribute s string\n@data\n"
    local data = loading.text(header .. "1 y ? one {2}\nNaN,z ?,two words{3}\n{0 4 1 z}\n")
    assert.same(
      { { 1, "y", "?", "one" }, { "?", "z", "?", "two words" }, { 4, "z", "?", "?" } },
      loading.rows(data)
    )
    assert.same({ 2, 3, 1 }, data.weights)
  end)

  it("takes `target` and `drop`", function()
    assert.same({ { "no", 1 } }, loading.rows_of(HEADER .. "1,red,no\n", { target = "the size", drop = 2 }))
  end)

  it("refuses a fault by its line", function()
    for row, reason in pairs {
      ["1,pink,no"] = "pink",
      ["x,red,no"] = "not a number",
      ["1,red"] = "3 attributes",
      ["1,red,no,4"] = "3 attributes",
      ["1,'red,no"] = "quote",
      ["{3 1}"] = "0 to 2",
      ["{0 1, 0 2}"] = "twice",
      ["{0 1"] = "}",
      ["1,red,no,{-1}"] = "weight",
    } do
      loading.refuses(HEADER .. row .. "\n", nil, "line 7", reason)
    end
    loading.refuses("@relation r\n@attribute bag relational\n", nil, "line 2", "relational")
    loading.refuses("@relation r\n@attribute a real\n@attribute a real\n", nil, "line 3", "twice")
    loading.refuses("@relation r\n@attribute a real\n", nil, "@data")
  end)

  helpers.with_data(it, pending)("loads Weka's samples", function(folder)
    assert.equal(1000, #cleave.load(folder .. "/arff/credit-g.arff"))
    assert.same({ 0, "U", "W", "U", "class B" }, loading.rows(cleave.load(folder .. "/arff/sparse.arff"))[2])
  end)
end)
