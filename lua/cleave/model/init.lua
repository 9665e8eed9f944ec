--- What models add to the estimator base. A family supplies learning and scoring; this supplies the
--- public methods.
local api = require "cleave.api"
local dataset = require "cleave.data.dataset"
local errors = require "cleave.errors"
local estimator = require "cleave.estimator"
local fit = require "cleave.model.fit"
local native = require "cleave.native"
local parts = require "cleave.estimator.parts"
local schema = require "cleave.data.schema"
local tables = require "cleave.tables"

---@alias cleave.Task "classification"|"regression"|"outliers"

--- The hooks get data in the training layout. A classifier needs `decision`, `probability` or
--- `predict`; any other model needs `predict`.
---@class cleave.Family: cleave.EstimatorFamily
---@field task? fun(given: table, data: cleave.Dataset, self: any): cleave.Task A wrapper has its main part's by default.
---@field raw? boolean Whether it takes missing values and categories.
---@field one_target? boolean Whether a regression must have a single target.
---@field batch_only? boolean Whether a resumed fit forgets the rows that it is not given again.
---@field advise? fun(self: any, examples: cleave.Examples) Gives notices about a finished fit.
---@field training_data? fun(self: any, data: cleave.Dataset): cleave.Dataset A wrapper's targets as its main part sees them.
---@field check_resume? fun(self: any, examples: cleave.Examples, run: cleave.Run) Raises if it cannot go on with these.
---@field fit fun(self: any, examples: cleave.Examples, run: cleave.Run): table Returns its part of the report.
---@field predict? fun(self: any, data: cleave.Dataset): any[]
---@field predict_row? fun(self: any, x: any, features: integer): any A shortcut for a plain row; nil declines.
---@field decision? fun(self: any, data: cleave.Dataset, options: table): cleave.Matrix
---@field probability? fun(self: any, data: cleave.Dataset): cleave.Matrix
---@field has_decision? fun(self: any): boolean By default, whether there is a `decision` hook.
---@field pairwise? boolean Whether `decision` counts votes, and gives each pair's value on request.
---@field has_probability? fun(self: any): boolean By default, whether there is a `probability` hook.
---@field describe? fun(self: any): string A line about the fitted state.
---@field run? fun(self: any, data: cleave.Dataset, options: table) A wrapper's stand-in for `fit.run`.
---@field axes? fun(self: any, scales: cleave.Scales): table<string, cleave.TuneAxis|any[]> What `tune` varies.
---@field path? cleave.PathHooks How a sweep's fits on one fold share their work.
---@field has_margins? fun(self: any): boolean Whether its pairwise decision values are ±1 on margins.
---@field support_vectors? fun(self: any): integer[]?, cleave.Matrix Their training rows, and their values.
---@field tube? fun(self: any): number? The error that costs a regressor nothing.
---@field replay? fun(self: any, data: cleave.Dataset): cleave.Replay The steps of its fit, for an animation.
---@field model_format? string The exporter that the extension .model means.
---@field regressor? string The family that does for numbers what this one does for classes.
---@field in_target_units? string[] The options of a regressor that are measured in the target's unit.
---@field penalises_bias? boolean Whether a regressor pulls its bias towards 0, so that the target's offset matters.

---@class cleave.Model: cleave.Estimator
---@field family cleave.Family
---@field task cleave.Task
---@field classes? any[]
---@field eligible? integer[] Positions of the classes that may be predicted.
---@field report cleave.Report
---@field rows_digest? string Of the training rows, if the family is `batch_only`.
local Model = tables.merge(estimator.methods)

local model = {
  methods = Model,
  ---@type table<string, cleave.Family>
  families = {},
  composites = {},
}

---@type cleave.Kind
local KIND = {
  name = "model",
  type_name = "cleave.Model",
  methods = Model,
  families = model.families,
  composites = model.composites,
  describe = function(self)
    return require("cleave.model.summary").of_model(self)
  end,
}

---@type cleave.Option
model.class_weight = {
  name = "class_weight",
  type = "table",
  choices = { "balanced" },
  help = 'A weight for each label, or "balanced" to give every class the same total.',
  check = function(weights)
    for _, weight in pairs(type(weights) == "table" and weights or {}) do
      if type(weight) ~= "number" or not (weight >= 0 and weight < math.huge) then
        return "a table from labels to numbers of at least 0"
      end
    end
  end,
}

--- The `task` hook of a family that does one thing.
---@param task cleave.Task
---@return fun(): cleave.Task
function model.always(task)
  return function()
    return task
  end
end

---@param value any
---@return boolean
function model.is_model(value)
  local self = estimator.instance(value)
  return self ~= nil and self.family.kind == KIND
end

--- The instance of the model that learns, inside any wrappers.
---@param self cleave.Model
---@return cleave.Model
function model.learner(self)
  local main = parts.main(self)
  return main and model.learner(main) or estimator.instance(self)
end

--- What a fit on this data would learn.
---@param self cleave.Model
---@param data cleave.Dataset
---@return cleave.Task
function model.task_for(self, data)
  self = estimator.instance(self)
  local task = self.family.task
  return task and task(self.given, data, self) or model.task_for(parts.main(self), data)
end

---@param self any
---@return any instance
function model.check(self)
  return estimator.check(self, KIND)
end

---@param self any
---@return any instance
function model.check_fitted(self)
  return estimator.check_fitted(self, KIND)
end

--- One list of finite numbers, for a layout of numbers alone, needs no matching. Nil for any other input.
---@param layout cleave.Schema
---@param x any
---@return cleave.Dataset?
local function plain_row(layout, x)
  if type(x) ~= "table" or getmetatable(x) or x[0] ~= nil or type(x[1]) ~= "number" then
    return nil
  elseif not schema.is_plain(layout) then
    return nil
  end
  local values, bad = native.read_rows({ x }, layout.count)
  return not bad and not native.find_nonfinite(values) and dataset.new { x = values, schema = layout } or nil
end

--- What `predict` gives for a plain row, if the family has a shortcut for that; else nil.
---@param self cleave.Model A fitted instance.
---@param x any
---@return any
function model.predict_row(self, x)
  local shortcut, layout = self.family.predict_row, self.schema
  if shortcut and type(x) == "table" and schema.is_plain(layout) then
    return (shortcut(self, x, layout.count))
  end
end

--- Any form of input as a dataset in the training layout, and whether it was a single row.
---@param self cleave.Model
---@param x any
---@return cleave.Dataset
---@return boolean single
---@return any instance
function model.input(self, x)
  self = model.check_fitted(self)
  local layout = self.schema
  local row = plain_row(layout, x)
  if row then
    return row, true, self
  end
  local data, single = schema.align(layout, x, self.family)
  if not self.family.raw then
    schema.check_numeric(data)
  end
  return data, single, self
end

--- Whether `decision` would work.
---@param self any
---@return boolean
function model.has_decision(self)
  self = estimator.instance(self)
  local family = self.family
  return family.decision and (not family.has_decision or family.has_decision(self)) or false
end

--- Whether `probability` would work.
---@param self any
---@return boolean
function model.has_probability(self)
  self = estimator.instance(self)
  local family = self.family
  return self.classes and family.probability and (not family.has_probability or family.has_probability(self))
    or false
end

--- A single row's scores as a list, or as a number if there is one.
---@param scores cleave.Matrix
---@param single boolean
---@return any
function model.shaped(scores, single)
  if not single then
    return scores
  end
  return scores.cols == 1 and scores:get(1, 1) or scores:row(1)
end

--- An option that was given `here` and belongs `there`. The nearest name would only mislead.
---@param given any
---@param here cleave.Declaration
---@param there cleave.Declaration
---@return string?
local function misplaced(given, here, there)
  for _, option in ipairs(type(given) == "table" and there.options or {}) do
    if rawget(given, option.name) ~= nil and not here:option(option.name) then
      return option.name
    end
  end
end

---@param family cleave.Family
---@param given any
function KIND.check_given(family, given)
  local stray = misplaced(given, family.declaration, fit.declaration)
  if stray then
    errors.raise("cleave.%s: '%s' is an option of model:fit, not of the model", family.name, stray)
  end
end

--- The data and options of a call of `fit`.
---@param self cleave.Model
---@param x any
---@param y any
---@param options any
---@return cleave.Dataset
---@return table options
local function fit_arguments(self, x, y, options)
  local family = model.learner(self).family
  local stray = misplaced(options or y, fit.declaration, family.declaration)
  if stray then
    errors.raise(
      "model:fit: '%s' is the model's option, as in cleave.%s { %s = ... }",
      stray,
      family.name,
      stray
    )
  end
  return fit.arguments(x, y, options)
end

---@param x any
---@param y? any
---@param options? table
---@return self
function Model:fit(x, y, options)
  self = model.check(self)
  local owner, run = self.handle, self.family.run or fit.run
  if not errors.is_stream(x) then
    run(self, fit_arguments(self, x, y, options))
  elseif options ~= nil or (type(y) == "table" and y[1] ~= nil) then
    errors.raise "model:fit: a stream brings its own labels; call fit(stream, options)"
  else
    require("cleave.stream.fit").run(self, x, fit.declaration:resolve(y))
  end
  return owner
end

api.declare {
  name = "model:update",
  signature = "(data, options) or (X, y, options) or (row, label, options) -> model",
  summary = "Learns from more rows in one pass, keeping what was learnt. Perceptrons, networks and linear models can.",
  options = {
    {
      name = "classes",
      type = "table",
      help = "Every label that will come, if the first rows may lack some.",
    },
  },
  example = [[
local model = cleave.perceptron():update({ 3, 3 }, "yes", { classes = { "no", "yes" } })
print(model:update({ -1, -2 }, "no"):predict { 4, 3 })]],
}

---@param x any
---@param y? any
---@param options? { classes: any[]? }
---@return self
function Model:update(x, y, options)
  self = model.check(self)
  local owner = self.handle
  require("cleave.model.online").update(self, x, y, options)
  return owner
end

api.declare {
  name = "model:predict",
  signature = "(x) -> labels",
  summary = "Gives a list for a dataset, a matrix or a list of rows, and one value for one row.",
  example = "print(cleave.svm():fit(cleave.datasets.iris()):predict { 5.1, 3.5, 1.4, 0.2 })",
}

---@param x any
---@return any
function Model:predict(x, ...)
  self = estimator.check_fitted(self, KIND)
  if select("#", ...) == 0 then
    local answer = model.predict_row(self, x)
    if answer ~= nil then
      return answer
    end
  end
  local data, single
  data, single, self = model.input(self, x)
  api.refuse_options("model:predict", ...)
  local values = (self.family.predict or model.classify)(self, data)
  if single then
    return values[1]
  end
  return values
end

--- The most probable class where there are probabilities, else the one with the highest score.
---@param self cleave.Model
---@param data cleave.Dataset
---@return any[]
function model.classify(self, data)
  local family = self.family
  local scores = model.has_probability(self) and family.probability(self, data)
    or family.decision(self, data, {})
  return native.choose_labels(scores, self.classes, self.eligible)
end

local DECISION = api.declare {
  name = "model:decision",
  signature = "(x, options) -> matrix",
  summary = "Gives a column of scores for each class, or f(x) alone for two classes. One row gives a list or a number.",
  options = {
    {
      name = "pairwise",
      type = "boolean",
      default = false,
      help = "An SVM's value for each pair of classes, not votes.",
    },
  },
  example = "print(cleave.linear_svm():fit(cleave.datasets.moons()):decision { 0, 1 })",
}

---@param x any
---@param options? { pairwise: boolean? }
---@return any
function Model:decision(x, options)
  local data, single
  data, single, self = model.input(self, x)
  if not model.has_decision(self) then
    errors.raise("%s has no decision values; use predict", model.learner(self).family.name)
  end
  return model.shaped(self.family.decision(self, data, DECISION:resolve(options)), single)
end

api.declare {
  name = "model:probability",
  signature = "(x) -> matrix",
  summary = "Gives a column of probabilities for each class, in `classes` order. One row gives a list.",
  example = "local iris = cleave.datasets.iris()\nprint(cleave.svm { probability = true }:fit(iris):probability(iris:head(3)))",
}

---@param x any
---@return any
function Model:probability(x, ...)
  local data, single
  data, single, self = model.input(self, x)
  api.refuse_options("model:probability", ...)
  if not model.has_probability(self) then
    errors.raise(
      "this %s gives no probabilities; classify with cleave.svm { probability = true } or cleave.mlp",
      self.family.name
    )
  end
  return model.shaped(self.family.probability(self, data), single)
end

api.declare {
  name = "model:score",
  signature = "(data) or (X, y) -> number",
  summary = "Gives the accuracy of a classifier, or the R² of a regressor.",
  example = "local train, test = cleave.datasets.iris():split()\nprint(cleave.svm():fit(train):score(test))",
}

---@param x any
---@param y? any
---@return number
function Model:score(x, y, ...)
  self = model.check_fitted(self)
  api.refuse_options("model:score", y, ...)
  local measure = require "cleave.evaluation.measure"
  if errors.is_stream(x) then
    if y ~= nil then
      errors.raise "model:score: a stream brings its own labels; call score(stream)"
    end
    local name = measure.default_metric(self.task)
    return require("cleave.evaluation.stream").evaluate("score", self, x, { name })[name]
  end
  return measure.score(self, (fit.arguments(x, y)))
end

api.declare {
  name = "model:with",
  signature = "(options) -> model",
  summary = "Gives an unfitted copy with those options changed.",
  example = "print(cleave.svm { C = 10 }:with { gamma = 0.5 })",
}

---@param path string
---@param options? { format: string? }
function Model:export(path, options)
  require("cleave.export").export(self, path, options)
end

--- Makes a family's constructor, and declares it for help and for loading saved models.
---@param family cleave.Family
---@return fun(options: table?): any
function model.family(family)
  return estimator.family(KIND, family)
end

return model
