--- A network's parameters on their way between the user's tables, saved states and the C object.
--- They travel as a list with a table for each layer, which holds matrices and lists by name.
local api = require "cleave.api"
local errors = require "cleave.errors"
local matrix = require "cleave.data.matrix"
local native = require "cleave.native"
local tables = require "cleave.tables"

local parameters = {}

---@param list any
---@param count integer
---@return boolean
function parameters.is_numbers(list, count)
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
    if not parameters.is_numbers(weights[i], units) then
      return nil
    end
  end
  return matrix.matrix(weights)
end

--- Checks dense layers whose weights are rows or matrices.
---@param given any
---@param caller string
---@return { weights: cleave.Matrix, thresholds: number[] }[]
function parameters.parse(given, caller)
  if type(given) ~= "table" or #given == 0 then
    errors.raise("%s takes a list of layers, each { weights = rows, thresholds = list }", caller)
  end
  local parsed = {}
  for l = 1, #given do
    local layer = type(given[l]) == "table" and given[l] or {}
    local units = type(layer.thresholds) == "table" and #layer.thresholds or 0
    if not parameters.is_numbers(layer.thresholds, units) then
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

---@param parsed table[]
---@return integer[]
function parameters.sizes(parsed)
  local sizes = { parsed[1].weights.rows }
  for l, layer in ipairs(parsed) do
    sizes[l + 1] = layer.weights.cols
  end
  return sizes
end

---@param a number[]
---@param b number[]
---@return boolean
function parameters.same_sizes(a, b)
  return table.concat(tables.map(a, math.tointeger), "-") == table.concat(tables.map(b, math.tointeger), "-")
end

--- The built-in layers' parameters that have one number for each unit, and so are shown as lists.
local LISTS = { thresholds = true, scales = true, means = true, variances = true, log_widths = true }

---@param layer cleave.NetworkLayer
---@param parameter cleave.NetworkParameter
---@return boolean
local function is_list(layer, parameter)
  return not layer.spec.foreign and LISTS[parameter.name] == true
end

---@param net cleave.Network
---@param store cleave.NetworkStore
---@param node cleave.NetworkNode
---@param p integer
---@return cleave.Matrix
function parameters.read_one(net, store, node, p)
  local values = matrix.matrix(node[p].rows, node[p].cols)
  native.network.read(net, store, node.index, p, values)
  return values
end

---@param net cleave.Network
---@param store cleave.NetworkStore
---@param as_rows? boolean Whether to give lists of rows in place of matrices.
---@return table[]
function parameters.read(net, store, as_rows)
  return tables.map(net.design.layers, function(layer)
    local named = {}
    for p, parameter in ipairs(layer.node) do
      local values = parameters.read_one(net, store, layer.node, p)
      named[parameter.name] = is_list(layer, parameter) and values:row(1)
        or as_rows and values:totable()
        or values
    end
    return named
  end)
end

--- For `mlp` and `bp`, whose shape is a list of sizes.
---@param net cleave.Network
---@param given any
---@param caller string
local function check_sizes(net, given, caller)
  local sizes = parameters.sizes(parameters.parse(given, caller))
  if not parameters.same_sizes(sizes, net.design.sizes) then
    errors.raise(
      "%s has the shape %s, but the network needs %s (features, hidden units, outputs; two classes share one output)",
      caller,
      table.concat(sizes, "-"),
      table.concat(net.design.sizes, "-")
    )
  end
end

--- Raises, and changes nothing, unless all have the network's shapes.
---@param net cleave.Network
---@param store cleave.NetworkStore
---@param given any
---@param caller string
function parameters.write(net, store, given, caller)
  local all, checked = net.design.layers, {}
  if net.design.hidden then
    check_sizes(net, given, caller)
  elseif type(given) ~= "table" or #given ~= #all then
    errors.raise("%s needs a table for each of the %d layers, as net:layers() gives", caller, #all)
  end
  for l, layer in ipairs(all) do
    for p, parameter in ipairs(layer.node) do
      local value, list = type(given[l]) == "table" and given[l][parameter.name], is_list(layer, parameter)
      local values = weight_matrix(list and { value } or value, parameter.cols)
      if not values or values.rows ~= parameter.rows then
        local shape = list and parameter.cols or ("%d rows of %d"):format(parameter.rows, parameter.cols)
        errors.raise("%s: %s needs `%s`, %s finite numbers", caller, layer.title, parameter.name, shape)
      end
      checked[#checked + 1] = { layer.node.index, p, values }
    end
  end
  for _, arguments in ipairs(checked) do
    native.network.write(net, store, table.unpack(arguments))
  end
end

return parameters
