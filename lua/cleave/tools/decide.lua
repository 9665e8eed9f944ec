--- cleave-train's flags for what follows a classifier's scores: calibration and the threshold.
local cleave = require "cleave"
local command = require "cleave.tools.command"
local errors = require "cleave.errors"
local load = require "cleave.data.load"
local tables = require "cleave.tables"
local text = require "cleave.text"

local decide = {}

---@param parser table
function decide.declare(parser)
  parser:option("--positive", "The class to find. By default the second of two."):argname "LABEL"
  parser
    :option(
      "--threshold",
      "Cut two classes at this score, or where this metric, such as positive_f1, is best."
    )
    :argname "CUT|METRIC"
  parser
    :option(
      "--costs",
      "Cut where false positives and false negatives of these costs are cheapest, as in 1,10."
    )
    :argname "FP,FN"
  parser:flag("--calibrate", "Fit probabilities to any classifier's scores, out of fold.")
end

--- The label that `--positive` spells, if it was given.
---@param arguments table
---@param data cleave.Dataset
---@return any
function decide.positive(arguments, data)
  local word, spellings, labels = arguments.positive, load.spellings(data.schema), {}
  for _, label in ipairs(word and data.y or {}) do
    if label == label and not labels[label] then
      labels[label] = true
      if word == spellings[label] or word == text.label(label) or tonumber(word) == label then
        return label
      end
    end
  end
  if word then
    command.misuse(
      "--positive: '%s' is not among the labels: %s",
      word,
      errors.show_list(tables.sorted_keys(labels))
    )
  end
end

---@param word? string
---@return table?
local function parse_costs(word)
  local first, second = (word or ""):match "^(.-),(.*)$"
  local costs = { false_positive = tonumber(first or ""), false_negative = tonumber(second or "") }
  if word and not (costs.false_positive and costs.false_negative) then
    command.misuse(
      "--costs takes the costs of a false positive and a false negative, as in 1,10, not '%s'",
      word
    )
  end
  return word and costs
end

--- The model inside the wrappers that the flags ask for.
---@param model cleave.Model
---@param arguments table
---@param data cleave.Dataset
---@return cleave.Model
function decide.wrap(model, arguments, data)
  local shared = { seed = arguments.seed, folds = data.groups and cleave.folds.group() }
  model = arguments.calibrate and cleave.calibrate(model, shared) or model
  if arguments.threshold and arguments.costs then
    command.misuse "--threshold and --costs both choose the cut; give only one"
  elseif not (arguments.threshold or arguments.costs) then
    return model
  end
  local at = tonumber(arguments.threshold or "")
  local options = tables.merge(shared, {
    at = at,
    metric = not at and arguments.threshold or nil,
    costs = parse_costs(arguments.costs),
    positive = decide.positive(arguments, data),
  })
  return command.check(arguments.costs and "--costs" or "--threshold", cleave.threshold, model, options)
end

return decide
