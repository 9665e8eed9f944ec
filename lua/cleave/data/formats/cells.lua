--- Hands the cells of a workbook, of JSON Lines or of a database to the table reader, as CSV.
local delimited = require "cleave.data.formats.table"
local errors = require "cleave.errors"
local tables = require "cleave.tables"

local cells = {}

---@class cleave.CellTable
---@field cells cleave.Cells
---@field columns integer[] Those to read, in order.
---@field names? string[] Of all columns. Without them, the reader looks for a header.
---@field name string The file's, for messages.
---@field description string
---@field lines_above? integer If the cells are a later part of the file.

--- A header that the file does not have is served as line 0, so that messages give the file's own lines.
local ABOVE_LINE_ZERO = -1

local ABOUT_HEADERS = tables.positions { "skip", "names" }

--- The table reader's options that apply to cells, and a format's own. `quote` and `encoding` are
--- let pass, so that a test set can be loaded with the options of a training set that was CSV.
---@param has_names boolean
---@param ... string
---@return string[]
function cells.options(has_names, ...)
  local options = { ... }
  for _, option in ipairs(delimited.options) do
    options[#options + 1] = option ~= "separator" and not (has_names and ABOUT_HEADERS[option]) and option
      or nil
  end
  return options
end

---@param found cleave.CellTable
---@param options cleave.LoadOptions
---@return cleave.ReadRows
---@return cleave.Source
function cells.open(found, options)
  local known, header = { separator = ",", decimal = "." }, ""
  local lines_above = found.lines_above or 0
  options = tables.merge(options, { quote = true })
  if found.names and options.header == false then
    errors.raise("%s names its columns, so `header` cannot be false", found.name)
  elseif found.names then
    local quoted = tables.map(found.columns, function(j)
      return '"' .. found.names[j]:gsub('"', '""') .. '"'
    end)
    known.header, known.skip, header = true, ABOVE_LINE_ZERO + lines_above, table.concat(quoted, ",") .. "\n"
  end
  local fields = { name = found.name, converted = found.description }
  local source = found.cells:serve(found.columns, header, fields, lines_above)
  return delimited.open(source, tables.merge(known, options)), source
end

return cells
