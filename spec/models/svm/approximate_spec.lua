local cleave = require "cleave"
local problems = require "spec.models.svm.problems"

local function split(shape)
  local train = cleave.dataset(problems.rows(shape))
  shape.rows, shape.seed = 2000, 2
  return train, cleave.dataset(problems.rows(shape))
end

describe("an approximate SVM", function()
  local train, test = split { rows = 6000, features = 3, classes = 2, noise = 1.5 }

  it("scores as the exact one does, with few vectors, and says what it is", function()
    for _, kernel in ipairs { "rbf", "linear", "poly" } do
      local exact = cleave.svm { kernel = kernel, coef0 = 1, C = 0.1 }
      local model = exact:with({ approximate = 60 }):fit(train)
      assert.near(exact:fit(train):score(test), model:score(test), 0.01)
      assert.is_true(#model:support() <= 60 and model.report.approximate and model.report.converged)
      assert.is_nil(model.report.objective)
      assert.matches("(approximate)", tostring(model), 1, true)
    end
  end)

  it("follows weights, and gives the exact one's probabilities", function()
    local exact = cleave.svm { probability = true, class_weight = { 1, 3 } }
    local difference = exact:with({ approximate = 60 }):fit(train):probability(test)
      - exact:fit(train):probability(test)
    assert.is_true(difference:map(math.abs):sum() / (2 * #test) < 0.03)
  end)

  it("fits many classes of sparse rows", function()
    local many, unseen = split { rows = 9000, features = 40, classes = 3, density = 0.06 }
    local model = cleave.svm({ approximate = 100 }):fit(many)
    assert.is_true(model.report.approximate)
    assert.near(cleave.svm():fit(many):score(unseen), model:score(unseen), 0.03)
  end)

  it("fits targets that lie far from zero", function()
    local X, y = problems.rows { rows = 5000, features = 2, classes = 0 }
    for i = 1, #y do
      y[i] = y[i] + 1e6
    end
    local model = cleave.svr({ approximate = 100 }):fit(X, y)
    assert.is_true(model.report.approximate)
    assert.near(cleave.svr():fit(X, y):score(X, y), model:score(X, y), 0.01)
  end)

  it("saves like any other, and does not depend on the threads", function()
    local threads, values = cleave.threads(), {}
    for count = 1, 2 do
      cleave.threads(count)
      local model = cleave.svm({ approximate = 100 }):fit(train)
      values[count] = (count == 1 and model or cleave.restore(model:dump())):decision(test):column(1)
    end
    cleave.threads(threads)
    assert.same(values[1], values[2])
  end)

  it("leaves a usable model when it is stopped", function()
    local model = cleave.svm({ approximate = 60 }):fit(train, {
      on_progress = function()
        return false
      end,
    })
    assert.is_false(model.report.converged)
    assert.near(cleave.svm():fit(train):score(test), model:score(test), 0.03)
  end)

  it("is exact where that is as quick", function()
    local model = cleave.svm({ approximate = true }):fit(test)
    assert.is_nil(model.report.approximate)
    assert.equal(cleave.svm():fit(test).report.objective, model.report.objective)
  end)

  it("refuses what it cannot solve", function()
    for _, options in ipairs {
      { nu = 0.5 },
      { C = math.huge },
      { kernel = "sigmoid" },
      { kernel = "precomputed" },
    } do
      options.approximate = true
      assert.matches("approximate needs", tostring(select(2, pcall(cleave.svm, options))))
    end
  end)
end)
