--- Proposes a dialect from the options and a file's first records. An option that is given is never
--- second-guessed, and every line that the proposal leaves out is named in a notice.
local columns = require "cleave.data.formats.columns"
local dialect = require "cleave.data.formats.table.dialect"
local errors = require "cleave.errors"
local header = require "cleave.data.formats.table.header"
local native = require "cleave.native"
local separator = require "cleave.data.formats.table.separator"
local tables = require "cleave.tables"
local text = require "cleave.text"

local sniff = {}

local INSPECTED_COLUMNS = 200

--- The mark that more cells need, or nil if no cell in the sample tells.
---@param sample cleave.Sample
---@param first integer The first record of data.
---@return string?
local function decimal_mark(sample, first)
  local points, commas = 0, 0
  for i = first, #sample do
    for j = 1, math.min(#sample[i], INSPECTED_COLUMNS) do
      local cell = sample[i][j]
      if cell:find "[.,]" then
        local point, comma = native.parse_number(cell, "."), native.parse_number(cell, ",")
        points = points + (point and not comma and 1 or 0)
        commas = commas + (comma and not point and 1 or 0)
      end
    end
  end
  return commas > points and "," or points > 0 and "." or nil
end

---@param options cleave.LoadOptions
---@return string[]?
local function given_marks(options)
  return (options.missing or options.categorical == true)
      and tables.map(columns.listed(options.missing), function(mark)
        return type(mark) == "number" and text.number(mark) or mark:lower()
      end)
    or nil
end

---@param name string
---@param sample cleave.Sample
---@param found cleave.TableTop
---@param titled boolean
local function announce(name, sample, found, titled)
  local line = sample[found.top].line
  if titled then
    errors.notice("%s: skipped the title above line %d; the option `skip` overrides that", name, line)
  end
  if found.doubtful then
    local verdict = found.header and "the column names; if it is data" or "data; if it names the columns"
    errors.notice("%s: took line %d as %s, set header = %s", name, line, verdict, not found.header)
  end
  if found.row_names then
    errors.notice("%s: line %d is one cell short, so column 1 is taken as the names of the rows", name, line)
  end
  if found.units then
    local format = "%s: skipped line %d, which holds units and no numbers; the option `skip` keeps it"
    errors.notice(format, name, sample[found.top + 1].line)
  end
end

--- With `options.like`, the dialect of the model's file fills in what a new file does not show.
---@param source cleave.Source
---@param options cleave.LoadOptions
---@return cleave.Dialect
---@return integer? header_line
function sniff.propose(source, options)
  local remembered, skip = options.like and options.like.dialect or {}, options.skip or 0
  local proposal = {
    quote = options.quote or (options.quote == nil and remembered.quote ~= false),
    encoding = options.encoding,
    missing = given_marks(options) or remembered.missing,
  }
  source:skip_to(skip + 1)
  local declared = source:peek(8):match '^"?[Ss][Ee][Pp]=([^%w"\r\n\0\128-\255])' -- as Excel writes
  source:skip_to(skip + (declared and 2 or 1))
  local sample = separator.sample(source, options.separator or declared, proposal.quote, options.like)
  if sample.fault then
    errors.raise("%s, %s", source.name, sample.fault)
  elseif #sample == 0 then
    errors.raise("%s has no rows of data%s", source.name, options.skip and " after the lines in `skip`" or "")
  end

  local found = header.propose(sample, options, dialect.missing(proposal, "number"))
  local record, first = sample[found.top], found.top + (found.units and 2 or found.header and 1 or 0)
  local titled = record.line > skip + 1 and (found.header or found.top > 1 or declared ~= nil)
  announce(source.name, sample, found, titled)
  proposal.separator, proposal.header, proposal.width = sample.separator, found.header, #record
  proposal.skip = found.header and sample[first - 1].next_line - 1 or titled and record.line - 1 or skip
  proposal.names = tables.copy(options.names) or found.header and tables.slice(record, 1, #record) or nil
  proposal.row_names = found.row_names or nil
  proposal.decimal = options.decimal
    or decimal_mark(sample, first)
    or sample.separator == remembered.separator and remembered.decimal
    or (sample.separator == "," and "." or nil)
  return proposal, found.header and record.line or nil
end

return sniff
