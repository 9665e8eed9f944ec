--- Colour, where the terminal and NO_COLOR allow it.
local native = require "cleave.native"

local CODES = { strong = 1, faint = 2, error = 31, string = 32, prompt = 34, keyword = 35, number = 36 }

---@alias cleave.Paint fun(role: string, text: string): string

---@param stream "stdout"|"stderr"
---@return cleave.Paint
local function painter(stream)
  local coloured = native.terminal_size(stream)
    and (os.getenv "NO_COLOR" or "") == ""
    and (os.getenv "TERM" or "dumb") ~= "dumb"
  return function(role, text)
    return coloured and ("\27[" .. CODES[role] .. "m" .. text .. "\27[0m") or text
  end
end

return { out = painter "stdout", err = painter "stderr" }
