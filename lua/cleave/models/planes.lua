--- What the perceptron and the linear SVMs share. Their hyperplanes are the rows of a matrix, each
--- with its bias last: one for two classes or regression, else one for each class against the rest.
local errors = require "cleave.errors"
local matrix = require "cleave.data.matrix"
local model = require "cleave.model"
local native = require "cleave.native"
local tables = require "cleave.tables"

local planes = {}

---@param self cleave.Model
---@return integer
function planes.count(self)
  return self.classes and #self.classes > 2 and #self.classes or 1
end

--- The plane that a method's optional `label` argument means.
---@param self cleave.Model
---@param label any
---@param method string
---@return integer
function planes.position(self, label, method)
  if label == nil and planes.count(self) == 1 then
    return 1
  elseif planes.count(self) == 1 then
    errors.raise("this model has one boundary, so %s takes no label", method)
  end
  local position = tables.positions(self.classes)[label]
  if not position then
    local example = ("model:%s(%s)"):format(method, errors.show(self.classes[1]))
    errors.raise(
      "this model has a boundary for each of %d classes; name one, as in %s",
      #self.classes,
      example
    )
  end
  return position
end

---@param all cleave.Matrix
---@param position integer
---@return number[] w
---@return number b
function planes.unpack(all, position)
  local w = all:row(position)
  return w, table.remove(w)
end

--- Turns decision values into signed distances, in the shape that `decision` gives.
---@param values cleave.Matrix Changed in place.
---@param lengths number[] ‖w‖ of each plane.
---@param single boolean
---@return cleave.Matrix|number[]|number
function planes.distances(values, lengths, single)
  for k, length in ipairs(lengths) do
    if length == 0 then
      errors.raise "the weights are all zero, so there is no boundary to measure from"
    end
    for i = 1, values.rows do
      values:set(i, k, values:get(i, k) / length)
    end
  end
  return model.shaped(values, single)
end

---@param self cleave.Model
---@param width integer
---@return cleave.Matrix
function planes.zeros(self, width)
  return matrix.matrix(planes.count(self), width + 1)
end

---@param all cleave.Matrix
---@return { weights: cleave.Matrix, biases: number[] }
function planes.snapshot(all)
  local weights, biases = native.planes.split(all)
  return { weights = weights, biases = biases }
end

--- The planes of a snapshot, which may come from a damaged file.
---@param self cleave.Model
---@param weights any
---@param biases any
---@param width integer
---@return cleave.Matrix
function planes.restore(self, weights, biases, width)
  local fits = native.typename(weights) == "cleave.Matrix"
    and weights.rows == planes.count(self)
    and weights.cols == width
  if not fits then
    errors.raise(
      "the weights of this %s must be a %d x %d matrix",
      self.family.name,
      planes.count(self),
      width
    )
  end
  return native.planes.join(weights, biases)
end

return planes
