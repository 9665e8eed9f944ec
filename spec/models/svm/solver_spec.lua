local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local kernels = require "cleave.models.kernels"
local problems = require "spec.models.svm.problems"

-- Between them they take every path: working sets, shrinking, each format, the inverted index,
-- shared products, Newton steps and the move to double precision.
local SHAPES = {
  narrow = { rows = 2600, features = 3, classes = 2, options = { C = 3 } },
  long = { rows = 13001, features = 3, classes = 2, options = {} },
  wide = { rows = 900, features = 300, classes = 2, noise = 6, options = {} },
  quantised = { rows = 900, features = 70, classes = 3, noise = 3, levels = 8, options = { C = 5 } },
  sparse = { rows = 900, features = 400, classes = 6, density = 0.03, options = { C = 5 } },
  thin = { rows = 900, features = 90, classes = 2, density = 0.15, options = { C = 5 } },
  ["large C"] = { rows = 700, features = 2, classes = 2, options = { C = 1e5 } },
  polynomial = { rows = 700, features = 5, classes = 2, options = { kernel = "poly", coef0 = 1 } },
}

local function outcome(options, data)
  local model = cleave.svm(options):fit(data)
  return { model.report.objective, model:decision(data:head(40), { pairwise = true }):totable() }, model
end

local function textbook_sum(model, X, probe)
  local rows, _, coefficients = model:support()
  local sum = model.family.snapshot(require("cleave.estimator").instance(model)).rho[1]
  for k, row in ipairs(rows) do
    sum = sum + coefficients[k] * kernels.rbf.value(X[row], probe, model.options)
  end
  return sum
end

describe("the SVM solver", function()
  local threads = cleave.threads()
  after_each(function()
    cleave.threads(threads)
  end)

  for name, shape in pairs(SHAPES) do
    it("is optimal on " .. name .. " data, with the same bits for any threads, cache or storage", function()
      local X, y = problems.rows(shape)
      local data = cleave.dataset(X, y)
      cleave.threads(1)
      local expected, model = outcome(shape.options, data)
      assert.is_true(model.report.converged)
      assert.is_true(model:kkt(data) <= 1e-3)
      cleave.threads(3)
      assert.same(expected, (outcome(model:with({ cache_mb = 0.2 }).given, data)))
      cleave.threads(2)
      assert.same(
        expected,
        (outcome(model:with({ cache_mb = 0 }).given, cleave.dataset(data.x:compress(), y)))
      )
    end)
  end

  it("gives decision values that are the textbook's sum, on and off the training data's grid", function()
    local X, y = problems.rows { rows = 600, features = 40, classes = 2, noise = 3, levels = 4 }
    local model = cleave.svm():fit(X, y)
    local off_grid, far = (cleave.matrix { X[1] } + 0.01):row(1), (cleave.matrix { X[1] } * 1e30):row(1)
    local probes = { X[2], off_grid, far, X[3] }
    local together = model:decision(probes)
    for i, probe in ipairs(probes) do
      assert.near(textbook_sum(model, X, probe), together:get(i, 1), 1e-4)
      assert.equal(together:get(i, 1), model:decision(probe))
    end
  end)

  -- Long rows overfill the inverted index's list of candidates. Short ones make its hashes collide.
  for length, density in pairs { long = 0.05, short = 0.0005 } do
    it("gives the textbook's sum for " .. length .. " sparse rows", function()
      local X, y = problems.rows { rows = 200, features = 5000, classes = 2, density = density }
      local model = cleave.svm():fit(X, y)
      for i = 1, 5 do
        assert.near(textbook_sum(model, X, X[i]), model:decision(X[i]), 1e-4)
      end
    end)
  end

  it("loses nothing to a large offset", function()
    local model = cleave.svm({ gamma = 1, C = math.huge }):fit({ { 1700000000 }, { 1700000001 } }, { 0, 1 })
    assert.same({ 0, 1 }, model:predict { { 1700000000 }, { 1700000001 } })
    assert.near(1 / (1 - math.exp(-1)), select(2, model:support())[1], 1e-9)
    local X, y = problems.rows { rows = 500, features = 3, classes = 2 }
    for _, kernel in ipairs { "linear", "rbf" } do
      local plain = cleave.svm({ kernel = kernel, gamma = 0.3 }):fit(X, y)
      local moved = cleave.matrix(X) + 1.7e9
      helpers.near(plain:decision(X), plain:with({}):fit(moved, y):decision(moved), 0.02)
    end
  end)

  it("is right or says that it is not on unscaled data", function()
    local X, y = problems.rows { rows = 200, features = 2, classes = 2 }
    local data = cleave.dataset(cleave.matrix(X) * cleave.matrix { { 1, 1e7 } }, y)
    local notice, report = helpers.notices(function()
      return cleave.svm({ kernel = "poly", degree = 2, gamma = "auto" }):fit(data).report
    end)
    assert.matches("did not converge", notice)
    assert.is_false(report.converged)
    assert.matches("scale the features", report.reason)
    local pair = cleave.dataset({ { 3, 200000 }, { 4, 200000 } }, { 0, 1 })
    assert.same({ 0, 1 }, cleave.svm({ kernel = "poly", degree = 2, gamma = "auto" }):fit(pair):predict(pair))
    helpers.raises(function()
      cleave.svm({ kernel = "poly", degree = 90, gamma = 1 }):fit(data)
    end, "overflow", "scale the features")
  end)

  it("treats a weight of two as a repeated row", function()
    local X, y = problems.rows { rows = 60, features = 3, classes = 2 }
    local weights, rows = {}, {}
    for i = 1, #X do
      weights[i] = i % 3
      for _ = 1, weights[i] do
        rows[#rows + 1] = i
      end
    end
    for _, model in ipairs {
      cleave.svm { gamma = 1 },
      cleave.svr { gamma = 1, nu = 0.3 },
      cleave.oneclass { gamma = 1 },
    } do
      model = model:with { tolerance = 1e-8 }
      local weighted = model:fit(cleave.dataset(X, y, { weights = weights })):decision(X)
      helpers.near(weighted, model:fit(cleave.dataset(X, y):take(rows)):decision(X), 1e-6)
    end
  end)

  it("reaches the same optimum sooner from a warm start", function()
    local data = problems.dataset { rows = 800, features = 4, classes = 3 }
    for _, model in ipairs { cleave.svm { C = 2 }, cleave.svm { nu = 0.7 }, cleave.svr { nu = 0.4 } } do
      local cold = model:fit(data).report
      local warm = model:with({}):fit(data, { from = model }).report
      assert.near(cold.objective, warm.objective, 1e-4 * math.abs(cold.objective))
      assert.is_true(warm.iterations < cold.iterations / 4)
    end
  end)

  it("resumes a stopped fit", function()
    local data = problems.dataset { rows = 1500, features = 4, classes = 2 }
    local model = cleave.svm():fit(data, {
      on_progress = function(info)
        return info.iteration < 200
      end,
    })
    assert.is_false(model.report.converged)
    assert.is_true(model:fit(data, { resume = true }):kkt(data) <= 1e-3)
  end)

  it("gives a sweep's chain the results of separate fits, whatever the budget", function()
    local data = problems.dataset { rows = 500, features = 80, classes = 3, noise = 4 }
    local train, test = {}, {}
    for i = 1, #data do
      table.insert(i % 4 == 0 and test or train, i)
    end
    local function walk(budget)
      local pool <close> = cleave.svm().family.path.pool(cleave.svm(), data, budget)
      local chain <close> = pool:path(train, test)
      local values = {}
      for i, C in ipairs { 0.01, 0.3, 10, 1000 } do
        values[i] = chain:score(cleave.svm { C = C }, function(fitted, held_out)
          return fitted:decision(held_out, { pairwise = true }):totable()
        end)
        local alone = cleave.svm({ C = C }):fit(data:take(train))
        helpers.near(alone:decision(data:take(test), { pairwise = true }), values[i], 5e-3)
      end
      return values
    end
    assert.same(walk(100), walk(0.1))
  end)

  it("keeps the machines that a stopped warm start did not reach", function()
    local data = problems.dataset { rows = 300, features = 4, classes = 4 }
    for _, kernel in ipairs { "rbf", "linear" } do
      local model = cleave.svm({ kernel = kernel, probability = true }):fit(data)
      local values, probabilities = model:decision(data, { pairwise = true }), model:probability(data)
      model:fit(data, {
        resume = true,
        on_progress = function()
          return false
        end,
      })
      assert.is_false(model.report.converged)
      helpers.near(values, model:decision(data, { pairwise = true }), 5e-3)
      helpers.near(probabilities, model:probability(data), 5e-3)
    end
  end)

  it("loses nothing to features whose products underflow a float", function()
    local X, y = problems.rows { rows = 500, features = 3, classes = 2 }
    for _, kernel in ipairs { "rbf", "poly" } do
      local expected = cleave.svm({ kernel = kernel }):fit(X, y):decision(X)
      for _, unit in ipairs { 1e-19, 1e-21, 1e-30 } do
        local tiny = cleave.matrix(X) * unit
        helpers.near(expected, cleave.svm({ kernel = kernel }):fit(tiny, y):decision(tiny), 0.05)
      end
    end
  end)

  it("gives a polynomial's value at a row so far off that it overflows a float", function()
    local X, y = problems.rows { rows = 600, features = 4, classes = 2 }
    local model = cleave.svm({ kernel = "poly", degree = 4, C = 0.01, gamma = 0.05 }):fit(X, y)
    local rows, _, coefficients = model:support()
    local far, sum = { 1e11, 1e11, 1e11, 1 }, 0
    for k, row in ipairs(rows) do
      sum = sum + coefficients[k] * kernels.poly.value(X[row], far, model.options)
    end
    assert.near(1, model:decision(far) / sum, 1e-9)
  end)
end)
