-- Drives the executable through a pseudo-terminal. It waits for output and never sleeps.
local helpers = require "spec.support.helpers"

local pty = assert(package.loadlib(helpers.build .. "/checks/pty.so", "luaopen_pty"))()

local PATIENCE_SECONDS = 60
-- Readline turns bracketed paste on just before each prompt, once it is ready for keys.
local PROMPT = "\27%[%?2004h.-> "

local Terminal = {}
Terminal.__index = Terminal

local function plain(output)
  return (output:gsub("\27%[[%d;?]*%a", ""):gsub("[\r\a]", ""))
end

-- A home folder holding the given files.
function Terminal.home(files)
  local home = helpers.temporary "home"
  helpers.run { "mkdir", home }
  for name, content in pairs(files or {}) do
    helpers.run { "install", "-D", helpers.temporary("content", content), home .. "/" .. name }
  end
  return home
end

-- Options: `arguments` and `environment` (shell text), and `home`, where the command runs.
function Terminal.start(options)
  local home = helpers.quote(options.home or Terminal.home())
  local command = ('cd %s && exec env -i HOME=%s PATH="$PATH" ASAN_OPTIONS="$ASAN_OPTIONS" TERM=xterm %s %s %s'):format(
    home,
    home,
    options.environment or "",
    helpers.quote(helpers.executable),
    options.arguments or ""
  )
  local descriptor, process = pty.spawn(command, 80, 24)
  return setmetatable({ descriptor = descriptor, process = process, unread = "" }, Terminal)
end

-- Starts, and waits for the first prompt.
function Terminal.prompt(options)
  local self = Terminal.start(options or {})
  self.banner = self:wait(PROMPT)
  return self
end

function Terminal:type(keys)
  assert(pty.write(self.descriptor, keys))
  return self
end

function Terminal:resize(columns, rows)
  assert(pty.resize(self.descriptor, columns, rows))
end

-- Gives the output up to the end of a pattern, as plain text and as it came.
function Terminal:wait(pattern)
  while not self.unread:find(pattern) do
    local more = pty.read(self.descriptor, PATIENCE_SECONDS)
    self.unread = self.unread .. (more or error(("never saw %q in %q"):format(pattern, self.unread), 2))
  end
  local _, last = self.unread:find(pattern)
  local output = self.unread:sub(1, last)
  self.unread = self.unread:sub(last + 1)
  return plain(output), output
end

function Terminal:wait_for_prompt()
  return self:wait(PROMPT)
end

-- Types keys and Enter. Gives what was printed before the next prompt, without the echo.
function Terminal:enter(keys)
  self:type(keys .. "\r"):wait "\27%[%?2004l"
  local output, raw = self:wait(PROMPT)
  return (output:gsub("^\n", ""):gsub("\n?>?> $", "")), raw
end

function Terminal:paste(source)
  return self:enter("\27[200~" .. source .. "\27[201~")
end

-- Waits for the command to end. Gives its exit status and its last output.
function Terminal:finish()
  repeat
    local more = pty.read(self.descriptor, PATIENCE_SECONDS)
    self.unread = self.unread .. (more or "")
  until not more
  return self:close(), plain(self.unread)
end

function Terminal:close()
  self.status = self.status or pty.finish(self.descriptor, self.process)
  return self.status
end
Terminal.__close = Terminal.close

return Terminal
