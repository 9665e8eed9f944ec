--- Kernel options and tables of kernel values, for every model that takes a kernel.
local api = require "cleave.api"
local errors = require "cleave.errors"
local kernels = require "cleave.models.kernels"
local matrix = require "cleave.data.matrix"
local native = require "cleave.native"
local registry = require "cleave.registry"
local tables = require "cleave.tables"

local gram = {}

---@type cleave.Option[]
gram.options = {
  {
    name = "gamma",
    type = "number",
    above = 0,
    choices = { "scale", "auto" },
    default = "scale",
    help = 'The kernel\'s scale: "scale" is 1 / (features * variance), and "auto" is 1 / features.',
  },
  {
    name = "degree",
    type = "integer",
    min = 0,
    max = native.kernel.max_degree,
    default = 3,
    help = "The power of the poly kernel.",
  },
  { name = "coef0", type = "number", default = 0, help = "The constant in the poly and sigmoid kernels." },
}

---@param default? string
---@param extra? string One more choice.
---@return cleave.Option
function gram.kernel_option(default, extra)
  return {
    name = "kernel",
    type = "function",
    registry = "kernel",
    choices = function()
      local names = registry.names "kernel"
      names[#names + 1] = extra
      return names
    end,
    default = default,
    help = "A kernel's name, or a Lua function of two rows.",
  }
end

--- Whether C computes the kernel. A user's own may have replaced a built-in one.
---@param kernel any
---@return boolean
function gram.is_native(kernel)
  return registry.is_built_in("kernel", kernel)
end

--- Makes `options.gamma` a number. As in LIBSVM, "auto" does not count trailing columns of zeros.
---@param options table
---@param x cleave.Matrix
function gram.resolve(options, x)
  if type(options.gamma) == "string" then
    local gamma = 1
      / (
        options.gamma == "scale" and x.cols * native.kernel.cell_variance(x)
        or native.kernel.last_used_column(x)
      )
    options.gamma = gamma > 0 and gamma < math.huge and gamma or 1.0
  end
end

---@param x cleave.Matrix
---@param width integer
---@return number[][]
local function padded_rows(x, width)
  local rows = x:totable()
  for _, row in ipairs(rows) do
    for j = #row + 1, width do
      row[j] = 0.0
    end
  end
  return rows
end

--- Every row of `a` against every row of `b`, in double precision.
---@param options table
---@param a cleave.Matrix
---@param b cleave.Matrix
---@return cleave.Matrix
function gram.between(options, a, b)
  local kernel = options.kernel
  if gram.is_native(kernel) then
    return native.kernel.table(options, a, b)
  end
  kernel = type(kernel) == "function" and kernel or registry.get("kernel", kernel)
  local result, width, settings =
    matrix.matrix(a.rows, b.rows), math.max(a.cols, b.cols), tables.merge(options)
  local symmetric, set = rawequal(a, b), result.set
  local left = padded_rows(a, width)
  local right = symmetric and left or padded_rows(b, width)
  for i, row in ipairs(left) do
    for j = 1, symmetric and i or #right do
      local value = kernel(row, right[j], settings)
      if not api.is_finite(value) then
        errors.raise(
          "the kernel gave %s for rows %d and %d; it must give a finite number",
          errors.show(value),
          i,
          j
        )
      end
      set(result, i, j, value)
      if symmetric then
        set(result, j, i, value)
      end
    end
  end
  return result
end

--- Adds the export stages that give the kernel's value for each vector.
---@param stages cleave.ExportStages
---@param options table
---@param vectors cleave.Matrix
function gram.export(stages, options, vectors)
  local kernel = options.kernel
  if not gram.is_native(kernel) then
    local name = type(kernel) == "string" and errors.show(kernel) or "given as a function"
    errors.raise("cannot export the kernel %s, which is your own code; use model:save", name)
  end
  local descriptor, parameters = kernels[kernel], {}
  for _, name in ipairs(descriptor.parameters) do
    parameters[name] = options[name]
  end
  stages[descriptor.measure](stages, vectors)
  stages:map(descriptor.formula, parameters)
end

return gram
