local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local support = require "spec.sweep.support"
local tables = require "cleave.tables"

local iris = cleave.datasets.iris()
local moons = cleave.datasets.moons { rows = 200, noise = 0.3 }

-- Every trial scores as a separate cross-validation does.
local function assert_matches_separate_fits(options, tolerance)
  local result = cleave.sweep(options)
  for _, trial in ipairs(result.trials) do
    local alone = cleave.cross_validate(
      options.model:with(trial.params),
      options.data,
      { folds = options.folds, metric = options.metric }
    )
    helpers.near(alone.scores, trial.scores, tolerance, trial.key)
    helpers.near({ alone.mean, alone.std }, { trial.score, trial.std }, tolerance, trial.key)
  end
  return result
end

describe("a sweep of a model", function()
  it("scores as cross-validation does, and refits the winner on all rows", function()
    local model = cleave.pipeline { cleave.polynomial(), cleave.standardize(), cleave.linear_svm() }
    local space = { ["polynomial.degree"] = { 1, 3 }, C = { 0.01, 1 } }
    local result = assert_matches_separate_fits({ model = model, data = moons, space = space }, 0)
    helpers.near(model:with(result.best.params):fit(moons):decision(moons), result.model:decision(moons), 0)
    assert.is_false(model.fitted)
    assert.matches(
      "^grid search: 4 trials, 5 folds\nrank +accuracy +C +polynomial.degree\n +1 +0%.%d+ ± 0",
      tostring(result)
    )
  end)

  it("takes its direction from the metric", function()
    local options =
      { model = cleave.linear_svr(), data = cleave.datasets.diabetes(), space = { C = { 1e-6, 1 } } }
    local result =
      assert_matches_separate_fits(tables.merge(options, { metric = "mse", folds = cleave.folds.time() }), 0)
    assert.same({ "min", 1 }, { result.goal, result.best.params.C })
  end)

  it("ranks a diverging rate last, in either order, and fails if all do", function()
    local data = cleave.datasets.diabetes()
    local options =
      { model = cleave.mlp { optimizer = "sgd", hidden = {}, epochs = 30 }, data = data, folds = 2 }
    options.model = cleave.pipeline { cleave.standardize(), options.model }
    for _, rates in ipairs { { 1e9, 0.01 }, { 0.01, 1e9 } } do
      local result = cleave.sweep(tables.merge(options, { space = { rate = rates } }))
      assert.same({ 0.01, 1e9 }, { result.best.params.rate, result.trials[2].params.rate })
      assert.is_nil(result.trials[2].score)
      assert.matches("epoch", result.trials[2].error)
    end
    helpers.raises(function()
      cleave.sweep(tables.merge(options, { space = { rate = { 1e9, 1e10 } } }))
    end, "all trials failed (2)", "epoch")
  end)

  for _, name in ipairs { "perceptron", "svm" } do
    it(("fits a transform once for each fold, on its training rows alone, before %s"):format(name), function()
      local seen = {}
      local spy = cleave.define {
        name = "sweep_spy",
        fit = function(_, data)
          seen[#seen + 1] = data:matrix():t():row(1)
          return {}
        end,
        transform = function(_, data)
          return data
        end,
      }
      finally(function()
        require("cleave.transforms").families.sweep_spy = nil
        require("cleave.api").declared["cleave.sweep_spy"] = nil
      end)
      cleave.sweep {
        model = cleave.pipeline { spy(), cleave[name]() },
        data = cleave.dataset({ { 0 }, { 1 }, { 2 }, { 1000 } }, { "a", "b", "a", "b" }),
        space = name == "svm" and { C = { 1, 2, 3 }, gamma = { 1, 2 } } or { epochs = { 1, 2, 3 } },
        folds = { { 4 }, { 1 } },
        jobs = 1,
      }
      assert.same({ { 0, 1, 2 }, { 1, 2, 1000 }, { 0, 1, 2, 1000 } }, seen)
    end)
  end

  it("gives halving's early rounds a share of the rows", function()
    local result = cleave.sweep {
      model = cleave.knn(),
      data = iris,
      space = { k = cleave.integers(1, 27) },
      search = "halving",
    }
    local finalists = 0
    for _, trial in ipairs(result.trials) do
      finalists = finalists + (trial.budget == 1 and 1 or 0)
    end
    assert.equal(9, finalists)
    assert.equal(cleave.cross_validate(cleave.knn(result.best.params), iris).mean, result.best.score)
    assert.is_true(
      result.trials[27].score < cleave.cross_validate(cleave.knn(result.trials[27].params), iris).mean - 0.1
    )
  end)
end)

describe("a sweep of an SVM", function()
  local space = { C = { 10, 0.1, 1, 100 }, gamma = { 0.5, "scale" } }
  local scaled = cleave.pipeline { cleave.minmax(), cleave.svm { tolerance = 1e-8 } }

  it("scores as separate fits do, plain, in a pipeline and with a tiny cache", function()
    for _, model in ipairs { scaled.model, scaled, scaled:with { cache_mb = 1 } } do
      assert_matches_separate_fits(
        { model = model, data = moons, space = space, metric = "auc", folds = 3 },
        1e-3
      )
    end
    assert_matches_separate_fits({ model = scaled, data = iris, space = space, folds = 12 }, 1e-12)
  end)

  it("scores as separate fits do in regression, and where nothing can be shared", function()
    local svr = cleave.pipeline { cleave.standardize(), cleave.svr { tolerance = 1e-6 } }
    assert_matches_separate_fits(
      { model = svr, data = cleave.datasets.diabetes():head(120), space = space, folds = 3 },
      1e-4
    )
    assert_matches_separate_fits({ model = cleave.svm(), data = iris, space = { nu = { 0.1, 0.5 } } }, 0)
    local kernels = { kernel = { "linear", "poly", "rbf" }, C = { 1, 2 } }
    assert_matches_separate_fits({ model = scaled, data = iris, space = kernels }, 1e-12)
  end)

  it("narrows a precomputed kernel to each fold", function()
    local gram = cleave.dataset(iris:matrix():dot(iris:matrix():t()), iris:labels())
    local model = cleave.svm { kernel = "precomputed" }
    assert_matches_separate_fits({ model = model, data = gram, space = { C = { 0.1, 1 } } }, 0)
  end)

  it("is bit-identical for any number of workers", function()
    for _, search in ipairs { "grid", "random", "halving" } do
      local options = {
        model = scaled:with { tolerance = 0.1 },
        data = moons,
        space = space,
        search = search,
        metric = "auc",
      }
      local alone = support.ranking(cleave.sweep(tables.merge(options, { jobs = 1 })))
      assert.same(alone, support.ranking(cleave.sweep(tables.merge(options, { jobs = 3 }))))
    end
  end)

  it("goes on along a chain after an invalid C or a dead worker", function()
    local run = helpers.run_lua [[
      cleave.register("metric", "fatal", { -- to a model that predicts one class
        goal = "max",
        score = function(_, predicted)
          return predicted[1] == predicted[#predicted] and os.exit(1) or 1
        end,
      })
      local rows, labels = { { 0 }, { 1 }, { 2 }, { 3 }, { 20 }, { 21 } }, { "a", "a", "a", "a", "b", "b" }
      local data, space = cleave.dataset(rows, labels), { C = { -1, 1e-6, 10, 100 } }
      local result = cleave.sweep { model = cleave.svm(), data = data, space = space, folds = 2, metric = "fatal" }
      for _, trial in ipairs(result.trials) do
        io.write(trial.status, " ")
      end]]
    assert.equal("ok ok error crash ", run.out, run.err)
  end)
end)

describe("a sweep without data", function()
  local options = { model = cleave.linear_svm(), space = { C = { 1e-4, 1 } }, folds = 3 }

  it("is a model that searches when fitted", function()
    local model, direct = cleave.sweep(options), cleave.sweep(tables.merge(options, { data = iris }))
    helpers.raises(function()
      model:predict(iris)
    end, "not fitted")
    assert.same(support.ranking(direct), support.ranking(model:fit(iris).sweep))
    assert.same(direct.model:predict(iris), cleave.restore(model:dump()):predict(iris))
    assert.same(direct.model.classes, model.classes)
  end)

  it("works at the end of a pipeline, and is saved as its winner", function()
    local pipeline = cleave.pipeline({ cleave.standardize(), cleave.sweep(options) }):fit(iris)
    assert.is_true(pipeline:score(iris) > 0.9)
    assert.same(pipeline:predict(iris), cleave.restore(pipeline:dump()):predict(iris))
  end)

  it("can be cross-validated, searching within each training set", function()
    local folds, expected = { { 1, 2, 3, 4, 5, 6, 7, 8 }, { 190, 191, 192, 193, 194, 195, 196 } }, {}
    for number, test in ipairs(folds) do
      local held_out, train = tables.positions(test), {}
      for row = 1, #moons do
        train[#train + 1] = not held_out[row] and row or nil
      end
      expected[number] =
        cleave.sweep(tables.merge(options, { data = moons:take(train) })).model:score(moons:take(test))
    end
    assert.same(expected, cleave.cross_validate(cleave.sweep(options), moons, { folds = folds }).scores)
    assert.is_true(cleave.cross_validate(cleave.sweep(options), moons, { metric = "auc" }).mean > 0.8)
  end)
end)

describe("a sweep over layers", function()
  it("tells the lists apart in its table, its heatmap and its model", function()
    local L = cleave.layers
    local lists = { { L.dense { units = 4 } }, { L.dense { units = 8, activation = "tanh" } } }
    local model = cleave.network { layers = lists[1], epochs = 2 }
    local result =
      cleave.sweep { model = model, data = iris, folds = 2, jobs = 1, space = { layers = lists } }
    local figure = cleave.plot.heatmap(result, { show = false, width = 100 })
    assert.matches("{ dense { units = 4 } }", tostring(result), 1, true)
    assert.matches('{ dense { activation = "tanh", units = 8 } }', tostring(result), 1, true)
    assert.not_matches("{...}", tostring(figure), 1, true)
    assert.matches("layers = { dense { units = 4 } }", tostring(model), 1, true)
  end)
end)
