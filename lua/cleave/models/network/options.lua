--- The options of `cleave.mlp` and `cleave.bp`, which differ in their defaults alone.
local activations = require "cleave.models.network.activations"
local api = require "cleave.api"
local errors = require "cleave.errors"
local layers = require "cleave.models.network.layers"
local model = require "cleave.model"
local tables = require "cleave.tables"

local options = {}

local MAX_HIDDEN_LAYERS = 63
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

---@type cleave.Option[]
local OPTIONS = {
  {
    name = "hidden",
    type = "table",
    check = must_be_sizes,
    help = "The number of units in each hidden layer.",
  },
  {
    name = "activation",
    choices = tables.map(activations, function(activation)
      return activation.name
    end),
    help = "The function of the hidden units.",
  },
  {
    name = "output",
    choices = { "identity", "sigmoid", "softmax" },
    help = "The function of the output units; by default it follows the task and the loss.",
  },
  {
    name = "loss",
    choices = { "squared", "cross_entropy" },
    help = "Half the squared error, or cross-entropy (what mlp takes for classes).",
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
    name = "dropout",
    type = "number",
    min = 0,
    below = 1,
    default = 0,
    help = "The chance that training leaves a hidden unit out for a row.",
  },
  {
    name = "init",
    type = "table",
    choices = { "glorot", "he", "unit" },
    help = 'Start values: layers as net:layers() gives them, or how to draw them ("unit" is in (0, 1)).',
  },
  model.class_weight,
  api.seed,
}

---@param defaults table
---@return cleave.Option[]
function options.with_defaults(defaults)
  return tables.map(OPTIONS, function(option)
    return tables.merge(option, { default = defaults[option.name] })
  end)
end

--- Why output units cannot have this loss, if they cannot.
---@param output? string
---@param loss? string
---@return string?
function options.clash(output, loss)
  if output == "identity" and loss == "cross_entropy" then
    return 'cross-entropy needs outputs between 0 and 1; leave out `output`, or take loss = "squared"'
  elseif output == "softmax" and loss == "squared" then
    return 'softmax outputs need loss = "cross_entropy"'
  end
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
  if type(resolved.init) == "table" then
    local sizes = layers.sizes(layers.parse(resolved.init, "init"))
    local hidden = tables.slice(sizes, 2, #sizes - 1)
    if given.hidden and not layers.same_sizes(hidden, given.hidden) then
      errors.raise(
        "init has the hidden layers { %s }, unlike `hidden`; leave `hidden` out",
        table.concat(hidden, ", ")
      )
    end
    resolved.hidden = hidden
  end
end

return options
