--- Feed-forward networks: `cleave.network` from a list of layers, and its two presets of dense
--- layers, `cleave.mlp` with the usual defaults and `cleave.bp` with the textbook's.
local design = require "cleave.models.network.design"
local layers = require "cleave.models.network.layers"
local model = require "cleave.model"
local native = require "cleave.native"
local online = require "cleave.models.network.online"
local options = require "cleave.models.network.options"
local registry = require "cleave.registry"
local snapshot = require "cleave.models.network.snapshot"
local tables = require "cleave.tables"
local train = require "cleave.models.network.train"

---@param given table
---@param data cleave.Dataset
---@return cleave.Task
local function task(given, data)
  local numeric = given.output == "identity" and registry.is_built_in("loss", given.loss or "squared")
    or (data.y and type(data.y[1]) == "table")
  return given.task or (numeric and "regression") or data.task or "classification"
end

---@param net cleave.Network
---@param data cleave.Dataset
---@return cleave.Matrix
local function decision(net, data)
  return design.evaluate(net, data.x, nil, not net.classes and net.design.output or nil)
end

---@param net cleave.Network
---@param data cleave.Dataset
---@return cleave.Matrix
local function probability(net, data)
  return design.evaluate(net, data.x, nil, net.design.output, true)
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
---@param x any
---@param features integer
---@return any
local function predict_row(net, x, features)
  local made, classes = net.design, net.classes
  if not next(made.foreign) and (classes or made.outputs == 1) then
    return native.network.predict_row(
      net,
      x,
      features,
      classes,
      net.eligible,
      not classes and made.output or nil
    )
  end
end

---@param net cleave.Network
---@return string
local function describe(net)
  local made, count, steps = net.design, 0, {}
  for l, layer in ipairs(made.layers) do
    local node = layer.node
    for _, parameter in ipairs(node) do
      count = count + (parameter.learned and parameter.rows * parameter.cols or 0)
    end
    local shape = node.size == node.channels and node.size
      or ("%dx%dx%d"):format(node.height, node.width, node.channels)
    steps[l] = layer.spec.layer .. " " .. shape
  end
  local shown = made.hidden and table.concat(made.sizes, "-") or table.concat(steps, ", ")
  local kept = net.state.rewound and (", as they were after epoch %s"):format(net.state.best_epoch) or ""
  return ("layers %s%s %d parameters%s"):format(shown, made.hidden and "," or ";", count, kept)
end

local SHARED = {
  export = function(net, stages)
    require "cleave.models.network.export"(net, stages)
  end,
  row_methods = { "forward", "gradient", "activations" },
  task = task,
  allocate = native.network.new,
  check = options.settle,
  readable_in_training = true,
  check_resume = train.check_resume,
  fit = train.fit,
  fit_stream = train.fit,
  update = online.update,
  online_obstacle = online.obstacle,
  predict = predict,
  predict_row = predict_row,
  decision = decision,
  probability = probability,
  describe = describe,
  snapshot = snapshot.take,
  restore = snapshot.restore,
  methods = require "cleave.models.network.inspect",
}

local network = {}

local USUAL = { optimizer = "adam", rate = 0.001, batch = 200, shuffle = true, init = "glorot" }

---@return table
local function usual_axes()
  return { rate = { 0.001, 0.003, 0.01 }, l2 = { 1e-4, 0.01, 1 } }
end

network.network = model.family(tables.merge(SHARED, {
  name = "network",
  axes = usual_axes,
  summary = "A network of any layers: dense, convolutional, RBF, your own and more.",
  example = [[
local L = cleave.layers
local layers = { L.conv { filters = 8 }, L.pool { size = 2 }, L.dense { units = 32 } }
print(cleave.network { input = { 8, 8 }, layers = layers, epochs = 3 }:fit(cleave.datasets.digits()))]],
  options = options.with_defaults(
    options.OF_LAYERS,
    tables.merge(USUAL, { layers = { layers.built_in("dense", { units = 100 }) } })
  ),
}))

network.mlp = model.family(tables.merge(SHARED, {
  name = "mlp",
  axes = usual_axes,
  summary = "A feed-forward network for classes or numbers: ReLU units trained by mini-batch Adam.",
  example = "print(cleave.mlp { hidden = { 16 } }:fit(cleave.datasets.moons()))",
  options = options.with_defaults(
    options.OF_PRESETS,
    tables.merge(USUAL, { hidden = { 100 }, activation = "relu" })
  ),
}))

network.bp = model.family(tables.merge(SHARED, {
  name = "bp",
  textbook = true,
  axes = function()
    return { rate = { 0.02, 0.1, 0.5 }, hidden = { { 4 }, { 16 } }, epochs = { 30, 300 } }
  end,
  summary = "The textbook's back-propagation network: sigmoid units, squared error, an update for each row.",
  example = "print(cleave.bp { target_error = 0.001 }:fit(cleave.datasets.xor()))",
  options = options.with_defaults(options.OF_PRESETS, {
    hidden = { 4 },
    activation = "sigmoid",
    loss = "squared",
    optimizer = "sgd",
    rate = 0.5,
    batch = 1,
    shuffle = false,
    epochs = 10000,
    init = "unit",
  }),
}))

return network
