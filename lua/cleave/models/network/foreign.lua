--- Layers, activations and losses written in Lua. C calls a *host* table with matrices, and the host
--- calls the user's functions and checks what they give.
local errors = require "cleave.errors"
local matrix = require "cleave.data.matrix"
local native = require "cleave.native"
local tables = require "cleave.tables"

--- A layer or an activation, as it stands in one network.
---@class cleave.ForeignLayer
---@field title string For messages.
---@field inputs integer
---@field outputs integer
---@field start table<string, cleave.Matrix> The first values of its parameters.
---@field names string[] Of those, in C's order.
---@field forward fun(x: cleave.Matrix, parameters: table, training: boolean): any, any
---@field slope? fun(z: cleave.Matrix, a: cleave.Matrix): cleave.Matrix An activation has this in place of `backward`.
---@field backward? fun(x: cleave.Matrix, slope: cleave.Matrix, parameters: table, memo: any): any, any

---@class cleave.NetworkHost
---@field forward function
---@field backward function
---@field slope function
---@field loss function
---@field deadline? number
---@field stopped? string Why an epoch ended early.
---@field failure? any[] The error of one of the user's functions.

local foreign = {}

--- More than one, so that a function that mixes up rows and columns is found out.
local PROBE_ROWS = 3

--- Calls a user's function. An error with no place, as from `return math.max(z, 0)`, gets its name.
---@param source string
---@param call function
---@return any, any
local function called(source, call, ...)
  local ok, result, second = pcall(call, ...)
  if ok then
    return result, second
  elseif type(result) == "string" and errors.reason(result) == result and not errors.is_interrupt(result) then
    errors.raise("%s: %s", source, result)
  end
  error(result, 0)
end

---@param value any
---@param rows integer
---@param cols? integer
---@param source string The function that gave the value.
---@return cleave.Matrix
local function shaped(value, rows, cols, source)
  local is_matrix = native.typename(value) == "cleave.Matrix"
  if not is_matrix or value.rows ~= rows or value.cols ~= (cols or math.max(value.cols, 1)) then
    errors.raise(
      "%s must give a matrix of %s, not %s",
      source,
      cols and ("%dx%d"):format(rows, cols) or rows .. " rows",
      is_matrix and ("%dx%d"):format(value.rows, value.cols) or errors.show(value)
    )
  end
  return value.sparse and value:dense() or value
end

--- What a user's function gives for a batch, which must be a matrix with a row for each example.
---@param source string
---@param cols integer
---@param call function
---@param batch cleave.Matrix
---@return cleave.Matrix
local function answer(source, cols, call, batch, ...)
  return shaped(called(source, call, batch, ...), batch.rows, cols, source)
end

--- Draws the layer's parameters, and tries it on a few rows to learn its number of outputs.
---@param implementation table
---@param options cleave.LayerSpec
---@param title string
---@param inputs integer
---@param random cleave.Random
---@return cleave.ForeignLayer
function foreign.layer(implementation, options, title, inputs, random)
  local start = implementation.parameters and implementation.parameters(inputs, options, random) or {}
  for name, value in pairs(type(start) == "table" and start or { start }) do
    if
      type(name) ~= "string"
      or native.typename(value) ~= "cleave.Matrix"
      or value.rows * value.cols == 0
    then
      errors.raise("%s: parameters must give matrices by name, as in { weights = matrix }", title)
    end
  end
  local layer = { title = title, inputs = inputs, start = {}, names = tables.sorted_keys(start) }
  for name, value in pairs(start) do
    layer.start[name] = value:dense()
  end
  function layer.forward(x, parameters, training)
    return called(title .. ": forward", implementation.forward, x, parameters, options, training)
  end
  function layer.backward(x, slope, parameters, memo)
    return called(title .. ": backward", implementation.backward, x, slope, parameters, options, memo)
  end
  local y = layer.forward(matrix.matrix(PROBE_ROWS, inputs), start, false)
  layer.outputs = shaped(y, PROBE_ROWS, nil, title .. ": forward").cols
  return layer
end

--- An activation is a layer with no parameters.
---@param implementation table
---@param name string
---@param size integer
---@return cleave.ForeignLayer
function foreign.activation(implementation, name, size)
  local title = "the activation " .. errors.show(name)
  local layer = { title = title, inputs = size, outputs = size, start = {}, names = {} }
  function layer.forward(z)
    local a = answer(title .. ": value", size, implementation.value, z)
    return a, a
  end
  function layer.slope(z, a)
    return answer(title .. ": slope", size, implementation.slope, z, a)
  end
  return layer
end

--- For one call or one fit. It remembers what each layer was given, from forward to backward.
---@param design cleave.NetworkDesign
---@param training? boolean
---@return cleave.NetworkHost
function foreign.host(design, training)
  local host, given = {}, {}

  function host.forward(index, _, x, ...)
    local layer, parameters = design.foreign[index], {}
    for p, name in ipairs(layer.names) do
      parameters[name] = select(p, ...)
    end
    local y, memo = layer.forward(x, parameters, training == true)
    given[index] = { x = x, parameters = parameters, memo = memo }
    return shaped(y, x.rows, layer.outputs, layer.title .. ": forward")
  end

  function host.backward(index, _, slope)
    local layer, kept = design.foreign[index], given[index]
    local by_input, by_name = layer.backward(kept.x, slope, kept.parameters, kept.memo)
    local results = { shaped(by_input, slope.rows, layer.inputs, layer.title .. ": backward") }
    for p, name in ipairs(layer.names) do
      local like, source = layer.start[name], ("%s: backward, for %s,"):format(layer.title, errors.show(name))
      results[p + 1] = shaped(type(by_name) == "table" and by_name[name] or nil, like.rows, like.cols, source)
    end
    return table.unpack(results)
  end

  function host.slope(index)
    return design.foreign[index].slope(given[index].x, given[index].memo)
  end

  function host.loss(_, wanted, output, target)
    local loss, title = design.foreign_loss, "the loss " .. errors.show(design.loss)
    ---@cast loss -nil
    local values = answer(title .. ": value", 1, loss.value, output, target)
    return values, wanted > 1 and answer(title .. ": slope", output.cols, loss.slope, output, target)
  end

  return host
end

return foreign
