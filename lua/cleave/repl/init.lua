--- The prompt: reads an input, runs it, and prints its results or its error.
local History = require "cleave.repl.history"
local Scope = require "cleave.repl.scope"
local commands = require "cleave.repl.commands"
local errors = require "cleave.errors"
local failure = require "cleave.repl.failure"
local native = require "cleave.native"
local show = require "cleave.repl.show"
local style = require "cleave.repl.style"
local terminal = require "cleave.terminal"

local repl = {}

local BANNER = "Try  cleave.svm():fit(cleave.datasets.iris())  or type ? for a tour."
local SLOW_SECONDS = 1

local stdin, stdout, stderr, pack = io.stdin, io.stdout, io.stderr, table.pack

---@class cleave.Session
---@field scope cleave.Scope
---@field history? cleave.History Nil unless the input is a terminal.
---@field count integer Of inputs so far.
---@field chunk_name string Of the input in hand.
local Session = {}
Session.__index = Session

--- A file of cleave's in one of the XDG folders.
---@param variable string
---@param usual string The folder under the home folder, for when the variable is not set.
---@param name string
---@return string?
local function user_file(variable, usual, name)
  local home = os.getenv "HOME"
  local folder = (os.getenv(variable) or ""):match "^/.*" or home and home .. "/" .. usual
  return folder and folder .. "/cleave/" .. name
end

---@param message string
local function remark(message)
  stdout:flush()
  stderr:write(message, "\n")
end

---@param failed cleave.Failure|string A string if there was no room to run the handler.
function Session:report(failed)
  failed = type(failed) == "table" and failed or { value = failed, frames = {} }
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
    return self:report(outcome[2])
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

---@param compiled cleave.Compiled
---@param timed? boolean
function Session:execute(compiled, timed)
  if not compiled.chunk then
    return self:report(failure.of_syntax(compiled.message, self.chunk_name))
  end
  local start = native.clock()
  local results = self:attempt(compiled.chunk)
  local seconds = native.clock() - start
  if results and results.n > 0 then
    self.scope:declare("_", results[1])
    self:attempt(function()
      stdout:write(compiled.silent and "" or show.results(results, show.screen()) .. "\n")
    end)
  end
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
    local line = compiled.unfinished and self:read_line(input)
    if not compiled.unfinished or line == nil then
      return input, compiled
    elseif not line then
      return input, nil
    end
    input = input .. "\n" .. line
  end
end

---@param line string
function Session:handle(line)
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

--- It runs as if typed, so its locals stay.
function Session:run_startup_file()
  local path = user_file("XDG_CONFIG_HOME", ".config", "init.lua")
  local file <close> = path and io.open(path)
  if file then
    self.chunk_name = "@" .. path
    local compiled = self.scope:compile(file:read "a" or "", self.chunk_name)
    compiled.silent = true
    self:execute(compiled)
  end
end

---@param line string
---@return boolean
function Session:asks_to_leave(line)
  local word = line:match "^%s*(%a+)%s*$" or line:match "^%s*(%a+)%(%)%s*$"
  return (word == "exit" or word == "quit") and self.scope:get(word) == nil
end

--- Runs until the input ends.
---@param use_startup_file boolean
function repl.run(use_startup_file)
  local self = setmetatable({ scope = Scope.new(), count = 0 }, Session)
  if native.terminal_size "stdin" then
    os.setlocale("C.UTF-8", "ctype") -- Readline keeps this unless the environment names a locale
    self.history = History.load(user_file("XDG_STATE_HOME", ".local/state", "history"))
    stdout:write(style.out("faint", BANNER), "\n")
    if use_startup_file then
      self:run_startup_file()
    end
  end
  while true do
    local line = self:read_line()
    if line == nil then
      stdout:write "\n"
      return
    elseif line and self:asks_to_leave(line) then
      return
    elseif line and line:find "%S" then
      self:handle(line)
    end
  end
end

return repl
