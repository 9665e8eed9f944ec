--- Draws a figure as text that fits the terminal, with or without colour.
local errors = require "cleave.errors"
local native = require "cleave.native"

---@alias cleave.PlotScreen { width: integer, height: integer, color: boolean }

local terminal = {}

local DEFAULT_WIDTH, DEFAULT_HEIGHT = 80, 23
local WIDEST_DEFAULT, TALLEST_DEFAULT = 100, 30
local MAX_SIDE = 500

---@param options { width: integer?, height: integer?, color: boolean? }
---@return cleave.PlotScreen
local function screen_for(options)
  local cols, rows = native.terminal_size "stdout"
  local color = options.color
  if color == nil then
    color = cols ~= nil and (os.getenv "NO_COLOR" or "") == "" and os.getenv "TERM" ~= "dumb"
  end
  if math.max(options.width or 0, options.height or 0) > MAX_SIDE then
    errors.raise(
      "in the terminal, width and height count characters and are at most %d; pixels need `file`",
      MAX_SIDE
    )
  end
  return {
    width = options.width or math.max(30, math.min(cols or DEFAULT_WIDTH, WIDEST_DEFAULT)),
    height = options.height or math.min(rows and rows - 1 or DEFAULT_HEIGHT, TALLEST_DEFAULT),
    color = color,
  }
end

---@param plot cleave.Chart|cleave.Grid
---@param options table
---@return string
function terminal.render(plot, options)
  local lines_of = require("cleave.plot.terminal." .. plot.kind)
  return table.concat(lines_of(plot, screen_for(options)), "\n")
end

return terminal
