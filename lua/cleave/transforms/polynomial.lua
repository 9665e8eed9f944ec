--- Products of columns, which let a linear model draw curves.
local dataset = require "cleave.data.dataset"
local native = require "cleave.native"
local schema = require "cleave.data.schema"
local transform = require "cleave.transforms"

--- More products than this go by position alone.
local MAX_NAMED = 10000

--- Such as "a", "b", "a^2", "a*b", "b^2".
---@param names string[]
---@param degree integer
---@return string[]
local function product_names(names, degree)
  local products = {}
  local function extend(prefix, first, left)
    if left == 0 then
      products[#products + 1] = prefix:sub(2)
      return
    end
    for j = first, #names do
      for power = left, 1, -1 do
        extend(prefix .. "*" .. names[j] .. (power > 1 and "^" .. power or ""), j + 1, left - power)
      end
    end
  end
  for factors = 1, degree do
    extend("", 1, factors)
  end
  return products
end

--- Each product is an earlier one, its parent, times one more factor.
---@param self cleave.Transform
---@param stages cleave.ExportStages
local function export(self, stages)
  local parent, factor, first, last = {}, {}, 0, 0
  for _ = 1, self.options.degree do
    for term = first, last do
      for j = factor[term] or 1, stages.size do
        parent[#parent + 1], factor[#factor + 1] = term, j
      end
    end
    first, last = last + 1, #parent
  end
  stages:add "finite"
  stages:add("products", { parent = parent, factor = factor }, #parent)
end

return {
  polynomial = transform.family {
    name = "polynomial",
    summary = "Gives every product of 1 to `degree` columns: a, b, a^2, a*b, b^2. It adds no constant column.",
    options = {
      {
        name = "degree",
        type = "integer",
        min = 1,
        max = native.max_degree,
        default = 2,
        help = "The most factors in a product.",
      },
    },
    example = "print(cleave.pipeline { cleave.polynomial(), cleave.perceptron() }:fit(cleave.datasets.xor()))",
    fit = function(self, data)
      schema.check_numeric(data)
      local count = native.polynomial(data.x:take {}, self.options.degree).cols
      return { names = count <= MAX_NAMED and product_names(data.features, self.options.degree) or nil }
    end,
    transform = function(self, data)
      schema.check_numeric(data)
      local x = native.polynomial(data.x, self.options.degree)
      local layout = { count = x.cols, names = self.state.names, categories = {} }
      return dataset.derive(data, { x = x, schema = layout, source = false })
    end,
    export = export,
  },
}
