local cleave = require "cleave"
local files = require "cleave.files"
local helpers = require "spec.support.helpers"
local significance = require "cleave.evaluation.significance"

local iris = cleave.datasets.iris()

describe("the paired tests", function()
  it("give SciPy's values", function()
    for degrees, p in pairs {
      [1] = 0.282926056243,
      [2] = 0.170549869190,
      [5] = 0.089753249885,
      [14] = 0.054333145975,
    } do
      assert.near(p, significance.student(-2.1, degrees), 1e-11)
    end
    assert.near(0.167553221479, significance.corrected_t({ 0.02, 0.05, -0.01, 0.04, 0.03 }, 0.25), 1e-11)
    assert.equal(0.078125, significance.signed_rank { 1, 2, -3, 4, 5, 6, -0.5, 8, 0 })
  end)

  it("find nothing between equal scores, and are adjusted by Holm's method", function()
    assert.same({ 1, 1 }, { significance.corrected_t({ 0, 0, 0 }, 0.5), significance.signed_rank { 0, 0 } })
    assert.same({ 0.5, 0.1875, 0.5 }, significance.holm { 0.25, 0.0625, 0.375 })
  end)
end)

describe("cleave.compare", function()
  it("scores each model as cross_validate does, and tests the others against the best", function()
    local result = cleave.compare { models = { svm = cleave.svm(), hebb = cleave.hebb() }, data = iris }
    assert.same(cleave.cross_validate(cleave.svm(), iris).scores, result[2].scores)
    assert.is_nil(result[2].p)
    assert.is_true(result[1].p < 0.05 and result.tests[1].difference < 0)
    assert.matches("hebb .* %*", tostring(result))
  end)

  it("ranks across datasets, and keeps names as text in every format", function()
    local models = { ["=a|b_1 & 5%"] = cleave.svm(), hebb = cleave.hebb() }
    local result =
      cleave.compare { models = models, data = { iris = iris, moons = cleave.datasets.moons() }, folds = 3 }
    assert.same({ 1, 2, 0.5 }, { result.overall[1].rank, result.overall[2].rank, result.overall[2].p })
    for name, expected in pairs {
      ["t.csv"] = "'=a|b_1 & 5%",
      ["t.md"] = "=a\\|b\\_1 \\& 5%",
      ["t.tex"] = "=a\\textbar{}b\\_1 \\& 5\\%",
    } do
      local path = helpers.temporary(name)
      result:save(path)
      assert.is_truthy(files.read(path):find(expected, 1, true), name)
    end
  end)
end)

describe("several at once", function()
  it("cross_validate reports each metric as it would alone", function()
    local result = cleave.cross_validate(cleave.knn(), iris, { metrics = { "f1", "brier" } })
    assert.equal(cleave.cross_validate(cleave.knn(), iris, { metric = "brier" }).mean, result.brier.mean)
    assert.same({ "f1", result.f1.mean }, { result.metric, result.mean })
  end)

  it("a sweep varies the model, alone or as a pipeline's last step", function()
    local choices = { cleave.hebb(), cleave.svm { C = 10 } }
    local alone = cleave.sweep { space = { model = choices }, data = iris }
    assert.equal(cleave.cross_validate(choices[2], iris).mean, alone.best.score)
    assert.matches("svm { C = 10 }", tostring(alone), nil, true)
    local piped = cleave.pipeline { cleave.minmax(), cleave.knn() }
    local space = { model = { cleave.linear_svm(), cleave.svm() }, C = { 1e-3, 10 }, ["minmax.low"] = { 0 } }
    for _, trial in ipairs(cleave.sweep({ model = piped, space = space, data = iris }).trials) do
      assert.near(cleave.cross_validate(piped:with(trial.params), iris).mean, trial.score, 0.01)
    end
    helpers.raises(function()
      cleave.sweep { space = { model = choices, C = { 1 } }, data = iris }
    end, "hebb", "'C'")
  end)
end)

describe("the metrics for rare classes", function()
  local metrics, truth = cleave.metrics, { 0, 1, 1, 0, 1, 0, 0, 1, 0, 0 }
  local scores, predicted =
    { 0.1, 0.8, 0.4, 0.4, 0.4, 0.9, 0.2, 0.8, 0.3, 0.1 }, { 0, 1, 1, 1, 1, 1, 0, 1, 0, 0 }

  it("give scikit-learn's values", function()
    local labels, rows =
      { 0, 1, 2, 1 }, { { 0.5, 0.3, 0.2 }, { 0.2, 0.3, 0.5 }, { 0.1, 0.4, 0.5 }, { 0.3, 0.6, 0.1 } }
    for _, case in ipairs {
      { 2 / 3, metrics.average_precision(truth, scores) },
      { 0.576984126984, metrics.average_precision(truth, scores, { positive = 0 }) },
      { 0.791666666667, metrics.auc(truth, scores) },
      { 0.192, metrics.brier(truth, scores) },
      { 0.472, metrics.brier(truth, scores, { positive = 0 }) },
      { 0.8, metrics.positive_f1(truth, predicted) },
      { 2 / 3, metrics.positive_precision(truth, predicted) },
      { 1, metrics.positive_recall(truth, predicted) },
      { 2 / 3, metrics.positive_recall(truth, predicted, { positive = 0 }) },
      { 0.46, metrics.brier(labels, rows) },
      { 0.75, metrics.average_precision(labels, rows) },
      { 0.199324165581, metrics.rmsle({ 3, 5, 2.5, 7 }, { 2.5, 5, 4, 8 }) },
    } do
      assert.near(case[1], case[2], 1e-11)
    end
  end)

  it("judge the class that `positive` names", function()
    local model = cleave.svm():fit(iris)
    local result = cleave.evaluate(model, iris, { positive = model.classes[3] })
    assert.equal(result.per_class[3].f1, result.positive_f1)
    helpers.raises(function()
      cleave.cross_validate(model, iris, { metric = "positive_f1" })
    end, "`positive`")
  end)
end)
