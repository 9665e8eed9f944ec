-- The linear solvers at the ends of each option's range, on awkward features. The truth is the
-- objective of the reported weights, summed here, and that of every other fit of the same rows.
local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local problems = require "spec.support.problems"

local LOSSES = { "squared_hinge", "hinge" }

local SHAPES = {
  ["separable rows"] = { rows = 40, cols = 4, noise = 0 },
  ["noisy rows"] = { rows = 40, cols = 4, noise = 2 },
  ["more features than rows"] = { rows = 12, cols = 24 },
  ["rows wide enough for coordinate descent"] = { rows = 10, cols = 330 },
}

local DISTORTIONS = {
  ["as they are"] = function(value)
    return value
  end,
  ["times 10,000"] = function(value)
    return value * 1e4
  end,
  ["with a tiny spread on a large offset"] = function(value)
    return 1e4 + value / 100
  end,
  ["with an outlier"] = function(value, i)
    return i == 3 and value * 1e7 or value
  end,
  ["in columns of many sizes"] = function(value, _, j)
    return value * 10 ^ (j % 4 * 3 - 3)
  end,
}

local function distorted(X, distortion)
  local rows = {}
  for i, row in ipairs(X) do
    rows[i] = {}
    for j, value in ipairs(row) do
      rows[i][j] = distortion(value, i, j)
    end
  end
  return rows
end

local function quietly_fit(model, X, y)
  local notices = helpers.notices(function()
    model:fit(X, y)
  end)
  assert.equal(model.report.converged, notices == "")
  return model
end

-- A model that claims the optimum must have its own objective, and no other weights may beat it.
local function check_claims(X, y, models, place)
  for _, model in ipairs(models) do
    local options, positive = model.options, model.classes and model.classes[2]
    local own = problems.objective(X, y, options, positive, model:weights())
    local where = ("%s, %s, C = %g"):format(place, options.loss, options.C)
    assert.is_true(model.report.converged or options.C > 1e-3, where)
    for _, other in ipairs(model.report.converged and models or {}) do
      local rival = problems.objective(X, y, options, positive, other:weights())
      assert.near(own, model.report.objective, options.tolerance * own, where)
      assert.is_true(own <= rival * (1 + options.tolerance), where)
    end
  end
end

for name, classes in pairs { linear_svm = 2, linear_svr = false } do
  describe(name .. " at the extremes", function()
    for shape_name, shape in pairs(SHAPES) do
      it("claims only true optima on " .. shape_name, function()
        shape.classes = classes or nil
        local plain, y = problems.linear(shape)
        for place, distortion in pairs(DISTORTIONS) do
          local X, models = distorted(plain, distortion), {}
          for _, loss in ipairs(LOSSES) do
            for _, C in ipairs { 1e-20, 1, 1e5, 1e10 } do
              models[#models + 1] = quietly_fit(cleave[name] { loss = loss, C = C }, X, y)
            end
          end
          check_claims(X, y, models, place)
        end
      end)
    end

    it("keeps its promise at the loosest and the tightest tolerance", function()
      local X, y = problems.linear { rows = 60, cols = 5, classes = classes or nil }
      for _, loss in ipairs(LOSSES) do
        local loose = cleave[name]({ loss = loss, tolerance = 0.999 }):fit(X, y)
        local tight = cleave[name]({ loss = loss, tolerance = 1e-12 }):fit(X, y)
        local impossible = quietly_fit(cleave[name] { loss = loss, tolerance = 1e-300 }, X, y)
        assert.is_true(loose.report.converged and tight.report.converged)
        check_claims(X, y, { loose, tight }, "tolerance")
        assert.near(tight.report.objective, impossible.report.objective, 1e-11 * tight.report.objective)
      end
    end)
  end)
end

describe("a linear SVM at the extremes", function()
  -- Every row then has a slack of 1, so w is C Σ y x, times the loss's slope at 1.
  it("points from one class to the other when C is tiny", function()
    for _, shape in pairs(SHAPES) do
      shape.classes = 2
      local X, y = problems.linear(shape)
      local sum = 0
      for i, row in ipairs(X) do
        sum = sum + (y[i] == 2 and row[1] or -row[1])
      end
      for loss, slope in pairs { hinge = 1, squared_hinge = 2 } do
        local model = cleave.linear_svm({ loss = loss, C = 1e-20 }):fit(X, y)
        assert.near(slope * sum, model:weights()[1] * 1e20, 1e-6)
      end
    end
  end)

  it("proves a hard margin on large features, with every row clear of it", function()
    local X, y = problems.linear { rows = 60, cols = 4, noise = 0, classes = 2 }
    X = distorted(X, DISTORTIONS["times 10,000"])
    local model = cleave.linear_svm({ loss = "hinge", C = 1e5 }):fit(X, y)
    local w, b = model:weights()
    assert.is_true(model.report.converged)
    for i, row in ipairs(X) do
      assert.is_true((y[i] == 2 and 1 or -1) * problems.value(w, b, row) >= 1)
    end
  end)
end)

describe("logistic regression and the L1 penalty on extreme numbers", function()
  local function spoiled(shape, spoil)
    local X, y = problems.linear(shape)
    for i, row in ipairs(X) do
      spoil(row, i)
    end
    return cleave.dataset(X, y)
  end

  for name, spoil in pairs {
    ["a constant and a repeated column"] = function(row)
      row[1], row[2] = 3, row[3]
    end,
    ["a column of zeros"] = function(row)
      row[1] = 0
    end,
    ["an offset"] = function(row)
      row[1], row[2] = row[1] + 1e4, row[2] + 2000
    end,
    ["columns of any size"] = function(row)
      row[1], row[2] = row[1] * 1e6, row[2] * 1e-6
    end,
    ["an outlier"] = function(row, i)
      row[1] = i == 1 and 999999999 or row[1]
    end,
  } do
    it("converge with " .. name, function()
      for _, shape in ipairs { { rows = 80, cols = 5, classes = 2 }, { rows = 12, cols = 300, classes = 2 } } do
        local data = spoiled(shape, spoil)
        for _, C in ipairs { 1e-4, 1, 100 } do
          for _, options in ipairs {
            { C = C, loss = "logistic" },
            { C = C, loss = "logistic", penalty = "l1" },
            { C = C, penalty = "l1" },
          } do
            local report = cleave.linear_svm(options):fit(data).report
            assert(
              report.converged,
              ("%d rows, C = %g, %s, %s"):format(#data, C, options.loss, options.penalty)
            )
          end
        end
      end
    end)
  end
end)
