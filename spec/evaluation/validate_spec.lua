local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local tables = require "cleave.tables"

local iris = cleave.datasets.iris()

-- Predicts the mean of the targets that it was trained on.
local mean_model = cleave.define {
  name = "spec_mean",
  task = "regression",
  fit = function(_, data)
    return cleave.matrix(data:labels()):mean()
  end,
  predict = function(self, data)
    return (cleave.matrix(#data, 1) + self.state):column(1)
  end,
}

describe("cleave.cross_validate", function()
  it("gives scikit-learn's scores on the same folds", function()
    local second = table.move(tables.range(442), 222, 442, 1, {})
    local result = cleave.cross_validate(
      cleave.knn(),
      cleave.datasets.diabetes(),
      { folds = { tables.range(221), second } }
    )
    helpers.near({ 0.23700976, 0.31421745 }, result.scores, 1e-8)
    helpers.near({ 0.275613605, 0.038603845 }, { result.mean, result.std }, 1e-8)
    assert.equal(
      "r2 0.2756 ± 0.0386 over 2 folds\nfold      r2\n1     0.2370\n2     0.3142",
      tostring(result)
    )
  end)

  it("leaves the user's model alone", function()
    local model = cleave.knn()
    assert.is_true(cleave.cross_validate(model, iris).mean > 0.9)
    assert.is_false(model.fitted)
  end)

  it("fits a pipeline's transforms on the training rows alone", function()
    local data = cleave.dataset({ { 0 }, { 1 }, { 2 }, { 1000 } }, { 0.5, 1.5, 2.5, 3.5 })
    local echo = cleave.define {
      name = "spec_echo",
      fit = function() end,
      predict = function(_, rows)
        return rows:matrix():column(1)
      end,
    }
    local model = cleave.pipeline { cleave.minmax { low = 0, high = 1 }, echo() }
    assert.equal(500, cleave.out_of_fold(model, data, { folds = { { 4 } } })[4])
  end)

  it("cuts a precomputed kernel by column too", function()
    local kernel = cleave.dataset(iris:matrix():dot(iris:matrix():t()), iris:labels())
    assert.same(
      cleave.cross_validate(cleave.svm { kernel = "linear" }, iris).scores,
      cleave.cross_validate(cleave.svm { kernel = "precomputed" }, kernel).scores
    )
  end)

  it("scores one-row folds of a regression by squared error, unless told otherwise", function()
    local data, folds =
      cleave.dataset({ { 0 }, { 0 }, { 0 } }, { 0.5, 1.5, 2.5 }), cleave.folds.leave_one_out()
    local notices, result = helpers.notices(function()
      return cleave.cross_validate(mean_model(), data, { folds = folds })
    end)
    assert.matches('the metric is "mse"', notices)
    assert.same({ 2.25, 0, 2.25 }, result.scores)
    helpers.raises(function()
      cleave.cross_validate(mean_model(), data, { folds = folds, metric = "r2" })
    end, "undefined on every fold", "out_of_fold")
  end)

  it("leaves folds where the metric is undefined out of the mean", function()
    local notices, result = helpers.notices(function()
      return cleave.cross_validate(cleave.knn(), iris, { metric = "auc", folds = { { 1, 2 }, { 3, 60 } } })
    end)
    assert.matches("undefined on 1 of 2 folds", notices)
    assert.equal(1, result.mean)
  end)

  for message, options in pairs {
    ['did you mean "accuracy"'] = { metric = "acuracy" },
    ['"r2" is for regression'] = { metric = "r2" },
    ["folds must be a whole number at least 2"] = { folds = 1 },
    ["did you mean 'folds'"] = { fold = 3 },
  } do
    it("refuses at once with: " .. message, function()
      helpers.raises(function()
        cleave.cross_validate(cleave.knn(), iris, options)
      end, message)
    end)
  end
end)

describe("cleave.out_of_fold", function()
  it("predicts each row without it, in the user's row order", function()
    local data = cleave.dataset(cleave.matrix(4, 1), { 0.5, 0 / 0, 1.5, 2.5 })
    local _, result = helpers.notices(function()
      return cleave.out_of_fold(mean_model(), data, { folds = 3, metric = "mse" })
    end)
    assert.same({ 2, 1.5, 1 }, { result[1], result[3], result[4] })
    assert.is_true(result[2] ~= result[2])
    assert.equal(1.5, result.score)
    assert.matches("mse 1.5000 out of fold", tostring(result))
  end)

  for _, name in ipairs { "knn", "mlp", "svm" } do
    it("gives " .. name .. " one class list when a class is rarer than the folds", function()
      local rows = { { 0 }, { 1 }, { 2 }, { 3 }, { 10 }, { 11 }, { 12 }, { 13 }, { 20 } }
      local data = cleave.dataset(rows, { "a", "a", "a", "a", "b", "b", "b", "b", "c" })
      local model = cleave[name](({ svm = { probability = true }, mlp = { epochs = 20 } })[name])
      local notices, result = helpers.notices(function()
        return cleave.out_of_fold(model, data, { folds = 3, output = "probability" })
      end)
      assert.matches('the label "c" has only 1 row', notices)
      for row = 1, #rows do
        assert.equal(3, #result[row])
        assert.near(1, result[row][1] + result[row][2] + result[row][3], 1e-6)
      end
    end)
  end

  it("gives two classes one decision value a row, and pools AUC over one-row folds", function()
    local data = cleave.dataset({ { -9 }, { -8 }, { 8 }, { 9 } }, { false, false, true, true })
    local options = { folds = cleave.folds.leave_one_out(), output = "decision", metric = "auc" }
    local result = cleave.out_of_fold(cleave.hebb(), data, options)
    assert.same({ -224, -207, 207, 224 }, result)
    assert.equal(1, result.score)
  end)

  it("refuses folds that test a row twice", function()
    helpers.raises(function()
      cleave.out_of_fold(cleave.knn(), iris, { folds = cleave.folds.repeated() })
    end, "is in two folds")
  end)
end)

describe("cleave.learning_curve", function()
  it("ends at the cross-validated score", function()
    local curve = cleave.learning_curve(cleave.knn { k = 1 }, iris, { sizes = { 0.01, 30, 1 } })
    assert.same({ 3, 30, 120 }, { curve[1].rows, curve[2].rows, curve[3].rows })
    assert.equal(cleave.cross_validate(cleave.knn { k = 1 }, iris).mean, curve[3].test)
    assert.equal(1, curve[2].train)
    assert.is_true(curve[1].test > 2 / 3, "even three rows hold every class")
    assert.matches("held%-out accuracy", tostring(curve))
  end)

  it("refuses more rows than a fold trains on", function()
    helpers.raises(function()
      cleave.learning_curve(cleave.knn(), iris, { sizes = { 121 } })
    end, "at most 120, not 121")
  end)
end)

describe("cleave.importance", function()
  local rows, labels = {}, {}
  for i = 1, 60 do
    rows[i], labels[i] = { i % 7 / 100, i % 2, 5 }, i % 2 == 0
  end
  local data = cleave.dataset(rows, labels, { features = { "noise", "signal", "constant" } })

  it("ranks the feature that the label depends on first, whichever way the metric points", function()
    for _, metric in ipairs { "accuracy", "log_loss" } do
      local ranking = cleave.importance(cleave.knn(), data, { metric = metric })
      assert.same({ "signal", 2 }, { ranking[1].feature, ranking[1].column })
      assert.is_true(ranking[1].mean > 0.3)
      assert.same({ 0, 0 }, { ranking[2].mean, ranking[3].mean })
      assert.matches("noise +0.0000", tostring(ranking))
    end
    assert.same(rows, data:matrix():totable())
  end)

  it("judges a fitted model as it is, the same on sparse rows", function()
    local model = cleave.knn():fit(data)
    local sparse = cleave.dataset(data:matrix(), labels, { features = data.features, sparse = true })
    local ranking = cleave.importance(model, data, { refit = false })
    assert.near(0.5, ranking[1].mean, 0.15)
    assert.same(ranking, cleave.importance(model, sparse, { refit = false }))
  end)
end)
