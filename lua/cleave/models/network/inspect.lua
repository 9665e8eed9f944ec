--- Looking inside a network: after a fit, during one, or before any if it was given its layers.
local api = require "cleave.api"
local errors = require "cleave.errors"
local layers = require "cleave.models.network.layers"
local matrix = require "cleave.data.matrix"
local native = require "cleave.native"
local schema = require "cleave.data.schema"
local start = require "cleave.models.network.start"
local tables = require "cleave.tables"

---@class cleave.Network: cleave.Model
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
---@param row any
---@param caller string
---@return cleave.Matrix
local function one_row(net, row, caller)
  check_layers(net)
  local data = schema.align(has_learned(net) and net.schema or { count = net.design.sizes[1] }, row)
  schema.check_numeric(data)
  if #data ~= 1 then
    errors.raise("%s takes one row, not %d; for many, use predict or decision", caller, #data)
  end
  return data.x
end

--- What each output should be, from a label, a number or a list of numbers.
---@param net cleave.Network
---@param target any
---@return number[]
local function wanted_outputs(net, target)
  local count = net.design.sizes[#net.design.sizes]
  local class = has_learned(net) and net.classes and tables.positions(net.classes)[target]
  if class then
    return tables.map(tables.range(count), function(unit)
      return class == (count == 1 and 2 or unit) and 1 or 0
    end)
  end
  local wanted = type(target) == "table" and target or { target }
  if not layers.is_numbers(wanted, count) then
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
  summary = "Gives a copy of each layer: a row of weights for each input, and a threshold for each unit.",
  example = "print(cleave.bp():fit(cleave.datasets.xor()):layers()[1].thresholds[1])",
}

---@return { weights: number[][], thresholds: number[] }[]
function Network:layers()
  check_layers(self)
  return tables.map(layers.read(self, "values"), function(layer)
    return { weights = layer.weights:totable(), thresholds = layer.thresholds }
  end)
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
  local learned, parsed = has_learned(self), layers.parse(given, "net:set_layers")
  if learned then
    layers.write(self, "values", parsed, "net:set_layers: the list")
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
  local outputs = matrix.matrix(1, self.design.sizes[#self.design.sizes])
  native.network_evaluate(self, x, "outputs", outputs)
  return outputs:row(1)
end

api.declare {
  name = "net:gradient",
  signature = "(row, target) -> { { output, delta, weights, thresholds }, ..., error = E }",
  summary = "Gives each layer's outputs, its error terms, and the slopes of one row's error E by its parameters.",
  example = "print(cleave.bp():fit(cleave.datasets.xor()):gradient({ 0, 1 }, { 1 })[2].delta[1])",
}

---@param inputs number[]
---@param deltas number[]
---@return number[][]
local function weight_slopes(inputs, deltas)
  return tables.map(inputs, function(input)
    return tables.map(deltas, function(delta)
      return 0 - delta * input
    end)
  end)
end

---@param row any
---@param target any
---@return table
function Network:gradient(row, target)
  local x = one_row(self, row, "net:gradient")
  local example = { x = x, y = matrix.matrix { wanted_outputs(self, target) }, classes = 0 }
  local sizes, units = self.design.sizes, 0
  for l = 2, #sizes do
    units = units + sizes[l]
  end
  local trace = matrix.matrix(2, units)
  local result = { error = native.network_trace(self, example, trace) }
  local inputs, outputs, deltas, first = x:row(1), trace:row(1), trace:row(2), 1
  for l = 1, #sizes - 1 do
    local last = first + sizes[l + 1] - 1
    local output, delta = tables.slice(outputs, first, last), tables.slice(deltas, first, last)
    result[l] = {
      output = output,
      delta = delta,
      weights = weight_slopes(inputs, delta),
      thresholds = tables.copy(delta),
    }
    inputs, first = output, last + 1
  end
  return result
end

return Network
