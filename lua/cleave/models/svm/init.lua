--- Kernel support vector machines: `cleave.svm`, `cleave.svr` and `cleave.oneclass`.
local advice = require "cleave.model.advice"
local errors = require "cleave.errors"
local gram = require "cleave.models.gram"
local inspect = require "cleave.models.svm.inspect"
local model = require "cleave.model"
local native = require "cleave.native"
local options = require "cleave.models.svm.options"
local path = require "cleave.models.svm.path"
local precomputed = require "cleave.models.svm.precomputed"
local tables = require "cleave.tables"
local values = require "cleave.models.svm.values"

local SCALE_ADVICE = "scale the features, as cleave.standardize() does, or lower C"

local REASONS = {
  converged = "the KKT conditions hold to the tolerance",
  stopped = "stopped early",
  step_limit = "reached the iteration limit; " .. SCALE_ADVICE,
  imprecise = "rounding errors exceed the tolerance; " .. SCALE_ADVICE,
  no_margin = "the classes are not separable with this kernel, so there is no margin; "
    .. "use a finite C, a larger nu or another kernel",
}

local APPROXIMATED = "finished its pass through the rows, with an approximate solution"

--- Lists that describe the solution, beside what C holds, and whether each has an item for each machine.
local SAVED_LISTS =
  { bounds = true, squared_norms = true, inseparable = false, row_numbers = false, serials = false }

--- What the solver sees: the rows, or a table of kernel values.
---@param self cleave.SVM
---@param examples cleave.Examples
---@return cleave.Matrix
local function solver_input(self, examples)
  local x = examples.x
  if self.options.kernel == "precomputed" then
    self.serials = precomputed.serials(examples)
    return precomputed.table(self, x)
  end
  return options.is_tabulated(self.options) and gram.between(self.options, x, x) or x
end

--- Variables that sat at a bound should start at the new one. ν fixes their sum instead.
---@param self cleave.SVM
---@param start cleave.SVM
---@return number
local function start_scale(self, start)
  local ratio = (self.options.C or 1) / (start.options.C or 1)
  return ratio > 0 and ratio < 1 and ratio or 1
end

--- A stop can leave the gradient incomplete, and without a margin the primal has no solution.
---@param result table
---@return table
local function report_of(result)
  local report = {
    converged = result.outcome == "converged",
    reason = REASONS[result.outcome],
    iterations = result.iterations,
    objective = result.objective,
    gap = result.gap,
  }
  if result.approximate then
    report.approximate, report.objective, report.gap = true, nil, nil
    report.reason = report.converged and APPROXIMATED or report.reason
  elseif result.inseparable then
    report.separable = false
  elseif result.outcome ~= "stopped" then
    report.primal, report.dual = result.primal, 0 - result.objective
  end
  return report
end

---@param self cleave.SVM
---@param examples cleave.Examples
---@param run table
---@return table report
local function fit(self, examples, run)
  local resolved = self.options
  if resolved.kernel ~= "precomputed" then
    resolved.gamma = run.gamma or resolved.gamma
    gram.resolve(resolved, examples.x)
  end
  self.row_numbers = examples.rows
  local start = run.from or run.resume and self or nil
  local setup = tables.merge(run.shared, {
    watched = run.watched,
    max_steps = run.max_steps,
    start = start,
    start_scale = start and start_scale(self, start),
  })
  local problem = tables.merge(examples, { x = solver_input(self, examples) })
  local result = native.svm.fit(self, problem, options.for_solver(self, run.cache_mb), run, setup)
  self.bounds, self.squared_norms = result.bounds, result.squared_norms
  self.inseparable, self.spread = result.inseparable, result.spread
  self.tube = self.task == "regression" and result.epsilon or nil
  if options.is_tabulated(resolved) and resolved.kernel ~= "precomputed" then
    self.vectors = examples.x:take(native.svm.solution(self).rows)
  end
  if result.outcome ~= "converged" and result.outcome ~= "stopped" and not run.shared then
    errors.notice("cleave.%s did not converge: %s", self.family.name, REASONS[result.outcome])
  end
  return report_of(result)
end

---@param self cleave.SVM
---@return table
local function snapshot(self)
  local state = native.svm.solution(self)
  state.vectors, state.tube = self.vectors or native.svm.vectors(self), self.tube
  for name in pairs(SAVED_LISTS) do
    state[name] = self[name]
  end
  return state
end

---@param self cleave.SVM
---@param state table
local function restore(self, state)
  native.svm.restore(self, state, options.for_solver(self), self.classes and #self.classes or 0)
  if options.is_tabulated(self.options) and self.options.kernel ~= "precomputed" then
    self.vectors = state.vectors
  end
  state = tables.merge({ squared_norms = state.energies }, state) -- its name in files of version 1
  for name, by_machine in pairs(SAVED_LISTS) do
    if state[name] then
      native.column(state[name]):close() -- raises unless it is a list of numbers
      if by_machine and #state[name] ~= #state.rho then
        errors.raise("the SVM's '%s' do not match its machines", name)
      end
    end
    self[name] = state[name]
  end
  self.tube = tonumber(state.tube)
end

---@param self cleave.SVM
---@param scales cleave.Scales
---@return table<string, cleave.TuneAxis>
local function axes(self, scales)
  local found, rbf = {}, self.options.kernel == "rbf" or self.options.kernel == "cauchy"
  found.gamma = rbf and scales.powers(scales.resolved().gamma, -6, 4, 2) or nil
  if self.options.C then
    found.C = rbf and scales.powers(scales.target, -3, 7, 2) or scales.powers(scales.target, -7, 3, 2)
  end
  found.epsilon = self.options.epsilon and scales.powers(scales.target, -3, -3, 1).coarse
  return found
end

---@param self cleave.SVM
---@return integer[]? rows
---@return cleave.Matrix vectors
local function support_vectors(self)
  local state = snapshot(self)
  local rows = state.rows
    and tables.map(state.rows, function(example)
      return self.row_numbers and self.row_numbers[example] or example
    end)
  return rows, state.vectors
end

---@param own table The fields in which this family differs.
---@return fun(options: table?): cleave.SVM
local function family(own)
  return model.family(tables.merge({
    allocate = native.svm.new,
    extra_features = true,
    one_target = true,
    batch_only = true,
    fit = fit,
    snapshot = snapshot,
    restore = restore,
    methods = inspect,
    row_methods = { "distance", "kkt" },
    support_vectors = support_vectors,
    model_format = "libsvm",
    export = function(self, stages)
      require "cleave.models.svm.export"(self, stages)
    end,
    decision = function(self, data, settings)
      return settings.pairwise and values.signed(self, data.x) or values.of(self, data.x, "decision")
    end,
    predict_row = function(self, x, features)
      return native.svm.predict_row(self, x, features, self.classes, self.eligible)
    end,
    describe = function(self)
      local remark = self.report.approximate and " (approximate)"
        or self.options.approximate and " (exact, which was as quick as an approximate fit)"
      return ("support vectors: %d%s"):format(native.svm.facts(self), remark or "")
    end,
  }, own))
end

local svm = {}

svm.svm = family {
  name = "svm",
  pairwise = true,
  summary = "A support vector classifier, one-vs-one for many classes. It solves LIBSVM's C-SVC or ν-SVC.",
  example = "local train, test = cleave.datasets.iris():split()\nprint(cleave.svm { C = 10 }:fit(train):score(test))",
  options = options.svm,
  check = options.checker("svm", "C"),
  task = model.always "classification",
  path = path,
  axes = axes,
  regressor = "svr",
  replay = function(self, data)
    return require "cleave.models.svm.replay"(self, data)
  end,
  has_margins = function(self)
    return self.report.separable ~= false
  end,
  probability = function(self, data)
    return values.of(self, data.x, "probability")
  end,
  has_probability = function(self)
    return select(2, native.svm.facts(self))
  end,
}

svm.svr = family {
  name = "svr",
  advise = advice.check_target_unit,
  summary = "Support vector regression: LIBSVM's ε-SVR or ν-SVR.",
  example = "local data = cleave.datasets.diabetes()\nprint(cleave.svr { C = 100 }:fit(data):score(data))",
  options = options.svr,
  check = options.checker("svr", "epsilon"),
  task = model.always "regression",
  tube = function(self)
    return self.tube
  end,
  in_target_units = { "C", "epsilon", "tolerance" },
  path = path,
  axes = axes,
  predict = function(self, data)
    return native.values(values.of(self, data.x, "decision"))
  end,
}

svm.oneclass = family {
  name = "oneclass",
  summary = "The one-class SVM. It needs no labels, and predicts 1 for an inlier and -1 for an outlier.",
  example = "print(cleave.oneclass { nu = 0.1 }:fit(cleave.datasets.moons()):predict { 9, 9 })",
  options = options.oneclass,
  task = model.always "outliers",
  predict = function(self, data)
    return native.choose_labels(values.of(self, data.x, "decision"), { -1, 1 }, { 1, 2 })
  end,
  predict_row = function(self, x, features)
    return native.svm.predict_row(self, x, features, { -1, 1 }, { 1, 2 })
  end,
}

return svm
