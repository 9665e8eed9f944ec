--- A fitted network as plain data and matrices, and back.
local api = require "cleave.api"
local errors = require "cleave.errors"
local layers = require "cleave.models.network.layers"
local native = require "cleave.native"
local tables = require "cleave.tables"
local train = require "cleave.models.network.train"

local snapshot = {}

local CALLER = "the saved network"

local COUNT = { type = "integer", min = 0 }
local FLAG = { type = "boolean" }
local NUMBER = { type = "number", infinite = true }

--- The fields of a `cleave.NetworkState`, which a file may hold in any form.
local STATE_FIELDS = {
  epochs = COUNT,
  steps = COUNT,
  rows = COUNT,
  row = COUNT,
  stale = COUNT,
  best_epoch = COUNT,
  error = NUMBER,
  loss = NUMBER,
  lowest = NUMBER,
  validated = FLAG,
  rewound = FLAG,
  scaling = { type = "cleave.Matrix" },
}

---@param net cleave.Network
---@return table
function snapshot.take(net)
  local training, design = tables.merge(net.state), net.design
  local has_spare = training.rewound or train.is_past_best(net)
  training.spare = has_spare and layers.read(net, "spare") or nil
  for _, bank in ipairs { "first", "second" } do
    training[bank] = native.network_has(net, bank) and layers.read(net, bank) or nil
  end
  return {
    layers = layers.read(net, "values"),
    activation = design.activation,
    output = design.output,
    loss = design.loss,
    training = training,
  }
end

---@param net cleave.Network
---@param saved table
function snapshot.restore(net, saved)
  local parsed = layers.parse(saved.layers, CALLER)
  local sizes = layers.sizes(parsed)
  local classes = net.classes and #net.classes
  if
    (net.schema and sizes[1] ~= net.schema.count)
    or (classes and sizes[#sizes] ~= (classes > 2 and classes or 1))
  then
    errors.raise("%s is damaged: its layers do not match its features and classes", CALLER)
  end
  layers.build(
    net,
    { sizes = sizes, activation = saved.activation, output = saved.output, loss = saved.loss }
  )
  layers.write(net, "values", parsed, CALLER)
  local training = api.check(CALLER, { name = "training", type = "table" }, saved.training or {})
  net.state = train.new_state()
  for name, rule in pairs(STATE_FIELDS) do
    if training[name] ~= nil then
      net.state[name] = api.check(CALLER, tables.merge(rule, { name = name }), training[name])
    end
  end
  for _, bank in ipairs { "spare", "first", "second" } do
    if training[bank] then
      layers.write(net, bank, layers.parse(training[bank], CALLER), CALLER)
    end
  end
end

return snapshot
