--- The fingerprints that cleave 0.1 wrote in its journals. They cover only the options and the
--- fields that it had, so one that has been added since counts only where the user has set it.
local fingerprint = require "cleave.sweep.fingerprint"
local registry = require "cleave.registry"
local tables = require "cleave.tables"

local KERNEL = "kernel gamma degree coef0 tolerance cache_mb seed "
local NETWORK = "hidden activation output loss task optimizer rate schedule momentum batch shuffle epochs "
  .. "patience tolerance target_error l2 dropout init class_weight seed"

local OPTIONS = {
  svm = KERNEL .. "C nu probability class_weight",
  svr = KERNEL .. "C nu epsilon",
  oneclass = KERNEL .. "nu",
  linear_svm = "C loss class_weight tolerance seed",
  linear_svr = "C loss epsilon tolerance seed",
  mlp = NETWORK,
  bp = NETWORK,
  perceptron = "form kernel gamma degree coef0 rate epochs order init average pocket on_update class_weight seed",
  knn = "k task class_weight",
  adaline = "rate epochs batch tolerance class_weight",
  hebb = "rate class_weight",
  prepare = "keep max_categories",
  standardize = "",
  minmax = "low high",
  normalize = "norm",
  polynomial = "degree",
  impute = "strategy value",
  onehot = "max_categories",
}

local SCHEMA = "count names first_index categories kinds target unused origin"
local METRIC = "goal needs task score summary"

---@param fields table
---@param names string Separated by spaces.
---@return table
local function only(fields, names)
  local kept = {}
  for name in names:gmatch "%S+" do
    kept[name] = fields[name]
  end
  return kept
end

---@param substance table
---@param object any
local function narrow(substance, object)
  if substance.schema then
    substance.schema = only(substance.schema, SCHEMA)
  elseif substance.options and OPTIONS[substance.name] then
    substance.options = tables.merge(object.given, only(substance.options, OPTIONS[substance.name]))
  end
end

---@param identity table
---@return string fingerprint
---@return string captured
return function(identity)
  local metric = type(identity) == "table" and rawget(identity, "folds") and identity.metric[1]
  if metric and registry.is_built_in("metric", metric) then
    identity = tables.merge(identity, { metric = { metric, only(registry.get("metric", metric), METRIC) } })
  end
  return fingerprint.of(identity, narrow)
end
