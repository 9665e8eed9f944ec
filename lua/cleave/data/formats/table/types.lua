--- Reads a table's columns, settling for each whether it holds numbers, and how written, or text.
local columns = require "cleave.data.formats.columns"
local dialect = require "cleave.data.formats.table.dialect"
local errors = require "cleave.errors"
local tables = require "cleave.tables"

---@class cleave.TableColumn: cleave.ColumnReading
---@field title string As messages name it.
---@field key string As an option would name it.
---@field exact? boolean Whether the user asked for it as text.
---@field role? "target"|"weights"|"groups" Nil for a feature.
---@field numeric? string Set if it must hold numbers, to the reason.
---@field known? string[] The categories that a fitted model or the first chunk has for it.
---@field categories? string[] Those of the last chunk.
---@field found cleave.ColumnFindings

local types = {}

--- Below this share, texts among numbers are slips, and numbers among texts are no news.
local STRAY_SHARE = 0.05

local SETTLED = "as in the rows before"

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
---@param layout cleave.Dialect
local function read_numbers(rows, plan, layout)
  local marks = dialect.missing(layout, "number")
  for _, column in ipairs(plan) do
    column.comma = layout.decimal == ","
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
  if #again > 0 and not layout.decimal then
    layout.decimal = settle_decimal(rows, again, marks)
    again = layout.decimal == "," and plan or again
  end
  for _, column in ipairs(again) do
    column.grouped, column.comma = true, layout.decimal == ","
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
  if column.numeric then
    local remedy = column.numeric == SETTLED and (", or set categorical = { %s }"):format(column.key) or ""
    errors.raise("%s is not a number, %s; mend it, or name it in `missing`%s", place, column.numeric, remedy)
  elseif is_stray(found, cell) then
    errors.raise(
      "%s is not a number, but %d of the column's %d values are; mend it, or set missing = { %s } or categorical = { %s }",
      place,
      found.numbers,
      found.numbers + found.texts,
      errors.show(cell),
      column.key
    )
  elseif found.numbers >= STRAY_SHARE * (found.texts + found.numbers) then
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
---@param layout cleave.Dialect
function types.read(rows, plan, layout)
  local numeric = those(plan, function(column)
    return not column.text
  end)
  read_numbers(rows, numeric, layout)
  for _, column in ipairs(numeric) do
    if column.found.texts > 0 then
      check_texts(rows, column)
    end
    -- A column of nothing but marks such as "-" and "none" may be one of categories.
    column.text = column.found.texts > 0 or (column.found.numbers == 0 and not column.numeric)
  end
  local textual = those(plan, function(column)
    return column.text
  end)
  read(rows, textual, dialect.missing(layout, "text"))
end

--- The types that the model's file had, by the name of each column or else by its feature.
---@param like cleave.Schema
---@return table<string|integer, string>
local function remembered_types(like)
  local layout, remembered = like.dialect or {}, {}
  for position, column_type in ipairs(layout.types or {}) do
    remembered[layout.names and layout.names[position] or position] = column_type
  end
  for feature, position in ipairs(not layout.names and layout.types and (like.origin or {}).features or {}) do
    remembered[feature] = layout.types[position]
  end
  return remembered
end

--- The columns to read: the features in order, then those with another role.
---@param reader cleave.TableReader
---@return cleave.TableColumn[]
function types.plan(reader)
  local choice, categorical, plan = reader.choice, reader.options.categorical, {}
  local listed = type(categorical) ~= "boolean" and categorical or nil
  local exact = tables.positions(columns.locate(reader.source, choice, "categorical", listed))
  local like, remembered = choice.like, remembered_types(reader.options.like or {})
  local function add(from, to, role)
    local key = choice.names and errors.show(choice.names[from]) or tostring(from)
    local column = { from = from, to = to, role = role, key = key }
    column.title = choice.names and ("%d (%s)"):format(from, key) or key
    if role == "weights" then
      column.numeric = "as a weight must be"
    elseif like and not role and not (like.unused or {})[to] then
      local was = remembered[like.names and like.names[to] or to]
      column.known = (like.categories or {})[to]
      column.exact = categorical == true or exact[from] or (column.known and was == "exact")
      column.numeric = not column.known and "as it was in training" or nil
      column.unit = tables.positions(dialect.UNITS)[was] and was
    else
      column.exact = categorical == true or exact[from] or like ~= nil
    end
    column.text = column.exact or column.known ~= nil
    plan[#plan + 1] = column
  end
  for to, from in ipairs(choice.features) do
    add(from, to)
  end
  for side, role in ipairs(columns.ROLES) do
    if choice[role] then
      add(choice[role], 1 - side, role)
    end
  end
  return plan
end

--- Holds later chunks to the types that the first has shown, and writes them in the dialect.
---@param reader cleave.TableReader
function types.settle(reader)
  local settled = {}
  for position = 1, reader.dialect.width do
    settled[position] = "unread"
  end
  for _, column in ipairs(reader.plan) do
    column.known = column.categories and column.categories[1] and column.categories
    column.text = column.exact or column.known ~= nil
    column.numeric = column.numeric or not column.text and SETTLED or nil
    settled[column.from] = column.exact and "exact" or column.text and "text" or column.unit or "number"
  end
  reader.dialect.types = settled
end

return types
