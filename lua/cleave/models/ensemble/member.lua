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
---@field calibration? cleave.Calibration For a classifier that has only scores, or for any with `calibrate`.

local member = {}

--- With more rows than this for each class, no row sways a calibration enough to flatter itself.
local MAX_ROWS_TO_HOLD_OUT = 1000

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
---@param always? boolean Whether probabilities are calibrated too, and not only scores.
---@return boolean
function member.needs_calibration(fitted, always)
  return fitted.classes ~= nil
    and calibration.has_scores(fitted)
    and (always or not models.has_probability(fitted))
end

--- Probabilities, scores or numbers. A classifier that has only labels gives its class a probability of 1.
---@param fitted cleave.Model
---@param data cleave.Dataset
---@param calibrate? boolean
---@return cleave.Matrix
local function raw_output(fitted, data, calibrate)
  if member.needs_calibration(fitted, calibrate) then
    return calibration.scores(fitted, data)
  elseif models.has_probability(fitted) then
    return fitted:probability(data)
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
  local sum = 0 ---@type any
  for _, copy in ipairs(self.copies) do
    sum = sum + calibrated(self, raw_output(copy, data, self.calibration ~= nil))
  end
  return sum / #self.copies --[[@as cleave.Matrix]]
end

--- A model that has learned nothing tends to be wrong out of fold, since each fold's training rows lack
--- what its test rows have. A falling slope would pass that off as skill, so its scores are ignored.
---@param scores cleave.Matrix
---@param tested cleave.Tested
---@param classes any[]
---@return cleave.Calibration
local function fit_calibration(scores, tested, classes)
  local map = calibration.fit(scores, tested, classes)
  return map.slope >= 0 and map or calibration.fit(scores * 0, tested, classes)
end

--- Calibrates each fold's scores by the other folds', so that no row helps to make its own probability.
---@param self cleave.Member
---@param by_fold cleave.Matrix[]
---@param tested cleave.Tested
---@param classes any[]
---@return cleave.Matrix
local function calibrated_by_fold(self, by_fold, tested, classes)
  local scores, probabilities = native.stack_rows(by_fold), {}
  if #by_fold == 1 or scores.rows > MAX_ROWS_TO_HOLD_OUT * #classes then
    return calibrated(self, scores)
  end
  for fold, own in ipairs(by_fold) do
    local rows, others = {}, { truth = {}, weights = tested.weights and {} }
    for i, number in ipairs(tested.folds) do
      if number ~= fold then
        rows[#rows + 1], others.truth[#rows + 1] = i, tested.truth[i]
        if others.weights then
          others.weights[#rows] = tested.weights[i]
        end
      end
    end
    probabilities[fold] = calibration.logs(fit_calibration(scores:take(rows), others, classes), own):exp()
  end
  return native.stack_rows(probabilities)
end

--- Fits a copy for each fold.
---@param model cleave.Model
---@param run cleave.Experiment
---@param how { jobs: integer?, calibrate: boolean, fit_options: function, done: fun() }
---@return cleave.Member
---@return cleave.Matrix out_of_fold
function member.fit_by_fold(model, run, how)
  local self, by_fold = { copies = {} }, {}
  cross_fit.run(run, model, {
    jobs = how.jobs,
    fit_options = how.fit_options,
    answer = function(fitted, held_out, fold)
      self.copies[fold], by_fold[fold] = fitted, raw_output(fitted, held_out, how.calibrate)
      how.done()
    end,
  })
  local raw = native.stack_rows(by_fold)
  if not member.needs_calibration(self.copies[1], how.calibrate) then
    return self, raw
  end
  local tested, classes = cross_fit.tested(run), self.copies[1].classes
  self.calibration = fit_calibration(raw, tested, classes)
  return self, calibrated_by_fold(self, by_fold, tested, classes)
end

--- The out-of-fold outputs of copies that were fitted on these folds.
---@param self cleave.Member
---@param run cleave.Experiment
---@return cleave.Matrix
function member.retest(self, run)
  local by_fold = {}
  for number, fold in ipairs(run.folds) do
    by_fold[number] = raw_output(self.copies[number], run.data:take(fold.test), self.calibration ~= nil)
  end
  return self.calibration and calibrated_by_fold(self, by_fold, cross_fit.tested(run), self.copies[1].classes)
    or native.stack_rows(by_fold)
end

--- Raises unless a value from a file is a member of this ensemble.
---@param self any
---@param ensemble cleave.Model
function member.check(self, ensemble)
  checks.expect(type(self) == "table" and tables.is_plain(self.copies), "members")
  for _, copy in ipairs(self.copies) do
    checks.expect(models.is_model(copy) and copy.fitted and copy.task == ensemble.task, "members")
    checks.expect(#(copy.classes or {}) == #(ensemble.classes or {}), "members")
    local is_calibrated = self.calibration ~= nil
    checks.expect(member.needs_calibration(copy, is_calibrated) == is_calibrated, "members")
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
