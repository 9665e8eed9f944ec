--- How results print: tables sorted, nested, safe with cycles and cut to a given size.
local api = require "cleave.api"
local native = require "cleave.native"
local style = require "cleave.repl.style"
local tables = require "cleave.tables"
local text = require "cleave.text"
local tokens = require "cleave.repl.tokens"

local show = {}

local INDENT = "  "
local MIN_WIDTH = 16
local PIPE_HEIGHT = 10000

--- Text that may hold colour codes, and the columns that it takes.
---@alias cleave.Piece { text: string, width: integer }

---@class cleave.Printer
---@field paint cleave.Paint
---@field open table<table, boolean> The tables being printed, so that a cycle is seen.
---@field keys table<table, any[]> Sorted once for each table.
local Printer = {}
Printer.__index = Printer

---@param value any
---@return boolean
local function is_plain_table(value)
  local meta = debug.getmetatable(value)
  return type(value) == "table" and not (meta and rawget(meta, "__tostring"))
end

---@param s string
---@param width integer
---@return string
local function quoted(s, width)
  local whole = '"' .. text.visible((s:sub(1, width * 8):gsub('["\\]', "\\%0"))) .. '"'
  return text.truncate(whole, width)
end

---@param s string
---@return string[]
local function lines_of(s)
  local lines = {}
  for line in (s:gsub("\n$", "") .. "\n"):gmatch "(.-)\n" do
    lines[#lines + 1] = line
  end
  return lines
end

local ROLES = { number = "number", string = "string", boolean = "keyword", ["nil"] = "keyword" }

--- Anything but a table's contents, on one line of at most `width` columns.
---@param value any
---@param width integer
---@return cleave.Piece
function Printer:atom(value, width)
  local plain
  if type(value) == "string" then
    plain = quoted(value, width)
  elseif type(value) == "number" and value ~= value then
    plain = "nan"
  elseif type(value) == "function" then
    plain = "<function>"
  elseif is_plain_table(value) then
    plain = self.open[value] and "<cycle>" or next(value) == nil and "{}" or "{…}"
  else
    plain = text.truncate(text.visible((tostring(value):gsub("\n.*", " …"))), width)
  end
  local role = ROLES[type(value)]
  return { text = role and self.paint(role, plain) or plain, width = text.width(plain) }
end

--- The keys in printing order: the list's, then the others sorted.
---@param t table
---@return any[]
function Printer:keys_of(t)
  if not self.keys[t] then
    local keys, others = {}, {}
    while rawget(t, #keys + 1) ~= nil do
      keys[#keys + 1] = #keys + 1
    end
    for key in next, t do
      if keys[key] == nil then
        others[#others + 1] = key
      end
    end
    table.sort(others, tables.before)
    self.keys[t] = tables.append(keys, others)
  end
  return self.keys[t]
end

--- What stands before a value: nothing in a list, else `name = ` or `[key] = `.
---@param key any
---@param position integer
---@return string
local function label(key, position)
  if key == position then
    return ""
  elseif type(key) ~= "string" then
    return ("[%s] = "):format(text.truncate(text.visible(tostring(key)), 30))
  elseif #key <= 40 and key:find "^[%a_][%w_]*$" and not tokens.keywords[key] then
    return key .. " = "
  end
  return ("[%s] = "):format(quoted(key, 40))
end

--- The whole value on one line, or nil if that would need more than `width` columns.
---@param value any
---@param width integer
---@return cleave.Piece?
function Printer:whole(value, width)
  if not is_plain_table(value) or self.open[value] or next(value) == nil then
    local atom = self:atom(value, math.max(width, 0) + 2)
    local has_lines = type(value) ~= "string" and atom.text:find " …$"
    return atom.width <= width and not has_lines and atom or nil
  end
  local items, used = {}, 2
  self.open[value] = true
  for position, key in ipairs(self:keys_of(value)) do
    local name = label(key, position)
    used = used + text.width(name) + 2
    local item = used < width and self:whole(rawget(value, key), width - used)
    if not item then
      self.open[value] = nil
      return nil
    end
    items[position], used = name .. item.text, used + item.width
  end
  self.open[value] = nil
  return { text = "{ " .. table.concat(items, ", ") .. " }", width = used }
end

---@param count integer
---@return string
function Printer:more(count)
  return self.paint("faint", ("… %d more"):format(count))
end

--- As much of a value as one line holds.
---@param value any
---@param width integer
---@return string
function Printer:line(value, width)
  local whole = self:whole(value, width)
  if whole or not is_plain_table(value) or self.open[value] then
    return (whole or self:atom(value, width)).text
  end
  local keys, items = self:keys_of(value), {}
  local room = width - #("{  . %d more }"):format(#keys)
  for position, key in ipairs(keys) do
    local name, item = label(key, position), self:atom(rawget(value, key), 30)
    room = room - text.width(name) - item.width - 2
    if room < 0 then
      items[position] = self:more(#keys - position + 1)
      break
    end
    items[position] = name .. item.text
  end
  return "{ " .. table.concat(items, ", ") .. " }"
end

--- A table's entries, in at most `height` lines. A list's simple items share lines.
---@param t table
---@param width integer
---@param height integer At least 1.
---@return string[]
function Printer:entries(t, width, height)
  local keys, lines, room = self:keys_of(t), {}, 0
  for position, key in ipairs(keys) do
    local value, name, left = rawget(t, key), label(key, position), #keys - position
    local simple = name == "" and ROLES[type(value)] and self:atom(value, width - 1)
    if simple and simple.width + 2 <= room then
      lines[#lines], room = lines[#lines] .. " " .. simple.text .. ",", room - simple.width - 2
    elseif #lines + 1 >= height and left > 0 or #lines >= height then
      lines[#lines + 1] = self:more(left + 1)
      break
    else
      local share = (height - #lines) // (left + 1)
      local block = self:block(value, width - 1, math.max(share, 1), name)
      block[#block] = block[#block] .. ","
      tables.append(lines, block)
      room = simple and width - simple.width - 1 or 0
    end
  end
  return lines
end

--- A value after its label, in at most `height` lines.
---@param value any
---@param width integer
---@param height integer
---@param name string
---@return string[]
function Printer:block(value, width, height, name)
  local room = math.max(width - text.width(name), MIN_WIDTH)
  local whole = self:whole(value, room)
  if whole or height < 4 or width < MIN_WIDTH or type(value) == "string" then
    return { name .. (whole and whole.text or self:line(value, room)) }
  end
  local lines
  if is_plain_table(value) then
    self.open[value] = true
    lines = tables.map(self:entries(value, width - #INDENT, height - 2), function(line)
      return INDENT .. line
    end)
    self.open[value] = nil
    table.insert(lines, 1, "{")
    lines[#lines + 1] = "}"
  else
    lines = tables.map(lines_of(tostring(value)), function(line)
      return text.truncate(text.visible(line), room)
    end)
    if #lines > height then
      lines = table.move(lines, 1, height - 1, 1, { [height] = self:more(#lines - height + 1) })
    end
  end
  lines[1] = name .. lines[1]
  return lines
end

---@param paint cleave.Paint
---@return cleave.Printer
local function printer(paint)
  return setmetatable({ paint = paint, open = {}, keys = {} }, Printer)
end

--- Text of several lines, such as a page of help, prints as it reads.
---@param value any
---@return boolean
local function is_prose(value)
  return type(value) == "string"
    and value:find "\n" ~= nil
    and utf8.len(value) ~= nil
    and not value:find "[^%C\n\t]"
end

---@class cleave.Screen
---@field width integer
---@field height integer
---@field paint cleave.Paint

---@return cleave.Screen
function show.screen()
  local _, rows = native.terminal_size "stdout"
  return {
    width = require("cleave.data.display").width(),
    height = rows and math.max(rows - 2, 4) or PIPE_HEIGHT,
    paint = style.out,
  }
end

---@param value any
---@param screen cleave.Screen
---@return string
local function result(value, screen)
  if is_prose(value) then
    local lines, limit = lines_of(value), screen.height * 10
    local cut = #lines > limit and "\n" .. printer(screen.paint):more(#lines - limit) or ""
    return table.concat(lines, "\n", 1, math.min(#lines, limit)) .. cut
  elseif is_plain_table(value) then
    return table.concat(printer(screen.paint):block(value, screen.width, screen.height, ""), "\n")
  elseif ROLES[type(value)] then
    return printer(screen.paint):atom(value, screen.width * screen.height).text
  end
  local declaration = type(value) == "function" and require("cleave.help.catalog").of(value)
  return declaration and "function: " .. require("cleave.help.page").heading(declaration) or tostring(value)
end

--- A statement's results, side by side if each takes one line.
---@param values { n: integer }
---@param screen cleave.Screen
---@return string
function show.results(values, screen)
  local parts, separator = {}, "\t"
  for i = 1, math.min(values.n, screen.height * 4) do
    parts[i] = result(values[i], screen)
    separator = parts[i]:find "\n" and "\n" or separator
  end
  parts[#parts + 1] = values.n > #parts and printer(screen.paint):more(values.n - #parts) or nil
  return table.concat(parts, separator)
end

--- A glimpse of a value on one line.
---@param value any
---@param width integer
---@param paint cleave.Paint
---@return string
function show.line(value, width, paint)
  return printer(paint):line(value, width)
end

local SHOW = api.declare {
  name = "cleave.show",
  signature = "(value, options)",
  summary = "Prints any value as the prompt does.",
  options = {
    {
      name = "rows",
      type = "integer",
      choices = { math.huge },
      min = 0,
      help = "How many rows of a dataset or a matrix to print, or how many lines of a table's contents.",
    },
  },
  example = "cleave.show(cleave.datasets.iris(), { rows = 8 })\ncleave.show { 1, 2, name = { true } }",
}

local DISPLAYS = { ["cleave.Dataset"] = "dataset", ["cleave.Matrix"] = "matrix" }

---@param value any
---@param options? { rows: number? }
function show.show(value, options)
  local rows, screen = SHOW:resolve(options).rows, show.screen()
  rows = rows and math.min(rows, 1 << 31)
  local display = require("cleave.data.display")[DISPLAYS[native.typename(value)]]
  local BRACE_LINES = 2
  screen.height = rows and rows + BRACE_LINES or screen.height
  print(display and display(value, rows) or result(value, screen))
end

return show
