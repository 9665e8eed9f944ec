--- `model:update`, and which models can learn from rows that they see only a few at a time.
local api = require "cleave.api"
local dataset = require "cleave.data.dataset"
local errors = require "cleave.errors"
local estimator = require "cleave.estimator"
local fit = require "cleave.model.fit"
local model = require "cleave.model"
local native = require "cleave.native"
local parts = require "cleave.estimator.parts"
local schema = require "cleave.data.schema"
local tables = require "cleave.tables"

---@class cleave.Family
---@field update? fun(self: any, examples: cleave.Examples, run: cleave.Run): table One pass; in place if the run resumes.
---@field fit_stream? fun(self: any, first: cleave.Examples, run: cleave.Run): table From `run.feed`; by default by `update`.
---@field online_obstacle? fun(self: any, use: "update"|"stream"): string? The option that rules this use out, if any.
---@field online_data? fun(self: any, data: cleave.Dataset): cleave.Dataset What a fitted wrapper hands on to learn from.

local online = {}

local USES = { update = "learn online", stream = "learn from a stream" }
local ABLE = "perceptron, mlp, bp, network, linear_svm and linear_svr can, alone or in a pipeline"

--- Fewer rows say little about a column's spread, or about which categories it has.
local ROWS_FOR_TRANSFORMS = 30

--- Raises unless the model, with all its wrappers, suits the use.
---@param self cleave.Model
---@param use "update"|"stream"
function online.check(self, use)
  local family, main = self.family, parts.main(self)
  local obstacle = family.online_obstacle and family.online_obstacle(self, use)
  if use == "update" and self.options.class_weight == "balanced" then
    obstacle = 'class_weight = "balanced"'
  end
  if not (family.update or family.online_data) then
    errors.raise("%s cannot %s, since it needs all its rows at once; %s", family.name, USES[use], ABLE)
  elseif obstacle then
    errors.raise("%s cannot %s with %s, which needs all the rows at once", family.name, USES[use], obstacle)
  elseif main then
    online.check(main, use)
  end
end

--- Labelled rows as the innermost model learns from them, through wrappers that are fitted.
---@param self cleave.Model
---@param data cleave.Dataset
---@return cleave.Dataset
function online.learner_data(self, data)
  self = estimator.instance(self)
  local main = parts.main(self)
  return main and online.learner_data(main, self.family.online_data(self, data)) or data
end

--- The sorted classes that the option `classes` lists.
---@param listed any[]
---@return any[]
local function listed_classes(listed)
  local seen = {}
  for key, label in pairs(listed) do
    local kind = type(label)
    if
      math.type(key) ~= "integer"
      or label ~= label
      or not (kind == "string" or kind == "number" or kind == "boolean")
    then
      errors.raise(
        "model:update: `classes` must be a list of labels, but item %s is %s",
        errors.show(key),
        errors.show(label)
      )
    end
    seen[dataset.label(label)] = true
  end
  return tables.sorted_keys(seen)
end

--- The first update is a fit by the `update` hook, and so also fits any transforms.
---@param self cleave.Model
---@param data cleave.Dataset
---@param classes? any[]
local function begin(self, data, classes)
  local source = {}
  function source.examples(_, learner, rows, task)
    if classes and task ~= "classification" then
      errors.raise(
        "model:update: `classes` is for classifiers, but this %s does %s",
        learner.family.name,
        task
      )
    end
    local training = fit.checked_examples(learner, rows, task, classes)
    if training.classes == 1 then
      errors.raise(
        "model:update: every row has the label %s; name all the classes in the first update, as in { classes = { ... } }",
        errors.show(training.labels[1])
      )
    end
    return training
  end
  function source.learn(_, learner, training, run)
    return learner.family.update(learner, training, run)
  end
  if classes then
    data = dataset.derive(data, { task = "classification" })
  end
  self.handle:fit(data, { [fit.SOURCE] = source, resume = false })
  if self.parts and #data < ROWS_FOR_TRANSFORMS then
    errors.notice(
      "the transforms were fitted on the %d rows of this first update, and stay so; start with more rows",
      #data
    )
  end
end

---@param self cleave.Model
---@param data cleave.Dataset
local function check_known_labels(self, data)
  local known = tables.positions(self.classes)
  for row, label in ipairs(data.y or {}) do
    if label == label and not known[label] then
      errors.raise(
        "model:update: row %d has the new label %s; name all the classes in the first update, as in { classes = { ... } }",
        row,
        errors.show(label)
      )
    end
  end
end

---@return boolean
local function go_on()
  return true
end

--- Later updates change the learner in place, since a copy would cost more than a few rows do.
---@param self cleave.Model A fitted learner.
---@param data cleave.Dataset
local function carry_on(self, data)
  estimator.check_idle(self)
  native.check_unpinned(self)
  data = schema.align(self.schema, data, self.family)
  if self.classes then
    check_known_labels(self, data)
  end
  local training = fit.checked_examples(self, data, self.task, self.classes)
  if self.family.one_target and training.y.cols > 1 then
    errors.raise(
      "cleave.%s predicts one number for each row; for several outputs use cleave.mlp",
      self.family.name
    )
  end
  local run, start = { resume = true, watched = false, report = go_on }, native.clock()
  local _ <close> = native.pin(self, training.x)
  local _ <close> = errors.finally(function()
    self.training = nil
  end)
  self.training = true
  local report = self.family.update(self, training, run)
  report.seconds, report.history, report.unit = native.clock() - start, self.report.history, self.report.unit
  self.report = report
  if self.eligible and #self.eligible < #self.classes then
    self.eligible =
      tables.sorted_keys(tables.merge(tables.positions(self.eligible), tables.positions(training.eligible)))
  end
  fit.raise_failure(run)
end

--- One row may be given bare, with its label, and rows are read in a fitted model's own terms.
---@param self cleave.Model
---@param x any
---@param y any
---@return cleave.Dataset
local function given_rows(self, x, y)
  if type(x) == "table" and next(x) ~= nil and type(x[1]) ~= "table" then
    x, y = { x }, { y }
  end
  if not self.fitted then
    return dataset.view(x, y)
  end
  local data = schema.align(self.schema, x, self.family)
  return dataset.derive(data, { y = y ~= nil and dataset.read_labels(y, #data) })
end

---@param self cleave.Model
---@param x any
---@param y any
---@param options any
function online.update(self, x, y, options)
  online.check(self, "update")
  if errors.is_stream(x) then
    errors.raise "model:update takes a dataset; loop over stream:chunks(), or call model:fit(stream)"
  elseif native.typename(x) ~= "cleave.Dataset" then
    x = given_rows(self, x, y)
  elseif options ~= nil or (type(y) == "table" and y[1] ~= nil) then
    errors.raise "model:update: a dataset brings its own labels; call update(data, options) or update(X, y, options)"
  else
    options = y
  end
  local listed = options ~= nil and api.declared["model:update"]:resolve(options).classes
  local classes = listed and listed_classes(listed) or nil
  if #x == 0 then
    errors.raise "model:update: the data has no rows"
  elseif not self.fitted then
    return begin(self, x, classes)
  end
  local known = tables.positions(self.classes or {})
  for _, label in ipairs(classes or {}) do
    if not known[label] then
      errors.raise(
        "model:update: `classes` names %s, but the first update or fit settled the classes",
        errors.show(label)
      )
    end
  end
  carry_on(model.learner(self), online.learner_data(self, x))
end

return online
