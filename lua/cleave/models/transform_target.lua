--- `cleave.transform_target`: a regressor that learns a function of the target, and predicts the target.
local api = require "cleave.api"
local checks = require "cleave.storage.checks"
local dataset = require "cleave.data.dataset"
local errors = require "cleave.errors"
local examples = require "cleave.model.examples"
local model = require "cleave.model"
local parts = require "cleave.estimator.parts"
local statistics = require "cleave.data.statistics"
local tables = require "cleave.tables"
local wrapper = require "cleave.model.wrapper"

--- The main part learns (f(y) - centre) / spread, with a centre and a spread for each output.
---@alias cleave.TargetScales { centres: number[], spreads: number[] }

--- What each logarithm adds to the target first.
local LOG_OFFSETS = { log = 0, log1p = 1 }

--- Applies a function of a value and its output's position to each row's target, or list of targets.
---@param targets any[]
---@param f fun(value: any, output: integer): any
---@return any[]
local function map_targets(targets, f)
  local mapped = {}
  for row, target in ipairs(targets) do
    if type(target) == "table" then
      mapped[row] = {}
      for output, value in ipairs(target) do
        mapped[row][output] = f(value, output)
      end
    else
      mapped[row] = f(target, 1)
    end
  end
  return mapped
end

--- Raises unless the targets are numbers.
---@param self cleave.Model
---@param data cleave.Dataset
---@return cleave.TargetScales
local function scales_for(self, data)
  local scales, standardize = { centres = {}, spreads = {} }, self.options.how == "standardize"
  local _ <close> = errors.divert_notices(function() end) -- the main part's fit gives the same ones
  for output, column in ipairs(statistics.summarize(examples.new(data, "regression", {}).y)) do
    scales.centres[output] = standardize and column.mean or 0
    scales.spreads[output] = standardize and column.std > 0 and column.std or 1
  end
  return scales
end

--- The data with the targets that the main part learns.
---@param self cleave.Model
---@param data cleave.Dataset
---@param scales? cleave.TargetScales By default those of this data.
---@return cleave.Dataset
local function training_data(self, data, scales)
  local own, offset = scales_for(self, data), LOG_OFFSETS[self.options.how]
  scales = scales or own
  if #own.centres ~= #scales.centres then
    errors.raise("the model has %d outputs, but these rows have %d", #scales.centres, #own.centres)
  end
  local y = map_targets(data.y, function(value, output)
    if offset and value + offset <= 0 then
      local advice = offset == 0 and '"log1p" also takes 0' or '"standardize" takes any'
      local message = 'cleave.transform_target: "%s" needs targets above %d, but one is %s; %s'
      errors.raise(message, self.options.how, -offset, errors.show(value), advice)
    end
    return ((offset and math.log(value + offset) or value) - scales.centres[output]) / scales.spreads[output]
  end)
  return dataset.derive(data, { y = y, task = "regression", classes = false })
end

--- A model that carries on must see its targets as before.
---@param self cleave.Model
---@param data cleave.Dataset
---@param options table
local function fit(self, data, options)
  local from = wrapper.check_from(self, options)
  if from and from.options.how ~= self.options.how then
    errors.raise(
      'model:fit: `from` was fitted to the target\'s "%s", not its "%s"',
      from.options.how,
      self.options.how
    )
  end
  self.state = from and from.state or options.resume and self.state or scales_for(self, data)
  data = training_data(self, data, self.state)
  if model.task_for(parts.main(self), data) ~= "regression" then
    errors.raise(
      "cleave.transform_target needs a regressor, such as cleave.svr(), not this %s",
      model.learner(self).family.name
    )
  end
  options.validation = options.validation and training_data(self, options.validation, self.state)
  wrapper.fit_main(self, data, options)
end

---@param self cleave.Model
---@param data cleave.Dataset
---@return any[]
local function predict(self, data)
  local offset, centres, spreads = LOG_OFFSETS[self.options.how], self.state.centres, self.state.spreads
  return map_targets(parts.main(self):predict(data), function(value, output)
    if not centres[output] then
      errors.raise("the model gives more outputs than the %d that it learned", #centres)
    end
    value = value * spreads[output] + centres[output]
    return offset and math.exp(value) - offset or value
  end)
end

---@param self cleave.Model
---@param state any
local function restore(self, state)
  checks.expect(type(state) == "table" and parts.main(self).task == "regression", "target")
  checks.expect(tables.is_plain(state.centres) and tables.is_plain(state.spreads), "target")
  for output = 1, math.max(#state.centres, #state.spreads, 1) do
    checks.expect(api.is_finite(state.centres[output]) and api.is_finite(state.spreads[output]), "target")
  end
  self.state = state
end

---@param self cleave.Model
---@param stages cleave.ExportStages
local function export(self, stages)
  stages:append(parts.main(self))
  local offset = LOG_OFFSETS[self.options.how]
  if offset then
    stages:map("exp(x) - offset", { offset = offset })
  else
    stages:scale(self.state.spreads, self.state.centres)
  end
end

---@type cleave.WrapperFamily
local family = {
  name = "transform_target",
  signature = "(model, how) -> model",
  summary = "Fits a regressor to the logarithm of the target, or to the standardized target. Predictions "
    .. "come back in the target's own unit.",
  options = {
    {
      name = "how",
      choices = { "log", "log1p", "standardize" },
      required = true,
      help = 'The second argument. "log1p" is the logarithm of 1 plus the target, which may then be 0.',
    },
  },
  example = [[
local model = cleave.pipeline { cleave.standardize(), cleave.transform_target(cleave.svr(), "log") }
print(cleave.cross_validate(model, cleave.datasets.diabetes()))]],
  task = model.always "regression",
  has_decision = function()
    return false
  end,
  training_data = training_data,
  online_data = function(self, data)
    return training_data(self, data, self.state)
  end,
  fit = fit,
  predict = predict,
  restore = restore,
  export = export,
}
local new = wrapper.family(family)

---@param inner cleave.Model
---@param how "log"|"log1p"|"standardize"
---@return cleave.Model
local function transform_target(inner, how)
  return new(inner, { how = how })
end

return { transform_target = transform_target }
