--- The built-in kernels, made from their one list in src/simd/kernel_functions.h. Models compute
--- them in C; the registry holds these Lua forms, and the exporters use the formulas.
local FUNCTIONS = require "cleave.model.formula_functions"
local native = require "cleave.native"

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

---@param entry { formula: string, distance: boolean }
---@return cleave.KernelDescriptor
local function describe(entry)
  local parameters, measure = {}, entry.distance and squared_distance or dot
  for _, name in ipairs { "degree", "gamma", "coef0" } do
    parameters[#parameters + 1] = entry.formula:find(name, 1, true) and name or nil
  end
  local source = "local x, degree, gamma, coef0 = ...; return " .. entry.formula
  local formula = assert(load(source, "=kernel", "t", FUNCTIONS))
  return {
    measure = entry.distance and "distances" or "dots",
    formula = entry.formula,
    parameters = parameters,
    value = function(a, b, options)
      options = options or {}
      return formula(measure(a, b), options.degree, options.gamma, options.coef0)
    end,
  }
end

---@type table<string, cleave.KernelDescriptor>
local kernels = {}
for name, entry in pairs(native.kernel.functions) do
  kernels[name] = describe(entry)
end
return kernels
