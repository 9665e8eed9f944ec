--- What every model shares. A family supplies learning and scoring; this supplies the public methods.
local api = require "cleave.api"
local errors = require "cleave.errors"
local fit = require "cleave.model.fit"
local native = require "cleave.native"
local schema = require "cleave.data.schema"
local tables = require "cleave.tables"

---@alias cleave.Task "classification"|"regression"|"outliers"

--- The hooks get data in the training layout. A classifier needs `decision`, `probability` or
--- `predict`; any other model needs `predict`.
---@class cleave.Family
---@field name string
---@field summary string
---@field example? string
---@field options cleave.Option[]
---@field task fun(options: table, data: cleave.Dataset): cleave.Task
---@field allocate? fun(fields: table): userdata Wraps the fields in a C object.
---@field check? fun(options: table, given: table) Raises if options conflict, and may adjust them.
---@field raw? boolean Whether it takes missing values and categories.
---@field extra_features? boolean Whether LIBSVM features that training never saw still count.
---@field readable_in_training? boolean Whether a callback may predict with the model.
---@field one_target? boolean Whether a regression must have a single target.
---@field check_resume? fun(self: any, examples: cleave.Examples, run: cleave.Run) Raises while the model is still whole.
---@field fit fun(self: any, examples: cleave.Examples, run: cleave.Run): table Returns its part of the report.
---@field predict? fun(self: any, data: cleave.Dataset): any[]
---@field decision? fun(self: any, data: cleave.Dataset, options: table): cleave.Matrix
---@field probability? fun(self: any, data: cleave.Dataset): cleave.Matrix
---@field has_probability? fun(self: any): boolean By default, whether there is a `probability` hook.
---@field describe? fun(self: any): string A line about the fitted state.
---@field snapshot fun(self: any): table The fitted state, as plain data and matrices.
---@field restore fun(self: any, state: table) The reverse. The state may come from a damaged file.
---@field reuse? table What a sweep's fits can share; see models/svm/reuse.lua.
---@field methods? table<string, function>
---@field definition? table What `cleave.define` was given, if it made the family.
---@field declaration? cleave.Declaration
---@field resolve? fun(given: table?): table
---@field new? fun(options: table?): any

---@class cleave.Model
---@field family cleave.Family
---@field given table The options as the user gave them.
---@field options table The options with their resolved values.
---@field fitted boolean
---@field training? boolean
---@field task cleave.Task
---@field schema cleave.Schema
---@field classes? any[]
---@field eligible? integer[] Positions of the classes that may be predicted.
---@field report cleave.Report
---@field steps? any[] Only a pipeline has these.
local Model = {}

local model = {
  methods = Model,
  ---@type table<string, cleave.Family>
  families = {},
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
  return (type(value) == "table" or native.typename(value) ~= nil)
    and value.predict ~= nil
    and value.family ~= nil
end

--- A pipeline's last step, or else the model itself.
---@param self cleave.Model
---@return cleave.Model
function model.learner(self)
  return self.steps and self.steps[#self.steps] or self
end

---@param self any
function model.check(self)
  errors.check_self(model.is_model(self), "model", self)
end

---@param self any
function model.check_fitted(self)
  model.check(self)
  if self.training then
    if not self.family.readable_in_training then
      errors.raise "this model is being trained; use it after fit returns"
    end
  elseif not self.fitted then
    errors.raise("this %s is not fitted; call model:fit(data) first", self.family.name)
  end
end

--- Any form of input as a dataset in the training layout, and whether it was a single row.
---@param self cleave.Model
---@param x any
---@return cleave.Dataset
---@return boolean single
function model.input(self, x)
  model.check_fitted(self)
  local data, single = schema.align(self.schema, x, self.family)
  if not self.family.raw then
    schema.check_numeric(data)
  end
  return data, single
end

--- Whether `probability` would work, for a model or a pipeline.
---@param self any
---@return boolean
function model.has_probability(self)
  local family = self.family
  return self.classes ~= nil
    and family.probability ~= nil
    and (not family.has_probability or family.has_probability(self))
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

--- The data and options of a call of `fit` on a model or a pipeline.
---@param self cleave.Model
---@param x any
---@param y any
---@param options any
---@return cleave.Dataset
---@return table options
function model.fit_arguments(self, x, y, options)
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
  model.check(self)
  fit.run(self, model.fit_arguments(self, x, y, options))
  return self
end

api.declare {
  name = "model:predict",
  signature = "(x) -> labels",
  summary = "Gives a list for a dataset, a matrix or a list of rows, and one value for one row.",
  example = "print(cleave.svm():fit(cleave.datasets.iris()):predict { 5.1, 3.5, 1.4, 0.2 })",
}

---@param x any
---@return any
function Model:predict(x)
  local data, single = model.input(self, x)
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
  local data, single = model.input(self, x)
  if not self.family.decision then
    errors.raise("%s has no decision values; use predict", self.family.name)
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
function Model:probability(x)
  local data, single = model.input(self, x)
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
function Model:score(x, y)
  model.check_fitted(self)
  return require("cleave.evaluation.measure").score(self, (fit.arguments(x, y)))
end

api.declare {
  name = "model:with",
  signature = "(options) -> model",
  summary = "Gives an unfitted copy with those options changed.",
  example = "print(cleave.svm { C = 10 }:with { gamma = 0.5 })",
}

---@param options? table
---@return cleave.Model
function Model:with(options)
  model.check(self)
  if type(options) ~= "table" then
    self.family.declaration:resolve(options)
  end
  local kept, changes = tables.merge(self.given), options or {}
  for _, option in ipairs(self.family.options) do
    if option.rival and (changes[option.name] or changes[option.rival]) then
      kept[option.name], kept[option.rival] = nil, nil
    end
  end
  return self.family.new(tables.merge(kept, changes))
end

---@param path string
function Model:save(path)
  require("cleave.storage").save(self, path)
end

---@return string
function Model:dump()
  return require("cleave.storage").dump(self)
end

---@param path string
---@param options? { format: string? }
function Model:export(path, options)
  require("cleave.export").export(self, path, options)
end

---@return string
function Model:summary()
  model.check(self)
  return require("cleave.model.summary").of(self)
end

--- A model without a C object closes as one with does.
function Model:close()
  model.check(self)
  if self.training then
    errors.raise "this model is in use by a running call; wait until that returns"
  end
  self.fitted, self.state = false, nil
end

--- For each method that a family brings, the same behind a check of its receiver. Families that share
--- a method share this too, so that help knows it.
---@type table<function, function>
local guarded = setmetatable({}, { __mode = "k" })

---@param name string
---@param method function
---@return function
local function guard(name, method)
  guarded[method] = guarded[method]
    or function(self, ...)
      model.check(self)
      if self[name] ~= guarded[method] then
        errors.raise("this %s method belongs to another kind of model; call methods with ':'", name)
      end
      return method(self, ...)
    end
  return guarded[method]
end

--- Makes a family's constructor, and declares it for help and for loading saved models.
---@param family cleave.Family
---@return fun(options: table?): any
function model.family(family)
  family.declaration = api.declare {
    name = "cleave." .. family.name,
    signature = "{ options } -> model",
    summary = family.summary,
    options = family.options,
    example = family.example,
  }
  local meta = { __name = "cleave.Model", __tostring = Model.summary, __close = Model.close }
  family.methods = tables.merge(family.methods)
  for name, method in pairs(family.methods) do
    family.methods[name] = guard(name, method)
  end
  meta.__index = setmetatable(tables.merge(family.methods), { __index = Model })
  function family.resolve(given)
    local stray = misplaced(given, family.declaration, fit.declaration)
    if stray then
      errors.raise("cleave.%s: '%s' is an option of model:fit, not of the model", family.name, stray)
    end
    local options = tables.copy(family.declaration:resolve(given))
    if family.check then
      family.check(options, given or {})
    end
    return options
  end
  function family.new(given)
    local options = family.resolve(given)
    given = tables.copy(tables.merge(given))
    local fields = setmetatable({ family = family, given = given, options = options, fitted = false }, meta)
    return family.allocate and family.allocate(fields) or fields
  end
  model.families[family.name] = family
  return family.new
end

return model
