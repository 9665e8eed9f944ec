-- Each layer's outputs against its formula in plain Lua, its slopes against finite differences, and
-- training in single precision against those slopes.
local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local stacks = require "spec.support.stacks"
local support = require "spec.support.network"
local tables = require "cleave.tables"
local L = cleave.layers

local function noise(rows, width)
  return cleave.dataset(support.rows(rows, width), support.labels(rows, 3))
end

local function fitted(layers, data, options)
  return cleave.network(tables.merge({ layers = layers, epochs = 2, rate = 0.05 }, options)):fit(data)
end

-- Calls visit(value, ...) for each number in nested tables, with those at its place in the others.
local function each_number(visit, value, ...)
  if type(value) == "number" then
    return visit(value, ...)
  end
  for key, item in pairs(value) do
    each_number(
      visit,
      item,
      table.unpack(tables.map({ ... }, function(other)
        return other[key]
      end))
    )
  end
end

describe("a layer's outputs", function()
  it("are a convolution's, for any size, stride and padding", function()
    local height, width, channels, filters = 7, 6, 2, 3
    local data = noise(6, height * width * channels)
    local x = data:matrix():row(2)
    for _, case in ipairs {
      { size = 3, stride = 1, padding = "same", rows = 7, cols = 6, top = 1, left = 1 },
      { size = 2, stride = 1, padding = "same", rows = 7, cols = 6, top = 0, left = 0 },
      { size = 3, stride = 2, padding = "same", rows = 4, cols = 3, top = 1, left = 0 },
      { size = 3, stride = 2, padding = "valid", rows = 3, cols = 2, top = 0, left = 0 },
    } do
      local size, stride = case.size, case.stride
      local layer = L.conv {
        filters = filters,
        size = size,
        stride = stride,
        padding = case.padding,
        activation = "identity",
      }
      local net = fitted({ layer }, data, { input = { height, width, channels } })
      local p, expected = net:layers()[1], {}
      for at = 0, case.rows * case.cols * filters - 1 do
        local pixel, f = at // filters, at % filters + 1
        local sum = -p.thresholds[f]
        for k, weight in ipairs(p.weights[f]) do
          local row = pixel // case.cols * stride + (k - 1) // channels // size - case.top
          local column = pixel % case.cols * stride + (k - 1) // channels % size - case.left
          local inside = row >= 0 and row < height and column >= 0 and column < width
          sum = sum + (inside and weight * x[(row * width + column) * channels + (k - 1) % channels + 1] or 0)
        end
        expected[at + 1] = sum
      end
      helpers.near(expected, net:activations(data, 1):row(2), 1e-12)
    end
  end)

  it("are the largest or the mean of each window", function()
    local image = { 1, 2, 3, 4, 9, 5, 8, -7, 0, 9, 9, 9, 9, 9, 9 }
    for kind, expected in pairs { max = { 8, 4 }, average = { 4, 0 } } do
      local net = fitted({ L.pool { kind = kind } }, noise(6, 15), { input = { 3, 5 } })
      assert.same(expected, net:activations(image, 1):row(1))
    end
  end)

  it("are standardised by the running mean and variance", function()
    local x = cleave.matrix(support.rows(30, 3)) * 4 + 10
    local net = fitted(
      { L.batch_norm() },
      cleave.dataset(x, support.labels(30, 3)),
      { epochs = 200, patience = false }
    )
    local p = net:layers()[1]
    helpers.near(x:mean(1):row(1), p.means, 1e-4)
    helpers.near((x:std(1) ^ 2 * 30 / 29):row(1), p.variances, 1e-4)
    local u = (x - cleave.matrix(p.means)) / (cleave.matrix(p.variances) + 1e-5):sqrt()
    helpers.near(
      (u * cleave.matrix(p.scales) - cleave.matrix(p.thresholds)):row(4),
      net:activations(x, 1):row(4),
      1e-12
    )
  end)

  it("are Gaussians of the distance, even far from the origin", function()
    local x = cleave.matrix(support.rows(9, 3)) + 1000
    local net = fitted({ L.rbf { units = 4 } }, cleave.dataset(x, support.labels(9, 3)))
    local p = net:layers()[1]
    local squares = ((cleave.matrix(p.centers) - x:take { 5 }) ^ 2):sum(2):t()
    local expected = (squares / (-2 * cleave.matrix(p.log_widths):exp() ^ 2)):exp()
    helpers.near(expected:row(1), net:activations(x, 1):row(5), 1e-12)
    assert.is_true(expected:max() > 0.1)
  end)

  it("are the inputs and then periodic features of the chosen ones", function()
    local iris = cleave.datasets.iris()
    local net =
      fitted({ L.embed { columns = { iris.schema.names[4], 2 }, units = 2, sigma = 3 }, L.scale() }, iris)
    local p, x = net:layers()[1], iris:matrix():row(7)
    local expected = tables.copy(x)
    for u = 1, 2 do
      for k, column in ipairs { 4, 2 } do
        local sum = p.offsets[u][k]
        for f = 1, 16 do
          sum = sum
            + p.weights[2 * f - 2 + u][k]
              * math.cos(2 * math.pi * (p.frequencies[f][k] * x[column] + p.phases[f][k]))
        end
        expected[#expected + 1] = sum
      end
    end
    helpers.near(expected, net:activations(x, 1):row(1), 1e-12)
    local scaled = cleave.matrix(expected) * cleave.matrix(net:layers()[2].scales)
    helpers.near(scaled:row(1), net:activations(x, 2):row(1), 1e-12)
  end)

  it("follow each activation's published formula, as does exported code", function()
    local function tanh(z)
      return 1 - 2 / (math.exp(2 * z) + 1)
    end
    for name, f in pairs {
      gelu = function(z)
        return z / 2 * (1 + tanh(math.sqrt(2 / math.pi) * (z + 0.044715 * z ^ 3)))
      end,
      selu = function(z)
        return 1.0507009873554805 * (z > 0 and z or 1.6732632423543772 * (math.exp(z) - 1))
      end,
      mish = function(z)
        return z * tanh(math.log(1 + math.exp(z)))
      end,
    } do
      local identity = { weights = { { 1 } }, thresholds = { 0 } }
      local net =
        cleave.mlp { activation = name, init = { identity, identity }, task = "regression", rate = 1e-30 }
      local path = helpers.temporary(name .. ".lua")
      net:fit({ { 1 } }, { 1 }):export(path)
      for _, z in ipairs { -1000, -30, -2.5, -0.1, 0, 0.7, 4, 25, 1000 } do
        helpers.near(f(z), net:activations({ z }, 1):get(1, 1), 1e-12)
        helpers.near(f(z), dofile(path).predict { z }, 1e-12)
      end
    end
  end)

  it("end with the network's own, and skip dropout", function()
    local data = noise(9, 4)
    local net = fitted({ L.dense { units = 5 }, L.dropout { p = 0.5 } }, data)
    assert.same(net:activations(data, 1):totable(), net:activations(data, 2):totable())
    assert.same(net:probability(data):totable(), net:activations(data, 3):totable())
  end)
end)

describe("a loss", function()
  local ZERO = { { weights = { { 0, 0, 0 } }, thresholds = { 0, 0, 0 } } }

  it("is Huber's or the absolute one", function()
    for loss, expected in pairs { huber = 0.125 + 4 + 2, absolute = 5.5 } do
      local net = cleave.mlp { init = ZERO, task = "regression", loss = loss, huber_delta = 2 }
      helpers.near(expected, net:gradient({ 1 }, { 0.5, -3, 2 }).error, 1e-15)
    end
  end)

  it("that is robust leaves an outlier aside, at any scale", function()
    local x, y = {}, {}
    for i = 1, 41 do
      x[i], y[i] = { 0 }, 1e6 * (i == 1 and 100 or 1 + i % 3 / 10)
    end
    for _, loss in ipairs { "absolute", "huber" } do
      local net = cleave.mlp {
        hidden = {},
        loss = loss,
        huber_delta = 0.01,
        rate = 0.02,
        schedule = "cosine",
        patience = false,
      }
      helpers.near(1.1e6, net:fit(x, y):predict { 0 }, 3e4)
    end
  end)

  it("with smoothed labels aims short of certainty", function()
    local net = cleave.mlp { hidden = {}, label_smoothing = 0.3, rate = 0.1, epochs = 300, patience = false }
    helpers.near({ 0.8, 0.1, 0.1 }, net:fit(cleave.identity(3), { 1, 2, 3 }):probability { 1, 0, 0 }, 1e-3)
    helpers.near({ 0.85, 0.15 }, net:fit(cleave.identity(2), { 1, 2 }):probability { 1, 0 }, 1e-3)
  end)
end)

describe("random stacks of layers", function()
  it("pass finite differences", function()
    for seed = 1, 48 do
      local options, data = stacks.random(seed)
      helpers.near(0, cleave.check_gradient(cleave.network(options), data), 1e-5, "seed " .. seed)
    end
  end)

  it("pass them, and train alike, on every instruction set", function()
    local source = ([[
      package.path = %q .. "/?.lua;" .. package.path
      for seed = 49, 64 do
        local options, data = require("spec.support.stacks").random(seed)
        local net = cleave.network(options):with { optimizer = "sgd", rate = 0.01, batch = 10, epochs = 2 }
        assert(cleave.check_gradient(net:fit(data), data) < 1e-5, seed)
        print(net.report.objective)
      end]]):format(helpers.root)
    local first
    for _, isa in ipairs { "baseline", "neon", "avx2", "avx512" } do
      if
        helpers.run({ "env", "CLEAVE_ISA=" .. isa, helpers.executable, "-e", "cleave.info()" }).status == 0
      then
        local result = helpers.run { "env", "CLEAVE_ISA=" .. isa, helpers.executable, "-e", source }
        assert.equal(0, result.status, result.err)
        local losses = load("return {" .. result.out:gsub("\n", ",") .. "}")()
        first = first or losses
        helpers.near(first, losses, 1e-3, isa)
      end
    end
    assert.equal(16, #first)
  end)

  it("move along their gradient in training", function()
    local tried = 0
    for seed = 1, 48 do
      local options, data = stacks.random(seed)
      local by_rows = options.task == "classification" and not options.label_smoothing
      for _, layer in ipairs(options.layers) do
        by_rows = by_rows
          and layer.layer ~= "dropout"
          and layer.layer ~= "batch_norm"
          and layer.parametrization ~= "ntk"
      end
      if by_rows then
        local net = cleave.network(options):with({ optimizer = "sgd", rate = 0.1, epochs = 1 }):fit(data)
        local before, row = net:layers(), data:take { 3 }
        local gradient = net:gradient(row, row.y[1])
        each_number(function(after, value, slope)
          helpers.near(value - 0.1 * slope, after, 1e-5 * math.max(1, math.abs(slope)), "seed " .. seed)
        end, net:fit(row, { resume = true }):layers(), before, gradient)
        tried = tried + 1
      end
    end
    assert.is_true(tried > 4)
  end)

  it("resume from a file with the bits of one longer fit", function()
    for seed = 1, 16 do
      local options, data = stacks.random(seed)
      local net = cleave.network(options):with { epochs = 1, batch = 7 }
      local resumed = cleave.restore(net:fit(data):dump()):fit(data, { resume = true })
      assert.same(net:with({ epochs = 2 }):fit(data):layers(), resumed:layers())
    end
  end)
end)

describe("a network of layers", function()
  it("is what mlp is a preset of", function()
    local data, options = noise(30, 5), { epochs = 3, dropout = 0.2, rate = 0.05 }
    local layers = { L.dense { units = 7, activation = "tanh" }, L.dense { units = 4, activation = "tanh" } }
    local preset = cleave.mlp(options):with({ hidden = { 7, 4 }, activation = "tanh" }):fit(data)
    assert.same(preset:layers(), fitted(layers, data, options):layers())
  end)

  it("gives the same bits on any number of threads", function()
    local threads = cleave.threads()
    finally(function()
      cleave.threads(threads)
    end)
    local data = noise(150, 144)
    local layers = {
      L.conv { filters = 16 },
      L.pool(),
      L.conv { filters = 5 },
      L.batch_norm { activation = "gelu" },
      L.embed { frequencies = 4 },
      L.scale(),
      L.dense { units = 70 },
      L.dropout(),
      L.rbf { units = 20 },
    }
    local results = tables.map({ 1, 2, 3, 7 }, function(count)
      cleave.threads(count)
      local net = fitted(layers, data, { input = { 12, 12 }, batch = 67, epochs = 1, rate = 0.001 })
      return { net:layers(), net:decision(data):totable() }
    end)
    for k = 2, #results do
      assert.same(results[1], results[k])
    end
  end)

  it("gives them when the threads decide how a batch of large images is cut", function()
    local threads = cleave.threads()
    finally(function()
      cleave.threads(threads)
    end)
    local data, layers =
      noise(45, 1024), { L.conv { filters = 32 }, L.pool(), L.pool { size = 4 }, L.dense { units = 9 } }
    local results = tables.map({ 1, 2, 5 }, function(count)
      cleave.threads(count)
      local net = fitted(layers, data, { input = { 32, 32 }, batch = 41 })
      return { net:layers(), net.report.history }
    end)
    assert.same(results[1], results[2])
    assert.same(results[1], results[3])
    assert.is_true(
      cleave.check_gradient(
        cleave.network { input = { 4, 4 }, layers = { L.conv { filters = 16 }, L.pool() } },
        noise(6, 16)
      ) < 1e-5
    )
  end)

  it("sums a convolution's gradient over the blocks of a large batch, dense or sparse", function()
    local few = noise(3, 9)
    local many = few:take(tables.map(tables.range(1200), function(i)
      return i % 3 + 1
    end))
    local layers, options =
      { L.conv { filters = 2 }, L.embed() }, { input = { 3, 3 }, batch = "all", optimizer = "sgd" }
    each_number(
      function(a, b)
        helpers.near(a, b, 1e-5)
      end,
      fitted(layers, few, options):layers(),
      fitted(layers, cleave.dataset(many:matrix():compress(), many.y), options):layers()
    )
  end)

  it("gives each layer its own rate and parametrisation", function()
    local data = noise(12, 16)
    local function moves(layer)
      local net = cleave.network { layers = { layer }, epochs = 1, rate = 0.01, init = "normal" }
      local before = net:with({ rate = 1e-30 }):fit(data):layers()[1].weights
      return cleave.matrix(before),
        (cleave.matrix(net:fit(data):layers()[1].weights) - cleave.matrix(before)):abs():max()
    end
    local start, step = moves(L.dense { units = 50, rate = 3 })
    helpers.near(1, start:std(), 0.1)
    helpers.near(0.03, step, 1e-5) -- Adam's first step is the rate
    start, step = moves(L.dense { units = 50, parametrization = "ntk" })
    helpers.near(1 / 4, start:std(), 0.025)
    helpers.near(0.01 / 4, step, 1e-5)
    assert.equal(0, select(2, moves(L.dense { units = 50, rate = 0 })))
    local flat = fitted({}, data, { output_layer = { init = "zeros", rate = 0 } })
    assert.equal(0, flat:decision(data):abs():max())
  end)

  it("names the layer and both shapes when they do not fit", function()
    local data = noise(6, 16)
    for _, case in ipairs {
      { { layers = { L.conv { filters = 2 } } }, "layer 1 (conv)", "3x3", "16 values", "input =" },
      { { input = { 4, 4 }, layers = { L.pool(), L.pool { size = 3 } } }, "layer 2 (pool)", "3x3", "2x2x1" },
      {
        { input = { 4, 4 }, layers = { L.conv { filters = 2, size = 5, padding = "valid" } } },
        "5x5",
        "4x4x1",
      },
      { { input = { 4, 5 } }, "4x5", "20 values", "16" },
      { { layers = { L.embed { columns = { 17 } } } }, "layer 1 (embed)", "17", "16" },
      { { layers = { L.embed { columns = { "age" } } } }, "layer 1 (embed)", '"age"' },
      { { layers = { L.batch_norm() }, batch = 1 }, "layer 1 (batch_norm)", "2 rows" },
      { { layers = { 16 } }, "layer 1", "cleave.layers" },
      { { layers = L.pool() }, "a list of at most" },
      { { input = { 4, 4 }, layers = { L.conv { filters = 1 << 24, size = 1 << 24 } } }, "memory" },
    } do
      helpers.raises(function()
        cleave.network(case[1]):fit(data)
      end, table.unpack(case, 2))
    end
  end)

  it("takes parameters of the right shapes only", function()
    local net = fitted({ L.conv { filters = 2 } }, noise(6, 16), { input = { 4, 4 } })
    local before, wrong = net:layers(), net:layers()
    wrong[1].thresholds[1], wrong[2].weights[32] = 5, nil
    helpers.raises(function()
      net:set_layers(wrong)
    end, "layer 2 (dense)", "32 rows of 3")
    assert.same(before, net:layers())
  end)
end)
