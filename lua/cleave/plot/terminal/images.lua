--- Draws images as lines of text: in colour two pixels to a cell, and without it as shading.
local canvas = require "cleave.plot.terminal.canvas"
local layout = require "cleave.plot.terminal.layout"
local palette = require "cleave.plot.palette"
local text = require "cleave.text"

local GAP = 2
local MIN_TILE_WIDTH = 8
local CUBE, GREYS, GREY_COUNT = 16, 232, 24

--- The nearest of a terminal's 24 greys, or of its cube of 6 x 6 x 6 colours.
---@param rgb integer
---@return integer
local function ansi(rgb)
  if rgb == (rgb & 255) * 0x010101 then
    return GREYS + canvas.part((rgb & 255) / 255, GREY_COUNT)
  end
  local index = 0
  for shift = 16, 0, -8 do
    index = 6 * index + math.max(0, ((rgb >> shift & 255) - 35) // 40)
  end
  return CUBE + index
end

---@param pixels cleave.Pixel[][]
---@param line integer
---@param size { width: integer, height: integer, color: boolean }
---@return string
local function tile_line(pixels, line, size)
  local function pixel(col, down)
    local row = pixels[canvas.part((line - 1 + down) / size.height, #pixels) + 1]
    return row[canvas.part((col - 0.5) / size.width, #row) + 1]
  end
  local cells, shades = {}, palette.ramp.shades
  for col = 1, size.width do
    cells[col] = size.color and canvas.paint("▀", ansi(pixel(col, 0.25).rgb), ansi(pixel(col, 0.75).rgb))
      or shades[canvas.part(pixel(col, 0.5).shade, #shades) + 1]
  end
  return table.concat(cells)
end

---@param images cleave.Images
---@param screen cleave.PlotScreen
---@return string[]
local function image_lines(images, screen)
  local rows, cols = #images.tiles[1].pixels, #images.tiles[1].pixels[1]
  local zoom = math.max(math.ceil(MIN_TILE_WIDTH / cols), (screen.color or cols > 16) and 1 or 2)
  local width = math.min(cols * zoom, screen.width)
  local size = { width = width, height = math.ceil(rows * width / cols / 2), color = screen.color }
  local across, lines = math.min(images.columns or #images.tiles, (screen.width + GAP) // (width + GAP)), {}
  layout.add_centred(lines, images.title, 0, screen.width)
  lines[#lines + 1] = images.y.label ~= "" and layout.fitted(images.y.label, screen.width) or nil
  for first = 1, #images.tiles, across do
    for line = 1, size.height + 1 do
      local parts = {}
      for k = first, math.min(first + across - 1, #images.tiles) do
        local tile = images.tiles[k]
        parts[#parts + 1] = line <= size.height and tile_line(tile.pixels, line, size)
          or text.pad(layout.fitted(tile.caption or "", width), width)
      end
      lines[#lines + 1] = table.concat(parts, (" "):rep(GAP))
    end
  end
  layout.add_centred(lines, images.x.label, 0, screen.width)
  return lines
end

return image_lines
