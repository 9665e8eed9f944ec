--- Where to cut the scores of two classes: a row is called positive from the cut upwards.
local api = require "cleave.api"
local errors = require "cleave.errors"
local measure = require "cleave.evaluation.measure"
local registry = require "cleave.registry"
local tables = require "cleave.tables"
local tally = require "cleave.evaluation.tally"

---@class cleave.CutGoal
---@field positive any
---@field negative any
---@field metric? string
---@field costs? table
---@field usual? number Of equally good cuts, the nearest to this one wins.

local cuts = {}

--- A user's metric needs all the predictions for each cut, so it is tried on this many at most.
local MAX_SCORED_CUTS = 200

local COSTS = api.rules("cleave.threshold: costs", {
  { name = "false_positive", type = "number", min = 0, default = 1 },
  { name = "false_negative", type = "number", min = 0, default = 1 },
})

---@type cleave.Option[]
cuts.options = {
  tables.merge(measure.option, {
    help = 'What the cut should be best for; by default "balanced_accuracy". '
      .. 'The metric must judge predicted classes, as "f1" does and "auc" does not.',
  }),
  {
    name = "costs",
    type = "table",
    help = "Choose the cheapest cut for { false_positive = 1, false_negative = 1 }.",
  },
  measure.positive_option,
}

--- Raises unless the options name one goal that depends on the cut, and fills in the default.
---@param options table
function cuts.check_options(options)
  if options.metric and options.costs then
    errors.raise "a threshold is chosen by `metric` or by `costs`; give only one"
  elseif options.costs then
    COSTS:resolve(options.costs)
    return
  end
  options.metric = options.metric or "balanced_accuracy"
  if (measure.find(options.metric, "classification").needs or "predict") ~= "predict" then
    errors.raise('"%s" is the same for every threshold; try "positive_f1"', options.metric)
  end
end

--- The options with both classes named. Raises unless there are two.
---@param options table
---@param classes any[]
---@return cleave.CutGoal
function cuts.goal(options, classes)
  if #classes ~= 2 then
    errors.raise("a threshold needs two classes, and the data has %d", #classes)
  end
  local positive = measure.positive(classes, options.positive)
  return tables.merge(options, { positive = positive, negative = classes[positive == classes[1] and 2 or 1] })
end

---@param goal cleave.CutGoal
---@param scores number[]
---@param cut number
---@return any[]
function cuts.labels(goal, scores, cut)
  local label_of, labels = { [true] = goal.positive, [false] = goal.negative }, {}
  for i = 1, #scores do
    labels[i] = label_of[scores[i] >= cut]
  end
  return labels
end

--- Calls `visit` for each cut that divides the rows differently, from the highest down. It gets the
--- negative and the positive class's counts, in which a row counts by its weight.
---@param goal cleave.CutGoal
---@param scores number[]
---@param tested cleave.Tested
---@param visit fun(cut: number, counts: cleave.ClassResult[])
local function each_cut(goal, scores, tested, visit)
  local no, yes = { label = goal.negative, support = 0 }, { label = goal.positive, support = 0 }
  local at, distinct = { [no] = {}, [yes] = {} }, {}
  for i, score in ipairs(scores) do
    local class, weight =
      tested.truth[i] == yes.label and yes or no, tested.weights and tested.weights[i] or 1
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
---@param goal cleave.CutGoal
---@param scores number[]
---@param truth any[]
---@return fun(cut: number, counts: cleave.ClassResult[]): number?
local function judge(goal, scores, truth)
  if goal.costs then
    local costs = COSTS:resolve(goal.costs)
    return function(_, counts)
      local no, yes = counts[1], counts[2]
      return costs.false_positive * (no.correct - no.support)
        + costs.false_negative * (yes.correct - yes.support)
    end
  end
  local name, seen = assert(goal.metric), 0
  local metric, every = registry.get("metric", name), #scores // MAX_SCORED_CUTS + 1
  local classes = tally.classes { goal.negative, goal.positive }
  local sign = metric.goal == "max" and 1 or -1
  return function(cut, counts)
    seen = seen + 1
    if metric.of_counts then
      return sign * metric.of_counts(counts, goal.positive)
    elseif seen % every == 0 then
      return sign * measure.apply(name, truth, cuts.labels(goal, scores, cut), classes, goal.positive)
    end
  end
end

--- The best cut lies midway between two scores. It is infinite if all rows should get one label.
---@param goal cleave.CutGoal
---@param scores number[]
---@param tested { truth: any[], weights: number[]? }
---@return number
function cuts.best(goal, scores, tested)
  for i = 1, #scores do
    if not api.is_finite(scores[i]) then
      errors.raise("a threshold needs finite numbers as scores, but row %d has %s", i, errors.show(scores[i]))
    end
  end
  local usual = goal.usual or 0.5
  local merit_of, best, best_merit = judge(goal, scores, tested.truth), usual, -math.huge
  each_cut(goal, scores, tested, function(cut, counts)
    local merit = merit_of(cut, counts)
    if
      merit and (merit > best_merit or merit == best_merit and math.abs(cut - usual) < math.abs(best - usual))
    then
      best, best_merit = cut, merit
    end
  end)
  return best
end

local BEST_THRESHOLD = api.declare {
  name = "cleave.best_threshold",
  signature = "(truth, scores, options) -> number",
  summary = "Gives the score from which rows are best called positive. The scores should be out of fold.",
  options = cuts.options,
  example = 'print(cleave.best_threshold({ 0, 0, 1, 1 }, { 0.1, 0.2, 0.3, 0.9 }, { metric = "positive_f1" }))',
}

---@param truth any[]
---@param scores number[]
---@param options? table
---@return number
function cuts.best_threshold(truth, scores, options)
  api.check(BEST_THRESHOLD.name, { name = "truth", type = "table" }, truth)
  api.check(BEST_THRESHOLD.name, { name = "scores", type = "table" }, scores)
  options = BEST_THRESHOLD:resolve(options)
  cuts.check_options(options)
  if #truth ~= #scores then
    errors.raise(
      "%s: there are %d labels and %d scores; give one for each",
      BEST_THRESHOLD.name,
      #truth,
      #scores
    )
  end
  return cuts.best(cuts.goal(options, tally.classes(truth)), scores, { truth = truth })
end

return cuts
