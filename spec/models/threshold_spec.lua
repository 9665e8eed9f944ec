local cleave = require "cleave"
local helpers = require "spec.support.helpers"

-- The chance of `true` is the logistic function of 2x - 3.
local function rare(count)
  local draws, rows, y = cleave.random(1):uniform(count, 2), {}, {}
  for i = 1, count do
    rows[i] = { 6 * draws:get(i, 1) - 3 }
    y[i] = draws:get(i, 2) < 1 / (1 + math.exp(3 - 2 * rows[i][1]))
  end
  return cleave.dataset(rows, y)
end

describe("cleave.threshold", function()
  local data = rare(200)

  it("finds the cut that Bayes's rule gives for the costs", function()
    local model = cleave.calibrate(cleave.linear_svm(), { folds = 2 })
    assert.near(
      0.2,
      cleave.threshold(model, { costs = { false_negative = 4 }, folds = 2 }):fit(rare(6000)).threshold,
      0.06
    )
  end)

  it("chooses as well as trying every cut, for built-in and registered metrics", function()
    cleave.register("metric", "own_f1", {
      goal = "max",
      score = function(truth, predicted)
        return cleave.metrics.f1(truth, predicted)
      end,
    })
    local truth, scores = data:head(60):labels(), data:head(60):matrix():column(1)
    for _, metric in ipairs { "accuracy", "balanced_accuracy", "f1", "mcc", "positive_f1", "own_f1" } do
      local function at(cut)
        return cleave.metrics[metric](
          truth,
          require("cleave.tables").map(scores, function(score)
            return score >= cut
          end)
        )
      end
      local chosen = at(cleave.best_threshold(truth, scores, { metric = metric }))
      for _, cut in ipairs(scores) do
        assert.is_true(at(cut) <= chosen + 1e-12, metric)
      end
    end
  end)

  it("cuts a fitted model at once, and keeps the cut in a file and in exported code", function()
    for _, inner in ipairs { cleave.linear_svm():fit(data), cleave.calibrate(cleave.svm()):fit(data) } do
      for _, positive in ipairs { true, false } do
        local model = cleave.restore(cleave.threshold(inner, { at = 0.3, positive = positive }):dump())
        local path = helpers.temporary "cut.lua"
        model:export(path)
        local exported = dofile(path)
        for x = -3, 3, 0.1 do
          local score = inner.family.name == "calibrate" and inner:probability({ x })[positive and 2 or 1]
            or inner:decision { x } * (positive and 1 or -1)
          assert.equal(score >= 0.3, model:predict { x } == positive)
          assert.equal(model:predict { x }, exported.predict { x })
        end
      end
    end
  end)

  it("is reached by a sweep", function()
    local space = { at = { -0.9, 2 }, C = { 1 } }
    local model = cleave.threshold(cleave.linear_svm())
    local sweep =
      cleave.sweep { model = model, data = data, space = space, metric = "positive_recall", jobs = 1 }
    assert.equal(-0.9, sweep.model.threshold)
  end)

  it("names what it cannot do", function()
    helpers.raises(function()
      cleave.threshold(cleave.svm()):fit(cleave.datasets.iris())
    end, "two classes")
    helpers.raises(function()
      cleave.threshold(cleave.svm(), { positive = "yes" }):fit(data)
    end, "not among the labels")
    helpers.raises(function()
      cleave.threshold(cleave.svm(), { metric = "auc" })
    end, "same for every threshold")
  end)
end)
