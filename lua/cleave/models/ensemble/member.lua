--- One member of an ensemble: its fitted copies, and how their answers become numbers to average.
local calibration = require "cleave.model.calibration"
local checks = require "cleave.storage.checks"
local cross_fit = require "cleave.evaluation.cross_fit"
local matrix = require "cleave.data.matrix"
local models = require "cleave.model"
local native = require "cleave.native"
local tables = require "cleave.tables"

---@class cleave.Member
---@field copies cleave.Model[] One for each fold, or one alone. None if its weight is 0 and it was loaded.
---@field calibration? cleave.Calibration For a classifier that has scores but no probabilities.

local member = {}

--- Targets or predictions as rows of numbers.
---@param values any[]
---@param classes? any[]
---@return cleave.Matrix
function member.as_matrix(values, classes)
  if classes then
    return calibration.indicators(values, classes)
  end
  return type(values[1]) == "table" and matrix.matrix(values) or native.column(values)
end

---@param fitted cleave.Model
---@return boolean
function member.needs_calibration(fitted)
  return fitted.classes ~= nil and not models.has_probability(fitted) and models.has_decision(fitted)
end

--- Probabilities, scores or numbers. A classifier that has only labels gives its class a probability of 1.
---@param fitted cleave.Model
---@param data cleave.Dataset
---@return cleave.Matrix
local function raw_output(fitted, data)
  if models.has_probability(fitted) then
    return fitted:probability(data)
  elseif member.needs_calibration(fitted) then
    return calibration.scores(fitted, data)
  end
  return member.as_matrix(fitted:predict(data), fitted.classes)
end

---@param self cleave.Member
---@param raw cleave.Matrix
---@return cleave.Matrix
local function calibrated(self, raw)
  return self.calibration and calibration.logs(self.calibration, raw):exp() or raw
end

--- The mean of the copies' probabilities or numbers.
---@param self cleave.Member
---@param data cleave.Dataset
---@return cleave.Matrix
function member.output(self, data)
  local sum = 0
  for _, copy in ipairs(self.copies) do
    sum = sum + calibrated(self, raw_output(copy, data))
  end
  return sum / #self.copies --[[@as cleave.Matrix]]
end

--- Fits a copy for each fold.
---@param model cleave.Model
---@param run cleave.Experiment
---@param how { jobs: integer?, fit_options: function, done: fun() }
---@return cleave.Member
---@return cleave.Matrix out_of_fold
function member.fit_by_fold(model, run, how)
  local self, by_fold = { copies = {} }, {}
  cross_fit.run(run, model, {
    jobs = how.jobs,
    fit_options = how.fit_options,
    answer = function(fitted, held_out, fold)
      self.copies[fold], by_fold[fold] = fitted, raw_output(fitted, held_out)
      how.done()
    end,
  })
  local raw = native.stack_rows(by_fold)
  if member.needs_calibration(self.copies[1]) then
    self.calibration = calibration.fit(raw, cross_fit.tested(run), self.copies[1].classes)
  end
  return self, calibrated(self, raw)
end

--- The out-of-fold outputs of copies that were fitted on these folds.
---@param self cleave.Member
---@param run cleave.Experiment
---@return cleave.Matrix
function member.retest(self, run)
  local by_fold = {}
  for number, fold in ipairs(run.folds) do
    by_fold[number] = raw_output(self.copies[number], run.data:take(fold.test))
  end
  return calibrated(self, native.stack_rows(by_fold))
end

--- Raises unless a value from a file is a member of this ensemble.
---@param self any
---@param ensemble cleave.Model
function member.check(self, ensemble)
  checks.expect(type(self) == "table" and tables.is_plain(self.copies), "members")
  for _, copy in ipairs(self.copies) do
    checks.expect(models.is_model(copy) and copy.fitted and copy.task == ensemble.task, "members")
    checks.expect(#(copy.classes or {}) == #(ensemble.classes or {}), "members")
    checks.expect(member.needs_calibration(copy) == (self.calibration ~= nil), "members")
  end
  if self.calibration ~= nil then
    calibration.check(self.calibration, ensemble.classes)
  end
end

--- Adds the stages of one copy's probabilities or numbers.
---@param self cleave.Member
---@param copy cleave.Model
---@param stages cleave.ExportStages
function member.export_copy(self, copy, stages)
  if self.calibration then
    calibration.export_logits(self.calibration, copy, stages)
    stages:softmax()
  else
    stages:append(copy)
    if copy.classes then
      stages:from_output "probability"
    end
  end
end

return member
