--- The methods of a dataset, but for those on its columns.
local api = require "cleave.api"
local errors = require "cleave.errors"
local native = require "cleave.native"
local schema = require "cleave.data.schema"
local tables = require "cleave.tables"

---@class cleave.Dataset
local Dataset = native.dataset_methods

---@param self any
local function check(self)
  errors.check_self(native.typename(self) == "cleave.Dataset", "dataset", self)
end

--- Required late, because that module loads this one.
---@param data cleave.Dataset
---@param changes table
---@return cleave.Dataset
local function derive(data, changes)
  return require("cleave.data.dataset").derive(data, changes)
end

api.declare {
  name = "data:labels",
  signature = "() -> list",
  summary = "Gives the labels, with NaN where one is missing, or nil if the data has none.",
  example = "print(cleave.datasets.iris():labels()[1])",
}

---@return any[]?
function Dataset:labels(...)
  check(self)
  api.refuse_options("data:labels", ...)
  return self.y and tables.map(self.y, tables.copy)
end

api.declare {
  name = "data:matrix",
  signature = "() -> matrix",
  summary = "Gives a copy of the values. A category is its number in sorted order, and NaN is missing.",
  example = "print(cleave.datasets.iris():matrix():mean(1))",
}

---@return cleave.Matrix
function Dataset:matrix(...)
  check(self)
  api.refuse_options("data:matrix", ...)
  local values = self.x:copy()
  for j, categories in pairs(self.schema.categories or {}) do
    native.recode_column(values, j, require("cleave.data.categories").numbers(categories))
  end
  return values
end

api.declare {
  name = "data:row",
  signature = "(i) -> values, label",
  summary = "Gives a row as a list (numbers, text for categories, NaN where missing), then its label.",
  example = "local values, label = cleave.datasets.iris():row(1)\nprint(values[1], label)",
}

---@param i integer
---@return any[] values
---@return any label
function Dataset:row(i)
  check(self)
  local values = self.x:row(i)
  for j in pairs(self.schema.categories or {}) do
    values[j] = schema.decode(self.schema, j, values[j])
  end
  return values, self.y and tables.copy(self.y[i])
end

api.declare {
  name = "data:take",
  signature = "(indices) -> dataset",
  summary = "Gives the listed rows, in that order.",
  example = "print(cleave.datasets.iris():take { 1, 51, 101 })",
}

---@param list any[]?
---@param indices integer[]
---@return any[]?
local function pick(list, indices)
  if not list then
    return nil
  end
  local picked = {}
  for i = 1, rawlen(indices) do
    picked[i] = list[indices[i]]
  end
  return picked
end

---@param indices integer[]
---@return cleave.Dataset
function Dataset:take(indices)
  check(self)
  return derive(self, {
    x = self.x:take(indices),
    y = pick(self.y, indices),
    weights = pick(self.weights, indices),
    groups = pick(self.groups, indices),
  })
end

api.declare {
  name = "data:head",
  signature = "([count]) -> dataset",
  summary = "Gives the first rows, 5 by default, and all of them print.",
  example = "print(cleave.datasets.iris():head(3))",
}

---@param count? integer
---@return cleave.Dataset
function Dataset:head(count)
  check(self)
  count = api.check("data:head", { name = "the count", type = "integer", min = 0 }, count or 5)
  return derive(self:take(tables.range(math.min(count, #self))), { shown = count })
end

api.declare {
  name = "data:filter",
  signature = "(f) -> dataset",
  summary = "Gives the rows for which f(row, label, i) is true. `row` is indexed by position or by name.",
  example = "print(cleave.datasets.iris():filter(function(row) return row[1] > 7 end))",
}

---@param f fun(row: table, label: any, i: integer): any
---@return cleave.Dataset
function Dataset:filter(f)
  check(self)
  local verdicts, kept = require("cleave.data.each_row").call(self, "data:filter", f), {}
  for i = 1, #self do
    kept[#kept + 1] = verdicts[i] and i or nil
  end
  return self:take(kept)
end

local SPLIT = api.declare {
  name = "data:split",
  signature = "{ options } -> train, test",
  summary = "Splits the rows at random, keeping each class's share. Both parts keep the rows' order.",
  options = {
    {
      name = "test",
      type = "number",
      above = 0,
      default = 0.25,
      help = "The test rows' share, or from 1 up their count.",
    },
    api.seed,
  },
  example = "local train, test = cleave.datasets.iris():split { test = 0.2 }\nprint(#train, #test)",
}

---@param options? { test: number?, seed: integer? }
---@return cleave.Dataset train
---@return cleave.Dataset test
function Dataset:split(options)
  check(self)
  local train, test = require("cleave.data.split").rows(self, SPLIT:resolve(options))
  return self:take(train), self:take(test)
end

api.declare {
  name = "data:describe",
  signature = "() -> description",
  summary = "Gives, for each column and by its name, `name`, `type`, `missing`, then `mean`, `std`, `min` and `max`, "
    .. "or `distinct` and `top`; and the same for the labels as `target`. It prints as a table.",
  example = "print(cleave.datasets.iris():describe())",
}

---@return table
function Dataset:describe(...)
  check(self)
  api.refuse_options("data:describe", ...)
  return require("cleave.data.describe").dataset(self)
end

local SAVE = api.declare {
  name = "data:save",
  signature = "(path, options)",
  summary = "Writes the data, whole or not at all, so that every number reads back the same.",
  options = {
    {
      name = "format",
      choices = { "csv", "tsv", "libsvm" },
      help = "By default the file's ending decides. With none, or .txt, LIBSVM data stays so and the rest is csv.",
    },
    {
      name = "qid",
      type = "boolean",
      help = "Whether a LIBSVM file gets the groups as qid:. By default whole numbers are written, with a notice.",
    },
  },
  example = 'cleave.datasets.iris():save "iris.csv"',
}

---@param path string
---@param options? { format: string?, qid: boolean? }
function Dataset:save(path, options)
  check(self)
  api.check("data:save", { name = "the path", type = "string" }, path)
  require("cleave.data.save").dataset(self, path, SAVE:resolve(options))
end

---@return string
function Dataset:summary()
  check(self)
  return require("cleave.data.display").dataset(self)
end
