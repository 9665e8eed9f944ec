--- `cleave.ensemble`: the weighted mean of several models. Its parts stay unfitted, as the patterns
--- of the fitted copies in its state, which ensembles made by `join` share.
local api = require "cleave.api"
local checks = require "cleave.storage.checks"
local cross_fit = require "cleave.evaluation.cross_fit"
local dataset = require "cleave.data.dataset"
local errors = require "cleave.errors"
local estimator = require "cleave.estimator"
local experiment = require "cleave.evaluation.experiment"
local folds = require "cleave.evaluation.folds"
local member = require "cleave.models.ensemble.member"
local model = require "cleave.model"
local native = require "cleave.native"
local shared_layout = require "cleave.models.ensemble.layout"
local stack = require "cleave.models.ensemble.stack"
local tables = require "cleave.tables"
local text = require "cleave.text"

---@class cleave.Ensemble: cleave.Model
---@field state { members: cleave.Member[], weights: number[], outputs: cleave.Matrix[]?, tested: cleave.Tested? }
---@field weights number[] Of the members.
---@field out_of_fold? table What the members and the blend gave for held-out rows.
local Ensemble = {}

--- What a fit gets when the time is up, so that it still gives a model.
local LEAST_SECONDS = 1e-3

---@param members any[]
local function check_members(members)
  if #members == 0 then
    errors.raise "cleave.ensemble takes a list of models, such as { cleave.svm(), cleave.mlp() }"
  end
  for i = 1, #members do
    if not model.is_model(members[i]) then
      local hint = type(members[i]) == "function" and "; call the constructor, as in cleave.svm()" or ""
      errors.raise("cleave.ensemble: member %d must be a model, not %s%s", i, errors.show(members[i]), hint)
    end
  end
end

---@param data cleave.Dataset
---@param self cleave.Ensemble
---@return cleave.Task
local function common_task(_, data, self)
  local task = model.task_for(self.parts[1], data)
  for i, part in ipairs(self.parts) do
    local own = model.task_for(part, data)
    if own == "outliers" then
      errors.raise("cleave.ensemble averages classifiers or regressors, but member %d finds outliers", i)
    elseif own ~= task then
      errors.raise("cleave.ensemble: member 1 is for %s, but member %d is for %s", task, i, own)
    end
  end
  return task
end

--- Completes the state from the members and their out-of-fold outputs.
---@param self cleave.Ensemble
---@param state table
local function settle(self, state)
  local tested = state.tested
  state.weights = self.options.method == "stack"
      and stack.weights(state.outputs, member.as_matrix(tested.truth, self.classes), tested.weights)
    or stack.equal(#state.members)
  self.state, self.schema = state, shared_layout(self.schema, state.members)
end

--- Shares out the time limit and reports progress, fit by fit.
---@param self cleave.Ensemble
---@param run cleave.Run
---@param each integer Fits for each member.
---@return table
local function schedule(self, run, each)
  local how, total, deadline = { jobs = self.options.jobs, count = 0 }, each * #self.parts, run.deadline
  how.calibrate = self.options.calibrate
  function how.fit_options(held_out, rounds)
    local members_left = math.max(1, #self.parts - how.count // each)
    local seconds = deadline and (deadline - native.clock()) / (rounds + (members_left - 1) * each)
    return {
      time_limit = seconds and math.max(seconds, LEAST_SECONDS),
      validation = self.options.validate and held_out or run.validation and run.validation.data,
    }
  end
  function how.done()
    how.count = how.count + 1
    local info = { unit = "fit", iteration = how.count, total = total, measure = "done" }
    if not run.report(tables.merge(info, { done = how.count / total })) then
      deadline, run.stopped = native.clock(), "callback"
    end
  end
  return how
end

--- A member with one copy, fitted on all the rows. Scores still need folds to become probabilities.
---@param self cleave.Ensemble
---@param part cleave.Model
---@param data cleave.Dataset
---@param how table
---@return cleave.Member
local function fit_whole(self, part, data, how)
  local fitted = part:with({}):fit(data, how.fit_options(nil, 1))
  local made = { copies = { fitted } }
  if member.needs_calibration(fitted, how.calibrate) then
    local cuts = { folds = math.min(folds.option.default, #data), seed = self.options.seed }
    local run = experiment.of("cleave.ensemble", part, data, cuts)
    made.calibration = member.fit_by_fold(part, run, tables.merge(how, { done = function() end })).calibration
  end
  how.done()
  return made
end

---@param self cleave.Ensemble
---@param examples cleave.Examples
---@param run cleave.Run
---@return table
local function fit(self, examples, run)
  if run.resume or run.from then
    errors.raise "an ensemble cannot go on from an earlier fit; fit it afresh, or add members with `join`"
  end
  local _ <close> = errors.notice_once()
  local data, state = dataset.derive(examples.data, { classes = examples.labels }), { members = {} }
  local cuts = self.options.folds and experiment.of("cleave.ensemble", self.handle, data, self.options)
  local how = schedule(self, run, cuts and #cuts.folds or 1)
  if cuts then
    cuts.rows = examples.rows
    state.tested, state.outputs = cross_fit.tested(cuts), {}
  end
  for i, part in ipairs(self.parts) do
    if cuts then
      state.members[i], state.outputs[i] = member.fit_by_fold(part, cuts, how)
    else
      state.members[i] = fit_whole(self, part, data, how)
    end
  end
  settle(self, state)
  local report = { converged = true, reason = "every member converged", iterations = how.count }
  for i = #state.members, 1, -1 do
    for _, copy in ipairs(state.members[i].copies) do
      if not copy.report.converged then
        report.converged, report.reason = false, ("member %d: %s"):format(i, copy.report.reason)
      end
    end
  end
  return report
end

---@param self cleave.Ensemble
---@param data cleave.Dataset
---@return cleave.Matrix
local function blend(self, data)
  return stack.blend(self.state.weights, function(i)
    return member.output(self.state.members[i], data)
  end)
end

---@param self cleave.Ensemble
---@param data cleave.Dataset
---@return any[]
local function predict(self, data)
  if #data == 0 then
    return {}
  elseif self.classes then
    return model.classify(self, data)
  end
  local values = blend(self, data)
  return values.cols == 1 and native.values(values) or values:totable()
end

--- The rows that the folds tested, each member's outputs for them, and the ensemble's.
---@param self cleave.Ensemble
---@return table?
local function out_of_fold(self)
  local state = self.state
  if not (state and state.tested) then
    return nil
  end
  local result = tables.copy(state.tested) --[[@as table]]
  result.members = tables.map(state.outputs, function(output)
    return output:copy()
  end)
  result.blend = self.options.method == "stack"
      and stack.blend_by_fold(state.outputs, member.as_matrix(result.truth, self.classes), state.tested)
    or stack.blend(state.weights, function(i)
      return state.outputs[i]
    end)
  return result
end

--- A file leaves out the training rows' outputs, and the copies that have no say.
---@param self cleave.Ensemble
---@return table
local function snapshot(self)
  local members = {}
  for i, weight in ipairs(self.state.weights) do
    members[i] = weight > 0 and self.state.members[i] or { copies = {} }
  end
  return { members = members, weights = self.state.weights }
end

---@param self cleave.Ensemble
---@param state any
local function restore(self, state)
  checks.expect(type(state) == "table" and tables.is_plain(state.members), "members")
  checks.expect(tables.is_plain(state.weights) and #state.weights == #self.parts, "weights")
  local sum = 0
  for i = 1, #self.parts do
    local weight = state.weights[i]
    member.check(state.members[i], self)
    checks.expect(
      api.is_finite(weight) and (weight == 0 or weight > 0 and state.members[i].copies[1]),
      "weights"
    )
    sum = sum + weight
  end
  checks.expect(math.abs(sum - 1) < 1e-6 and #state.members == #self.parts, "weights")
  self.state = { members = state.members, weights = state.weights }
end

api.declare {
  name = "ensemble:join",
  signature = "(other) -> model",
  summary = "Gives a fitted ensemble with this one's options and the members of both, without fitting any "
    .. "again. Both must have been fitted on the same rows and folds.",
  example = [[
local iris = cleave.datasets.iris()
local first = cleave.ensemble { cleave.svm(), method = "stack" }:fit(iris)
print(first:join(cleave.ensemble { cleave.knn(), folds = 5 }:fit(iris)).weights)]],
}

---@param a cleave.Tested
---@param b cleave.Tested
---@return boolean
local function same_rows(a, b)
  local same = #a.rows == #b.rows
  for i = 1, same and #a.rows or 0 do
    same = same and a.rows[i] == b.rows[i] and a.folds[i] == b.folds[i]
    same = same and (a.truth[i] == b.truth[i] or type(a.truth[i]) == "table")
  end
  return same
end

---@param other any
---@return cleave.Ensemble
function Ensemble:join(other, ...)
  self = model.check_fitted(self)
  api.refuse_options("ensemble:join", ...)
  if not (model.is_model(other) and other.family == self.family) then
    errors.raise("ensemble:join takes a fitted ensemble, not %s", errors.show(other))
  end
  other = model.check_fitted(other)
  local mine, theirs = self.state, other.state
  if not (mine.tested and theirs.tested) then
    errors.raise "ensemble:join needs out-of-fold outputs; fit both with `folds`, and `retest` a loaded one"
  elseif self.task ~= other.task or not same_rows(mine.tested, theirs.tested) then
    errors.raise "ensemble:join: the two were fitted on different rows or folds; give both the same data, `folds` and `seed`"
  end
  local function both(a, b)
    return tables.append(tables.merge(a), b)
  end
  local patterns = tables.map(both(self.parts, other.parts), function(part)
    return part:with()
  end)
  local joined = estimator.new(self.family, self.given, patterns)
  estimator.fit(joined, function(fresh)
    fresh.schema, fresh.task, fresh.classes, fresh.eligible =
      self.schema, self.task, self.classes, self.eligible
    fresh.report = tables.merge(self.report.converged and other.report or self.report, {
      iterations = self.report.iterations + other.report.iterations,
      seconds = self.report.seconds + other.report.seconds,
      history = {},
    })
    local members, outputs = both(mine.members, theirs.members), both(mine.outputs, theirs.outputs)
    settle(fresh, { members = members, outputs = outputs, tested = mine.tested })
  end)
  return joined
end

---@param self cleave.Ensemble
---@param stages cleave.ExportStages
local function export(self, stages)
  local row, outputs, weights = stages.current, {}, {}
  for i, fitted in ipairs(self.state.members) do
    for _, copy in ipairs(self.state.weights[i] > 0 and fitted.copies or {}) do
      stages:from(row)
      member.export_copy(fitted, copy, stages)
      table.insert(outputs, stages.current)
      table.insert(weights, self.state.weights[i] / #fitted.copies)
    end
  end
  stages:blend(outputs, weights)
  stages.outputs = { probability = stages.current }
end

api.declare {
  name = "ensemble:retest",
  signature = "(data) -> model",
  summary = "Gives a loaded ensemble its `out_of_fold` back, so that it can be joined. It needs the rows that it was fitted on.",
  example = [[
local iris = cleave.datasets.iris()
local bytes = cleave.ensemble { cleave.svm(), folds = 3 }:fit(iris):dump()
print(cleave.restore(bytes):retest(iris).out_of_fold.blend)]],
}

---@param data cleave.Dataset
---@return cleave.Ensemble
function Ensemble:retest(data, ...)
  self = model.check_fitted(self)
  api.check("ensemble:retest", { name = "the data", type = "cleave.Dataset" }, data)
  api.refuse_options("ensemble:retest", ...)
  local cuts = self.options.folds and experiment.of("ensemble:retest", self.handle, data, self.options)
  local outputs = {}
  for i, fitted in ipairs(self.state.members) do
    if not cuts or #fitted.copies ~= #cuts.folds then
      errors.raise(
        "ensemble:retest: member %d has no copy for each fold; it needs `folds` and a weight above 0",
        i
      )
    end
    outputs[i] = member.retest(fitted, cuts)
  end
  self.state = tables.merge(self.state, { outputs = outputs, tested = cross_fit.tested(cuts) })
  return self
end

---@type cleave.Family
local family = {
  name = "ensemble",
  signature = "{ model, ..., options } -> model",
  summary = "Averages the probabilities or the numbers of copies of its members. It has `weights`, `members` "
    .. 'and, with folds, `out_of_fold`. `with` and sweeps name a member\'s options as "svm.C" or "2.C".',
  options = {
    {
      name = "folds",
      type = folds.option.type,
      min = folds.option.min,
      help = "Fit each member once a fold, and average those copies. By default it is fitted once, on all rows.",
    },
    {
      name = "method",
      choices = { "mean", "stack" },
      default = "mean",
      help = '"stack" learns the members\' weights out of fold, with 5 folds by default.',
    },
    {
      name = "validate",
      type = "boolean",
      default = false,
      help = "Give each fit its held-out fold as `validation`, so that a network can keep its best epoch.",
    },
    {
      name = "calibrate",
      type = "boolean",
      default = false,
      help = "Calibrate every classifier out of fold, and not only those that have no probabilities.",
    },
    {
      name = "jobs",
      type = "integer",
      min = 1,
      max = native.max_threads,
      help = "Folds to fit side by side; by default one for each thread, if a fit leaves threads idle.",
    },
    api.seed,
  },
  example = 'print(cleave.ensemble { cleave.svm(), cleave.knn(), method = "stack" }:fit(cleave.datasets.iris()))',
  check = function(options)
    options.folds = options.folds
      or (options.method == "stack" or options.validate) and folds.option.default
      or nil
  end,
  check_parts = check_members,
  raw = true,
  extra_features = true,
  verbatim_input = true,
  task = common_task,
  fit = fit,
  predict = predict,
  export = export,
  probability = blend,
  snapshot = snapshot,
  restore = restore,
  methods = Ensemble,
  describe = function(self)
    return "weights: "
      .. table.concat(
        tables.map(self.state.weights, function(weight)
          return text.format("%.3f", weight)
        end),
        ", "
      )
  end,
  fields = {
    out_of_fold = out_of_fold,
    weights = function(self)
      return self.state and tables.merge(self.state.weights)
    end,
    members = function(self)
      return self.state
        and tables.map(self.state.members, function(fitted)
          return tables.merge(fitted.copies)
        end)
    end,
  },
}
model.family(family)

---@param given table The members, and any options by name.
---@return cleave.Ensemble
function family.new(given, ...)
  api.refuse_options("cleave.ensemble", ...)
  local members, options = {}, {}
  for key, value in pairs(tables.is_plain(given) and given or {}) do
    (math.type(key) == "integer" and key >= 1 and key <= #given and members or options)[key] = value
  end
  check_members(members)
  return estimator.new(
    family,
    options,
    tables.map(members, function(part)
      return part:with()
    end)
  )
end

return { ensemble = family.new }
