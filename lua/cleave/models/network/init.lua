--- Feed-forward networks: `cleave.mlp` with today's defaults, and `cleave.bp` with the textbook's.
local activations = require "cleave.models.network.activations"
local layers = require "cleave.models.network.layers"
local matrix = require "cleave.data.matrix"
local model = require "cleave.model"
local native = require "cleave.native"
local options = require "cleave.models.network.options"
local snapshot = require "cleave.models.network.snapshot"
local tables = require "cleave.tables"
local train = require "cleave.models.network.train"

---@param given table
---@param data cleave.Dataset
---@return cleave.Task
local function task(given, data)
  local numeric = given.output == "identity" or (data.y and type(data.y[1]) == "table")
  return given.task or (numeric and "regression") or data.task or "classification"
end

---@param net cleave.Network
---@param data cleave.Dataset
---@param reading "net_inputs"|"outputs"|"probabilities"
---@return cleave.Matrix
local function evaluate(net, data, reading)
  local sizes = net.design.sizes
  local result = matrix.matrix(#data, reading == "probabilities" and #net.classes or sizes[#sizes])
  native.network_evaluate(net, data.x, reading, result)
  return result
end

---@param net cleave.Network
---@param data cleave.Dataset
---@return cleave.Matrix
local function decision(net, data)
  return evaluate(net, data, net.classes and "net_inputs" or "outputs")
end

---@param net cleave.Network
---@param data cleave.Dataset
---@return cleave.Matrix
local function probability(net, data)
  return evaluate(net, data, "probabilities")
end

--- Net inputs rank the classes as probabilities do, and still differ where those round to a tie.
---@param net cleave.Network
---@param data cleave.Dataset
---@return any[]
local function predict(net, data)
  local scores = decision(net, data)
  if net.classes then
    return native.choose_labels(scores, net.classes, net.eligible)
  end
  return scores.cols == 1 and native.values(scores) or scores:totable()
end

---@param net cleave.Network
---@return string
local function describe(net)
  local sizes, count = net.design.sizes, 0
  for l = 2, #sizes do
    count = count + (sizes[l - 1] + 1) * sizes[l]
  end
  local kept = net.state.rewound and (", as they were after epoch %s"):format(net.state.best_epoch) or ""
  return ("layers %s, %d parameters%s"):format(table.concat(sizes, "-"), count, kept)
end

--- A classifier's last stage gives the net inputs, as `decision` does.
---@param net cleave.Network
---@param stages cleave.ExportStages
local function export(net, stages)
  local all, design = layers.read(net, "values"), net.design
  for l, layer in ipairs(all) do
    stages:affine(layer.weights:t(), native.values(0 - native.column(layer.thresholds)))
    local name = l < #all and design.activation or not net.classes and design.output
    for _, activation in ipairs(activations) do
      if activation.name == name then
        stages:map(activation.formula)
      end
    end
  end
end

local SHARED = {
  export = export,
  row_methods = { "forward", "gradient" },
  task = task,
  allocate = native.network,
  check = options.settle,
  readable_in_training = true,
  check_resume = train.check_resume,
  fit = train.fit,
  predict = predict,
  decision = decision,
  probability = probability,
  describe = describe,
  snapshot = snapshot.take,
  restore = snapshot.restore,
  methods = require "cleave.models.network.inspect",
}

local network = {}

network.mlp = model.family(tables.merge(SHARED, {
  name = "mlp",
  axes = function()
    return { rate = { 0.001, 0.003, 0.01 }, l2 = { 1e-4, 0.01, 1 } }
  end,
  summary = "A feed-forward network for classes or numbers: ReLU units trained by mini-batch Adam.",
  example = "print(cleave.mlp { hidden = { 16 } }:fit(cleave.datasets.moons()))",
  options = options.with_defaults {
    hidden = { 100 },
    activation = "relu",
    optimizer = "adam",
    rate = 0.001,
    batch = 200,
    shuffle = true,
    init = "glorot",
  },
}))

network.bp = model.family(tables.merge(SHARED, {
  name = "bp",
  axes = function()
    return { rate = { 0.02, 0.1, 0.5 }, hidden = { { 4 }, { 16 } }, epochs = { 30, 300 } }
  end,
  summary = "The textbook's back-propagation network: sigmoid units, squared error, an update for each row.",
  example = "print(cleave.bp { target_error = 0.001 }:fit(cleave.datasets.xor()))",
  options = options.with_defaults {
    hidden = { 4 },
    activation = "sigmoid",
    loss = "squared",
    optimizer = "sgd",
    rate = 0.5,
    batch = 1,
    shuffle = false,
    epochs = 10000,
    init = "unit",
  },
}))

return network
