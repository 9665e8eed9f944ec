--- cleave-train's `--stream`. A sample of the file stands for the data until the last fit.
local cleave = require "cleave"
local command = require "cleave.tools.command"
local estimator = require "cleave.estimator"
local report = require "cleave.tools.report"

local stream = {}

--- Reads the file once, and settles the model if none was named.
---@param arguments table
---@param options cleave.LoadOptions
---@return cleave.Survey
function stream.survey(arguments, options)
  for _, flag in ipairs { "auto", "calibrate", "threshold", "costs" } do
    if arguments[flag] then
      command.misuse("--%s needs all the rows at once, so it cannot go with --stream", flag)
    end
  end
  local _ <close> = require("cleave.stream").notice_once()
  local survey = require("cleave.stream.survey").take(cleave.stream(arguments.data, options))
  if not arguments.model and arguments.probability and survey.sample.task == "classification" then
    table.insert(arguments.set, 1, "loss=logistic")
  end
  arguments.model = arguments.model or "linear_svm"
  return survey
end

--- Judges the model on the sample, and gives it fitted on the whole file.
---@param model cleave.Model
---@param survey cleave.Survey
---@param judge? fun(model: cleave.Model): cleave.Model Gives the model with any options that it tuned.
---@return cleave.Model
function stream.judge_and_fit(model, survey, judge)
  command.check("--stream", require("cleave.model.online").check, estimator.instance(model), "stream")
  local share =
    "The file has %d labelled rows. The model is fitted on them all, and %d of them are shown and judged here."
  report.section("Stream", share:format(survey.labelled, #survey.sample))
  report.section("Data", survey.sample)
  model = judge and judge(model):with() or model
  require("cleave.stream.fit").surveyed(estimator.instance(model), survey, { resume = false })
  return model
end

return stream
