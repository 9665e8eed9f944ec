--- Models, pipelines, transforms and datasets as records of plain data, and back. A record names
--- its family; the code must already be in the process, for loading never runs any.
local api = require "cleave.api"
local checks = require "cleave.storage.checks"
local dataset = require "cleave.data.dataset"
local errors = require "cleave.errors"
local model = require "cleave.model"
local native = require "cleave.native"
local tables = require "cleave.tables"

local records = {}

local DATASET_FIELDS = { "x", "y", "schema", "weights", "groups", "task", "target", "classes" }

--- Leaves out callbacks, and functions that the family supplies by default.
---@param family cleave.Family
---@param options table
---@return table
local function without_code(family, options)
  local kept = {}
  for name, value in pairs(options) do
    local option = family.declaration:option(name)
    if type(value) ~= "function" then
      kept[name] = value
    elseif name == "kernel" then
      errors.raise 'cannot save an anonymous kernel; add it with cleave.register("kernel", name, f) and give its name'
    elseif not (name:find "^on_" or name == "schedule" or option and option.default == value) then
      errors.raise(
        "cannot save the option '%s' of %s: it is a function, and files hold no code",
        name,
        family.name
      )
    end
  end
  return kept
end

--- What models and transforms share.
---@param self any
---@return table
local function describe(self)
  local record = { family = self.family.name, given = without_code(self.family, self.given) }
  if self.fitted or self.training then
    record.options, record.schema = without_code(self.family, self.options), self.schema
  end
  return record
end

---@param self cleave.Model
---@return table
local function model_record(self)
  local record = describe(self)
  if record.schema then
    model.check_fitted(self)
    record.task, record.classes, record.eligible = self.task, self.classes, self.eligible
    record.report = self.training and { converged = false, reason = "saved during training", iterations = 0 }
      or tables.merge(self.report)
    record.report.seconds = nil -- so that equal models give equal files
    record.state = self.family.snapshot(self)
  end
  return record
end

---@param value any
---@return string? tag Nil if the value is none of our objects.
---@return table record
function records.of(value)
  if model.is_model(value) then
    if value.family.name == "pipeline" then
      return "$pipeline", { steps = value.steps }
    end
    return "$model", model_record(value)
  elseif native.typename(value) == "cleave.Dataset" then
    local record = {}
    for _, name in ipairs(DATASET_FIELDS) do
      record[name] = value[name]
    end
    return "$dataset", record
  elseif require("cleave.transforms").is_transform(value) then
    local record = describe(value)
    record.state = value.state
    return "$transform", record
  end
  return nil, {}
end

--- Built-in families load on first use, by way of their public name.
---@param families table<string, any>
---@param name any
---@return cleave.Family
local function find_family(families, name)
  checks.expect(type(name) == "string", "family")
  local _ = families[name] or require("cleave")[name]
  return families[name]
    or errors.raise("it needs %s, which is not defined; run its cleave.define first", errors.show(name))
end

--- An object with the record's options and, if it was fitted, its schema.
---@param families table<string, any>
---@param record table
---@return any
local function create(families, record)
  local family = find_family(families, record.family)
  checks.expect(type(record.given) == "table", "options")
  checks.kernel(family, record.given.kernel)
  local self = family.new(record.given)
  if record.schema ~= nil then
    checks.expect(type(record.options) == "table", "options")
    for name, value in pairs(record.options) do
      -- A user's `fit` may resolve an option to a value that its declaration does not take.
      local option = not family.definition and family.declaration:option(name)
      self.options[name] = option and api.check(family.declaration.name, option, value) or value
    end
    self.schema = checks.schema(record.schema)
  end
  return self
end

--- Also makes the models of other programs' files.
---@param record table
---@return cleave.Model
function records.model(record)
  local self = create(model.families, record)
  if self.schema then
    checks.outcome(record)
    self.task, self.classes, self.eligible = record.task, record.classes, record.eligible
    self.report = checks.report(record.report)
    self.family.restore(self, record.state)
    self.fitted = true
  end
  return self
end

--- How many columns a built-in transform gives, found by passing it no rows, which also checks its
--- state. Nil for a user's own, since that would run their code.
---@param step any
---@return integer?
local function output_count(step)
  return not step.family.definition and step:transform({}).schema.count or nil
end

---@param record table
---@return cleave.Transform
function records.transform(record)
  local self = create(require("cleave.transforms").families, record)
  if self.schema then
    self.state, self.fitted = record.state, true
    output_count(self)
  end
  return self
end

---@param record table
---@return cleave.Model
local function revive_pipeline(record)
  local steps = record.steps
  checks.expect(type(steps) == "table" and model.is_model(steps[#steps]), "steps")
  for i = 1, #steps - 1 do
    checks.expect(require("cleave.transforms").is_transform(steps[i]), "steps")
  end
  local self = require("cleave.pipeline").of_fitted(steps)
  for i = 2, self.fitted and #steps or 0 do
    local count = output_count(steps[i - 1])
    checks.expect(count == nil or count == steps[i].schema.count, "steps")
  end
  return self
end

---@param record table
---@return cleave.Dataset
local function revive_dataset(record)
  checks.dataset(record)
  return dataset.derive(record --[[@as cleave.Dataset]], {})
end

---@type table<string, fun(record: table): any>
records.revivers = {
  ["$model"] = records.model,
  ["$transform"] = records.transform,
  ["$pipeline"] = revive_pipeline,
  ["$dataset"] = revive_dataset,
}

return records
