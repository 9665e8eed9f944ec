--- Estimators and datasets as records of plain data, and back. A record names
--- its family; the code must already be in the process, for loading never runs any.
local api = require "cleave.api"
local checks = require "cleave.storage.checks"
local dataset = require "cleave.data.dataset"
local errors = require "cleave.errors"
local estimator = require "cleave.estimator"
local model = require "cleave.model"
local native = require "cleave.native"
local parts = require "cleave.estimator.parts"
local registry = require "cleave.registry"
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
    elseif
      not (name:find "^on_" or name == "schedule" or name == "anneal" or option and option.default == value)
    then
      errors.raise(
        "cannot save the option '%s' of %s: it is a function, and files hold no code",
        name,
        family.name
      )
    end
  end
  return kept
end

--- The registered names in an option's value, each under its key in a record.
---@param option cleave.Option
---@param value any
---@return table<string, any>
local function names_in(option, value)
  local names = { [option.name] = option.registry and not option.names and value or nil }
  for position, name in pairs(option.names and option.names(value) or {}) do
    names[option.name .. "." .. position] = name
  end
  return names
end

--- For each option that names something registered, whether that is the user's own under a built-in
--- name, such as a kernel "rbf".
---@param family cleave.EstimatorFamily
---@param options table
---@return table<string, boolean>?
local function replaced_built_ins(family, options)
  local replaced = {}
  for _, option in ipairs(family.options or {}) do
    for key, name in pairs(names_in(option, options[option.name])) do
      replaced[key] = registry.is_replaced(option.registry, name)
    end
  end
  return next(replaced) and replaced
end

--- Adds what a fitted model knows of its task, and how its training ended.
---@param record table
---@param self cleave.Model
local function add_outcome(record, self)
  record.task, record.classes, record.eligible = self.task, self.classes, self.eligible
  record.rows_digest = self.rows_digest
  record.report = self.training and { converged = false, reason = "saved during training", iterations = 0 }
    or tables.merge(self.report)
  record.report.seconds = nil -- so that equal models give equal files
end

--- A wrapper's record leaves out what it takes from its parts.
---@param self any An instance.
---@return table
local function estimator_record(self)
  local family = self.family
  local record = { family = family.name, given = without_code(family, self.given), parts = self.parts }
  if family.sequence or not (self.fitted or self.training) then
    return record
  end
  estimator.check_fitted(self)
  record.options, record.state = without_code(family, self.options), family.snapshot(self)
  record.replaced = replaced_built_ins(family, self.options)
  if not family.main then
    record.schema = self.schema
    if model.is_model(self) then
      add_outcome(record, self)
    end
  end
  return record
end

---@param value any
---@return string? tag Nil if the value is none of our objects.
---@return table record
function records.of(value)
  local self = estimator.instance(value)
  if self and self.family.stand_in and self.fitted then
    return records.of(parts.main(self))
  elseif self and self.family.stand_in then
    errors.raise("cannot save a %s that is not fitted", self.family.name)
  elseif self then
    return "$" .. self.family.kind.name, estimator_record(self)
  elseif native.typename(value) == "cleave.Dataset" then
    local record = {}
    for _, name in ipairs(DATASET_FIELDS) do
      record[name] = value[name]
    end
    return "$dataset", record
  elseif type(value) == "table" and (getmetatable(value) or {}).__name == "cleave.Splitter" then
    return "$splitter", { kind = value.declaration.name:match "[^.]+$", options = value.options }
  end
  return nil, {}
end

--- Built-in families load on first use, by way of their public name.
---@param families table<string, any>
---@param name any
---@return cleave.Family
local function find_family(families, name)
  checks.expect(type(name) == "string", "family")
  local _ = families[name] or getmetatable(require "cleave").modules[name] and require("cleave")[name]
  return families[name]
    or errors.raise("it needs %s, which is not defined; run its cleave.define first", errors.show(name))
end

--- Raises unless each registered name means what it meant when the record was written.
---@param family cleave.EstimatorFamily
---@param record table
local function check_registered(family, record)
  checks.expect(record.replaced == nil or type(record.replaced) == "table", "options")
  for _, option in ipairs(family.options or {}) do
    local kind = option.registry --[[@as string]] -- only an option with a registry holds names
    local value = (record.options or record.given)[option.name] or record.given[option.name]
    for key, name in pairs(names_in(option, value)) do
      local was_replaced = record.replaced ~= nil and record.replaced[key] == true
      local known = option.names and registry.names(kind) or api.choices(option)
      if
        type(name) == "string" and not tables.positions(known)[name]
        or was_replaced and not registry.is_replaced(kind, name)
      then
        errors.raise(
          "it needs the %s %s of its own script; add it with cleave.register first",
          kind,
          errors.show(name)
        )
      elseif record.replaced and not was_replaced and registry.is_replaced(kind, name) then
        errors.raise(
          "it needs the built-in %s %s, which cleave.register has replaced",
          kind,
          errors.show(name)
        )
      end
    end
  end
end

--- An instance with the record's options, parts and schema, which still lacks its state.
---@param kind { families: table, composites: table }
---@param record table
---@return any
local function create(kind, record)
  local family = find_family(record.parts == nil and kind.families or kind.composites, record.family)
  checks.expect(type(record.given) == "table" and not family.stand_in, "options")
  checks.expect(record.options == nil or type(record.options) == "table" and not family.sequence, "options")
  checks.expect(record.parts == nil or tables.is_plain(record.parts), "steps")
  check_registered(family, record)
  local self = estimator.instance(estimator.new(family, record.given, record.parts))
  for name, value in pairs(record.options or {}) do
    -- A user's `fit` may resolve an option to a value that its declaration does not take.
    local option = not family.definition and family.declaration:option(name)
    self.options[name] = option and api.check(family.declaration.name, option, value) or value
  end
  if record.options and not family.main then
    self.schema = checks.schema(record.schema)
  end
  return self
end

--- How many columns a built-in transform gives, found by passing it no rows, which also checks its
--- state. Nil if that would run a user's code.
---@param step any An instance.
---@return integer?
local function output_count(step)
  return not (step.family.definition or step.parts) and step:transform({}).schema.count or nil
end

--- Also makes the models of other programs' files.
---@param record table
---@return cleave.Model
function records.model(record)
  local self = create(model, record)
  if record.options then
    if self.family.main then
      checks.expect(parts.main(self).fitted, "steps")
    else
      checks.outcome(record)
      self.task, self.classes, self.eligible = record.task, record.classes, record.eligible
      self.report, self.rows_digest = checks.report(record.report), record.rows_digest
    end
    self.family.restore(self, record.state)
    self.fitted = true
  end
  local steps = parts.steps(self)
  for i = 2, self.fitted and #steps or 0 do
    local count = output_count(steps[i - 1])
    checks.expect(count == nil or count == steps[i].schema.count, "steps")
  end
  return self.handle
end

---@param record table
---@return cleave.Transform
function records.transform(record)
  local self = create(require "cleave.transforms", record)
  if record.options then
    self.family.restore(self, record.state)
    self.fitted = true
    output_count(self)
  end
  return self.handle
end

--- Version 1 had a tag for pipelines, which were its only composite.
---@param record table
---@return cleave.Model
local function revive_pipeline(record)
  return records.model { family = "pipeline", given = {}, parts = record.steps }
end

---@param record table
---@return cleave.Dataset
local function revive_dataset(record)
  checks.dataset(record)
  return dataset.derive(record --[[@as cleave.Dataset]], {})
end

---@param record table
---@return cleave.Splitter
local function revive_splitter(record)
  local make = require("cleave.evaluation.folds").folds[record.kind]
  checks.expect(make, "folds")
  return make(record.options)
end

---@type table<string, fun(record: table): any>
records.revivers = {
  ["$model"] = records.model,
  ["$transform"] = records.transform,
  ["$pipeline"] = revive_pipeline,
  ["$dataset"] = revive_dataset,
  ["$splitter"] = revive_splitter,
}

return records
