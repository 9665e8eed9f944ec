--- A figure as a gnuplot script. Ranges and ticks are ours, so both of gnuplot's axes run from 0
--- to UNITS, and the script holds only whole numbers and quoted text.
local text = require "cleave.text"

local script = {}

local UNITS = 100000
local MAX_LEVEL_TICK_CHARACTERS = 64
local MAX_TICK_CHARACTERS = 40
local MAX_FORMATTED_BYTES = 48
--- The share of a row of panels that their title takes.
local TITLE_SHARE = 0.08

local PREAMBLE = ([[
reset
set encoding utf8
set border 15 front linewidth 0.8 linecolor rgb "#444444"
set tics out nomirror scale 0.5 textcolor rgb "#222222"
set xrange [0:%d]
set yrange [0:%d]
set dashtype 2 (14, 8)
set dashtype 3 (4, 5)
set dashtype 4 (18, 6, 4, 6)
set dashtype 5 (30, 8)]]):format(UNITS, UNITS)

--- Every byte becomes an octal escape, so that no text can end the string, run a backquoted
--- command or expand a macro. Line breaks stay, and other control characters are spelled out.
---@param s string
---@return string
local function quote(s)
  local escaped = s:gsub("[^\n]+", text.visible):gsub(".", function(byte)
    return ("\\%03o"):format(byte:byte())
  end)
  return '"' .. escaped .. '"'
end

---@param place number
---@return integer
local function units(place)
  return math.floor(place * UNITS + 0.5)
end

---@param rgb integer
---@return string
local function colour(rgb)
  return ('rgb "#%06X"'):format(rgb)
end

--- A part of the picture, in shares of its width and height.
---@alias cleave.PictureArea { left: number, bottom: number, width: number, height: number }

--- A fraction, in a form that no locale changes.
---@param value number
---@return string
local function decimal(value)
  return ("%de-4"):format(math.floor(value * 1e4 + 0.5))
end

--- Collects settings, and for each part of the plot command its inline data.
---@class cleave.Script
---@field point_scale number
---@field area cleave.PictureArea
---@field ratio? number The height of the frame over its width.
---@field settings string[]
---@field parts string[]
---@field data string[]
local Script = {}
Script.__index = Script

---@param format string
---@param ... any
function Script:set(format, ...)
  self.settings[#self.settings + 1] = "set " .. format:format(...)
end

---@param how string
---@param name? string
---@param records string[]
function Script:draw(how, name, records)
  local source = #records > 0 and '"-"' or "keyentry"
  self.parts[#self.parts + 1] = ("%s %s %s"):format(
    source,
    how,
    name and "title " .. quote(name) or "notitle"
  )
  if #records > 0 then
    self.data[#self.data + 1] = table.concat(records, "\n") .. "\ne"
  end
end

--- A very long text would leave the plot no room.
--- Gnuplot reads a tick's text as a format if it has a percent sign, and then cuts it at a byte.
---@param s string
---@return string
local function as_tick_format(s)
  s = s:gsub("[^\n]+", function(line)
    return text.truncate(text.visible(line), MAX_TICK_CHARACTERS)
  end)
  local width = MAX_FORMATTED_BYTES + 1
  while s:find("%", 1, true) and #s > MAX_FORMATTED_BYTES do
    width = width - 1
    s = text.truncate(text.visible(s), width)
  end
  return (s:gsub("%%", "%%%%"))
end

---@param name string Such as "xtics".
---@param ticks cleave.Tick[]
function Script:ticks(name, ticks)
  local entries = {}
  for i, tick in ipairs(ticks) do
    entries[i] = ("%s %d"):format(quote(as_tick_format(tick.text)), units(tick.at))
  end
  self:set("%s (%s)", name, table.concat(entries, ", "))
end

--- The columns and the lines that the largest of some texts takes.
---@param items table[]
---@param field string Where each has its text, if any.
---@return integer width
---@return integer lines
local function text_size(items, field)
  local width, most = 0, 1
  for _, item in ipairs(items) do
    local lines = 0
    for line in (item[field] or ""):gmatch "[^\n]+" do
      width, lines = math.max(width, text.width(line)), lines + 1
    end
    most = math.max(most, lines)
  end
  return width, most
end

--- Slants the ticks' texts if they would collide, and keeps the axis's name clear of them.
---@param ticks cleave.Tick[]
function Script:x_ticks(ticks)
  local width, lines = text_size(ticks, "text")
  local room = MAX_LEVEL_TICK_CHARACTERS * (self.area.width < 1 and 0.8 or 1)
  self:set(width * #ticks > room and "xtics rotate by 45 right" or "xtics norotate")
  self:set("xlabel offset 0, %d", 1 - lines)
  self:set(lines > 1 and "bmargin %d" or "bmargin", lines + 4)
  self:ticks("xtics", ticks)
end

--- Adds the commands that draw a figure in an area.
---@param commands string[]
---@param plot cleave.Figure
---@param area cleave.PictureArea
---@param shared { point_scale: number, headings: string[] } Headings wait for the next plot command.
local function add_figure(commands, plot, area, shared)
  if plot.kind == "panels" then
    local rows = math.ceil(#plot / plot.columns)
    local width, height = area.width / plot.columns, area.height / (rows + (plot.title and TITLE_SHARE or 0))
    local x, y = area.left + area.width / 2, area.bottom + area.height - height * TITLE_SHARE * 0.7
    shared.headings[#shared.headings + 1] = plot.title
      and ("label %s at screen %s, %s center"):format(quote(plot.title), decimal(x), decimal(y))
    for i, panel in ipairs(plot) do
      local left, bottom = (i - 1) % plot.columns * width, (rows - 1 - (i - 1) // plot.columns) * height
      local part = { left = area.left + left, bottom = area.bottom + bottom, width = width, height = height }
      add_figure(commands, panel, part, shared)
    end
    return
  end
  local self =
    { settings = { PREAMBLE }, parts = {}, data = {}, area = area, point_scale = shared.point_scale }
  setmetatable(self, Script)
  while shared.headings[1] do
    self:set("%s", table.remove(shared.headings))
  end
  self:set("title %s", quote(plot.title or ""))
  self:set("xlabel %s", quote(plot.x.label))
  self:set("ylabel %s", quote(plot.y.label))
  require("cleave.plot.gnuplot." .. plot.kind)(self, plot)
  self:set("origin %s, %s", decimal(area.left), decimal(area.bottom))
  local shape = self.ratio and "ratio " .. decimal(self.ratio) or "noratio"
  self:set("size %s %s, %s", shape, decimal(area.width), decimal(area.height))
  commands[#commands + 1] = table.concat(self.settings, "\n")
  commands[#commands + 1] = "plot " .. table.concat(self.parts, ", ")
  commands[#commands + 1] = table.concat(self.data, "\n")
end

--- Everything but the choice of terminal.
---@param plot cleave.Figure
---@param point_scale number For a terminal that cannot scale its own points.
---@return string
function script.of(plot, point_scale)
  local commands, whole = { "set multiplot" }, { left = 0, bottom = 0, width = 1, height = 1 }
  add_figure(commands, plot, whole, { point_scale = point_scale, headings = {} })
  return table.concat(commands, "\n") .. "\nunset multiplot\n"
end

script.quote, script.units, script.colour, script.decimal, script.text_size =
  quote, units, colour, decimal, text_size
--- Takes records of a left, a right, a bottom, a top and a colour.
script.COLOURED_BOXES = "using 1:3:1:2:3:4:5 with boxxyerror linecolor rgb variable fillstyle solid"

return script
