--- `cleave.calibrate`: probabilities for any classifier with scores.
local api = require "cleave.api"
local calibration = require "cleave.model.calibration"
local folds = require "cleave.evaluation.folds"
local held_out = require "cleave.model.held_out"
local matrix = require "cleave.data.matrix"
local model = require "cleave.model"
local parts = require "cleave.estimator.parts"
local wrapper = require "cleave.model.wrapper"

---@param self cleave.Model
---@param data cleave.Dataset
---@return cleave.Matrix
local function log_probabilities(self, data)
  return calibration.logs(self.state, calibration.scores(parts.main(self), data))
end

---@return boolean
local function always()
  return true
end

---@param self cleave.Model
---@param stages cleave.ExportStages
local function export(self, stages)
  calibration.export_logits(self.state, parts.main(self), stages)
  local logits = stages.current
  stages:softmax()
  stages:output "probability"
  if #self.classes == 2 then
    stages:from(logits)
    stages:dots(matrix.matrix { -1, 1 })
  else
    stages:map "log(x)"
  end
  stages:output "decision"
  stages:from_output "probability"
end

---@type cleave.WrapperFamily
local family = {
  name = "calibrate",
  summary = "Turns a classifier's scores into probabilities, by a logistic curve that is fitted out of fold. "
    .. "It predicts the most probable class.",
  options = { folds.option, api.seed },
  example = [[
local iris = cleave.datasets.iris()
print(cleave.calibrate(cleave.linear_svm()):fit(iris):probability(iris:head(3)))]],
  fit = function(self, data, options)
    local scores, tested = held_out.fit(self, data, options, calibration.scores)
    self.state = calibration.fit(scores, tested, self.classes)
  end,
  predict = model.classify,
  export = export,
  has_decision = always,
  has_probability = always,
  decision = function(self, data)
    local logs = log_probabilities(self, data)
    return logs.cols == 2 and logs:columns { 2 } - logs:columns { 1 } or logs
  end,
  probability = function(self, data)
    return log_probabilities(self, data):exp()
  end,
  restore = function(self, state)
    calibration.check(state, self.classes)
    self.state = state
  end,
}

return { calibrate = wrapper.family(family) }
