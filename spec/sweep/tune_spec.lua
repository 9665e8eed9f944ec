local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local support = require "spec.sweep.support"

describe("cleave.tune", function()
  it("prepares raw rows, and refits a pipeline that predicts from them", function()
    local rows, labels = {}, {}
    for i = 1, 60 do
      local colour = i % 2 == 0 and "red" or "blue"
      rows[i], labels[i] = { i % 7 == 0 and 0 / 0 or 1e6 * i, colour }, colour == "red"
    end
    local model, sweep = cleave.tune(cleave.dataset(rows, labels), { folds = 3 })
    assert.equal(model, sweep.model)
    assert.same({ true, false }, model:predict { { 5e6, "red" }, { 0 / 0, "blue" } })
    assert.equal(sweep.best.params.C, model.model.options.C)
  end)

  it("regresses as well whatever the unit of the target", function()
    local diabetes = cleave.datasets.diabetes():head(150)
    local function score(unit)
      local targets = require("cleave.tables").map(diabetes:labels(), function(value)
        return value * unit
      end)
      return select(2, cleave.tune(cleave.dataset(diabetes:matrix(), targets), { folds = 3 })).best.score
    end
    local plain = score(1)
    assert.is_true(plain > 0.3, plain)
    assert.near(plain, score(2 ^ -12), 0.03)
  end)

  it("keeps the options that the user set, and runs no point twice", function()
    local journal = helpers.temporary "runs.db"
    local model, sweep =
      cleave.tune(cleave.datasets.iris(), { model = cleave.svm { gamma = 0.3 }, journal = journal })
    assert.equal(0.3, model.model.options.gamma)
    assert.same({ #sweep.trials, 0 }, { #support.query(journal, "SELECT * FROM trials"), sweep.resumed })
  end)

  it("follows the best point beyond its first grid", function()
    local aiming = cleave.define {
      name = "aiming",
      task = "regression",
      options = { guess = 1 },
      axes = function(_, scales)
        return { guess = scales.powers(1, 0, 4, 2) }
      end,
      fit = function()
        return {}
      end,
      predict = function(self, x)
        return (cleave.matrix(#x, 1) + self.options.guess):column(1)
      end,
    }
    local data = cleave.dataset(
      { { 1 }, { 2 }, { 4 }, { 9 } },
      { 511, 513, 510, 514 },
      { task = "regression" }
    )
    local _, sweep = cleave.tune(data, { model = aiming(), folds = 2, metric = "mae", jobs = 1 })
    assert.same({ 512, {} }, { sweep.best.params.guess, sweep.edges })
  end)

  it("knows the other families, and says when there is nothing to vary", function()
    local iris = cleave.datasets.iris()
    for _, name in ipairs { "perceptron", "linear_svm", "knn", "adaline" } do
      local _, model = helpers.notices(function()
        return cleave.tune(iris, { model = cleave[name](), folds = 2 })
      end)
      assert.is_true(model:score(iris) > 0.8, name)
    end
    helpers.raises(function()
      cleave.tune(iris, { model = cleave.knn { k = 3 } })
    end, "no option left", "cleave.sweep")
  end)

  helpers.with_data(it, pending)("scores at least 0.965 on raw svmguide1", function(folder)
    local model = cleave.tune(cleave.load(folder .. "/libsvm/svmguide1"))
    assert.is_true(model:score(cleave.load(folder .. "/libsvm/svmguide1.t")) >= 0.965)
  end)
end)
