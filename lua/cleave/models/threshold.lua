--- `cleave.threshold`: a classifier of two classes that says "positive" from a chosen score upwards.
local api = require "cleave.api"
local checks = require "cleave.storage.checks"
local cuts = require "cleave.evaluation.cuts"
local errors = require "cleave.errors"
local estimator = require "cleave.estimator"
local folds = require "cleave.evaluation.folds"
local held_out = require "cleave.model.held_out"
local matrix = require "cleave.data.matrix"
local model = require "cleave.model"
local native = require "cleave.native"
local parts = require "cleave.estimator.parts"
local tables = require "cleave.tables"
local text = require "cleave.text"
local wrapper = require "cleave.model.wrapper"

--- Stands for an infinite cut in exported code.
local HUGE_CUT = 1e300

---@param self cleave.Model
---@return cleave.CutGoal
local function goal_of(self)
  local goal = cuts.goal(self.options, self.classes or {})
  goal.usual = model.has_probability(parts.main(self)) and 0.5 or 0.0
  return goal
end

--- The position of the positive class.
---@param self cleave.Model
---@return integer
local function side(self)
  return self.options.positive == self.classes[1] and 1 or 2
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

--- Takes the cut `at`, once the main part is fitted.
---@param self cleave.Model
local function take_cut(self)
  local at = self.options.at
  goal_of(self)
  if model.has_probability(parts.main(self)) and (at < 0 or at > 1) then
    errors.raise("cleave.threshold: this model gives probabilities, so `at` must be from 0 to 1, not %s", at)
  end
  self.state = { threshold = at }
end

---@param self cleave.Model
---@param data cleave.Dataset
---@param options table
local function fit(self, data, options)
  if self.options.at then
    held_out.fit_classifier(self, data, options, 1)
    return take_cut(self)
  end
  local scores, tested = held_out.fit(self, data, options, function(fitted, rows)
    return scores_of(fitted, rows, side(self))
  end, goal_of)
  self.state = { threshold = cuts.best(goal_of(self), native.values(scores), tested) }
  if math.abs(self.state.threshold) == math.huge then
    errors.notice "threshold: it is best to give every row the same label, so the model is of no use here"
  end
end

--- Exported code gives a score of 0 to the second class, so a cut for the first moves down by one rounding step.
---@param self cleave.Model
---@param stages cleave.ExportStages
local function export(self, stages)
  local main, positive = parts.main(self), side(self)
  local cut = math.max(-HUGE_CUT, math.min(HUGE_CUT, self.state.threshold))
  stages:append(main)
  if model.has_probability(main) then
    stages:from_output "probability"
    stages:pick { positive }
  else
    stages:from_output "decision"
    stages:dots(matrix.matrix(stages.size == 2 and { -1, 1 } or { 1 }) * (positive == 2 and 1 or -1))
  end
  stages:scale(
    { positive == 2 and 1.0 or -1.0 },
    { positive == 2 and -cut or cut - math.max(math.abs(cut) * 2 ^ -52, 1 / HUGE_CUT) }
  )
end

---@type cleave.WrapperFamily
local family = {
  name = "threshold",
  summary = "Predicts the positive one of two classes where its probability, or else the decision value, "
    .. "reaches a cut. The cut is chosen out of fold, and kept as `threshold`.",
  options = tables.append(tables.merge(cuts.options), {
    { name = "at", type = "number", help = "Take this cut. A fitted model then needs no new fit." },
    folds.option,
    api.seed,
  }),
  example = [[
local costs = { false_positive = 1, false_negative = 10 }
print(cleave.threshold(cleave.linear_svm(), { costs = costs }):fit(cleave.datasets.moons()).threshold)]],
  check = function(options)
    if not options.at then
      cuts.check_options(options)
    elseif options.metric or options.costs then
      errors.raise "cleave.threshold: `at` fixes the cut, so leave out `metric` and `costs`"
    end
  end,
  fit = fit,
  predict = function(self, data)
    local scores = native.values(scores_of(parts.main(self), data, side(self)))
    return cuts.labels(goal_of(self), scores, self.state.threshold)
  end,
  export = export,
  restore = function(self, state)
    local cut = type(state) == "table" and state.threshold
    checks.expect(type(cut) == "number" and cut == cut, "threshold")
    goal_of(self)
    self.state = state
  end,
  describe = function(self)
    return ("predicts %s from a %s of %s"):format(
      errors.show(self.classes[side(self)]),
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
local new = wrapper.family(family)

---@param inner cleave.Model
---@param options? table
---@return cleave.Model
function family.new(inner, options)
  local made = new(inner, options)
  if made.options.at and inner.fitted then
    estimator.fit(made, function(fresh)
      estimator.adopt(fresh.parts[1], inner)
      held_out.check_scores(fresh)
      take_cut(fresh)
    end)
  end
  return made
end

return { threshold = family.new }
