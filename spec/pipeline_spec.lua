local cleave = require "cleave"
local helpers = require "spec.support.helpers"

describe("cleave.pipeline", function()
  local train, test = cleave.datasets.iris():split()

  local function network(epochs)
    return cleave.pipeline {
      cleave.standardize(),
      cleave.mlp { hidden = { 4 }, epochs = epochs, patience = false },
    }
  end

  it("is its steps applied by hand, and leaves the originals alone", function()
    local scaler, learner = cleave.standardize(), cleave.mlp { epochs = 5 }
    local joined = cleave.pipeline({ scaler, learner }):fit(train)
    assert.same({ false, false }, { scaler.fitted, learner.fitted })
    learner:fit(scaler:fit(train):transform(train))
    local scaled = scaler:transform(test)
    assert.same(learner:predict(scaled), joined:predict(test))
    assert.same(learner:probability(scaled):totable(), joined:probability(test):totable())
    assert.same(learner:decision(scaled):row(1), joined:decision((test:row(1))))
    assert.same(scaled.x:totable(), joined:transform(test).x:totable())
    assert.same({ learner:score(scaled), learner.classes }, { joined:score(test), joined.classes })
    assert.same({ 5, learner.report.iterations }, { joined.options.epochs, joined.report.iterations })
    assert.equal(joined.steps[2], joined.model)
    assert.matches("^pipeline\n  1. standardize.*2. mlp", tostring(joined))
  end)

  it("addresses options by step", function()
    local base =
      cleave.pipeline { cleave.polynomial(), cleave.pipeline { cleave.minmax(), cleave.perceptron() } }
    local changed =
      base:with { ["polynomial.degree"] = 3, ["2.low"] = 0, rate = 0.5, ["perceptron.epochs"] = 7 }
    assert.same({ 3, 0, 0.5, 7 }, {
      changed.steps[1].options.degree,
      changed.steps[2].options.low,
      changed.options.rate,
      changed.options.epochs,
    })
    assert.equal(2, base.steps[1].options.degree)
  end)

  it("fits transforms on the labelled training rows alone", function()
    local _, fitted = helpers.notices(function()
      local model = cleave.pipeline { cleave.minmax { low = 0 }, cleave.perceptron() }
      return model:fit({ { 0 }, { 1 }, { 2 }, { 1000 } }, { "a", "a", "b", 0 / 0 })
    end)
    assert.same({ 500 }, fitted:transform { 1000 })
  end)

  it("keeps a fold's held-out rows from its transforms", function()
    local highest = {}
    local spy = cleave.define {
      name = "pipeline_spy",
      task = "regression",
      fit = function()
        return {}
      end,
      predict = function(_, data)
        highest[#highest + 1] = data:matrix():get(1, 1)
        return { 0 }
      end,
    }
    local data = cleave.dataset({ { 0 }, { 1 }, { 2 }, { 1000 } }, { 0.5, 1, 2, 3 })
    cleave.cross_validate(
      cleave.pipeline { cleave.minmax { low = 0 }, spy() },
      data,
      { folds = { { 4 } }, metric = "mse" }
    )
    assert.same({ 500 }, highest)
  end)

  it("transforms validation rows", function()
    local joined = network(2):fit(train, { validation = test })
    local by_hand =
      joined.model:with({}):fit(joined:transform(train), { validation = joined:transform(test) })
    assert.is_number(joined.report.history[2].validation)
    assert.same(by_hand.report.history, joined.report.history)
  end)

  it("resumes and warm-starts without refitting its transforms", function()
    local resumed = network(1):fit(train):fit(train, { resume = true })
    assert.same(network(2):fit(train):probability(test):totable(), resumed:probability(test):totable())
    local row = resumed:transform { 1, 2, 3, 4 }
    assert.same(row, network(1):fit(test, { from = resumed }):transform { 1, 2, 3, 4 })
    assert.same(row, resumed:fit(test, { resume = true }):transform { 1, 2, 3, 4 })
  end)

  it("stays as it was when a refit is refused", function()
    local fitted = network(2):fit(train)
    local before = fitted:probability(test):totable()
    helpers.raises(function()
      fitted:fit({ { 1 }, { 2 } }, { "a", "a" })
    end, "at least two classes")
    assert.same(before, fitted:probability(test):totable())
  end)

  it("predicts the same after saving, from text and gaps", function()
    local rows =
      { { c = "red", n = 1 }, { c = "blue", n = 0 / 0 }, { c = "red", n = 3 }, { c = "blue", n = 2 } }
    local fitted =
      cleave.pipeline({ cleave.prepare(), cleave.perceptron() }):fit(rows, { true, false, true, false })
    local restored = cleave.restore(fitted:dump())
    assert.same(fitted:decision(rows):totable(), restored:decision(rows):totable())
    assert.is_false(restored:predict { c = "blue", n = 2 })
  end)

  it("says what is wrong", function()
    local plain = cleave.pipeline { cleave.polynomial(), cleave.perceptron() }
    local busy, closed = network(2), network(1):fit(train)
    closed:close()
    -- stylua: ignore
    for message, call in pairs {
      ["takes a list"] = function() cleave.pipeline {} end,
      ["step 1 must be a model, not minmax"] = function() cleave.pipeline { cleave.minmax() } end,
      ["step 1 must be a transform, not pipeline"] = function() cleave.pipeline { plain, plain } end,
      ["call the constructor"] = function() cleave.pipeline { cleave.minmax, plain } end,
      ["as in cleave.svm { C = ... }"] = function() cleave.pipeline { cleave.svm() }:fit({ { 1 } }, { 1 }, { C = 2 }) end,
      ['did you mean "polynomial"'] = function() plain:with { ["poly.degree"] = 2 } end,
      ['did you mean ["minmax.low"]'] = function() cleave.pipeline { cleave.minmax(), plain }:with { low = 0 } end,
      ["is not fitted"] = function() closed:predict(test) end,
      ["gives no probabilities"] = function() plain:with { epochs = 1 }:fit(train):probability(test) end,
      ["same kinds of steps"] = function() plain:fit(train, { from = network(1):fit(train) }) end,
      ["cannot fit it again"] = function() busy:fit(train, { on_progress = function() busy:fit(test) end }) end,
    } do
      helpers.raises(call, message, "pipeline_spec.lua")
    end
  end)
end)
