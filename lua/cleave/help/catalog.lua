--- Finds the declaration that belongs to a name, a function or an object.
local api = require "cleave.api"
local members = require "cleave.help.members"
local native = require "cleave.native"
local tables = require "cleave.tables"

local catalog = {}

--- Modules that declare methods, and that no public name loads.
local METHOD_MODULES = { "cleave.storage", "cleave.export", "cleave.sweep.result" }

--- For each type: what its methods are declared under, and the function that makes it.
local TYPES = {
  ["cleave.Dataset"] = { owner = "data", maker = "cleave.dataset" },
  ["cleave.Stream"] = { owner = "stream", maker = "cleave.stream" },
  ["cleave.Matrix"] = { owner = "matrix", maker = "cleave.matrix" },
  ["cleave.Random"] = { owner = "random", maker = "cleave.random" },
  ["cleave.Network"] = { owner = "net" },
  ["cleave.Perceptron"] = { owner = "perceptron" },
  ["cleave.SVM"] = { owner = "svm" },
  ["cleave.Transform"] = { owner = "transform" },
  ["cleave.Sweep"] = { owner = "sweep", maker = "cleave.sweep" },
  ["cleave.Range"] = { owner = "range", maker = "cleave.uniform" },
  ["cleave.Evaluation"] = { maker = "cleave.evaluate" },
  ["cleave.CrossValidation"] = { maker = "cleave.cross_validate" },
  ["cleave.Comparison"] = { owner = "comparison", maker = "cleave.compare" },
  ["cleave.AutoSearch"] = { maker = "cleave.auto" },
  ["cleave.Importance"] = { maker = "cleave.importance" },
  ["cleave.Splitter"] = { maker = "cleave.folds" },
}

--- Loads the whole library. Gives every declared name, sorted.
---@return string[]
function catalog.names()
  pairs(require "cleave")
  tables.map(METHOD_MODULES, require)
  return tables.sorted_keys(api.declared)
end

--- The declarations whose names start with a prefix, such as "data:" or "cleave.plot.".
---@param prefix string
---@return cleave.Declaration[]
function catalog.under(prefix)
  local found = {}
  for _, name in ipairs(catalog.names()) do
    found[#found + 1] = name:sub(1, #prefix) == prefix and api.declared[name] or nil
  end
  return found
end

--- The declarations that a name may mean: "svm", "cleave.svm", "model.fit", "split".
---@param name string
---@return cleave.Declaration[]
function catalog.named(name)
  name = name:gsub("^cleave%.", "")
  members.get(require "cleave", name:match "^[^.:]*")
  if api.declared["cleave." .. name] then
    return { api.declared["cleave." .. name] }
  end
  local ending, found = "." .. name:gsub(":", "."), {}
  for _, declared in ipairs(catalog.names()) do
    if ("." .. declared:gsub(":", ".")):sub(-#ending) == ending then
      found[#found + 1] = api.declared[declared]
    end
  end
  return found
end

--- A method of that name, for when the object is not known.
---@param name string
---@return cleave.Declaration?
function catalog.any_method(name)
  for _, declared in ipairs(catalog.names()) do
    if declared:match ":(.*)" == name then
      return api.declared[declared]
    end
  end
end

---@param value any
---@return { owner: string?, maker: string? }
local function type_of(value)
  local meta = debug.getmetatable(value)
  return meta and TYPES[rawget(meta, "__name")] or {}
end

--- The declaration of a model's or a transform's constructor, or else of what makes such a value.
---@param value any
---@return cleave.Declaration?
function catalog.maker(value)
  local family = members.get(value, "family")
  local name = members.get(family, "name")
  name = type(name) == "string" and name or type_of(value).maker
  return name and catalog.named(name)[1]
end

---@param object any
---@param method string
---@return cleave.Declaration?
function catalog.method(object, method)
  catalog.names()
  local family = members.get(members.get(object, "family"), "name")
  for _, owner in ipairs { family or "", type_of(object).owner or "", family and "model" } do
    local declaration = type(owner) == "string" and api.declared[owner .. ":" .. method]
    if declaration then
      return declaration
    end
  end
end

--- Pairs of a table of methods and the name that they are declared under.
---@return { methods: table?, owner: string }[]
local function method_tables()
  local model, transform = require "cleave.model", require "cleave.transforms"
  local list = {
    { methods = model.methods, owner = "model" },
    { methods = transform.methods, owner = "transform" },
    { methods = native.dataset_methods, owner = "data" },
    { methods = native.matrix_methods, owner = "matrix" },
  }
  for _, name in ipairs(tables.sorted_keys(model.families)) do
    local methods = model.families[name].methods
    list[#list + 1] = { methods = methods, owner = name }
    list[#list + 1] = name == "mlp" and { methods = methods, owner = "net" } or nil
  end
  return list
end

--- What a declared name stands for, if it is a constructor or lies in the `cleave` table.
---@param name string
---@return any
local function value_of(name)
  local path = name:match "^cleave%.(.*)"
  local family = require("cleave.model").families[path] or require("cleave.transforms").families[path]
  if family or not path then
    return family and family.new
  end
  local value = require "cleave"
  for key in path:gmatch "[^.]+" do
    value = members.get(value, key)
  end
  return value
end

--- The declaration of a function or of a table of functions.
---@param value any
---@return cleave.Declaration?
function catalog.of(value)
  if type(value) ~= "function" and type(value) ~= "table" then
    return nil
  end
  for _, name in ipairs(catalog.names()) do
    if rawequal(value_of(name), value) then
      return api.declared[name]
    end
  end
  for _, entry in ipairs(method_tables()) do
    for name, method in pairs(entry.methods or {}) do
      if rawequal(method, value) and api.declared[entry.owner .. ":" .. name] then
        return api.declared[entry.owner .. ":" .. name]
      end
    end
  end
end

return catalog
