--- Images as gnuplot commands.
local script = require "cleave.plot.gnuplot.script"
local text = require "cleave.text"
local tiling = require "cleave.plot.tiling"

local units = script.units

local CAPTION_CHARACTERS_ACROSS = 100

---@param boxes string[]
---@param pixels cleave.Pixel[][]
---@param area cleave.PictureArea
local function add_pixels(boxes, pixels, area)
  local rows, cols = #pixels, #pixels[1]
  for i, row in ipairs(pixels) do
    local top, bottom = 1 - (i - 1) / rows, 1 - i / rows
    for j, pixel in ipairs(row) do
      boxes[#boxes + 1] = ("%d %d %d %d %d"):format(
        units(area.left + area.width * (j - 1) / cols),
        units(area.left + area.width * j / cols),
        units(area.bottom + area.height * bottom),
        units(area.bottom + area.height * top),
        pixel.rgb
      )
    end
  end
end

---@param self cleave.Script
---@param images cleave.Images
local function draw_images(self, images)
  local layout, boxes = tiling.of(images), {}
  self.ratio = layout.ratio
  self:set "border 0; unset tics"
  for k, tile in ipairs(images.tiles) do
    local area = { width = 1 / layout.width, height = layout.tile_height / layout.height }
    area.left = (k - 1) % layout.columns * layout.across / layout.width
    area.bottom = 1 - (k - 1) // layout.columns * layout.down / layout.height - area.height
    add_pixels(boxes, tile.pixels, area)
    local left, right, bottom = units(area.left), units(area.left + area.width), units(area.bottom)
    local outline = "front noclip linewidth 0.5 fillstyle empty border linecolor " .. script.colour(0xAAAAAA)
    self:set(
      "object rectangle from %d, %d to %d, %d %s",
      left,
      bottom,
      right,
      units(area.bottom + area.height),
      outline
    )
    if tile.caption then
      local caption = text.truncate(text.visible(tile.caption), CAPTION_CHARACTERS_ACROSS // layout.columns)
      self:set(
        'label %s at %d, %d center offset 0, -0.7 font ",9"',
        script.quote(caption),
        (left + right) // 2,
        bottom
      )
    end
  end
  self:draw(script.COLOURED_BOXES .. " border", nil, boxes) -- borders cover the seams
end

return draw_images
