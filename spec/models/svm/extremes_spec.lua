-- Options at the ends of their ranges, and data on which a shortcut in the arithmetic would show.
local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local kernels = require "cleave.models.kernels"
local native = require "cleave.native"
local problems = require "spec.models.svm.problems"
local tables = require "cleave.tables"

-- f(x) less the bias, summed in Lua from the kernel's definition.
local function plain_sum(model, X, probe)
  local rows, _, coefficients = model:support()
  local kernel, options, sum = kernels[model.options.kernel].value, tables.merge(model.options), 0
  for k, row in ipairs(rows) do
    sum = sum + coefficients[k] * kernel(X[row], probe, options)
  end
  return sum
end

local function assert_plain_decisions(model, X, probes, tolerance)
  local bias = model:decision(X[probes[1]]) - plain_sum(model, X, X[probes[1]])
  for _, i in ipairs(probes) do
    assert.near(plain_sum(model, X, X[i]) + bias, model:decision(X[i]), tolerance)
  end
end

local function assert_optimal(model, data, what)
  assert.is_true(model.report.converged, what)
  assert.is_true(model:kkt(data) <= model.options.tolerance, what)
end

describe("an SVM with an option at the end of its range", function()
  local ENDS = {
    C = { 1e-300, 1e-8, 1e6, 1e300 },
    nu = { 1e-300, 1e-6, 1 },
    epsilon = { 0, 1e-300, 1e300 },
    gamma = { 1e-300, 1e-9, 1e9, 1e300 },
    tolerance = { 1e-300, 1e-12, 1e300 },
    degree = { 0, 1, 100 },
    coef0 = { -1e9, -1, 1e9 },
  }
  local FAMILIES = {
    svm = { "C", "nu", "gamma", "tolerance", "degree", "coef0" },
    svr = { "C", "nu", "epsilon", "gamma", "tolerance", "degree", "coef0" },
    oneclass = { "nu", "gamma", "tolerance", "degree", "coef0" },
  }
  for family, names in pairs(FAMILIES) do
    it("ends as " .. family .. ", and is optimal or says that it is not", function()
      local data = problems.dataset { rows = 350, features = 12, classes = family == "svr" and 0 or 2 }
      for _, name in ipairs(names) do
        for _, value in ipairs(ENDS[name]) do
          local what = ("%s = %g"):format(name, value)
          local kernel = name == "degree" and "poly" or name == "coef0" and "sigmoid" or "rbf"
          local model = cleave[family] { kernel = kernel, [name] = value }
          local fitted, failure
          local notices = helpers.notices(function()
            fitted, failure = pcall(model.fit, model, data, { time_limit = 60 })
          end)
          if not fitted then
            assert.matches("overflow", failure, what)
          elseif model.report.converged then
            assert_optimal(model, data, what)
          else
            assert.matches("did not converge", notices, what)
          end
        end
      end
    end)
  end

  it("gives LIBSVM's answer for a tube of no width", function()
    local data = cleave.datasets.diabetes()
    local path = helpers.temporary "diabetes.libsvm"
    data:save(path)
    for _, C in ipairs { 1, 1000 } do
      local model = cleave.svr({ epsilon = 0, C = C }):fit(data, { time_limit = 10 })
      assert_optimal(model, data)
      local command = "svm-train -s 3 -p 0 -c %g -g %.17g %s /dev/null"
      local out = helpers.run(command:format(C, model.options.gamma, helpers.quote(path))).out
      assert.near(1, model.report.objective / tonumber(out:match "obj = (%S+),"), 1e-6)
    end
  end)
end)

describe("an SVM on awkward numbers", function()
  local random = native.random(1)
  local unit = cleave.matrix(400, 40):map(function()
    return random:uniform()
  end)
  local y = tables.map(unit:column(1), function(value)
    return value > 0.5 and 1 or 0
  end)

  for _, family in ipairs { "svm", "svr", "oneclass" } do
    it("sees a tiny spread on a large offset as " .. family, function()
      local expected = cleave[family]():fit(unit, y):decision(unit)
      for _, x in ipairs { unit + 1e8, unit * 1e-8 + 1, unit * 1e-3 - 1e6, unit * 1e-14 + 1e-6 } do
        local model = cleave[family]():fit(x, y)
        assert_optimal(model, cleave.dataset(x, y))
        helpers.near(expected, model:decision(x), 5e-3)
      end
    end)
  end

  it("is not blinded by an outlier, wherever it stands", function()
    local X, labels = problems.rows { rows = 400, features = 5, classes = 2 }
    for _, size in ipairs { 1e3, 999999999, 1e20, 1e200 } do
      for _, place in ipairs { 1, 2, 400 } do
        local rows = tables.merge(X, { [place] = { size, 0, 0, 0, 0 } })
        local model = cleave.svm({ gamma = 0.2 }):fit(rows, labels)
        assert_optimal(model, cleave.dataset(rows, labels))
        assert_plain_decisions(model, rows, { 3, 50, 51, place }, 1e-3)
      end
    end
  end)

  it("solves the linear kernel beside an outlier that is no support vector", function()
    local X, labels = problems.rows { rows = 400, features = 5, classes = 2 }
    local w = cleave.svm({ kernel = "linear" }):fit(X, labels):weights()
    local rows = { (cleave.matrix { w } * 1e9):row(1), table.unpack(X) }
    local model = cleave.svm({ kernel = "linear" }):fit(rows, { 2, table.unpack(labels) })
    assert.is_true(model.report.converged)
    helpers.near(w, (model:weights()), 0.02)
  end)

  it("gives a linear kernel the same w on a large offset, also once it is saved", function()
    local options = { kernel = "linear", C = 30, tolerance = 1e-4 }
    local far = unit + 1e8
    local model = cleave.svm(options):fit(far, y)
    assert_optimal(model, cleave.dataset(far, y))
    helpers.near((cleave.svm(options):fit(far - 1e8, y):weights()), (model:weights()), 1e-3)
    assert.same(model:decision(far):totable(), cleave.restore(model:dump()):decision(far):totable())
  end)

  it("does not claim to converge where rounding decides an outlier's side", function()
    local X, labels = problems.rows { rows = 60, features = 2, classes = 2 }
    local model = cleave.svm { kernel = "linear", tolerance = 1e-9 }
    local w = model:fit(X, labels):weights()
    X[61], labels[61] = { w[2] * 1e15, -w[1] * 1e15 }, 1
    helpers.notices(function()
      model:fit(X, labels)
    end)
    assert.is_true(not model.report.converged or model:kkt(X, labels) <= 1e-9)
  end)

  it("recomputes a gradient whose huge first terms have cancelled", function()
    local X = {}
    for i = 1, 400 do
      X[i] = { i % 7 == 0 and 1e8 + random:uniform() or 0, i % 11 == 0 and 1e8 + random:uniform() or 0 }
    end
    assert_optimal(cleave.oneclass({ kernel = "linear" }):fit(X), cleave.dataset(X))
  end)

  it("keeps the digits of a timestamp in a column that few rows use", function()
    local X, labels = problems.rows { rows = 300, features = 80, classes = 2, density = 0.02 }
    for i = 20, 300, 20 do
      X[i][80] = 1.7e9 + i / 100
    end
    local data = cleave.dataset(cleave.matrix(X):compress(), labels)
    local model = cleave.svm({ gamma = 0.3 }):fit(data)
    assert_optimal(model, data)
    assert_plain_decisions(model, X, { 1, 20, 40, 160, 300 }, 1e-6)
  end)

  it("tells rows apart when every kernel value is nearly 1", function()
    local X, labels = problems.rows { rows = 600, features = 5, classes = 2 }
    local model = cleave.svm({ gamma = 1e-9 }):fit(X, labels)
    assert_plain_decisions(model, X, { 1, 2, 3, 4 }, 1e-11)
  end)

  it("fits targets on a large offset as it does without one", function()
    local X, targets = problems.rows { rows = 300, features = 3, classes = 0 }
    local moved = (cleave.matrix { targets } + 1e12):row(1)
    for _, options in ipairs { {}, { nu = 0.5 } } do
      local plain, far = cleave.svr(options):fit(X, targets), cleave.svr(options):fit(X, moved)
      helpers.near(plain:decision(X), far:decision(X) - 1e12, 5e-3)
    end
  end)

  it("takes the middle of the optimal biases when every α is at its bound", function()
    for seed = 1, 8 do
      local X, labels = problems.rows { rows = 270, features = 4, classes = 2, seed = seed }
      for i = 1, 7 * seed do
        labels[i] = 1
      end
      local model = cleave.svm({ C = 1e-3, class_weight = "balanced" }):fit(X, labels)
      assert.equal(#X, #model:support())
      -- y·f ≤ 1 for all rows, so the middle leaves the two classes' extremes equally far from ±1.
      local highest, lowest = -math.huge, math.huge
      for i, f in ipairs(model:decision(X):column(1)) do
        highest = labels[i] == 2 and math.max(highest, f) or highest
        lowest = labels[i] == 1 and math.min(lowest, f) or lowest
      end
      assert.near(0, highest + lowest, 1e-5)
    end
  end)
end)
