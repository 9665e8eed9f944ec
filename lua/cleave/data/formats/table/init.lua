--- CSV, TSV and tables set apart by blanks: `sniff` proposes a dialect, and `reader` obeys it.
local errors = require "cleave.errors"
local reader = require "cleave.data.formats.table.reader"
local sniff = require "cleave.data.formats.table.sniff"

local delimited = {}

-- stylua: ignore
delimited.options = {
  "separator", "quote", "encoding", "header", "names", "skip", "decimal", "missing", "categorical", "drop",
  "weights", "groups",
}

local SEPARATOR_WORDS = { [","] = "commas", [";"] = "semicolons", ["\t"] = "tabs", [" "] = "blanks" }

---@param source cleave.Source
---@param options cleave.LoadOptions
---@return cleave.ReadRows
function delimited.open(source, options)
  local dialect, header_line = sniff.propose(source, options)
  return reader.open(source, dialect, options, function(plan)
    local grouped = false
    for _, column in ipairs(plan) do
      grouped = grouped or (column.grouped == true and not column.text)
    end
    return ("%s: %s, %s%s%s%s"):format(
      source.name,
      source.converted
        or ("separated by " .. (SEPARATOR_WORDS[dialect.separator] or errors.show(dialect.separator))),
      header_line == 0 and "named columns" or header_line and "header on line " .. header_line or "no header",
      not header_line and dialect.skip > 0 and ", data from line " .. dialect.skip + 1 or "",
      dialect.decimal == "," and ", decimal comma" or "",
      grouped and ", thousands separators allowed" or ""
    )
  end)
end

return delimited
