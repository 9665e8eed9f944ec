--- A slice through the space of features: some vary, and the rest are held at typical values.
local dataset = require "cleave.data.dataset"
local matrix = require "cleave.data.matrix"
local schema = require "cleave.data.schema"
local tables = require "cleave.tables"

local slice = {}

--- Of one block of sample rows, which bounds memory whatever the number of features.
local BLOCK_VALUES = 1 << 20

slice.remark = "Other features held at their medians"

--- The median of a column, or its commonest category.
---@param data cleave.Dataset
---@param column integer
---@return number
local function typical_value(data, column)
  local present, counts, commonest = {}, {}, nil
  for _, value in ipairs(data.x:column(column)) do
    if value == value then
      present[#present + 1], counts[value] = value, (counts[value] or 0) + 1
      commonest = counts[value] > (counts[commonest] or 0) and value or commonest
    end
  end
  table.sort(present)
  return schema.categories(data.schema, column) and commonest or present[(#present + 1) // 2] or 0 / 0
end

--- Gives a function that applies `answer` to rows of the slice, which it gets as a list for each column.
---@param data cleave.Dataset
---@param columns integer[]
---@return fun(answer: (fun(rows: cleave.Dataset): any[]), values: number[][]): any[]
function slice.through(data, columns)
  local typical = matrix.matrix {
    tables.map(tables.range(data.x.cols), function(column)
      return typical_value(data, column)
    end),
  }
  local block_rows = math.max(1, BLOCK_VALUES // typical.cols)
  return function(answer, values)
    local answers = {}
    for before = 0, #values[1] - 1, block_rows do
      local count = math.min(block_rows, #values[1] - before)
      local block <close> = matrix.matrix(count, 1) + typical
      local set = block.set
      for k, column in ipairs(columns) do
        for i = 1, count do
          set(block, i, column, values[k][before + i])
        end
      end
      table.move(answer(dataset.new { x = block, schema = data.schema }), 1, count, before + 1, answers)
    end
    return answers
  end
end

return slice
