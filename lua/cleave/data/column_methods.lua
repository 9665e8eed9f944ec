--- The methods that work on a dataset's columns. Their code loads on first use.
local api = require "cleave.api"
local errors = require "cleave.errors"
local native = require "cleave.native"

---@class cleave.Dataset
---@field column fun(self: cleave.Dataset, name: cleave.ColumnKey): any[]
---@field select fun(self: cleave.Dataset, names: cleave.ColumnKey|cleave.ColumnKey[]): cleave.Dataset
---@field drop fun(self: cleave.Dataset, names: cleave.ColumnKey|cleave.ColumnKey[]): cleave.Dataset
---@field rename fun(self: cleave.Dataset, renames: table<string, string>): cleave.Dataset
---@field set fun(self: cleave.Dataset, name: string, values: any): cleave.Dataset
---@field add fun(self: cleave.Dataset, name: string, f: function): cleave.Dataset
---@field counts fun(self: cleave.Dataset, name: cleave.ColumnKey?): cleave.Dataset
---@field relabel fun(self: cleave.Dataset, how: any): cleave.Dataset
---@field with fun(self: cleave.Dataset, roles: table): cleave.Dataset
local Dataset = native.dataset_methods

---@param module string Has a function of the method's name.
---@param declaration table
local function method(module, declaration)
  local name = api.declare(declaration).name:match ":(.*)"
  Dataset[name] = function(self, ...)
    errors.check_self(native.typename(self) == "cleave.Dataset", "dataset", self)
    return require(module)[name](self, ...)
  end
end

method("cleave.data.columns", {
  name = "data:column",
  signature = "(column) -> list",
  summary = "Gives a column, by name or position, as a list with NaN where missing. The target's name works too.",
  example = 'print(cleave.datasets.iris():column("petal_width")[1])',
})

method("cleave.data.columns", {
  name = "data:select",
  signature = "(columns) -> dataset",
  summary = "Gives the listed features, in that order. The labels stay.",
  example = 'print(cleave.datasets.iris():select { "petal_length", "petal_width" })',
})

method("cleave.data.columns", {
  name = "data:drop",
  signature = "(columns) -> dataset",
  summary = "Gives the data without the listed columns. Listing the target removes the labels.",
  example = 'print(cleave.datasets.iris():drop { "sepal_width" })',
})

method("cleave.data.columns", {
  name = "data:rename",
  signature = "(renames) -> dataset",
  summary = 'Gives the data with new names, from a table such as { old = "new" }.',
  example = 'print(cleave.datasets.iris():rename { species = "kind" })',
})

method("cleave.data.columns", {
  name = "data:set",
  signature = "(name, values) -> dataset",
  summary = "Gives the data with a column replaced or added, from a list or a function f(row, label, i).",
  example = 'print(cleave.datasets.iris():set("petal_width", function(row) return row.petal_width * 10 end))',
})

method("cleave.data.columns", {
  name = "data:add",
  signature = "(name, f) -> dataset",
  summary = "Gives the data with a further column, f(row, label, i): a number, text, a boolean, or nil if missing.",
  example = 'print(cleave.datasets.iris():add("area", function(row) return row[3] * row[4] end))',
})

method("cleave.data.columns", {
  name = "data:counts",
  signature = "([column]) -> dataset",
  summary = "Gives a dataset of a column's values and the `count` of each, the commonest first. By default "
    .. "it counts the labels.",
  example = 'print(cleave.datasets.iris():counts "species")',
})

method("cleave.data.roles", {
  name = "data:relabel",
  signature = "(how) -> dataset",
  summary = "Gives the data with new labels: from a list, a table of old to new, or a function of the label.",
  example = 'print(cleave.datasets.iris():relabel { versicolor = "other", virginica = "other" })',
})

---@param name string
---@param help string
---@return cleave.Option
local function role(name, help)
  return { name = name, type = "string|integer", choices = { false }, min = 1, help = help }
end

method("cleave.data.roles", {
  name = "data:with",
  signature = "{ options } -> dataset",
  summary = "Gives roles to columns, which then leave the features. A former target becomes the last feature.",
  options = {
    role("target", "The column of labels, or false for none."),
    { name = "task", choices = { "classification", "regression" }, help = "By default the labels decide." },
    role("weights", "The column of row weights, or false for none."),
    role("groups", "The column of groups, for folds, or false for none."),
  },
  example = 'print(cleave.datasets.iris():with { target = "petal_width" })',
})
