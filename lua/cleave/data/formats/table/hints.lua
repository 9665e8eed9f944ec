--- Recognises the columns that identify a row rather than describe it: IDs, dates and free text.
local hints = {}

local FEWEST_ROWS = 10
local FEWEST_DISTINCT = 20
local INSPECTED = 50
local SMALLEST_SERIAL = 1000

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

return hints
