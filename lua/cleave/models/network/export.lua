--- A network as export stages. An image is a vector of its rows of pixels, each with its channels.
local design = require "cleave.models.network.design"
local errors = require "cleave.errors"
local native = require "cleave.native"
local parameters = require "cleave.models.network.parameters"
local registry = require "cleave.registry"
local tables = require "cleave.tables"

--- As in src/models/network/layers/batch_norm.h.
local NORM_EPSILON = 1e-5

--- What a layer's function needs: its options, its parameters, and the nodes that give its shapes.
---@class cleave.ExportedLayer
---@field spec table
---@field values table
---@field input cleave.NetworkNode
---@field output cleave.NetworkNode
---@field net cleave.Network

---@type table<string, fun(stages: cleave.ExportStages, layer: cleave.ExportedLayer)>
local of_kind = {}

---@param thresholds number[]
---@return number[]
local function biases(thresholds)
  return native.values(0 - native.column(thresholds))
end

---@param list number[]
---@param times integer
---@return number[]
local function repeated(list, times)
  return native.values(native.zeros(times, 1) + native.column(list):t())
end

function of_kind.dense(stages, layer)
  stages:affine(layer.values.weights:t(), biases(layer.values.thresholds))
end

function of_kind.dropout() end

function of_kind.scale(stages, layer)
  stages:scale(layer.values.scales)
end

--- Calls `visit` for the window of each output pixel, with the positions of its pixels' first
--- channels. A pixel beyond the image has false.
---@param layer cleave.ExportedLayer
---@param visit fun(pixels: (integer|false)[])
local function each_window(layer, visit)
  local input, output, size = layer.input, layer.output, layer.spec.size
  local stride = layer.spec.stride or size
  local top = math.max((output.height - 1) * stride + size - input.height, 0) // 2
  local left = math.max((output.width - 1) * stride + size - input.width, 0) // 2
  for window = 0, output.height * output.width - 1 do
    local pixels = {}
    for offset = 0, size * size - 1 do
      local row = window // output.width * stride + offset // size - top
      local column = window % output.width * stride + offset % size - left
      local inside = row >= 0 and row < input.height and column >= 0 and column < input.width
      pixels[offset + 1] = inside and (row * input.width + column) * input.channels + 1
    end
    visit(pixels)
  end
end

function of_kind.conv(stages, layer)
  local positions = {}
  each_window(layer, function(pixels)
    for _, pixel in ipairs(pixels) do
      for channel = 0, layer.input.channels - 1 do
        positions[#positions + 1] = pixel and pixel + channel or 0
      end
    end
  end)
  stages:pick(positions)
  stages:affine(
    layer.values.weights,
    biases(layer.values.thresholds),
    layer.output.height * layer.output.width
  )
end

function of_kind.pool(stages, layer)
  local positions, area = {}, layer.spec.size * layer.spec.size
  each_window(layer, function(pixels)
    for channel = 0, layer.input.channels - 1 do
      for _, pixel in ipairs(pixels) do
        positions[#positions + 1] = pixel + channel
      end
    end
  end)
  stages:pick(positions)
  if layer.spec.kind == "max" then
    stages:add("greatest", {}, layer.output.size)
  else
    stages:affine(native.zeros(1, area) + 1 / area, { 0 }, layer.output.size)
  end
end

function of_kind.batch_norm(stages, layer)
  local values, pixels = layer.values, layer.input.height * layer.input.width
  local factors = native.column(values.scales) / (native.column(values.variances) + NORM_EPSILON):sqrt()
  local offsets = native.column(biases(values.thresholds)) - factors * native.column(values.means)
  stages:scale(repeated(native.values(factors), pixels), repeated(native.values(offsets), pixels))
end

function of_kind.rbf(stages, layer)
  stages:distances(layer.values.centers)
  stages:scale(native.values(-0.5 * (-2 * native.column(layer.values.log_widths)):exp()))
  stages:map "exp(x)"
end

function of_kind.embed(stages, layer)
  local values, inputs = layer.values, stages.current
  local columns = design.column_positions(layer.net, layer.spec.columns, layer.input, "embed")
  local chosen, waves, units = #columns, values.frequencies.rows, values.offsets.rows
  stages:pick(tables.map(repeated(columns, waves), math.tointeger))
  stages:scale(native.values(values.frequencies), native.values(values.phases))
  stages:map("cos(turn * x)", { turn = 2 * math.pi })
  local ends, sources, weights = {}, {}, {}
  for unit = 1, units do
    for k = 1, chosen do
      for wave = 1, waves do
        sources[#sources + 1] = (wave - 1) * chosen + k
        weights[#weights + 1] = values.weights:get((wave - 1) * units + unit, k)
      end
      ends[#ends + 1] = #weights
    end
  end
  stages:dots(native.read_entries(ends, sources, weights, stages.size))
  stages:scale(repeated({ 1 }, stages.size), native.values(values.offsets))
  stages:join { inputs, stages.current }
end

local TRIAL_INPUTS = { -3.1, -0.7, 0.2, 0.9, 7.3 }

--- A user's formula is tried against the function that the network was trained with.
---@param stages cleave.ExportStages
---@param name string
local function add_activation(stages, name)
  local activation = registry.get("activation", name)
  local exported = activation.formula and stages:map(activation.formula)
  if registry.is_built_in("activation", name) then
    return
  elseif not exported then
    errors.raise("cannot export the activation %s, which was registered with no `formula`", errors.show(name))
  end
  local z = native.zeros(#TRIAL_INPUTS, stages.size) + native.column(TRIAL_INPUTS)
  for i, value in ipairs(activation.value(z):column(1)) do
    local x = TRIAL_INPUTS[i]
    if math.abs(exported(x) - value) > 1e-6 * (1 + math.abs(value)) then
      errors.raise(
        "cannot export the activation %s: at %g its `formula` gives %g, but its `value` gives %g",
        errors.show(name),
        x,
        exported(x),
        value
      )
    end
  end
end

--- Sigmoids are normalised through their logarithms, which cannot all vanish.
---@param net cleave.Network
---@param stages cleave.ExportStages
local function add_probabilities(net, stages)
  local net_inputs = stages.current
  if net.design.output == "sigmoid" and stages.size > 1 then
    stages:map "fmin(x, 0) - log(1 + exp(-fabs(x)))"
  end
  stages:softmax()
  stages:output "probability"
  stages:from(net_inputs)
end

--- A classifier predicts from its net inputs, which `decision` gives too.
---@param net cleave.Network
---@param stages cleave.ExportStages
return function(net, stages)
  local made, values = net.design, parameters.read(net, "values")
  for l, layer in ipairs(made.layers) do
    local add = of_kind[layer.spec.layer]
    if layer.spec.foreign or not add then
      errors.raise("cannot export %s, which is your own code; use model:save", layer.title)
    end
    local input = made.nodes[layer.node.index - 1]
    add(stages, { spec = layer.spec, values = values[l], input = input, output = layer.node, net = net })
    if layer.spec.activation and l < #made.layers then
      add_activation(stages, layer.spec.activation)
    end
  end
  if not net.classes and made.output == "sigmoid" then
    add_activation(stages, "sigmoid")
  end
  stages:output "decision"
  if net.classes then
    add_probabilities(net, stages)
  end
end
