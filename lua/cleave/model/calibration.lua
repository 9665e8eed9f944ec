--- From a classifier's scores to probabilities: softmax(slope * scores + biases), fitted by maximum
--- likelihood. For two classes this is Platt's scaling.
local api = require "cleave.api"
local checks = require "cleave.storage.checks"
local matrix = require "cleave.data.matrix"
local models = require "cleave.model"
local native = require "cleave.native"
local tables = require "cleave.tables"

---@alias cleave.Calibration { slope: number, biases: number[] }

local calibration = {}

local LEAST_PROBABILITY = 1e-12
local MAX_STEPS = 100
local MAX_HALVINGS = 30
local TOLERANCE = 1e-10

--- For each class, the positions of its pairs, and 1 where it is the later of the two or else -1.
---@param count integer
---@return integer[][], integer[][]
local function duels_by_class(count)
  local pairs_of, signs, pair = {}, {}, 0
  for class = 1, count do
    pairs_of[class], signs[class] = {}, {}
  end
  for first = 1, count do
    for second = first + 1, count do
      pair = pair + 1
      table.insert(pairs_of[first], pair)
      table.insert(signs[first], -1)
      table.insert(pairs_of[second], pair)
      table.insert(signs[second], 1)
    end
  end
  return pairs_of, signs
end

--- Each class's lowest value against any other. Votes would say who wins, but not by how much.
---@param duels cleave.Matrix A column for each pair of classes, positive where it speaks for the later one.
---@param count integer
---@return cleave.Matrix
local function worst_duels(duels, count)
  local pairs_of, signs = duels_by_class(count)
  local worst = {}
  for class = 1, count do
    worst[class] = (duels:columns(pairs_of[class]) * matrix.matrix(signs[class])):min(2):t()
  end
  return native.stack_rows(worst):t()
end

--- Which of a model's answers are calibrated.
---@param model cleave.Model
---@return "probability"|"pairwise"|"decision"
local function source_of(model)
  local many = #model.classes > 2
  if not models.has_decision(model) or many and models.has_probability(model) then
    return "probability"
  end
  return many and models.learner(model).family.pairwise and "pairwise" or "decision"
end

--- Whether a fitted model has anything to calibrate.
---@param model cleave.Model
---@return boolean
function calibration.has_scores(model)
  return models.has_decision(model) or models.has_probability(model)
end

--- A column of scores for each class. For two classes the first is 0 and the second is f(x).
---@param model cleave.Model
---@param data cleave.Dataset
---@return cleave.Matrix
function calibration.scores(model, data)
  local source = source_of(model)
  if source == "probability" then
    return model:probability(data):clip(LEAST_PROBABILITY):log()
  elseif source == "pairwise" then
    return worst_duels(model:decision(data, { pairwise = true }), #model.classes)
  end
  local scores = model:decision(data)
  return scores.cols == 1 and native.join_columns(matrix.matrix(scores.rows, 1), scores) or scores
end

--- A row for each label, with 1 in the column of its class.
---@param labels any[]
---@param classes any[]
---@return cleave.Matrix
function calibration.indicators(labels, classes)
  local position, indicators = tables.positions(classes), matrix.matrix(#labels, #classes)
  for i = 1, #labels do
    indicators:set(i, position[labels[i]], 1)
  end
  return indicators
end

--- The logarithms of the probabilities.
---@param map cleave.Calibration
---@param scores cleave.Matrix
---@return cleave.Matrix
function calibration.logs(map, scores)
  local logits = scores * map.slope + matrix.matrix(map.biases)
  logits = logits - logits:max(2)
  return logits - logits:exp():sum(2):log()
end

--- Platt's targets stop short of 0 and 1 by Laplace's rule, so separable scores get a finite slope.
---@param indicators cleave.Matrix
---@return cleave.Matrix
local function softened(indicators)
  local doubt = 1 / ((indicators * indicators:sum(1)):sum(2) + 2)
  return indicators * (1 - doubt) + (1 - indicators) * (doubt / (indicators.cols - 1))
end

--- Newton's step for the biases and then the slope, and the fall in the loss that it promises.
---@param scores cleave.Matrix
---@param probabilities cleave.Matrix
---@param targets cleave.Matrix Already weighted.
---@param weights cleave.Matrix
---@return number[] step
---@return number gain
local function newton_step(scores, probabilities, targets, weights)
  local weighted, centred = probabilities * weights, scores - (probabilities * scores):sum(2)
  local residuals, mixed = targets - weighted, (weighted * centred):sum(1)
  local descent = matrix.hstack(residuals:sum(1), matrix.matrix { (residuals * scores):sum() }):t()
  local of_biases = matrix.identity(scores.cols) * weighted:sum(1) - weighted:t():dot(probabilities)
  local hessian = matrix.vstack(
    matrix.hstack(of_biases, mixed:t()),
    matrix.hstack(mixed, matrix.matrix { (weighted * centred * centred):sum() })
  )
  -- The ridge settles the constant that could be added to every bias.
  local step = (hessian + matrix.identity(hessian.rows) * TOLERANCE):solve(descent)
  return native.values(step), (step * descent):sum()
end

---@param scores cleave.Matrix Of rows that the model did not see.
---@param tested cleave.Tested
---@param classes any[]
---@return cleave.Calibration
function calibration.fit(scores, tested, classes)
  local weights = tested.weights and native.column(tested.weights) or matrix.matrix(scores.rows, 1) + 1
  local spread = scores:std()
  weights, spread = weights / weights:sum(), spread > 0 and spread or 1
  scores = scores / spread
  local targets = softened(calibration.indicators(tested.truth, classes)) * weights
  local map = { slope = 0.0, biases = matrix.matrix(1, #classes):row(1) }
  local logs = calibration.logs(map, scores)
  for _ = 1, MAX_STEPS do
    local step, gain = newton_step(scores, logs:exp(), targets, weights)
    local likelihood, before = (targets * logs):sum(), map
    for halvings = 0, gain > TOLERANCE and MAX_HALVINGS or -1 do
      local trial = { slope = map.slope + step[#step] / 2 ^ halvings, biases = {} }
      for class, bias in ipairs(map.biases) do
        trial.biases[class] = bias + step[class] / 2 ^ halvings
      end
      local trial_logs = calibration.logs(trial, scores)
      if (targets * trial_logs):sum() > likelihood then
        map, logs = trial, trial_logs
        break
      end
    end
    if map == before then
      break
    end
  end
  return { slope = map.slope / spread, biases = map.biases }
end

--- Raises unless a value from a file is a calibration for these classes.
---@param map any
---@param classes? any[]
function calibration.check(map, classes)
  checks.expect(classes and type(map) == "table" and api.is_finite(map.slope), "calibration")
  checks.expect(tables.is_plain(map.biases) and #map.biases == #classes, "calibration")
  for class = 1, #map.biases do
    checks.expect(api.is_finite(map.biases[class]), "calibration")
  end
end

--- Adds the stages of the model, and then those of slope * scores + biases.
---@param map cleave.Calibration
---@param model cleave.Model
---@param stages cleave.ExportStages
function calibration.export_logits(map, model, stages)
  local source, count, slope = source_of(model), #model.classes, map.slope
  stages:append(model)
  stages:from_output(source)
  if source == "probability" then
    stages:map("log(fmax(x, least))", { least = LEAST_PROBABILITY })
  elseif source == "pairwise" then
    -- The stages' values have the other sign, so their greatest is minus the worst duel.
    local pairs_of, signs = duels_by_class(count)
    stages:pick(tables.map(native.values(matrix.matrix(pairs_of)), math.tointeger))
    stages:scale(native.values(matrix.matrix(signs)))
    stages:add("greatest", {}, count)
    slope = -slope
  elseif stages.size == 1 then
    stages:pick { 0, 1 }
  end
  stages:scale((matrix.matrix(1, count) + slope):row(1), map.biases)
end

return calibration
