--- The options of the kernel SVMs, and their translation for the solver.
local api = require "cleave.api"
local errors = require "cleave.errors"
local gram = require "cleave.models.gram"
local model = require "cleave.model"
local native = require "cleave.native"
local tables = require "cleave.tables"

local options = {}

local MEGABYTE = 1 << 20
local DEFAULT_CACHE_MB = 2000
local DEFAULT_LANDMARKS = 3000

---@param own cleave.Option[]
---@return cleave.Option[]
local function with_common(own)
  local list = { gram.kernel_option("rbf", "precomputed") }
  tables.append(list, own)
  tables.append(list, gram.options)
  list[#list + 1] = {
    name = "tolerance",
    type = "number",
    above = 0,
    default = 1e-3,
    help = "Stop when no pair of rows violates the KKT conditions by more.",
  }
  list[#list + 1] = {
    name = "cache_mb",
    type = "number",
    min = 0,
    help = "Megabytes for kernel rows: by default 2000, or a quarter of the memory if that is less.",
  }
  list[#list + 1] = api.seed
  return list
end

---@param help string
---@param default? number
---@return cleave.Option
local function nu(help, default)
  return { name = "nu", type = "number", above = 0, max = 1, default = default, help = help }
end

---@type cleave.Option
local approximate = {
  name = "approximate",
  type = "boolean|integer",
  min = 2,
  default = false,
  help = ("Fit in time linear in the rows. A number limits the vectors that a machine may use; true means %d."):format(
    DEFAULT_LANDMARKS
  ),
}

options.svm = with_common {
  {
    name = "C",
    type = "number",
    above = 0,
    infinite = true,
    default = 1,
    rival = "nu",
    help = "The cost of a margin violation; math.huge gives a hard margin.",
  },
  nu "Instead of C: at most this share of rows violates the margin, and at least this share supports it.",
  { name = "probability", type = "boolean", default = false, help = "Also learn calibrated probabilities." },
  approximate,
  model.class_weight,
}

options.svr = with_common {
  { name = "C", type = "number", above = 0, default = 1, help = "The cost of an error beyond the tube." },
  {
    name = "epsilon",
    type = "number",
    min = 0,
    default = 0.1,
    rival = "nu",
    help = "The half-width of the tube.",
  },
  nu "Instead of epsilon: at most this share of rows lies outside the tube.",
  approximate,
}

options.oneclass = with_common { nu("At most this share of the training rows is called an outlier.", 0.5) }

--- What an approximate fit would need that the options do not give, if anything.
---@param resolved table
---@return string?
local function lack_for_approximation(resolved)
  if resolved.nu or resolved.C == math.huge then
    return "a finite C, and no nu"
  elseif options.is_tabulated(resolved) then
    return "a built-in kernel, as any other takes a table of all pairs of rows"
  elseif not native.kernel.is_convex(tables.merge(resolved, { gamma = 1 })) then
    return 'a positive definite kernel, which "sigmoid", and "poly" with a negative coef0, are not'
  end
end

--- The `check` hook of a family in which `nu` stands in for another option.
---@param name string
---@param replaced string
---@return fun(resolved: table, given: table)
function options.checker(name, replaced)
  return function(resolved, given)
    if given.nu and given[replaced] then
      errors.raise("cleave.%s: give %s or nu, not both", name, replaced)
    elseif given.nu then
      resolved[replaced] = nil
    end
    local lack = resolved.approximate and lack_for_approximation(resolved)
    if lack then
      errors.raise("cleave.%s: approximate needs %s", name, lack)
    end
  end
end

--- Whether the solver sees the kernel as a table of values.
---@param resolved table
---@return boolean
function options.is_tabulated(resolved)
  return not gram.is_native(resolved.kernel)
end

local TYPES = {
  svm = { "c_svc", "nu_svc" },
  svr = { "epsilon_svr", "nu_svr" },
  oneclass = { "one_class", "one_class" },
}

--- The options as C reads them.
---@param self cleave.Model
---@param cache_mb? number Overrides the model's.
---@return table
function options.for_solver(self, cache_mb)
  local resolved, memory = self.options, native.memory_limit()
  cache_mb = cache_mb or resolved.cache_mb or math.min(DEFAULT_CACHE_MB, memory / 4 / MEGABYTE)
  return tables.merge(resolved, {
    type = TYPES[self.family.name][resolved.nu and 2 or 1],
    kernel = options.is_tabulated(resolved) and "precomputed" or nil,
    gamma = type(resolved.gamma) == "string" and 1 or nil, -- not resolved yet, or never used
    landmarks = resolved.approximate == true and DEFAULT_LANDMARKS or resolved.approximate,
    cache_bytes = math.floor(math.min(cache_mb * MEGABYTE, memory)),
  })
end

return options
