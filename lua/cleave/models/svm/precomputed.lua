--- Precomputed kernels, whose rows hold kernel values instead of features. There are two layouts:
--- a square table, with column j for training row j; and LIBSVM's, in which the first column holds
--- each training row's serial number s, and the values against that row are in column s + 1.
local native = require "cleave.native"
local tables = require "cleave.tables"

local precomputed = {}

--- The training rows' serial numbers, if they are in LIBSVM's layout. Some rows may be absent, as
--- in a fold, but the table is always wider than it is long.
---@param examples cleave.Examples
---@return integer[]?
function precomputed.serials(examples)
  local x = examples.x
  if x.cols <= x.rows or (examples.rows and examples.data.schema.first_index ~= 0) then
    return nil
  end
  local serials = x:column(1)
  for i, value in ipairs(serials) do
    local serial = math.tointeger(value)
    if not serial or serial < 1 or serial >= x.cols then
      return nil
    end
    serials[i] = serial
  end
  return serials
end

--- The number by which LIBSVM knows a training example.
---@param self cleave.SVM
---@param example integer
---@return integer
function precomputed.serial(self, example)
  local numbers = self.serials or self.row_numbers
  return numbers and numbers[example] or example
end

--- The column that holds the values against a training example.
---@param self cleave.SVM
---@param example integer
---@return integer
function precomputed.column(self, example)
  return precomputed.serial(self, example) + (self.serials and 1 or 0)
end

--- The table as C reads it: dense, with a column for each training example, in order.
---@param self cleave.SVM
---@param x cleave.Matrix
---@return cleave.Matrix
function precomputed.table(self, x)
  local numbers = self.serials or self.row_numbers
  if numbers and (self.serials or x.cols >= numbers[#numbers]) then
    local columns = tables.map(tables.range(#numbers), function(example)
      return precomputed.column(self, example)
    end)
    x = native.select_columns(x, columns)
  end
  return x.sparse and x:dense() or x
end

return precomputed
