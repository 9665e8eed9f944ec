--- The marks of a missing value, in lower case. An empty cell is always missing.
local columns = require "cleave.data.formats.columns"
local tables = require "cleave.tables"
local text = require "cleave.text"

local missing = {}

local USUAL = { "na", "n/a", "nan", "null", "?", "#n/a", "<na>", "\\n" }

--- These can be real categories, but never numbers.
local ONLY_AMONG_NUMBERS = {
  "-",
  "--",
  "\u{2013}",
  "\u{2014}",
  ".",
  "..",
  "none",
  "nil",
  "missing",
  "unknown",
  "n.a.",
  "-nan",
  "#div/0!",
  "#value!",
  "#num!",
  "#null!",
}

---@param options cleave.LoadOptions
---@return string[]
local function given(options)
  return tables.map(columns.listed(options.missing), function(mark)
    return type(mark) == "number" and text.number(mark) or mark:lower()
  end)
end

---@param options cleave.LoadOptions
---@return string[]
function missing.among_texts(options)
  return options.missing and given(options) or options.categorical == true and {} or USUAL
end

---@param options cleave.LoadOptions
---@return string[]
function missing.among_numbers(options)
  local marks = given(options)
  tables.append(marks, USUAL)
  return tables.append(marks, ONLY_AMONG_NUMBERS)
end

return missing
