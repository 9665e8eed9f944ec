--- What the Hebb rule and Adaline share: a layer of linear units with targets of -1 and 1, one for
--- two classes and one for each of many. Like them, it uses public calls alone.
local cleave = require "cleave"

--- The weights have a row for each feature, and both have a column for each unit.
---@alias cleave.Units { weights: cleave.Matrix, biases: cleave.Matrix }

local units = { methods = {} }

---@param data cleave.Dataset
---@param classes any[]
---@return cleave.Matrix
function units.targets(data, classes)
  local unit_of = {}
  for position, class in ipairs(classes) do
    unit_of[class] = #classes > 2 and position or position == 2 and 1
  end
  local targets = cleave.matrix(#data, #classes > 2 and #classes or 1) - 1
  for i, label in ipairs(data:labels() or {}) do
    if unit_of[label] then
      targets:set(i, unit_of[label], 1)
    end
  end
  return targets
end

---@param data cleave.Dataset
---@return cleave.Matrix column
function units.row_weights(data)
  return data.weights and cleave.matrix(data.weights):t() or cleave.matrix(#data, 1) + 1
end

---@param features integer
---@param count integer
---@return cleave.Units
function units.zeros(features, count)
  return { weights = cleave.matrix(features, count), biases = cleave.matrix(1, count) }
end

---@param layer cleave.Units
---@param x cleave.Matrix
---@return cleave.Matrix
function units.outputs(layer, x)
  return x:dot(layer.weights) + layer.biases
end

--- Both rules add, for each row, its signal times the row to the weights. They differ in the signal.
---@param layer cleave.Units
---@param x cleave.Matrix
---@param signals cleave.Matrix
---@return cleave.Units
function units.updated(layer, x, signals)
  return { weights = layer.weights + signals:t():dot(x):t(), biases = layer.biases + signals:sum(1) }
end

---@param self { state: cleave.Units }
---@param data cleave.Dataset
---@return cleave.Matrix
function units.decision(self, data)
  return units.outputs(self.state, data:matrix())
end

---@param self { state: cleave.Units }
---@param stages cleave.ExportStages
function units.export(self, stages)
  stages:affine(self.state.weights:t(), self.state.biases:row(1))
  stages:output "decision"
end

---@param self { state: cleave.Units?, classes: any[] }
---@return number[] w
---@return number b
function units.methods.weights(self)
  if not self.state then
    error("this model is not fitted; call model:fit(data) first", 2)
  elseif #self.classes > 2 then
    error("weights needs a model of two classes; with more, see model.state", 2)
  end
  return self.state.weights:column(1), self.state.biases:get(1, 1)
end

---@param self any
---@param x any
---@return number|cleave.Matrix
function units.methods.distance(self, x)
  local values = self:decision(x)
  local norms = (self.state.weights ^ 2):sum(1) ^ 0.5
  if (norms ^ -1):sum() == math.huge then
    error("the weights are all zero, so there is no boundary to measure from", 2)
  elseif type(values) == "number" then
    return values / norms:get(1, 1)
  end
  return type(values) == "table" and (cleave.matrix(values) / norms):row(1) or values / norms
end

return units
