local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local problems = require "spec.support.problems"

local BOOK_X, BOOK_Y = { { 3, 3 }, { 4, 3 }, { 1, 1 } }, { 1, 1, -1 }
local GATE_X, XOR = { { 0, 0 }, { 0, 1 }, { 1, 0 }, { 1, 1 } }, { 0, 1, 1, 0 }

-- The textbook's loop in cyclic order. Gives the last plane, the mean one and every one on the way.
local function by_hand(X, y, positive, settings)
  local w, b, mean_w, mean_b, seen = {}, 0, {}, 0, {}
  for j = 1, #X[1] do
    w[j], mean_w[j] = 0, 0
  end
  local visits = settings.epochs * #X
  for visit = 0, visits - 1 do
    local i = visit % #X + 1
    local sign = y[i] == positive and 1 or -1
    if sign * problems.value(w, b, X[i]) <= 0 then
      local step = (settings.rate or 1) * (settings.weights and settings.weights[i] or 1) * sign
      for j, value in ipairs(X[i]) do
        w[j] = w[j] + step * value
      end
      b = b + step
      seen[#seen + 1] = { { table.unpack(w) }, b }
    end
    for j = 1, #w do
      mean_w[j] = mean_w[j] + w[j] / visits
    end
    mean_b = mean_b + b / visits
  end
  return { w, b }, { mean_w, mean_b }, seen
end

local function permutations(items)
  if #items == 1 then
    return { items }
  end
  local all = {}
  for i = 1, #items do
    local rest = { table.unpack(items) }
    local item = table.remove(rest, i)
    for _, order in ipairs(permutations(rest)) do
      all[#all + 1] = { item, table.unpack(order) }
    end
  end
  return all
end

describe("the perceptron", function()
  local X, y = problems.linear { rows = 61, cols = 5, classes = 2, noise = 2 }
  local noisy = cleave.dataset(X, y)

  it("is a userdata that makes the textbook's updates", function()
    local steps = {}
    local model = cleave.perceptron {
      order = "cyclic",
      on_update = function(step)
        steps[step.update] = { step.epoch, step.row, step.w[1], step.w[2], step.b }
      end,
    }
    model:fit(BOOK_X, BOOK_Y)
    assert.equal("cleave.Perceptron", getmetatable(model).__name)
    assert.same({
      { 1, 1, 3, 3, 1 },
      { 1, 3, 2, 2, 0 },
      { 2, 3, 1, 1, -1 },
      { 3, 3, 0, 0, -2 },
      { 4, 1, 3, 3, -1 },
      { 4, 3, 2, 2, -2 },
      { 5, 3, 1, 1, -3 },
    }, steps)
    assert.same({ { 1, 1 }, -3 }, { model:weights() })
    assert.same({ true, 6, 7 }, { model.report.converged, model.report.iterations, model.report.updates })
    assert.near(3 / math.sqrt(2), model:distance { 3, 3 }, 1e-15)
    assert.equal(0, model:loss(BOOK_X, BOOK_Y))
    assert.equal(3 + 1, model:loss(BOOK_X, { -1, 1, 1 }))
    assert.equal(1, model:predict { 1.5, 1.5 })
  end)

  it("solves AND, OR and NAND in every row order", function()
    for _, labels in ipairs { { 0, 0, 0, 1 }, { 0, 1, 1, 1 }, { 1, 1, 1, 0 } } do
      for _, order in ipairs(permutations { 1, 2, 3, 4 }) do
        local model = cleave.perceptron({ order = "cyclic" }):fit(cleave.dataset(GATE_X, labels):take(order))
        assert.is_true(model.report.converged)
        assert.same(labels, model:predict(GATE_X))
      end
    end
  end)

  it("gives up on XOR, and says why", function()
    local report = cleave.perceptron():fit(GATE_X, XOR).report
    assert.same({ false, 1000 }, { report.converged, report.iterations })
    assert.matches("may not be separable", report.reason)
  end)

  it("rounds as a plain loop does, dense or sparse, even where sums nearly tie", function()
    local bits, labels = problems.linear { rows = 203, cols = 37, classes = 4, density = 0.3 }
    for _, row in ipairs(bits) do
      for j, value in ipairs(row) do
        row[j] = value ~= 0 and 1 or 0
      end
    end
    local options = { order = "cyclic", rate = 0.1, epochs = 6 }
    local dense = cleave.perceptron(options):fit(bits, labels)
    local sparse = cleave.perceptron(options):fit(cleave.load(problems.write(bits, labels)))
    for class = 1, 4 do
      local expected = by_hand(bits, labels, class, options)
      assert.same(expected, { dense:weights(class) })
      assert.same(expected, { sparse:weights(class) })
    end
    helpers.raises(function()
      dense:weights()
    end, "4 classes", "model:weights(1)")
  end)

  it("makes a plain loop's updates at extreme rates, on large offsets and with outliers", function()
    for _, distort in ipairs {
      function(value)
        return 1e9 + value / 1000
      end,
      function(value, i)
        return i == 3 and value * 1e12 or value
      end,
    } do
      local rows, labels = problems.linear { rows = 41, cols = 19, classes = 2 }
      for i, row in ipairs(rows) do
        for j, value in ipairs(row) do
          row[j] = distort(value, i)
        end
      end
      for _, rate in ipairs { 1e-200, 1, 1e200 } do
        local options = { order = "cyclic", rate = rate, epochs = 4 }
        local model = cleave.perceptron(options):with({ epochs = 2 }):fit(rows, labels)
        model:fit(rows, labels, { resume = true })
        assert.same(by_hand(rows, labels, 2, options), { model:weights() })
      end
    end
  end)

  it("scales each update by its row and class weights", function()
    local given, combined = {}, {}
    for i = 1, #y do
      given[i], combined[i] = i % 3, i % 3 * (y[i] == 2 and 4 or 1)
    end
    local model = cleave.perceptron { order = "cyclic", epochs = 5, class_weight = { [2] = 4 } }
    model:fit(cleave.dataset(X, y, { weights = given }))
    assert.same(by_hand(X, y, 2, { epochs = 5, weights = combined }), { model:weights() })
  end)

  it("averages over every step", function()
    local _, mean = by_hand(X, y, 2, { epochs = 7 })
    local model = cleave.perceptron({ order = "cyclic", epochs = 7, average = true }):fit(noisy)
    helpers.near(mean, { model:weights() }, 1e-12)
  end)

  it("pockets the best plane on the way", function()
    local _, _, seen = by_hand(X, y, 2, { epochs = 9 })
    local best = 0
    for _, plane in ipairs(seen) do
      local right = 0
      for i, row in ipairs(X) do
        right = right + ((problems.value(plane[1], plane[2], row) >= 0) == (y[i] == 2) and 1 or 0)
      end
      best = math.max(best, right / #X)
    end
    assert.near(
      best,
      cleave.perceptron({ order = "cyclic", epochs = 9, pocket = true }):fit(noisy):score(noisy),
      1e-12
    )
  end)

  it("pockets no worse than any epoch's end on many rows", function()
    local data = cleave.dataset(problems.linear { rows = 700, cols = 3, classes = 2 })
    local pocket = cleave.perceptron({ epochs = 6, pocket = true }):fit(data):score(data)
    for epochs = 1, 6 do
      assert.is_true(pocket >= cleave.perceptron({ epochs = epochs }):fit(data):score(data))
    end
  end)

  it("starts from given values, random ones or another model's", function()
    local solved = cleave.perceptron({ init = { w = { 1, 2 }, b = -4 } }):fit(BOOK_X, BOOK_Y)
    assert.same({ { 1, 2 }, -4 }, { solved:weights() })
    assert.same({ { 1, 2 }, -4 }, { cleave.perceptron():fit(BOOK_X, BOOK_Y, { from = solved }):weights() })
    local function from_seed(seed)
      return {
        cleave.perceptron({ init = "random", order = "cyclic", seed = seed }):fit(BOOK_X, BOOK_Y):weights(),
      }
    end
    assert.same(from_seed(1), from_seed(1))
    assert.are_not.same(from_seed(1), from_seed(2))
  end)

  for _, variant in ipairs {
    {},
    { average = true },
    { pocket = true },
    { form = "dual", kernel = "poly", average = true },
  } do
    it(
      "resumes exactly, also from a saved copy: " .. tostring(cleave.perceptron(variant)):match "[^\n]*",
      function()
        local model = cleave.perceptron(variant):with({ epochs = 1 }):fit(noisy)
        model = cleave.restore(model:fit(noisy, { resume = true }):dump()):fit(noisy, { resume = true })
        assert.equal(3, model.report.iterations)
        assert.same(
          model:with({ epochs = 3 }):fit(noisy):decision(noisy):totable(),
          model:decision(noisy):totable()
        )
      end
    )
  end

  it("stops when on_update says so, and resumes in mid-epoch", function()
    local model = cleave.perceptron {
      order = "cyclic",
      on_update = function(step)
        return step.update ~= 5
      end,
    }
    assert.same({ { 3, 3 }, -1 }, { model:fit(BOOK_X, BOOK_Y):weights() })
    assert.equal("stopped by a callback", model.report.reason)
    model:fit(BOOK_X, BOOK_Y, { resume = true })
    assert.same({ { 1, 1 }, -3, 7 }, { (model:weights()), select(2, model:weights()), model.report.updates })
  end)

  it("lets on_update read the model, but not close it or its data", function()
    local model, losses, data = nil, {}, cleave.dataset(BOOK_X, BOOK_Y)
    model = cleave.perceptron {
      order = "cyclic",
      on_update = function()
        losses[#losses + 1] = model:loss(data)
        assert.is_false(pcall(model.close, model))
        assert.is_false(pcall(data.x.close, data.x))
      end,
    }
    model:fit(data)
    assert.same({ 7, 4, 1, 4, 5, 2, 0 }, losses)
  end)

  it("counts the validation rows' mistakes", function()
    local flipped = cleave.dataset(BOOK_X, { -1, -1, 1 })
    local history = cleave.perceptron():fit(BOOK_X, BOOK_Y, { validation = flipped }).report.history
    assert.same({ 0, 3 }, { history[#history].mistakes, history[#history].validation })
  end)

  it("shows each plane every row once an epoch", function()
    local iris, seen = cleave.datasets.iris(), {}
    -- With so large a bias, every row of another class is a mistake.
    local model = cleave.perceptron { init = { w = { 0, 0, 0, 0 }, b = 1e9 }, epochs = 1 }
    local watched = model:with {
      on_update = function(step)
        seen[step.class] = seen[step.class] or {}
        table.insert(seen[step.class], step.row)
      end,
    }
    assert.same(model:fit(iris):decision(iris):totable(), watched:fit(iris):decision(iris):totable())
    for _, class in ipairs(model.classes) do
      local others = {}
      for row, label in ipairs(iris:labels()) do
        others[#others + 1] = label ~= class and row or nil
      end
      table.sort(seen[class])
      assert.same(others, seen[class])
    end
  end)

  it("learns the same with any number of threads", function()
    local digits = cleave.datasets.digits()
    for _, options in ipairs { { epochs = 3, average = true }, { epochs = 2, pocket = true } } do
      local function scores()
        return cleave.perceptron(options):fit(digits):decision(digits:head(20)):totable()
      end
      assert.same(problems.with_threads(1, scores), problems.with_threads(3, scores))
    end
  end)

  it("refuses what makes no sense", function()
    for message, options in pairs {
      ["not both"] = { average = true, pocket = true },
      ['`kernel` needs form = "dual"'] = { kernel = "rbf" },
      ['`init` needs form = "primal"'] = { form = "dual", init = "random" },
      ["a list of numbers"] = { init = { w = { 1, "2" } } },
      ["init.w has 1 weights, but the data has 2"] = { init = { w = { 1 } } },
      ["overflowed"] = { rate = 1e308 },
    } do
      helpers.raises(function()
        cleave.perceptron(options):fit(BOOK_X, BOOK_Y)
      end, message)
    end
    helpers.raises(function()
      cleave.perceptron():fit(BOOK_X, BOOK_Y):alphas()
    end, "dual")
  end)

  describe("in the dual form", function()
    it("ends at the textbook's α", function()
      local last
      local model = cleave.perceptron {
        form = "dual",
        order = "cyclic",
        on_update = function(step)
          last = step
        end,
      }
      assert.same({ { 2, 0, 5 }, -3 }, { model:fit(BOOK_X, BOOK_Y):alphas() })
      assert.same({ update = 7, epoch = 5, row = 3, alpha = { 2, 0, 5 }, w = { 1, 1 }, b = -3 }, last)
      assert.same({ { 1, 1 }, -3 }, { model:weights() })
      assert.near(3 / math.sqrt(2), model:distance { 3, 3 }, 1e-15)
    end)

    it("agrees with the primal form on many classes", function()
      local data = cleave.dataset(problems.linear { rows = 50, cols = 4, classes = 3 })
      local primal = cleave.perceptron({ epochs = 8 }):fit(data)
      local dual = primal:with({ form = "dual" }):fit(data)
      helpers.near(primal:decision(data), dual:decision(data), 1e-10)
      helpers.near(primal:distance(data), dual:distance(data), 1e-10)
    end)

    it("solves XOR with a kernel, built in or written in Lua", function()
      local function quadratic(a, b)
        return (a[1] * b[1] + a[2] * b[2] + 1) ^ 2
      end
      local built_in = cleave.perceptron { form = "dual", kernel = "poly", degree = 2, gamma = 1, coef0 = 1 }
      local own = cleave.perceptron { form = "dual", kernel = quadratic }
      assert.same(XOR, built_in:fit(GATE_X, XOR):predict(GATE_X))
      assert.same({ built_in:alphas() }, { own:fit(GATE_X, XOR):alphas() })
      helpers.raises(function()
        own:weights()
      end, "linear kernel")
    end)

    it("is saved from a callback as it stands", function()
      local model = cleave.perceptron { form = "dual", epochs = 2 }
      for _, labels in ipairs { XOR, { 0, 0, 0, 1 } } do
        model:fit(GATE_X, labels, {
          on_progress = function()
            assert.same({ model:alphas() }, { cleave.restore(model:dump()):alphas() })
          end,
        })
      end
    end)

    it("will not resume on other rows", function()
      local model = cleave.perceptron({ form = "dual" }):fit(BOOK_X, BOOK_Y)
      helpers.raises(function()
        model:fit({ { 3, 3 }, { 4, 3 }, { 1, 2 } }, BOOK_Y, { resume = true })
      end, "same rows")
      assert.same(BOOK_Y, model:predict(BOOK_X))
    end)
  end)

  it("is shown update by update in the tour", function()
    local result = helpers.run { helpers.executable, "scripts/tour/perceptron_updates.lua" }
    assert.matches("update 7, row 3: w = (1, 1), b = -3", result.out, 1, true)
    assert.matches("update 7, row 3: α = (2, 0, 5), b = -3", result.out, 1, true)
    assert.equal(0, result.status, result.err)
  end)
end)

describe("a perceptron's objective", function()
  it("sums the last epoch's mistakes as they were met", function()
    local X, y = { { 3, 3 }, { 4, 3 }, { 1, 1 } }, { 1, 1, -1 }
    local model = cleave.perceptron { order = "cyclic" }
    assert.equal(0, model:fit(X, y).report.objective)
    -- The first row is met at f = 0, and the third at w = (3, 3), b = 1.
    assert.equal(7, model:with({ epochs = 1 }):fit(X, y).report.objective)
  end)

  it("is that of the last whole epoch, wherever the fit was stopped", function()
    local moons, options = cleave.datasets.moons(), { order = "cyclic", epochs = 1 }
    local whole = cleave.perceptron(options):fit(moons).report
    function options.on_update(step)
      return step.update ~= 5 and step.epoch == 1
    end
    local model = cleave.perceptron(options):fit(moons)
    assert.is_nil(model.report.objective)
    local saved = cleave.restore(model:dump())
    for _, resumed in ipairs { saved, model, model } do
      local report = resumed:fit(moons, { resume = true }).report
      assert.same({ 1, whole.mistakes }, { report.iterations, report.mistakes })
      helpers.near(whole.objective, report.objective, 1e-12)
    end
  end)
end)
