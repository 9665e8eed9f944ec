--- A kernel SVM as export stages.
local gram = require "cleave.models.gram"
local native = require "cleave.native"
local precomputed = require "cleave.models.svm.precomputed"
local tables = require "cleave.tables"

--- The value for each pair of classes, and from those the votes and any probabilities.
---@param self cleave.SVM
---@param stages cleave.ExportStages
---@param state table
local function add_pairs(self, stages, state)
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
  if self.options.kernel == "precomputed" then
    stages:pick(tables.map(state.rows, function(example)
      return precomputed.column(self, example)
    end))
  else
    gram.export(stages, self.options, state.vectors)
  end
  if self.classes then
    add_pairs(self, stages, state)
  else
    stages:affine(state.coefficients, { -state.rho[1] })
  end
end
