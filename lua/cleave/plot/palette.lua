--- Colours and marks. Each has a form for files and a form for a terminal with 256 colours.
local palette = {}

---@class cleave.Style
---@field rgb integer
---@field ansi integer
---@field ansi_tint? integer The pale form, for a class's region.
---@field shape? integer Gnuplot's point type.
---@field mark? string
---@field hollow? string The mark of a support vector.
---@field texture? string Fills a region where there is no colour.
---@field dash? integer Gnuplot's dash type; 1 is solid.
---@field width? number Of a line in a file.

--- Okabe and Ito's colours, then Tol's, which stay apart under the common kinds of colour blindness.
local COLOURS = {
  { rgb = 0x0072B2, ansi = 32, ansi_tint = 153 },
  { rgb = 0xD55E00, ansi = 166, ansi_tint = 223 },
  { rgb = 0x009E73, ansi = 35, ansi_tint = 158 },
  { rgb = 0xCC79A7, ansi = 169, ansi_tint = 225 },
  { rgb = 0xE69F00, ansi = 178, ansi_tint = 230 },
  { rgb = 0x56B4E9, ansi = 75, ansi_tint = 195 },
  { rgb = 0x555555, ansi = 243, ansi_tint = 253 },
  { rgb = 0x882255, ansi = 125, ansi_tint = 218 },
  { rgb = 0x332288, ansi = 62, ansi_tint = 189 },
  { rgb = 0x999933, ansi = 100, ansi_tint = 187 },
}

--- From low to high, for groups that have an order.
local ORDERED_COLOURS = {
  { rgb = 0x440154, ansi = 91 },
  { rgb = 0x3B528B, ansi = 61 },
  { rgb = 0x21918C, ansi = 30 },
  { rgb = 0x5EC962, ansi = 77 },
  { rgb = 0xE0C800, ansi = 184 },
}

local SHAPES = { 7, 9, 5, 13, 11, 15, 1, 2, 3 }
local MARKS = { "●", "▲", "■", "◆", "▼", "★", "◀", "▶" }
local HOLLOW_MARKS = { "○", "△", "□", "◇", "▽", "☆", "◁", "▷" }
local TEXTURES = { " ", "/", "-", "\\", "|", "~", "'", "^", ",", "=" }
local DASHES = 5

palette.max_series = 30
palette.colours = #COLOURS
--- How much of its colour a class's region has.
palette.region_tint = 0.17
palette.ordered_groups = #ORDERED_COLOURS

---@type table<string, cleave.Style>
palette.guides = {
  solid = { rgb = 0x222222, ansi = 244, dash = 1 },
  dashed = { rgb = 0x666666, ansi = 246, dash = 2 },
  spotlight = { rgb = 0xD7191C, ansi = 160, hollow = "◉", width = 2.2 },
}

--- From little to much, as one hue that darkens.
palette.ramp = {
  rgb = { 0xF7FBFF, 0xC6DBEF, 0x6BAED6, 0x2171B5, 0x08306B },
  ansi = { 231, 195, 153, 117, 75, 32, 25, 18 },
  shades = { " ", "░", "▒", "▓", "█" },
  dark_from = 0.58,
}

--- The colour that lies a share of the way from white to another.
---@param rgb integer
---@param share number
---@return integer
function palette.tint(rgb, share)
  local pale = 0
  for shift = 0, 16, 8 do
    pale = pale | math.floor(255 - share * (255 - (rgb >> shift & 255)) + 0.5) << shift
  end
  return pale
end

---@generic T
---@param list T[]
---@param index integer
---@return T
local function cycle(list, index)
  return list[(index - 1) % #list + 1]
end

--- The style of a series. Shapes differ as well as colours, so that print in grey still reads.
---@param index integer
---@param ordered? boolean
---@return cleave.Style
function palette.style(index, ordered)
  local colour = cycle(ordered and ORDERED_COLOURS or COLOURS, index)
  local letter = string.char(("a"):byte() + (index - #MARKS - 1) % 26)
  return {
    rgb = colour.rgb,
    ansi = colour.ansi,
    ansi_tint = colour.ansi_tint,
    shape = cycle(SHAPES, index),
    mark = MARKS[index] or letter,
    hollow = HOLLOW_MARKS[index] or letter:upper(),
    texture = cycle(TEXTURES, index),
    dash = (index - 1) % DASHES + 1,
  }
end

return palette
