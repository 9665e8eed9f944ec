-- net:gradient is checked by finite differences of net:forward, and training against net:gradient.
local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local support = require "spec.support.network"
local tables = require "cleave.tables"

local HEADS = {
  { task = "classification", loss = "cross_entropy", output = "sigmoid", outputs = 1 },
  { task = "classification", loss = "cross_entropy", output = "softmax", outputs = 3 },
  { task = "classification", loss = "cross_entropy", output = "sigmoid", outputs = 3 },
  { task = "classification", loss = "squared", output = "sigmoid", outputs = 1 },
  { task = "classification", loss = "squared", output = "sigmoid", outputs = 3 },
  { task = "regression", loss = "squared", output = "identity", outputs = 1 },
  { task = "regression", loss = "squared", output = "identity", outputs = 3 },
  { task = "regression", loss = "squared", output = "sigmoid", outputs = 3 },
  { task = "regression", loss = "cross_entropy", output = "sigmoid", outputs = 3 },
}
local SOFTMAX = HEADS[2]

local function error_of(head, outputs, target)
  local sum = 0
  for j, output in ipairs(outputs) do
    if head.loss == "squared" then
      sum = sum + (output - target[j]) ^ 2 / 2
    else
      local complement = head.output == "sigmoid" and (1 - target[j]) * math.log(1 - output) or 0
      sum = sum - target[j] * math.log(output) - complement
    end
  end
  return sum
end

-- The labels to fit, and what each output should be.
local function targets_for(head, count)
  if head.task == "regression" then
    local targets = cleave.matrix(support.rows(count, head.outputs, 1, 5)):map(math.abs):totable()
    return targets, targets
  end
  local labels = support.labels(count, math.max(head.outputs, 2))
  return labels,
    tables.map(labels, function(label)
      return head.outputs == 1 and { label - 1 }
        or { label == 1 and 1 or 0, label == 2 and 1 or 0, label == 3 and 1 or 0 }
    end)
end

local function options_for(head, sizes, extra)
  local plain = { optimizer = "sgd", rate = 0.1, epochs = 1, shuffle = false, init = support.layers(sizes) }
  return tables.merge(plain, { task = head.task, loss = head.loss, output = head.output }, extra)
end

local function filled(layers, value)
  local copy = tables.copy(layers)
  support.each_parameter(copy, {}, function(list, j)
    list[j] = value
  end)
  return copy
end

-- Each gives the change to subtract, and keeps its memory in first[j] and second[j].
local RULES = {}

function RULES.sgd(options, slope, first, _, j)
  first[j] = (options.momentum or 0) * first[j] + slope
  return options.rate * first[j]
end

function RULES.adam(options, slope, first, second, j, time)
  local b1, b2 = options.beta1 or 0.9, options.beta2 or 0.999
  first[j], second[j] = b1 * first[j] + (1 - b1) * slope, b2 * second[j] + (1 - b2) * slope ^ 2
  return options.rate * first[j] / (1 - b1 ^ time) / (math.sqrt(second[j] / (1 - b2 ^ time)) + 1e-8)
end

function RULES.rprop(options, slope, first, second, j, time)
  local agreement = slope * first[j]
  second[j] = time == 1 and options.rate or second[j] * (agreement > 0 and 1.2 or agreement < 0 and 0.5 or 1)
  first[j] = agreement < 0 and 0 or slope
  return first[j] > 0 and second[j] or first[j] < 0 and -second[j] or 0
end

-- Training written out in Lua. The row weights must average 1.
local function trained_by_hand(options, rows, targets, weights)
  local layers, time = tables.copy(options.init), 0
  local first, second = filled(layers, 0), filled(layers, 0)
  local batch = options.batch == "all" and #rows or options.batch
  for _ = 1, options.epochs do
    for start = 1, #rows, batch do
      local net, mean = cleave.mlp(tables.merge(options, { init = layers })), filled(layers, 0)
      local last = math.min(start + batch - 1, #rows)
      for i = start, last do
        support.each_parameter(mean, { net:gradient(rows[i], targets[i]) }, function(list, j, _, slopes)
          list[j] = list[j] + slopes[j] * (weights and weights[i] or 1) / (last - start + 1)
        end)
      end
      time = time + 1
      support.each_parameter(layers, { mean, first, second }, function(list, j, is_weight, slopes, m, v)
        local slope = slopes[j] + (is_weight and options.l2 or 0) * list[j]
        local decay = is_weight and options.rate * (options.weight_decay or 0) or 0
        local change = RULES[options.optimizer](options, slope, m, v, j, time)
        list[j] = list[j] * (1 - decay) - change * (not is_weight and options.bias_rate or 1)
      end)
    end
  end
  return layers
end

local function check_training(head, sizes, count, extra, density)
  local options, rows = options_for(head, sizes, extra), support.rows(count, sizes[1], density)
  local labels, targets = targets_for(head, count)
  support.near(trained_by_hand(options, rows, targets), cleave.mlp(options):fit(rows, labels):layers(), 5e-6)
end

describe("a network's gradient", function()
  for _, activation in ipairs { "sigmoid", "tanh", "relu", "identity" } do
    for _, head in ipairs(HEADS) do
      local name = ("%s units, %s by %d %s, %s"):format(
        activation,
        head.task,
        head.outputs,
        head.output,
        head.loss
      )
      local sizes = { 2, 3, 3, head.outputs }

      it("equals finite differences: " .. name, function()
        local options = options_for(head, sizes, { activation = activation })
        local net, layers, row = cleave.mlp(options), options.init, { 0.7, -0.4 }
        local target = select(2, targets_for(head, 2))[2]
        local gradient = net:gradient(row, target)
        helpers.near(error_of(head, net:forward(row), target), gradient.error, 1e-12)
        support.each_parameter(layers, { gradient }, function(list, j, _, slopes)
          local value, sides = list[j], {}
          for side, shift in ipairs { 1e-6, -1e-6 } do
            list[j] = value + shift
            sides[side] = error_of(head, net:set_layers(layers):forward(row), target)
          end
          list[j] = value
          helpers.near((sides[1] - sides[2]) / 2e-6, slopes[j], 1e-8)
        end)
      end)

      it("is what training descends: " .. name, function()
        for _, batch in ipairs { 1, 3, "all" } do
          check_training(head, sizes, 5, { activation = activation, batch = batch })
        end
      end)
    end
  end

  it("drives momentum, Adam and RPROP as published, with L2 and decay on the weights alone", function()
    for _, extra in ipairs {
      { momentum = 0.9, batch = 2 },
      { l2 = 0.3, batch = 1 },
      { optimizer = "adam", rate = 0.01, batch = 4, l2 = 0.1 },
      {
        optimizer = "adam",
        rate = 0.01,
        batch = 4,
        beta1 = 0.5,
        beta2 = 0.9,
        weight_decay = 2,
        bias_rate = 0.1,
      },
      { batch = 1, weight_decay = 0.5 },
      { batch = 2, bias_rate = 0 },
      { optimizer = "rprop", rate = 0.05, batch = "all" },
    } do
      check_training(SOFTMAX, { 3, 5, 3 }, 7, tables.merge(extra, { epochs = 5, activation = "tanh" }))
    end
  end)

  it("is followed with no hidden layer, wide layers, and batches of several blocks", function()
    check_training(SOFTMAX, { 5, 3 }, 6, { batch = 4 })
    check_training(SOFTMAX, { 3, 256, 9, 3 }, 5, { batch = 5, momentum = 0.5 })
    check_training(SOFTMAX, { 3, 4, 3 }, 630, { batch = 600, activation = "tanh" })
  end)

  it("is followed row by row when a wide first layer's updates are deferred", function()
    check_training(SOFTMAX, { 131, 65, 3 }, 19, { batch = 1, activation = "tanh", rate = 0.02 }, 0.5)
  end)

  it("is followed when the first layer is cut into slices", function()
    check_training(SOFTMAX, { 601, 110, 3 }, 3, { batch = "all", momentum = 0.5 }, 0.5)
  end)

  it("is weighted by row and by class", function()
    local rows, labels, targets = support.rows(4, 2), targets_for(HEADS[1], 4)
    local options = options_for(HEADS[1], { 2, 3, 1 }, { batch = 2, class_weight = { [2] = 3 } })
    local net = cleave.mlp(options):fit(cleave.dataset(rows, labels, { weights = { 2, 1, 0, 1 } }))
    support.near(trained_by_hand(options, rows, targets, { 1, 1.5, 0, 1.5 }), net:layers(), 1e-6)
  end)

  it("under dropout is that of the thinned network with its kept units boosted", function()
    local head, row, target = HEADS[6], { 0.7, -0.4 }, { 0.3 }
    local options = options_for(head, { 2, 400, 1 }, { activation = "sigmoid", dropout = 0.25 })
    local after = cleave.mlp(options):fit({ row }, { target }):layers()
    local thinned, dropped = tables.copy(options.init), 0
    for h, weights in ipairs(thinned[2].weights) do
      local kept = math.abs(after[2].weights[h][1] - weights[1]) > 1e-6
      weights[1], dropped = kept and weights[1] / 0.75 or 0, dropped + (kept and 0 or 1)
    end
    helpers.near(100, dropped, 30)
    local expected = trained_by_hand(
      tables.merge(options, { init = thinned, batch = 1 }),
      { row },
      { target }
    )
    support.near({ expected[1] }, { after[1] }, 1e-6)
  end)
end)
