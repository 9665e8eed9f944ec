--- Errors as the prompt shows them: the message and the user's own lines, not the library's.
local errors = require "cleave.errors"
local style = require "cleave.repl.style"
local text = require "cleave.text"

---@class cleave.Failure
---@field value any What was raised.
---@field frames { source: string, place: string, line: integer }[] Innermost first.

local failure = {}

local LIBRARY = debug.getinfo(1, "S").source:gsub("repl/failure%.lua$", "")
local MAX_FRAMES, MAX_DEPTH = 6, 200

--- The message handler.
---@param value any
---@return cleave.Failure
function failure.capture(value)
  local frames = {}
  for level = 2, MAX_DEPTH do
    local info = debug.getinfo(level, "Sl")
    if not info or #frames == MAX_FRAMES then
      break
    end
    local place = info.short_src .. ":" .. info.currentline
    local repeated = #frames > 0 and frames[#frames].place == place
    if info.currentline > 0 and info.source:sub(1, #LIBRARY) ~= LIBRARY and not repeated then
      frames[#frames + 1] = { source = info.source, place = place, line = info.currentline }
    end
  end
  return { value = value, frames = frames }
end

--- A syntax error, as a failure at the line that it names.
---@param message string
---@param chunk_name string
---@return cleave.Failure
function failure.of_syntax(message, chunk_name)
  local place, line = message:match "^(.-:(%d+)): "
  return {
    value = message,
    frames = { place and { source = chunk_name, place = place, line = tonumber(line) } },
  }
end

---@param source string A chunk name.
---@param typed table<string, string>
---@return string
local function source_text(source, typed)
  local file <close> = not typed[source] and source:sub(1, 1) == "@" and io.open(source:sub(2)) or nil
  return typed[source] or file and file:read "a" or ""
end

---@param source string
---@param number integer
---@return string
local function line_of(source, number)
  for line in (source .. "\n"):gmatch "[ \t]*(.-)\n" do
    number = number - 1
    if number == 0 then
      return line
    end
  end
  return ""
end

---@param value any
---@return string
local function message_of(value)
  if type(value) == "string" then
    return value
  end
  local shown, line = pcall(require("cleave.repl.show").line, value, 200, function(_, plain)
    return plain
  end)
  return shown and line or errors.show(value)
end

--- The message without a position that the frames repeat, or that lies in the library.
---@param failed cleave.Failure
---@return string
local function headline(failed)
  local message = message_of(failed.value)
  local place = message:match "^([^\n]-:%d+): "
  local redundant = place and place:find "cleave/[%w_/]+%.lua:%d+$"
  for _, frame in ipairs(failed.frames) do
    redundant = redundant or frame.place == place
  end
  -- The prompt's locals are upvalues only by the way that they are kept.
  return ((redundant and errors.reason(message) or message):gsub("%(upvalue '", "(local '"))
end

--- What a newcomer may have meant by a name that is nil.
---@param message string
---@return string
local function hint(message)
  return message:find "nil value %(global 'help'%)$" and "; type ? for help, or ?svm" or ""
end

---@param failed cleave.Failure
---@param typed table<string, string> The source of each input, by chunk name.
---@param current string The chunk name of the input that failed.
---@return string
function failure.describe(failed, typed, current)
  local message = headline(failed):gsub("[^\n\t]+", text.visible)
  local lines = {
    errors.is_interrupt(message) and message:match "interrupted!.*"
      or style.err("error", "error: ") .. message .. hint(message),
  }
  local frames = failed.frames
  local in_plain_sight = #frames == 1 and frames[1].source == current and not typed[current]:find "\n"
  for _, frame in ipairs(in_plain_sight and {} or frames) do
    local line = line_of(source_text(frame.source, typed), frame.line)
    lines[#lines + 1] = style.err("faint", "  at " .. frame.place .. "  ")
      .. text.truncate(text.visible(line), 100)
  end
  return table.concat(lines, "\n")
end

return failure
