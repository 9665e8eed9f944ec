--- A dataset as C reads a whole table: the features in place, and the labels as further columns.
local native = require "cleave.native"
local tables = require "cleave.tables"

---@class cleave.Frame
---@field x cleave.Matrix
---@field y cleave.Matrix With no column if there are no labels.
---@field categories table<integer, string[]> By position among the columns of both.

local frame = {}

---@param data cleave.Dataset
---@param spell fun(value: any): string Gives the text for a category, or for a label that is no plain number.
---@return cleave.Frame
function frame.of(data, spell)
  local categories = {}
  for j, texts in pairs(data.schema.categories or {}) do
    categories[j] = tables.map(texts, spell)
  end
  local y, classes
  if not data.y then
    y = native.zeros(#data, 0)
  elseif type(data.y[1]) == "table" then
    y = native.read_rows(data.y, #data.y[1])
  else
    y, classes = native.code_cells(data.y, #data)
  end
  categories[data.schema.count + 1] = classes and tables.map(classes, spell)
  return { x = data.x, y = y, categories = categories }
end

return frame
