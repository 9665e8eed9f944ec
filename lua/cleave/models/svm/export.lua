--- A kernel SVM as export stages.
local gram = require "cleave.models.gram"
local native = require "cleave.native"
local precomputed = require "cleave.models.svm.precomputed"
local tables = require "cleave.tables"

--- The value for each pair of classes, and from those the votes or the probabilities.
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
  if state.prob_a then
    local order = #self.eligible == classes and self.eligible or tables.range(classes)
    stages:add("couple", { a = state.prob_a, b = state.prob_b, order = order }, classes)
    stages[#stages].work = classes * classes
  else
    stages:add("votes", {}, classes)
  end
end

---@param self cleave.SVM
---@param stages cleave.ExportStages
return function(self, stages)
  local state = self.family.snapshot(self)
  if self.options.kernel == "precomputed" then
    local parent = tables.map(state.rows, function()
      return 0
    end)
    local columns = tables.map(state.rows, function(example)
      return precomputed.column(self, example)
    end)
    stages:add("products", { parent = parent, factor = columns }, #parent)
  else
    gram.export(stages, self.options, state.vectors)
  end
  if not self.classes then
    stages:affine(state.coefficients, { -state.rho[1] })
  elseif #self.classes == 2 and not state.prob_a then
    stages:affine(state.coefficients * -1, state.rho)
  else
    add_pairs(self, stages, state)
  end
end
