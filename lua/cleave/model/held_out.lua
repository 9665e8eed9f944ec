--- What the wrappers share that learn something about a classifier from rows that it did not see.
local calibration = require "cleave.model.calibration"
local cross_fit = require "cleave.evaluation.cross_fit"
local errors = require "cleave.errors"
local experiment = require "cleave.evaluation.experiment"
local models = require "cleave.model"
local parts = require "cleave.estimator.parts"
local wrapper = require "cleave.model.wrapper"

local held_out = {}

--- Raises unless the fitted main part has scores for its classes.
---@param self cleave.Model
function held_out.check_scores(self)
  if not (self.classes and calibration.has_scores(parts.main(self))) then
    local message = "cleave.%s needs a classifier's decision values or probabilities, and this %s has neither"
    errors.raise(message, self.family.name, models.learner(self).family.name)
  end
end

--- Fits the main part on all the rows. Raises unless it is a classifier with scores.
---@param self cleave.Model
---@param data cleave.Dataset
---@param options table
---@param fits integer How many fits share the time limit.
function held_out.fit_classifier(self, data, options, fits)
  local name, learner = self.family.name, models.learner(self).family.name
  if models.task_for(parts.main(self), data) ~= "classification" then
    errors.raise("cleave.%s needs a classifier, and this %s would not classify these rows", name, learner)
  end
  options.time_limit = options.time_limit and options.time_limit / fits
  wrapper.fit_main(self, data, options)
  held_out.check_scores(self)
end

--- Fits the main part, and gives the outputs of copies of it for rows that they did not see.
---@param self cleave.Model
---@param data cleave.Dataset
---@param options table
---@param output fun(fitted: cleave.Model, rows: cleave.Dataset): cleave.Matrix
---@param check? fun(self: cleave.Model): any Called before the copies are fitted.
---@return cleave.Matrix
---@return cleave.Tested
function held_out.fit(self, data, options, output, check)
  local _ <close> = errors.notice_once()
  local folds = { folds = self.options.folds, seed = self.options.seed }
  local run = experiment.of("cleave." .. self.family.name, self.parts[1], data, folds)
  held_out.fit_classifier(self, data, options, #run.folds + 1)
  if check then
    check(self)
  end
  local known = parts.main(self).classes
  if #run.data.classes ~= #known then -- a resumed fit may see only some of them
    run.data = require("cleave.data.dataset").derive(run.data, { classes = known })
  end
  local outputs = cross_fit.outputs(run, output, function()
    return { time_limit = options.time_limit, validation = options.validation }
  end)
  return outputs, cross_fit.tested(run)
end

return held_out
