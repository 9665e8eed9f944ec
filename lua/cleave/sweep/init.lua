--- `cleave.sweep`: searches a space for the parameters that give a model or a function its best score.
local api = require "cleave.api"
local errors = require "cleave.errors"
local registry = require "cleave.registry"
local run = require "cleave.sweep.run"
local shared = require "cleave.sweep.options"
local spaces = require "cleave.sweep.space"
local tables = require "cleave.tables"

local sweep = {}

local SWEEP = api.declare {
  name = "cleave.sweep",
  signature = "{ model, data, space } or { objective, space } -> { best, trials, model }",
  summary = "Tries points of a space on all cores, and ranks them. With no `data`, gives a model that sweeps when fitted.",
  options = shared.with_shared {
    shared.model "The model or pipeline whose options vary. Each trial cross-validates a copy.",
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
      help = "For each parameter, a list of choices or a range such as cleave.loguniform(0.1, 100).",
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
  },
  example = [[
local search = cleave.sweep {
  model = cleave.svm(),
  data = cleave.datasets.iris(),
  space = { C = { 1, 10, 100 }, gamma = cleave.powers(2, -7, 1, 2) },
}
print(search)]],
}

---@param given table
local function check_combination(given)
  if (given.model == nil) == (given.objective == nil) then
    errors.raise "cleave.sweep: give either a `model` or an `objective` function"
  elseif given.model and given.goal then
    errors.raise "cleave.sweep: `goal` goes with an `objective`; a model's `metric` knows its own direction"
  end
  for _, name in ipairs(given.objective and { "data", "folds", "metric" } or {}) do
    if given[name] ~= nil then
      errors.raise("cleave.sweep: `%s` goes with a `model`; an objective does its own scoring", name)
    end
  end
end

--- Lets the model refuse a name that it does not know, in its own words, before any trial runs.
---@param model cleave.Model
---@param space cleave.Space
local function check_names(model, space)
  local declaration = (model.steps and model.model or model).family.declaration
  for _, name in ipairs(tables.sorted_keys(space)) do
    if declaration and not declaration:option(name) and not name:find(".", 1, true) then
      model:with { [name] = true }
    end
  end
end

---@param given table
---@return any
function sweep.sweep(given)
  local options = SWEEP:resolve(given)
  check_combination(given)
  spaces.check(options.space)
  options.space = tables.copy(options.space)
  if options.model then
    check_names(options.model, options.space)
  end
  if options.model and not options.data then
    return require "cleave.sweep.model"(options, function(changes)
      return sweep.sweep(tables.merge(given, changes))
    end)
  end
  local result = run(options)
  result.model = options.model and options.model:with(result.best.params):fit(options.data)
  return result
end

return sweep
