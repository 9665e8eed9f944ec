--- `cleave.linear_svm` and `cleave.linear_svr`.
local api = require "cleave.api"
local errors = require "cleave.errors"
local matrix = require "cleave.data.matrix"
local model = require "cleave.model"
local native = require "cleave.native"
local online = require "cleave.models.linear_online"
local planes = require "cleave.models.planes"
local tables = require "cleave.tables"
local top_weights = require "cleave.models.top_weights"

---@class cleave.LinearState
---@field planes cleave.Matrix
---@field duals? cleave.Matrix For the hinge, whose weights do not tell them. They only speed a warm start.

---@class cleave.LinearSVM: cleave.Model
---@field state cleave.LinearState
local Linear = { top_weights = top_weights.method }

--- The most dual variables that a fitted model holds on to.
local MAX_KEPT_DUALS = 1 << 21

---@param self cleave.LinearSVM
---@param x cleave.Matrix
---@param previous? cleave.LinearState
---@return cleave.LinearState
local function starting_state(self, x, previous)
  local state = { planes = previous and previous.planes:copy() or planes.zeros(self, x.cols) }
  if self.options.loss == "hinge" and planes.count(self) * x.rows <= MAX_KEPT_DUALS then
    local duals = previous and previous.duals
    state.duals = duals and duals.cols == x.rows and duals:copy() or matrix.matrix(planes.count(self), x.rows)
  end
  return state
end

---@param self cleave.LinearSVM
---@param training cleave.Examples
---@param run cleave.Run
---@return table
local function learn(self, training, run)
  local previous = run.resume and self or run.from --[[@as cleave.LinearSVM?]]
  local state = starting_state(self, training.x, previous and previous.state)
  local report = native.linear.train(training, self.options, state, run)
  self.state, state.visits = state, training.x.rows
  report.iterations = report.iterations + (run.resume and self.report.iterations or 0)
  report.objective = report.objective < math.huge and report.objective or nil
  report.reason = report.converged and "the duality gap is within the tolerance"
    or (
      "stalled with a duality gap of %.2g of the objective; scale the data with cleave.standardize(), "
      .. "lower C or raise the tolerance"
    ):format(report.gap)
  if not report.converged and not run.stopped then
    errors.notice("%s %s", self.family.name, report.reason)
  end
  return report
end

---@param self cleave.LinearSVM
---@return cleave.Matrix
local function fitted_planes(self)
  model.check_fitted(self)
  return self.state.planes
end

---@param self cleave.LinearSVM
---@param data cleave.Dataset
---@return cleave.Matrix
local function values(self, data)
  return native.planes.values(fitted_planes(self), data.x)
end

api.declare {
  name = "linear_svm:weights",
  signature = "([label]) -> w, b",
  summary = "Gives the list w and the bias b of f(x) = w·x + b. With more than two classes, name one.",
  example = "local w, b = cleave.linear_svm():fit(cleave.datasets.moons()):weights()\nprint(w[1], w[2], b)",
}

---@param label? any
---@return number[] w
---@return number b
function Linear:weights(label)
  return planes.unpack(fitted_planes(self), planes.position(self, label, "weights"))
end

api.declare {
  name = "linear_svm:distance",
  signature = "(x) -> matrix",
  summary = "Gives the signed distance f(x)/‖w‖ to each boundary, in the shape that `decision` has.",
  example = "print(cleave.linear_svm():fit(cleave.datasets.moons()):distance { 0, 1 })",
}

---@param x any
---@return any
function Linear:distance(x)
  local data, single = model.input(self, x)
  return planes.distances(values(self, data), native.planes.lengths(fitted_planes(self)), single)
end

api.declare {
  name = "linear_svm:margin",
  signature = "([label]) -> number",
  summary = "Gives 1/‖w‖, the distance from the boundary to f(x) = ±1. With more than two classes, name one.",
  example = "print(cleave.linear_svm():fit(cleave.datasets.moons()):margin())",
}

---@param label? any
---@return number
function Linear:margin(label)
  return 1 / native.planes.lengths(fitted_planes(self))[planes.position(self, label, "margin")]
end

api.declare {
  name = "linear_svr:weights",
  signature = "() -> w, b",
  summary = "Gives the list w and the bias b of f(x) = w·x + b.",
  example = "local w, b = cleave.linear_svr():fit({ { 1 }, { 2 }, { 3 } }, { 2, 4, 6 }):weights()\nprint(w[1], b)",
}

---@param self cleave.LinearSVM
---@return boolean
local function is_logistic(self)
  return self.options.loss == "logistic"
end

--- The planes' probabilities are normalised through their logarithms, which cannot all vanish.
---@param self cleave.LinearSVM
---@param stages cleave.ExportStages
local function export(self, stages)
  local state = planes.snapshot(fitted_planes(self))
  stages:affine(state.weights, state.biases)
  stages:output "decision"
  if is_logistic(self) then
    local decisions = stages.current
    if stages.size > 1 then
      stages:map "fmin(x, 0) - log(1 + exp(-fabs(x)))"
    end
    stages:softmax()
    stages:output "probability"
    stages:from(decisions)
  end
end

--- Completes a family with all that the two share.
---@param family table
---@param own_options cleave.Option[]
---@return fun(options: table?): cleave.LinearSVM
local function define(family, own_options)
  family.options = {
    {
      name = "C",
      type = "number",
      above = 0,
      default = 1,
      help = "The cost of the loss, against the penalty on the weights.",
    },
    {
      name = "tolerance",
      type = "number",
      above = 0,
      below = 1,
      default = 1e-5,
      help = "Stop once the objective is proved to be within this share of the optimum.",
    },
    api.seed,
  }
  for position, option in ipairs(own_options) do
    table.insert(family.options, 1 + position, option)
  end
  family.fit, family.one_target, family.batch_only = learn, true, true
  family.model_format, family.export = "liblinear", export
  family.update, family.fit_stream, family.online_obstacle = online.update, online.fit_stream, online.obstacle
  function family.snapshot(self)
    return tables.merge(planes.snapshot(fitted_planes(self)), { online = online.snapshot(self.state) })
  end
  function family.restore(self, state)
    self.state = { planes = planes.restore(self, state.weights, state.biases, self.schema.count) }
    if state.online ~= nil then
      online.restore(self.state, state.online)
    end
  end
  return model.family(family)
end

return {
  linear_svm = define({
    name = "linear_svm",
    summary = "A linear SVM or logistic regression for many rows or features. Many classes are learned one against the rest.",
    example = "print(cleave.linear_svm { C = 10 }:fit(cleave.datasets.iris()))",
    task = model.always "classification",
    methods = Linear,
    describe = top_weights.describe,
    row_methods = { "distance" },
    regressor = "linear_svr",
    axes = function(_, scales)
      return { C = scales.powers(1, -10, 4, 2) }
    end,
    has_margins = function(self)
      return #self.classes == 2 and not is_logistic(self)
    end,
    check = function(options)
      if options.penalty == "l1" and options.loss == "hinge" then
        errors.raise 'penalty = "l1" needs a smooth loss: "squared_hinge" or "logistic"'
      end
    end,
    decision = values,
    -- Probabilities rank the classes as the values do, but two of them may both round to 1.
    predict = function(self, data)
      return native.choose_labels(values(self, data), self.classes, self.eligible)
    end,
    has_probability = is_logistic,
    probability = function(self, data)
      return native.planes.probabilities(values(self, data))
    end,
  }, {
    {
      name = "loss",
      choices = { "squared_hinge", "hinge", "logistic" },
      default = "squared_hinge",
      help = "Whether a row pays the square of its miss, the miss itself, or -log of its class's probability.",
    },
    {
      name = "penalty",
      choices = { "l2", "l1" },
      default = "l2",
      help = "½‖w‖², or the sum of |w|, which makes the weights of unhelpful features exactly 0.",
    },
    model.class_weight,
  }),
  linear_svr = define({
    name = "linear_svr",
    summary = "Linear support vector regression for many rows or features.",
    example = "print(cleave.linear_svr():fit(cleave.datasets.diabetes()))",
    task = model.always "regression",
    penalises_bias = true,
    tube = function(self)
      return self.options.epsilon
    end,
    methods = { weights = Linear.weights, top_weights = top_weights.method },
    axes = function(_, scales)
      return { C = scales.powers(1, -10, 6, 2) }
    end,
    predict = function(self, data)
      return native.values(values(self, data))
    end,
  }, {
    {
      name = "loss",
      choices = { "squared_hinge", "hinge" },
      default = "squared_hinge",
      help = "Whether a row pays the square of its miss, or the miss itself.",
    },
    {
      name = "epsilon",
      type = "number",
      min = 0,
      default = 0.1,
      help = "Errors up to this size cost nothing.",
    },
  }),
}
