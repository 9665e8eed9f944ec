--- A fitted model as a list of stages, each from one vector to the next. A family's `export` hook
--- adds its stages. The exporters have a function for each kind of stage, and know nothing of families.
local api = require "cleave.api"
local errors = require "cleave.errors"
local estimator = require "cleave.estimator"
local native = require "cleave.native"
local tables = require "cleave.tables"

---@class cleave.ExportStage
---@field kind string
---@field size integer Of its result.
---@field parameters table<string, number|number[]> Positions count from 1.
---@field formula? string For the kind "map".
---@field code? { lua: string?, c: string? } For the kind "code".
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

--- Gives weights · x + biases.
---@param weights cleave.Matrix A row for each output.
---@param biases number[]
function Stages:affine(weights, biases)
  api.check("stages:affine", { name = "the weights", type = "cleave.Matrix" }, weights)
  if weights.rows ~= #biases or weights.cols ~= self.size then
    errors.raise("stages:affine needs %d x %d weights, a row for each bias", #biases, self.size)
  end
  self:add("affine", { weights = native.values(weights:dense()), biases = biases }, #biases)
end

--- Checks a user's parameters, whose names become variables, and makes lists of matrices.
---@param parameters? table
---@return table
local function named_numbers(parameters)
  local checked = {}
  for name, value in pairs(parameters or {}) do
    if type(name) ~= "string" or not name:find "^%a[%w_]*$" then
      errors.raise("a stage's parameter must be named like a variable, not %s", errors.show(name))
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

--- Applies a formula in `x` to each value. It must be valid in both Lua and C: arithmetic, the
--- parameters, and the functions exp, log, sqrt, tanh, pow, fabs, fmin and fmax.
---@param formula string
---@param parameters? table<string, number>
function Stages:map(formula, parameters)
  self:add("map", named_numbers(parameters))
  self[#self].formula = api.check("stages:map", { name = "the formula", type = "string" }, formula)
end

--- Adds a stage from statements in Lua and in C that fill `y`, of `outputs` zeros, from `x`, of
--- `inputs` values. Each language counts from its usual start. A matrix arrives as a list of its rows' values.
---@param code { lua: string?, c: string? }
---@param parameters? table<string, number|number[]|cleave.Matrix>
---@param size? integer
function Stages:code(code, parameters, size)
  self:add("code", named_numbers(parameters), size)
  self[#self].code = api.check("stages:code", { name = "the code", type = "table" }, code)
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

--- Adds the stages of a fitted model or transform, such as a part of a composite.
---@param part any
function Stages:append(part)
  part = estimator.check_fitted(part)
  local family = part.family
  if not family.export then
    errors.raise("cannot export %s as code, since it has no `export` function; use model:save", family.name)
  elseif not part.parts then
    if #self == 0 then
      self.extra_features = family.extra_features
    end
    if family.kind.name == "model" and not family.raw then
      self:add "finite"
    end
  end
  family.export(part, self)
end

--- The last stage gives a regressor's outputs, or scores as `native.choose_labels` reads them.
---@param self cleave.Model
---@return cleave.ExportStages
return function(self)
  local stages = setmetatable({ size = self.schema.count }, Stages)
  stages:append(self)
  local classes = self.classes and #self.classes
  if classes and stages.size ~= classes and not (classes == 2 and stages.size == 1) then
    errors.raise("the exported stages give %d scores for %d classes", stages.size, classes)
  end
  return stages
end
