--- The options of `cleave.sweep` and `cleave.tune`, most of which they share.
local api = require "cleave.api"
local folds = require "cleave.evaluation.folds"
local measure = require "cleave.evaluation.measure"
local models = require "cleave.model"
local native = require "cleave.native"
local registry = require "cleave.registry"
local tables = require "cleave.tables"

local declarations = {}

---@param help string
---@return cleave.Option
local function model_option(help)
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
  measure.positive_option,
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
local function with_shared(own)
  return tables.append(own, SHARED)
end

declarations.sweep = api.declare {
  name = "cleave.sweep",
  signature = "{ model, data, space } or { objective, space } -> { best, trials, model }",
  summary = "Tries points of a space on all cores, and ranks them. With no `data`, gives a model that sweeps when fitted.",
  options = with_shared {
    model_option "The model or pipeline whose options vary. Each trial cross-validates a copy.",
    {
      name = "data",
      type = "cleave.Dataset",
      help = "The rows to cross-validate on, and to refit the best model on.",
    },
    {
      name = "objective",
      type = "function",
      help = "In place of a model: takes the parameters, and halving's budget, and returns a score.",
    },
    { name = "goal", choices = { "max", "min" }, help = 'The objective\'s direction; by default "max".' },
    {
      name = "space",
      type = "table",
      required = true,
      help = "For each parameter, a list of choices or a range such as cleave.loguniform(0.1, 100). `model` lists models.",
    },
    {
      name = "search",
      choices = function()
        return registry.names "search"
      end,
      help = 'The strategy; by default "grid", or "random" if a range is continuous.',
    },
    {
      name = "trials",
      type = "integer",
      min = 1,
      help = "The most points to try; 60 for random search and TPE.",
    },
    {
      name = "study",
      type = "string",
      help = "A name under which the journal keeps the trials, to be reused whatever else has changed.",
    },
  },
  example = [[
local search = cleave.sweep {
  model = cleave.svm(),
  data = cleave.datasets.iris(),
  space = { C = { 1, 10, 100 }, gamma = cleave.powers(2, -7, 1, 2) },
}
print(search)]],
}

declarations.tune = api.declare {
  name = "cleave.tune",
  signature = "(data, options) -> pipeline, sweep",
  summary = "Prepares the data, searches a model's main options coarsely and then finely, and refits the best.",
  options = with_shared {
    model_option "By default an RBF SVM or SVR. Options set on it stay fixed, and a pipeline is used as it is.",
  },
  example = "local model, search = cleave.tune(cleave.datasets.iris())\nprint(search)\nprint(model)",
}

return declarations
