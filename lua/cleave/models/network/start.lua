--- Where training starts: a network's shape, its output units and its first values.
local errors = require "cleave.errors"
local layers = require "cleave.models.network.layers"
local matrix = require "cleave.data.matrix"
local native = require "cleave.native"
local options = require "cleave.models.network.options"
local tables = require "cleave.tables"

local start = {}

--- Their squares must stay within double precision.
local MAX_TARGET_SPREAD = 1e140

--- A sigmoid's slope is under a millionth here.
local SATURATING_INPUT = 15

---@param y cleave.Matrix
---@return boolean
local function within_unit_range(y)
  for _, value in ipairs(native.values(y)) do
    if value < 0 or value > 1 then
      return false
    end
  end
  return true
end

---@param settings table
---@param outputs integer
---@return string output
---@return string loss
local function classifier_outputs(settings, outputs)
  local loss = settings.loss or "cross_entropy"
  local output = settings.output or (loss == "cross_entropy" and outputs > 1 and "softmax" or "sigmoid")
  if output == "identity" then
    errors.raise 'a classifier has sigmoid or softmax outputs; leave out `output`, or set task = "regression"'
  end
  return outputs == 1 and "sigmoid" or output, loss
end

---@param net cleave.Network
---@param bounded boolean Whether all targets lie in [0, 1].
---@return string output
---@return string loss
local function regressor_outputs(net, bounded)
  local loss = net.options.loss or "squared"
  local squashed = loss == "cross_entropy" or (bounded and net.family.name == "bp")
  local output = net.options.output or (squashed and "sigmoid" or "identity")
  if output == "softmax" then
    errors.raise 'softmax outputs are for classes; leave out `output`, or set task = "classification"'
  elseif output == "sigmoid" and not bounded then
    errors.raise "sigmoid outputs and cross-entropy need targets from 0 to 1; leave out `output` and `loss`"
  end
  return output, loss
end

---@param net cleave.Network
---@param sizes integer[]
---@param regression boolean
---@param bounded boolean
local function build(net, sizes, regression, bounded)
  local output, loss
  if regression then
    output, loss = regressor_outputs(net, bounded)
  else
    output, loss = classifier_outputs(net.options, sizes[#sizes])
  end
  layers.build(net, { sizes = sizes, activation = net.options.activation, output = output, loss = loss })
end

--- Raises unless the output units, chosen for the first rows, suit these too.
---@param net cleave.Network
---@param examples cleave.Examples
---@param name string What to call the rows.
---@param bounded boolean Whether the targets must lie in [0, 1].
function start.check_targets(net, examples, name, bounded)
  local outputs = net.design.sizes[#net.design.sizes]
  if examples.classes > 0 then
    return
  elseif examples.y.cols ~= outputs then
    errors.raise("the %s has %d targets in a row, but the network gives %d", name, examples.y.cols, outputs)
  elseif bounded and not within_unit_range(examples.y) then
    errors.raise(
      'the %s has targets outside 0 to 1, which sigmoid outputs cannot give; fit afresh with output = "identity"',
      name
    )
  end
end

--- Sets up a network that has seen no data, from its `init` layers.
---@param net cleave.Network
function start.without_data(net)
  local parsed = layers.parse(net.options.init, "init")
  build(net, layers.sizes(parsed), net.options.task == "regression" or net.options.output == "identity", true)
  layers.write(net, "values", parsed, "init")
end

--- Stretches the last layer's random start over the targets, and gives their centres and scales.
---@param net cleave.Network
---@param examples cleave.Examples
---@return cleave.Matrix
local function adapt_to_targets(net, examples)
  local scaling, last = matrix.matrix(2, examples.y.cols), #net.design.sizes - 1
  native.network_measure_targets(examples, scaling)
  local layer = layers.read_one(net, "values", last)
  for j, threshold in ipairs(layer.thresholds) do
    local center, scale = scaling:get(1, j), scaling:get(2, j)
    if scale ~= scale or scale > MAX_TARGET_SPREAD then
      errors.raise("the targets spread over more than %g; divide them by a constant", MAX_TARGET_SPREAD)
    end
    layer.thresholds[j] = threshold * scale - center
    for i = 1, layer.weights.rows do
      layer.weights:set(i, j, layer.weights:get(i, j) * scale)
    end
  end
  layers.write_one(net, "values", last, layer)
  return scaling
end

---@param net cleave.Network
---@param examples cleave.Examples
---@return integer[]
local function sizes_for(net, examples)
  local sizes = { examples.x.cols }
  for l, units in ipairs(net.options.hidden) do
    sizes[l + 1] = math.tointeger(units)
  end
  sizes[#sizes + 1] = examples.classes > 2 and examples.classes or examples.y.cols
  return sizes
end

--- Start values in (0, 1) give a unit about half the sum of a row as its net input.
---@param x cleave.Matrix
local function warn_of_saturation(x)
  if math.abs(x:take({ 1 }):sum()) / 2 > SATURATING_INPUT then
    errors.notice 'start values in (0, 1) saturate the units on this data; scale it, or take init = "glorot"'
  end
end

--- Weights mean the same only in the same units, so what the user left open follows their source.
---@param net cleave.Network
---@param source cleave.NetworkDesign
local function inherit(net, source)
  local settings, given = net.options, net.given
  settings.hidden = given.hidden or tables.slice(source.sizes, 2, #source.sizes - 1)
  settings.activation = given.activation or source.activation
  if not given.loss and not options.clash(given.output, source.loss) then
    settings.loss = source.loss
  end
  if not given.output and not options.clash(source.output, settings.loss) then
    settings.output = source.output
  end
end

--- Builds the network for a new fit. Gives the scaling of its targets, if they have one.
---@param net cleave.Network
---@param examples cleave.Examples
---@param from? cleave.Network
---@return cleave.Matrix?
function start.fresh(net, examples, from)
  local settings, regression = net.options, examples.classes == 0
  if regression and settings.class_weight then
    errors.raise 'class_weight is for classes, and this is a regression; leave it out, or set task = "classification"'
  elseif from then
    inherit(net, from.design)
  end
  build(net, sizes_for(net, examples), regression, regression and within_unit_range(examples.y))
  settings.task, settings.output, settings.loss = net.task, net.design.output, net.design.loss
  local linear = settings.output == "identity"
  if linear and net.family.name == "bp" and not net.given.rate then
    -- No sigmoid damps an identity unit's updates, which overshoot at the textbook's rate.
    settings.rate = settings.rate / (net.design.sizes[#net.design.sizes - 1] + 1)
  end
  if from then
    layers.write(net, "values", layers.read(from, "values"), "`from`")
    return linear and from.state.scaling or nil
  elseif type(settings.init) == "table" then
    layers.write(net, "values", layers.parse(settings.init, "init"), "init")
    return nil
  end
  if settings.init == "unit" and settings.activation == "sigmoid" then
    warn_of_saturation(examples.x)
  end
  native.network_randomize(net, settings.init, settings.seed)
  return linear and adapt_to_targets(net, examples) or nil
end

return start
