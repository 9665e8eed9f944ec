--- Builds the C network from a list of layers, and runs rows through it.
---
--- In C an activation is a layer of its own, and so is the dropout that the option `dropout` puts
--- after each hidden dense layer. So one of the user's layers may become up to three *nodes*.
local errors = require "cleave.errors"
local foreign = require "cleave.models.network.foreign"
local layers = require "cleave.models.network.layers"
local matrix = require "cleave.data.matrix"
local native = require "cleave.native"
local registry = require "cleave.registry"
local tables = require "cleave.tables"

---@class cleave.NetworkParameter
---@field name string
---@field rows integer
---@field cols integer
---@field learned boolean

---@class cleave.NetworkNode
---@field [integer] cleave.NetworkParameter
---@field index integer Its place in C, where the input is 0.
---@field height integer Of its output, as are the next three.
---@field width integer
---@field channels integer
---@field size integer

---@class cleave.NetworkLayer
---@field spec cleave.LayerSpec
---@field title string Such as "layer 2 (pool)".
---@field node cleave.NetworkNode The one with its parameters.
---@field result cleave.NetworkNode The one that gives its outputs, after any activation.

--- What must be decided to build a network.
---@class cleave.NetworkPlan
---@field inputs integer
---@field outputs integer
---@field output string
---@field loss string
---@field hidden? integer[] For `mlp` and `bp`, with the next.
---@field activation? string

---@class cleave.NetworkDesign: cleave.NetworkPlan
---@field layers cleave.NetworkLayer[] The last is the output layer.
---@field nodes cleave.NetworkNode[] By index.
---@field sizes integer[] The number of inputs, then of each layer's outputs.
---@field foreign table<integer, cleave.ForeignLayer> By the index of their nodes.
---@field foreign_loss? table

local design = {}

---@param net cleave.Network
---@param plan cleave.NetworkPlan
---@return cleave.LayerSpec[]
local function specs_of(net, plan)
  local specs = {}
  for l, units in ipairs(plan.hidden or {}) do
    specs[l] = layers.built_in("dense", { units = units, activation = plan.activation })
  end
  for l, spec in ipairs(net.options.layers or {}) do
    specs[l] = layers.checked(spec, l)
  end
  local last = tables.merge(net.options.output_layer, { units = plan.outputs, activation = "identity" })
  return tables.append(specs, { layers.built_in("dense", last) })
end

---@param net cleave.Network
---@param made cleave.NetworkDesign
---@param fields table
---@param title string
---@return cleave.NetworkNode
local function add_node(net, made, fields, title)
  local node, problem = native.network.add(net, fields)
  if not node then
    errors.raise("%s %s", title, problem)
  end
  ---@cast node -nil
  made.nodes[node.index] = node
  return node
end

---@param net cleave.Network
---@param made cleave.NetworkDesign
local function add_input(net, made)
  local input = net.options.input or { made.inputs }
  local height, width, channels = input[1], input[2], input[3] or 1
  if #input == 1 then
    height, width, channels = 1, 1, input[1]
  end
  local node =
    add_node(net, made, { layer = "input", height = height, width = width, channels = channels }, "`input`")
  if node.size ~= made.inputs then
    errors.raise(
      "`input` has the shape %s, which is %d values, but a row of the data has %d",
      table.concat(input, "x"),
      node.size,
      made.inputs
    )
  end
end

---@param net cleave.Network
---@param made cleave.NetworkDesign
---@param layer cleave.ForeignLayer
---@param rate? number
---@return cleave.NetworkNode
local function add_foreign(net, made, layer, rate)
  local fields =
    { layer = layer.slope and "foreign_activation" or "foreign", units = layer.outputs, rate = rate }
  for p, name in ipairs(layer.names) do
    fields[p] = { rows = layer.start[name].rows, cols = layer.start[name].cols }
  end
  local node = add_node(net, made, fields, layer.title)
  for p, name in ipairs(layer.names) do
    node[p].name = name
  end
  made.foreign[node.index] = layer
  return node
end

--- Names mean the data's columns, which only the first layer sees.
---@param net cleave.Network
---@param columns? any[]|"continuous"
---@param before cleave.NetworkNode
---@param title string
---@return integer[]
function design.column_positions(net, columns, before, title)
  if columns == "continuous" then
    errors.raise('%s: "continuous" is found in the data, so it is for the first layer of a fit', title)
  end
  local names = before.index == 0 and net.schema and net.schema.names or {}
  local positions = tables.positions(names)
  ---@cast columns any[]?
  return tables.map(columns or tables.range(before.size), function(column)
    return type(column) == "number" and column
      or positions[column]
      or errors.raise(
        "%s has no input named %s%s",
        title,
        errors.show(column),
        #names > 0 and errors.hint(column, names) or "; give its position"
      )
  end)
end

--- A built-in layer's options, as C reads them.
---@param net cleave.Network
---@param spec cleave.LayerSpec
---@param before cleave.NetworkNode
---@param title string
---@return table
local function native_fields(net, spec, before, title)
  local init = net.options.init
  return tables.merge(spec, {
    units = spec.filters,
    stride = spec.stride or spec.size,
    init = spec.init or type(init) == "string" and init or nil,
    bias_rate = net.options.bias_rate,
    columns = spec.layer == "embed" and design.column_positions(net, spec.columns, before, title) or nil,
  })
end

---@param net cleave.Network
---@param made cleave.NetworkDesign
---@param name? string
---@param node cleave.NetworkNode
---@return cleave.NetworkNode
local function add_activation(net, made, name, node)
  if name and not registry.is_built_in("activation", name) then
    return add_foreign(net, made, foreign.activation(registry.get("activation", name), name, node.size))
  elseif name and name ~= "identity" then
    return add_node(net, made, { layer = "activation", name = name }, name)
  end
  return node
end

--- Gives the network a new shape, with every parameter 0.
---@param net cleave.Network
---@param plan cleave.NetworkPlan
function design.build(net, plan)
  if not net.training then
    native.network.clear(net)
  end
  net.design = nil
  local made = tables.merge(plan, { layers = {}, nodes = {}, foreign = {}, sizes = { plan.inputs } })
  made.foreign_loss = not registry.is_built_in("loss", plan.loss) and registry.get("loss", plan.loss) or nil
  add_input(net, made)
  local specs, random, dropouts = specs_of(net, plan), native.random(net.options.seed), 0
  local function add_dropout(p)
    dropouts = dropouts + 1
    return add_node(net, made, { layer = "dropout", p = p, stream = dropouts }, "dropout")
  end
  for l, spec in ipairs(specs) do
    local title, before = ("layer %d (%s)"):format(l, spec.layer), made.nodes[#made.nodes]
    local node
    if spec.foreign then
      local layer = foreign.layer(registry.get("layer", spec.layer), spec, title, before.size, random)
      node = add_foreign(net, made, layer, spec.rate)
    elseif spec.layer == "dropout" then
      node = add_dropout(spec.p)
    else
      node = add_node(net, made, native_fields(net, spec, before, title), title)
    end
    local result = l < #specs and add_activation(net, made, spec.activation, node) or node
    made.layers[l], made.sizes[l + 1] =
      { spec = spec, title = title, node = node, result = result }, node.size
    if spec.layer == "dense" and l < #specs and net.options.dropout > 0 then
      add_dropout(net.options.dropout)
    end
  end
  native.network.finish(net)
  net.design = made
end

--- The examples with all else that decides their error.
---@param net cleave.Network
---@param examples cleave.Examples|table
---@return table
function design.objective(net, examples)
  local made = net.design
  return tables.merge(examples, {
    output = made.output,
    loss = made.foreign_loss and "foreign" or made.loss,
    huber_delta = net.options.huber_delta,
    scaling = net.state and net.state.scaling,
  })
end

--- The outputs of a node, by default the last, after `output` units if those are named.
---@param net cleave.Network
---@param x cleave.Matrix
---@param node? cleave.NetworkNode
---@param output? string
---@param probabilities? boolean
---@return cleave.Matrix
function design.evaluate(net, x, node, output, probabilities)
  local made = net.design
  node = node or made.nodes[#made.nodes]
  local result = matrix.matrix(x.rows, probabilities and #net.classes or node.size)
  local host = next(made.foreign) and foreign.host(made)
  native.network.evaluate(net, host, x, result, node.index, output, probabilities)
  return result
end

return design
