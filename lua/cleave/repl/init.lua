--- The prompt: a session on standard input, with its history and start-up file.
local History = require "cleave.repl.history"
local Session = require "cleave.repl.session"
local native = require "cleave.native"
local style = require "cleave.repl.style"

local repl = {}

local BANNER = "Try  cleave.svm():fit(cleave.datasets.iris())  or type ? for a tour."

local stdout = io.stdout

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

--- It runs as if typed, so its locals stay.
---@param session cleave.Session
local function run_startup_file(session)
  local path = user_file("XDG_CONFIG_HOME", ".config", "init.lua")
  local file <close> = path and io.open(path)
  if file then
    session.chunk_name = "@" .. path
    local compiled = session.scope:compile(file:read "a" or "", session.chunk_name)
    compiled.silent = true
    session:execute(compiled)
  end
end

---@param session cleave.Session
---@param line string
---@return boolean
local function asks_to_leave(session, line)
  local word = line:match "^%s*(%a+)%s*$" or line:match "^%s*(%a+)%(%)%s*$"
  return (word == "exit" or word == "quit") and session.scope:get(word) == nil
end

--- Runs until the input ends.
---@param use_startup_file boolean
function repl.run(use_startup_file)
  local session = Session.new()
  if native.terminal_size "stdin" then
    os.setlocale("C.UTF-8", "ctype") -- Readline keeps this unless the environment names a locale
    session.history = History.load(user_file("XDG_STATE_HOME", ".local/state", "history"))
    stdout:write(style.out("faint", BANNER), "\n")
    if use_startup_file then
      run_startup_file(session)
    end
  end
  while true do
    local line = session:read_line()
    if line == nil then
      stdout:write "\n"
      return
    elseif line and asks_to_leave(session, line) then
      return
    elseif line and line:find "%S" then
      session:handle(line)
    end
  end
end

return repl
