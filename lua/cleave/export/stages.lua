--- A fitted model or pipeline as a list of stages, each from one vector to the next. The Lua and C
--- exporters have a function for each kind of stage, and know nothing of families.
local errors = require "cleave.errors"
local native = require "cleave.native"
local tables = require "cleave.tables"

---@class cleave.ExportStage
---@field kind string
---@field size integer Of its result.
---@field parameters table<string, number|number[]> Positions count from 1.
---@field work? integer Further numbers that it needs room for.

---@class cleave.ExportStages
---@field [integer] cleave.ExportStage
---@field size integer Of the last result.
---@field extra_features? boolean Whether LIBSVM features that training never saw count.
local Stages = {}
Stages.__index = Stages

---@param kind string
---@param parameters? table
---@param size? integer By default that of its input.
function Stages:add(kind, parameters, size)
  self.size = size or self.size
  self[#self + 1] = { kind = kind, parameters = parameters or {}, size = self.size }
end

---@param weights cleave.Matrix A row for each output.
---@param biases number[]
function Stages:affine(weights, biases)
  self:add("affine", { weights = native.values(weights:dense()), biases = biases }, #biases)
end

---@param numbers number[]
---@return number[]
local function negated(numbers)
  return tables.map(numbers, function(number)
    return -number
  end)
end

---@param stages cleave.ExportStages
---@param step cleave.Transform
local function add_plan(stages, step)
  local parameters = {}
  for _, field in ipairs { "source", "match", "fill", "unit", "centre", "spread", "width", "offset" } do
    parameters[field] = native.values(step.state[field])
  end
  stages:add("encode", parameters, #parameters.source)
end

--- Each product is an earlier one, its parent, times one more factor.
---@param stages cleave.ExportStages
---@param step cleave.Transform
local function add_polynomial(stages, step)
  local parent, factor, first, last = {}, {}, 0, 0
  for _ = 1, step.options.degree do
    for term = first, last do
      for j = factor[term] or 1, stages.size do
        parent[#parent + 1], factor[#factor + 1] = term, j
      end
    end
    first, last = last + 1, #parent
  end
  stages:add "finite"
  stages:add("products", { parent = parent, factor = factor }, #parent)
end

---@param stages cleave.ExportStages
---@param step cleave.Transform
local function add_normalize(stages, step)
  stages:add "finite"
  stages:add("normalize", { norm = ({ max = 0, l1 = 1, l2 = 2 })[step.options.norm] })
end

---@param stages cleave.ExportStages
---@param step cleave.Transform
local function add_prepare(stages, step)
  add_plan(stages, step)
  if step.state.unit_rows then
    stages:add("normalize", { norm = 2 })
  end
end

local TRANSFORMS = {
  standardize = add_plan,
  minmax = add_plan,
  impute = add_plan,
  onehot = add_plan,
  prepare = add_prepare,
  polynomial = add_polynomial,
  normalize = add_normalize,
}

--- Compressed rows: vector v is the entries after `ends[v - 1]`, up to `ends[v]`.
---@param vectors cleave.Matrix
---@return table
local function compressed(vectors)
  local ends, columns, values = {}, {}, {}
  for v = 1, vectors.rows do
    local row_columns, row_values = vectors:entries(v)
    tables.append(columns, row_columns)
    tables.append(values, row_values)
    ends[v] = #values
  end
  return { ends = ends, columns = columns, values = values }
end

--- Ends with the kernel's value for each vector.
---@param stages cleave.ExportStages
---@param self cleave.Model
---@param state table
local function add_kernel(stages, self, state)
  local options, kernel = self.options, self.options.kernel
  if kernel == "precomputed" then
    local parent = tables.map(state.rows, function()
      return 0
    end)
    return stages:add("products", { parent = parent, factor = state.rows }, #parent)
  elseif not require("cleave.models.gram").is_native(kernel) then
    local name = type(kernel) == "string" and errors.show(kernel) or "given as a function"
    errors.raise("cannot export the kernel %s, which is your own code; use model:save", name)
  end
  local vectors = compressed(state.vectors)
  if kernel == "rbf" then
    vectors.gamma = options.gamma
    return stages:add("gaussian", vectors, #vectors.ends)
  end
  stages:add("dots", vectors, #vectors.ends)
  if kernel == "poly" then
    stages:add("power", { gamma = options.gamma, coef0 = options.coef0, degree = options.degree })
  elseif kernel == "sigmoid" then
    stages:add("hyperbolic", { gamma = options.gamma, coef0 = options.coef0 })
  end
end

---@param stages cleave.ExportStages
---@param self cleave.Model
---@param state table
local function add_planes(stages, self, state)
  if state.vectors then
    add_kernel(stages, self, state)
  end
  stages:affine(state.weights or state.coefficients, state.biases)
end

---@param stages cleave.ExportStages
---@param self cleave.Model
---@param state table
local function add_machine(stages, self, state)
  add_kernel(stages, self, state)
  if not self.classes then
    return stages:affine(state.coefficients, negated(state.rho))
  elseif #self.classes == 2 and not state.prob_a then
    return stages:affine(state.coefficients * -1, state.rho)
  end
  local ends, classes = {}, #self.classes
  for class, count in ipairs(state.counts) do
    ends[class] = (ends[class - 1] or 0) + count
  end
  local coefficients = native.values(state.coefficients)
  stages:add(
    "duels",
    { classes = classes, ends = ends, coefficients = coefficients, rho = state.rho },
    #state.rho
  )
  if state.prob_a then
    local order = #self.eligible == classes and self.eligible or tables.range(classes)
    stages:add("couple", { a = state.prob_a, b = state.prob_b, order = order }, classes)
    stages[#stages].work = classes * classes
  else
    stages:add("votes", {}, classes)
  end
end

---@param stages cleave.ExportStages
---@param self cleave.Model
---@param state table
local function add_network(stages, self, state)
  for i, layer in ipairs(state.layers) do
    stages:affine(layer.weights:t(), negated(layer.thresholds))
    local activation = i < #state.layers and state.activation or not self.classes and state.output
    if activation == "tanh" then
      stages:add("hyperbolic", { gamma = 1, coef0 = 0 })
    elseif activation and activation ~= "identity" then
      stages:add(activation)
    end
  end
end

local MODELS = {
  perceptron = add_planes,
  linear_svm = add_planes,
  linear_svr = add_planes,
  svm = add_machine,
  svr = add_machine,
  oneclass = add_machine,
  mlp = add_network,
  bp = add_network,
}

---@param adders table<string, function>
---@param step cleave.Model|cleave.Transform
---@return function
local function adder_for(adders, step)
  return adders[step.family.name]
    or errors.raise(
      "cannot export %s as code, only: %s; use model:save",
      step.family.name,
      table.concat(tables.sorted_keys(adders), ", ")
    )
end

--- The last stage gives a regressor's outputs, or scores as `native.choose_labels` reads them.
---@param self cleave.Model
---@return cleave.ExportStages
return function(self)
  local stages = setmetatable({ size = self.schema.count }, Stages)
  local steps = self.family.name == "pipeline" and self --[[@as cleave.Pipeline]].steps or { self }
  stages.extra_features = steps[1].family.extra_features
  for i = 1, #steps - 1 do
    adder_for(TRANSFORMS, steps[i])(stages, steps[i])
  end
  local last = steps[#steps]
  stages:add "finite"
  adder_for(MODELS, last)(stages, last, last.family.snapshot(last))
  return stages
end
