--- Makes the model that cleave-train's `--model` and `--set` ask for, suited to the data's task.
local cleave = require "cleave"
local command = require "cleave.tools.command"
local errors = require "cleave.errors"
local models = require "cleave.model"
local native = require "cleave.native"
local tables = require "cleave.tables"

local choose = {}

choose.built_in = {
  "svm",
  "linear_svm",
  "mlp",
  "bp",
  "perceptron",
  "knn",
  "adaline",
  "hebb",
  "svr",
  "linear_svr",
  "oneclass",
}

--- The regressor that stands in for a family that only classifies.
local REGRESSORS = {
  svm = "svr",
  linear_svm = "linear_svr",
  perceptron = "linear_svr",
  hebb = "linear_svr",
  adaline = "linear_svr",
}

local WORDS = { ["true"] = true, ["false"] = false, inf = math.huge }

--- A number, a boolean, a word, or a table such as {64,32} or {a=2,b=1}. No code is run.
---@param word string
---@return any
local function parse_value(word)
  word = word:match "^%s*(.-)%s*$"
  local items = word:match "^{(.*)}$" or word:find "," and word
  if not items then
    if WORDS[word] ~= nil then
      return WORDS[word]
    end
    return tonumber(word) or word:match '^"(.*)"$' or word
  end
  local value = {}
  for item in items:gmatch "[^,]+" do
    local key, rest = item:match "^(.+)=(.*)$"
    value[key == nil and #value + 1 or parse_value(key)] = parse_value(rest or item)
  end
  return value
end

---@param settings string[]
---@return table
local function parse_settings(settings)
  local options = {}
  for _, setting in ipairs(settings) do
    local name, value = setting:match "^([%w_.]+)=(.+)$"
    if not name then
      command.misuse("--set takes NAME=VALUE, as in C=10, not '%s'", setting)
    end
    options[name] = parse_value(value)
  end
  return options
end

--- Naming a built-in constructor loads its family; a user's was loaded by `--require`.
---@param name string
---@return cleave.Family
function choose.family(name)
  local known = tables.positions(choose.built_in)[name] and cleave[name] or models.families[name]
  if not known then
    command.misuse("there is no model '%s'; did you mean '%s'?", name, errors.nearest(name, choose.built_in))
  end
  return models.families[name]
end

--- An SVR's C and epsilon are in the target's unit, so their defaults suit only a spread of 1.
---@param data cleave.Dataset
---@return table
local function svr_defaults(data)
  local labels = {}
  for _, label in ipairs(data.y) do
    labels[#labels + 1] = type(label) == "number" and label or nil
  end
  local spread = #labels > 1 and require("cleave.data.statistics").summarize(native.column(labels))[1].std
    or 0
  return spread > 0 and spread < math.huge and { C = spread, epsilon = spread / 10 } or {}
end

---@param family cleave.Family
---@param arguments table
---@param data cleave.Dataset
---@return table
local function options_for(family, arguments, data)
  local given, implied = parse_settings(arguments.set), {}
  if family.name == "svr" and not arguments.tune and not given.nu then
    implied = svr_defaults(data)
  end
  for name, value in pairs { seed = arguments.seed, probability = arguments.probability } do
    implied[name] = family.declaration:option(name) and value or nil
  end
  local hidden = family.declaration:option "hidden" and given.hidden
  return tables.merge(implied, given, { hidden = type(hidden) == "number" and { hidden } or nil })
end

--- An unfitted pipeline of `prepare` and the model.
---@param arguments table
---@param data cleave.Dataset
---@return cleave.Pipeline
function choose.pipeline(arguments, data)
  local regressor = data.task == "regression" and REGRESSORS[arguments.model]
  if regressor then
    errors.notice(
      "the target is numeric, so the model is %s; --task classification overrides that",
      regressor
    )
  end
  local family = choose.family(regressor or arguments.model)
  local options = options_for(family, arguments, data)
  local pipeline = cleave.pipeline { cleave.prepare(), family.new() }
  local accepted, result = pcall(pipeline.with, pipeline, options)
  if not accepted and errors.is_interrupt(result) then
    error(result, 0)
  elseif not accepted then
    command.misuse("--set: %s", errors.reason(result))
  end
  return result
end

return choose
