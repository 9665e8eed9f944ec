--- `model:fit`, the same for every family: checks, examples, progress, the report and failures.
local advice = require "cleave.model.advice"
local api = require "cleave.api"
local dataset = require "cleave.data.dataset"
local errors = require "cleave.errors"
local estimator = require "cleave.estimator"
local examples = require "cleave.model.examples"
local native = require "cleave.native"
local progress = require "cleave.progress"
local schema = require "cleave.data.schema"
local tables = require "cleave.tables"

--- One call of `fit`, as a family and its C code see it.
---@class cleave.Run
---@field resume boolean Whether to go on from the model's present state.
---@field from? cleave.Model A fitted model of the same family to start from.
---@field validation? cleave.Examples
---@field deadline? number On `cleave.clock()`.
---@field watched boolean Whether the user gave `on_progress`.
---@field report fun(info: table): boolean Records one step of progress; false means stop.
---@field stopped? "interrupt"|"time_limit"|"callback" Set by C, or by a Lua learner that stops early.
---@field failure? any[] A callback's error, raised once the model is in order.

---@class cleave.Report
---@field converged boolean
---@field reason string
---@field iterations integer
---@field objective? number
---@field seconds number
---@field history table[] For each step of progress: `iteration`, its measure (such as `loss`), maybe `validation`.
---@field unit? string What the history's steps are, such as "epoch".

--- Stands between a fit and its learner, where the dataset is not all the rows: in the fit of a
--- stream, and in a first `update`. Wrappers pass it on among the options.
---@class cleave.FitSource
---@field examples fun(self: any, learner: cleave.Model, data: cleave.Dataset, task: cleave.Task, labels: any[]?): cleave.Examples
---@field learn fun(self: any, learner: cleave.Model, examples: cleave.Examples, run: cleave.Run): table Replaces `fit`.

local fit = {
  --- The key of a `cleave.FitSource` among the options.
  SOURCE = {},
}

fit.declaration = api.declare {
  name = "model:fit",
  signature = "(data, options) or (X, y, options) -> model",
  summary = "Trains the model, changing it, and returns it. The data may be a cleave.stream.",
  options = {
    {
      name = "validation",
      type = "cleave.Dataset",
      help = "Rows to watch while training; a network stops early on them.",
    },
    {
      name = "time_limit",
      type = "number",
      above = 0,
      infinite = true,
      help = "Stop after this many seconds.",
    },
    { name = "resume", type = "boolean", default = false, help = "Go on from the present state." },
    { name = "from", type = "userdata|table", help = "Start from this fitted model of the same kind." },
    {
      name = "on_progress",
      type = "function",
      help = "Called with a table after each step; return false to stop.",
    },
  },
  example = "print(cleave.svm():fit(cleave.datasets.iris(), { time_limit = 10 }).report.reason)",
}

local STOP_REASONS = {
  interrupt = "interrupted",
  time_limit = "reached the time limit",
  callback = "stopped by a callback",
}

--- Sorts out `(data, options)` from `(X, y, options)`.
---@param x any
---@param y any
---@param options any
---@return cleave.Dataset
---@return table options
function fit.arguments(x, y, options)
  if native.typename(x) == "cleave.Dataset" then
    if options ~= nil or (type(y) == "table" and y[1] ~= nil) then
      errors.raise "model:fit: a dataset brings its own labels; call fit(data, options) or fit(X, y, options)"
    end
    local is_resolved = type(y) == "table" and rawget(y, fit.SOURCE)
    return x, is_resolved and y or fit.declaration:resolve(y)
  elseif options == nil and type(y) == "table" and type(next(y)) == "string" then
    y, options = nil, y
  end
  return dataset.view(x, y), fit.declaration:resolve(options)
end

--- The fitted model whose features, classes and state this fit carries on, if any.
---@param self cleave.Model
---@param options table
---@return cleave.Model?
local function predecessor(self, options)
  local from = estimator.instance(options.from)
  if options.from and options.resume then
    errors.raise "model:fit: give `from` or `resume`, not both"
  elseif options.from and not (from and from.family == self.family and from.fitted and not from.training) then
    errors.raise("model:fit: `from` must be a fitted cleave.%s", self.family.name)
  elseif from and self.family.declaration:option "task" and (self.given.task or from.task) ~= from.task then
    errors.raise("model:fit: `from` was fitted for %s, but `task` is %s", from.task, self.given.task)
  end
  return from or (options.resume and self.fitted and self or nil)
end

---@param self cleave.Model
---@param data cleave.Dataset
---@param task cleave.Task
---@param labels? any[]
---@return cleave.Examples
function fit.checked_examples(self, data, task, labels)
  if #data == 0 then
    errors.raise "model:fit: the data has no rows"
  elseif not self.family.raw then
    schema.check_numeric(data)
  end
  return examples.new(data, task, { labels = labels, class_weight = self.options.class_weight })
end

---@param info table
---@return string
local function describe_step(info)
  local step = ("%s %d%s"):format(info.unit, info.iteration, info.total and "/" .. info.total or "")
  local validation = info.validation and ("  validation %.4g"):format(info.validation) or ""
  return ("%s  %s %.4g%s"):format(step, info.measure, info[info.measure], validation)
end

--- Calls the family's learner with a live `run`, and completes its report.
---@param self cleave.Model
---@param training cleave.Examples
---@param run table
---@param options table
---@return cleave.Report
local function learn(self, training, run, options)
  local start, unit = native.clock(), nil
  local history = run.resume and tables.merge(self.report.history) or {}
  local bar <close> = progress.bar(self.family.name)
  run.deadline = options.time_limit and start + options.time_limit
  run.watched = options.on_progress ~= nil
  function run.report(info)
    unit = info.unit
    history[#history + 1] =
      { iteration = info.iteration, [info.measure] = info[info.measure], validation = info.validation }
    if bar:due() then
      bar:show(info.total and info.iteration / info.total, describe_step(info))
    end
    info.seconds = native.clock() - start
    return not options.on_progress or options.on_progress(info) ~= false
  end
  local source = options[fit.SOURCE]
  local report = source and source:learn(self, training, run) or self.family.fit(self, training, run)
  if run.stopped and not report.converged then
    report.reason = STOP_REASONS[run.stopped]
  end
  report.seconds, report.history, report.unit = native.clock() - start, history, unit
  return report
end

--- Raises what stopped a run, if that was an error or Ctrl-C. For when the model is in order.
---@param run cleave.Run
function fit.raise_failure(run)
  if run.failure then
    error(run.failure[1], 0)
  elseif run.stopped == "interrupt" then
    errors.raise "interrupted!"
  end
end

--- `fit` with its arguments sorted out. `extras` become fields of the run. Its `examples` may be
--- what an earlier call returned, for the same data and class weights.
---@param self cleave.Model
---@param data cleave.Dataset
---@param options table
---@param extras? table
---@return cleave.Examples
function fit.run(self, data, options, extras)
  self = estimator.instance(self)
  estimator.check_idle(self)
  native.check_unpinned(self) -- another fit may be reading it as its `from`
  local family, previous = self.family, predecessor(self, options)
  if previous then
    data = schema.align(previous.schema, data, family)
  elseif family.raw then
    data = require("cleave.data.categories").narrow(data)
  end
  local task = previous and previous.task or family.task(self.given, data, self)
  local source, labels = options[fit.SOURCE], previous and previous.classes
  local training = extras and extras.examples
    or source and source:examples(self, data, task, labels)
    or fit.checked_examples(self, data, task, labels)
  if task == "classification" and training.classes < 2 then
    errors.raise(
      "every row has the label %s; a classifier needs at least two classes",
      errors.show(training.labels[1])
    )
  elseif task == "regression" and family.one_target and training.y.cols > 1 then
    errors.raise(
      "cleave.%s predicts one number for each row; for several outputs use cleave.mlp",
      family.name
    )
  end
  local run = tables.merge(extras, { resume = previous == self, from = previous ~= self and previous or nil })
  if options.validation then
    local validation = schema.align(data.schema, options.validation, family)
    run.validation = fit.checked_examples(self, validation, task, training.labels)
  end
  if run.resume and family.check_resume then
    family.check_resume(self, training, run)
  end
  local digest = family.batch_only and advice.rows_digest(training) or nil
  if run.resume and digest then
    advice.check_same_rows(self, digest)
  end
  local layout = previous and previous.schema or data.schema
  if previous and family.open_categories then
    layout = tables.merge(layout, { categories = data.schema.categories })
  end
  local _ <close> = native.pin(previous)
  local fitted = estimator.fit(self, function(fresh)
    local _ <close> = native.pin(fresh, training.x, run.validation and run.validation.x)
    if run.resume then
      training.eligible = fresh.eligible
        and tables.sorted_keys(
          tables.merge(tables.positions(fresh.eligible), tables.positions(training.eligible))
        )
    end
    fresh.schema, fresh.task = layout, task
    fresh.classes, fresh.eligible = training.labels, training.eligible
    fresh.report, fresh.rows_digest = learn(fresh, training, run, options), digest
  end, run.resume)
  if family.advise and not run.stopped then
    family.advise(fitted, training)
  end
  fit.raise_failure(run)
  return training
end

return fit
