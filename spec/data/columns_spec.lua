local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local loading = require "spec.support.loading"

local rows = loading.rows

local function people()
  return cleave
    .dataset(
      { { 30, "red", 1 }, { 0 / 0, "blue", 2 }, { 50, "red", 0 } },
      { "a", "b", "a" },
      { features = { "age", "colour", "w" }, weights = { 1, 2, 3 }, groups = { "g", "h", "g" } }
    )
    :rename { label = "y" }
end

local function wide()
  return (loading.text "1 16777216:1\n-1 1:2\n")
end

describe("the columns of a dataset", function()
  it("come as lists, by name or position", function()
    local data = people()
    assert.same({ "red", "blue", "red" }, data:column "colour")
    assert.same({ 1, 2, 0 }, data:column(3))
    assert.same({ "a", "b", "a" }, data:column "y")
    helpers.raises(function()
      data:column "color"
    end, 'no column is named "color"; did you mean "colour"?')
  end)

  it("are selected, dropped and renamed, with labels, weights and groups in tow", function()
    local data = people():select { "colour", "age" }
    assert.same({ { "red", 30, "a" }, { "blue", "?", "b" }, { "red", 50, "a" } }, rows(data))
    assert.same({ { 1, 2, 3 }, { "g", "h", "g" } }, { data.weights, data.groups })
    assert.same({ "blue", 2, "b" }, rows(people():drop "age")[2])
    assert.is_nil(people():drop({ "y" }):labels())
    assert.same({ "w", "colour", "age" }, people():rename({ age = "w", w = "age" }).features)
    helpers.raises(function()
      people():rename { age = "y" }
    end, 'two columns would be named "y"')
    helpers.raises(function()
      people():select { "age", 1 }
    end, "listed twice")
    helpers.raises(function()
      people():drop("age", "w")
    end, "takes a list of columns")
  end)

  it("are replaced in place or added, and the original stays", function()
    local data = people()
    local changed = data:set("colour", { 1, 2, 3 }):set("age", function(row)
      return row.age > 40 and "old" or nil
    end)
    assert.same({ { "?", 1, 1, "a" }, { "?", 2, 2, "b" }, { "old", 3, 0, "a" } }, rows(changed))
    assert.same({ 1, 0, 1 }, data:set("new", { true, false, true }):column "new")
    assert.same({ 1, 2, 3 }, data:set("y", { 1, 2, 3 }):labels())
    assert.same({ "b" }, cleave.dataset({ { 1 } }, { "a" }):set("label", { "b" }):labels())
    assert.same(rows(people()), rows(data))
    helpers.raises(function()
      data:set("age", { 1, 2 })
    end, "3 rows but 2 values")
  end)

  it("give the same results on sparse and dense data", function()
    local x = cleave.matrix { { 0, 1, 0 }, { 2, 0, 3 }, { 0, 0, 0 } }
    local function edit(data)
      local changed = data:set("x2", { 5, 0, 6 }):set("t", { "p", "q", "p" }):drop "x1"
      return cleave.concat({ changed, changed:select { "t", "x3", "x2" } }):with { target = "x3" }
    end
    local sparse = edit(cleave.dataset(x, { 1, 2, 3 }, { sparse = true }))
    assert.is_true(sparse.x.sparse)
    assert.same(rows(edit(cleave.dataset(x, { 1, 2, 3 }))), rows(sparse))
    assert.same({ 0, "q", 2, 3 }, rows(sparse)[5])
  end)

  it("are counted, the commonest first", function()
    assert.same({ { "red", 2 }, { "blue", 1 } }, rows(people():counts "colour"))
    assert.same({ { 30, 1 }, { 50, 1 }, { "?", 1 } }, rows(people():counts "age"))
    assert.same({ "y", "count" }, people():counts().features)
  end)

  it("take roles by name", function()
    local data = people():with { target = "colour", weights = "w", groups = false }
    assert.same({ "age", "y" }, data.features)
    assert.same({ { 30, "a", "red" }, "colour", { 1, 2, 0 } }, { rows(data)[1], data.target, data.weights })
    assert.is_nil(data.groups)
    assert.equal("regression", people():with({ target = "w", task = "regression" }).task)
    assert.same({ "age", "colour", "w", "y" }, people():with({ target = false }).features)
    helpers.raises(function()
      people():with { weights = "age" }
    end, 'row 2 of column "age" has NaN')
    helpers.raises(function()
      people():with { task = "regression" }
    end, "regression needs numbers")
  end)

  it("code categories in sorted order in the matrix", function()
    local data = loading.text "sex,y\nmale,1\nfemale,2\nmale,1\n"
    assert.same({ 2, 1, 2 }, data:matrix():column(1))
    assert.same({ "male", "female", "male" }, data:column "sex")
  end)

  it("cost what the non-zeros cost, however many there are", function()
    collectgarbage()
    local before = collectgarbage "count"
    local data = wide():add("sum", function(row)
      return row[1] + row["16777216"] + row[5] + #row
    end)
    local kept = data:filter(function(row)
      return row.sum > 16777217
    end)
    assert.same({ -1 }, kept:labels())
    assert.same({ 16777217, 16777218 }, data:drop("1"):column "sum")
    assert.same({ { 1, 0, 1 }, { 0, 2, -1 } }, rows(data:select { "16777216", "1" }))
    assert.is_true(collectgarbage "count" - before < 10000)
  end)

  it("match an added column by name after numbered ones of any count", function()
    local function marked(data)
      return data:add("mark", function(_, label)
        return label * 10
      end)
    end
    local model =
      cleave.restore(cleave.knn({ k = 1 }):fit(marked(loading.text "1 200000:1\n-1 1:1\n")):dump())
    assert.same({ -1, 1 }, model:predict(marked(loading.text "-1 150000:1\n1 1:1\n")))
  end)
end)

describe("data:relabel", function()
  it("takes a list, a table of old to new, or a function", function()
    assert.same({ 1, 2, 3 }, people():relabel({ 1, 2, 3 }):labels())
    assert.same({ false, "b", false }, people():relabel({ a = false }):labels())
    assert.same({ "A", "B", "A" }, people():relabel(string.upper):labels())
    local numbered = people():relabel { 2, 1, 2 }
    assert.same({ "two", "one", "two" }, numbered:relabel({ "one", "two" }):labels())
    assert.equal("regression", numbered:relabel(math.exp).task)
    helpers.raises(function()
      people():relabel { "p", "q" }
    end, "3 rows but 2 labels")
  end)

  it("leaves missing labels missing, and mentions a label that no row has", function()
    local data = people():relabel { "a", 0 / 0, "b" }
    assert.equal("?", rows(data:relabel(string.upper))[2][4])
    assert.matches('no row has the label "c"', (helpers.notices(function()
      data:relabel { c = 1 }
    end)))
  end)
end)

describe("cleave.concat", function()
  it("matches columns by name and categories by text", function()
    local a, b = loading.text "n,c,y\n1,red,p\n2,blue,q\n", loading.text "c,y,n\n7,q,3\n8,r,4\n"
    assert.same(
      { { 1, "red", "p" }, { 2, "blue", "q" }, { 3, "7", "q" }, { 4, "8", "r" } },
      rows(cleave.concat { a, b })
    )
    assert.same({ 1, 2, 3, 1, 2, 3 }, cleave.concat({ people(), people() }).weights)
  end)

  it("leaves gaps, with a notice, where a dataset lacks a column", function()
    local notices, data = helpers.notices(function()
      return cleave.concat { people(), people():drop { "colour", "y" } }
    end)
    assert.matches('dataset 2 lacks "colour"', notices)
    assert.same({ 30, "?", 1, "?" }, rows(data)[4])
  end)

  it("matches LIBSVM features by index, and refuses what cannot be matched", function()
    local data = cleave.concat { (loading.text "1 2:5\n"), (loading.text "2 0:1 3:6\n") }
    assert.same({ { 0, 0, 5, 0, 1 }, { 1, 0, 0, 6, 2 } }, rows(data))
    helpers.raises(function()
      cleave.concat { cleave.dataset { { 1 } }, cleave.dataset { { 1, 2 } } }
    end, "dataset 2 has 2 features but dataset 1 has 1")
    helpers.raises(function()
      cleave.concat { people(), cleave.dataset { { other = 1 } } }
    end, "shares no column name")
  end)
end)

describe("lists that start at index 0", function()
  it("are refused wherever rows, values or labels come in", function()
    local X, model = { [0] = { 0 }, { 1 }, { 2 } }, cleave.knn({ k = 1 }):fit({ { 1 }, { 2 } }, { 1, 2 })
    for _, call in ipairs {
      { cleave.dataset, X },
      { cleave.matrix, X },
      { cleave.dataset, X, nil, { sparse = true } },
      { cleave.dataset, { [0] = { a = 1 }, { a = 2 } } },
      { cleave.dataset, { { [0] = 1, 2 } } },
      { cleave.dataset, { { 1 } }, { [0] = 1, 2 } },
      { cleave.dataset, { { 1 } }, { 1 }, { weights = { [0] = 1, 2 } } },
      { model.fit, model, X, { 1, 2 } },
      { model.predict, model, X },
    } do
      helpers.raises(function()
        call[1](table.unpack(call, 2, 4))
      end, "indices start at 1")
    end
  end)
end)
