--- A fitted model as a list of stages. Each makes a vector from an earlier one, by default the last.
--- A family's `export` hook adds its stages. The exporters have a function for each kind of stage,
--- and know nothing of families.
local FUNCTIONS = require "cleave.model.formula_functions"
local api = require "cleave.api"
local errors = require "cleave.errors"
local estimator = require "cleave.estimator"
local model = require "cleave.model"
local native = require "cleave.native"
local tables = require "cleave.tables"

--- A vector that the exported code computes: the row, or a stage's result.
---@class cleave.ExportVector
---@field position integer In the list of stages, where the row is 0.
---@field size integer
---@field categories? table<integer, string[]> The texts behind the codes in its columns.

---@class cleave.ExportStage: cleave.ExportVector
---@field kind string
---@field input cleave.ExportVector
---@field other? cleave.ExportVector For the kind "join".
---@field parameters table<string, number|number[]> Positions count from 1.
---@field formula? string For the kind "map".
---@field code? { lua: string?, c: string? } For the kind "code".
---@field work? integer Further numbers that it needs room for.

--- What a model's methods of these names give. `pairwise` is for wrappers, and positive for a pair's first class.
---@alias cleave.ExportOutputs table<"decision"|"probability"|"pairwise", cleave.ExportVector?>

---@class cleave.ExportStages
---@field [integer] cleave.ExportStage
---@field layout cleave.Schema Of the row. Its lists of categories gain any that only a later step knows.
---@field current cleave.ExportVector What the next stage takes.
---@field size integer Of that vector.
---@field outputs cleave.ExportOutputs Of the model that was appended last.
---@field extra_features? boolean Whether LIBSVM features that training never saw count.
local Stages = {}
Stages.__index = Stages

--- Goes on from an earlier vector, as `current` gave it.
---@param vector cleave.ExportVector
function Stages:from(vector)
  self.current, self.size = vector, vector.size
end

---@param kind string
---@param parameters? table
---@param size? integer By default that of its input.
---@return cleave.ExportStage
function Stages:add(kind, parameters, size)
  local stage = { kind = kind, parameters = parameters or {}, input = self.current }
  stage.position, stage.size = #self + 1, size or self.size
  self[stage.position] = stage
  self:from(stage)
  return stage
end

--- Goes on from an output of the model that was appended last.
---@param name "decision"|"probability"|"pairwise"
function Stages:from_output(name)
  local vector = self.outputs[name]
  if vector then
    return self:from(vector)
  end
  errors.raise("cannot export this model: the stages of a part do not give its %s", name)
end

--- Says that the current vector is what the model's `decision` or `probability` gives.
---@param name "decision"|"probability"
function Stages:output(name)
  self.outputs[api.check(
    "stages:output",
    { name = "the name", choices = { "decision", "probability" } },
    name
  )] =
    self.current
end

--- Gives weights · x + biases. With `repeats`, it does so for that many equal parts of x in turn.
---@param weights cleave.Matrix A row for each output.
---@param biases number[]
---@param repeats? integer
function Stages:affine(weights, biases, repeats)
  api.check("stages:affine", { name = "the weights", type = "cleave.Matrix" }, weights)
  repeats = repeats or 1
  if weights.rows ~= #biases or weights.cols * repeats ~= self.size then
    errors.raise("stages:affine needs %d x %d weights, a row for each bias", #biases, self.size // repeats)
  end
  local parameters = { weights = native.values(weights:dense()), biases = biases, repeats = repeats }
  self:add("affine", parameters, #biases * repeats)
end

--- Multiplies each value by its factor, and adds its offset.
---@param factors number[]
---@param offsets? number[]
function Stages:scale(factors, offsets)
  self:add("scale", { factors = factors, offsets = offsets or (native.column(factors) * 0):column(1) })
end

--- Gives the values at those positions. The position 0 gives 0.
---@param positions integer[]
function Stages:pick(positions)
  local stage = self:add("pick", { source = positions }, #positions)
  stage.categories = stage.input.categories and {}
  for k, j in ipairs(stage.categories and positions or {}) do
    stage.categories[k] = stage.input.categories[j]
  end
end

--- Gives the values of the vectors, one after another.
---@param vectors cleave.ExportVector[]
function Stages:join(vectors)
  self:from(vectors[1])
  for i = 2, #vectors do
    local stage = self:add("join", {}, self.size + vectors[i].size)
    stage.other, stage.categories = vectors[i], tables.merge(stage.input.categories)
    for j, texts in pairs(vectors[i].categories or {}) do
      stage.categories[stage.input.size + j] = texts
    end
  end
end

--- Gives the sum of equally long vectors, each times its weight.
---@param vectors cleave.ExportVector[]
---@param weights number[]
function Stages:blend(vectors, weights)
  local size = vectors[1].size
  local mixing = native.zeros(size, size * #vectors)
  for i, weight in ipairs(weights) do
    for k = 1, size do
      mixing:set(k, (i - 1) * size + k, weight)
    end
  end
  self:join(vectors)
  self:dots(mixing)
end

--- Gives probabilities in proportion to the exponentials. One value z stands for the two scores 0 and z.
function Stages:softmax()
  if self.size == 1 then
    self:pick { 0, 1 }
  end
  self:add "softmax"
end

local RESERVED = tables.positions { "input", "inputs", "other", "output", "outputs", "run", "size", "x", "y" }

--- Checks a user's parameters, whose names become variables, and makes lists of matrices.
---@param parameters? table
---@return table
local function named_numbers(parameters)
  local checked = {}
  for name, value in pairs(parameters or {}) do
    if type(name) ~= "string" or not name:find "^%a[%w_]*$" then
      errors.raise("a stage's parameter must be named like a variable, not %s", errors.show(name))
    elseif RESERVED[name] then
      errors.raise("a stage's parameter cannot be named %s, which the exported code uses", name)
    elseif native.typename(value) == "cleave.Matrix" then
      value = native.values(value:dense())
    elseif type(value) == "table" then
      value = native.values(native.column(value))
    else
      value = api.check("export", { name = name, type = "number" }, value) + 0.0
    end
    checked[name] = value
  end
  return checked
end

--- A formula as a function, so that a mistake shows here and not in the program that gets the export.
---@param formula string
---@param parameters table
---@return fun(x: number): number
local function compiled(formula, parameters)
  local in_both = not (formula:find "[^%w_%s.,()*/+-]" or formula:find "//" or formula:find "%-%-")
  local f = in_both
    and load("local x = ... return " .. formula, "=formula", "t", tables.merge(FUNCTIONS, parameters))
  local ran, value = pcall(f or error, 0.5)
  if not (ran and type(value) == "number") then
    errors.raise(
      "cannot export the formula %s, which may have only x, its parameters, numbers, + - * / and %s",
      errors.show(formula),
      table.concat(tables.sorted_keys(FUNCTIONS), ", ")
    )
  end
  return f --[[@as function]]
end

--- Applies a formula in `x` to each value. It must be valid in both Lua and C: arithmetic, the
--- parameters, and the functions exp, log, sqrt, tanh, cos, pow, fabs, fmin and fmax.
---@param formula string
---@param parameters? table<string, number>
---@return fun(x: number): number
function Stages:map(formula, parameters)
  api.check("stages:map", { name = "the formula", type = "string" }, formula)
  parameters = named_numbers(parameters)
  self:add("map", parameters).formula = formula
  return compiled(formula, parameters)
end

--- Adds a stage from statements in Lua and in C that fill `y`, of `outputs` zeros, from `x`, of
--- `inputs` values. Each language counts from its usual start. A matrix arrives as a list of its rows' values.
---@param code { lua: string?, c: string? }
---@param parameters? table<string, number|number[]|cleave.Matrix>
---@param size? integer
function Stages:code(code, parameters, size)
  api.check("stages:code", { name = "the code", type = "table" }, code)
  self:add("code", named_numbers(parameters), size).code = code
end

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

--- Gives the input's dot product with each row of `vectors`.
---@param vectors cleave.Matrix
function Stages:dots(vectors)
  self:add("dots", compressed(vectors), vectors.rows)
end

--- Gives the input's squared distance from each row of `vectors`.
---@param vectors cleave.Matrix
function Stages:distances(vectors)
  self:add("distances", compressed(vectors), vectors.rows)
end

--- Keeps the outputs that the model has. If its hook named none, and it has just one, that is the
--- current vector. A user's stages need only rank the classes, so they must name their outputs.
---@param self cleave.ExportStages
---@param part cleave.Model
local function settle_outputs(self, part)
  local decides, weighs = model.has_decision(part), model.has_probability(part)
  local named, pairwise = self.outputs, self.outputs.pairwise
  if not (next(named) or part.parts or part.family.definition) and not decides ~= not weighs then
    named = { decision = self.current, probability = self.current }
  end
  self.outputs =
    { decision = decides and named.decision or nil, probability = weighs and named.probability or nil }
  self.outputs.pairwise = pairwise
end

--- Adds the stages of a fitted model or transform, such as a part of a composite. After a model's,
--- `current` holds the scores that it predicts from, and `outputs` its other answers.
---@param part any
function Stages:append(part)
  part = estimator.check_fitted(part)
  local family = part.family
  local is_model = family.kind.name == "model"
  if not family.export then
    errors.raise("cannot export %s as code, since it has no `export` function; use model:save", family.name)
  elseif not part.parts then
    if self.current.position == 0 then
      self.extra_features = self.extra_features ~= false and family.extra_features == true
    end
    if is_model and not family.raw then
      self:add "finite"
    end
  end
  self.outputs = {}
  family.export(part, self)
  if is_model then
    settle_outputs(self, part)
  end
end

--- `current` ends as a regressor's outputs, or as scores that `native.choose_labels` would read.
---@param self cleave.Model
---@return cleave.ExportStages
return function(self)
  local stages = setmetatable({}, Stages)
  stages.layout = tables.merge(self.schema, { categories = tables.copy(self.schema.categories or {}) })
  stages:from { position = 0, size = self.schema.count, categories = stages.layout.categories }
  stages:append(self)
  stages.outputs.pairwise = nil
  local classes = self.classes and #self.classes
  if classes and stages.size ~= classes and not (classes == 2 and stages.size == 1) then
    errors.raise("the exported stages give %d scores for %d classes", stages.size, classes)
  end
  return stages
end
