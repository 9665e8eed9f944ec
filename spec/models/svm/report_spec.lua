local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local problems = require "spec.models.svm.problems"

describe("an SVM's report", function()
  it("has the primal's value at the model's own w and b, even far from the optimum", function()
    for _, family in ipairs { "svm", "svr" } do
      local X, y = problems.rows { rows = 120, features = 3, classes = family == "svm" and 2 or 0 }
      local model = cleave[family]({ kernel = "linear", C = 3, tolerance = 0.5 }):fit(X, y)
      local primal = (cleave.matrix { (model:weights()) } ^ 2):sum() / 2
      for i, f in ipairs(model:decision(X):column(1)) do
        local loss = family == "svm" and 1 - (2 * y[i] - 3) * f or math.abs(y[i] - f) - 0.1
        primal = primal + 3 * math.max(loss, 0)
      end
      assert.near(primal, model.report.primal, 1e-9 * primal)
      assert.equal(-model.report.objective, model.report.dual)
      assert.is_true(model.report.dual < primal - 1e-3)
    end
  end)

  it("has a primal and a dual that meet at the optimum of each kind of SVM", function()
    local data = problems.dataset { rows = 90, features = 3, classes = 3 }
    for _, model in ipairs {
      cleave.svm(),
      cleave.svm { C = math.huge, gamma = 3 },
      cleave.svm { nu = 0.6 },
      cleave.svr(),
      cleave.svr { nu = 0.5 },
      cleave.oneclass(),
    } do
      local report = model:with({ tolerance = 1e-8 }):fit(data).report
      assert.near(1, report.primal / report.dual, 1e-6)
    end
  end)

  it("says at once that a hard margin does not exist, and for which classes", function()
    local model = cleave.svm { kernel = "linear", C = math.huge }
    local notices = helpers.notices(function()
      model:fit(cleave.datasets.iris())
    end)
    assert.matches("no margin", notices)
    assert.is_nil(model.report.primal)
    local classes = model.classes
    for _, copy in ipairs { model, cleave.restore(model:dump()) } do
      assert.is_false(copy.report.separable)
      assert.near(0.8176, copy:margin(classes[1], classes[2]), 1e-3)
      local margin, reason = copy:margin(classes[2], classes[3])
      assert.is_nil(margin)
      assert.matches("no margin", reason)
    end
    helpers.notices(function()
      model:fit(cleave.datasets.circles())
    end)
    helpers.raises(function()
      model:distance { 0, 0 }
    end, "no margin")
  end)

  it("keeps a short history of thousands of pairs", function()
    local model = cleave.svm():fit(problems.dataset { rows = 200, features = 2, classes = 100 })
    local history = model.report.history
    assert.equal(4950, history[#history].iteration)
    assert.is_true(#history < 20)
  end)
end)
