--- Reads an input, runs it, and shows its results or its error. The notebook kernel uses this too,
--- with its own `read_line`, `show` and `report`.
local Scope = require "cleave.repl.scope"
local commands = require "cleave.repl.commands"
local errors = require "cleave.errors"
local failure = require "cleave.repl.failure"
local habits = require "cleave.repl.habits"
local native = require "cleave.native"
local show = require "cleave.repl.show"
local style = require "cleave.repl.style"
local terminal = require "cleave.terminal"

local SLOW_SECONDS = 1

local stdin, stdout, stderr, pack = io.stdin, io.stdout, io.stderr, table.pack

---@class cleave.Session
---@field scope cleave.Scope
---@field history? cleave.History Nil unless the input is a terminal.
---@field interrupted? boolean Whether Ctrl-C stopped the input in hand.
---@field count integer Of inputs so far.
---@field chunk_name string Of the input in hand.
local Session = {}
Session.__index = Session

---@return cleave.Session
function Session.new()
  local self = setmetatable({ scope = Scope.new(), count = 0 }, Session)
  function self.scope.show(...)
    self:show(pack(...))
  end
  return self
end

---@param message string
local function remark(message)
  stdout:flush()
  stderr:write(message, "\n")
end

---@param failed cleave.Failure
function Session:report(failed)
  local after_echo = errors.is_interrupt(failed.value) and self.history and "\n" or ""
  remark(after_echo .. failure.describe(failed, self.scope.sources, self.chunk_name))
end

--- Runs code that may fail or be interrupted, and reports if it does.
---@param f function
---@return { n: integer }? results
function Session:attempt(f)
  local outcome = pack(terminal.call(f, failure.capture))
  local moved = self.scope:rescue_standard_globals()
  if moved then
    errors.notice("the library needs the global '%s', so yours is now a local of that name", moved)
  end
  if not outcome[1] then
    -- The failure is a string if there was no room to run the handler.
    local failed = type(outcome[2]) == "table" and outcome[2] or { value = outcome[2], frames = {} }
    self.interrupted = errors.is_interrupt(failed.value)
    return self:report(failed)
  end
  return table.move(outcome, 2, outcome.n, 1, { n = outcome.n - 1 })
end

---@param seconds number
---@return string
local function duration(seconds)
  if seconds < 0.001 then
    return ("%.0f µs"):format(seconds * 1e6)
  end
  return seconds < 0.9995 and ("%.3g ms"):format(seconds * 1e3) or ("%.2f s"):format(seconds)
end

---@param results { n: integer }
function Session.show(_, results)
  stdout:write(show.results(results, show.screen()), "\n")
end

---@param failed boolean
function Session:give_hint(failed)
  local hint = not self.interrupted and habits.hint(self.scope.sources[self.chunk_name], self.scope, failed)
  if hint then
    remark(style.err("faint", "hint: " .. hint))
  end
end

---@param compiled cleave.Compiled
---@param timed? boolean
function Session:execute(compiled, timed)
  if not compiled.chunk then
    self:report(failure.of_syntax(compiled.message, self.chunk_name))
    return self:give_hint(true)
  end
  local start = native.clock()
  local results = self:attempt(compiled.chunk)
  local seconds = native.clock() - start
  if results and results.n > 0 then
    self.scope:declare("_", results[1])
    self:attempt(function()
      if not compiled.silent then
        self:show(results)
      end
    end)
  end
  self:give_hint(not results)
  if timed or self.history and seconds >= SLOW_SECONDS then
    remark(style.err("faint", "(" .. duration(seconds) .. ")"))
  end
end

--- Gives the line; or nil at the end of input; or false after Ctrl-C.
---@param earlier string? The lines of this input so far.
---@return string|false|nil
function Session:read_line(earlier)
  local chosen = rawget(_G, earlier and "_PROMPT2" or "_PROMPT")
  local prompt = type(chosen) == "string" and chosen or earlier and ">> " or "> "
  stdout:write(self.history and "" or prompt)
  stdout:flush()
  if not self.history then
    return stdin:read "l"
  end
  -- The marks tell Readline that colour codes take no room.
  return terminal.read((style.out("prompt", prompt):gsub("\27%[%d+m", "\1%0\2")), function(before)
    return require("cleave.repl.complete").at_end((earlier and earlier .. "\n" or "") .. before, self.scope)
  end)
end

--- Reads on until the input is whole. `=x` is the older way to ask lua5.4 for a value.
---@param input string Its first line.
---@return string input
---@return cleave.Compiled? compiled Nil after Ctrl-C.
function Session:read_rest(input)
  while true do
    local source = input:gsub("^(%s*)%%time", "%1"):gsub("^=", "")
    local compiled = self.scope:compile(source, self.chunk_name)
    local unfinished = compiled.unfinished and not habits.opens_python_block(source)
    local line = unfinished and self:read_line(input)
    if not unfinished or line == nil then
      return input, compiled
    elseif not line then
      return input, nil
    end
    input = input .. "\n" .. line:gsub("^%s*>> ", "")
  end
end

--- The inputs of a transcript: its lines after `>`, each with the `>>` lines that follow. The other
--- lines are output. Any other text is one input.
---@param text string
---@return string[]
local function inputs_of(text)
  if not text:find "^%s*>+ " then
    return { text }
  end
  local inputs = {}
  for prompt, code in ("\n" .. text):gmatch "\n *(>+) ([^\n]*)" do
    if prompt == ">>" and #inputs > 0 then
      inputs[#inputs] = inputs[#inputs] .. "\n" .. code
    else
      inputs[#inputs + 1] = code
    end
  end
  return inputs
end

---@param text string What was typed or pasted.
function Session:handle(text)
  self.interrupted = false
  for _, input in ipairs(inputs_of(text)) do
    if not self.interrupted then
      self:handle_input(input)
    end
  end
end

---@param line string
function Session:handle_input(line)
  self.count = self.count + 1
  self.chunk_name = "=input " .. self.count
  local command, input, compiled = commands.find(line, self.scope, show.screen()), line, nil
  if not command then
    input, compiled = self:read_rest(line)
  end
  if self.history then
    self.history:add(input)
  end
  if command then
    self:attempt(command)
  elseif compiled then
    self:execute(compiled, input:find "^%s*%%time" ~= nil)
  end
end

return Session
