--- Exports a model as an ONNX file: its inputs, its stages, and the choice of a label.
local Graph = require "cleave.export.onnx.graph"
local errors = require "cleave.errors"
local files = require "cleave.files"
local native = require "cleave.native"
local nodes = require "cleave.export.onnx.stages"
local schema = require "cleave.data.schema"
local source = require "cleave.export.source"
local stages_of = require "cleave.export.stages"
local tables = require "cleave.tables"
local text = require "cleave.text"

local onnx = {}

local where, less, equal = Graph.operator "Where", Graph.operator "Less", Graph.operator "Equal"
local OUTPUTS = tables.positions { "prediction", "decision", "probability" }

--- A category's code, 0 for a text that training never saw, and NaN for the empty text.
---@param column cleave.OnnxTensor
---@param categories string[]
---@return cleave.OnnxTensor
local function codes_of(column, categories)
  local graph, texts, codes = column.graph, tables.merge(categories), tables.range(#categories)
  if not tables.positions(categories)[""] then
    texts[#texts + 1], codes[#codes + 1] = "", -1
  end
  local lookup = { keys_strings = texts, values_int64s = codes, default_int64 = 0 }
  local code = graph:node(
    "Cast",
    { graph:node("LabelEncoder", { column }, lookup, { ml = true }) },
    { to = Graph.TYPES.double }
  )
  return where(less(code, 0), 0 / 0, code)
end

--- The rows as one matrix, from an input for each named column that the model uses, or else from `x`.
---@param graph cleave.OnnxGraph
---@param layout cleave.Schema
---@return cleave.OnnxTensor
local function read_inputs(graph, layout)
  if not layout.names and #source.text_columns(layout) == 0 then
    return graph:input("x", "double", { "N", layout.count })
  end
  local columns, positions = {}, {}
  for j = 1, layout.count do
    local name, categories = schema.name(layout, j), schema.categories(layout, j)
    if layout.unused and layout.unused[j] then
      positions[j] = 0
    elseif OUTPUTS[name] or name == "" or name:find(Graph.NAME_PREFIX, 1, true) == 1 then
      errors.raise(
        "cannot export the column %s as an ONNX input, since the file needs that name; rename it",
        errors.show(name)
      )
    else
      local column = graph:input(name, categories and "string" or "double", { "N" })
      table.insert(columns, nodes.reshape(categories and codes_of(column, categories) or column, { -1, 1 }))
      positions[j] = #columns
    end
  end
  return nodes.pick(nodes.join(columns), positions, 0 / 0)
end

--- The one type that holds all the labels, and the labels in it.
---@param labels any[]
---@return any[], cleave.OnnxType
local function typed(labels)
  local kinds = {}
  for _, label in ipairs(labels) do
    kinds[math.type(label) or type(label)] = true
  end
  if kinds.string or kinds.boolean and (kinds.integer or kinds.float) then
    return tables.map(labels, text.label), "string"
  end
  return labels, kinds.boolean and "bool" or kinds.float and "double" or "int64"
end

--- The position of each row's class, from 0, with ties broken as `native.choose_labels` breaks them.
---@param scores cleave.OnnxTensor
---@param size integer
---@param eligible integer[]
---@return cleave.OnnxTensor
local function best_class(scores, size, eligible)
  local graph = scores.graph
  if size == 1 then
    local last, score = eligible[#eligible] - 1, nodes.reshape(scores, { -1 })
    local by_sign = #eligible == 1 and last or where(less(0, score), 1, 0)
    return graph:node("Cast", { where(equal(score, 0), last, by_sign) }, { to = Graph.TYPES.int64 })
  end
  local best = graph:node("ArgMax", { nodes.pick(scores, eligible) }, { axis = 1, keepdims = 0 })
  return graph:node("Gather", { graph:constant((native.column(eligible) - 1):column(1), "int64"), best })
end

---@param self cleave.Model
---@param scores cleave.OnnxTensor
---@param size integer
local function add_prediction(self, scores, size)
  local graph = scores.graph
  if self.task == "regression" then
    local shape = size == 1 and { "N" } or { "N", size }
    return graph:output("prediction", size == 1 and nodes.reshape(scores, { -1 }) or scores, "double", shape)
  end
  local labels, kind = typed(self.classes or { -1, 1 })
  local best = best_class(scores, size, self.classes and self.eligible or { 2, 1 })
  graph:output("prediction", graph:node("Gather", { graph:constant(labels, kind), best }), kind, { "N" })
end

---@param self cleave.Model
---@param path string
function onnx.write(self, path)
  local stages, graph = stages_of(self), Graph.new()
  local vectors = { [0] = read_inputs(graph, stages.layout) }
  for position, stage in ipairs(stages) do
    local other = stage.other and vectors[stage.other.position]
    vectors[position] = nodes.of_kind[stage.kind](vectors[stage.input.position], stage, other)
  end
  add_prediction(self, vectors[stages.current.position], stages.size)
  for _, name in ipairs(tables.sorted_keys(stages.outputs)) do
    local vector = assert(stages.outputs[name])
    graph:output(name, vectors[vector.position], "double", { "N", vector.size })
  end
  local classes = self.classes and native.to_json(tables.map(self.classes, text.label))
  files.write(path, graph:encode_model { classes = classes })
end

return onnx
