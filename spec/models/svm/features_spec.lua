local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local kernels = require "cleave.models.kernels"
local problems = require "spec.models.svm.problems"

describe("a kernel SVM", function()
  local X, y = problems.rows { rows = 90, features = 3, classes = 3 }
  local data = cleave.dataset(X, y)
  local exact = cleave.svm { gamma = 0.4, tolerance = 1e-8 }

  it("gives the same machines for a built-in, a Lua and a precomputed kernel", function()
    local expected = exact:fit(data):decision(data, { pairwise = true })
    helpers.near(
      expected,
      exact:with({ kernel = kernels.rbf.value }):fit(data):decision(data, { pairwise = true }),
      1e-6
    )
    local table = require("cleave.models.gram").between(exact.options, data.x, data.x)
    local precomputed = exact:with({ kernel = "precomputed" }):fit(table, y)
    helpers.near(expected, precomputed:decision(table, { pairwise = true }), 1e-6)
    assert.near(exact:margin(1, 3), precomputed:margin(1, 3), 1e-6)
    helpers.raises(function()
      precomputed:fit(data)
    end, "must be square")
  end)

  it("names the rows for which a Lua kernel gives no number", function()
    helpers.raises(function()
      cleave.svm({ kernel = function() end }):fit(data)
    end, "gave nil for rows 1 and 1")
  end)

  it("has w = Σ αyx and Σ αy = 0 for each pair", function()
    local model = exact:with({ kernel = "linear" }):fit(data)
    local rows, alphas, coefficients = model:support(3, 2)
    local w, b = model:weights(3, 2)
    helpers.near({ w }, cleave.matrix({ coefficients }):dot(data.x:take(rows)), 1e-9)
    assert.near(0, cleave.matrix({ coefficients }):sum(), 1e-9)
    for k, row in ipairs(rows) do
      assert.equal(y[row] == 2 and alphas[k] or -alphas[k], coefficients[k])
    end
    local f = cleave.matrix({ w }):dot(cleave.matrix({ X[1] }):t()):get(1, 1) + b
    assert.near(-f, model:decision(X[1], { pairwise = true })[3], 1e-9)
    assert.near(-f * model:margin(2, 3), model:distance(X[1])[3], 1e-9)
    helpers.raises(function()
      model:weights()
    end, "name two")
  end)

  it("numbers support rows as the user does when some have no label", function()
    local model = cleave.svm { kernel = "linear", C = math.huge }
    helpers.notices(function()
      model:fit({ { 9 }, { 0 }, { 1 }, { 3 } }, { 0 / 0, "a", "a", "b" })
    end)
    assert.same({ 3, 4 }, (model:support()))
  end)

  it("skips the column of an unlabelled row in a precomputed kernel", function()
    local points = cleave.matrix { { 9 }, { -1 }, { 1 } }
    local table, model = points:dot(points:t()), cleave.svm { kernel = "precomputed" }
    helpers.notices(function()
      model:fit(table, { 0 / 0, "a", "b" })
    end)
    helpers.near({ { 9 }, { -1 }, { 1 } }, model:decision(table), 1e-9)
  end)

  it("finds a violation in a model that was stopped early", function()
    assert.is_true(cleave.svm({ tolerance = 0.9, C = 10 }):fit(data):kkt(data) > 0.01)
  end)

  it("counts votes, and gives a tie to the first class in any row order", function()
    -- Three spokes of a pinwheel: at its centre each class beats the next.
    local rows, labels = {}, {}
    for class = 1, 3 do
      local c, s = math.cos(class * 2 * math.pi / 3), math.sin(class * 2 * math.pi / 3)
      for _, p in ipairs { { 1, 0 }, { 3, 4 } } do
        rows[#rows + 1], labels[#labels + 1] = { c * p[1] - s * p[2], s * p[1] + c * p[2] }, class
      end
    end
    for _, order in ipairs { { 1, 2, 3, 4, 5, 6 }, { 6, 5, 4, 3, 2, 1 }, { 3, 4, 5, 6, 1, 2 } } do
      local model = cleave.svm({ kernel = "linear", C = 100 }):fit(cleave.dataset(rows, labels):take(order))
      assert.same({ 1, 1, 1 }, model:decision { 0, 0 })
      assert.equal(1, model:predict { 0, 0 })
    end
  end)

  it("predicts the most probable class, even from four rows", function()
    local rows = { { 0 }, { 1 }, { 9 }, { 10 } }
    local model = cleave.svm({ probability = true }):fit(rows, { "a", "a", "b", "b" })
    assert.same({ "a", "a", "b", "b" }, model:predict(rows))
    assert.is_true(model:probability({ 0 })[1] > 0.5)
  end)

  it("gives probabilities close to the true posterior", function()
    local shape = { rows = 1500, features = 2, classes = 3 }
    local model = cleave.svm({ kernel = "linear", probability = true }):fit(problems.dataset(shape))
    local total = 0
    for _, row in ipairs(X) do
      local densities, found = {}, model:probability { row[1], row[2] }
      for class = 1, 3 do
        densities[class] = kernels.rbf.value(
          { row[1], row[2] },
          { math.sin(class * 1.7), math.sin(class * 3.4) },
          { gamma = 0.5 }
        )
      end
      assert.near(1, found[1] + found[2] + found[3], 1e-12)
      total = total + math.abs(found[1] - densities[1] / (densities[1] + densities[2] + densities[3]))
    end
    assert.is_true(total / #X < 0.03)
  end)

  it("is a constant when every target lies inside the tube", function()
    local model = cleave.svr({ epsilon = 5 }):fit({ { 1 }, { 2 }, { 3 } }, { 1.5, 2, 2.5 })
    assert.same({}, (model:support()))
    assert.equal(0, model:kkt(cleave.dataset({ { 1 }, { 2 }, { 3 } }, { 1.5, 2, 2.5 })))
    assert.same({ 2, 2 }, cleave.restore(model:dump()):predict { { 0 }, { 7 } })
  end)

  it("calls about nu of the rows outliers", function()
    local outliers = 0
    for _, verdict in ipairs(cleave.oneclass({ nu = 0.2 }):fit(X):predict(X)) do
      outliers = outliers + (verdict == -1 and 1 or 0)
    end
    assert.near(18, outliers, 5)
  end)

  it("counts features that training never saw in the distance, as LIBSVM does", function()
    local model =
      cleave.svm({ gamma = 0.5 }):fit(cleave.load(helpers.temporary("train", "1 1:1 3:1\n-1 2:1\n")))
    local f = model:decision(cleave.load(helpers.temporary("test", "1 1:1\n1 1:1 5:2\n")))
    assert.near(math.exp(-0.5) - math.exp(-1), f:get(1, 1), 1e-9)
    assert.near(f:get(1, 1) * math.exp(-2), f:get(2, 1), 1e-9)
  end)

  it("trades C for nu, and back, in a copy", function()
    local by_nu = cleave.svm({ C = 10 }):with { nu = 0.3 }
    assert.same({ nu = 0.3 }, by_nu.given)
    assert.same({ C = 2 }, by_nu:with({ C = 2 }).given)
  end)

  it("refuses what cannot be solved, and takes a huge cache", function()
    helpers.raises(function()
      cleave.svm { C = 1, nu = 0.5 }
    end, "C or nu")
    helpers.raises(function()
      cleave.svm({ nu = 0.9 }):fit({ { 1 }, { 2 }, { 3 }, { 4 } }, { 0, 0, 0, 1 })
    end, "nu is too large")
    helpers.raises(function()
      cleave.svr():fit({ { 1 }, { 2 } }, { { 1, 2 }, { 3, 4 } })
    end, "several outputs")
    assert.is_true(cleave.svm({ cache_mb = 4096 }):fit(data).report.converged)
  end)

  it("solves ν-SVC with the sigmoid kernel, which is not positive definite", function()
    local iris = cleave.datasets.iris()
    iris = cleave.standardize():fit(iris):transform(iris)
    local model = cleave.svm({ kernel = "sigmoid", nu = 0.3, gamma = 0.25 }):fit(iris)
    assert.is_true(model.report.converged)
    assert.is_true(model:kkt(iris) <= 1e-3)
  end)

  it("cannot be refitted while another fit starts from it", function()
    local start = cleave.svm():fit(data)
    helpers.raises(function()
      cleave.svm():fit(data, {
        from = start,
        on_progress = function()
          start:fit({ { 0 }, { 1 } }, { 1, 2 })
        end,
      })
    end, "in use")
    assert.same({ 1, 2, 3 }, start.classes)
  end)
end)

describe("a regressor of one number", function()
  for _, name in ipairs { "svr", "linear_svr" } do
    it("stays fitted as " .. name .. " when it refuses several targets", function()
      local X = { { 0 }, { 1 }, { 2 } }
      local model = cleave[name]():fit(X, { 0.5, 1.5, 2.5 })
      local before = model:predict(X)
      helpers.raises(function()
        model:fit(X, { { 1, 2 }, { 3, 4 }, { 5, 6 } }, { resume = true })
      end, "one number")
      assert.same(before, model:predict(X))
    end)
  end
end)
