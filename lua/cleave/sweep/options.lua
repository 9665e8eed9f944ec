--- The options that `cleave.sweep` and `cleave.tune` share.
local api = require "cleave.api"
local folds = require "cleave.evaluation.folds"
local measure = require "cleave.evaluation.measure"
local models = require "cleave.model"
local native = require "cleave.native"

local options = {}

---@param help string
---@return cleave.Option
function options.model(help)
  return {
    name = "model",
    type = "any",
    help = help,
    check = function(value)
      return not models.is_model(value) and "a model, such as cleave.svm()" or nil
    end,
  }
end

---@type cleave.Option[]
local SHARED = {
  folds.option,
  measure.option,
  {
    name = "jobs",
    type = "integer",
    min = 1,
    max = native.max_threads,
    help = "Worker processes; by default one for each thread. 1 runs the trials in this process.",
  },
  {
    name = "journal",
    type = "string",
    help = "An SQLite file that keeps each finished trial, so that the same script can resume.",
    check = function(path)
      return (path == "" or path:find("\0", 1, true)) and "the path of a file" or nil
    end,
  },
  {
    name = "time_limit",
    type = "number",
    above = 0,
    help = "Seconds after which the search stops with what it has.",
  },
  { name = "trial_time_limit", type = "number", above = 0, help = "Seconds after which a trial fails." },
  api.seed,
}

--- A call's own options, then the shared ones.
---@param own cleave.Option[]
---@return cleave.Option[]
function options.with_shared(own)
  return table.move(SHARED, 1, #SHARED, #own + 1, own)
end

return options
