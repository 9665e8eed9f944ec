--- CSV, TSV and tables set apart by blanks.
local columns = require "cleave.data.formats.columns"
local dataset = require "cleave.data.dataset"
local dialect = require "cleave.data.formats.table.dialect"
local errors = require "cleave.errors"
local header = require "cleave.data.formats.table.header"
local hints = require "cleave.data.formats.table.hints"
local spelling = require "cleave.data.formats.table.spelling"
local tables = require "cleave.tables"
local types = require "cleave.data.formats.table.types"

---@class cleave.TableReader: cleave.TypeSettings
---@field source cleave.Source
---@field separator string
---@field choice cleave.ColumnChoice
---@field skipped integer Lines above the header or the data.

local delimited = {
  options = { "drop", "header", "separator", "decimal", "skip", "missing", "categorical", "encoding" },
}

local TOTALS = tables.positions {
  "total",
  "totals",
  "grand total",
  "sum",
  "summe",
  "gesamt",
  "合计",
  "合計",
  "总计",
}
local SEPARATOR_WORDS = { [","] = "commas", [";"] = "semicolons", ["\t"] = "tabs", [" "] = "blanks" }

---@param source cleave.Source
---@param count integer
local function skip_lines(source, count)
  for _ = 1, count do
    if not source:line() then
      return
    end
  end
end

--- Decides the layout, and leaves the source at the first row of data.
---@param source cleave.Source
---@param options cleave.LoadOptions
---@return cleave.TableReader
local function read_top(source, options)
  skip_lines(source, options.skip or 0)
  local declared = dialect.take_declaration(source)
  local taken = (options.skip or 0) + (declared and 1 or 0)
  local separator, sample = dialect.separator(source, options.separator or declared)
  if #sample == 0 then
    errors.raise("%s has no rows of data%s", source.name, options.skip and " after the lines in `skip`" or "")
  end
  local top = header.find(source, sample, options)
  local skipped = sample[top.titles + 1].line - 1
  if top.titles > 0 then
    errors.notice(
      "%s: skipped the title above line %d; the option `skip` overrides that",
      source.name,
      skipped + 1
    )
  end
  skip_lines(source, (top.names and sample[top.first - 1].next_line - 1 or skipped) - taken)
  return {
    source = source,
    options = options,
    separator = separator,
    decimal = options.decimal or dialect.decimal(sample, top.first) or (separator == "," and "." or nil),
    choice = columns.choose(source, top, options, true),
    skipped = skipped,
  }
end

--- The features in order, then the target.
---@param reader cleave.TableReader
---@return cleave.TableColumn[]
local function plan_columns(reader)
  local choice, categorical = reader.choice, reader.options.categorical
  local listed = type(categorical) ~= "boolean" and categorical or nil
  local exact = tables.positions(columns.locate(reader.source, choice, "categorical", listed))
  local plan = {}
  local function add(from, to)
    local key = choice.names and errors.show(choice.names[from]) or tostring(from)
    local column =
      { from = from, to = to, key = key, title = choice.names and ("%d (%s)"):format(from, key) or key }
    column.exact = categorical == true or exact[from] ~= nil
    if choice.like then
      column.exact = column.exact or to == 0 or (choice.like.unused or {})[to]
      column.known = (choice.like.categories or {})[to] or false
    end
    column.text = column.exact or column.known
    plan[#plan + 1] = column
  end
  for to, from in ipairs(choice.features) do
    add(from, to)
  end
  if choice.target then
    add(choice.target, 0)
  end
  return plan
end

---@param reader cleave.TableReader
---@param plan cleave.TableColumn[]
---@param x cleave.Matrix
---@param schema cleave.Schema
local function add_hints(reader, plan, x, schema)
  for j = 1, schema.count do
    local column, categories = plan[j], schema.categories[j]
    if categories and not column.exact then
      local values = 0
      for _, uses in ipairs(column.found.uses) do
        values = values + uses
      end
      schema.kinds[j] = hints.of_text(categories, values)
    elseif not categories then
      local likeness = hints.of_numbers(x, column, schema.names and schema.names[j])
      if likeness then
        schema.kinds[j] = "id"
        errors.notice(
          "%s: column %s looks like %s; drop = { %s } leaves it out",
          reader.source.name,
          column.key,
          likeness,
          column.key
        )
      end
    end
  end
end

--- A spreadsheet's closing sum would pass for one more example.
---@param reader cleave.TableReader
---@param plan cleave.TableColumn[]
local function notice_total(reader, plan)
  for _, column in ipairs(plan) do
    local categories = column.from == 1 and column.found.categories or {}
    local last = categories[#categories]
    if last and column.found.uses[#categories] == 1 and TOTALS[last:lower()] then
      errors.notice(
        "%s: the row %s is read as data; if it is a sum, delete it",
        reader.source.name,
        errors.show(last)
      )
    end
  end
end

--- What was decided, in one line.
---@param reader cleave.TableReader
---@param plan cleave.TableColumn[]
---@return string
local function describe(reader, plan)
  local parts = {
    "separated by " .. (SEPARATOR_WORDS[reader.separator] or errors.show(reader.separator)),
    reader.choice.names and ("header on line %d"):format(reader.skipped + 1) or "no header",
  }
  parts[#parts + 1] = reader.skipped > 0
      and not reader.choice.names
      and ("data from line %d"):format(reader.skipped + 1)
    or nil
  parts[#parts + 1] = reader.decimal == "," and "decimal comma" or nil
  for _, column in ipairs(plan) do
    if column.grouped and not column.text then
      parts[#parts + 1] = "thousands separators allowed"
      break
    end
  end
  return ("%s: %s"):format(reader.source.name, table.concat(parts, ", "))
end

---@param reader cleave.TableReader
---@param bytes integer
---@return cleave.Table
local function find_rows(reader, bytes)
  local rows, too_few =
    reader.source:table(bytes, reader.separator, reader.choice.count, #reader.choice.features)
  return too_few and find_rows(reader, bytes * 2) or rows
end

---@param reader cleave.TableReader
---@param bytes integer
---@return cleave.Dataset
local function read_rows(reader, bytes)
  local choice, plan = reader.choice, plan_columns(reader)
  local rows <close> = find_rows(reader, bytes)
  types.read(rows, plan, reader)
  local schema = columns.schema(choice)
  for _, column in ipairs(plan) do
    if column.text and #column.found.categories > 0 then
      schema.categories[column.to] = spelling.unify(rows, column)
    end
  end
  local classes = schema.categories[0]
  schema.categories[0] = nil
  local x, y = rows:finish()
  if not choice.like then
    notice_total(reader, plan)
    add_hints(reader, plan, x, schema)
  end
  return dataset.new {
    x = x,
    y = choice.target and columns.labels(y, classes),
    schema = schema,
    task = reader.options.task,
    target = choice.names and choice.names[choice.target],
    source = describe(reader, plan),
  }
end

---@param source cleave.Source
---@param options cleave.LoadOptions
---@return cleave.ReadRows
function delimited.open(source, options)
  local reader = read_top(source, options)
  return function(bytes)
    return read_rows(reader, bytes)
  end
end

return delimited
