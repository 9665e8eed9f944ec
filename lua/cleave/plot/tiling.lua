--- Where images lie in a picture. Lengths are in widths of one image.
local tiling = {}

local GAP, CAPTION_PER_COLUMN = 0.12, 0.034
local MAX_ONE_ROW = 6

--- `ratio` is the whole height over the whole width, and `tile_height` leaves out the caption.
---@param images cleave.Images
---@return { columns: integer, across: number, down: number, tile_height: number, width: number, height: number, ratio: number }
function tiling.of(images)
  local count, pixels = #images.tiles, images.tiles[1].pixels
  local tile_height = #pixels / #pixels[1]
  local rows = count <= MAX_ONE_ROW and 1 or math.ceil(math.sqrt(count / 4 / tile_height))
  local columns = math.min(count, images.columns or math.ceil(count / rows))
  local caption = images.tiles[1].caption and CAPTION_PER_COLUMN * math.max(columns, 3) or 0
  local across, down = 1 + GAP, tile_height + GAP + caption
  local width, height = columns * across - GAP, math.ceil(count / columns) * down - GAP
  return {
    columns = columns,
    across = across,
    down = down,
    tile_height = tile_height,
    width = width,
    height = height,
    ratio = height / width,
  }
end

return tiling
