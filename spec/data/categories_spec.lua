-- Which texts a fitted estimator keeps, and which it is given.
local cleave = require "cleave"
local helpers = require "spec.support.helpers"

-- Only the last row has the colour "heliotrope".
local function customers()
  local rows, labels = {}, {}
  for i = 1, 60 do
    local colour = i == 60 and "heliotrope" or i == 1 and "vermilion" or i % 2 == 0 and "red" or "blue"
    rows[i], labels[i] = { email = ("person%d@example.org"):format(i), colour = colour, age = i % 7 }, i % 2
  end
  return cleave.dataset(rows, labels)
end

local function quietly_fitted(steps, data)
  return select(
    2,
    helpers.notices(function()
      return cleave.pipeline(steps):fit(data)
    end)
  )
end

describe("a saved model", function()
  local data = customers()

  it("has nothing of a dropped column but its name, nor of held-out rows", function()
    for _, steps in ipairs {
      { cleave.prepare(), cleave.svm() },
      { cleave.standardize(), cleave.prepare(), cleave.svm() },
    } do
      local model = quietly_fitted(steps, data:head(59))
      local dump = model:dump()
      assert.same({ nil, nil }, { dump:match "example", dump:match "heliotrope" })
      assert.same({ "email", "vermilion" }, { dump:match "email", dump:match "vermilion" })
      assert.same(model:predict(data:head(59)), cleave.restore(dump):predict(data:head(59)))
    end
  end)

  it("has no category that it leaves out as rare, and gives no notice of one", function()
    local model = quietly_fitted({ cleave.prepare { max_categories = 2 }, cleave.svm() }, data)
    assert.is_nil(model:dump():match "vermilion")
    local notices, score = helpers.notices(function()
      return model:score(data)
    end)
    assert.same({ "", true }, { notices, score > 0.95 })
  end)

  it("remembers how its file was read", function()
    local dialect = { separator = ";", quote = true }
    local layout = require("cleave.tables").merge(data.schema, { dialect = dialect })
    local read = require("cleave.data.dataset").derive(data, { schema = layout })
    local model = quietly_fitted({ cleave.prepare(), cleave.svm() }, read:head(59))
    assert.same(dialect, cleave.restore(model:dump()).schema.dialect)
  end)
end)

describe("a defined transform", function()
  local length = cleave.define {
    name = "spec_length",
    raw = true,
    transform = function(_, data)
      local rows = {}
      for i = 1, #data do
        rows[i] = { #data:row(i)[1] }
      end
      return rows
    end,
  }

  it("gets texts that training never saw", function()
    assert.same({ 5 }, length():fit({ { "a" }, { "bbb" } }):transform { "hello" })
    local model = cleave.pipeline { length(), cleave.knn { k = 1 } }
    model = cleave.restore(model:fit({ { "a" }, { "bbbbbb" } }, { "short", "long" }):dump())
    local unseen = cleave.dataset({ { "xy" }, { "sevenfold" }, { "a" } }, { "short", "long", "short" })
    assert.same({ unseen:labels(), 1 }, { model:predict(unseen), model:score(unseen) })
  end)
end)

describe("a fold", function()
  it("gives a model what new data would", function()
    local seen = {}
    local spy = cleave.define {
      name = "spec_text_spy",
      raw = true,
      task = "regression",
      fit = function(_, data)
        seen[#seen + 1] = data.schema.categories[1]
      end,
      predict = function(_, data)
        seen[#seen + 1] = { data:row(1)[1], data:matrix():get(1, 1) }
        return { 0 }
      end,
    }
    local data = cleave.dataset({ { "b" }, { "a" }, { "c" } }, { 0.5, 1, 2 })
    cleave.cross_validate(spy(), data, { folds = { { 2 } }, metric = "mse" })
    spy():fit({ { "b" }, { "c" } }, { 0.5, 2 }):predict { "a" }
    assert.same({ { "b", "c" }, { "a", 0 }, { "b", "c" }, { "a", 0 } }, seen)
  end)
end)
