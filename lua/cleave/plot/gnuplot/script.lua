--- A figure as a gnuplot script. Ranges and ticks are ours, so both of gnuplot's axes run from 0
--- to UNITS, and the script holds only whole numbers and quoted text.
local axis = require "cleave.plot.axis"
local palette = require "cleave.plot.palette"
local text = require "cleave.text"

local script = {}

local UNITS = 100000
local TICKS = 8
local TINT = 0.17
local NO_VALUE = 0xDDDDDD
local MAX_CELL_CHARACTERS = 100
local MAX_LEVEL_TICK_CHARACTERS = 64
local MAX_TICK_CHARACTERS = 40
local MAX_FORMATTED_BYTES = 48
local MAX_SIDE_LEGEND_CHARACTERS = 28

local PREAMBLE = ([[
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

---@param rgb integer
---@return integer
local function tint(rgb)
  local pale = 0
  for shift = 0, 16, 8 do
    pale = pale | math.floor(255 - TINT * (255 - (rgb >> shift & 255))) << shift
  end
  return pale
end

--- Collects settings, and for each part of the plot command its inline data.
---@class cleave.Script
---@field point_scale number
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

--- Each run of one zone along a row is a box. It reaches into the next row, which covers the seam.
---@param regions cleave.Zones
---@return string[]
local function region_boxes(regions)
  local boxes, cols, values = {}, regions.cols, regions.values
  local function edge(index, count)
    return units(math.max(0, math.min(1, index / (count - 1))))
  end
  for row = 0, regions.rows - 1 do
    local start = 0
    for col = 0, cols - 1 do
      local zone = values[row * cols + col + 1]
      if col == cols - 1 or values[row * cols + col + 2] ~= zone then
        local bottom, top = edge(row - 0.5, regions.rows), edge(row + 2.5, regions.rows)
        local rgb = tint(palette.style(zone).rgb)
        boxes[#boxes + 1] = ("%d %d %d %d %d"):format(
          edge(start - 0.5, cols),
          edge(col + 0.5, cols),
          bottom,
          top,
          rgb
        )
        start = col + 1
      end
    end
  end
  return boxes
end

--- A blank record breaks a line.
---@param chart cleave.Chart
---@param series cleave.Series
---@return string[]
local function records_of(chart, series)
  local records = {}
  for i = 1, #series.x do
    local x, y = chart.x:place(series.x[i]), chart.y:place(series.y[i])
    if x and y then
      records[#records + 1] = ("%d %d"):format(units(x), units(y))
    elseif #records > 0 and records[#records] ~= "" then
      records[#records + 1] = ""
    end
  end
  return records
end

--- In hundredths of gnuplot's own size. Crowded plots get smaller points.
---@param chart cleave.Chart
---@return integer
local function point_size(chart)
  local count = 0
  for _, series in ipairs(chart.series) do
    count = count + (series.kind == "points" and #series.x or 0)
  end
  return count <= 30 and 110 or count <= 500 and 75 or count <= 3000 and 50 or 25
end

---@param series cleave.Series
---@param size integer
---@return string
local function appearance(series, size)
  local style = series.style
  if series.kind == "rings" then
    return ("with points pointtype 6 pointsize %de-2 linewidth 0.8 linecolor %s"):format(
      size * 2,
      colour(0x222222)
    )
  elseif series.kind == "points" then
    return ("with points pointtype %d pointsize %de-2 linecolor %s"):format(
      style.shape,
      size,
      colour(style.rgb)
    )
  end
  local how = series.marked and ("linespoints pointtype %d pointsize 0.8"):format(style.shape) or "lines"
  local width = style.mark and "2" or "1.3"
  return ("with %s linewidth %s dashtype %d linecolor %s"):format(how, width, style.dash, colour(style.rgb))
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
  self:set(width * #ticks > MAX_LEVEL_TICK_CHARACTERS and "xtics rotate by 45 right" or "xtics norotate")
  self:set("xlabel offset 0, %d", 1 - lines)
  self:set(lines > 1 and "bmargin %d" or "bmargin", lines + 4)
  self:ticks("xtics", ticks)
end

---@param chart cleave.Chart
function Script:chart(chart)
  self:x_ticks(chart.x:ticks(TICKS))
  self:ticks("ytics", chart.y:ticks(TICKS))
  local width, lines = text_size(chart.series, "name")
  local place = width > MAX_SIDE_LEGEND_CHARACTERS and "below" or "outside right top"
  self:set("key %s Left reverse samplen 2 spacing %d.25", place, lines)
  if chart.legend_title then
    self:set("key title %s left", quote(chart.legend_title))
  end
  if chart.regions then
    local how = "using 1:3:1:2:3:4:5 with boxxyerror fillstyle solid noborder linecolor rgb variable"
    self:draw(how, nil, region_boxes(chart.regions))
  else
    self:set 'grid back linetype 1 linewidth 0.6 linecolor rgb "#E4E4E4"'
  end
  local size = math.floor(point_size(chart) * self.point_scale)
  for _, series in ipairs(chart.series) do
    self:draw(appearance(series, size), series.name, records_of(chart, series))
  end
end

---@param names string[]
---@param downward boolean
---@return cleave.Tick[]
local function name_ticks(names, downward)
  local ticks = {}
  for i, name in ipairs(names) do
    local at = (i - 0.5) / #names
    ticks[i] = { at = downward and 1 - at or at, text = name }
  end
  return ticks
end

---@param scale cleave.Scale
function Script:colour_bar(scale)
  local stops = {}
  for i, rgb in ipairs(palette.ramp.rgb) do
    stops[i] = ('%d "#%06X"'):format(i, rgb)
  end
  local ticks = axis
    .new({ { scale.pale, scale.dark } }, { label = "", margin = 0, whole = scale.whole })
    :ticks(TICKS)
  for _, tick in ipairs(scale.pale > scale.dark and ticks or {}) do
    tick.at = 1 - tick.at
  end
  self:set("palette defined (%s)", table.concat(stops, ", "))
  self:set("cbrange [0:%d]", UNITS)
  self:set("cblabel %s offset 0.5", quote(scale.label))
  self:ticks("cbtics", ticks)
end

---@param grid cleave.Grid
function Script:grid(grid)
  local cols, rows = #grid.x.names, #grid.y.names
  self:x_ticks(name_ticks(grid.x.names, false))
  self:ticks("ytics", name_ticks(grid.y.names, true))
  self:colour_bar(grid.scale)
  self:set(
    "object rectangle from graph 0, 0 to graph 1, 1 behind fillstyle solid fillcolor %s",
    colour(NO_VALUE)
  )
  local boxes = {}
  for row, cells in ipairs(grid.cells) do
    local bottom, top = units(1 - row / rows), units(1 - (row - 1) / rows)
    for col, cell in ipairs(cells) do
      local left, right = units((col - 1) / cols), units(col / cols)
      boxes[#boxes + 1] = cell.shade
        and ("%d %d %d %d %d"):format(left, right, bottom, top, units(cell.shade))
      if cell.text ~= "" and (#cell.text + 1) * math.max(cols, rows) <= MAX_CELL_CHARACTERS then
        local ink = colour((cell.shade or 0) >= palette.ramp.dark_from and 0xFFFFFF or 0x222222)
        local x, y = (left + right) // 2, (bottom + top) // 2
        self:set('label %s at %d, %d center front font ",9" textcolor %s', quote(cell.text), x, y, ink)
      end
      if cell == grid.best then
        local outline = "front fillstyle empty border linecolor " .. colour(palette.style(5).rgb)
        self:set("object rectangle from %d, %d to %d, %d linewidth 3 %s", left, bottom, right, top, outline)
      end
    end
  end
  self:draw("using 1:3:1:2:3:4:5 with boxxyerror linecolor palette fillstyle solid border", nil, boxes)
end

--- Everything but the choice of terminal.
---@param plot cleave.Chart|cleave.Grid
---@param point_scale number For a terminal that cannot scale its own points.
---@return string
function script.of(plot, point_scale)
  local self =
    setmetatable({ settings = { PREAMBLE }, parts = {}, data = {}, point_scale = point_scale }, Script)
  self:set("title %s", quote(plot.title or ""))
  self:set("xlabel %s", quote(plot.x.label))
  self:set("ylabel %s", quote(plot.y.label))
  self:set(plot.square and "size square" or "size nosquare")
  self[plot.kind](self, plot)
  local settings, parts = table.concat(self.settings, "\n"), table.concat(self.parts, ", ")
  return ("%s\nplot %s\n%s\n"):format(settings, parts, table.concat(self.data, "\n"))
end

return script
