--- Named loaders, kernels, metrics, search strategies and exporters, built in or the user's own.
local api = require "cleave.api"
local errors = require "cleave.errors"
local tables = require "cleave.tables"

local registry = {}

---@param implementation any
---@return string?
local function must_be_function(implementation)
  return type(implementation) ~= "function" and "a function" or nil
end

---@param metric any
---@return string?
local function must_be_metric(metric)
  local valid = type(metric) == "table"
    and type(metric.score) == "function"
    and (metric.goal == "max" or metric.goal == "min")
  if not valid then
    return 'a table with a function `score` and a `goal` of "max" or "min"'
  end
  local needs = { name = "needs", choices = { "predict", "decision", "probability", "scores" } }
  api.check("cleave.register", needs, metric.needs or "predict")
  local task = { name = "task", choices = { "classification", "regression" } }
  api.check("cleave.register", task, metric.task or "classification")
end

---@param ... string
---@return fun(implementation: any): string?
local function must_have_functions(...)
  local names = { ... }
  return function(implementation)
    for _, name in ipairs(names) do
      if type(implementation) ~= "table" or type(implementation[name]) ~= "function" then
        return ("a table with the functions `%s`"):format(table.concat(names, "` and `"))
      end
    end
  end
end

---@param layer any
---@return string?
local function must_be_layer(layer)
  local problem = must_have_functions("forward", "backward")(layer)
  for name, kind in
    pairs(
      problem and {} or { parameters = "function", options = "table", summary = "string", example = "string" }
    )
  do
    if layer[name] ~= nil then
      api.check("cleave.register", { name = name, type = kind }, layer[name])
    end
  end
  return problem
end

--- Each `builtins` module returns a table by name, which is registered when the kind is first used.
--- Where that holds descriptors, `field` names the implementation in each.
local KINDS = {
  loader = { builtins = "cleave.data.loaders", check = must_be_function },
  kernel = { builtins = "cleave.models.kernels", field = "value", check = must_be_function },
  metric = { builtins = "cleave.evaluation.metrics", check = must_be_metric },
  search = { builtins = "cleave.sweep.strategies", check = must_be_function },
  exporter = { builtins = "cleave.export.formats", check = must_be_function },
  activation = {
    builtins = "cleave.models.network.activations",
    check = must_have_functions("value", "slope"),
  },
  loss = { builtins = "cleave.models.network.losses", check = must_have_functions("value", "slope") },
  layer = {
    builtins = "cleave.models.network.kinds",
    check = must_be_layer,
    added = function(name, layer)
      require("cleave.models.network.layers").add(name, layer)
    end,
  },
}

---@type table<string, table<string, any>>
local registered, built_in = {}, {}

---@param kind string
---@return table<string, any>
local function items(kind)
  if not registered[kind] then
    local own, field = {}, KINDS[kind].field
    for name, entry in pairs(require(KINDS[kind].builtins)) do
      own[name] = field and entry[field] or entry
    end
    built_in[kind], registered[kind] = own, tables.merge(own)
  end
  return registered[kind]
end

api.declare {
  name = "cleave.register",
  signature = "(kind, name, implementation)",
  summary = 'Adds a "loader", "kernel", "metric", "search", "exporter", "activation", "loss" or "layer" under a name.',
  example = [[
cleave.register("kernel", "laplace", function(a, b, options)
  local distance = 0
  for j = 1, #a do distance = distance + math.abs(a[j] - b[j]) end
  return math.exp(-options.gamma * distance)
end)
print(cleave.svm { kernel = "laplace" }:fit(cleave.datasets.iris()))]],
}

--- Registering a name again replaces it, so that a module can be reloaded.
---@param kind string
---@param name string
---@param implementation function|table
function registry.register(kind, name, implementation)
  local caller = "cleave.register"
  api.check(caller, { name = "kind", choices = tables.sorted_keys(KINDS) }, kind)
  api.check(caller, { name = "name", type = "string" }, name)
  api.check(
    caller,
    { name = "the " .. kind, type = "any", check = KINDS[kind].check },
    implementation or false
  )
  if KINDS[kind].added then
    KINDS[kind].added(name, implementation)
  end
  items(kind)[name] = implementation
end

--- Whether the name still has the meaning that cleave gave it.
---@param kind string
---@param name any
---@return boolean
function registry.is_built_in(kind, name)
  return items(kind)[name] ~= nil and items(kind)[name] == built_in[kind][name]
end

--- Whether the user has given a built-in name another meaning.
---@param kind string
---@param name any
---@return boolean
function registry.is_replaced(kind, name)
  return items(kind)[name] ~= built_in[kind][name] and built_in[kind][name] ~= nil
end

---@param kind string
---@return string[]
function registry.names(kind)
  return tables.sorted_keys(items(kind))
end

---@param kind string
---@param name any
---@return any implementation Nil if there is none.
function registry.find(kind, name)
  return items(kind)[name]
end

---@param kind string
---@param name any
---@return any implementation
function registry.get(kind, name)
  return items(kind)[name]
    or errors.raise(
      "no %s is named %s%s Your own must first be added with cleave.register",
      kind,
      errors.show(name),
      (errors.hint(name, registry.names(kind)):gsub("[^?]$", "%0."))
    )
end

return registry
