--- Draws a grid of shaded cells as lines of text.
local axis = require "cleave.plot.axis"
local canvas = require "cleave.plot.terminal.canvas"
local errors = require "cleave.errors"
local layout = require "cleave.plot.terminal.layout"
local palette = require "cleave.plot.palette"
local tables = require "cleave.tables"
local text = require "cleave.text"

local MAX_CELL_WIDTH = 12
local MAX_COUNT_DIGITS = 14
local DARK_INK, LIGHT_INK = 16, 231

--- One line of a cell: its text on the colour of its shade, or without colour amid shading.
---@param cell cleave.Cell
---@param label string
---@param width integer
---@param color boolean
---@return string
local function cell_line(cell, label, width, color)
  local ramp, spare = palette.ramp, width - text.width(label)
  if not color and label ~= "" and spare >= 4 then
    label, spare = " " .. label .. " ", spare - 2
  end
  local fill = not color and cell.shade and ramp.shades[canvas.part(cell.shade, #ramp.shades) + 1] or " "
  local line = fill:rep(spare - spare // 2) .. label .. fill:rep(spare // 2)
  if not (color and cell.shade) then
    return line
  end
  local step = canvas.part(cell.shade, #ramp.ansi)
  return canvas.paint(
    line,
    step / #ramp.ansi >= ramp.dark_from and LIGHT_INK or DARK_INK,
    ramp.ansi[step + 1]
  )
end

---@param grid cleave.Grid
---@param color boolean
---@return table[]
local function scale_entries(grid, color)
  local steps, ramp = #(color and palette.ramp.ansi or palette.ramp.shades), ""
  for step = 1, steps do
    ramp = ramp .. cell_line({ shade = (step - 0.5) / steps, text = "" }, "", 2, color)
  end
  local digits = grid.scale.digits or MAX_COUNT_DIGITS
  local entries = {
    {
      sample = "",
      sample_width = 0,
      name = ("%s: %s"):format(grid.scale.label, axis.format(grid.scale.pale, digits)),
    },
    { sample = ramp .. "  ", sample_width = 2 * steps + 2, name = axis.format(grid.scale.dark, digits) },
  }
  entries[3] = grid.best and { sample = "", sample_width = 0, name = " * best" }
  return entries
end

---@param texts string[]
---@return integer
local function widest(texts)
  return math.max(0, table.unpack(tables.map(texts, text.width)))
end

--- A text leaves the cell's first column to the shade or the star, or it would run into its neighbour.
---@param cell cleave.Cell
---@param width integer
---@param star string
---@return string
local function cell_label(cell, width, star)
  if #cell.text >= width then
    return star
  end
  return #cell.text + #star < width and cell.text .. star or star .. cell.text
end

--- Adds a row of cells, `height` lines tall, with their text and the row's name in the middle.
---@param lines string[]
---@param cells cleave.Cell[]
---@param name string Padded to the width of all names.
---@param shape { width: integer, height: integer, color: boolean, best: cleave.Cell? }
local function add_cell_row(lines, cells, name, shape)
  for line = 1, shape.height do
    local middle = line == (shape.height + 1) // 2
    local parts = { middle and name .. " ┤" or (" "):rep(text.width(name)) .. " │" }
    for col, cell in ipairs(cells) do
      local label = cell_label(cell, shape.width, cell == shape.best and "*" or "")
      parts[col + 1] = cell_line(cell, middle and label or "", shape.width, shape.color)
    end
    lines[#lines + 1] = table.concat(parts) .. "│"
  end
end

---@param grid cleave.Grid
---@param screen cleave.PlotScreen
---@return string[]
local function grid_lines(grid, screen)
  local names = tables.map(grid.y.names, function(name)
    return layout.fitted(name, screen.width // 4)
  end)
  local indent, count = widest(names) + 1, #grid.x.names
  local width = math.min(MAX_CELL_WIDTH, (screen.width - indent - 2) // count)
  if width == 0 then
    errors.raise(
      '%d columns of cells do not fit the terminal; write the plot with { file = "plot.png" }',
      count
    )
  end
  local height = #names * 3 + layout.frame_rows + 2 <= screen.height and 3 or 1
  local lines, labels = {}, {}
  layout.add_centred(lines, grid.title, 0, screen.width)
  lines[#lines + 1] = grid.y.label ~= "" and layout.fitted(grid.y.label, screen.width) or nil
  lines[#lines + 1] = (" "):rep(indent) .. "┌" .. ("─"):rep(width * count) .. "┐"
  for row, cells in ipairs(grid.cells) do
    local shape = { width = width, height = height, color = screen.color, best = grid.best }
    add_cell_row(lines, cells, text.pad(names[row], indent - 1, "right"), shape)
  end
  local edge = ("─"):rep(width // 2) .. "┬" .. ("─"):rep(width - width // 2 - 1)
  lines[#lines + 1] = (" "):rep(indent) .. "└" .. edge:rep(count) .. "┘"
  for col, name in ipairs(grid.x.names) do
    local column = indent + 2 + (col - 1) * width + width // 2
    labels[col] = {
      column = column,
      text = layout.fitted(name, math.max(layout.max_stagger * width - 1, MAX_CELL_WIDTH // 2)),
    }
  end
  layout.add_labels(lines, labels, screen.width, layout.max_stagger)
  layout.add_centred(lines, grid.x.label, indent + 1, math.max(width * count, screen.width // 4))
  layout.add_legend(lines, scale_entries(grid, screen.color), 2, screen.width)
  return lines
end

return grid_lines
