-- One plain row takes a shortcut, which must give what the row gets inside a dataset.
local cleave = require "cleave"
local estimator = require "cleave.estimator"
local helpers = require "spec.support.helpers"
local model = require "cleave.model"
local samples = require "spec.storage.samples"

describe("one plain row", function()
  local three, numbers = samples.clouds { "c", "a", "b" }, samples.clouds()
  local flags, digits = samples.clouds { true, false }, cleave.datasets.digits():head(200)
  local net = cleave.mlp { hidden = { 5 }, epochs = 3 }
  local scaled = cleave.pipeline { cleave.impute(), cleave.standardize(), cleave.minmax(), cleave.svr() }

  for name, case in pairs {
    ["an SVM"] = { cleave.svm(), three },
    ["an SVM with boolean labels"] = { cleave.svm { kernel = "poly" }, flags },
    ["an SVM with probabilities"] = { cleave.svm { probability = true }, three },
    ["an SVM in single precision"] = { cleave.svr(), digits },
    ["an SVR"] = { cleave.svr(), numbers },
    ["a linear SVR"] = { cleave.svr { kernel = "linear" }, numbers },
    ["a one-class SVM"] = { cleave.oneclass(), numbers },
    ["a network"] = { net, three },
    ["a network with boolean labels"] = { net, flags },
    ["a network for numbers"] = { net:with { task = "regression" }, numbers },
    ["a pipeline"] = { scaled, numbers },
  } do
    it("gets the very answer of a dataset from " .. name, function()
      local fitted, rows = samples.fit(case[1]:with(), case[2]), case[2]:matrix():totable()
      rows[2][1] = 1e20 -- too large for single precision
      for i, expected in ipairs(fitted:predict(cleave.dataset(rows))) do
        assert.equal(expected, model.predict_row(estimator.instance(fitted), rows[i]))
        assert.equal(expected, fitted:predict(rows[i]))
      end
    end)
  end

  it("takes the usual way if it is not plain, or a step has no shortcut", function()
    for _, learner in ipairs { cleave.svr(), net, cleave.pipeline { cleave.standardize(), cleave.svr() } } do
      local fitted = samples.fit(learner:with(), numbers)
      for _, row in ipairs {
        { 1, 0 / 0, 2 },
        { 1, math.huge, 2 },
        { 1, 2 },
        { 1, "x", 2 },
        { [0] = 1, 1, 2, 3 },
      } do
        assert.is_nil(model.predict_row(estimator.instance(fitted), row))
        assert.is_false((pcall(fitted.predict, fitted, row)))
      end
      helpers.raises(function()
        fitted:predict({ 1, 2, 3 }, { pairwise = true })
      end, "pairwise")
    end
    local mixed = cleave.pipeline({ cleave.standardize(), cleave.normalize(), cleave.svr() }):fit(numbers)
    assert.equal(mixed:predict({ { 1, 2, 3 } })[1], mixed:predict { 1, 2, 3 })
  end)
end)
