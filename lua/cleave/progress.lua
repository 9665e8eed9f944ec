--- One line of progress, on a terminal's standard error or in a notebook, once the work proves slow.
local frontend = require "cleave.frontend"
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
---@field display? string Its place in a notebook.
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
  local publish = frontend.publisher()
  if publish then
    self.display = publish({ ["text/plain"] = line .. message }, self.display)
  else -- with wrapping off, a long line stays one line that the next can overwrite
    io.stderr:write("\r\27[?7l", line, message, "\27[K\27[?7h")
  end
end

function Bar:close()
  local drawn, publish = self.drawn, frontend.publisher()
  self.drawn, outermost = false, self ~= outermost and outermost or nil
  if drawn and publish then
    publish({ ["text/plain"] = "" }, self.display)
  elseif drawn then
    io.stderr:write "\r\27[K"
  end
end
Bar.__close = Bar.close

--- Hold the result in a `<close>` variable.
---@param title string
---@return cleave.ProgressBar
function progress.bar(title)
  local bar = setmetatable({ title = title, next_draw = native.clock() + QUIET_SECONDS }, Bar)
  local visible = frontend.publisher() or native.terminal_size "stderr" and os.getenv "TERM" ~= "dumb"
  if not outermost and progress.enabled and visible then
    outermost = bar
  end
  return bar
end

return progress
