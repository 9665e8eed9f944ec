--- A table's labels. Numbered classes keep their spelling, and those that differ in the file are not
--- joined in silence.
local columns = require "cleave.data.formats.columns"
local dataset = require "cleave.data.dataset"
local errors = require "cleave.errors"
local text = require "cleave.text"

local labels = {}

--- Below this, a double tells all whole numbers apart.
local EXACT_INTEGERS = 2 ^ 53

--- A target with more distinct numbers than this is surely a quantity.
local MOST_CLASSES = 200

--- A target that nobody chose is most likely the wrong column if it is mostly blank.
---@param name string
---@param column cleave.TableColumn
---@param y any[]
---@param chosen boolean
local function notice_blanks(name, column, y, chosen)
  local blanks = 0
  for i = 1, #y do
    blanks = blanks + (y[i] ~= y[i] and 1 or 0)
  end
  if blanks > 0 and (blanks == #y or not chosen and 2 * blanks > #y) then
    local format = "%s: the target, column %s, is blank in %d of %d rows; see the option `target`"
    errors.notice(format, name, column.title, blanks, #y)
  end
end

--- The labels read again, as the file spells them.
---@param rows cleave.Table
---@param column cleave.TableColumn
---@return any[]
local function read_as_text(rows, column)
  local texts = rows:read({ { from = column.from, to = 0, text = true } }, {})[1].categories
  return columns.labels(rows:side(0), texts)
end

--- Fractions are taken for a quantity, but 1.1 beside 1.10 suggests that they number sections or versions.
---@param rows cleave.Table
---@param column cleave.TableColumn
---@param y any[]
local function question_quantity(rows, column, y)
  local seen, distinct = {}, 0
  for _, label in ipairs(y) do
    if label == label and not seen[label] then
      seen[label], distinct = true, distinct + 1
      if distinct > MOST_CLASSES then
        return
      end
    end
  end
  local first = {}
  for i, spelt in ipairs(read_as_text(rows, column)) do
    local label = y[i]
    if label == label and first[label] and first[label] ~= spelt then
      local format = "%s: the labels %s and %s are read as one number; if they are classes, set task = %s"
      return errors.notice(
        format,
        rows.name,
        errors.show(first[label]),
        errors.show(spelt),
        '"classification"'
      )
    elseif label == label and (label % 1 ~= 0 or math.abs(label) >= EXACT_INTEGERS) then
      first[label] = spelt
    end
  end
end

--- Reads the numbered classes again, as text. Gives them so if two, such as 1.1 and 1.10, are one number.
---@param rows cleave.Table
---@param column cleave.TableColumn
---@param y any[]
---@param dialect cleave.Dialect
---@return any[]
local function keep_spelling(rows, column, y, dialect)
  local spelt, first, clash, apart = read_as_text(rows, column), {}, nil, false
  dialect.labels = {}
  for i, label in ipairs(y) do
    if label ~= label then
      spelt[i] = label
    elseif not first[label] then
      first[label] = spelt[i]
      dialect.labels[#dialect.labels + 1] = spelt[i] ~= text.label(label) and not column.unit and spelt[i]
        or nil
    elseif first[label] ~= spelt[i] and not apart then
      clash, apart = { first[label], spelt[i] }, label % 1 ~= 0 or math.abs(label) >= EXACT_INTEGERS
    end
  end
  if clash then
    local outcome = apart and "the labels are read as text"
      or ("they are one class; categorical = { %s } keeps them apart"):format(column.key)
    local format = "%s: the labels %s and %s are the same number, so %s"
    errors.notice(format, rows.name, errors.show(clash[1]), errors.show(clash[2]), outcome)
  end
  column.text, column.exact = apart, apart
  dialect.labels = not apart and dialect.labels[1] and dialect.labels or nil
  return apart and spelt or y
end

---@param rows cleave.Table
---@param column cleave.TableColumn
---@param categories string[]?
---@param reader cleave.TableReader
---@return any[]
function labels.read(rows, column, categories, reader)
  local y = columns.labels(rows:side(0), categories)
  if reader.options.like or reader.dialect.types then
    return y
  end
  if categories or 2 * column.found.numbers < #y or y[1] ~= y[1] then
    notice_blanks(rows.name, column, y, reader.options.target ~= nil)
  end
  reader.task = reader.task or (y[1] ~= nil and dataset.infer_task(y)) or nil
  if not categories and column.found.spelt and reader.task == "classification" then
    return keep_spelling(rows, column, y, reader.dialect)
  elseif not categories and column.found.spelt and not reader.options.task then
    question_quantity(rows, column, y)
  end
  return y
end

return labels
