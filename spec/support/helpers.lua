-- What many specs share.
local assert = require "luassert"
local errors = require "cleave.errors"

local helpers = {}

local function shell_quote(word)
  return "'" .. tostring(word):gsub("'", "'\\''") .. "'"
end
helpers.quote = shell_quote

function helpers.read(path)
  local file <close> = assert(io.open(path, "rb"))
  return file:read "a"
end

local function output_of(command)
  local pipe <close> = assert(io.popen(command))
  return pipe:read "l"
end

local first_argument = 0
while arg[first_argument - 1] do
  first_argument = first_argument - 1
end

helpers.root = output_of "pwd"
helpers.executable = output_of("realpath " .. shell_quote(arg[first_argument]))
helpers.build = helpers.executable:match "^(.*)/"
helpers.sanitized = require("cleave.native").fail_allocation ~= nil

-- One folder for the whole run, inside the build so that `make clean` removes it.
local scratch
local files_made = 0

-- A path that nothing uses yet, ending in `name`. With `content`, the file is written.
function helpers.temporary(name, content)
  local parent = shell_quote(helpers.build .. "/scratch")
  scratch = scratch or output_of(("mkdir -p %s && mktemp -d -p %s"):format(parent, parent))
  files_made = files_made + 1
  local path = ("%s/%d-%s"):format(scratch, files_made, name or "file")
  if content then
    local file <close> = assert(io.open(path, "wb"))
    assert(file:write(content))
  end
  return path
end

-- Runs a shell command, or a list of words. Gives { status, out, err }.
function helpers.run(command, input)
  if type(command) == "table" then
    local words = {}
    for i, word in ipairs(command) do
      words[i] = shell_quote(word)
    end
    command = table.concat(words, " ")
  end
  local stdin, stderr = helpers.temporary("stdin", input or ""), helpers.temporary "stderr"
  local pipe = assert(io.popen(("( %s ) <%s 2>%s"):format(command, shell_quote(stdin), shell_quote(stderr))))
  local out = pipe:read "a"
  local _, how, code = pipe:close()
  return { status = how == "exit" and code or 128 + code, out = out, err = helpers.read(stderr) }
end

-- Runs Lua source in a new process of the executable under test.
function helpers.run_lua(source, input)
  return helpers.run({ helpers.executable, helpers.temporary("script.lua", source) }, input)
end

-- A folder for LOCPATH, in which the numeric locale "comma" writes 0,5.
function helpers.comma_locale()
  local folder = helpers.temporary "locales"
  local numeric = 'LC_NUMERIC\ndecimal_point ","\nthousands_sep ""\ngrouping -1\nEND LC_NUMERIC\n'
  helpers.run { "mkdir", folder }
  helpers.run { "localedef", "-c", "-i", helpers.temporary("comma", numeric), folder .. "/comma" }
  return folder
end

-- `helpers.with_data(it, pending)("name", function(data_folder) ... end)` is a spec that needs the
-- public data files, and is pending without them.
function helpers.with_data(it, pending)
  local folder = os.getenv "CLEAVE_TEST_DATA"
  return function(name, body)
    if folder and folder ~= "" then
      it(name, function()
        body(folder)
      end)
    else
      pending(name .. " (needs CLEAVE_TEST_DATA)")
    end
  end
end

-- Numbers, nested lists or matrices agree to an absolute tolerance.
function helpers.near(expected, actual, tolerance, place)
  expected = type(expected) == "userdata" and expected:totable() or expected
  actual = type(actual) == "userdata" and actual:totable() or actual
  if type(expected) ~= "table" then
    assert.near(expected, actual, tolerance, place)
    return
  end
  assert.equal(#expected, #actual, place)
  for key, item in pairs(expected) do
    helpers.near(item, actual[key], tolerance, ("%s[%s]"):format(place or "", key))
  end
end

-- The call raises, and its message holds each of the given plain texts. Returns the message.
function helpers.raises(call, ...)
  local ok, message = pcall(call)
  assert.is_false(ok, "expected an error")
  for _, text in ipairs { ... } do
    assert.matches(text, tostring(message), 1, true)
  end
  return message
end

-- The notices that a call gives, joined by newlines, then its results.
function helpers.notices(call)
  local collected = {}
  local _ <close> = errors.divert_notices(function(message)
    collected[#collected + 1] = message
  end)
  local results = table.pack(call())
  return table.concat(collected, "\n"), table.unpack(results, 1, results.n)
end

return helpers
