--- What cleave-train and cleave-predict share: the options for reading a file, output and exit codes.
local errors = require "cleave.errors"
local files = require "cleave.files"
local native = require "cleave.native"
local tables = require "cleave.tables"

---@class cleave.Tool
---@field name string
---@field summary string A phrase, for its manual page.
---@field operands string
---@field description string
---@field example string
---@field declare fun(parser: table) Adds its arguments to an argparse parser.
---@field main fun(arguments: table)

local command = {}

local EXIT = { success = 0, failure = 1, usage = 2, interrupted = 130 }
local HELP_WIDTH = 100

--- The options of `cleave.load` that are flags of the same name.
local READING = {
  "format",
  "separator",
  "decimal",
  "quote",
  "header",
  "names",
  "skip",
  "missing",
  "encoding",
  "sheet",
  "member",
  "query",
}
--- The other options that the library's advice may name, and that cleave-train has as flags.
local TRAINING = {
  "target",
  "task",
  "drop",
  "keep",
  "categorical",
  "labels",
  "weights",
  "groups",
  "text",
  "dates",
  "order",
  "metric",
}
local MAY_STAND_ALONE = tables.positions { "--text", "--dates" }
local BOOLEANS = { ["true"] = true, ["false"] = false }

--- Raises an error that ends the tool as a mistake in its arguments does.
---@param format string
---@param ... any
function command.misuse(format, ...)
  error({ usage = format:format(...) }, 0)
end

--- Gives the result of a call, whose failure is a mistake in a flag's value.
---@param flag string
---@param call function
---@param ... any
---@return any
function command.check(flag, call, ...)
  local accepted, result = pcall(call, ...)
  if not accepted and errors.is_interrupt(result) then
    error(result, 0)
  elseif not accepted then
    command.misuse("%s: %s", flag, errors.reason(result))
  end
  return result
end

--- An argparse converter.
---@param least integer
---@return fun(word: string): integer?, string?
function command.whole_number(least)
  return function(word)
    local number = word:find "^%d+$" and math.tointeger(tonumber(word))
    if number and number >= least then
      return number
    end
    return nil, ("expected a whole number of at least %d, not '%s'"):format(least, word)
  end
end

---@param parser table
local function declare_shared(parser)
  parser:group(
    "Reading the data (each is worked out if left out)",
    parser:option("--format", "Such as csv, libsvm, arff, xlsx, jsonl or a registered loader."):argname "NAME",
    parser:option("--separator", 'One character, "tab" or "blanks".'):argname("CHAR"):convert(function(word)
      return ({ tab = "\t", ["\\t"] = "\t", blanks = " " })[word] or word
    end),
    parser:option("--decimal", 'The decimal mark, "." or ",".'):argname "MARK",
    parser
      :option("--quote", "With false, quotation marks are ordinary text.")
      :argname("true|false")
      :convert(BOOLEANS),
    parser
      :option("--header", "Whether the first row names the columns.")
      :argname("true|false")
      :convert(BOOLEANS),
    parser
      :option("--names", "The columns' names, for a file with no header.")
      :argname("A,B,...")
      :convert(function(word)
        local names = {}
        for name in word:gmatch " *([^,]*)" do
          names[#names + 1] = name
        end
        return names
      end),
    parser:option("--skip", "Lines above the table."):argname("N"):convert(command.whole_number(0)),
    parser:option("--missing", "A mark of a missing value; may be repeated."):argname("TEXT"):count "*",
    parser
      :option("--encoding", "Such as windows-1252, GBK or UTF-16. Always UTF-8 if left out.")
      :argname "NAME",
    parser:option("--sheet", "A workbook's sheet, by name or position."):argname "SHEET",
    parser:option("--member", "The file to read inside an archive."):argname "NAME",
    parser:option("--query", "The SELECT that gives the rows of an SQLite file."):argname "SQL"
  )
  parser
    :option("--require", "A Lua module that defines a model, kernel or loader; may be repeated.")
    :argname("MODULE")
    :count "*"
  parser:flag("--version", "Show the version and exit."):action(function()
    print("cleave " .. native.version)
    os.exit(EXIT.success)
  end)
end

--- The options for `cleave.load` among the arguments. A repeatable flag that is absent is left out.
---@param arguments table
---@param ... string More flags to take than the shared ones.
---@return cleave.LoadOptions
function command.reading_options(arguments, ...)
  local options = {}
  for name in pairs(tables.merge(tables.positions(READING), tables.positions { ... })) do
    local value = arguments[name]
    if type(value) ~= "table" or #value > 0 then
      options[name] = value
    end
  end
  return options
end

--- Writes to standard output, where a full disk must not pass for success.
---@param ... string
function command.write(...)
  local written, reason = io.stdout:write(...)
  if written then
    written, reason = io.stdout:flush()
  end
  if not written then
    errors.raise("cannot write the output: %s", reason)
  end
end

--- The library's advice is in Lua, as `missing = { "x" }`; here it must be `--missing "x"`.
---@param message string
---@return string
local function in_flags(message)
  message = message:gsub("%f[%w]text = true", "--text"):gsub("%f[%w]dates = true", "--dates")
  for _, name in ipairs(tables.append(tables.merge(TRAINING), READING)) do
    local flag = "--" .. name .. " "
    message = message
      :gsub(("%%f[%%w_]%s = { (.-) }"):format(name), function(items)
        return flag .. items:gsub('([%d"]), ', name == "names" and "%1," or "%1 " .. flag)
      end)
      :gsub(("%%f[%%w_]%s = "):format(name), flag)
      :gsub("`" .. name .. "`", "--" .. name)
  end
  return (message:gsub("^cleave%.load: ", "--"))
end

---@param tool cleave.Tool
---@return table parser
function command.parser(tool)
  if not package.searchpath("argparse", package.path) then
    errors.raise "the tools need argparse: run `sudo apt-get install lua-argparse` or `luarocks install argparse`"
  end
  local parser = require "argparse"(tool.name, tool.description, "Example:\n   " .. tool.example)
  parser:help_max_width(HELP_WIDTH):usage_max_width(HELP_WIDTH)
  tool.declare(parser)
  declare_shared(parser)
  return parser
end

--- argparse takes any word that starts with a hyphen for a flag, unless it is joined to its own.
---@param words string[]
---@return string[]
local function join_negative_values(words)
  local joined = {}
  for _, word in ipairs(words) do
    local previous = joined[#joined] or ""
    if previous == "--missing" or previous:find "^%-%-[%w-]+$" and word:find "^%-[%d.]" then
      joined[#joined] = previous .. "=" .. word
    else
      joined[#joined + 1] = word
    end
  end
  return joined
end

--- A flag whose column may be left out takes the data's file for one, as in `--dates sales.csv`.
---@param words string[]
---@return string[] words With that file before its flag.
local function free_operand(words)
  local freed = tables.merge(words)
  for i = 2, #words do
    if MAY_STAND_ALONE[words[i - 1]] and (words[i] == "-" or files.same(words[i], words[i])) then
      freed[i - 1], freed[i] = words[i], words[i - 1]
      break
    end
  end
  return freed
end

---@param tool cleave.Tool
---@param words string[]
local function parse_and_run(tool, words)
  local parser = command.parser(tool)
  local parsed, arguments = parser:pparse(join_negative_values(words))
  if not parsed and arguments:find "^missing argument" then
    parsed, arguments = parser:pparse(join_negative_values(free_operand(words)))
  end
  if not parsed then
    command.misuse("%s", arguments)
  end
  for _, module in ipairs(arguments.require) do
    require(module)
  end
  tool.main(arguments)
end

---@param tool cleave.Tool
---@param words string[]
---@return integer status
function command.run(tool, words)
  local function tell(message)
    io.stderr:write(tool.name, ": ", in_flags(message), "\n")
  end
  local _ <close> = errors.divert_notices(function(message)
    -- The loader's advice to drop an ID is for scripts. Here `prepare` drops it, and says so.
    if not message:find " looks like .*; drop = {" then
      tell(message)
    end
  end)
  local _ <close> = errors.notice_once()
  local succeeded, failure = pcall(parse_and_run, tool, words)
  if succeeded then
    return EXIT.success
  elseif type(failure) == "table" and failure.usage then
    tell(("%s\nTry '%s --help'."):format(failure.usage, tool.name))
    return EXIT.usage
  end
  tell(errors.reason(failure))
  return errors.is_interrupt(failure) and EXIT.interrupted or EXIT.failure
end

return command
