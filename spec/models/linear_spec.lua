local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local problems = require "spec.support.problems"

local it_with_data = helpers.with_data(it, pending)
local objective = problems.objective
local LOSSES = { "squared_hinge", "hinge" }
local SMOOTH = { { loss = "logistic" }, { loss = "logistic", penalty = "l1" }, { penalty = "l1" } }

local function own_objective(X, y, model)
  local classes = model.classes
  if not classes or #classes == 2 then
    return objective(X, y, model.options, classes and classes[2], model:weights())
  end
  local sum = 0
  for _, class in ipairs(classes) do
    sum = sum + objective(X, y, model.options, class, model:weights(class))
  end
  return sum
end

-- Trains Debian's LIBLINEAR on the model's problem, and scores the weights in its model file.
local function liblinear_objective(X, y, path, model)
  local options, output = model.options, helpers.temporary "liblinear.model"
  local solver = options.loss == "hinge" and (model.classes and 3 or 13) or (model.classes and 2 or 11)
  if options.loss == "logistic" or options.penalty == "l1" then
    solver = options.penalty == "l2" and 0 or options.loss == "logistic" and 6 or 5
  end
  local result = helpers.run {
    "liblinear-train",
    "-q",
    "-B",
    1,
    "-e",
    1e-7,
    "-s",
    solver,
    "-c",
    options.C,
    "-p",
    options.epsilon or 0,
    path,
    output,
  }
  assert.equal(0, result.status, result.out .. result.err)
  local header, body = helpers.read(output):match "^(.*)\nw\n(.*)$"
  local columns = {}
  for line in body:gmatch "[^\n]+" do
    local k = 0
    for word in line:gmatch "%S+" do
      k = k + 1
      columns[k] = columns[k] or {}
      table.insert(columns[k], tonumber(word))
    end
  end
  local labels, sum = (header:match "label ([^\n]*)" or ""):gmatch "%S+", 0
  for _, w in ipairs(columns) do
    local b = table.remove(w)
    sum = sum + objective(X, y, options, tonumber(labels() or ""), w, b)
  end
  return sum
end

local function assert_close(expected, actual, share)
  assert.near(expected, actual, share * math.abs(expected))
end

describe("a linear SVM", function()
  -- With the bias as a feature the rows are (1, 1) and (-1, 1), so b = 0 and w is alone:
  -- the least of w²/2 + 2C(1 - w)² is at 4C / (1 + 4C), and of w²/2 + 2C(1 - w) at min(1, 2C).
  it("finds the optimum of two rows, for a C of any size", function()
    for _, C in ipairs { 1e-9, 0.25, 1, 1e9 } do
      for loss, expected in pairs { squared_hinge = 4 * C / (1 + 4 * C), hinge = math.min(1, 2 * C) } do
        local model = cleave
          .linear_svm({ C = C, loss = loss, tolerance = 1e-7 })
          :fit({ { 1 }, { -1 } }, { "yes", "no" })
        assert.is_true(model.report.converged)
        assert_close(expected, model:weights()[1], 1e-3)
        assert_close(1 / expected, model:margin(), 1e-3)
        assert.near(-3, model:distance { -3 }, 1e-3)
      end
    end
  end)

  it_with_data("reaches LIBLINEAR's objectives on heart_scale", function(folder)
    local data = cleave.load(folder .. "/libsvm/heart_scale")
    for loss, expected in pairs { squared_hinge = 115.137423, hinge = 92.957716 } do
      local model = cleave.linear_svm({ loss = loss, tolerance = 1e-6 }):fit(data)
      assert_close(expected, model.report.objective, 1e-5)
      assert.near(229 / 270, model:score(data), 1e-12)
    end
  end)

  for name, shape in pairs {
    ["tall and dense"] = { rows = 150, cols = 7 },
    ["tall and sparse"] = { rows = 500, cols = 60, density = 0.1 },
    ["wide and dense"] = { rows = 30, cols = 400 },
    ["wide and sparse"] = { rows = 120, cols = 500, density = 0.03 },
  } do
    it("agrees with LIBLINEAR on random problems that are " .. name, function()
      for seed, classes in ipairs { 2, 3, false } do
        shape.seed, shape.classes = seed, classes or nil
        local X, y = problems.linear(shape)
        local path = problems.write(X, y)
        for _, loss in ipairs(LOSSES) do
          local new = classes and cleave.linear_svm or cleave.linear_svr
          local model =
            new({ loss = loss, C = ({ 0.3, 0.05, 0.1 })[seed], tolerance = 1e-7 }):fit(cleave.load(path))
          local ours, theirs = own_objective(X, y, model), liblinear_objective(X, y, path, model)
          assert.is_true(model.report.converged)
          assert_close(ours, model.report.objective, 1e-9)
          assert_close(theirs, ours, 1e-4)
          assert.is_true(ours <= theirs * (1 + 1e-7))
        end
      end
    end)

    it("agrees with LIBLINEAR's logistic loss and L1 penalty on problems that are " .. name, function()
      for seed, classes in ipairs { 2, 3 } do
        shape.seed, shape.classes = seed, classes
        local X, y = problems.linear(shape)
        local path = problems.write(X, y)
        for _, options in ipairs(SMOOTH) do
          local model =
            cleave.linear_svm(options):with({ C = 1.5 / seed, tolerance = 1e-7 }):fit(cleave.load(path))
          local ours, theirs = own_objective(X, y, model), liblinear_objective(X, y, path, model)
          assert.is_true(model.report.converged)
          assert_close(ours, model.report.objective, 1e-9)
          -- On wide data, LIBLINEAR's -s 5 runs out of iterations well above the optimum.
          assert_close(theirs, ours, (options.loss or shape.rows > shape.cols) and 1e-4 or 0.1)
          assert.is_true(ours <= theirs * (1 + 1e-7))
        end
      end
    end)
  end

  it("reaches a zero gradient on data large enough to be quantized, with any number of threads", function()
    local X, y = problems.linear { rows = 2700, cols = 101, classes = 2, offset = 1 }
    local data = cleave.dataset(X, y)
    local function plane()
      return { cleave.linear_svm({ tolerance = 1e-12 }):fit(data):weights() }
    end
    local w, b = table.unpack(problems.with_threads(1, plane))
    assert.same({ w, b }, problems.with_threads(3, plane))
    local pulls = {}
    for i, row in ipairs(X) do
      local sign = y[i] == 2 and 1 or -1
      pulls[i] = 2 * sign * math.max(0, 1 - sign * problems.value(w, b, row))
    end
    helpers.near(w, cleave.matrix({ pulls }):dot(data.x):row(1), 1e-4)
  end)

  it("fits dense rows, sparse rows and sparse rows with zeros alike", function()
    for _, density in ipairs { 0.1, 0.6 } do
      local X, y = problems.linear { rows = 80, cols = 20, classes = 3, density = density }
      local model = cleave.linear_svm { loss = "hinge" }
      local expected = { model:fit(X, y):weights(2) }
      assert.same(expected, { model:fit(cleave.load(problems.write(X, y))):weights(2) })
      assert.same(expected, { model:fit(cleave.load(problems.write(X, y, true))):weights(2) })
    end
  end)

  it("treats a row's weight as that many copies", function()
    for _, cols in ipairs { 4, 400 } do
      local X, y = problems.linear { rows = 40, cols = cols, classes = 2 }
      local weights, copies = {}, {}
      for i = 1, #X do
        weights[i] = i % 3
        for _ = 1, weights[i] * (y[i] == 1 and 2 or 1) do
          copies[#copies + 1] = i
        end
      end
      for _, loss in ipairs(LOSSES) do
        local plain = cleave.linear_svm { loss = loss, C = 0.002, tolerance = 1e-9 }
        local weighted =
          plain:with({ class_weight = { [1] = 2 } }):fit(cleave.dataset(X, y, { weights = weights }))
        helpers.near({ plain:fit(cleave.dataset(X, y):take(copies)):weights() }, { weighted:weights() }, 1e-4)
      end
    end
  end)

  it("takes more classes than go through the rows at once", function()
    local X, y = problems.linear { rows = 300, cols = 30, classes = 30 }
    local model, sides = cleave.linear_svm():fit(X, y), {}
    local last = model.classes[#model.classes]
    for i, label in ipairs(y) do
      sides[i] = label == last
    end
    assert.is_true(#model.classes > 24)
    helpers.near({ cleave.linear_svm():fit(X, sides):weights() }, { model:weights(last) }, 1e-9)
    assert.near(
      model:decision(X[1])[#model.classes] * model:margin(last),
      model:distance(X[1])[#model.classes],
      1e-12
    )
  end)

  it("reaches the same optimum sooner from a warm start", function()
    for _, shape in ipairs {
      { rows = 300, cols = 8, classes = 2 },
      { rows = 200, cols = 400, classes = 2, density = 0.05 },
    } do
      local data = cleave.dataset(problems.linear(shape))
      for _, loss in ipairs(LOSSES) do
        local cold = cleave.linear_svm({ loss = loss }):fit(data)
        local again = cold:with({}):fit(data, { from = cold })
        local other = cold:with({}):fit(data, { from = cold:with({ C = 0.1 }):fit(data:head(150)) })
        assert.is_true(again.report.iterations < cold.report.iterations)
        assert_close(cold.report.objective, again.report.objective, 1e-5)
        assert_close(cold.report.objective, other.report.objective, 1e-5)
      end
    end
  end)

  it("stops on request with a usable model, and resumes", function()
    local data = cleave.datasets.iris()
    local model = cleave.linear_svm({ loss = "hinge" }):fit(data, {
      on_progress = function(info)
        return info.iteration < 3
      end,
    })
    assert.same({ false, 3 }, { model.report.converged, model.report.iterations })
    assert.equal(#data, #model:predict(data))
    assert.is_true(model:fit(data, { resume = true }).report.converged)
    assert_close(model:with({}):fit(data).report.objective, model.report.objective, 1e-5)
  end)

  it("finds the hard margin with a huge C", function()
    -- The least |w|² + b² with w·(3, 3) + b = 1 and w·(1, 1) + b = -1.
    for _, loss in ipairs(LOSSES) do
      local model = cleave
        .linear_svm({ C = 1e8, loss = loss })
        :fit({ { 3, 3 }, { 4, 3 }, { 1, 1 } }, { 1, 1, -1 })
      assert.is_true(model.report.converged)
      helpers.near({ { 0.5, 0.5 }, -2 }, { model:weights() }, 1e-3)
    end
  end)

  it("solves columns of very different sizes and large offsets", function()
    local X, y = problems.linear { rows = 200, cols = 4, classes = 2 }
    local raw = {}
    for i, row in ipairs(X) do
      raw[i] = { row[1] * 1e5, row[2] + 1e4, row[3], row[4], 1e6 }
    end
    for _, loss in ipairs(LOSSES) do
      local model = cleave.linear_svm { loss = loss }
      local w, b = model:fit(X, y):weights()
      local same_boundary = { w[1] / 1e5, w[2], w[3], w[4], (b - 1e4 * w[2]) / 1e6 }
      assert.is_true(model:fit(raw, y).report.converged)
      assert.is_true(own_objective(raw, y, model) <= objective(raw, y, model.options, 2, same_boundary, 0))
    end
  end)

  it("never claims an optimum that it has not reached", function()
    local X, y = problems.linear { rows = 90, cols = 12, classes = 2, noise = 9 }
    for _, loss in ipairs(LOSSES) do
      local model = cleave.linear_svm { loss = loss }
      -- From here on the weights are too small to count, so the optimum stays the same.
      local optimum = model:fit(cleave.matrix(X) * 1e4, y).report.objective
      for power = 6, 40, 2 do
        helpers.notices(function()
          model:fit(cleave.matrix(X) * 10.0 ^ power, y)
        end)
        local reached = math.abs(model.report.objective / optimum - 1) < 2e-5
        assert.is_true(model.report.converged and reached or not model.report.converged and power > 8, power)
      end
    end
  end)

  it("says so, with advice, where rounding hides the optimum", function()
    local X, y = problems.linear { rows = 90, cols = 12, classes = 2, noise = 9 }
    local notices, model = helpers.notices(function()
      return cleave.linear_svm():fit(cleave.matrix(X) * 1e40, y)
    end)
    assert.is_false(model.report.converged)
    assert.matches("cleave.standardize()", model.report.reason, 1, true)
    assert.matches("stalled", notices)
  end)
end)

describe("linear SVR", function()
  it("is flat when every target is inside the tube", function()
    local model = cleave.linear_svr({ epsilon = 1 }):fit({ { 1 }, { 2 }, { 3 } }, { 0.5, -0.25, 0.125 })
    assert.is_true(model.report.converged)
    assert.equal(0, cleave.restore(model:dump()):predict { 7 })
  end)

  it("fits a line, and with the hinge ignores an outlier", function()
    local X, y = { { 1 }, { 2 }, { 3 }, { 4 }, { 5 } }, { 3, 5, 700, 9, 11 }
    local model = cleave.linear_svr({ C = 100, epsilon = 0, loss = "hinge", tolerance = 1e-9 }):fit(X, y)
    helpers.near({ { 2 }, 1 }, { model:weights() }, 1e-4)
  end)

  it("refuses several outputs, and targets that overflow", function()
    helpers.raises(function()
      cleave.linear_svr():fit({ { 1 }, { 2 } }, { { 1, 2 }, { 3, 4 } })
    end, "cleave.mlp")
    helpers.raises(function()
      cleave.linear_svr():fit({ { 1 }, { 2 } }, { 1e200, -1e200 })
    end, "scale the targets")
  end)
end)

describe("logistic regression and the L1 penalty", function()
  local rows, labels = { { 1 }, { -1 } }, { "yes", "no" }

  -- The least of |w| + 2C log(1 + exp(-w)) is at log(2C - 1), and of |w| + 2C(1 - w)² at 1 - 1/4C.
  it("find the optimum of two rows, which is 0 for a small C", function()
    for _, C in ipairs { 1e-9, 0.2, 3, 1e6 } do
      local optima =
        { logistic = math.log(math.max(2 * C - 1, 1)), squared_hinge = math.max(1 - 0.25 / C, 0) }
      for loss, expected in pairs(optima) do
        local model =
          cleave.linear_svm({ C = C, loss = loss, penalty = "l1", tolerance = 1e-7 }):fit(rows, labels)
        assert.is_true(model.report.converged)
        assert_close(expected, model:weights()[1], 1e-3)
      end
    end
  end)

  it("give a useless feature a weight of exactly 0", function()
    local X = { { 1, 0.1 }, { 2, -0.2 }, { -1, 0.2 }, { -2, 0.1 } }
    for _, loss in ipairs { "logistic", "squared_hinge" } do
      local w = cleave.linear_svm({ loss = loss, penalty = "l1" }):fit(X, { 2, 2, 1, 1 }):weights()
      assert.is_true(w[1] > 0 and w[2] == 0)
    end
  end)

  it("count a weight as so many copies of the row", function()
    local X, y = problems.linear { rows = 40, cols = 5, classes = 3 }
    local weights, copies = {}, {}
    for i = 1, #X do
      weights[i] = i % 3
      table.move({ i, i }, 1, weights[i], #copies + 1, copies)
    end
    for _, options in ipairs(SMOOTH) do
      local weighted = cleave.linear_svm(options):fit(cleave.dataset(X, y, { weights = weights }))
      local repeated = cleave.linear_svm(options):fit(cleave.dataset(X, y):take(copies))
      assert_close(repeated.report.objective, weighted.report.objective, 2e-5)
    end
  end)

  it("reach the same optimum from another model's planes, with any number of threads", function()
    local data = cleave.datasets.digits():head(300)
    local other = cleave.linear_svm({ loss = "hinge", C = 100 }):fit(data)
    for _, options in ipairs(SMOOTH) do
      local function fitted()
        return cleave.linear_svm(options):fit(data, { from = other })
      end
      local warm = problems.with_threads(1, fitted)
      assert.is_true(warm.report.converged)
      assert.same({ warm:weights(3) }, { problems.with_threads(3, fitted):weights(3) })
      assert_close(cleave.linear_svm(options):fit(data).report.objective, warm.report.objective, 2e-5)
    end
  end)

  it("give probabilities that sum to 1, however far away the row is", function()
    local model = cleave.linear_svm({ loss = "logistic" }):fit(rows, labels)
    local yes = 1 / (1 + math.exp(-model:decision { 0.7 }))
    helpers.near({ 1 - yes, yes }, model:probability { 0.7 }, 1e-15)
    assert.same({ 1, 0 }, model:probability { -1e9 })
    local text = "solver_type L2R_LR\nnr_class 3\nlabel 1 2 3\nnr_feature 1\nbias -1\nw\n1 3 2\n"
    assert.same({ 1, 0, 0 }, cleave.restore(text):probability { -1e4 })
    assert.equal(2, cleave.restore(text):predict { 1e4 })
  end)

  it("refuse what has no meaning", function()
    helpers.raises(function()
      cleave.linear_svm { loss = "hinge", penalty = "l1" }
    end, "needs a smooth loss")
    helpers.raises(function()
      cleave.linear_svm():fit(rows, labels):probability { 1 }
    end, "gives no probabilities")
  end)
end)
