--- `cleave.layers`: a function for each kind of layer. It checks its options and gives them as a
--- plain table, so that a list of layers can be saved, compared and swept like any other option.
local api = require "cleave.api"
local errors = require "cleave.errors"
local kinds = require "cleave.models.network.kinds"
local registry = require "cleave.registry"
local tables = require "cleave.tables"

--- Its other fields are the layer's options.
---@class cleave.LayerSpec
---@field layer string The name of its kind.
---@field foreign? boolean Whether that is a registered one, written in Lua.
---@field [string] any

local layers = { MAX_COUNT = 63 }

local EXAMPLE = [[
local L = cleave.layers
local net = cleave.network { input = { 8, 8 }, layers = { L.%s { %s } }, epochs = 2 }
print(net:fit(cleave.datasets.digits():head(50)))]]

api.declare {
  name = "cleave.layers",
  summary = "The layers of cleave.network, built in or added with cleave.register.",
  example = EXAMPLE:format("conv", kinds.conv.sample),
}

---@type table<string, fun(options: table?): cleave.LayerSpec>
layers.layers = {}

---@type table<string, cleave.Declaration>, table<string, cleave.Declaration>
local built_in, foreign = {}, {}

---@param declaration cleave.Declaration
---@param name string
---@param options any
---@return cleave.LayerSpec
local function new_spec(declaration, name, options)
  local spec = tables.copy(declaration:resolve(options))
  spec.layer, spec.foreign = name, declaration ~= built_in[name] or nil
  return spec
end

for name, kind in pairs(kinds) do
  built_in[name] = api.declare {
    name = "cleave.layers." .. name,
    signature = "{ options } -> layer",
    summary = kind.summary,
    options = kind.options,
    example = EXAMPLE:format(name, kind.sample),
  }
  layers.layers[name] = function(options)
    return new_spec(built_in[name], name, options)
  end
end

--- A layer that declares no `options` takes any.
---@param name string
---@param options any
---@return cleave.Declaration
local function foreign_rules(name, options)
  local rules = tables.merge(foreign[name].options)
  for key in pairs(not registry.get("layer", name).options and type(options) == "table" and options or {}) do
    local own = type(key) == "string"
      and key ~= "layer"
      and key ~= "foreign"
      and not foreign[name]:option(key)
    rules[#rules + 1] = own and { name = key, type = "any" } or nil
  end
  return api.rules(foreign[name].name, rules)
end

--- Gives a registered layer its function and its page of help.
---@param name string
---@param implementation table
function layers.add(name, implementation)
  local defaults = implementation.options or {}
  local rules = tables.map(tables.sorted_keys(defaults), function(key)
    return { name = key, type = "any", default = defaults[key], help = "" }
  end)
  for _, shared in ipairs(kinds.batch_norm.options) do
    rules[#rules + 1] = defaults[shared.name] == nil and shared or nil
  end
  foreign[name] = api.declare {
    name = "cleave.layers." .. name,
    signature = "{ options } -> layer",
    summary = implementation.summary or "A layer written in Lua.",
    options = rules,
    example = implementation.example,
  }
  layers.layers[name] = function(options)
    return new_spec(foreign_rules(name, options), name, options)
  end
end

--- A built-in layer, whatever has been registered under its name.
---@param name string
---@param options table
---@return cleave.LayerSpec
function layers.built_in(name, options)
  return new_spec(built_in[name], name, options)
end

--- The options of a layer that differ from their defaults.
---@param spec cleave.LayerSpec
---@return table
function layers.chosen(spec)
  local declaration, chosen = (spec.foreign and foreign or built_in)[spec.layer], tables.merge(spec)
  chosen.layer, chosen.foreign = nil, nil
  for _, option in ipairs(declaration and declaration.options or {}) do
    if chosen[option.name] == option.default then
      chosen[option.name] = nil
    end
  end
  return chosen
end

--- Checks a layer that may come from a file, or have been changed since it was made.
---@param spec any
---@param position integer
---@return cleave.LayerSpec
function layers.checked(spec, position)
  local name = type(spec) == "table" and spec.layer or nil
  if type(name) ~= "string" or not (spec.foreign or built_in[name]) then
    errors.raise(
      "layer %d must come from cleave.layers, such as cleave.layers.dense { units = 16 }, not be %s",
      position,
      errors.show(spec)
    )
  elseif spec.foreign and not foreign[name] then
    errors.raise(
      "layer %d is %s, which is not defined; add it with cleave.register first",
      position,
      errors.show(name)
    )
  end
  ---@cast name string
  registry.get("activation", spec.activation or "identity")
  local options = tables.merge(spec)
  options.layer, options.foreign = nil, nil
  return new_spec(spec.foreign and foreign_rules(name, options) or built_in[name], name, options)
end

return layers
