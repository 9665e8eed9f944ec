--- Recognises the columns that identify a row rather than describe it: IDs, dates and free text.
local errors = require "cleave.errors"
local tables = require "cleave.tables"

local hints = {}

local FEWEST_ROWS = 10
local FEWEST_DISTINCT = 20
local INSPECTED = 50
local SMALLEST_SERIAL = 1000

-- stylua: ignore
local TOTALS = tables.positions { "total", "totals", "grand total", "sum", "summe", "gesamt", "合计", "合計", "总计" }

local DATES = {
  "^%d%d%d%d[-/.]%d%d?[-/.]%d%d?%f[%D]",
  "^%d%d?[-/.]%d%d?[-/.]%d%d%d?%d?%f[%D]",
  "^%d%d?[- ]%a%a%a+[- ]%d%d%d?%d?%f[%D]",
  "^%a%a%a+ %d%d?,? %d%d%d%d%f[%D]",
  "^%d%d%d%d年%d%d?月",
}

---@param category string
---@return boolean
local function is_date(category)
  for _, pattern in ipairs(DATES) do
    if category:find(pattern) then
      return true
    end
  end
  return false
end

---@param name string?
---@return boolean
local function is_id_name(name)
  return name ~= nil
    and (
        name:lower():find "%f[%w]id$"
        or name:find "%lI[dD]$"
        or name:find "编号$"
        or name:find "序号$"
      )
      ~= nil
end

---@param categories string[]
---@param values integer How many cells are not missing.
---@return "id"|"date"|"text"|nil
function hints.of_text(categories, values)
  local inspected, dates, phrases = math.min(#categories, INSPECTED), 0, 0
  for code = 1, inspected do
    dates = dates + (is_date(categories[code]) and 1 or 0)
    phrases = phrases + (categories[code]:find " " and 1 or 0)
  end
  if dates > 0.9 * inspected then
    return "date"
  elseif
    (#categories >= FEWEST_DISTINCT and #categories > values / 2)
    or (#categories == values and values >= FEWEST_ROWS)
  then
    return phrases > inspected / 2 and "text" or "id"
  end
end

--- Whether the values are distinct whole numbers; and if so the least, and whether they count the rows.
---@param values number[]
---@return boolean distinct
---@return number? least
---@return boolean? counting
local function inspect(values)
  local seen, least, counting = {}, math.huge, values[1] == 0 or values[1] == 1
  for i, value in ipairs(values) do
    if not math.tointeger(value) or seen[value] then
      return false
    end
    seen[value], least, counting = true, math.min(least, value), counting and value == values[1] + i - 1
  end
  return true, least, counting
end

--- A column of numbers is an ID if its name says so, or if it comes first and holds row numbers
--- or, in a file with no names, long serial numbers.
---@param x cleave.Matrix
---@param column cleave.TableColumn
---@param name string?
---@return "an ID"|"a row number"|nil
function hints.of_numbers(x, column, name)
  local named = is_id_name(name)
  if
    x.rows < FEWEST_ROWS
    or x.cols < 2
    or not (named or column.from == 1)
    or x:get(1, column.to) % 1 ~= 0
  then
    return nil
  end
  local distinct, least, counting = inspect(x:column(column.to))
  local serial = distinct and not name and x.rows >= INSPECTED and least >= SMALLEST_SERIAL
  return counting and "a row number" or (distinct and named or serial) and "an ID" or nil
end

--- The hint for each feature. A spreadsheet's closing sum, which would pass for a row, draws a notice.
---@param reader cleave.TableReader
---@param x cleave.Matrix
---@return table<integer, "id"|"date"|"text">
function hints.kinds(reader, x)
  local kinds, name, names = {}, reader.source.name, reader.dialect.names
  for _, column in ipairs(reader.plan) do
    local texts, uses, values = column.found.categories or {}, column.found.uses or {}, 0
    if column.from == 1 and uses[#uses] == 1 and TOTALS[texts[#texts]:lower()] then
      errors.notice(
        "%s: the row %s is read as data; if it is a sum, delete it",
        name,
        errors.show(texts[#texts])
      )
    end
    for _, count in ipairs(uses) do
      values = values + count
    end
    local feature = not column.role and not column.exact
    local likeness = feature and not column.text and hints.of_numbers(x, column, names and names[column.from])
    if likeness then
      errors.notice(
        "%s: column %s looks like %s; drop = { %s } leaves it out",
        name,
        column.key,
        likeness,
        column.key
      )
    end
    if likeness or (feature and column.from == 1 and reader.dialect.row_names) then
      kinds[column.to] = "id"
    elseif feature and values > 0 then
      kinds[column.to] = hints.of_text(column.categories, values)
    end
  end
  return kinds
end

return hints
