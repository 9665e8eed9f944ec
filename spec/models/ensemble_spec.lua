local cleave = require "cleave"
local stack = require "cleave.models.ensemble.stack"

local iris, diabetes = cleave.datasets.iris(), cleave.datasets.diabetes():head(120)

local function near(expected, actual, tolerance)
  assert.is_true((expected - actual):abs():max() < (tolerance or 1e-9))
end

local function column(values)
  return cleave.matrix(values):t()
end

describe("an ensemble", function()
  it("averages its members' numbers", function()
    local a, b = cleave.svr { C = 100 }, cleave.knn { task = "regression" }
    local mean = (column(a:fit(diabetes):predict(diabetes)) + column(b:fit(diabetes):predict(diabetes))) / 2
    near(mean, column(cleave.ensemble({ a, b }):fit(diabetes):predict(diabetes)))
  end)

  it("averages probabilities, and calibrates a member that has none", function()
    local a, b = cleave.svm(), cleave.knn()
    local mean = (cleave.calibrate(a):fit(iris):probability(iris) + b:fit(iris):probability(iris)) / 2
    near(mean, cleave.ensemble({ a, b }):fit(iris):probability(iris))
  end)

  it("has the out-of-fold outputs that cleave.out_of_fold gives", function()
    local held = cleave.ensemble({ cleave.svr { C = 100 }, folds = 3 }):fit(diabetes).out_of_fold
    local expected = cleave.out_of_fold(cleave.svr { C = 100 }, diabetes, { folds = 3 })
    assert.equal(#diabetes, #held.rows)
    for i, row in ipairs(held.rows) do
      assert.equal(expected[row], held.members[1]:get(i, 1))
    end
  end)

  it("stacks with the weights of least squared error", function()
    local outputs = { column { 1, 0, 0 }, column { 0, 1, 0 }, column { 5, 5, 5 } }
    near(column { 0.25, 0.75, 0 }, column(stack.weights(outputs, column { 0.25, 0.75, -1 })))
  end)

  it("gives the same model by joining, in workers, and from a file", function()
    local whole = cleave.ensemble({ cleave.svm(), cleave.knn(), method = "stack", jobs = 1 }):fit(iris)
    local first = cleave.ensemble({ cleave.svm(), method = "stack", jobs = 2 }):fit(iris)
    local joined = first:join(cleave.ensemble({ cleave.knn(), folds = 5 }):fit(iris))
    near(whole:probability(iris), joined:probability(iris))
    near(whole.out_of_fold.blend, joined.out_of_fold.blend)
    near(whole:probability(iris), cleave.restore(joined:dump()):probability(iris))
    near(first.out_of_fold.blend, cleave.restore(first:dump()):retest(iris).out_of_fold.blend)
    assert.error_matches(function()
      first:join(cleave.ensemble({ cleave.knn(), folds = 5, seed = 2 }):fit(iris))
    end, "different rows or folds")
  end)

  it("takes raw rows, saves its splitter, and keeps no text that its members drop", function()
    local rows, y = {}, {}
    for i = 1, 60 do
      rows[i], y[i] = { name = "person" .. i, colour = i % 2 == 0 and "red" or "blue", size = i % 7 }, i % 2
    end
    local piped = cleave.pipeline { cleave.prepare { drop = { "name" } }, cleave.svm() }
    local bytes =
      cleave.ensemble({ piped, folds = cleave.folds.repeated(2) }):fit(cleave.dataset(rows, y)):dump()
    assert.is_nil(bytes:find "person")
    assert.same(
      { 0, 1 },
      cleave.restore(bytes):predict { { colour = "red", size = 1 }, { colour = "blue", size = 1 } }
    )
  end)

  it("lets a network keep its best epoch on the held-out fold", function()
    local fitted = cleave.ensemble({ cleave.mlp { epochs = 3 }, folds = 2, validate = true }):fit(iris)
    assert.is_number(fitted.members[1][2].report.history[1].validation)
  end)

  it("lets a sweep reach its members, and refuses members of different tasks", function()
    local model = cleave.ensemble { cleave.svm(), cleave.knn() }
    local sweep =
      cleave.sweep { model = model, data = iris, space = { ["knn.k"] = { 3 } }, folds = 2, jobs = 1 }
    assert.equal(3, sweep.model.members[2][1].options.k)
    assert.error_matches(function()
      cleave.ensemble({ cleave.svm(), cleave.svr() }):fit(iris)
    end, "member 2 is for regression")
  end)
end)

describe("cleave.calibrate", function()
  it("recovers a known logistic curve", function()
    local draws, rows, y = cleave.random(1):uniform(4000, 2), {}, {}
    for i = 1, draws.rows do
      rows[i] = { 6 * draws:get(i, 1) - 3 }
      y[i] = draws:get(i, 2) < 1 / (1 + math.exp(1 - 2 * rows[i][1]))
    end
    local fitted = cleave.restore(cleave.calibrate(cleave.linear_svm()):fit(rows, y):dump())
    near(column({ -3, -1, 1 }):sigmoid(), fitted:probability({ { -1 }, { 0 }, { 1 } }):columns { 2 }, 0.03)
  end)

  it("turns an SVM's duels between many classes into probabilities", function()
    local result =
      cleave.cross_validate(cleave.calibrate(cleave.svm()), iris, { metric = "log_loss", folds = 3 })
    assert.is_true(result.mean < 0.25) -- guessing gives log 3
  end)

  it("refuses a regressor", function()
    assert.error_matches(function()
      cleave.calibrate(cleave.svr()):fit(diabetes)
    end, "needs a classifier")
  end)
end)
