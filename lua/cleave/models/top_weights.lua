--- The heaviest weights of a linear model, by the names of their features.
local api = require "cleave.api"
local dataset = require "cleave.data.dataset"
local errors = require "cleave.errors"
local matrix = require "cleave.data.matrix"
local schema = require "cleave.data.schema"
local tables = require "cleave.tables"
local text = require "cleave.text"

local top_weights = {}

--- A model prints its heaviest features once it has too many to look through, as it has with words.
local MANY_FEATURES = 50
local PRINTED_FEATURES, PRINTED_CLASSES, LINE_WIDTH = 6, 10, 76

local DEFAULT_COUNT = 10

for _, owner in ipairs { "linear_svm", "linear_svr", "perceptron" } do
  api.declare {
    name = owner .. ":top_weights",
    signature = "([label], [count]) -> dataset",
    summary = "Gives the 10, or `count`, features that speak most for a class, in the columns `feature` and `weight`. "
      .. "With no label it gives those whose weights are furthest from 0. After tfidf the features are words.",
    example = ("print(cleave.%s():fit(cleave.datasets.moons()):top_weights())"):format(owner),
  }
end

--- The weights, with the sign that makes a positive one speak for the label.
---@param self any
---@param label any
---@return number[]
local function weights_for(self, label)
  local position = label ~= nil and tables.positions(self.classes or {})[label]
  if label ~= nil and not position then
    errors.raise("model:top_weights: %s is not a class of this model", errors.show(label))
  elseif label == nil and self.classes and #self.classes > 2 then
    errors.raise(
      "model:top_weights: name one of the classes, as in model:top_weights(%s)",
      errors.show(self.classes[1])
    )
  elseif label == nil or #self.classes > 2 then
    return (self:weights(label))
  end
  return tables.map(self:weights(), function(weight)
    return position == 1 and -weight or weight
  end)
end

--- The method `top_weights`, for any model that has `weights`.
---@param self any
---@param label? any
---@param count? integer
---@return cleave.Dataset
function top_weights.method(self, label, count)
  count =
    api.check("model:top_weights", { name = "the count", type = "integer", min = 1 }, count or DEFAULT_COUNT)
  require("cleave.model").check_fitted(self)
  local weights = weights_for(self, label)
  local keys = matrix.matrix(label == nil and tables.map(weights, math.abs) or weights) * -1
  local rows = tables.map(keys:smallest(math.min(count, #weights))[1], function(j)
    return { schema.name(self.schema, j), weights[j] }
  end)
  return dataset.dataset(rows, nil, { features = { "feature", "weight" } })
end

--- For the model's summary: what speaks most for each class.
---@param self any
---@return string?
function top_weights.describe(self)
  if not (self.classes and self.schema.names and self.schema.count >= MANY_FEATURES) then
    return nil
  end
  local lines = { "heaviest weights for each class:" }
  for _, label in ipairs(tables.slice(self.classes, 1, math.min(#self.classes, PRINTED_CLASSES))) do
    local names = schema.column(top_weights.method(self, label, PRINTED_FEATURES), 1)
    lines[#lines + 1] =
      text.truncate(("%s: %s"):format(errors.show(label), errors.show_list(names)), LINE_WIDTH)
  end
  return table.concat(lines, "\n    ")
end

return top_weights
