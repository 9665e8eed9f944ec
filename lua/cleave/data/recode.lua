--- Restates one column's values in a trained model's terms. Categories match by their text, even
--- where one of the two files held nothing but numbers in that column.
local errors = require "cleave.errors"
local lists = require "cleave.data.categories"
local rows = require "cleave.data.rows"
local schema = require "cleave.data.schema"
local tables = require "cleave.tables"

local recode = {}

local UNKNOWN = 0
local TRUTH = { ["false"] = 0, ["true"] = 1 }

--- The number that a cell stands for, if any.
---@param value string|number
---@return number?
local function as_number(value)
  if type(value) == "number" then
    return value
  end
  return TRUTH[value:lower()] or (not value:find "[,xX]" and tonumber(value) or nil)
end

--- What "Red" and "red", or "1.50" and 1.5, have in common.
---@param value string|number
---@return string|number
local function loose_key(value)
  return as_number(value) or require("cleave.text").fold(value --[[@as string]])
end

--- Finds a cell's code: by its exact text, else by its loose key if just one category has that.
---@param categories string[]
---@return fun(value: string|number): integer
local function category_finder(categories)
  local exact, loose = tables.positions(categories), {}
  return function(value)
    local code = exact[rows.text(value)]
    if not code and next(loose) == nil then
      for position, category in ipairs(categories) do
        local key = loose_key(category)
        loose[key] = loose[key] and UNKNOWN or position
      end
    end
    return code or loose[loose_key(value)] or UNKNOWN
  end
end

---@param column string
---@return fun(value: string|number): number?
local function number_finder(column)
  return function(value)
    return as_number(value)
      or errors.raise("column %s held numbers in training, but here it has %s", column, errors.show(value))
  end
end

--- Changes a list of numbers, or of codes for `texts`, into column j of the layout.
---@param values number[]
---@param texts string[]?
---@param layout cleave.Schema
---@param j integer
---@return number[] values
function recode.column(values, texts, layout, j)
  local categories, column = schema.categories(layout, j), schema.show(layout, j)
  local find = categories and category_finder(categories) or number_finder(column)
  local found, unknown = {}, {}
  if texts then
    found[UNKNOWN] = categories and UNKNOWN or 0 / 0
  end
  for i, value in ipairs(values) do
    if value == value and not found[value] then
      local cell = texts and texts[value] or value
      found[value] = find(cell)
      unknown[#unknown + 1] = categories and found[value] == UNKNOWN and rows.text(cell) or nil
    end
    values[i] = found[value] or value
  end
  -- The user has nothing to mend in a table's own held-out rows, nor in categories left out as rare.
  local expected = layout.capped and layout.capped[j] or categories and lists.same_origin(categories, texts)
  if #unknown > 0 and not expected then
    errors.notice(
      "column %s has %s, which training never saw; taken as none of the known categories",
      column,
      errors.show_list(unknown)
    )
  end
  return values
end

--- The same for a column of categories, but a text that the layout lacks gets the next free code.
---@param values number[]
---@param texts string[]?
---@param layout cleave.Schema
---@param j integer
---@return number[] values
---@return string[]? categories The longer list, if any text was new.
function recode.extending(values, texts, layout, j)
  local known = schema.categories(layout, j) or {}
  local exact, by_number = tables.positions(texts and known or {}), not texts and category_finder(known)
  local found, added = { [UNKNOWN] = texts and UNKNOWN }, {}
  for i, value in ipairs(values) do
    if value == value and not found[value] then
      found[value] = texts and exact[texts[value]] or by_number and by_number(value) or UNKNOWN
      if found[value] == UNKNOWN then
        added[#added + 1] = texts and texts[value] or rows.text(value)
        found[value] = #known + #added
      end
    end
    values[i] = found[value] or value
  end
  return values, #added > 0 and lists.extended(known, added, texts) or nil
end

return recode
