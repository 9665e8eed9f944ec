--- Draws a figure as text that fits the terminal, with or without colour.
local errors = require "cleave.errors"
local native = require "cleave.native"

---@alias cleave.PlotScreen { width: integer, height: integer, color: boolean }

local terminal = {}

local DEFAULT_WIDTH, DEFAULT_HEIGHT = 80, 23
local WIDEST_DEFAULT, TALLEST_DEFAULT = 100, 30
local MAX_SIDE = 500
--- How many frames of an animation are printed where none can replace another.
local STILLS = 4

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

--- The figure as text. An animation gives a few of its frames.
---@param plot cleave.Figure
---@param options table
---@return string
function terminal.render(plot, options)
  if plot.kind == "animation" then
    local stills, count = {}, math.min(STILLS, #plot)
    for i = 1, count do
      stills[i] = terminal.render(plot[#plot - (count - i) * (#plot - 1) // math.max(1, count - 1)], options)
    end
    return table.concat(stills, "\n\n")
  end
  local lines_of = require("cleave.plot.terminal." .. plot.kind)
  return table.concat(lines_of(plot, screen_for(options)), "\n")
end

--- Draws each frame over the one before.
---@param animation cleave.Animation
---@param options table
local function play(animation, options)
  local back = ""
  for i, frame in ipairs(animation) do
    local picture, lines = (terminal.render(frame, options) .. "\n"):gsub("\n", "\27[K\n")
    io.write(back, picture, "\27[J"):flush()
    back = ("\27[%dF"):format(lines)
    local due = native.clock() + (i < #animation and animation.delay or 0)
    while native.clock() < due do
      native.wait({}, due - native.clock())
    end
  end
end

---@param plot cleave.Figure
---@param options table
function terminal.show(plot, options)
  if plot.kind == "animation" and native.terminal_size "stdout" and os.getenv "TERM" ~= "dumb" then
    play(plot --[[@as cleave.Animation]], options)
  else
    io.write(terminal.render(plot, options), "\n")
  end
end

return terminal
