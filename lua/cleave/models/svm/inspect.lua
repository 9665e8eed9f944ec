--- Looking inside a kernel SVM: support vectors, weights, margin and the KKT conditions.
local api = require "cleave.api"
local errors = require "cleave.errors"
local examples = require "cleave.model.examples"
local fit = require "cleave.model.fit"
local matrix = require "cleave.data.matrix"
local model = require "cleave.model"
local native = require "cleave.native"
local tables = require "cleave.tables"
local values = require "cleave.models.svm.values"

---@class cleave.SvmReport: cleave.Report
---@field separable? boolean

---@class cleave.SVM: cleave.Model
---@field report cleave.SvmReport
---@field vectors cleave.Matrix The support vectors, if the kernel is written in Lua.
---@field row_numbers? integer[] The user's number for each example, if rows were skipped.
---@field bounds? number[] For each machine, the upper bound of α at weight 1.
---@field squared_norms? number[] For each machine, ‖w‖².
---@field tube? number The ε of a regressor.
---@field inseparable? integer[] The machines that found no margin, if any did.
---@field serials? integer[] Each example's serial number, for a precomputed kernel in LIBSVM's layout.
---@field spread? number The least range of any machine's values on its training rows.
---@field held_out? table Lets a sweep's held-out rows reuse its kernel values.
local inspect = {}

--- Calls `visit(pair, first, second)` for each machine. Without classes there is one.
---@param self cleave.SVM
---@param visit fun(pair: integer, first: integer, second: integer)
local function each_pair(self, visit)
  local sides, pair = self.classes and #self.classes or 2, 0
  for first = 1, sides do
    for second = first + 1, sides do
      pair = pair + 1
      visit(pair, first, second)
    end
  end
end

--- One machine's coefficients by support vector, positive for its first class.
---@param solution table
---@param first integer
---@param second integer
---@return table<integer, number>
local function coefficients_of(solution, first, second)
  local found, start = {}, 0
  for side, count in ipairs(solution.counts or { #solution.rows }) do
    local against = side == first and second - 1 or side == second and first
    for v = start + 1, against and start + count or 0 do
      local coefficient = solution.coefficients:get(against, v)
      found[v] = coefficient ~= 0 and coefficient or nil
    end
    start = start + count
  end
  return found
end

--- The machine between two labels, and the sign that makes `positive` its positive side.
---@param self cleave.SVM
---@param negative any
---@param positive any
---@return { pair: integer, first: integer, second: integer, sign: integer }
local function machine_between(self, negative, positive)
  model.check_fitted(self)
  local classes = self.classes
  if not classes or (#classes == 2 and negative == nil) then
    return { pair = 1, first = 1, second = 2, sign = classes and -1 or 1 }
  end
  local position = tables.positions(classes)
  local a, b = position[negative], position[positive]
  if not (a and b) or a == b then
    local example = errors.show(classes[1]) .. ", " .. errors.show(classes[2])
    errors.raise("this SVM has a machine for each pair of classes; name two, as in (%s)", example)
  end
  local first, second = math.min(a, b), math.max(a, b)
  local pair = (first - 1) * (2 * #classes - first) // 2 + second - first
  return { pair = pair, first = first, second = second, sign = b == second and -1 or 1 }
end

---@param self cleave.SVM
local function check_trained_here(self)
  model.check_fitted(self)
  if not self.bounds then
    errors.raise "this SVM came from a LIBSVM file, which does not say how it was trained"
  end
end

api.declare {
  name = "svm:support",
  signature = "([negative, positive]) -> rows, alphas, coefficients",
  summary = "Gives the support vectors' training rows in ascending order, their α, and their signed y·α. "
    .. "With many classes, name a pair; otherwise α is summed over the pairs.",
  example = "local rows, alphas = cleave.svm():fit(cleave.datasets.moons()):support()\nprint(#rows, alphas[1])",
}

---@param negative? any
---@param positive? any
---@return integer[] rows
---@return number[] alphas
---@return number[]? coefficients
function inspect:support(negative, positive)
  check_trained_here(self)
  local solution, by_row = native.svm.solution(self), {}
  local summed = self.classes and #self.classes > 2 and negative == nil
  local machine = not summed and machine_between(self, negative, positive)
  each_pair(self, function(pair, first, second)
    for v, coefficient in
      pairs((not machine or pair == machine.pair) and coefficients_of(solution, first, second) or {})
    do
      local row = self.row_numbers and self.row_numbers[solution.rows[v]] or solution.rows[v]
      by_row[row] = (by_row[row] or 0) + (machine and machine.sign * coefficient or math.abs(coefficient))
    end
  end)
  local rows = tables.sorted_keys(by_row)
  local signed = tables.map(rows, function(row)
    return by_row[row]
  end)
  if not machine then
    return rows, signed
  end
  return rows, tables.map(signed, math.abs), signed
end

api.declare {
  name = "svm:weights",
  signature = "([negative, positive]) -> w, b",
  summary = "Gives w and b of f(x) = w·x + b for the linear kernel. With many classes, name a pair.",
  example = 'local w, b = cleave.svm { kernel = "linear" }:fit(cleave.datasets.moons()):weights()\nprint(w[1], w[2], b)',
}

---@param negative? any
---@param positive? any
---@return number[] w
---@return number b
function inspect:weights(negative, positive)
  local machine = machine_between(self, negative, positive)
  if self.options.kernel ~= "linear" then
    errors.raise 'only an SVM with kernel = "linear" has a w among the features; see svm:support()'
  end
  local w = tables.map(native.svm.weights(self):row(machine.pair), function(weight)
    return 0 + machine.sign * weight
  end)
  return w, 0 - machine.sign * native.svm.solution(self).rho[machine.pair]
end

--- ‖w‖² of each machine. For an imported model, that is Σ coefficient · (value + rho).
---@param self cleave.SVM
---@return number[]
local function squared_norms(self)
  if not self.squared_norms then
    local solution, found = native.svm.solution(self), {}
    local at_vectors = values.of(self, native.svm.vectors(self), "pairwise", true)
    each_pair(self, function(pair, first, second)
      found[pair] = 0
      for v, coefficient in pairs(coefficients_of(solution, first, second)) do
        found[pair] = found[pair] + coefficient * (at_vectors:get(v, pair) + solution.rho[pair])
      end
    end)
    self.squared_norms = found
  end
  return self.squared_norms
end

---@param squared_norm number
---@return number
local function reciprocal_norm(squared_norm)
  return 1 / math.sqrt(math.max(squared_norm, 0))
end

local NO_MARGIN = "there is no margin, because the classes are not separable with this kernel"

api.declare {
  name = "svm:margin",
  signature = "([negative, positive]) -> number",
  summary = "Gives 1/‖w‖, in feature space for a kernel. With many classes, name a pair. "
    .. "If a hard margin does not exist, it gives nil and the reason.",
  example = "print(cleave.svm():fit(cleave.datasets.moons()):margin())",
}

---@param negative? any
---@param positive? any
---@return number?
---@return string? reason
function inspect:margin(negative, positive)
  local pair = machine_between(self, negative, positive).pair
  if tables.positions(self.inseparable or {})[pair] then
    return nil, NO_MARGIN
  end
  return reciprocal_norm(squared_norms(self)[pair])
end

api.declare {
  name = "svm:distance",
  signature = "(x) -> matrix",
  summary = "Gives the signed distance f(x)/‖w‖, with a column for each pair of classes. One row gives a number or a list.",
  example = "print(cleave.svm():fit(cleave.datasets.moons()):distance { 0, 1 })",
}

---@param x any
---@return any
function inspect:distance(x)
  local data, single = model.input(self, x)
  if self.inseparable and #self.inseparable == #self.bounds then
    errors.raise("svm:distance: %s", NO_MARGIN)
  end
  local scales = matrix.matrix { tables.map(squared_norms(self), reciprocal_norm) }
  return model.shaped(values.signed(self, data.x) * scales, single)
end

--- How far one variable is from optimal. `residual` is its target less f(x).
---@param beta number
---@param lower number
---@param upper number
---@param residual number
---@param tube number
---@return number
local function violation(beta, lower, upper, residual, tube)
  local slack = 1e-12 * math.abs(beta)
  local rising = beta < upper - slack and residual - (beta >= 0 and tube or -tube) or 0
  local falling = beta > lower + slack and (beta > 0 and tube or -tube) - residual or 0
  return math.max(rising, falling, 0)
end

api.declare {
  name = "svm:kkt",
  signature = "(data) or (X, y) -> number",
  summary = "Gives the largest violation of the KKT conditions on the training data, computed afresh in double precision.",
  example = "local data = cleave.datasets.moons()\nprint(cleave.svm():fit(data):kkt(data))",
}

---@param x any
---@param labels? any
---@return number
function inspect:kkt(x, labels)
  check_trained_here(self)
  local data = labels == nil and x or fit.arguments(x, labels)
  local settings = { labels = self.classes, class_weight = self.options.class_weight }
  local training = examples.new(model.input(self, data), self.task, settings)
  local solution = native.svm.solution(self)
  local vector_of = tables.positions(solution.rows)
  if #training.data < (table.remove(tables.sorted_keys(vector_of)) or 0) then
    errors.raise "svm:kkt needs the data that the model was fitted on"
  end
  local machines = values.of(self, training.x, "pairwise", true)
  local y, weights = native.values(training.y), training.weights and native.values(training.weights)
  local worst = 0
  each_pair(self, function(pair, first, second)
    local coefficients, f = coefficients_of(solution, first, second), machines:column(pair)
    for i, label in ipairs(y) do
      local target = not self.classes and label or label + 1 == first and 1 or label + 1 == second and -1
      local weight = weights and weights[i] or 1
      if target and weight > 0 then
        local bound, is_second = self.bounds[pair] * weight, self.classes and target < 0
        local lower = (is_second or self.task == "regression") and -bound or 0
        local beta = coefficients[vector_of[i]] or 0
        worst =
          math.max(worst, violation(beta, lower, is_second and 0 or bound, target - f[i], self.tube or 0))
      end
    end
  end)
  return worst
end

return inspect
