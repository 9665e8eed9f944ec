--- What plots ask of a model, or of weights that were set by hand.
local errors = require "cleave.errors"
local estimator = require "cleave.estimator"
local matrix = require "cleave.data.matrix"
local measure = require "cleave.evaluation.measure"
local models = require "cleave.model"
local native = require "cleave.native"
local parts = require "cleave.estimator.parts"
local points = require "cleave.plot.points"
local schema = require "cleave.data.schema"
local tables = require "cleave.tables"
local text = require "cleave.text"
local wrapper = require "cleave.model.wrapper"

---@class cleave.Classifier
---@field name string
---@field classes any[]
---@field predict fun(rows: cleave.Dataset): any[]
---@field sides? fun(rows: cleave.Dataset): integer[] On which side of the margins each row lies.
---@field geometric? boolean Whether angles and distances matter to it.

local subject = {}

--- The model that learns, if only transforms of the features stand between it and the rows.
---@param model any
---@return any instance
function subject.plain_learner(model)
  local self = estimator.instance(model)
  while self.family.sequence do
    self = parts.main(self)
  end
  return not self.parts and self or nil
end

--- The plane of a neuron, of `{ w, b }`, or of an unfitted model whose `init` is one.
---@param value any
---@return number[]? w
---@return number b
function subject.given_plane(value)
  local model = models.is_model(value) and estimator.instance(value)
  if model then
    value = not (model.fitted or model.training) and model.options.init
  elseif type(value) == "table" and (getmetatable(value) or {}).__name == "cleave.Neuron" then
    return value.weights, -value.threshold
  end
  if tables.is_plain(value) and type(value.w) == "table" and type(value.b or 0) == "number" then
    return value.w, value.b or 0
  end
  return nil, 0
end

--- A row of weights for each input; or with a window, which is the shape of a filter, a row for each filter.
---@alias cleave.WeightLayer { weights: number[][], thresholds: number[], window: integer[]?, names: string[]? }

--- Planes as one layer, with a unit for each.
---@param planes { w: number[], b: number }[]
---@return cleave.WeightLayer
local function layer_of(planes)
  local rows, thresholds = {}, {}
  for k, plane in ipairs(planes) do
    rows[k], thresholds[k] = plane.w, 0 - plane.b
  end
  return { weights = matrix.matrix(rows):t():totable(), thresholds = thresholds }
end

---@param caller string
---@param net cleave.Network
---@param count? integer
---@return cleave.WeightLayer[]
local function network_layers(caller, net, count)
  local layers = {}
  for l, layer in ipairs(net.handle:layers()) do
    local built = net.design.layers[l]
    local size = built.spec.layer == "conv" and built.spec.size
    if #layers == count then
      break
    elseif size or built.spec.layer == "dense" then
      layers[#layers + 1] =
        tables.merge(layer, { window = size and { size, size, #layer.weights[1] // size // size } or nil })
    elseif built.result.size ~= net.design.sizes[l] and not (layers[1] or {}).window then
      errors.raise("%s cannot draw %s", caller, built.title)
    end
  end
  return layers
end

--- The layers that have weights, of a network, a linear model or a neuron.
---@param caller string
---@param value any
---@param count? integer How many are needed, if not all.
---@return cleave.WeightLayer[]
function subject.layers(caller, value, count)
  local w, b = subject.given_plane(value)
  local learner = models.is_model(value) and models.learner(value)
  local methods = learner and learner.family.methods or {}
  if w then
    return { layer_of { { w = w, b = b } } }
  elseif methods.layers then
    return network_layers(caller, learner --[[@as cleave.Network]], count)
  elseif not methods.weights then
    errors.raise("%s takes a network, a linear model or a neuron, not %s", caller, errors.show(value))
  end
  ---@cast learner -false
  local many, planes = #(models.check_fitted(learner).classes or {}) > 2 and learner.classes, {}
  for k = 1, many and #many or 1 do
    w, b = learner.handle:weights(table.unpack(many and { many[k] } or {}))
    planes[k] = { w = w, b = b }
  end
  return { tables.merge(layer_of(planes), { names = many and tables.map(many, text.label) or nil }) }
end

--- Scores from weights that were set by hand, with 0 as the cut if there is one column.
---@param value any
---@return (fun(x: cleave.Matrix): cleave.Matrix)?
local function hand_set_scores(value)
  local w, b = subject.given_plane(value)
  local model = models.is_model(value) and estimator.instance(value)
  if w then
    return function(x)
      if #w ~= x.cols then
        errors.raise("there are %d weights, but the data has %d features", #w, x.cols)
      end
      return x:dot(matrix.matrix({ w }):t()) + b
    end
  elseif
    model
    and not (model.fitted or model.training)
    and model.family.methods.activations
    and type(model.options.init) == "table"
  then
    local last = #value:layers()
    return function(x)
      return value:activations(x, last) - 0.5
    end
  end
end

--- A classifier from weights that were set by hand; nil for anything else.
---@param value any
---@param data cleave.Dataset Gives the classes.
---@return cleave.Classifier?
function subject.hand_set(value, data)
  local scores_of = hand_set_scores(value)
  if not scores_of then
    return nil
  end
  local classes = data.y and points.classes(data) or { 0, 1 }
  return {
    name = "weights",
    classes = classes,
    geometric = true,
    predict = function(rows)
      schema.check_numeric(rows)
      local scores <close> = scores_of(rows.x)
      if math.max(2, scores.cols) ~= #classes then
        errors.raise(
          "these weights tell %d classes apart, but the data has %d",
          math.max(2, scores.cols),
          #classes
        )
      end
      return native.choose_labels(scores, classes, tables.range(#classes))
    end,
  }
end

--- The class that beats every other by the full margin, or 0 inside a margin.
---@param values number[] For the pairs (1, 2), (1, 3), ..., positive for the second of each.
---@param classes integer
---@return integer
local function clear_winner(values, classes)
  local wins, pair = {}, 0
  for first = 1, classes do
    for second = first + 1, classes do
      pair = pair + 1
      local winner = values[pair] >= 1 and second or values[pair] <= -1 and first or 0
      wins[winner] = (wins[winner] or 0) + 1
    end
    if wins[first] == classes - 1 then
      return first
    end
  end
  return 0
end

--- A fitted model as a classifier.
---@param model any
---@return cleave.Classifier
function subject.classifier(model)
  local learner = models.learner(model)
  local family = learner.family
  local has_margins = family.has_margins and subject.plain_learner(model) and family.has_margins(learner)
  local function sides(rows)
    local values, zones = learner:decision(wrapper.learner_input(model, rows), { pairwise = true }), {}
    local classes = #learner.classes
    for i = 1, #rows do
      zones[i] = clear_winner(values:row(i), classes)
    end
    return zones
  end
  return {
    name = family.name,
    classes = measure.classes(model) or {},
    predict = function(rows)
      return model:predict(rows)
    end,
    sides = has_margins and sides or nil,
    geometric = family.methods.distance ~= nil,
  }
end

--- Whether each support vector stands in the row that it had in training.
---@param x cleave.Matrix
---@param rows integer[]
---@param vectors cleave.Matrix
---@return boolean
local function holds_vectors(x, rows, vectors)
  for k, row in ipairs(rows) do
    if row > x.rows or ((x:take { row } - vectors:take { k }) ^ 2):sum() ~= 0 then
      return false
    end
  end
  return true
end

--- The rows of the data that are the model's support vectors; none unless it was trained on them.
---@param model any
---@param data cleave.Dataset
---@return integer[]
function subject.support_rows(model, data)
  local learner = subject.plain_learner(model)
  if not (learner and learner.family.support_vectors) then
    return {}
  end
  local rows, vectors = learner.family.support_vectors(learner)
  local x = schema.align(learner.schema, wrapper.learner_input(model, data)).x
  if rows and holds_vectors(x, rows, vectors) then
    return rows
  end
  errors.notice "support vectors are ringed only on the data that the model was trained on"
  return {}
end

return subject
