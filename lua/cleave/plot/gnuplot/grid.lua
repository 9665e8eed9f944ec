--- A grid of shaded cells as gnuplot commands.
local axis = require "cleave.plot.axis"
local palette = require "cleave.plot.palette"
local script = require "cleave.plot.gnuplot.script"

local colour, quote, units = script.colour, script.quote, script.units

local TICKS = 8
local NO_VALUE = 0xDDDDDD
local MAX_CELL_CHARACTERS = 100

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

---@param self cleave.Script
---@param scale cleave.Scale
local function colour_bar(self, scale)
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
  self:set("cbrange [0:%d]", units(1))
  self:set("cblabel %s offset 0.5", quote(scale.label))
  self:ticks("cbtics", ticks)
end

---@param self cleave.Script
---@param grid cleave.Grid
local function draw_grid(self, grid)
  self.ratio = grid.square and #grid.y.names / #grid.x.names or nil
  local cols, rows = #grid.x.names, #grid.y.names
  self:x_ticks(name_ticks(grid.x.names, false))
  self:ticks("ytics", name_ticks(grid.y.names, true))
  colour_bar(self, grid.scale)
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

return draw_grid
