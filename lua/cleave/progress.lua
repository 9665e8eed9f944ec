--- One line of progress on standard error. It shows only on a terminal, once the work proves slow.
local native = require "cleave.native"

local QUIET_SECONDS = 0.3
local REDRAW_SECONDS = 0.1
local BAR_WIDTH = 20

local progress = {
  --- False in processes that share a terminal with the one that reports.
  enabled = true,
}

---@class cleave.ProgressBar
---@field title string
---@field next_draw number
---@field drawn? boolean
local Bar = {}
Bar.__index = Bar

--- Only the outermost bar draws, so that a sweep's is not overwritten by those of its fits.
---@type cleave.ProgressBar?
local outermost

--- Whether `show` would draw now. Test it before building a costly message.
---@return boolean
function Bar:due()
  return self == outermost and native.clock() >= self.next_draw
end

---@param fraction number? From 0 to 1, if known.
---@param message string
function Bar:show(fraction, message)
  if not self:due() then
    return
  end
  self.next_draw, self.drawn = native.clock() + REDRAW_SECONDS, true
  local line = self.title .. " "
  if fraction then
    local filled = math.floor(math.max(0, math.min(1, fraction)) * BAR_WIDTH)
    line = ("%s[%s%s] "):format(line, ("#"):rep(filled), ("."):rep(BAR_WIDTH - filled))
  end
  -- With wrapping off, a long line stays one line that the next can overwrite.
  io.stderr:write("\r\27[?7l", line, message, "\27[K\27[?7h")
end

function Bar:close()
  if self.drawn then
    self.drawn = false
    io.stderr:write "\r\27[K"
  end
  if self == outermost then
    outermost = nil
  end
end
Bar.__close = Bar.close

--- Hold the result in a `<close>` variable.
---@param title string
---@return cleave.ProgressBar
function progress.bar(title)
  local bar = setmetatable({ title = title, next_draw = native.clock() + QUIET_SECONDS }, Bar)
  if not outermost and progress.enabled and native.terminal_size "stderr" and os.getenv "TERM" ~= "dumb" then
    outermost = bar
  end
  return bar
end

return progress
