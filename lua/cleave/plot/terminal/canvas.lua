--- A rectangle of terminal cells to draw on. Lines use Braille, which has 2 by 4 dots a cell.
--- Places run from 0 to 1, from the bottom left corner.
local text = require "cleave.text"

---@class cleave.Canvas
---@field cols integer
---@field rows integer
---@field cells { dots: integer, mark: string?, texture: string?, ink: integer?, paper: integer?, written: boolean? }[][]
local Canvas = {}
Canvas.__index = Canvas

local canvas = {}

local BRAILLE = 0x2800
local LOWER_BLOCKS = 0x2580
local DOT_BITS = { [0] = { [0] = 0x01, 0x02, 0x04, 0x40 }, { [0] = 0x08, 0x10, 0x20, 0x80 } }
local DASH_DOTS, DASH_PERIOD = 1, 3

--- Text in two of a terminal's 256 colours; nil keeps the terminal's own.
---@param s string
---@param ink? integer
---@param paper? integer
---@return string
function canvas.paint(s, ink, paper)
  local codes = (ink and ("\27[38;5;%dm"):format(ink) or "")
    .. (paper and ("\27[48;5;%dm"):format(paper) or "")
  return codes == "" and s or codes .. s .. "\27[0m"
end

--- Which of `count` equal parts a place falls in, from 0.
---@param place number
---@param count integer
---@return integer
function canvas.part(place, count)
  return math.max(0, math.min(count - 1, math.floor(place * count)))
end

---@param cols integer
---@param rows integer
---@return cleave.Canvas
function canvas.new(cols, rows)
  local cells = {}
  for row = 1, rows do
    cells[row] = {}
    for col = 1, cols do
      cells[row][col] = { dots = 0 }
    end
  end
  return setmetatable({ cols = cols, rows = rows, cells = cells }, Canvas)
end

---@param x number
---@param y number
---@param mark string
---@param ink? integer
function Canvas:mark(x, y, mark, ink)
  local cell = self.cells[canvas.part(1 - y, self.rows) + 1][canvas.part(x, self.cols) + 1]
  cell.mark, cell.ink = mark, ink
end

--- Writes a text that starts, ends or is centred at a place, as far as it fits.
---@param x number
---@param y number
---@param s string
---@param align? "left"|"right"
function Canvas:write(x, y, s, align)
  s = text.truncate(text.visible(s), self.cols)
  local cells, width = self.cells[canvas.part(1 - y, self.rows) + 1], text.width(s)
  local before = align == "left" and 0 or align == "right" and width - 1 or width // 2
  local first = 1 + math.max(0, math.min(self.cols - width, canvas.part(x, self.cols) - before))
  for col = first, first + width - 1 do
    if cells[col].written then
      return
    end
  end
  for col = first, first + width - 1 do
    cells[col] = { dots = 0, mark = col == first and s or "", written = true }
  end
end

--- The first and the last column of a stretch. Every stretch has at least one.
---@param left number
---@param right number
---@return integer, integer
function Canvas:columns(left, right)
  local first = math.min(self.cols, math.floor(left * self.cols + 1.5))
  return first, math.max(first, math.floor(right * self.cols + 0.5))
end

--- Fills a rectangle, to an eighth of a cell at its top.
---@param box number[] Its left, right, bottom and top.
---@param fill { ink: integer?, shade: string? } A shade stands in for the blocks.
function Canvas:fill(box, fill)
  local first, last = self:columns(box[1], box[2])
  for up = canvas.part(box[3], self.rows), canvas.part(box[4], self.rows) do
    local eighths = math.max(1, math.min(8, math.floor((box[4] * self.rows - up) * 8 + 0.5)))
    for col = first, last do
      local cell = self.cells[self.rows - up][col]
      cell.mark, cell.ink = fill.shade or utf8.char(LOWER_BLOCKS + eighths), fill.ink
    end
  end
end

--- Draws ├──┤ through the middle of a rectangle, where no bar hides it.
---@param box number[]
function Canvas:spread(box)
  local first, last = self:columns(box[1], box[2])
  local cells = self.cells[canvas.part(1 - (box[3] + box[4]) / 2, self.rows) + 1]
  for col = first, first < last and last or 0 do
    cells[col].mark = cells[col].mark or col == first and "├" or col == last and "┤" or "─"
  end
end

--- Returns a function that extends a line to a place, or lifts the pen if it gets none.
---@param ink? integer
---@param dashed? boolean
---@return fun(x: number?, y: number?)
function Canvas:pen(ink, dashed)
  local across, down, travelled = nil, nil, 0
  local function dot(i, j)
    if not dashed or travelled % DASH_PERIOD < DASH_DOTS then
      local cell = self.cells[j // 4 + 1][i // 2 + 1]
      cell.dots, cell.ink = cell.dots | DOT_BITS[i % 2][j % 4], ink
    end
    travelled = travelled + 1
  end
  return function(x, y)
    if not (x and y) then
      across, down = nil, nil
      return
    end
    local i, j = canvas.part(x, 2 * self.cols), canvas.part(1 - y, 4 * self.rows)
    local steps = across and math.max(math.abs(i - across), math.abs(j - down)) or 1
    for step = steps - 1, 0, -1 do
      local back = step / steps
      dot(math.floor(i + ((across or i) - i) * back + 0.5), math.floor(j + ((down or j) - j) * back + 0.5))
    end
    across, down = i, j
  end
end

--- One line of text, with escape codes only where the colours change.
---@param row integer From the top.
---@return string
function Canvas:line(row)
  local cells, runs, run = self.cells[row], {}, {}
  for col, cell in ipairs(cells) do
    run[#run + 1] = cell.mark or (cell.dots > 0 and utf8.char(BRAILLE + cell.dots)) or cell.texture or " "
    local following = cells[col + 1]
    if not following or following.ink ~= cell.ink or following.paper ~= cell.paper then
      runs[#runs + 1], run = canvas.paint(table.concat(run), cell.ink, cell.paper), {}
    end
  end
  return table.concat(runs)
end

return canvas
