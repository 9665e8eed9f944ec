--- A table's dialect: how its file is written, as plain data. `sniff` proposes one, `reader` obeys
--- it, and a dataset's schema carries it into the models that are fitted on it.

---@class cleave.Dialect
---@field separator? string " " is any run of blanks. Nil in a schema whose file was not text.
---@field quote boolean Whether quotes enclose cells.
---@field encoding? string
---@field header boolean
---@field skip integer Lines above the first row of data, the header among them.
---@field width integer Cells in a row.
---@field names? string[] Of the file's columns. "" for those with no name, until rows have been read.
---@field row_names? boolean Whether the first column names the rows, as R writes them.
---@field decimal? string Nil while no cell has told.
---@field missing? string[] The given marks of a missing value, in lower case.
---@field types? string[] For each column "number", "text", "exact" (text as written), "unread", or an amount's sign.
---@field labels? string[] The numbered classes that are not spelt plainly, such as "01".

local native = require "cleave.native"
local tables = require "cleave.tables"

local dialect = {}

dialect.UNITS = { "%", "$", "€", "£", "¥" }

local MISSING = { "na", "n/a", "nan", "null", "?", "#n/a", "<na>", "\\n" }

--- These can be real categories, but never numbers.
-- stylua: ignore
local MISSING_NUMBERS = {
  "-", "--", "\u{2013}", "\u{2014}", ".", "..", "none", "nil", "missing", "unknown", "n.a.", "-nan",
  "#div/0!", "#value!", "#num!", "#null!",
}

-- stylua: ignore
local FIELD_TYPES = {
  separator = "string", quote = "boolean", encoding = "string", header = "boolean", skip = "number",
  width = "number", names = "table", row_names = "boolean", decimal = "string", missing = "table",
  types = "table", labels = "table",
}

--- For a dialect that comes from a model file.
---@param value any
---@return boolean
function dialect.is_valid(value)
  for field, item in pairs(type(value) == "table" and value or { value }) do
    if type(item) ~= FIELD_TYPES[field] then
      return false
    end
    for _, text in pairs(type(item) == "table" and item or {}) do
      if type(text) ~= "string" then
        return false
      end
    end
  end
  return value ~= nil and (value.separator or ","):find '^[^%w"\r\n\0\128-\255]$' ~= nil
end

--- The marks that, like an empty cell, mean a missing value in a column of this type.
---@param layout cleave.Dialect
---@param column_type "number"|"text"
---@return string[]
function dialect.missing(layout, column_type)
  if column_type == "text" then
    return layout.missing or MISSING
  end
  return tables.append(tables.append(tables.merge(layout.missing), MISSING), MISSING_NUMBERS)
end

--- With either decimal mark.
---@param cell string
---@return boolean
function dialect.is_number(cell)
  return (native.parse_number(cell, ".") or native.parse_number(cell, ",")) ~= nil
end

--- The sign that an amount such as "$5" or "5 %" carries.
---@param cell string
---@return string?
function dialect.unit_of(cell)
  for _, unit in ipairs(dialect.UNITS) do
    local first, last = cell:find(unit, 1, true)
    local bare = first and (cell:sub(1, first - 1) .. cell:sub(last + 1)):gsub("\u{A0}", " ")
    local digits = bare and bare:match "^[ (]*(.-)[ )]*$"
    if digits and (digits == "-" or dialect.is_number(digits)) then
      return unit
    end
  end
  return nil
end

---@param record cleave.Record
---@return boolean
function dialect.is_comment(record)
  return (record[1]:find "^#+%s" or record[1]:find(#record == 1 and "^#" or "^##") or record[1]:find "^```")
    ~= nil
end

return dialect
