--- A fitted network as plain data and matrices, and back.
local api = require "cleave.api"
local design = require "cleave.models.network.design"
local errors = require "cleave.errors"
local native = require "cleave.native"
local parameters = require "cleave.models.network.parameters"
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
  by_schedule = FLAG,
  by_anneal = FLAG,
  scaling = { type = "cleave.Matrix" },
}

---@param net cleave.Network
---@return table
function snapshot.take(net)
  local training = tables.merge(net.state)
  local has_spare = training.rewound or train.is_past_best(net)
  training.spare = has_spare and parameters.read(net, "spare") or nil
  for _, store in ipairs { "first", "second" } do
    training[store] = native.network.has(net, store) and parameters.read(net, store) or nil
  end
  return {
    layers = parameters.read(net, "values"),
    activation = net.design.activation,
    output = net.design.output,
    loss = net.design.loss,
    training = training,
  }
end

--- `mlp` and `bp` take their shape from the saved layers, and `network` from its options.
---@param net cleave.Network
---@param saved table
---@return cleave.NetworkPlan
local function plan_of(net, saved)
  local all = api.check(CALLER, { name = "layers", type = "table" }, saved.layers)
  local sizes = parameters.sizes(parameters.parse(net.options.hidden and all or { all[#all] }, CALLER))
  local classes, inputs = net.classes and #net.classes, net.schema.count
  if
    (net.options.hidden and sizes[1] ~= inputs)
    or (classes and sizes[#sizes] ~= (classes > 2 and classes or 1))
  then
    errors.raise("%s is damaged: its layers do not match its features and classes", CALLER)
  end
  local plan = { inputs = inputs, outputs = sizes[#sizes] }
  plan.hidden = net.options.hidden and tables.slice(sizes, 2, #sizes - 1)
  for _, name in ipairs { "output", "loss", plan.hidden and "activation" } do
    plan[name] = api.check(CALLER, net.family.declaration:option(name) --[[@as cleave.Option]], saved[name])
  end
  return plan
end

---@param net cleave.Network
---@param saved table
function snapshot.restore(net, saved)
  design.build(net, plan_of(net, saved))
  parameters.write(net, "values", saved.layers, CALLER)
  local training = api.check(CALLER, { name = "training", type = "table" }, saved.training or {})
  net.state = train.new_state()
  for name, rule in pairs(STATE_FIELDS) do
    if training[name] ~= nil then
      net.state[name] = api.check(CALLER, tables.merge(rule, { name = name }), training[name])
    end
  end
  for _, store in ipairs { "spare", "first", "second" } do
    if training[store] then
      parameters.write(net, store, training[store], CALLER)
    end
  end
end

return snapshot
