--- Looking inside a network: after a fit, during one, or before any if it was given its layers.
local api = require "cleave.api"
local design = require "cleave.models.network.design"
local errors = require "cleave.errors"
local foreign = require "cleave.models.network.foreign"
local matrix = require "cleave.data.matrix"
local native = require "cleave.native"
local parameters = require "cleave.models.network.parameters"
local schema = require "cleave.data.schema"
local start = require "cleave.models.network.start"
local tables = require "cleave.tables"

---@class cleave.NetworkFamily: cleave.Family
---@field textbook? boolean Whether by default it has sigmoid outputs where they suit, and no patience.

---@class cleave.Network: cleave.Model
---@field family cleave.NetworkFamily
---@field design cleave.NetworkDesign
---@field state cleave.NetworkState
local Network = {}

---@param net any
---@return boolean
local function has_learned(net)
  return net.fitted or net.training == true
end

---@param net cleave.Network
local function check_layers(net)
  if has_learned(net) then
    return
  elseif type(net.options.init) ~= "table" then
    errors.raise(
      "this %s is not fitted; call model:fit(data) first, or give it layers with `init`",
      net.family.name
    )
  end
  start.without_data(net)
end

---@param net cleave.Network
---@param rows any
---@return cleave.Matrix
local function input_of(net, rows)
  check_layers(net)
  local data = schema.align(has_learned(net) and net.schema or { count = net.design.inputs }, rows)
  schema.check_numeric(data)
  return data.x
end

---@param net cleave.Network
---@param row any
---@param caller string
---@return cleave.Matrix
local function one_row(net, row, caller)
  local x = input_of(net, row)
  if x.rows ~= 1 then
    errors.raise("%s takes one row, not %d; for many, use predict or decision", caller, x.rows)
  end
  return x
end

--- What each output should be, from a label, a number or a list of numbers.
---@param net cleave.Network
---@param target any
---@return number[]
local function wanted_outputs(net, target)
  local count = net.design.outputs
  local class = has_learned(net) and net.classes and tables.positions(net.classes)[target]
  if class then
    return tables.map(tables.range(count), function(unit)
      return class == (count == 1 and 2 or unit) and 1 or 0
    end)
  end
  local wanted = type(target) == "table" and target or { target }
  if not parameters.is_numbers(wanted, count) then
    errors.raise(
      "net:gradient: the target must be a known label or a list of %d finite numbers, not %s",
      count,
      errors.show(target)
    )
  end
  return wanted
end

api.declare {
  name = "net:layers",
  signature = "() -> { { weights, thresholds }, ... }",
  summary = "Copies each layer's parameters, such as a row of weights for each input and the units' thresholds.",
  example = "print(cleave.bp():fit(cleave.datasets.xor()):layers()[1].thresholds[1])",
}

---@return { weights: number[][], thresholds: number[] }[]
function Network:layers()
  check_layers(self)
  return parameters.read(self, "values", true)
end

api.declare {
  name = "net:set_layers",
  signature = "(layers) -> net",
  summary = "Replaces the weights and thresholds. Before a fit it sets `init`; after one the shape must stay.",
  example = [[
local net = cleave.bp():set_layers { { weights = { { 20 }, { 20 } }, thresholds = { 30 } } }
print(net:forward({ 1, 1 })[1])]],
}

---@param given table
---@return self
function Network:set_layers(given)
  if self.options.hidden then
    parameters.parse(given, "net:set_layers")
  else
    api.check("net:set_layers", { name = "the layers", type = "table" }, given)
  end
  if has_learned(self) then
    parameters.write(self, "values", given, "net:set_layers: the list")
    if self.state.rewound then -- the new values stand for both the best and the latest
      self.state.rewound, self.state.best_epoch = false, self.state.epochs
    end
  else
    self.given.init, self.given.hidden = tables.copy(given), nil
    self.options.init = self.given.init
    self.family.check(self.options, self.given)
  end
  return self
end

api.declare {
  name = "net:forward",
  signature = "(row) -> outputs",
  summary = "Gives the list of the last layer's outputs for one row.",
  example = "print(cleave.bp():fit(cleave.datasets.xor()):forward({ 0, 1 })[1])",
}

---@param row any
---@return number[]
function Network:forward(row)
  local x = one_row(self, row, "net:forward")
  return design.evaluate(self, x, nil, self.design.output):row(1)
end

api.declare {
  name = "net:activations",
  signature = "(x, layer) -> matrix",
  summary = "Gives the outputs of one layer for each row. Layers count from 1, and the output layer is the last.",
  example = "local xor = cleave.datasets.xor()\nprint(cleave.bp():fit(xor):activations(xor, 1))",
}

---@param x any
---@param layer integer
---@return cleave.Matrix
function Network:activations(x, layer)
  x = input_of(self, x)
  local all = self.design.layers
  layer = api.check("net:activations", { name = "the layer", type = "integer", min = 1, max = #all }, layer)
  return design.evaluate(self, x, all[layer].result, layer == #all and self.design.output or nil)
end

api.declare {
  name = "net:gradient",
  signature = "(row, target) -> { { output, delta, weights, thresholds }, ..., error = E }",
  summary = "Gives each layer's outputs, its error terms, and the slopes of one row's error E by its parameters.",
  example = "print(cleave.bp():fit(cleave.datasets.xor()):gradient({ 0, 1 }, { 1 })[2].delta[1])",
}

---@param row any
---@param target any
---@return table
function Network:gradient(row, target)
  local x = one_row(self, row, "net:gradient")
  local example = { x = x, y = matrix.matrix { wanted_outputs(self, target) }, classes = 0 }
  local made, starts, total = self.design, {}, 0
  for index, node in ipairs(made.nodes) do
    starts[index], total = total, total + node.size
  end
  local trace = matrix.matrix(2, total)
  local error =
    native.network.gradient(self, foreign.host(made), design.objective(self, example), false, trace)
  local result, outputs, deltas = parameters.read(self, "gradient", true), trace:row(1), (0 - trace):row(2)
  local function values_of(node, list)
    return tables.slice(list, starts[node.index] + 1, starts[node.index] + node.size)
  end
  for l, layer in ipairs(made.layers) do
    result[l].output, result[l].delta = values_of(layer.result, outputs), values_of(layer.node, deltas)
  end
  return tables.merge(result, { error = error })
end

return Network
