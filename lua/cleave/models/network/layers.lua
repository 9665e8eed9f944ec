--- A network's layers on their way between the user's tables, saved states and the C object.
local api = require "cleave.api"
local errors = require "cleave.errors"
local matrix = require "cleave.data.matrix"
local native = require "cleave.native"
local tables = require "cleave.tables"

---@class cleave.NetworkLayer
---@field weights cleave.Matrix Inputs by units.
---@field thresholds number[]

---@class cleave.NetworkDesign
---@field sizes integer[] The number of inputs, then of each layer's units.
---@field activation string
---@field output string
---@field loss string

local layers = {}

---@param list any
---@param count integer
---@return boolean
function layers.is_numbers(list, count)
  if type(list) ~= "table" or #list ~= count or count == 0 then
    return false
  end
  for j = 1, count do
    if not api.is_finite(list[j]) then
      return false
    end
  end
  return true
end
---@param weights any
---@param units integer
---@return cleave.Matrix?
local function weight_matrix(weights, units)
  if native.typename(weights) == "cleave.Matrix" then
    return weights.cols == units and api.is_finite(weights:sum()) and weights:dense() or nil
  elseif type(weights) ~= "table" or #weights == 0 then
    return nil
  end
  for i = 1, #weights do
    if not layers.is_numbers(weights[i], units) then
      return nil
    end
  end
  return matrix.matrix(weights)
end

--- Checks layers whose weights are rows or matrices.
---@param given any
---@param caller string
---@return cleave.NetworkLayer[]
function layers.parse(given, caller)
  if type(given) ~= "table" or #given == 0 then
    errors.raise("%s takes a list of layers, each { weights = rows, thresholds = list }", caller)
  end
  local parsed = {}
  for l = 1, #given do
    local layer = type(given[l]) == "table" and given[l] or {}
    local units = type(layer.thresholds) == "table" and #layer.thresholds or 0
    if not layers.is_numbers(layer.thresholds, units) then
      errors.raise("%s: layer %d needs `thresholds`, a finite number for each unit", caller, l)
    end
    local weights = weight_matrix(layer.weights, units)
      or errors.raise(
        "%s: layer %d needs `weights`, a row of %d finite numbers for each input",
        caller,
        l,
        units
      )
    ---@cast weights -nil
    local below = l > 1 and parsed[l - 1].weights.cols or weights.rows
    if weights.rows ~= below then
      errors.raise(
        "%s: layer %d has %d rows of weights for the %d units below it",
        caller,
        l,
        weights.rows,
        below
      )
    end
    parsed[l] = { weights = weights, thresholds = layer.thresholds }
  end
  return parsed
end

---@param parsed cleave.NetworkLayer[]
---@return integer[]
function layers.sizes(parsed)
  local sizes = { parsed[1].weights.rows }
  for l, layer in ipairs(parsed) do
    sizes[l + 1] = layer.weights.cols
  end
  return sizes
end

---@param a number[]
---@param b number[]
---@return boolean
function layers.same_sizes(a, b)
  return table.concat(tables.map(a, math.tointeger), "-") == table.concat(tables.map(b, math.tointeger), "-")
end

--- Gives the network a new shape, with every parameter 0.
---@param net cleave.Network
---@param design cleave.NetworkDesign
function layers.build(net, design)
  net.design = nil
  native.network_build(net, design)
  net.design = design
end

---@param net cleave.Network
---@param bank cleave.NetworkBank
---@param l integer
---@return cleave.NetworkLayer
function layers.read_one(net, bank, l)
  local sizes = net.design.sizes
  local weights, thresholds = matrix.matrix(sizes[l], sizes[l + 1]), matrix.matrix(sizes[l + 1], 1)
  native.network_read(net, bank, l, weights, thresholds)
  return { weights = weights, thresholds = native.values(thresholds) }
end

---@param net cleave.Network
---@param bank cleave.NetworkBank
---@return cleave.NetworkLayer[]
function layers.read(net, bank)
  return tables.map(tables.range(#net.design.sizes - 1), function(l)
    return layers.read_one(net, bank, l)
  end)
end

---@param net cleave.Network
---@param bank cleave.NetworkBank
---@param l integer
---@param layer cleave.NetworkLayer
function layers.write_one(net, bank, l, layer)
  native.network_write(net, bank, l, layer.weights, native.column(layer.thresholds))
end

--- Raises unless the layers have the network's shape.
---@param net cleave.Network
---@param bank cleave.NetworkBank
---@param parsed cleave.NetworkLayer[]
---@param caller string
function layers.write(net, bank, parsed, caller)
  local sizes = layers.sizes(parsed)
  if not layers.same_sizes(sizes, net.design.sizes) then
    errors.raise(
      "%s has the shape %s, but the network needs %s (features, hidden units, outputs; two classes share one output)",
      caller,
      table.concat(sizes, "-"),
      table.concat(net.design.sizes, "-")
    )
  end
  for l, layer in ipairs(parsed) do
    layers.write_one(net, bank, l, layer)
  end
end

return layers
