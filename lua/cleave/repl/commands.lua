--- What the prompt takes besides Lua: ?topic, !command, %vars and %reload.
local errors = require "cleave.errors"
local native = require "cleave.native"
local style = require "cleave.repl.style"
local text = require "cleave.text"

--- `%time` is listed here, but the session runs it, since what follows it is ordinary input.
local commands = { names = { "reload", "time", "vars" } }

---@param topic string
---@param scope cleave.Scope
---@return string
function commands.help_page(topic, scope)
  local help, catalog = require("cleave.help").text, require "cleave.help.catalog"
  local value, owner = require("cleave.repl.complete").read_path(topic, scope)
  local method = owner and catalog.method(owner, topic:match "[%w_]*$")
  if method then
    return help(method.name)
  end
  -- `?load` means cleave's and not Lua's, but a variable of the user's comes first.
  local is_lua_function = type(value) == "function" and debug.getinfo(value, "S").what == "C"
  if value == nil or type(value) == "string" or is_lua_function and #catalog.named(topic) > 0 then
    return help(topic:match "^[\"'](.*)[\"']$" or topic)
  end
  return help(value)
end

--- The user's pager, with the settings that git gives less: keep colours, and leave the text on screen.
local PAGER = "LESS=${LESS:-FRX} ${PAGER:-more}"

---@param topic string
---@param scope cleave.Scope
local function ask(topic, scope)
  local page = commands.help_page(topic, scope):gsub("[^\n]+", function(line)
    return line:find "^%S" and not line:find "  " and style.out("strong", line) or line
  end)
  local _, rows = native.terminal_size "stdout"
  local is_long = rows and native.terminal_size "stdin" and select(2, page:gsub("\n", "")) + 2 > rows
  io.stdout:flush()
  local pager <close> = is_long and io.popen(PAGER, "w") or nil
  local output = pager or io.stdout
  output:write(page, "\n")
end

---@param command string
local function run_shell(command)
  io.stdout:flush()
  local succeeded, how, code = os.execute(command)
  if not succeeded then
    io.stderr:write(style.err("faint", ("(%s %s)"):format(how, code)), "\n")
  end
end

---@param scope cleave.Scope
---@param screen cleave.Screen
local function list_variables(scope, screen)
  local names, widest = scope:names(true), 0
  for _, name in ipairs(names) do
    widest = math.max(widest, text.width(text.visible(name)))
  end
  for _, name in ipairs(names) do
    local width = math.max(screen.width - widest - 2, 20)
    local glimpse = require("cleave.repl.show").line(scope:get(name), width, screen.paint)
    io.stdout:write(text.pad(text.visible(name), widest + 2), glimpse, "\n")
  end
  if #names == 0 then
    io.stdout:write "no variables yet\n"
  end
end

--- Loads a module afresh. If that fails, the old one stays.
---@param name string
---@return any
local function require_again(name)
  local old = package.loaded[name]
  local _ <close> = errors.finally(function(failure)
    if failure ~= nil then
      package.loaded[name] = old
    end
  end)
  package.loaded[name] = nil
  return (require(name))
end

--- Variables that held the module get the new one. Other holders of its table see the new fields.
---@param name string
---@param scope cleave.Scope
local function reload(name, scope)
  if name == "" then
    errors.raise "%%reload needs a module's name, as given to require"
  end
  local old = package.loaded[name]
  local new = require_again(name)
  if type(old) == "table" and type(new) == "table" then
    for key, value in next, new do
      rawset(old, key, value)
    end
  end
  for _, variable in ipairs(scope:names(true)) do
    if (type(old) == "table" or type(old) == "function") and rawequal(scope:get(variable), old) then
      scope:set(variable, new)
    end
  end
  io.stdout:write("reloaded ", name, "\n")
end

--- The command that a line asks for, ready to run, or nil if the line is Lua.
---@param line string
---@param scope cleave.Scope
---@param screen cleave.Screen
---@return function?
function commands.find(line, scope, screen)
  line = line:match "^%s*(.*%S)" or "" -- a paste may bring tabs and line ends
  local topic = line:match "^%?+ *(.*)" or line:match "^([%w_.:]+)%?$"
  topic = topic or line == "help" and scope:get "help" == nil and "" or nil
  local shell = line:match "^!(.*)"
  local name, argument = line:match "^%%(%a*) *(.*)"
  if not (topic or shell or name) or name == "time" and argument ~= "" then
    return nil
  end
  return function()
    if topic then
      ask(topic, scope)
    elseif shell then
      run_shell(shell)
    elseif name == "vars" then
      list_variables(scope, screen)
    elseif name == "reload" then
      reload(argument:match "^[\"'](.*)[\"']$" or argument, scope)
    else
      errors.raise "the commands are %%vars, %%time CODE and %%reload MODULE"
    end
  end
end

return commands
