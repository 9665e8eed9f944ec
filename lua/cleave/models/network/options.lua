--- The options of networks. `mlp` and `bp` differ from `network` in how the layers are given.
local api = require "cleave.api"
local errors = require "cleave.errors"
local layers = require "cleave.models.network.layers"
local model = require "cleave.model"
local parameters = require "cleave.models.network.parameters"
local registry = require "cleave.registry"
local tables = require "cleave.tables"

local options = {}

local MAX_HIDDEN_LAYERS = layers.MAX_COUNT
local MAX_UNITS = 1 << 24

--- Adam moves every weight by about the rate, so the textbook's 0.5 saturates the units.
local MAX_DEFAULT_ADAM_RATE = 0.01

---@param hidden table
---@return string?
local function must_be_sizes(hidden)
  local count = 0
  for _, units in pairs(hidden) do
    count = count + 1
    local whole = type(units) == "number" and math.tointeger(units)
    if not whole or whole < 1 or whole > MAX_UNITS or count > MAX_HIDDEN_LAYERS or hidden[count] == nil then
      return ("a list of at most %d layer sizes from 1 to %d, such as { 64, 32 }"):format(
        MAX_HIDDEN_LAYERS,
        MAX_UNITS
      )
    end
  end
end

---@param list table
---@return string?
local function must_be_layers(list)
  local count = 0
  for _ in pairs(list) do
    count = count + 1
    if list[count] == nil or count > MAX_HIDDEN_LAYERS then
      return ("a list of at most %d layers, such as { cleave.layers.dense { units = 16 } }"):format(
        MAX_HIDDEN_LAYERS
      )
    end
    layers.checked(list[count], count)
  end
end

---@param shape table
---@return string?
local function must_be_shape(shape)
  return (must_be_sizes(shape) or #shape < 1 or #shape > 3)
      and "{ height, width } or { height, width, channels }"
    or nil
end

---@param given table
---@return string?
local function must_suit_output_layer(given)
  if given.units ~= nil or given.activation ~= nil then
    return "options of a dense layer other than `units` and `activation`, which follow the task"
  end
  layers.built_in("dense", tables.merge(given, { units = 1 }))
end

---@param kind string
---@return fun(): string[]
local function registered(kind)
  return function()
    return registry.names(kind)
  end
end

---@param kind string
---@return fun(name: any): table?
local function own_code(kind)
  return function(name)
    return not registry.is_built_in(kind, name) and registry.find(kind, name) or nil
  end
end

---@param list cleave.LayerSpec[]
---@return table
local function code_of_layers(list)
  return tables.map(list, function(spec)
    return {
      layer = spec.foreign and own_code "layer"(spec.layer),
      activation = own_code "activation"(spec.activation),
    }
  end)
end

--- By the layer's position. The list may come from a file, and is not yet checked.
---@param list any
---@return table<integer, string>
local function activations_of(list)
  local names = {}
  for position, spec in ipairs(type(list) == "table" and list or {}) do
    names[position] = type(spec) == "table" and spec.activation or nil
  end
  return names
end

---@type cleave.Option[]
options.OF_LAYERS = {
  {
    name = "layers",
    type = "table",
    check = must_be_layers,
    registry = "activation",
    names = activations_of,
    code = code_of_layers,
    help = "The hidden layers, from cleave.layers. The output layer is added for the task.",
  },
  {
    name = "input",
    type = "table",
    check = must_be_shape,
    help = "For image layers: the height, width and optionally channels of a row.",
  },
  {
    name = "output_layer",
    type = "table",
    check = must_suit_output_layer,
    help = "The init, parametrization and rate of the output layer.",
  },
}

---@type cleave.Option[]
options.OF_PRESETS = {
  {
    name = "hidden",
    type = "table",
    check = must_be_sizes,
    help = "The number of units in each hidden layer.",
  },
  {
    name = "activation",
    choices = registered "activation",
    registry = "activation",
    code = own_code "activation",
    help = "The function of the hidden units.",
  },
}

---@type cleave.Option[]
local OF_TRAINING = {
  {
    name = "output",
    choices = { "identity", "sigmoid", "softmax" },
    help = "The function of the output units; by default it follows the task and the loss.",
  },
  {
    name = "loss",
    choices = registered "loss",
    registry = "loss",
    code = own_code "loss",
    help = "The error of a row; by default cross-entropy for classes, and half the squared error for numbers.",
  },
  {
    name = "huber_delta",
    minor = true,
    type = "number",
    above = 0,
    default = 1,
    help = 'Where "huber" turns linear, in standard deviations of the target.',
  },
  {
    name = "label_smoothing",
    minor = true,
    type = "number",
    min = 0,
    below = 1,
    default = 0,
    help = "The share of each label that training spreads over all classes.",
  },
  { name = "task", choices = { "classification", "regression" }, help = "By default, the data's." },
  { name = "optimizer", choices = { "adam", "sgd", "rprop" }, help = "How gradients become updates." },
  { name = "rate", type = "number", above = 0, help = "The learning rate, or RPROP's first step." },
  {
    name = "schedule",
    type = "function",
    choices = { "constant", "inverse_sqrt", "exponential", "cosine" },
    default = "constant",
    help = "How the rate falls, or a function(epoch, rate) that gives each epoch's.",
  },
  {
    name = "anneal",
    type = "function",
    choices = { "cycles" },
    help = "A function(t), with t from 0 to 1, that gives each update's factors for rate, dropout and weight_decay. "
      .. 'With "cycles" the rate rises and falls four times, and the others fade.',
  },
  {
    name = "bias_rate",
    minor = true,
    type = "number",
    min = 0,
    default = 1,
    help = "Multiplies the rate of thresholds.",
  },
  {
    name = "beta1",
    minor = true,
    type = "number",
    min = 0,
    below = 1,
    default = 0.9,
    help = "How much of its mean gradient Adam keeps at each update.",
  },
  {
    name = "beta2",
    minor = true,
    type = "number",
    min = 0,
    below = 1,
    default = 0.999,
    help = "The same for its mean squared gradient.",
  },
  { name = "momentum", type = "number", min = 0, below = 1, default = 0, help = 'Momentum for "sgd".' },
  {
    name = "batch",
    type = "integer",
    min = 1,
    choices = { "all" },
    help = 'Rows for each update; "all" is accumulated BP, and the default for "rprop".',
  },
  { name = "shuffle", type = "boolean", help = "Take the rows in a new order each epoch." },
  { name = "epochs", type = "integer", min = 1, help = "The most passes over the rows in one fit." },
  {
    name = "patience",
    type = "integer",
    min = 1,
    choices = { false },
    help = "Stop after this many epochs without improvement; false runs every epoch.",
  },
  {
    name = "keep_best",
    type = "boolean",
    help = "End with the weights of the best epoch on the validation rows; by default, if there is patience.",
  },
  {
    name = "tolerance",
    type = "number",
    min = 0,
    default = 1e-4,
    help = "A smaller fall in the loss is no improvement.",
  },
  { name = "target_error", type = "number", min = 0, help = "Stop once an epoch's mean loss is this low." },
  {
    name = "l2",
    type = "number",
    min = 0,
    default = 0,
    help = "Adds l2/2 times each squared weight to the loss.",
  },
  {
    name = "weight_decay",
    minor = true,
    type = "number",
    min = 0,
    default = 0,
    help = "Each update shrinks every weight by the rate times this share.",
  },
  {
    name = "dropout",
    type = "number",
    min = 0,
    below = 1,
    default = 0,
    help = "The chance that training leaves a unit of a hidden dense layer out for a row.",
  },
  {
    name = "init",
    type = "table",
    choices = { "glorot", "he", "unit", "normal", "zeros" },
    help = 'Start values: layers as net:layers() gives them, or how to draw them ("unit" is in (0, 1)).',
  },
  model.class_weight,
  api.seed,
}

---@param of_shape cleave.Option[]
---@param defaults table
---@return cleave.Option[]
function options.with_defaults(of_shape, defaults)
  return tables.map(tables.append(tables.merge(of_shape), OF_TRAINING), function(option)
    return tables.merge(option, { default = defaults[option.name] })
  end)
end

--- Why output units cannot have this loss, if they cannot.
---@param output? string
---@param loss? string
---@return string?
function options.clash(output, loss)
  if not output or not registry.is_built_in("loss", loss) or registry.get("loss", loss)[output] then
    return nil
  elseif output == "identity" then
    return 'cross-entropy needs outputs between 0 and 1; leave out `output`, or take loss = "squared"'
  end
  return 'softmax outputs need loss = "cross_entropy"'
end

--- Raises if options conflict, and settles those that follow from others.
---@param resolved table
---@param given table
function options.settle(resolved, given)
  if resolved.optimizer == "rprop" and not given.batch then
    resolved.batch = "all"
  end
  if resolved.optimizer == "adam" and not given.rate then
    resolved.rate = math.min(resolved.rate, MAX_DEFAULT_ADAM_RATE)
  end
  local clash = options.clash(resolved.output, resolved.loss)
  if clash then
    errors.raise("%s", clash)
  end
  if type(resolved.init) == "table" and resolved.hidden then
    local sizes = parameters.sizes(parameters.parse(resolved.init, "init"))
    local hidden = tables.slice(sizes, 2, #sizes - 1)
    if given.hidden and not parameters.same_sizes(hidden, given.hidden) then
      errors.raise(
        "init has the hidden layers { %s }, unlike `hidden`; leave `hidden` out",
        table.concat(hidden, ", ")
      )
    end
    resolved.hidden = hidden
  end
end

return options
