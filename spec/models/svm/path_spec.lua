-- A sweep starts each SVM from the one before, which must not show in the scores.
local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local problems = require "spec.models.svm.problems"

local it_with_data = helpers.with_data(it, pending)

local COSTS = { 1e-4, 1e-3, 0.01, 0.1, 1, 10 }

local function assert_scores_as_separate_fits(model, data, metric, tolerance)
  helpers.notices(function()
    local result =
      cleave.sweep { model = model, data = data, space = { C = COSTS }, metric = metric, folds = 3, jobs = 1 }
    for _, trial in ipairs(result.trials) do
      local alone = cleave.cross_validate(model:with(trial.params), data, { metric = metric, folds = 3 })
      helpers.near(alone.scores, trial.scores, tolerance, trial.key)
    end
  end)
end

describe("a sweep of an SVM over C", function()
  local X, y = problems.rows { rows = 330, features = 16, classes = 2, noise = 2 }
  for i = 1, 70 do
    y[i] = 1
  end
  local uneven = cleave.dataset(X, y)

  for name, options in pairs {
    ["the defaults"] = {},
    ["every α at its bound"] = { class_weight = "balanced", gamma = 1e-4 },
    ["a kernel so narrow that the bias decides"] = { class_weight = "balanced", gamma = 100 },
    ["the sigmoid kernel"] = { kernel = "sigmoid", gamma = 0.5 },
    ["an indefinite polynomial"] = { kernel = "poly", coef0 = -1 },
    ["the linear kernel"] = { kernel = "linear" },
    ["a loose tolerance"] = { tolerance = 0.5 },
  } do
    it("scores as separate fits do with " .. name, function()
      assert_scores_as_separate_fits(cleave.svm(options), uneven, "accuracy", 0)
      assert_scores_as_separate_fits(cleave.svm(options), uneven, "auc", 2e-3)
    end)
  end

  it("scores as separate fits do with many classes, and for regression", function()
    local classes = problems.dataset { rows = 240, features = 5, classes = 4 }
    assert_scores_as_separate_fits(cleave.svm { class_weight = "balanced" }, classes, "accuracy", 0)
    local numbers = problems.dataset { rows = 240, features = 3, classes = 0 }
    for _, options in ipairs { {}, { epsilon = 0 }, { nu = 0.4 }, { kernel = "sigmoid" } } do
      assert_scores_as_separate_fits(cleave.svr(options), numbers, "mse", 1e-3)
    end
  end)

  it_with_data("scores as separate fits do on heart_scale", function(folder)
    local data = cleave.load(folder .. "/libsvm/heart_scale")
    assert_scores_as_separate_fits(
      cleave.svm { class_weight = "balanced", gamma = 1e-4 },
      data,
      "accuracy",
      0
    )
    assert_scores_as_separate_fits(cleave.svm { kernel = "sigmoid", gamma = 1 }, data, "accuracy", 0)
  end)
end)
