--- Evaluates a fitted SVM, wherever its kernel values come from.
local gram = require "cleave.models.gram"
local native = require "cleave.native"
local options = require "cleave.models.svm.options"
local tables = require "cleave.tables"

local values = {}

--- A precomputed kernel as the solver reads it: dense, with no columns for rows that were skipped.
---@param x cleave.Matrix
---@param labelled? integer[]
---@return cleave.Matrix
function values.precomputed(x, labelled)
  x = labelled and x.cols >= labelled[#labelled] and native.select_columns(x, labelled) or x
  return x.sparse and x:dense() or x
end

--- "pairwise" is each machine's value, which is positive for the first class of its pair.
---@param self cleave.SVM
---@param x cleave.Matrix
---@param output "pairwise"|"decision"|"probability"
---@param precise? boolean Insists on double precision.
---@return cleave.Matrix
function values.of(self, x, output, precise)
  local query = { output = output, precise = precise, class_order = self.eligible }
  if self.options.kernel == "precomputed" then
    x = values.precomputed(x, self.row_numbers)
  elseif options.is_tabulated(self.options) then
    x, query.by_vector = gram.between(self.options, x, self.vectors), true
  elseif self.shortcut and self.shortcut.x == x and not precise then
    query = tables.merge(query, self.shortcut.query)
  end
  return native.svm.evaluate(self, x, query)
end

--- A column for each machine, positive for the later class of its pair as `decision` is for two.
---@param self cleave.SVM
---@param x cleave.Matrix
---@return cleave.Matrix
function values.signed(self, x)
  local pairwise = values.of(self, x, "pairwise")
  return self.classes and 0 - pairwise or pairwise
end

return values
