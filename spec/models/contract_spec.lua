-- What every model promises, whatever it learns and however it is written.
local cleave = require "cleave"
local has_decision = require("cleave.model").has_decision
local helpers = require "spec.support.helpers"
local native = require "cleave.native"
local tables = require "cleave.tables"

-- `epochs` marks the models for which several short fits must equal one long one.
local MODELS = {
  { "perceptron", { epochs = 20 }, epochs = true },
  { "perceptron", { average = true, epochs = 20 }, title = "averaged perceptron", epochs = true },
  { "perceptron", { form = "dual", kernel = "rbf", epochs = 20 }, title = "dual perceptron", epochs = true },
  {
    "mlp",
    { hidden = { 8 }, rate = 0.05, epochs = 30, patience = false, task = "classification" },
    epochs = true,
  },
  {
    "mlp",
    { hidden = { 8 }, rate = 0.05, epochs = 60, task = "regression" },
    title = "mlp regressor",
    task = "regression",
  },
  {
    "network",
    {
      layers = { cleave.layers.dense { units = 8, activation = "gelu" }, cleave.layers.dropout { p = 0.1 } },
      rate = 0.05,
      epochs = 30,
      patience = false,
      task = "classification",
    },
    epochs = true,
  },
  { "bp", { epochs = 60, task = "classification" }, epochs = true },
  { "svm", { tolerance = 1e-6 } },
  { "svm", { nu = 0.3, tolerance = 1e-6 }, title = "ν-SVM" },
  { "svm", { probability = true, tolerance = 1e-6 }, title = "svm with probabilities" },
  { "svr", { tolerance = 1e-6 }, task = "regression" },
  { "oneclass", { tolerance = 1e-6 }, task = "outliers" },
  { "linear_svm", { tolerance = 1e-8 } },
  { "linear_svm", { loss = "hinge", tolerance = 1e-8 }, title = "linear_svm with hinge loss" },
  { "linear_svr", { tolerance = 1e-8 }, task = "regression" },
  { "hebb", {} },
  { "adaline", { epochs = 50 }, epochs = true },
  { "knn", { task = "classification" } },
  { "knn", { task = "regression" }, title = "knn regressor", task = "regression" },
  { "linear_svm", { tolerance = 1e-8 }, title = "pipeline", piped = true },
}

local CENTRES = { { 2, 0 }, { -1, 1.7 }, { -1, -1.7 } }

-- Rows round one centre for each label, in turn. The third feature is mostly 0.
local function clusters(labels, count, spread)
  local random, rows, y = native.random(5), {}, {}
  for i = 1, count or 60 do
    local class = (i - 1) % #labels + 1
    local function noisy(value)
      return value + (spread or 0.4) * random:normal()
    end
    rows[i] = { noisy(CENTRES[class][1]), noisy(CENTRES[class][2]), i % 5 == 0 and noisy(0) or 0 }
    y[i] = labels[class]
  end
  return rows, y
end

local function problem(task, count, spread)
  local rows, y = clusters({ "a", "b", "c" }, count, spread)
  for i, row in ipairs(task == "regression" and rows or {}) do
    y[i] = row[1] - row[2] / 2 + 0.25
  end
  return cleave.dataset(rows, task ~= "outliers" and y or nil)
end

-- The finest output that a model has, as rows of numbers.
local function outputs(model, x)
  if model.task == "regression" then
    return cleave.matrix(model:predict(x)):t():totable()
  elseif has_decision(model) then
    return model:decision(x, { pairwise = model.family.name == "svm" }):totable()
  end
  return model:probability(x):totable()
end

local function raises(message, method, ...)
  local arguments = table.pack(...)
  helpers.raises(function()
    method(table.unpack(arguments, 1, arguments.n))
  end, message)
end

local function describe_life_cycle(new, data)
  it("says so when it is not fitted", function()
    local model = new()
    for _, method in ipairs { "predict", "decision", "probability", "score", "dump" } do
      raises("not fitted", model[method], model, data)
    end
    assert.matches("not fitted", tostring(model))
  end)

  it("sends an option of fit to its place", function()
    raises("'time_limit' is an option of model:fit", new().with, new(), { time_limit = 1 })
  end)

  it("returns itself from fit, with a report", function()
    local model = new()
    assert.equal(model, model:fit(data))
    local report = model.report
    assert.is_boolean(report.converged)
    assert.is_string(report.reason)
    assert.equal("integer", math.type(report.iterations))
    assert.is_true(report.seconds >= 0)
    assert.is_table(report.history)
    assert.matches(report.reason, tostring(model), 1, true)
  end)

  it("forgets an earlier fit, and makes unfitted copies", function()
    local model = new():fit({ { 1 }, { 50 }, { 2 }, { 60 }, { 3 }, { 70 } }, { 1, 2, 1, 2, 1, 2 })
    assert.is_false(model:with({}).fitted)
    assert.same(outputs(new():fit(data), data), outputs(model:fit(data), data))
  end)

  it("is the same after dump and restore", function()
    local model = new():fit(data)
    local restored = cleave.restore(model:dump())
    assert.same(outputs(model, data), outputs(restored, data))
    assert.same(model:predict(data), restored:predict(data))
  end)

  it("outlives the matrix that it was fitted on", function()
    local x = data:matrix()
    local model = new():fit(x, data:labels())
    local before = outputs(model, data)
    x:set(1, 1, 1e6):close()
    assert.same(before, outputs(model, data))
  end)

  it("is unfitted once it is closed", function()
    local model = new():fit(data)
    model:close()
    model:close()
    assert.is_false(model.fitted)
    raises("is not fitted, since it is closed", model.predict, model, data)
    assert.same(outputs(new():fit(data), data), outputs(model:fit(data), data))
  end)
end

local function describe_inputs(new, data, task)
  it("gives one row what it gives that row in a batch", function()
    local model = new():fit(data)
    local batch = model:predict(data)
    for i = 1, 6 do
      local single = model:predict((data:row(i)))
      if task == "regression" then
        assert.near(batch[i], single, 1e-5)
      else
        assert.equal(batch[i], single)
      end
      helpers.near(outputs(model, data)[i], outputs(model, { (data:row(i)) })[1], 1e-5)
    end
    assert.same(batch, model:predict(data:matrix()))
    assert.same({}, model:predict {})
  end)

  it("learns the same from dense and sparse rows, and predicts either", function()
    local sparse = cleave.dataset(data:matrix(), data:labels(), { sparse = true })
    local from_dense, from_sparse = new():fit(data), new():fit(sparse)
    local expected = outputs(from_dense, data)
    helpers.near(expected, outputs(from_dense, sparse), 1e-4)
    helpers.near(expected, outputs(from_sparse, sparse), 1e-3)
    helpers.near(expected, outputs(from_sparse, data), 1e-3)
  end)

  it("refuses bad rows, and stays fitted", function()
    local model = new():fit(data)
    local before = model:predict(data)
    raises("expected 3 features", model.predict, model, { 1, 2 })
    raises("cleave.prepare()", model.predict, model, { 1, 0 / 0, 0 })
    raises("cleave.prepare()", model.fit, model, { { 1, 0 / 0 }, { 2, 3 } }, { 1, 2 })
    raises("no rows", model.fit, model, data:take {})
    assert.same(before, model:predict(data))
  end)
end

-- A new process has no thread but its first, so the count of its threads shows whether one started.
local THREADS_SCRIPT = [[
  local function count_threads()
    return tonumber(io.open("/proc/self/status"):read("a"):match "Threads:%%s*(%%d+)")
  end
  cleave.threads(1)
  local random, y = cleave.random(1), {}
  local x, queries = random:normal(%d, 200), random:normal(2000, 200)
  for i, value in ipairs(x:column(1)) do
    y[i] = %q == "regression" and value or value < -0.4 and "a" or value < 0.4 and "b" or "c"
  end
  local template, results = cleave.load_model(%q), {}
  for i, threads in ipairs { 1, 3 } do
    cleave.threads(threads)
    local model = template:with(%s):fit(x, y)
    local answer = model.classes and (pcall(model.decision, model, {}) and "decision" or "probability")
    local outputs = cleave.matrix(model[answer or "predict"](model, queries))
    results[i] = model:dump() .. require("cleave.native").digest(outputs)
    io.write(tostring(count_threads() > 1), " ")
  end
  print(results[1] == results[2])]]

local function describe_threads(new, data, entry)
  it("gives the same bits on one thread and on several", function()
    local path = helpers.temporary "template.cleave"
    new():fit(data):save(path)
    local changes = entry[2].epochs and "{ epochs = 2 }"
      or entry[2].tolerance and "{ tolerance = 1e-2 }"
      or "{}"
    local script = THREADS_SCRIPT:format(entry.rows or 1000, entry.task or "classification", path, changes)
    local result = helpers.run_lua(script)
    assert.equal("false true true\n", result.out, result.err)
  end)
end

local function describe_training(new, task, entry)
  local hard = problem(task, 90, 1.5)

  it("stops when on_progress returns false, and can be used and resumed", function()
    local calls = 0
    local model = new():fit(hard, {
      on_progress = function(info)
        calls = calls + 1
        assert.is_number(info.iteration)
        return false
      end,
    })
    assert.equal(1, calls)
    assert.equal(#hard, #model:predict(hard))
    assert.equal(#hard, #model:fit(hard, { resume = true }):predict(hard))
  end)

  it("passes on a callback's error, and can be fitted again", function()
    local model, failure = new(), {}
    local ok, raised = pcall(model.fit, model, hard, {
      on_progress = function()
        error(failure)
      end,
    })
    assert.is_false(ok)
    assert.equal(failure, raised)
    assert.same(outputs(new():fit(hard), hard), outputs(model:fit(hard), hard))
  end)

  it("cannot be refitted or closed by its own callback", function()
    for method, message in pairs { fit = "being trained", close = "in use" } do
      local model = new()
      raises(message, model.fit, model, hard, {
        on_progress = function()
          model[method](model, hard)
        end,
      })
    end
  end)

  it("is usable when its time runs out", function()
    local model = new():fit(hard, { time_limit = 1e-9 })
    assert.is_true(model.report.converged or model.report.reason == "reached the time limit")
    assert.equal(#hard, #model:predict(hard))
  end)

  it("starts from another model, which stays as it was", function()
    local first = new():fit(hard)
    local before = outputs(first, hard)
    local warm, cold = new():fit(hard, { from = first }), new():fit(hard)
    assert.same(before, outputs(first, hard))
    if entry[2].tolerance then -- a solver that starts at its optimum has little left to do
      assert.is_true(warm.report.iterations < cold.report.iterations)
      helpers.near(before, outputs(warm, hard), 1e-2)
    elseif entry[1] ~= "knn" then -- it has no state to go on from
      assert.are_not.same(outputs(cold, hard), outputs(warm, hard))
    end
    local narrow = new():fit({ { 1 }, { 50 }, { 2 }, { 60 }, { 3 }, { 70 } }, { 1, 2, 1, 2, 1, 2 })
    raises("expected 1 features", warm.fit, warm, hard, { from = narrow })
  end)
end

local function describe_classifier(new)
  for _, labels in ipairs {
    { true, false },
    { "是", "否" },
    { 3, 1, 2 },
    { 7, 1, 2 },
    { 0.5, -1.5 },
    { "1", 1, false },
  } do
    it("gives back the labels " .. table.concat(tables.map(labels, tostring), ", "), function()
      local rows, y = clusters(labels)
      local model = new():fit(rows, y)
      local sorted = tables.sorted_keys(tables.positions(labels))
      assert.same(sorted, model.classes)
      for class, label in ipairs(labels) do
        local predicted = model:predict { CENTRES[class][1], CENTRES[class][2], 0 }
        assert.same({ label, tostring(label) }, { predicted, tostring(predicted) })
      end
    end)
  end

  it("has a column for each class, in sorted order", function()
    local model = new():fit(clusters { 3, 1, 2 })
    local scores = has_decision(model) and model:decision { 2, 0, 0 } or model:probability { 2, 0, 0 }
    assert.equal(3, #scores)
    assert.is_true(scores[3] > scores[1] and scores[3] > scores[2])
  end)

  it("puts the second class on the positive side, whichever comes first", function()
    for _, labels in ipairs { { 0, 1 }, { 1, 0 } } do
      local model = new():fit(clusters(labels))
      local score = has_decision(model) and model:decision { 2, 0, 0 }
        or model:probability({ 2, 0, 0 })[2] - 0.5
      assert.equal(labels[1] == 1, score > 0)
    end
  end)

  it("keeps the column of a class with weight 0, and never predicts it", function()
    local rows, y = clusters { "a", "b", "c" }
    local model = new({ class_weight = { b = 0 } }):fit(rows, y)
    assert.same({ "a", "b", "c" }, model.classes)
    assert.is_nil(tables.positions(model:predict(rows)).b)
    assert.equal(3, #outputs(model, rows)[1])
  end)

  it("refuses one class, naming it", function()
    local model = new()
    raises('"only"', model.fit, model, clusters { "only" })
  end)

  it("skips rows with no label", function()
    local rows, y = clusters { "a", "b" }
    local expected = outputs(new():fit(rows, y), rows)
    local notices, model = helpers.notices(function()
      return new():fit({ { 99, 99, 99 }, table.unpack(rows) }, { 0 / 0, table.unpack(y) })
    end)
    assert.matches("skipped 1 of 61 rows", notices)
    assert.same(expected, outputs(model, rows))
  end)
end

for _, entry in ipairs(MODELS) do
  local task = entry.task or "classification"
  local function new(changes)
    local model = cleave[entry[1]](tables.merge(entry[2], changes))
    return entry.piped and cleave.pipeline { cleave.standardize(), model } or model
  end

  describe("the contract of " .. (entry.title or entry[1]) .. ":", function()
    local data = problem(task)
    describe_life_cycle(new, data)
    describe_inputs(new, data, task)
    describe_threads(new, data, entry)
    describe_training(new, task, entry)

    if task == "classification" then
      describe_classifier(new)
    elseif task == "regression" then
      it("learns a plane", function()
        assert.is_true(new():fit(data):score(data) > 0.9)
      end)
    end

    if entry.epochs then
      it("gives after one epoch and two resumes, one of them saved, what three epochs give", function()
        local hard = problem(task, 90, 1.5)
        local model = new({ epochs = 1 }):fit(hard):fit(hard, { resume = true })
        model = cleave.restore(model:dump()):fit(hard, { resume = true })
        assert.same(outputs(new({ epochs = 3 }):fit(hard), hard), outputs(model, hard))
      end)
    end
  end)
end

describe("Ctrl-C in a fit", function()
  local names = { "perceptron", "mlp", "bp", "svm", "svr", "oneclass", "linear_svm", "linear_svr", "adaline" }
  for _, name in ipairs(names) do
    it("stops " .. name .. ", says so and leaves it usable", function()
      local result = helpers.run_lua(([[
        local data, model = cleave.datasets.moons(), cleave.%s()
        local function press() io.popen("kill -INT $PPID"):close() end
        print(select(2, pcall(model.fit, model, data, { on_progress = press })))
        print(#model:predict(data) == #data)]]):format(name))
      assert.matches("interrupted!\ntrue\n$", result.out .. result.err)
    end)
  end
end)

describe("a classifier given measurements", function()
  for _, name in ipairs { "perceptron", "svm", "linear_svm", "hebb", "adaline" } do
    it("is refused by " .. name .. ", which points to regression", function()
      local model = cleave[name]()
      raises("for regression use", model.fit, model, problem "regression")
    end)
  end
end)
