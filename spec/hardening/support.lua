-- What the hardening specs share: small data, one model of every kind, and the test of an error.
local cleave = require "cleave"
local errors = require "cleave.errors"
local tables = require "cleave.tables"

local support = {}

-- CLEAVE_HARDEN=all runs every combination, where the suite takes a seeded sample.
support.exhaustive = os.getenv "CLEAVE_HARDEN" == "all"

function support.classes(count)
  return cleave.datasets.blobs { rows = 12, classes = count or 2 }
end

function support.numbers()
  local x = support.classes():matrix()
  return cleave.dataset(x, (x:sum(2) + 0.5):column(1))
end

function support.sparse(data)
  return cleave.dataset(data:matrix():compress(), data:labels())
end

-- Has a category and a missing value.
function support.mixed()
  local rows, labels = {}, {}
  for i = 1, 12 do
    rows[i], labels[i] = { i == 5 and 0 / 0 or i % 5, i % 3 == 0 and "red" or "blue" }, i % 2 == 0
  end
  return cleave.dataset(rows, labels, { features = { "size", "colour" } })
end

local L = cleave.layers
local VARIANTS = {
  { "perceptron", { form = "dual", kernel = "rbf" } },
  { "perceptron", { average = true } },
  { "perceptron", { pocket = true } },
  { "svm", { kernel = "linear" } },
  { "svm", { probability = true } },
  { "svm", { nu = 0.3, kernel = "poly" } },
  { "svr", { nu = 0.5 } },
  { "linear_svm", { loss = "hinge" } },
  { "mlp", { dropout = 0.1, hidden = { 3, 3 } } },
  {
    "network",
    {
      input = { 1, 2 },
      layers = {
        L.conv { filters = 2 },
        L.pool { size = 1 },
        L.batch_norm(),
        L.embed(),
        L.scale(),
        L.rbf { units = 2 },
      },
    },
  },
}
local REGRESSORS = { svr = true, linear_svr = true }

-- The names of the built-in families in "cleave.model" or "cleave.transforms".
function support.families(module)
  pairs(cleave)
  local names = {}
  for _, name in ipairs(tables.sorted_keys(require(module).families)) do
    names[#names + 1] = cleave[name] and name or nil
  end
  return names
end

local TRANSFORM_ARGUMENTS = {
  columns = function()
    return { { { 1 }, cleave.minmax() } }
  end,
  formulas = function()
    return { "sum = x1 + x2" }
  end,
}

-- An unfitted transform of a built-in family, and datasets that it takes.
function support.transform(name)
  local transform = cleave[name](TRANSFORM_ARGUMENTS[name] and TRANSFORM_ARGUMENTS[name]())
  if name == "tfidf" or name == "dates" then
    return transform, { cleave.dataset({ { "1 May 2024", 1 }, { "2 June 2024 10:30", 2 } }, { 0, 1 }) }
  end
  return transform, { support.classes(), support.sparse(support.classes()) }
end

-- Options that keep a family's fits short.
function support.quick(name)
  return { epochs = require("cleave.model").families[name].declaration:option "epochs" and 3 or nil }
end

function support.data_for(name, classes)
  return REGRESSORS[name] and support.numbers() or support.classes(classes)
end

local function subject(name, options)
  return {
    name = require("cleave.model.summary").call(require("cleave.model").families[name].declaration, options),
    new = function()
      return cleave[name](tables.merge(support.quick(name), options))
    end,
    data = function(classes)
      return support.data_for(name, classes)
    end,
  }
end

-- { name, new, data } for every family, for each variant that has a solver of its own, and for a pipeline.
function support.models()
  local list = tables.map(support.families "cleave.model", function(name)
    return subject(name, {})
  end)
  for _, variant in ipairs(VARIANTS) do
    list[#list + 1] = subject(variant[1], variant[2])
  end
  list[#list + 1] = {
    name = "pipeline",
    new = function()
      return cleave.pipeline { cleave.standardize(), cleave.polynomial(), cleave.svm() }
    end,
    data = support.classes,
  }
  return list
end

local ACCIDENTS =
  { "attempt to ", "stack overflow", "invalid value", "table index is", "to '%?'", "assertion failed" }

-- Whether an error is one that the library meant to raise, and points into a spec.
function support.is_clear(message)
  if type(message) ~= "string" or not message:find "^[^:]*spec/hardening/[%w_]+%.lua:%d+: " then
    return false
  end
  for _, accident in ipairs(ACCIDENTS) do
    if message:find(accident) then
      return false
    end
  end
  return not message:find "lua/cleave/[%w_/]+%.lua:%d"
end

-- Until the result is closed there are no notices.
function support.silence()
  return errors.divert_notices(function() end)
end

return support
