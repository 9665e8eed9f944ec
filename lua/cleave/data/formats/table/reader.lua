--- The strict reader: gives a table's rows, whole or in chunks, as its dialect says. A line that does
--- not fit is an error. The first chunk settles the width and the types, and later ones must keep to them.
local columns = require "cleave.data.formats.columns"
local dataset = require "cleave.data.dataset"
local errors = require "cleave.errors"
local hints = require "cleave.data.formats.table.hints"
local labels = require "cleave.data.formats.table.labels"
local spelling = require "cleave.data.formats.table.spelling"
local tables = require "cleave.tables"
local text = require "cleave.text"
local types = require "cleave.data.formats.table.types"

---@class cleave.TableReader
---@field source cleave.Source
---@field dialect cleave.Dialect
---@field options cleave.LoadOptions
---@field choice cleave.ColumnChoice Set by the first chunk, as are the next two.
---@field plan cleave.TableColumn[]
---@field task? cleave.Task

local reader = {}

--- Distinct names in one Unicode form.
---@param cells string[]
---@param count integer
---@return string[]
local function column_names(cells, count)
  local names, uses = {}, {}
  for j = 1, count do
    local name = text.normalize(cells[j]):gsub("%s+", " ")
    name = j == 1 and name:match "^# (.+)" or name ~= "" and name or "column " .. j
    while uses[name] do
      uses[name] = uses[name] + 1
      name = ("%s (%d)"):format(name, uses[name])
    end
    names[j], uses[name] = name, 1
  end
  return names
end

--- Leaves out the last columns if they have neither a name nor a value, and gives the rest their roles.
---@param self cleave.TableReader
---@param rows cleave.Table
local function settle_columns(self, rows)
  local dialect, like = self.dialect, self.options.like
  local names = dialect.names
  local least = names and #names or like and like.dialect and like.dialect.width or 1
  while names and least > 1 and names[least] == "" do
    least = least - 1
  end
  dialect.width = rows:trim(least)
  if self.options.names and #names ~= dialect.width then
    errors.raise("%s has %d columns, but `names` has %d", rows.name, dialect.width, #names)
  end
  dialect.names = names and column_names(names, dialect.width)
  self.choice =
    columns.choose(self.source, { count = dialect.width, names = dialect.names }, self.options, true)
  self.plan = types.plan(self)
end

---@param self cleave.TableReader
---@param bytes integer
---@param count? integer
---@return cleave.Table
local function find_rows(self, bytes, count)
  local rows, lines
  repeat -- a model owes each row an answer, so for a model a row of empty cells is a row
    rows, lines = self.source:table(bytes, self.dialect, count, self.options.like ~= nil)
    bytes = math.min(bytes, math.maxinteger // 2) * 2
  until rows
  if lines.skipped > 0 then
    local more = lines.skipped > #lines and (" and %d more"):format(lines.skipped - #lines) or ""
    local noun = lines.skipped > 1 and "lines" or "line"
    errors.notice("%s: skipped the empty %s %s%s", rows.name, noun, table.concat(lines, ", "), more)
  end
  if lines.joined then
    local format =
      "%s, line %d: a quote joins lines that each look like a row; if they are, set quote = false"
    errors.notice(format, rows.name, lines.joined)
  end
  return rows
end

---@param self cleave.TableReader
---@param rows cleave.Table
---@return table fields Of a dataset.
local function read_columns(self, rows)
  local fields = { schema = columns.schema(self.choice) }
  rows:allocate(#self.choice.features)
  types.read(rows, self.plan, self.dialect)
  for _, column in ipairs(self.plan) do
    local categories = column.text and spelling.unify(rows, column) or nil
    if not column.role then
      fields.schema.categories[column.to] = categories and (categories[1] or column.known) and categories
        or nil
    elseif column.role == "target" then
      fields.y = labels.read(rows, column, categories, self)
    else
      fields[column.role] = columns[column.role](rows.name, rows:side(column.to), categories)
    end
    column.categories = categories
  end
  fields.x = rows:finish()
  return fields
end

---@param source cleave.Source
---@param dialect cleave.Dialect Completed as rows are read.
---@param options cleave.LoadOptions
---@param describe fun(plan: cleave.TableColumn[]): string
---@return cleave.ReadRows
function reader.open(source, dialect, options, describe)
  local self, kinds = { source = source, dialect = dialect, options = options, task = options.task }, nil
  source:skip_to(dialect.skip + 1)
  return function(bytes, count)
    local rows <close> = find_rows(self, bytes, count)
    if not self.plan then
      settle_columns(self, rows)
    end
    local fields = read_columns(self, rows)
    if not kinds and not options.like and fields.x.rows > 0 then
      kinds = hints.kinds(self, fields.x)
      types.settle(self)
    end
    fields.schema.kinds, fields.schema.dialect = tables.merge(kinds), tables.merge(dialect)
    fields.schema.dialect.separator = not source.converted and dialect.separator or nil
    fields.target, fields.source = dialect.names and dialect.names[self.choice.target], describe(self.plan)
    fields.task = self.task
    return dataset.new(fields)
  end
end

return reader
