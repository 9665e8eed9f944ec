--- Text for terminals and files: widths, aligned tables, names, numbers and CSV cells.
local native = require "cleave.native"

local text = {}

--- Spells out control characters and bytes that are not UTF-8, as Lua's escapes.
text.visible = native.text_visible

--- The columns that a terminal gives the text.
---@param s string
---@return integer
function text.width(s)
  return (native.text_fit(s))
end

---@param s string
---@param width integer
---@param align? "left"|"right" The side that the text keeps to; left by default.
---@return string
function text.pad(s, width, align)
  local spaces = (" "):rep(width - text.width(s))
  return align == "right" and spaces .. s or s .. spaces
end

--- At most `width` columns, ending in an ellipsis if anything was cut.
---@param s string
---@param width integer
---@return string
function text.truncate(s, width)
  if select(2, native.text_fit(s, width)) == #s then
    return s
  end
  local _, bytes = native.text_fit(s, width - 1)
  return width > 0 and s:sub(1, bytes) .. "…" or ""
end

--- Breaks a paragraph between words.
---@param s string
---@param width integer
---@return string[] lines
function text.wrap(s, width)
  local lines = {}
  for word in s:gmatch "[^ \n]+" do
    if #lines > 0 and text.width(lines[#lines]) + 1 + text.width(word) <= width then
      lines[#lines] = lines[#lines] .. " " .. word
    else
      lines[#lines + 1] = word
    end
  end
  return lines
end

--- Aligned lines, two spaces between columns, with no final newline.
---@param rows any[][] Cells go through `tostring`.
---@param options? { align: ("left"|"right")[]? } By column; left by default.
---@return string
function text.table(rows, options)
  local align = options and options.align or {}
  local cells, widths = {}, {}
  for i, row in ipairs(rows) do
    cells[i] = {}
    for j, value in ipairs(row) do
      cells[i][j] = text.visible(tostring(value))
      widths[j] = math.max(widths[j] or 0, text.width(cells[i][j]))
    end
  end
  local lines = {}
  for i, row in ipairs(cells) do
    while row[#row] == "" do
      row[#row] = nil
    end
    for j, cell in ipairs(row) do
      row[j] = (j < #row or align[j] == "right") and text.pad(cell, widths[j], align[j]) or cell
    end
    lines[i] = table.concat(row, "  ")
  end
  return table.concat(lines, "\n")
end

--- The composed form (NFC). Text that is not UTF-8 comes back as it is.
---@param s string
---@return string
function text.normalize(s)
  return native.text_normalize(s) or s
end

--- Composed and without case, for matching names.
---@param s string
---@return string
function text.fold(s)
  return native.text_normalize(s, true) or s
end

--- The shortest text that reads back as the same number, in any locale: "3", "0.1", "inf", "nan".
---@param x number
---@return string
function text.number(x)
  return math.type(x) == "integer" and tostring(x) or native.text_number(x)
end

--- One number in a format such as "%.4g", with a decimal point in any locale.
---@param format string
---@param x number
---@return string
function text.format(format, x)
  return (format:format(x):gsub("[^-+%w]+", "."))
end

--- A label, a name or a cell as text, the same in any locale.
---@param value any
---@return string
function text.label(value)
  return type(value) == "number" and text.number(value) or tostring(value)
end

--- Such as "1 row" or "2 rows".
---@param count integer
---@param noun string
---@return string
function text.count(count, noun)
  return ("%d %s%s"):format(count, noun, count == 1 and "" or "s")
end

--- Whether a spreadsheet would run the text. A sign, alone or before a number as in "+1", is harmless.
---@param s string
---@return boolean
local function is_formula(s)
  return (s:find "^[\t\r]" or s:find "^[ \t\r\n]*[-=+@]") ~= nil
    and not (s:find "^[-+][%d.,]*$" or s:find "^[-+][%d.]+[eE][-+]?%d+$")
end

--- Nil and NaN give an empty cell. Text that looks like a formula gets a leading apostrophe.
---@param value any
---@param verbatim? boolean Leaves out the apostrophe.
---@return string
function text.csv_cell(value, verbatim)
  if value == nil or value ~= value then
    return ""
  elseif type(value) == "number" then
    return text.number(value)
  end
  local s = tostring(value)
  s = not verbatim and is_formula(s) and "'" .. s or s
  if s:find '[,;"\t\r\n]' or s:find "^ " or s:sub(-1) == " " then
    return '"' .. s:gsub('"', '""') .. '"'
  end
  return s
end

--- One record, with no final newline.
---@param values any[]
---@param verbatim? boolean
---@return string
function text.csv_line(values, verbatim)
  local cells = {}
  for i = 1, #values do
    cells[i] = text.csv_cell(values[i], verbatim)
  end
  return table.concat(cells, ",")
end

return text
