local cleave = require "cleave"
local helpers = require "spec.support.helpers"

local function orders()
  return cleave.dataset({
    { amount = 1, note = "fast post", plan = "M", size = 5 },
    { amount = 3, note = "slow post", plan = "F", size = 6 },
  }, { "happy", "cross" })
end

local function mixed()
  return cleave.columns {
    { { "plan" }, cleave.onehot() },
    { "note", cleave.tfidf() },
    { { 1 }, cleave.minmax() },
  }
end

describe("columns", function()
  it("gives each transform its own columns, and passes the rest through", function()
    local result = mixed():fit(orders()):transform(orders())
    assert.same({ "plan=F", "plan=M", "fast", "post", "slow", "amount", "size" }, result.features)
    local note = orders():select { "note" }
    local words = cleave.tfidf():fit(note):transform(note).x:row(1)
    assert.same({ { 0, 1, words[1], words[2], 0, -1, 5 }, "happy" }, { result:row(1) })
  end)

  it("lets two transforms share a column", function()
    local step = cleave.columns { { "amount", cleave.minmax() }, { "amount", cleave.minmax { low = 0 } } }
    local result = step:fit(orders()):transform(orders())
    assert.same({ "amount", "amount (2)", "note", "plan", "size" }, result.features)
    assert.same({ -1, 0, "fast post", "M", 5 }, (result:row(1)))
  end)

  it("is swept, saved and restored in a pipeline", function()
    local model = cleave.pipeline { mixed(), cleave.linear_svm() }
    model = model:with({ ["columns.tfidf.ngrams"] = 2 }):fit(orders())
    assert.equal("fast post", model:transform(orders()).features[4])
    local row = { size = 5, plan = "M", note = "very fast indeed", amount = 2 }
    assert.equal(model:decision(row), cleave.restore(model:dump()):decision(row))
    assert.not_equal(
      model:decision(row),
      model:decision { size = 5, plan = "M", note = "indeed", amount = 2 }
    )
  end)

  it("does not need a column that its transform dropped", function()
    local step = cleave.columns { { { "amount", "note" }, cleave.prepare { drop = { "note" } } } }
    assert.same({ 1, "F", 6 }, step:fit(orders()):transform { amount = 3, plan = "F", size = 6 })
  end)

  it("names what is wrong", function()
    helpers.raises(function()
      cleave.columns({ { { "notes" }, cleave.tfidf() } }):fit(orders())
    end, '"notes"', '"note"')
    helpers.raises(function()
      cleave.columns { { { "note" }, cleave.svm() } }
    end, "item 1")
    helpers.raises(function()
      cleave.columns { { "note" }, cleave.tfidf() }
    end, "takes a list such as")
    helpers.raises(function()
      cleave.pipeline({ mixed(), cleave.svm() }):fit(orders()):export(helpers.temporary "model.c")
    end, "cannot export tfidf")
  end)
end)
