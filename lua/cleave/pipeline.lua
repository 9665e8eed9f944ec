--- `cleave.pipeline`: transforms and then a model, as one model.
local api = require "cleave.api"
local categories = require "cleave.data.categories"
local errors = require "cleave.errors"
local estimator = require "cleave.estimator"
local model = require "cleave.model"
local parts = require "cleave.estimator.parts"
local schema = require "cleave.data.schema"
local tables = require "cleave.tables"
local transform = require "cleave.transforms"
local wrapper = require "cleave.model.wrapper"

---@class cleave.Pipeline: cleave.Model
---@field steps any[] The transforms, then the model.
---@field model cleave.Model
local Pipeline = {}

--- The data as the model sees it.
---@param self cleave.Pipeline
---@param data cleave.Dataset
---@return cleave.Dataset
local function transformed(self, data)
  for i = 1, #self.parts - 1 do
    data = transform.methods.transform(self.parts[i], data)
  end
  return data
end

--- A plain row takes the steps' shortcuts, if all of them have one.
---@param self cleave.Pipeline
---@param x any
---@return any
local function predict_row(self, x)
  local steps = self.parts --[[@as any[] ]]
  local main = estimator.instance(steps[#steps])
  if self.training or main.training or not main.family.predict_row then
    return nil
  end
  for i = 1, #steps - 1 do
    local step = estimator.instance(steps[i])
    local shortcut = step.family.transform_row
    x = shortcut and schema.is_plain(step.schema) and shortcut(step, x)
    if not x then
      return nil
    end
  end
  return model.predict_row(main, x)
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
      local found = estimator.instance(step) and step.family.name or errors.show(step)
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

--- Rows that the model will skip must not shape the transforms either. Nil if there are none.
---@param self cleave.Pipeline
---@param data cleave.Dataset
---@return integer[]?
local function labelled_rows(self, data)
  if not data.y or model.task_for(self, data) == "outliers" then
    return nil
  end
  local rows = {}
  for i, label in ipairs(data.y) do
    rows[#rows + 1] = label == label and i or nil
  end
  return #rows > 0 and #rows < #data and rows or nil
end

--- New data need not have a column that a step only hands on, and the next one ignores. One that
--- met a new column of its name was handed on as "name (2)", and stays.
---@param step any An instance.
---@param following cleave.Schema
local function forget_unneeded_columns(step, following)
  local layout, read, find = step.schema, step.family.reads(step), schema.finder(following)
  layout.unused = tables.merge(layout.unused)
  for j, name in ipairs(layout.names) do
    if not read[j] and following.unused[find(name)] and not find(name .. " (2)") then
      layout.unused[j] = true
    end
  end
end

--- A step that only hands texts on need not keep those of a column that the next step drops, or
--- reads as it comes. The steps are newly fitted, so no other estimator shares their layouts.
---@param steps any[] Instances.
local function forget_unneeded(steps)
  for i = #steps - 2, 1, -1 do
    local layout, family, following = steps[i].schema, steps[i].family, steps[i + 1].schema
    if family.reads and layout.names and following.unused then
      forget_unneeded_columns(steps[i], following)
    end
    if family.open_categories and not family.definition and not steps[i].parts then
      local find = schema.finder(following)
      for j in pairs(layout.categories) do
        local k = find(schema.name(layout, j))
        if (following.unused or {})[k] or (following.verbatim or {})[k] and not family.keeps_codes then
          layout.verbatim = tables.merge(layout.verbatim, { [j] = true })
        end
      end
      categories.forget(layout)
    end
  end
end

--- A model that carries on must see its features as before, so then the transforms are not refitted.
---@param self cleave.Pipeline
---@param data cleave.Dataset
---@param options table
local function fit(self, data, options)
  local from = wrapper.check_from(self, options)
  for i = 1, #self.parts - 1 do
    local step = self.parts[i]
    if from then
      estimator.adopt(step, from.parts[i])
    elseif not options.resume then
      local rows = labelled_rows(self, data)
      transform.methods.fit(step, rows and data:take(rows) or data)
      local fitted = estimator.instance(step)
      if options[require("cleave.model.fit").SOURCE] and fitted.family.expect_more then
        fitted.family.expect_more(fitted)
      end
    end
    data = transform.methods.transform(step, data)
  end
  if not (from or options.resume) then
    forget_unneeded(parts.of(self))
  end
  options.validation = options.validation and transformed(self, options.validation)
  options.from = from and parts.main(from)
  parts.main(self):fit(data, options)
end

--- A pipeline keeps no state apart from its steps, so it cannot disagree with them.
---@param self cleave.Pipeline
---@param key any
---@return any
local function inherited(self, key)
  if key == "schema" then
    return estimator.instance(self.parts[1]).schema
  elseif key ~= "fitted" then
    return wrapper.inherited(self, key)
  end
  for _, step in ipairs(self.parts) do
    if not estimator.instance(step).fitted then
      return false
    end
  end
  return true
end

api.declare {
  name = "pipeline:transform",
  signature = "(x) -> dataset",
  summary = "Gives the data as the pipeline's model sees it.",
  example = [[
local data = cleave.datasets.moons()
local fitted = cleave.pipeline { cleave.standardize(), cleave.svm() }:fit(data)
print(fitted:transform(data))]],
}

---@param x any
---@return any
function Pipeline:transform(x)
  local data, single = model.input(self, x)
  return transform.shaped(transformed(self, data), x, single)
end

---@type cleave.WrapperFamily
local family = {
  name = "pipeline",
  signature = "{ transform, ..., model } -> model",
  summary = "Joins copies of transforms and a model into one model, with `steps` and `model`. `with` and sweeps "
    .. "name the model's options plainly, and a transform's as \"polynomial.degree\".",
  example = "print(cleave.pipeline { cleave.prepare(), cleave.svm() }:fit(cleave.datasets.iris()))",
  sequence = true,
  readable_in_training = true,
  check_parts = check_steps,
  fit = fit,
  predict_row = predict_row,
  input = transformed,
  online_data = transformed,
  inherited = inherited,
  methods = Pipeline,
  row_methods = { "transform" },
  fields = {
    steps = function(self)
      return tables.merge(self.parts)
    end,
  },
  export = function(self, stages)
    for _, step in ipairs(self.parts) do
      stages:append(step)
    end
  end,
}
wrapper.family(family)

--- A pipeline in the last place gives its own steps.
---@param steps any[]
---@return cleave.Pipeline
function family.new(steps)
  check_steps(steps)
  local copies = {}
  for _, step in ipairs(steps) do
    for _, part in ipairs(parts.steps(step)) do
      copies[#copies + 1] = part:with()
    end
  end
  return estimator.new(family, nil, copies)
end

return { pipeline = family.new }
