--- Evaluates a fitted SVM, wherever its kernel values come from.
local gram = require "cleave.models.gram"
local native = require "cleave.native"
local options = require "cleave.models.svm.options"
local precomputed = require "cleave.models.svm.precomputed"
local tables = require "cleave.tables"

local values = {}

--- "pairwise" is each machine's value, which is positive for the first class of its pair.
---@param self cleave.SVM
---@param x cleave.Matrix
---@param output "pairwise"|"decision"|"probability"
---@param precise? boolean Insists on double precision.
---@return cleave.Matrix
function values.of(self, x, output, precise)
  local query = { output = output, precise = precise, class_order = self.eligible }
  if self.options.kernel == "precomputed" then
    x = precomputed.table(self, x)
  elseif options.is_tabulated(self.options) then
    x, query.by_vector = gram.between(self.options, x, self.vectors), true
  elseif self.held_out and self.held_out.x == x and not precise then
    local result
    result, self.held_out.near_zero = native.svm.evaluate(self, x, tables.merge(query, self.held_out.query))
    return result
  end
  return (native.svm.evaluate(self, x, query))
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
