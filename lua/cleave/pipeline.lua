--- `cleave.pipeline`: transforms and then a model, as one model.
local api = require "cleave.api"
local errors = require "cleave.errors"
local model = require "cleave.model"
local schema = require "cleave.data.schema"
local tables = require "cleave.tables"
local transform = require "cleave.transforms"

---@class cleave.Pipeline: cleave.Model
---@field steps any[] The transforms, then the model.
---@field model cleave.Model
---@field busy? boolean Whether `fit` is running.
local Pipeline = setmetatable({}, { __index = model.methods })

local pipeline = {}

local PIPELINE = api.declare {
  name = "cleave.pipeline",
  signature = "{ transform, ..., model } -> model",
  summary = "Joins copies of transforms and a model into one model, with `steps` and `model`. `with` and sweeps "
    .. "name the model's options plainly, and a transform's as \"polynomial.degree\".",
  example = "print(cleave.pipeline { cleave.prepare(), cleave.svm() }:fit(cleave.datasets.iris()))",
}

---@param self any
local function check(self)
  model.check(self)
  if self.family.name ~= "pipeline" then
    errors.raise("expected a pipeline, got a %s", self.family.name)
  end
end

---@param self cleave.Pipeline
---@return cleave.Transform[]
local function transforms(self)
  return tables.slice(self.steps, 1, #self.steps - 1)
end

--- The data as the model sees it.
---@param self cleave.Pipeline
---@param data cleave.Dataset
---@return cleave.Dataset
local function transformed(self, data)
  for _, step in ipairs(transforms(self)) do
    data = step:transform(data)
  end
  return data
end

--- The family hook that has the model answer.
---@param method string
---@return function
local function delegate(method)
  return function(self, data, options)
    return self.model[method](self.model, transformed(self, data), options)
  end
end

--- A pipeline can do what its model can, so each has a family of its own.
---@param inner cleave.Family
---@return table
local function family_around(inner)
  local family =
    { name = "pipeline", declaration = PIPELINE, task = inner.task, raw = true, extra_features = true }
  family.readable_in_training = inner.readable_in_training
  for _, method in ipairs { "predict", "decision", "probability" } do
    family[method] = (method ~= "decision" or inner.decision) and delegate(method) or nil
  end
  function family.has_probability(self)
    return model.has_probability(self.model)
  end
  return family
end

local MODEL_FIELDS =
  tables.positions { "given", "options", "task", "classes", "eligible", "report", "training" }

local meta = { __name = "cleave.Pipeline" }

--- A pipeline keeps no state apart from its steps, so it cannot disagree with them.
function meta.__index(self, key)
  if key == "model" then
    return self.steps[#self.steps]
  elseif key == "schema" then
    return self.steps[1].schema
  elseif key == "fitted" then
    for _, step in ipairs(self.steps) do
      if not step.fitted then
        return false
      end
    end
    return true
  elseif MODEL_FIELDS[key] then
    return self.model[key]
  end
  return Pipeline[key]
end

--- Wraps the steps as they are, without copying them.
---@param steps any[]
---@return cleave.Pipeline
function pipeline.of_fitted(steps)
  return setmetatable({ steps = steps, family = family_around(steps[#steps].family) }, meta)
end

---@param steps any[]
local function check_steps(steps)
  if type(steps) ~= "table" or #steps == 0 then
    errors.raise(
      "cleave.pipeline takes a list such as { cleave.prepare(), cleave.svm() }, not %s",
      errors.show(steps)
    )
  end
  for key in pairs(steps) do
    if math.type(key) ~= "integer" then
      errors.raise("cleave.pipeline takes only steps; give %s to the step that it is for", errors.show(key))
    end
  end
  for i = 1, #steps do
    local step, last = steps[i], i == #steps
    if not (last and model.is_model or transform.is_transform)(step) then
      local found = (model.is_model(step) or transform.is_transform(step)) and step.family.name
        or errors.show(step)
      local hint = type(step) == "function" and "; call the constructor, as in cleave.svm()" or ""
      errors.raise(
        "cleave.pipeline: step %d must be a %s, not %s%s",
        i,
        last and "model" or "transform",
        found,
        hint
      )
    end
  end
end

--- A pipeline in the last place gives its own steps.
---@param steps any[]
---@return cleave.Pipeline
function pipeline.pipeline(steps)
  check_steps(steps)
  local copies = {}
  for _, step in ipairs(steps) do
    for _, part in ipairs(step.family.name == "pipeline" and step.steps or { step }) do
      copies[#copies + 1] = part:with {}
    end
  end
  return pipeline.of_fitted(copies)
end

--- The position of the step that a prefix names: by its family, or by its number.
---@param self cleave.Pipeline
---@param prefix string
---@return integer
local function find_step(self, prefix)
  local names, found = {}, nil
  for i, step in ipairs(self.steps) do
    names[i] = step.family.name
    if prefix == names[i] and found then
      errors.raise('the pipeline has two %s steps; name one by its number, as in "%d.option"', prefix, i)
    end
    found = (prefix == names[i] or prefix == tostring(i)) and i or found
  end
  if not found then
    local nearest = errors.show(errors.nearest(prefix, names))
    errors.raise("the pipeline has no step %s; did you mean %s?", errors.show(prefix), nearest)
  end
  return found --[[@as integer]]
end

--- Raises if a plain name is not the model's but a transform's.
---@param self cleave.Pipeline
---@param name any
local function check_plain_name(self, name)
  for _, step in ipairs(transforms(self)) do
    if step.family.declaration:option(name) and not self.model.family.declaration:option(name) then
      errors.raise(
        "%s has no option '%s'; did you mean [\"%s.%s\"]?",
        self.model.family.name,
        name,
        step.family.name,
        name
      )
    end
  end
end

---@param options? table
---@return cleave.Pipeline
function Pipeline:with(options)
  check(self)
  if type(options) ~= "table" then
    PIPELINE:resolve(options)
  end
  local changes, steps = {}, {}
  for key, value in pairs(options or {}) do
    local prefix, name = tostring(key):match "^(.+)%.(.+)$"
    local i = prefix and find_step(self, prefix) or #self.steps
    check_plain_name(self, key)
    changes[i] = tables.merge(changes[i], { [name or key] = value })
  end
  for i, step in ipairs(self.steps) do
    steps[i] = step:with(changes[i] or {})
  end
  return pipeline.of_fitted(steps)
end

--- Rows that the model will skip must not shape the transforms either. Nil if there are none.
---@param self cleave.Pipeline
---@param data cleave.Dataset
---@return integer[]?
local function labelled_rows(self, data)
  if not data.y or self.family.task(self.given, data) == "outliers" then
    return nil
  end
  local rows = {}
  for i, label in ipairs(data.y) do
    rows[#rows + 1] = label == label and i or nil
  end
  return #rows > 0 and #rows < #data and rows or nil
end

---@param self cleave.Pipeline
---@param data cleave.Dataset
---@return cleave.Dataset transformed
local function fit_transforms(self, data)
  for _, step in ipairs(transforms(self)) do
    local rows = labelled_rows(self, data)
    data = step:fit(rows and data:take(rows) or data):transform(data)
  end
  return data
end

--- Makes the steps what the originals are. Fitting replaces a state, so sharing one is safe.
---@param steps cleave.Transform[]
---@param originals table[]
local function adopt(steps, originals)
  for i, step in ipairs(steps) do
    for _, field in ipairs { "given", "options", "fitted", "schema", "state" } do
      step[field] = originals[i][field]
    end
  end
end

---@param self cleave.Pipeline
---@param options table
local function check_from(self, options)
  local from = options.from
  if options.resume then
    errors.raise "model:fit: give `from` or `resume`, not both"
  end
  local alike = model.is_model(from)
    and from.family.name == "pipeline"
    and from.fitted
    and #from.steps == #self.steps
  for i, step in ipairs(self.steps) do
    alike = alike and from.steps[i].family == step.family
  end
  if not alike then
    errors.raise "model:fit: `from` must be a fitted pipeline with the same kinds of steps"
  end
end

--- A model that carries on must see its features as before, so then the transforms are not refitted.
---@param self cleave.Pipeline
---@param data cleave.Dataset
---@param options table
local function fit_steps(self, data, options)
  if options.from then
    check_from(self, options)
    adopt(transforms(self), options.from.steps)
  end
  local carries_on = options.from or (options.resume and self.fitted)
  options.resume = options.resume and self.fitted
  options.from = options.from and options.from.model
  data = (carries_on and transformed or fit_transforms)(self, data)
  options.validation = options.validation and transformed(self, options.validation)
  self.model:fit(data, options)
end

---@param x any
---@param y? any
---@param options? table
---@return self
function Pipeline:fit(x, y, options)
  check(self)
  if self.busy or self.training then
    errors.raise "this model is being trained; a callback cannot fit it again"
  end
  local before, report = tables.map(transforms(self), tables.merge), self.report
  self.busy = true
  local _ <close> = errors.finally(function(failure)
    self.busy = nil
    if failure ~= nil and self.report == report then -- the model is as it was, so its input must be
      adopt(transforms(self), before)
    end
  end)
  fit_steps(self, model.fit_arguments(self, x, y, options))
  return self
end

api.declare {
  name = "pipeline:transform",
  signature = "(x) -> dataset",
  summary = "Gives the data as the pipeline's model sees it, for that model's own methods.",
  example = [[
local data = cleave.datasets.moons()
local fitted = cleave.pipeline { cleave.standardize(), cleave.svm() }:fit(data)
print(fitted.model:kkt(fitted:transform(data)))]],
}

---@param x any
---@return any
function Pipeline:transform(x)
  check(self)
  model.check_fitted(self)
  local data, single = schema.align(self.schema, x, self.family --[[@as table]])
  return transform.shaped(transformed(self, data), x, single)
end

---@return string
function Pipeline:summary()
  check(self)
  local lines = { "pipeline" }
  for i, step in ipairs(self.steps) do
    local summary = self.fitted and tostring(step) or tostring(step):gsub("\n  not fitted$", "")
    lines[i + 1] = ("%d. %s"):format(i, (summary:gsub("\n", "\n     ")))
  end
  lines[#lines + 1] = not (self.fitted or self.training) and "not fitted" or nil
  return table.concat(lines, "\n  ")
end

--- Releases what was learned, and leaves an unfitted pipeline.
function Pipeline:close()
  check(self)
  if self.busy then
    errors.raise "this model is in use by a running call; wait until that returns"
  end
  local used = self.model
  self.steps = self:with({}).steps
  used:close()
end

meta.__tostring, meta.__close = Pipeline.summary, Pipeline.close

return pipeline
