--- Models built around another model, their main part. Whatever a wrapper's family leaves out, the
--- main part supplies: the answers, the task, the classes, the report, and methods such as `weights`.
local errors = require "cleave.errors"
local estimator = require "cleave.estimator"
local model = require "cleave.model"
local native = require "cleave.native"
local parts = require "cleave.estimator.parts"
local schema = require "cleave.data.schema"
local tables = require "cleave.tables"

--- A wrapper's `fit` gets the user's dataset and the options of `model:fit`, and returns nothing.
---@class cleave.WrapperFamily: cleave.Family
---@field fit fun(self: any, data: cleave.Dataset, options: table)
---@field input? fun(self: any, data: cleave.Dataset): cleave.Dataset The rows as the main part sees them.

local wrapper = {}

local INHERITED = tables.positions { "task", "classes", "eligible", "report", "schema" }

---@param self cleave.Model
---@param data cleave.Dataset
---@return cleave.Dataset
local function main_input(self, data)
  local input = (self.family --[[@as cleave.WrapperFamily]]).input
  return input and input(self, data) or data
end

--- The rows as the innermost model sees them.
---@param self cleave.Model
---@param data cleave.Dataset
---@return cleave.Dataset
function wrapper.learner_input(self, data)
  self = estimator.instance(self)
  local main = parts.main(self)
  return main and wrapper.learner_input(main, main_input(self, data)) or data
end

---@param a any
---@param b any
---@return boolean
local function same_build(a, b)
  local alike, others = a.family == b.family and #(a.parts or {}) == #(b.parts or {}), parts.of(b)
  for i, part in ipairs(parts.of(a)) do
    alike = alike and same_build(part, others[i])
  end
  return alike
end

--- The instance of the option `from`, if that was given. Raises unless it suits the wrapper.
---@param self cleave.Model
---@param options table
---@return any
function wrapper.check_from(self, options)
  local from = estimator.instance(options.from)
  if options.from and options.resume then
    errors.raise "model:fit: give `from` or `resume`, not both"
  elseif options.from and not (from and from.fitted and not from.training and same_build(self, from)) then
    errors.raise("model:fit: `from` must be a fitted %s with the same kinds of steps", self.family.name)
  end
  return from
end

--- Fits the main part. With `from`, it starts from that wrapper's main part.
---@param self cleave.Model
---@param data cleave.Dataset
---@param options table
function wrapper.fit_main(self, data, options)
  local from = wrapper.check_from(self, options)
  parts.main(self):fit(data, tables.merge(options, { from = from and parts.main(from) }))
end

---@param method "predict"|"decision"|"probability"
---@return function
local function answer_by_main(method)
  return function(self, data, options)
    local main = parts.main(self)
    return main[method](main, main_input(self, data), options)
  end
end

--- The arguments of a method that takes rows first, with the rows as the main part sees them.
---@param self cleave.Model
---@param x any
---@return any ...
local function with_rows_passed_on(self, x, ...)
  local data, single = schema.align(estimator.check_fitted(self).schema, x, self.family)
  data = main_input(self, data)
  return single and data:row(1) or native.typename(x) == "cleave.Dataset" and data or data.x, ...
end

---@param self cleave.Model
---@param name string
local function refuse_rows(self, name, ...)
  for _, argument in pairs { ... } do
    if type(argument) == "table" or type(argument) == "userdata" then
      errors.raise(
        "a %s cannot tell whether %s takes rows; call model.model:%s(...), with model:transform(x) for any rows",
        self.family.name,
        name,
        name
      )
    end
  end
end

--- The method of a wrapper that calls the main part's.
---@type table<string, function>
local forwarders = setmetatable({}, {
  __index = function(made, name)
    made[name] = function(receiver, ...)
      local self = estimator.check(receiver)
      local owner = parts.main(self)
      while owner and not owner.family.methods[name] do
        owner = parts.main(owner)
      end
      if not owner then
        errors.raise("this %s method belongs to another kind of model; call methods with ':'", name)
      end
      local main = parts.main(self).handle
      local method = owner.handle == main and owner.family.methods[name] or made[name]
      if self.family.input and tables.positions(owner.family.row_methods or {})[name] then
        return method(main, with_rows_passed_on(self, ...))
      elseif self.family.input then
        refuse_rows(self, name, ...)
      end
      return method(main, ...)
    end
    return made[name]
  end,
})

---@param self cleave.Model
---@param key any
---@return any
function wrapper.inherited(self, key)
  return INHERITED[key] and parts.main(self)[key]
end

local DEFAULTS = {
  inherited = wrapper.inherited,
  raw = true,
  extra_features = true,
  verbatim_input = true,
  fit = wrapper.fit_main,
  predict = answer_by_main "predict",
  decision = answer_by_main "decision",
  probability = answer_by_main "probability",
}

---@param self cleave.Model
---@return cleave.Model
function DEFAULTS.main(self)
  return self.parts[#self.parts]
end

---@param self cleave.Model
---@return boolean
function DEFAULTS.has_decision(self)
  return model.has_decision(parts.main(self))
end

---@param self cleave.Model
---@return boolean
function DEFAULTS.has_probability(self)
  return model.has_probability(parts.main(self))
end

---@param self cleave.Model
---@return table<string, function>
function DEFAULTS.forwarded(self)
  local methods, main = {}, parts.main(self)
  while main do
    for name in pairs(main.family.methods) do
      methods[name] = forwarders[name]
    end
    main = parts.main(main)
  end
  return methods
end

---@param self cleave.Model
---@param data cleave.Dataset
---@param options table
function DEFAULTS.run(self, data, options)
  local resume = options.resume and self.fitted
  estimator.fit(self, function(fresh)
    fresh.family.fit(fresh, data, tables.merge(options, { resume = resume }))
  end, resume)
end

--- Completes a wrapper's family, and gives the constructor `(model, options)`, which copies the model.
---@param family cleave.WrapperFamily
---@return fun(inner: cleave.Model, options: table?): any
function wrapper.family(family)
  family.signature = family.signature or "(model, options) -> model"
  family.check_parts = family.check_parts
    or function(list)
      if #list ~= 1 or not model.is_model(list[1]) then
        errors.raise(
          "cleave.%s takes a model, such as cleave.svm(), not %s",
          family.name,
          errors.show(list[1])
        )
      end
    end
  for name, default in pairs(DEFAULTS) do
    if family[name] == nil then
      family[name] = default
    end
  end
  family.fields = tables.merge({ model = family.main }, family.fields)
  model.family(family)
  function family.new(inner, options)
    family.check_parts { inner }
    return estimator.new(family, options, { estimator.instance(inner):with() })
  end
  return family.new
end

return wrapper
