--- `cleave.threshold`: a classifier of two classes that says "positive" from a chosen score upwards.
local api = require "cleave.api"
local checks = require "cleave.storage.checks"
local errors = require "cleave.errors"
local folds = require "cleave.evaluation.folds"
local held_out = require "cleave.model.held_out"
local measure = require "cleave.evaluation.measure"
local model = require "cleave.model"
local native = require "cleave.native"
local parts = require "cleave.estimator.parts"
local registry = require "cleave.registry"
local tables = require "cleave.tables"
local tally = require "cleave.evaluation.tally"
local text = require "cleave.text"
local wrapper = require "cleave.model.wrapper"

--- A user's metric needs all the predictions for each cut, so it is tried on this many at most.
local MAX_SCORED_CUTS = 200

local COSTS = api.rules("cleave.threshold: costs", {
  { name = "false_positive", type = "number", min = 0, default = 1 },
  { name = "false_negative", type = "number", min = 0, default = 1 },
})

--- The positions of the positive and the negative class.
---@param self cleave.Model
---@return integer positive
---@return integer negative
local function sides(self)
  local positive = measure.positive(self.classes, self.options.positive) == self.classes[1] and 1 or 2
  return positive, 3 - positive
end

--- The positive class's probability, or without one the decision value, signed in its favour.
---@param fitted cleave.Model
---@param data cleave.Dataset
---@param positive integer
---@return cleave.Matrix
local function scores_of(fitted, data, positive)
  if model.has_probability(fitted) then
    return fitted:probability(data):columns { positive }
  end
  local values = fitted:decision(data)
  values = values.cols == 2 and values:columns { 2 } - values:columns { 1 } or values
  return positive == 2 and values or -values
end

---@param self cleave.Model
---@param scores number[]
---@param cut number
---@return any[]
local function labels_at(self, scores, cut)
  local positive, negative = sides(self)
  local classes, labels = self.classes, {}
  for i = 1, #scores do
    labels[i] = classes[scores[i] >= cut and positive or negative]
  end
  return labels
end

--- Calls `visit` for each cut that divides the rows differently, from the highest down. It gets the
--- negative and the positive class's counts, in which a row counts by its weight.
---@param self cleave.Model
---@param scores number[]
---@param tested cleave.Tested
---@param visit fun(cut: number, counts: cleave.ClassResult[])
local function each_cut(self, scores, tested, visit)
  local positive, negative = sides(self)
  local no, yes = { label = self.classes[negative], support = 0 }, { label = self.classes[positive], support = 0 }
  local at, distinct = { [no] = {}, [yes] = {} }, {}
  for i, score in ipairs(scores) do
    local class, weight = tested.truth[i] == yes.label and yes or no, tested.weights and tested.weights[i] or 1
    if not at[yes][score] then
      distinct[#distinct + 1], at[yes][score], at[no][score] = score, 0, 0
    end
    at[class][score], class.support = at[class][score] + weight, class.support + weight
  end
  table.sort(distinct)
  local counts, found, alarms = { no, yes }, 0, 0
  for k = #distinct, 0, -1 do
    yes.correct, yes.predicted = found, found + alarms
    no.correct, no.predicted = no.support - alarms, no.support - alarms + yes.support - found
    tally.add_rates(yes)
    tally.add_rates(no)
    local below, above = distinct[k], distinct[k + 1]
    local middle = below and above and below / 2 + above / 2
    visit(not above and math.huge or not below and -math.huge or middle > below and middle or above, counts)
    found, alarms = found + (below and at[yes][below] or 0), alarms + (below and at[no][below] or 0)
  end
end

--- A function that gives a cut's merit, which is higher for a better one, or nil to pass it over.
---@param self cleave.Model
---@param scores number[]
---@param truth any[]
---@return fun(cut: number, counts: cleave.ClassResult[]): number?
local function judge(self, scores, truth)
  if self.options.costs then
    local costs = COSTS:resolve(self.options.costs)
    return function(_, counts)
      local no, yes = counts[1], counts[2]
      return costs.false_positive * (no.correct - no.support) + costs.false_negative * (yes.correct - yes.support)
    end
  end
  local name, seen = self.options.metric, 0
  local metric, every = registry.get("metric", name), #scores // MAX_SCORED_CUTS + 1
  local sign = metric.goal == "max" and 1 or -1
  return function(cut, counts)
    seen = seen + 1
    if metric.of_counts then
      return sign * metric.of_counts(counts, counts[2].label)
    elseif seen % every == 0 then
      return sign * measure.apply(name, truth, labels_at(self, scores, cut), self.classes, counts[2].label)
    end
  end
end

--- Of equally good cuts, the one nearest to the model's own.
---@param self cleave.Model
---@param scores number[]
---@param tested cleave.Tested
---@return number
local function best_cut(self, scores, tested)
  local usual = model.has_probability(parts.main(self)) and 0.5 or 0.0
  local merit_of, best, best_merit = judge(self, scores, tested.truth), usual, -math.huge
  each_cut(self, scores, tested, function(cut, counts)
    local merit = merit_of(cut, counts)
    if merit and (merit > best_merit or merit == best_merit and math.abs(cut - usual) < math.abs(best - usual)) then
      best, best_merit = cut, merit
    end
  end)
  return best
end

---@param self cleave.Model
---@param data cleave.Dataset
---@param options table
local function fit(self, data, options)
  local at = self.options.at
  local function check()
    if #self.classes ~= 2 then
      errors.raise("cleave.threshold needs two classes, and the data has %d", #self.classes)
    elseif at and model.has_probability(parts.main(self)) and (at < 0 or at > 1) then
      errors.raise("cleave.threshold: this model gives probabilities, so `at` must be from 0 to 1, not %s", at)
    end
    sides(self)
  end
  if at then
    held_out.fit_classifier(self, data, options, 1)
    check()
    self.state = { threshold = at }
    return
  end
  local scores, tested = held_out.fit(self, data, options, function(fitted, rows)
    return scores_of(fitted, rows, (sides(self)))
  end, check)
  if native.find_nonfinite(scores) then
    errors.raise "cleave.threshold: the model gave a score that is not a finite number"
  end
  self.state = { threshold = best_cut(self, native.values(scores), tested) }
  if math.abs(self.state.threshold) == math.huge then
    errors.notice "threshold: it is best to give every row the same label, so the model is of no use here"
  end
end

---@param options table
local function check_options(options)
  if (options.metric and 1 or 0) + (options.costs and 1 or 0) + (options.at and 1 or 0) > 1 then
    errors.raise "cleave.threshold: give only one of `metric`, `costs` and `at`"
  elseif options.costs then
    COSTS:resolve(options.costs)
  elseif not options.at then
    options.metric = options.metric or "balanced_accuracy"
    if (measure.find(options.metric, "classification").needs or "predict") ~= "predict" then
      errors.raise('cleave.threshold: "%s" is the same for every cut; try "positive_f1"', options.metric)
    end
  end
end

---@type cleave.WrapperFamily
local family = {
  name = "threshold",
  summary = "Predicts the positive one of two classes where its probability, or else the decision value, "
    .. "reaches a cut. The cut is chosen out of fold, and kept as `threshold`.",
  options = {
    tables.merge(measure.option, { help = 'What the cut should be best for; by default "balanced_accuracy".' }),
    { name = "costs", type = "table", help = "Choose the cheapest cut for { false_positive = 1, false_negative = 1 }." },
    { name = "at", type = "number", help = "Take this cut." },
    measure.positive_option,
    folds.option,
    api.seed,
  },
  example = [[
local costs = { false_positive = 1, false_negative = 10 }
print(cleave.threshold(cleave.linear_svm(), { costs = costs }):fit(cleave.datasets.moons()).threshold)]],
  check = check_options,
  fit = fit,
  predict = function(self, data)
    return labels_at(self, native.values(scores_of(parts.main(self), data, (sides(self)))), self.state.threshold)
  end,
  restore = function(self, state)
    local cut = type(state) == "table" and state.threshold
    checks.expect(type(cut) == "number" and cut == cut and #(self.classes or {}) == 2, "threshold")
    sides(self)
    self.state = state
  end,
  describe = function(self)
    return ("predicts %s from a %s of %s"):format(
      errors.show(self.classes[sides(self)]),
      model.has_probability(parts.main(self)) and "probability" or "score",
      text.format("%.4g", self.state.threshold)
    )
  end,
  fields = {
    threshold = function(self)
      return self.state and self.state.threshold
    end,
  },
}

return { threshold = wrapper.family(family) }
