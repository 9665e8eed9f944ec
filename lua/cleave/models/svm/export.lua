--- A kernel SVM as export stages.
local gram = require "cleave.models.gram"
local native = require "cleave.native"
local precomputed = require "cleave.models.svm.precomputed"
local tables = require "cleave.tables"

--- Past this many, a linear kernel's support vectors are exported rather than its weights.
local MAX_WEIGHTS = 1 << 22

--- The value of each machine, from the kernel's values. Classes have a machine for each pair.
---@param self cleave.SVM
---@param stages cleave.ExportStages
---@param state table
local function add_machines(self, stages, state)
  if not self.classes then
    return stages:affine(state.coefficients, { -state.rho[1] })
  end
  local ends, classes = {}, #self.classes
  for class, count in ipairs(state.counts) do
    ends[class] = (ends[class - 1] or 0) + count
  end
  local coefficients = native.values(state.coefficients)
  stages:add(
    "duels",
    { classes = classes, ends = ends, coefficients = coefficients, rho = state.rho },
    #state.rho
  )
end

--- The votes and any probabilities, from the value for each pair of classes.
---@param self cleave.SVM
---@param stages cleave.ExportStages
---@param state table
local function add_votes(self, stages, state)
  local classes = #self.classes
  stages.outputs.pairwise = stages.current
  if classes == 2 then
    stages:scale { -1 }
  else
    stages:add("votes", {}, classes)
  end
  stages:output "decision"
  if state.prob_a then
    local order = #self.eligible == classes and self.eligible or tables.range(classes)
    stages:from_output "pairwise"
    stages:add("couple", { a = state.prob_a, b = state.prob_b, order = order }, classes).work = classes
      * classes
    stages:output "probability"
  end
end

---@param self cleave.SVM
---@param stages cleave.ExportStages
return function(self, stages)
  local state = self.family.snapshot(self)
  local kernel = self.options.kernel
  if kernel == "precomputed" then
    stages:pick(tables.map(state.rows, function(example)
      return precomputed.column(self, example)
    end))
    add_machines(self, stages, state)
  elseif kernel == "linear" and gram.is_native(kernel) and #state.rho * self.schema.count <= MAX_WEIGHTS then
    -- On features with a large offset, a sum over the support vectors would cancel where w·x does not.
    stages:dots(native.svm.weights(self))
    stages:scale((native.zeros(#state.rho, 1) + 1):column(1), (native.column(state.rho) * -1):column(1))
  else
    gram.export(stages, self.options, state.vectors)
    add_machines(self, stages, state)
  end
  if self.classes then
    add_votes(self, stages, state)
  end
end
