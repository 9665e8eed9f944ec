--- `cleave.sweep`: searches a space for the parameters that give a model or a function its best score.
local api = require "cleave.api"
local declarations = require "cleave.sweep.declarations"
local errors = require "cleave.errors"
local models = require "cleave.model"
local parts = require "cleave.estimator.parts"
local run = require "cleave.sweep.run"
local spaces = require "cleave.sweep.space"
local tables = require "cleave.tables"

local sweep = {}

---@type cleave.Option
local MODELS = {
  name = "the space's `model`",
  type = "table",
  check = function(choices)
    for i = 1, math.max(#choices, 1) do
      if not models.is_model(rawget(choices, i)) then
        return "a list of models, such as { cleave.svm(), cleave.knn() }"
      end
    end
  end,
}

---@param given table
local function check_combination(given)
  if (given.model == nil) == (given.objective == nil) then
    errors.raise "cleave.sweep: give either a `model` or an `objective` function"
  elseif given.model and given.goal then
    errors.raise "cleave.sweep: `goal` goes with an `objective`; a model's `metric` knows its own direction"
  elseif given.study and not given.journal then
    errors.raise "cleave.sweep: a `study` names trials in a `journal`; give that too"
  end
  for _, name in ipairs(given.objective and { "data", "folds", "metric", "positive" } or {}) do
    if given[name] ~= nil then
      errors.raise("cleave.sweep: `%s` goes with a `model`; an objective does its own scoring", name)
    end
  end
end

--- Lets the model refuse a name that it does not know, in its own words, before any trial runs.
---@param model cleave.Model
---@param space cleave.Space
local function check_names(model, space)
  for _, name in ipairs(tables.sorted_keys(space)) do
    if name ~= "model" and not parts.option(model, name) and not name:find(".", 1, true) then
      model:with { [name] = true }
    end
  end
end

---@param given table
---@return any
function sweep.sweep(given)
  local options = declarations.sweep:resolve(given)
  local choices = not given.objective and options.space.model
  if choices then
    api.check("cleave.sweep", MODELS, choices)
    options.model = options.model or models.learner(choices[1]).handle -- which each choice replaces whole
    given = tables.merge(given, { model = options.model })
  end
  check_combination(given)
  spaces.check(options.space)
  options.space = tables.copy(options.space)
  for _, choice in ipairs(choices or { options.model }) do
    check_names(choices and options.model:with { model = choice } or choice, options.space)
  end
  if options.model and not options.data then
    return require "cleave.sweep.model"(given)
  end
  local result = run(options)
  result.model = options.model and options.model:with(result.best.params):fit(options.data)
  return result
end

return sweep
