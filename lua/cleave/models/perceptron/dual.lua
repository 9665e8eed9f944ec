--- The dual perceptron: f(x) = Σ αᵢyᵢ K(xᵢ, x) + b. The C object holds αy for every training row,
--- and the model keeps only the rows where that is not zero.
local errors = require "cleave.errors"
local gram = require "cleave.models.gram"
local matrix = require "cleave.data.matrix"
local native = require "cleave.native"
local planes = require "cleave.models.planes"
local tables = require "cleave.tables"

---@class cleave.Expansion
---@field rows integer[] Positions among the labelled training rows.
---@field vectors cleave.Matrix Those rows.
---@field planes cleave.Matrix αy of each, then b.

local dual = {}

--- Kernel values held at once in prediction.
local BLOCK_VALUES = 1 << 21

--- Drops the rows that no plane uses, but keeps at least one so that no matrix is empty.
---@param all cleave.Matrix
---@param x cleave.Matrix
---@return cleave.Expansion
local function expand(all, x)
  local weights, biases = native.planes.split(all)
  local used = {}
  for k = 1, weights.rows do
    for i, weight in ipairs(weights:row(k)) do
      used[i] = weight ~= 0 or used[i]
    end
  end
  local rows = next(used) and tables.sorted_keys(used) or { 1 }
  return {
    rows = rows,
    vectors = x:take(rows),
    planes = native.planes.join(weights:t():take(rows):t(), biases),
  }
end

---@param self cleave.Perceptron
---@return cleave.Expansion
local function expansion_of(self)
  return self.training and expand(native.perceptron.planes(self), self.training_rows) or self.expansion
end

--- Whether a fitted model's coefficients still belong to the rows of `x`.
---@param previous cleave.Perceptron
---@param x cleave.Matrix
---@return boolean
local function has_same_rows(previous, x)
  if native.perceptron.planes(previous).cols ~= x.rows + 1 then
    return false
  end
  local old, new = native.values(previous.expansion.vectors), native.values(x:take(previous.expansion.rows))
  for k = 1, math.max(#old, #new) do
    if old[k] ~= new[k] then
      return false
    end
  end
  return true
end

---@param previous cleave.Perceptron
---@param x cleave.Matrix
function dual.check_rows(previous, x)
  if not has_same_rows(previous, x) then
    errors.raise "a dual perceptron has a coefficient for each training row, so it can go on only with the same rows"
  end
end

---@param self cleave.Perceptron
---@param x cleave.Matrix
---@param run cleave.Run
---@return cleave.Matrix rows
---@return cleave.Matrix? start
function dual.begin(self, x, run)
  if run.from then
    dual.check_rows(run.from --[[@as cleave.Perceptron]], x)
  end
  if 8.0 * x.rows * x.rows > native.memory_limit() / 2 then
    errors.raise(
      "the dual form needs %.1f GB for the Gram matrix of %d rows; use the primal form, or cleave.svm",
      8e-9 * x.rows * x.rows,
      x.rows
    )
  end
  gram.resolve(self.options, x)
  self.training_rows = x
  local values = gram.between(self.options, x, x)
  if run.resume then
    return values, nil
  end
  return values, run.from and native.perceptron.planes(run.from) or planes.zeros(self, x.rows)
end

---@param self cleave.Perceptron
---@param values cleave.Matrix
function dual.finish(self, values)
  values:close()
  self.expansion, self.training_rows = expansion_of(self), nil
end

---@param self cleave.Perceptron
---@param info table
---@param position integer
function dual.show_update(self, info, position)
  local signed, b = native.perceptron.current(self, position)
  info.alpha, info.b = tables.map(signed, math.abs), b
  if self.options.kernel == "linear" then
    info.w = matrix.matrix({ signed }):dot(self.training_rows):row(1)
  end
end

---@param self cleave.Perceptron
---@param x cleave.Matrix
---@return cleave.Matrix
function dual.decision(self, x)
  local expansion = expansion_of(self)
  local scores = matrix.matrix(x.rows, planes.count(self))
  local block_rows = math.max(1, BLOCK_VALUES // #expansion.rows)
  for before = 0, x.rows - 1, block_rows do
    local rows = {}
    for i = 1, math.min(block_rows, x.rows - before) do
      rows[i] = before + i
    end
    local values <close> = gram.between(self.options, x:take(rows), expansion.vectors)
    local block <close> = native.planes.values(expansion.planes, values)
    for i, row in ipairs(rows) do
      for k = 1, block.cols do
        scores:set(row, k, block:get(i, k))
      end
    end
  end
  return scores
end

---@param self cleave.Perceptron
---@param position integer
---@return number[] w
---@return number b
function dual.weights(self, position)
  if self.options.kernel ~= "linear" then
    errors.raise "only the linear kernel has a weight for each feature; use model:alphas()"
  end
  local expansion = expansion_of(self)
  local signed, b = planes.unpack(expansion.planes, position)
  return matrix.matrix({ signed }):dot(expansion.vectors):row(1), b
end

--- ‖w‖² = Σ αᵢyᵢ (f(xᵢ) − b)
---@param self cleave.Perceptron
---@return number[]
function dual.lengths(self)
  local expansion = expansion_of(self)
  local values, lengths = dual.decision(self, expansion.vectors), {}
  for k = 1, values.cols do
    local signed, b = planes.unpack(expansion.planes, k)
    local square = 0
    for i, coefficient in ipairs(signed) do
      square = square + coefficient * (values:get(i, k) - b)
    end
    lengths[k] = math.sqrt(math.max(square, 0))
  end
  return lengths
end

---@param self cleave.Perceptron
---@return table
function dual.snapshot(self)
  local expansion = expansion_of(self)
  local coefficients, biases = native.planes.split(expansion.planes)
  return {
    vectors = expansion.vectors,
    coefficients = coefficients,
    biases = biases,
    rows = expansion.rows,
    row_count = native.perceptron.planes(self).cols - 1,
  }
end

---@param self cleave.Perceptron
---@param state table
---@return cleave.Matrix planes
function dual.restore(self, state)
  local vectors, rows = state.vectors, state.rows
  local fits = native.typename(vectors) == "cleave.Matrix"
    and vectors.cols == self.schema.count
    and type(rows) == "table"
    and #rows == vectors.rows
    and math.type(state.row_count) == "integer"
    and 8.0 * state.row_count * state.row_count < 2 ^ 44
  if not fits then
    errors.raise "the rows of this dual perceptron do not agree with its features"
  end
  local compact = planes.restore(self, state.coefficients, state.biases, vectors.rows)
  local all = planes.zeros(self, state.row_count)
  for k = 1, all.rows do
    for i = 1, #rows do
      all:set(k, rows[i], compact:get(k, i))
    end
    all:set(k, all.cols, compact:get(k, compact.cols))
  end
  self.expansion = { rows = rows, vectors = vectors, planes = compact }
  return all
end

return dual
