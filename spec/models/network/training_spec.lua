local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local problems = require "spec.support.problems"
local support = require "spec.support.network"
local tables = require "cleave.tables"

local ROWS, LABELS = support.rows(45, 6), support.labels(45, 3)
local NOISE = cleave.dataset(ROWS, LABELS)
local OTHER_NOISE = cleave.dataset(support.rows(30, 6, 1, 2), support.labels(30, 3))
local SHARES = cleave.dataset(support.rows(3, 6), { 0.1, 0.5, 0.9 })

local function small(options)
  return cleave.mlp(tables.merge({ hidden = { 9 }, batch = 8, rate = 0.02, epochs = 3 }, options))
end

local function rates_of(net)
  local rates = {}
  net:fit(NOISE, {
    on_progress = function(info)
      rates[info.epoch] = info.rate
    end,
  })
  return rates
end

describe("resuming a network", function()
  for name, options in pairs {
    ["Adam with dropout"] = { dropout = 0.3 },
    ["momentum and a schedule"] = { optimizer = "sgd", momentum = 0.9, schedule = "exponential" },
    ["RPROP"] = { optimizer = "rprop", batch = "all" },
    ["scaled targets"] = { task = "regression" },
  } do
    it("gives the bits of one longer fit, also through a dump: " .. name, function()
      local whole = small(options):fit(NOISE)
      local parts = small(options):with({ epochs = 1 }):fit(NOISE):fit(NOISE, { resume = true })
      parts = cleave.restore(parts:dump()):fit(NOISE, { resume = true })
      assert.same(whole:layers(), parts:layers())
      assert.same(whole.report.history, parts.report.history)
    end)
  end

  it("goes on from the latest weights, and still ends on the best", function()
    local options, watch = { rate = 0.1, patience = 50 }, { validation = OTHER_NOISE, resume = true }
    local whole = small(options):with({ epochs = 20 }):fit(NOISE, watch)
    local half = small(options):with({ epochs = 10 }):fit(NOISE, watch)
    assert.is_true(half.report.best_epoch < 10)
    half = cleave.restore(half:dump()):fit(NOISE, watch)
    assert.same(whole.report.history, half.report.history)
    assert.same(whole:layers(), half:layers())
  end)

  it("keeps the best weights in a checkpoint taken after them", function()
    local net, checkpoint = small { rate = 0.1, patience = 50, epochs = 10 }, nil
    local watch = { validation = OTHER_NOISE, resume = true }
    net:fit(NOISE, {
      validation = OTHER_NOISE,
      on_progress = function()
        checkpoint = net:dump()
      end,
    })
    assert.is_true(net.report.best_epoch < 10)
    assert.same(net:fit(NOISE, watch):layers(), cleave.restore(checkpoint):fit(NOISE, watch):layers())
  end)

  it("goes on from layers that were set after early stopping", function()
    local options, layers = { rate = 0.1, optimizer = "sgd", shuffle = false }, support.layers { 6, 9, 3 }
    local net = small(options):with({ epochs = 30, patience = 2 }):fit(NOISE, { validation = OTHER_NOISE })
    local fresh = net:with { init = layers }
    local first_epoch = {
      resume = true,
      on_progress = function()
        return false
      end,
    }
    assert.same(
      fresh:fit(NOISE, first_epoch):layers(),
      net:set_layers(layers):fit(NOISE, first_epoch):layers()
    )
  end)

  it("finishes an epoch that the time limit cut short", function()
    local data = cleave.dataset(support.rows(3000, 6), support.labels(3000, 3))
    local whole, parts = small({ epochs = 1, batch = 2 }):fit(data), small { epochs = 1, batch = 2 }
    assert.equal("reached the time limit", parts:fit(data, { time_limit = 1e-9 }).report.reason)
    local limit = 1e-5
    while parts.report.iterations == 0 do
      limit = limit * 1.3
      parts:fit(data, { resume = true, time_limit = limit })
    end
    assert.same(whole:layers(), parts:layers())
    assert.equal(whole.report.objective, parts.report.objective)
  end)

  it("refuses targets that its outputs cannot give, and stays as it was", function()
    for reason, targets in pairs { ["outside 0 to 1"] = { 0.5, 2, 3 }, ["6 targets"] = support.rows(3, 6) } do
      local net, other = small({ loss = "cross_entropy" }):fit(SHARES), cleave.dataset(SHARES.x, targets)
      local before = net:dump()
      helpers.raises(function()
        net:fit(other, { resume = true })
      end, reason)
      assert.same(cleave.restore(before):layers(), net:layers())
      helpers.raises(function()
        net:fit(SHARES, { validation = other })
      end, "validation set", reason)
      assert.equal(before, net:dump())
    end
    helpers.raises(function()
      small({ class_weight = "balanced" }):fit(SHARES)
    end, "class_weight", "regression")
  end)

  it("starts from another network's weights and leaves that one alone", function()
    local source = small():fit(NOISE)
    local layers = source:layers()
    local warm = cleave.mlp({ epochs = 2 }):fit(NOISE, { from = source })
    assert.same(cleave.mlp({ epochs = 2, init = layers }):fit(NOISE):layers(), warm:layers())
    assert.same(layers, source:layers())
    helpers.raises(function()
      cleave.mlp({ hidden = { 4 } }):fit(NOISE, { from = source })
    end, "6-9-3", "6-4-3")
  end)

  it("starts with the other network's units, unless it was given its own", function()
    local source = small({ activation = "tanh", loss = "squared" }):fit(NOISE)
    local warm = cleave.mlp({ epochs = 1, rate = 1e-30 }):fit(NOISE, { from = source })
    helpers.near(source:forward(ROWS[1]), warm:forward(ROWS[1]), 1e-6)
    assert.equal("relu", warm:with({ activation = "relu" }):fit(NOISE, { from = source }).options.activation)
    local linear = small():fit(SHARES)
    assert.equal("sigmoid", small({ loss = "cross_entropy" }):fit(SHARES, { from = linear }).options.output)
  end)
end)

describe("stopping a network", function()
  it("waits out its patience on the validation rows, and restores the best weights", function()
    local seen = {}
    local net = small { epochs = 500, patience = 4, tolerance = 0 }
    net:fit(NOISE, {
      validation = OTHER_NOISE,
      on_progress = function(info)
        seen[info.epoch] = net:layers()
      end,
    })
    local report = net.report
    assert.is_true(report.converged)
    assert.equal(report.best_epoch + 4, report.iterations)
    assert.same(seen[report.best_epoch], net:layers())
    local loss = cleave.evaluate(net, OTHER_NOISE).log_loss
    helpers.near(loss, report.history[report.best_epoch].validation, 1e-9)
    for _, step in ipairs(report.history) do
      assert.is_true(step.validation >= loss - 1e-9)
    end
  end)

  it("stops when the training loss is level", function()
    local report = small({ epochs = 500, patience = 3, tolerance = 10 }):fit(NOISE).report
    assert.same(
      { true, 4, "the training loss stopped improving" },
      { report.converged, report.iterations, report.reason }
    )
  end)

  it("goes on to a target error, however slowly the loss falls", function()
    local report = cleave.mlp({ target_error = 1e-4, epochs = 50000 }):fit(cleave.datasets.xor()).report
    assert.equal("reached the target error", report.reason)
  end)

  it("runs every epoch and keeps the last weights without patience", function()
    local net = small({ epochs = 40, patience = false }):fit(NOISE, { validation = OTHER_NOISE })
    assert.same(small({ epochs = 40, patience = false }):fit(NOISE):layers(), net:layers())
    assert.equal(40, net.report.iterations)
    assert.is_false(net.report.converged)
  end)

  it("can run every epoch and still keep the best", function()
    local net = small { epochs = 40, rate = 0.1, patience = false, keep_best = true }
    local report = net:fit(NOISE, { validation = OTHER_NOISE }).report
    assert.equal(40, report.iterations)
    assert.is_true(report.best_epoch < 40)
    assert.same(net:with({ epochs = report.best_epoch }):fit(NOISE):layers(), net:layers())
  end)

  it("names the epoch and a remedy when it diverges", function()
    local net = cleave.mlp { task = "regression", optimizer = "sgd", rate = 1 }
    helpers.raises(function()
      net:fit({ { 1000 }, { 2000 } }, { 2e6, 4e6 })
    end, "diverged in epoch 2", "standardize", "rate")
    assert.is_false(net.fitted)
    helpers.raises(function()
      small({ rate = 1e9 }):fit(NOISE)
    end, "diverged in epoch 1")
    helpers.raises(function()
      cleave.mlp():fit({ { 1e300 }, { -1e300 } }, { "a", "b" })
    end, "diverged in epoch 1")
  end)
end)

describe("a network's rate", function()
  it("starts its cosine over on resuming, and says so", function()
    local net = small({ schedule = "cosine" }):fit(NOISE)
    local notices = helpers.notices(function()
      net:fit(NOISE, { resume = true })
    end)
    assert.matches("cosine schedule spans 3 epochs and then starts over", notices)
  end)

  it("says on resuming that a function was not saved, and is silent while it has it", function()
    local function half(_, rate)
      return (rate or 1) / 2
    end
    local function notices(net)
      return (helpers.notices(function()
        net:fit(NOISE, { resume = true })
      end))
    end
    for _, name in ipairs { "schedule", "anneal" } do
      local loaded = cleave.restore(small({ [name] = half }):fit(NOISE):dump())
      assert.matches("`" .. name .. "` function was not saved.* 0.02", notices(cleave.restore(loaded:dump())))
    end
    assert.equal("", notices(small({ schedule = half }):fit(NOISE)))
  end)

  it("is annealed by the fraction of the updates, with dropout and decay", function()
    local times = {}
    local function anneal(t)
      times[#times + 1] = t
      return 0.5, 0, 0.25
    end
    local annealed =
      small({ epochs = 2, batch = 23, dropout = 0.5, weight_decay = 4, anneal = anneal }):fit(NOISE)
    assert.same({ 0, 0.25, 0.5, 0.75 }, times)
    assert.same(
      small({ epochs = 2, batch = 23, rate = 0.01, weight_decay = 1 }):fit(NOISE):layers(),
      annealed:layers()
    )
    helpers.raises(function()
      small({ anneal = function() end }):fit(NOISE)
    end, "anneal", "factor for the rate")
  end)

  it("follows each schedule", function()
    helpers.near(
      { 0.02, 0.02 / 2 ^ 0.5, 0.02 / 3 ^ 0.5 },
      rates_of(small { schedule = "inverse_sqrt" }),
      1e-15
    )
    helpers.near({ 0.02, 0.019, 0.01805 }, rates_of(small { schedule = "exponential" }), 1e-15)
    helpers.near({ 0.02, 0.015, 0.005 }, rates_of(small { schedule = "cosine" }), 1e-15)
  end)

  it("follows a function, whose result is checked", function()
    local net = small {
      schedule = function(epoch, rate)
        return epoch == 1 and rate or 0
      end,
    }
    assert.same(small({ epochs = 1 }):fit(NOISE):layers(), net:fit(NOISE):layers())
    helpers.raises(function()
      small({ schedule = function() end }):fit(NOISE)
    end, "schedule", "nil")
  end)
end)

describe("a network's results", function()
  it("do not depend on the number of threads", function()
    -- Fewer rows would not be given five threads.
    local data = cleave.dataset(support.rows(1500, 700, 0.5), support.labels(1500, 3))
    local threads = cleave.threads()
    finally(function()
      cleave.threads(threads)
    end)
    for _, options in ipairs {
      { batch = 33, dropout = 0.2, hidden = { 100, 70 } },
      { optimizer = "sgd", batch = 1 },
    } do
      local results = tables.map({ 1, 2, 3, 5 }, function(count)
        cleave.threads(count)
        return cleave.mlp(tables.merge(options, { epochs = 2 })):fit(data):decision(data):totable()
      end)
      for k = 2, #results do
        assert.same(results[1], results[k])
      end
    end
  end)

  it("hold no negative zero, whose sign would show where a product skipped zeros", function()
    local X, y = { { 0, 1 }, { 0, 2 } }, { "a", "b" }
    local init = cleave.mlp({ hidden = { 2 }, epochs = 1 }):fit(X, y):layers()
    init[1].weights[1] = { -0.0, -0.0 }
    local net = cleave.mlp({ init = init, optimizer = "sgd", epochs = 1 }):fit(X, y)
    assert.equal(math.huge, 1 / net:layers()[1].weights[1][1])
  end)

  it("do not depend on sparse storage", function()
    for _, density in ipairs { 0.05, 0.5 } do
      local rows, labels = support.rows(300, 340, density), support.labels(300, 3)
      local dense, sparse = cleave.dataset(rows, labels), cleave.load(problems.write(rows, labels))
      assert.is_true(sparse.x.sparse)
      for _, options in ipairs {
        { batch = 16 },
        { batch = "all" },
        { optimizer = "sgd", batch = 1, activation = "tanh" },
      } do
        local net = cleave.mlp(tables.merge(options, { epochs = 2 }))
        helpers.near(net:fit(dense):decision(dense:head(5)), net:fit(sparse):decision(sparse:head(5)), 1e-5)
      end
    end
  end)

  it("fit targets of any size and offset, each output on its own scale", function()
    local rows = support.rows(60, 2)
    local targets = tables.map(rows, function(row)
      return { 1e9 + 1e3 * (row[1] - row[2]), 1e-9 * row[1] * row[2], 7 }
    end)
    for net, tolerance in pairs { [cleave.mlp()] = 0.1, [cleave.bp { epochs = 1500, hidden = { 8 } }] = 0.15 } do
      for i, outputs in ipairs(net:fit(rows, targets):predict(rows)) do
        helpers.near(targets[i][1], outputs[1], 1e3 * tolerance)
        helpers.near(targets[i][2], outputs[2], 1e-9 * tolerance)
        helpers.near(7, outputs[3], tolerance)
      end
      helpers.near(net:predict(rows[1]), net:forward(rows[1]), 0)
    end
  end)

  it("are probabilities that sum to 1 and agree with the outputs", function()
    local softmax, sigmoids = small():fit(NOISE), small({ loss = "squared" }):fit(NOISE)
    helpers.near(softmax:forward(ROWS[1]), softmax:probability(ROWS[1]), 1e-15)
    local outputs = cleave.matrix { sigmoids:forward(ROWS[1]) }
    helpers.near((outputs / outputs:sum()):row(1), sigmoids:probability(ROWS[1]), 1e-14)
    local binary = small():fit(ROWS, support.labels(45, 2))
    local output = binary:forward(ROWS[1])[1]
    helpers.near({ 1 - output, output }, binary:probability(ROWS[1]), 1e-15)
    helpers.near(math.log(output / (1 - output)), binary:decision(ROWS[1]), 1e-12)
  end)

  it("reach a good accuracy on the digits with the defaults", function()
    local train, test = cleave.datasets.digits():split()
    assert.is_true(cleave.mlp():fit(train):score(test) > 0.95)
  end)
end)

describe("a network's layers", function()
  it("can be set from a callback, and training goes on from them", function()
    local layers, net = support.layers { 6, 9, 3 }, small { optimizer = "sgd", shuffle = false, epochs = 2 }
    net:fit(NOISE, {
      on_progress = function(info)
        return info.epoch > 1 or net:set_layers(layers)
      end,
    })
    assert.same(net:with({ init = layers, epochs = 1 }):fit(NOISE):layers(), net:layers())
  end)

  it("give a gradient for a label as for its outputs", function()
    local net = small():fit(NOISE)
    assert.same(net:gradient(ROWS[1], { 0, 1, 0 }), net:gradient(ROWS[1], 2))
  end)

  it("are refused with the reason", function()
    local net = small():fit(NOISE)
    local layers = net:layers()
    local function one_layer(weights, thresholds)
      return { { weights = weights, thresholds = thresholds } }
    end
    for reason, call in pairs {
      ["not fitted"] = { net.layers, small() },
      ["expected a model"] = { net.forward, ROWS[1] },
      ["another kind of model"] = { net.forward, cleave.svm(), ROWS[1] },
      ["6-2-3"] = { net.set_layers, net, support.layers { 6, 2, 3 } },
      ["list of layers"] = { net.set_layers, net, "layers" },
      ["needs `weights`"] = { net.set_layers, net, one_layer({ { 0 / 0 } }, { 1 }) },
      ["needs `thresholds`"] = { cleave.bp, { init = one_layer { { 1 } } } },
      ["9 units below"] = { cleave.bp, { init = { layers[1], layers[1] } } },
      ["unlike `hidden`"] = { cleave.bp, { init = layers, hidden = { 2 } } },
      ["takes one row"] = { net.forward, net, ROWS },
      ["known label"] = { net.gradient, net, ROWS[1], "cat" },
      ["layer sizes"] = { cleave.mlp, { hidden = { 4, 0 } } },
      ["not enough memory"] = { net.fit, cleave.mlp { hidden = { 1 << 24, 1 << 24 } }, NOISE },
      ["targets from 0 to 1"] = { net.fit, small { task = "regression", loss = "cross_entropy" }, NOISE },
      ["softmax outputs need"] = { cleave.bp, { output = "softmax" } },
    } do
      helpers.raises(function()
        call[1](table.unpack(call, 2))
      end, reason)
    end
    assert.same(layers, net:layers())
  end)
end)

describe("a network's options", function()
  local iris = cleave.datasets.iris()

  it("give Adam a rate that suits it in the textbook's network", function()
    assert.is_true(cleave.bp({ optimizer = "adam", epochs = 300 }):fit(iris):score(iris) > 0.9)
    assert.equal(0.5, cleave.bp({ optimizer = "adam", rate = 0.5 }).options.rate)
  end)

  it("must name the same task as the model that it starts from", function()
    local from = cleave.mlp({ epochs = 1 }):fit(iris)
    helpers.raises(function()
      cleave.mlp({ task = "regression" }):fit(iris, { from = from })
    end, "fitted for classification")
  end)
end)
