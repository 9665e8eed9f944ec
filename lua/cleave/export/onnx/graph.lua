--- Builds an ONNX graph, and writes it in the wire format of Protocol Buffers. The field numbers are
--- those of onnx.proto. Writing needs only two of that format's encodings, so no library is used.
local errors = require "cleave.errors"
local native = require "cleave.native"
local tables = require "cleave.tables"

---@alias cleave.OnnxType "double"|"int64"|"string"|"bool"

--- The name of a value in a graph. Lua's arithmetic operators add nodes to that graph.
---@class cleave.OnnxTensor
---@field graph cleave.OnnxGraph
---@field name string
---@operator add(any): cleave.OnnxTensor
---@operator sub(any): cleave.OnnxTensor
---@operator mul(any): cleave.OnnxTensor
---@operator div(any): cleave.OnnxTensor
---@operator pow(any): cleave.OnnxTensor
---@operator unm: cleave.OnnxTensor
local Tensor = {}

---@class cleave.OnnxGraph
---@field fields string[] Encoded, in the order that they were added.
---@field names { count: integer } Shared with the bodies of its loops.
---@field is_body boolean
local Graph = {}
Graph.__index = Graph

Graph.TYPES = { int64 = 7, string = 8, bool = 9, double = 11 }
Graph.NAME_PREFIX = "cleave:"

local IR_VERSION, OPSET, ML_DOMAIN, ML_OPSET = 7, 13, "ai.onnx.ml", 2

--- A message of Protocol Buffers must be smaller than this.
local MAX_BYTES = 1 << 31

---@param value integer
---@return string
local function varint(value)
  return value >> 7 == 0 and string.char(value) or string.char(value & 127 | 128) .. varint(value >> 7)
end

--- An integer, or else text or a message.
---@param number integer
---@param value integer|string
---@return string
local function field(number, value)
  if type(value) == "string" then
    return varint(number << 3 | 2) .. varint(#value) .. value
  end
  return varint(number << 3) .. varint(value)
end

---@param number integer
---@param values (integer|string)[]
---@return string
local function repeated(number, values)
  return table.concat(tables.map(values, function(value)
    return field(number, value)
  end))
end

---@param parent? cleave.OnnxGraph For the body of a loop, which can use the values around it.
---@return cleave.OnnxGraph
function Graph.new(parent)
  return setmetatable(
    { fields = {}, names = parent and parent.names or { count = 0 }, is_body = parent ~= nil },
    Graph
  )
end

---@param name? string
---@return cleave.OnnxTensor
function Graph:tensor(name)
  self.names.count = self.names.count + 1
  return setmetatable({ graph = self, name = name or Graph.NAME_PREFIX .. self.names.count }, Tensor)
end

--- Raises unless a matrix of doubles would fit in a file.
---@param rows integer
---@param cols integer
function Graph.check_size(rows, cols)
  if 8 * rows * cols >= MAX_BYTES then
    errors.raise "cannot export this model as ONNX, whose files hold at most 2 GB; export it as C"
  end
end

---@param dimensions integer[]
---@param kind cleave.OnnxType
---@param data string The field that holds the values.
---@return cleave.OnnxTensor
function Graph:initializer(dimensions, kind, data)
  local tensor = self:tensor()
  local head = repeated(1, dimensions) .. field(2, Graph.TYPES[kind]) .. field(8, tensor.name)
  table.insert(self.fields, field(5, head .. data))
  return tensor
end

---@param matrix cleave.Matrix
---@return cleave.OnnxTensor
function Graph:matrix(matrix)
  Graph.check_size(matrix.rows, matrix.cols)
  return self:initializer(
    { matrix.rows, matrix.cols },
    "double",
    field(9, (native.pack_matrix(matrix:dense())))
  )
end

local PACKING = { double = "<d", int64 = "<i8", bool = "B" }

--- A list of values, or a single one with no dimensions.
---@param values any
---@param kind? cleave.OnnxType By default "double".
---@return cleave.OnnxTensor
function Graph:constant(values, kind)
  kind = kind or "double"
  local list, dimensions = type(values) == "table" and values or { values }, {}
  dimensions[1] = list == values and #list or nil
  if kind == "string" then
    return self:initializer(dimensions, kind, repeated(6, list))
  end
  local packed = tables.map(list, function(value)
    return string.pack(PACKING[kind], value == true and 1 or value or 0)
  end)
  return self:initializer(dimensions, kind, field(9, table.concat(packed)))
end

---@param name string
---@param value any An integer, a list of integers or of texts, or a graph.
---@return string
local function attribute(name, value)
  local INT, GRAPH, INTS, STRINGS = 2, 5, 7, 8
  if type(value) == "number" then
    return field(1, name) .. field(3, value) .. field(20, INT)
  elseif getmetatable(value) == Graph then
    return field(1, name) .. field(6, value:encode()) .. field(20, GRAPH)
  elseif type(value[1]) == "string" then
    return field(1, name) .. repeated(9, value) .. field(20, STRINGS)
  end
  return field(1, name) .. repeated(8, value) .. field(20, INTS)
end

--- Adds an operator's node. A number among its inputs is a constant double.
---@param operator string
---@param inputs (cleave.OnnxTensor|number)[]
---@param attributes? table
---@param more? { output: string?, title: string?, ml: boolean? } `title` shows in the runtime's errors.
---@return cleave.OnnxTensor
function Graph:node(operator, inputs, attributes, more)
  more = more or {}
  local names = tables.map(inputs, function(input)
    return (type(input) == "number" and self:constant(input) or input).name
  end)
  local output = self:tensor(more.output)
  local encoded = tables.map(tables.sorted_keys(attributes or {}), function(name)
    return attribute(name, (attributes or {})[name])
  end)
  local node = repeated(1, names) .. field(2, output.name) .. field(4, operator) .. repeated(5, encoded)
  node = node
    .. (more.title and field(3, more.title .. " " .. output.name) or "")
    .. (more.ml and field(7, ML_DOMAIN) or "")
  table.insert(self.fields, field(1, node))
  return output
end

---@param name string
---@param kind cleave.OnnxType
---@param shape (integer|string)[] Text names a size that is known only when the model runs.
---@return string
local function value_info(name, kind, shape)
  local dimensions = tables.map(shape, function(size)
    return field(type(size) == "string" and 2 or 1, size)
  end)
  return field(1, name)
    .. field(2, field(1, field(1, Graph.TYPES[kind]) .. field(2, repeated(1, dimensions))))
end

---@param name string?
---@param kind cleave.OnnxType
---@param shape (integer|string)[]
---@return cleave.OnnxTensor
function Graph:input(name, kind, shape)
  local tensor = self:tensor(name)
  table.insert(self.fields, field(11, value_info(tensor.name, kind, shape)))
  return tensor
end

---@param name string?
---@param tensor cleave.OnnxTensor
---@param kind cleave.OnnxType
---@param shape (integer|string)[]
function Graph:output(name, tensor, kind, shape)
  name = self:node("Identity", { tensor }, nil, { output = name }).name
  table.insert(self.fields, field(12, value_info(name, kind, shape)))
end

---@return string
function Graph:encode()
  return field(2, "cleave") .. table.concat(self.fields)
end

--- The whole file.
---@param metadata { classes: string? }
---@return string
function Graph:encode_model(metadata)
  local properties = tables.map(tables.sorted_keys(metadata), function(key)
    return field(1, key) .. field(2, metadata[key])
  end)
  local bytes = table.concat {
    field(1, IR_VERSION),
    field(2, "cleave"),
    field(3, native.version),
    field(7, self:encode()),
    repeated(8, { field(1, "") .. field(2, OPSET), field(1, ML_DOMAIN) .. field(2, ML_OPSET) }),
    repeated(14, properties),
  }
  Graph.check_size(#bytes // 8, 1)
  return bytes
end

--- A function that adds an operator to the graph of its arguments: the innermost, in a loop.
---@param operator string
---@return fun(...: cleave.OnnxTensor|number): cleave.OnnxTensor
function Graph.operator(operator)
  return function(...)
    local graph
    for _, input in ipairs { ... } do
      if type(input) == "table" and (not graph or input.graph.is_body) then
        graph = input.graph
      end
    end
    return graph:node(operator, { ... })
  end
end

for event, operator in pairs { add = "Add", sub = "Sub", mul = "Mul", div = "Div", pow = "Pow" } do
  Tensor["__" .. event] = Graph.operator(operator)
end

---@param tensor cleave.OnnxTensor
---@return cleave.OnnxTensor
function Tensor.__unm(tensor)
  return tensor.graph:node("Neg", { tensor })
end

return Graph
