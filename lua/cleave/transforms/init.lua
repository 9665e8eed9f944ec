--- What transforms add to the estimator base. A family supplies `fit` and `transform`.
local api = require "cleave.api"
local categories = require "cleave.data.categories"
local dataset = require "cleave.data.dataset"
local errors = require "cleave.errors"
local estimator = require "cleave.estimator"
local native = require "cleave.native"
local schema = require "cleave.data.schema"
local tables = require "cleave.tables"

---@class cleave.TransformFamily: cleave.EstimatorFamily
---@field fit fun(self: any, data: cleave.Dataset): any Returns plain data and matrices, kept as `self.state`.
---@field transform fun(self: any, data: cleave.Dataset): cleave.Dataset Gets data in the training layout.
---@field transform_row? fun(self: any, x: any): number[]? A shortcut for a plain row; nil declines.
---@field unused? fun(self: any): table<integer, boolean>? The columns that the fitted transform ignores.
---@field reads? fun(self: any): table<integer, any> The columns that it looks at, if it hands the rest on by name.
---@field verbatim? fun(self: any): table<integer, boolean>? Those whose texts it reads as they come.
---@field used_categories? fun(self: any): table<integer, integer[]>? Codes to keep, which then count from 1.
---@field keeps_codes? boolean Whether its state refers to the categories of the columns that it hands on.
---@field expect_more? fun(self: any) Called after a fit on only some of the rows that its model will learn from.
---@field describe? fun(self: any): string[] Lines about the fitted state.

---@class cleave.Transform: cleave.Estimator
---@field family cleave.TransformFamily
local Transform = tables.merge(estimator.methods)

local transform = {
  methods = Transform,
  ---@type table<string, cleave.TransformFamily>
  families = {},
  composites = {},
}

---@type cleave.Kind
local KIND = {
  name = "transform",
  type_name = "cleave.Transform",
  methods = Transform,
  families = transform.families,
  composites = transform.composites,
  describe = function(self)
    local learned = self.family.describe and self.family.describe(self) or {}
    return { "features: " .. self.schema.count, table.unpack(learned) }
  end,
}

---@param value any
---@return boolean
function transform.is_transform(value)
  local self = estimator.instance(value)
  return self ~= nil and self.family.kind == KIND
end

api.declare {
  name = "transform:fit",
  signature = "(data) or (X, y) -> transform",
  summary = "Learns from the rows, changing the transform, and returns it.",
  example = "print(cleave.standardize():fit(cleave.datasets.iris()))",
}

---@param x any
---@param y? any
---@return self
function Transform:fit(x, y, ...)
  self = estimator.check(self, KIND)
  api.refuse_options("transform:fit", y, ...)
  local data = native.typename(x) == "cleave.Dataset" and x or dataset.view(x, y)
  if #data == 0 then
    errors.raise("cleave.%s cannot be fitted: the data has no rows", self.family.name)
  end
  local family, narrowed = self.family, categories.narrow(data)
  return estimator.fit(self, function(fresh)
    local layout = tables.merge(narrowed.schema)
    layout.unused, layout.verbatim, layout.capped = nil, nil, nil
    fresh.schema = layout
    fresh.state = family.fit(fresh, narrowed)
    layout.unused = family.unused and family.unused(fresh)
    layout.verbatim = family.verbatim and family.verbatim(fresh)
    categories.forget(layout, family.used_categories and family.used_categories(fresh))
  end).handle
end

--- A transformed dataset in the form that its input had.
---@param data cleave.Dataset
---@param input any
---@param single boolean
---@return any
function transform.shaped(data, input, single)
  if single then
    return (data:row(1))
  end
  return native.typename(input) == "cleave.Matrix" and data.x or data
end

api.declare {
  name = "transform:transform",
  signature = "(x) -> dataset",
  summary = "Applies what was fitted. A dataset or a list of rows gives a dataset, a matrix gives a matrix, "
    .. "and one row gives a list.",
  example = "local train, test = cleave.datasets.iris():split()\nprint(cleave.minmax():fit(train):transform(test))",
}

---@param x any
---@return any
function Transform:transform(x, ...)
  self = estimator.check_fitted(self, KIND)
  api.refuse_options("transform:transform", ...)
  local data, single = schema.align(self.schema, x, self.family)
  return transform.shaped(self.family.transform(self, data), x, single)
end

api.declare {
  name = "transform:with",
  signature = "(options) -> transform",
  summary = "Gives an unfitted copy with those options changed.",
  example = "print(cleave.minmax():with { low = 0 })",
}

--- Makes a family's constructor, and declares it for help and for loading saved models.
---@param family cleave.TransformFamily
---@return fun(options: table?): cleave.Transform
function transform.family(family)
  return estimator.family(KIND, family)
end

return transform
