--- Makes the model that cleave-train's `--model` and `--set` ask for, suited to the data's task.
local cleave = require "cleave"
local command = require "cleave.tools.command"
local columns = require "cleave.data.formats.columns"
local errors = require "cleave.errors"
local models = require "cleave.model"
local native = require "cleave.native"
local prepare = require "cleave.transforms.prepare"
local tables = require "cleave.tables"

local choose = {}

--- For the help. Any other family of models is accepted too.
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
  local family = models.families[name] or cleave[name] and models.families[name]
  if not family or family.check_parts then
    local meant = errors.meant(name, choose.built_in)
    local hint = meant and ("did you mean '%s'?"):format(meant)
      or "there are " .. table.concat(choose.built_in, ", ")
    command.misuse("there is no model '%s'; %s", name, hint)
  end
  return family
end

--- Whether the named model learns without a target.
---@param name? string
---@return boolean
function choose.is_unsupervised(name)
  return name ~= nil and choose.family(name).task({}, cleave.dataset({ { 0 } }, { 0 })) == "outliers"
end

--- Whether the data is a matrix of kernel values, which nothing may scale or sample.
---@param model cleave.Model
---@return boolean
function choose.is_precomputed(model)
  return model.options.kernel == "precomputed"
end

--- The standard deviation of a numeric target; 1 if it has none.
---@param data cleave.Dataset
---@return number
local function target_spread(data)
  local labels = {}
  for _, label in ipairs(data.y) do
    labels[#labels + 1] = type(label) == "number" and label or nil
  end
  local spread = #labels > 1 and require("cleave.data.statistics").summarize(native.column(labels))[1].std
    or 0
  return spread > 0 and spread < math.huge and spread or 1
end

--- A regressor whose answers do not depend on the target's offset or unit. Options that are in the
--- target's unit get defaults that follow its spread, and a model that pulls its bias towards 0
--- learns the standardized target. An `epsilon` that is set is in the target's unit either way.
---@param learner cleave.Model
---@param data cleave.Dataset
---@param tuned? boolean Whether a search will choose C and epsilon.
---@return cleave.Model
local function suit_target(learner, data, tuned)
  local family, given, scaled = learner.family, learner.given, {}
  if family.penalises_bias then
    local epsilon = (given.epsilon or 0) / target_spread(data)
    return cleave.transform_target(learner:with { epsilon = epsilon }, "standardize")
  end
  for _, name in ipairs(family.in_target_units or {}) do
    local rival = family.declaration:option(name).rival
    if given[name] == nil and given[rival] == nil and not (tuned and name ~= "tolerance") then
      scaled[name] = learner.options[name] * target_spread(data)
    end
  end
  return learner:with(scaled)
end

--- The regressor, suited to the target as it sees it after any `--transform-target`.
---@param learner cleave.Model
---@param data cleave.Dataset
---@param arguments table
---@return cleave.Model
local function regressor_for(learner, data, arguments)
  local how = arguments.transform_target
  if not how then
    return suit_target(learner, data, arguments.tune)
  end
  local wrapped = models.check(cleave.transform_target(learner, how))
  local transformed = wrapped.family.training_data(wrapped, data)
  return cleave.transform_target(suit_target(learner, transformed, arguments.tune), how)
end

--- The features that a repeatable flag names, by name or by position in the file.
---@param data cleave.Dataset
---@param words string[]
---@return (string|integer)[]
local function named_features(data, words)
  local find = columns.finder(data.schema.names or {})
  local at = tables.positions(data.schema.origin and data.schema.origin.features or {})
  return tables.map(words, function(word)
    local position = word:find "^%d+$" and math.tointeger(tonumber(word))
    local feature = find(word) or at[position]
    return feature and data.schema.names and data.schema.names[feature] or feature or position or word
  end)
end

--- The options of `prepare`. `--text` or `--dates` with no column means every such column.
---@param arguments table
---@param data cleave.Dataset
---@return table
function choose.preparation(arguments, data)
  local options =
    { keep = arguments.keep[1] and named_features(data, arguments.keep), order = arguments.order }
  for _, flag in ipairs { "text", "dates" } do
    local words = {}
    for _, use in ipairs(arguments[flag]) do
      words[#words + 1], options[flag] = use[1], options[flag] or use[1] == nil or nil
    end
    options[flag] = options[flag] or words[1] and named_features(data, words)
  end
  return options
end

--- Words give thousands of sparse features, on which a linear model is both quicker and better.
---@param arguments table
---@param data cleave.Dataset
---@param prepared cleave.Transform
---@param settings table
---@return cleave.Family
local function family_for(arguments, data, prepared, settings)
  local name = arguments.model or "svm"
  if not arguments.model and #prepare.text_columns(data, prepared.options) > 0 then
    local linear, suits = choose.family "linear_svm", true
    for option in pairs(tables.merge(settings, { probability = arguments.probability })) do
      suits = suits and (option:find "%." or linear.declaration:option(option)) ~= nil
    end
    if suits then
      name = linear.name
      errors.notice "the data has text, so the model is linear; --model chooses another"
    end
  end
  local regressor = data.task == "regression" and choose.family(name).regressor
  if regressor then
    errors.notice(
      "the target is numeric, so the model is %s; --task classification overrides that",
      regressor
    )
  end
  return choose.family(regressor or name)
end

--- An unfitted pipeline of `prepare` and the model, or for kernel values the model alone.
---@param arguments table
---@param data cleave.Dataset
---@return cleave.Model
function choose.model(arguments, data)
  local settings, prepared =
    parse_settings(arguments.set), cleave.prepare(choose.preparation(arguments, data))
  local family = family_for(arguments, data, prepared, settings)
  for name, value in pairs { seed = arguments.seed, probability = arguments.probability } do
    if settings[name] == nil and family.declaration:option(name) then
      settings[name] = value
    end
  end
  if family.declaration:option "hidden" and type(settings.hidden) == "number" then
    settings.hidden = { settings.hidden }
  end
  local pipeline = cleave.pipeline { prepared, family.new() }
  local steps = command.check("--set", pipeline.with, pipeline, settings).steps
  if models.task_for(steps[2], data) == "regression" then
    steps[2] = regressor_for(steps[2], data, arguments)
  elseif arguments.transform_target then
    command.misuse "--transform-target is for a numeric target; --task regression makes it one"
  end
  return choose.is_precomputed(steps[2]) and steps[2] or cleave.pipeline(steps)
end

return choose
