--- Reads a table's columns, settling for each whether it holds numbers, and how written, or text.
local dialect = require "cleave.data.formats.table.dialect"
local errors = require "cleave.errors"
local missing = require "cleave.data.formats.table.missing"
local tables = require "cleave.tables"

---@class cleave.TableColumn: cleave.ColumnReading
---@field title string As messages name it.
---@field key string As an option would name it.
---@field exact? boolean Whether the user asked for it as text.
---@field known? string[]|false The categories that a fitted model has for it; false if it has numbers.
---@field found cleave.ColumnFindings

---@class cleave.TypeSettings
---@field options cleave.LoadOptions
---@field decimal? string Nil while nothing has told.

local types = {}

--- Below this share, texts among numbers are slips.
local STRAY_SHARE = 0.05

---@param rows cleave.Table
---@param plan cleave.TableColumn[]
---@param marks string[]
local function read(rows, plan, marks)
  for k, found in ipairs(#plan > 0 and rows:read(plan, marks) or {}) do
    plan[k].found = found
  end
end

---@param plan cleave.TableColumn[]
---@param wanted fun(column: cleave.TableColumn): any
---@return cleave.TableColumn[]
local function those(plan, wanted)
  local chosen = {}
  for _, column in ipairs(plan) do
    chosen[#chosen + 1] = wanted(column) and column or nil
  end
  return chosen
end

---@param plan cleave.TableColumn[]
---@param comma boolean
---@return cleave.TableColumn[]
local function grouped(plan, comma)
  return tables.map(plan, function(column)
    return tables.merge(column, { grouped = true, comma = comma })
  end)
end

--- Chooses a decimal mark by the columns that only one of the two explains.
---@param rows cleave.Table
---@param plan cleave.TableColumn[]
---@param marks string[]
---@return string
local function settle_decimal(rows, plan, marks)
  local points, commas = rows:read(grouped(plan, false), marks), rows:read(grouped(plan, true), marks)
  local lead, doubtful = 0, nil
  for k, column in ipairs(plan) do
    lead = lead + commas[k].numbers - points[k].numbers
    doubtful = doubtful or (points[k].texts == 0 and column.found.first_text:find "," and column)
  end
  if lead == 0 and doubtful then
    local cell, line = doubtful.found.first_text, doubtful.found.line
    errors.raise(
      '%s, line %d: %s in column %s may have a decimal comma or a thousands separator; set decimal = "," or "."',
      rows.name,
      line,
      errors.show(cell),
      doubtful.title
    )
  end
  return lead > 0 and "," or "."
end

--- Reads plain numbers at full speed, then tries again where a column has numbers of another form.
---@param rows cleave.Table
---@param plan cleave.TableColumn[]
---@param settings cleave.TypeSettings
local function read_numbers(rows, plan, settings)
  local marks = missing.among_numbers(settings.options)
  for _, column in ipairs(plan) do
    column.comma = settings.decimal == ","
  end
  read(rows, plan, marks)
  local amounts = those(plan, function(column)
    return column.found.texts > 0 and not column.unit and dialect.unit_of(column.found.first_text)
  end)
  for _, column in ipairs(amounts) do
    column.unit = dialect.unit_of(column.found.first_text)
  end
  local again = those(plan, function(column)
    return column.found.texts > 0 and (column.unit or dialect.is_number(column.found.first_text))
  end)
  if #again > 0 and not settings.decimal then
    settings.decimal = settle_decimal(rows, again, marks)
    again = settings.decimal == "," and plan or again
  end
  for _, column in ipairs(again) do
    column.grouped, column.comma = true, settings.decimal == ","
  end
  read(rows, again, marks)
  for _, column in ipairs(amounts) do
    if column.found.texts == 0 then
      errors.notice(
        "%s: read column %s as numbers, without its %s sign",
        rows.name,
        column.title,
        column.unit
      )
    end
  end
end

---@param found cleave.ColumnFindings
---@param cell string
---@return boolean
local function is_stray(found, cell)
  local lone = found.texts == 1 and found.numbers >= (cell:find "^[-+.]?%d" and 1 or 3)
  return lone or found.texts < STRAY_SHARE * (found.texts + found.numbers)
end

--- For a column with text in it: raises if it should hold numbers, and tells if it nearly does.
---@param rows cleave.Table
---@param column cleave.TableColumn
local function check_texts(rows, column)
  local found, cell, line = column.found, column.found.first_text, column.found.line
  local place = ("%s, line %d: %s in column %s"):format(rows.name, line, errors.show(cell), column.title)
  if column.known == false then
    errors.raise("%s is not a number, as it was in training; mend it, or name it in `missing`", place)
  elseif is_stray(found, cell) then
    errors.raise(
      "%s is not a number, but %d of the column's %d values are; mend it, or set missing = { %s } or categorical = { %s }",
      place,
      found.numbers,
      found.numbers + found.texts,
      errors.show(cell),
      column.key
    )
  elseif found.numbers > 0 then
    errors.notice(
      "%s is not a number (%d of %d values are not), so the column is read as text",
      place,
      found.texts,
      found.texts + found.numbers
    )
  elseif dialect.is_number(cell) then
    errors.notice(
      "%s has the other decimal mark, so the column is read as text; see the option `decimal`",
      place
    )
  end
end

--- Fills the table's matrix. Afterwards a column of text has `found.categories`.
---@param rows cleave.Table
---@param plan cleave.TableColumn[]
---@param settings cleave.TypeSettings
function types.read(rows, plan, settings)
  local numeric = those(plan, function(column)
    return not column.text
  end)
  read_numbers(rows, numeric, settings)
  for _, column in ipairs(numeric) do
    if column.found.texts > 0 then
      check_texts(rows, column)
    end
    -- A column of nothing but marks such as "-" and "none" may be one of categories.
    column.text = column.found.texts > 0 or (column.found.numbers == 0 and column.known == nil)
  end
  local textual = those(plan, function(column)
    return column.text
  end)
  read(rows, textual, missing.among_texts(settings.options))
end

return types
