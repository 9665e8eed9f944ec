--- The built-in kernels. Models run their vectorised twins in C.

--- A kernel is a function of one measure of two rows: their dot product, or their squared distance.
---@class cleave.KernelDescriptor
---@field measure "dots"|"distances" The export stage that gives the measure.
---@field formula string The function of the measure `x`, as `stages:map` takes it.
---@field parameters string[] The options that the formula uses.
---@field value fun(a: number[], b: number[], options: table): number The kernel, as the registry holds it.

---@param a number[]
---@param b number[]
---@return number
local function dot(a, b)
  local sum = 0
  for j = 1, math.min(#a, #b) do
    sum = sum + a[j] * b[j]
  end
  return sum
end

---@param a number[]
---@param b number[]
---@return number
local function squared_distance(a, b)
  local sum = 0
  for j = 1, math.max(#a, #b) do
    sum = sum + ((a[j] or 0) - (b[j] or 0)) ^ 2
  end
  return sum
end

---@type table<string, cleave.KernelDescriptor>
return {
  linear = { measure = "dots", formula = "x", parameters = {}, value = dot },
  poly = {
    measure = "dots",
    formula = "pow(gamma * x + coef0, degree)",
    parameters = { "degree", "gamma", "coef0" },
    value = function(a, b, options)
      return (options.gamma * dot(a, b) + options.coef0) ^ options.degree
    end,
  },
  rbf = {
    measure = "distances",
    formula = "exp(-gamma * x)",
    parameters = { "gamma" },
    value = function(a, b, options)
      return math.exp(-options.gamma * squared_distance(a, b))
    end,
  },
  sigmoid = {
    measure = "dots",
    formula = "tanh(gamma * x + coef0)",
    parameters = { "gamma", "coef0" },
    value = function(a, b, options)
      return 1 - 2 / (math.exp(2 * (options.gamma * dot(a, b) + options.coef0)) + 1)
    end,
  },
}
