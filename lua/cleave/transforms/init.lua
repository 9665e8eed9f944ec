--- What every transform shares. A family supplies `fit` and `transform`; this supplies the methods.
local api = require "cleave.api"
local dataset = require "cleave.data.dataset"
local errors = require "cleave.errors"
local native = require "cleave.native"
local schema = require "cleave.data.schema"
local tables = require "cleave.tables"

---@class cleave.TransformFamily
---@field name string
---@field summary string
---@field example? string
---@field options? cleave.Option[]
---@field check? fun(options: table) Raises if options conflict.
---@field extra_features? boolean Whether LIBSVM features that training never saw pass through.
---@field fit fun(self: any, data: cleave.Dataset): any Returns plain data and matrices, kept as `self.state`.
---@field transform fun(self: any, data: cleave.Dataset): cleave.Dataset Gets data in the training layout.
---@field unused? fun(self: any): table<integer, boolean>? The columns that the fitted transform ignores.
---@field describe? fun(self: any): string[] Lines about the fitted state.
---@field methods? table<string, function>
---@field declaration? cleave.Declaration
---@field new? fun(options: table?): cleave.Transform

---@class cleave.Transform
---@field family cleave.TransformFamily
---@field given table
---@field options table
---@field fitted boolean
---@field schema cleave.Schema Of its input.
---@field state any
local Transform = {}

local transform = {
  methods = Transform,
  ---@type table<string, cleave.TransformFamily>
  families = {},
}

---@param value any
---@return boolean
function transform.is_transform(value)
  local meta = getmetatable(value)
  return type(meta) == "table" and meta.__name == "cleave.Transform"
end

---@param self any
local function check(self)
  errors.check_self(transform.is_transform(self), "transform", self)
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
function Transform:fit(x, y)
  check(self)
  local data = native.typename(x) == "cleave.Dataset" and x or dataset.view(x, y)
  if #data == 0 then
    errors.raise("cleave.%s cannot be fitted: the data has no rows", self.family.name)
  end
  self.fitted, self.state, self.schema = false, nil, tables.merge(data.schema)
  self.state = self.family.fit(self, data)
  self.schema.unused = self.family.unused and self.family.unused(self)
  self.fitted = true
  return self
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
function Transform:transform(x)
  check(self)
  if not self.fitted then
    errors.raise("this %s is not fitted; call transform:fit(data) first", self.family.name)
  end
  local data, single = schema.align(self.schema, x, self.family --[[@as table]])
  return transform.shaped(self.family.transform(self, data), x, single)
end

api.declare {
  name = "transform:with",
  signature = "(options) -> transform",
  summary = "Gives an unfitted copy with those options changed.",
  example = "print(cleave.minmax():with { low = 0 })",
}

---@param options? table
---@return cleave.Transform
function Transform:with(options)
  check(self)
  if type(options) ~= "table" then
    self.family.declaration:resolve(options)
  end
  return self.family.new(tables.merge(self.given, options))
end

---@param path string
function Transform:save(path)
  require("cleave.storage").save(self, path)
end

---@return string
function Transform:dump()
  return require("cleave.storage").dump(self)
end

function Transform:close()
  check(self)
  self.fitted, self.state = false, nil
end

---@return string
function Transform:summary()
  check(self)
  local heading = require("cleave.model.summary").call(self.family.declaration, self.options)
  if not self.fitted then
    return heading .. "\n  not fitted"
  end
  local lines = self.family.describe and self.family.describe(self) or {}
  return table.concat({ heading, "features: " .. self.schema.count, table.unpack(lines) }, "\n  ")
end

--- Makes a family's constructor, and declares it for help and for loading saved models.
---@param family cleave.TransformFamily
---@return fun(options: table?): cleave.Transform
function transform.family(family)
  family.declaration = api.declare {
    name = "cleave." .. family.name,
    signature = "{ options } -> transform",
    summary = family.summary,
    options = family.options,
    example = family.example,
  }
  local meta = { __name = "cleave.Transform", __tostring = Transform.summary, __close = Transform.close }
  meta.__index = setmetatable(tables.merge(family.methods), { __index = Transform })
  function family.new(given)
    local options = tables.copy(family.declaration:resolve(given))
    if family.check then
      family.check(options)
    end
    given = tables.copy(tables.merge(given))
    return setmetatable({ family = family, given = given, options = options, fitted = false }, meta)
  end
  transform.families[family.name] = family
  return family.new
end

return transform
