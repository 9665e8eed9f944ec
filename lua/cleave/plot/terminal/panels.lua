--- Draws figures side by side as lines of text. Those that find no room go below.
local layout = require "cleave.plot.terminal.layout"
local text = require "cleave.text"

local GAP = 2
local MIN_WIDTH, MIN_HEIGHT = 30, 14

---@param panels cleave.Panels
---@param screen cleave.PlotScreen
---@return string[]
local function panel_lines(panels, screen)
  local lines, columns = {}, math.max(1, math.min(panels.columns, (screen.width + GAP) // (MIN_WIDTH + GAP)))
  layout.add_centred(lines, panels.title, 0, screen.width)
  local width = (screen.width + GAP) // columns - GAP
  local height = math.max(MIN_HEIGHT, (screen.height - #lines) // math.ceil(#panels / columns))
  local top, part = 0, { width = width, height = height, color = screen.color }
  for i, panel in ipairs(panels) do
    local indent = (i - 1) % columns * (width + GAP)
    top = indent == 0 and #lines or top
    for row, line in ipairs(require("cleave.plot.terminal." .. panel.kind)(panel, part)) do
      local before = lines[top + row] or ""
      lines[top + row] = before .. (" "):rep(indent - text.width((before:gsub("\27%[[%d;]*m", "")))) .. line
    end
  end
  return lines
end

return panel_lines
