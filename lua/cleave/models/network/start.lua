--- Where training starts: a network's shape, its output units and its first values.
local api = require "cleave.api"
local design = require "cleave.models.network.design"
local errors = require "cleave.errors"
local matrix = require "cleave.data.matrix"
local native = require "cleave.native"
local options = require "cleave.models.network.options"
local parameters = require "cleave.models.network.parameters"
local registry = require "cleave.registry"
local statistics = require "cleave.data.statistics"
local tables = require "cleave.tables"

local start = {}

--- Their squares must stay within double precision.
local MAX_TARGET_SPREAD = 1e140

--- A sigmoid's slope is under a millionth here.
local SATURATING_INPUT = 15

--- Enough centres for their mean spacing to within about a tenth.
local SPACING_SAMPLE = 64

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
  local output = settings.output or (options.clash("softmax", loss) and "sigmoid" or "softmax")
  if output == "identity" and registry.is_built_in("loss", loss) then
    errors.raise 'a classifier has sigmoid or softmax outputs; leave out `output`, or set task = "regression"'
  end
  return outputs == 1 and output == "softmax" and "sigmoid" or output, loss
end

---@param net cleave.Network
---@param bounded boolean Whether all targets lie in [0, 1].
---@return string output
---@return string loss
local function regressor_outputs(net, bounded)
  local loss = net.options.loss or "squared"
  local squashed = loss == "cross_entropy" or (bounded and net.family.textbook)
  local output = net.options.output or (squashed and "sigmoid" or "identity")
  if output == "softmax" then
    errors.raise 'softmax outputs are for classes; leave out `output`, or set task = "classification"'
  elseif output == "sigmoid" and not bounded then
    errors.raise "sigmoid outputs and cross-entropy need targets from 0 to 1; leave out `output` and `loss`"
  end
  return output, loss
end

---@param net cleave.Network
---@param inputs integer
---@param outputs integer
---@param regression boolean
---@param bounded boolean
local function build(net, inputs, outputs, regression, bounded)
  local output, loss
  if regression then
    output, loss = regressor_outputs(net, bounded)
  else
    output, loss = classifier_outputs(net.options, outputs)
  end
  design.build(net, {
    inputs = inputs,
    outputs = outputs,
    output = output,
    loss = loss,
    hidden = net.options.hidden,
    activation = net.options.activation,
  })
end

--- Raises unless the output units, chosen for the first rows, suit these too.
---@param net cleave.Network
---@param examples cleave.Examples
---@param name string What to call the rows.
---@param bounded boolean Whether the targets must lie in [0, 1].
function start.check_targets(net, examples, name, bounded)
  local outputs = net.design.outputs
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

---@param net cleave.Network
---@param batch integer
function start.check_batch(net, batch)
  for _, layer in ipairs(batch == 1 and net.design.layers or {}) do
    if
      layer.spec.layer == "batch_norm"
      and not layer.spec.foreign
      and layer.node.size == layer.node.channels
    then
      errors.raise("%s needs batches of at least 2 rows, whose spread it measures", layer.title)
    end
  end
end

--- Sets up a network that has seen no data, from its `init` layers.
---@param net cleave.Network
function start.without_data(net)
  local settings, inputs = net.options, 1
  local init = settings.init
  for _, side in ipairs(settings.input or { parameters.parse({ init[1] }, "init")[1].weights.rows }) do
    inputs = inputs * side
  end
  local outputs = parameters.parse({ init[#init] }, "init")[1].weights.cols
  build(net, inputs, outputs, settings.task == "regression" or settings.output == "identity", true)
  parameters.write(net, "values", init, "init")
end

--- Stretches the last layer's random start over the targets, and gives their centres and scales.
---@param net cleave.Network
---@param examples cleave.Examples
---@return cleave.Matrix
local function adapt_to_targets(net, examples)
  local scaling, node = matrix.matrix(2, examples.y.cols), net.design.nodes[#net.design.nodes]
  native.network.measure_targets(examples, scaling)
  local centers, scales = scaling:take { 1 }, scaling:take { 2 }
  if not api.is_finite(scales:max()) or scales:max() > MAX_TARGET_SPREAD then
    errors.raise("the targets spread over more than %g; divide them by a constant", MAX_TARGET_SPREAD)
  end
  local weights, thresholds =
    parameters.read_one(net, "values", node, 1), parameters.read_one(net, "values", node, 2)
  native.network.write(net, "values", node.index, 1, weights * scales)
  native.network.write(net, "values", node.index, 2, thresholds * scales - centers)
  return scaling
end

--- The root mean square of the distance from a centre to its nearest neighbour, for a sample of them.
---@param centers cleave.Matrix
---@return number
local function spacing(centers)
  local sum, count = 0, math.min(centers.rows, SPACING_SAMPLE)
  for j = 1, count do
    local differences = centers - centers:take { j }
    local squares = (differences * differences):sum(2) --[[@as cleave.Matrix]]
    local nearest = (squares + (1 - squares:greater(0)) * squares:max()):min() -- other than itself
    sum = sum + nearest
  end
  return math.sqrt(sum / count)
end

--- Puts the centres on random rows, as they reach the layer. Their width is the distance between
--- neighbours (Moody and Darken 1989).
---@param net cleave.Network
---@param layer cleave.NetworkLayer
---@param x cleave.Matrix
local function place_centers(net, layer, x)
  local node = layer.node
  local order = native.random(net.options.seed):shuffle(tables.range(x.rows))
  local rows = tables.map(tables.range(node.size), function(j)
    return order[(j - 1) % x.rows + 1]
  end)
  local centers = design.evaluate(net, x:take(rows), net.design.nodes[node.index - 1])
  local width = layer.spec.width or spacing(centers)
  native.network.write(net, "values", node.index, 1, centers)
  native.network.write(
    net,
    "values",
    node.index,
    2,
    matrix.matrix(1, node.size) + math.log(width > 0 and width or 1)
  )
end

--- C draws most start values. Those of Lua layers and of RBF units are written afterwards.
---@param net cleave.Network
---@param x cleave.Matrix
local function draw_values(net, x)
  native.network.randomize(net, net.options.seed)
  for _, layer in ipairs(net.design.layers) do
    local index = layer.node.index
    if layer.spec.foreign then
      for p, parameter in ipairs(layer.node) do
        native.network.write(net, "values", index, p, net.design.foreign[index].start[parameter.name])
      end
    elseif layer.spec.layer == "rbf" then
      place_centers(net, layer, x)
    end
  end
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
---@param from cleave.Network
local function inherit(net, from)
  local settings, given, source = net.options, net.given, from.design
  for _, name in ipairs { "hidden", "activation", "layers", "input" } do
    settings[name] = given[name] and settings[name] or tables.copy(from.options[name])
  end
  if not given.loss and not options.clash(given.output, source.loss) then
    settings.loss = source.loss
  end
  if not given.output and not options.clash(source.output, settings.loss) then
    settings.output = source.output
  end
end

--- Replaces "continuous" in the first layer with positions: those of the columns that hold more than 0
--- and 1, or of the first if none does.
---@param settings table
---@param x cleave.Matrix
local function find_continuous(settings, x)
  local first, columns = settings.layers and settings.layers[1], {}
  if first and first.layer == "embed" and first.columns == "continuous" then
    for j, summary in ipairs(statistics.summarize(x)) do
      columns[#columns + 1] = not statistics.is_indicator(summary) and j or nil
    end
    settings.layers = tables.merge(settings.layers)
    settings.layers[1] = tables.merge(first, { columns = columns[1] and columns or { 1 } })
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
  elseif regression and settings.label_smoothing > 0 then
    errors.raise "label_smoothing is for classes, and this is a regression; leave it out"
  elseif from then
    inherit(net, from)
  end
  find_continuous(settings, examples.x)
  local outputs = examples.classes > 2 and examples.classes or examples.y.cols
  build(net, examples.x.cols, outputs, regression, regression and within_unit_range(examples.y))
  settings.task, settings.output, settings.loss = net.task, net.design.output, net.design.loss
  local linear = regression and settings.output == "identity"
  if linear and net.family.textbook and not net.given.rate then
    -- No sigmoid damps an identity unit's updates, which overshoot at the textbook's rate.
    settings.rate = settings.rate / (net.design.sizes[#net.design.sizes - 1] + 1)
  end
  if from then
    parameters.write(net, "values", parameters.read(from, "values"), "`from`")
    return linear and from.state.scaling or nil
  elseif type(settings.init) == "table" then
    parameters.write(net, "values", settings.init, "init")
    return nil
  end
  if settings.init == "unit" and settings.activation == "sigmoid" then
    warn_of_saturation(examples.x)
  end
  draw_values(net, examples.x)
  return linear and adapt_to_targets(net, examples) or nil
end

return start
