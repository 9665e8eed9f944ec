-- Reads the pages of a manual, and runs their Lua examples against the values that they show.
local helpers = require "spec.support.helpers"
local tables = require "cleave.tables"

local pages = {}

function pages.list(root)
  local listing, list = helpers.run(("ls %s/*.md %s/docs/*.md"):format(root, root)), {}
  for path in listing.out:gmatch "[^\n]+" do
    list[#list + 1] = path:gsub("^%./", "")
  end
  return list
end

-- A page's lines, each with the language of the block that holds it: nil for prose, false for a fence.
function pages.lines(path)
  local lines, language = {}, nil
  for text in helpers.read(path):gmatch "([^\n]*)\n" do
    local fence = text:match "^%s*```(%w*)"
    language = fence and not language and fence or not fence and language or nil
    lines[#lines + 1] = { text = text, language = not fence and language }
  end
  return lines
end

-- The page with all but its Lua blanked, so that an error gives the page's line number.
function pages.lua_of(path)
  local code = {}
  for number, line in ipairs(pages.lines(path)) do
    code[number] = line.language == "lua" and line.text or line.language == false and ";" or ""
  end
  return table.concat(code, "\n")
end

function pages.has_examples(path)
  return not path:find "reference%.md$" and pages.lua_of(path):find "[^;\n]" ~= nil
end

-- Marks each line of output with the line of the script that printed it.
local MARK_OUTPUT = [[
local print = print
function _G.print(...)
  io.write("\0", debug.getinfo(2, "l").currentline, "\0")
  print(...)
  io.write "\0\0"
end]]

-- The values that follow `-->`. A line that holds nothing else goes on with the value above it.
local function shown_values(source)
  local shown, number = {}, 0
  for line in (source .. "\n"):gmatch "([^\n]*)\n" do
    number = number + 1
    local code, value = line:match "^%s*(.-)%-%->(.*)"
    if code == "" and #shown > 0 and shown[#shown].last == number - 1 then
      shown[#shown].text, shown[#shown].last = shown[#shown].text .. " " .. value, number
    elseif code then
      shown[#shown + 1] = { line = number, last = number, text = value }
    end
  end
  return shown
end

-- Numbers, and the runs of other characters between numbers and blanks.
local function tokens(text)
  local list = {}
  for word in text:gsub("%-?%d+%.?%d*e[+-]%d+", " %0 "):gmatch "%S+" do
    for part in (tonumber(word) and word or word:gsub("%-?%d+%.?%d*", " %0 ")):gmatch "%S+" do
      list[#list + 1] = part
    end
  end
  return list
end

-- A page may round a number that has a fraction. It must then be right to its last digit.
local function token_agrees(shown, printed)
  local fraction, exponent = shown:match "^%-?%d+%.(%d+)e?([+-]?%d*)$"
  if not (fraction and tonumber(printed)) then
    return shown == printed
  end
  return math.abs(tonumber(shown) - tonumber(printed)) <= 0.501 * 10 ^ ((tonumber(exponent) or 0) - #fraction)
end

-- In the shown tokens, "..." stands for any output.
local function agree(shown, printed, i, j)
  if shown[i] == "..." then
    return agree(shown, printed, i + 1, j) or j <= #printed and agree(shown, printed, i, j + 1)
  elseif not (shown[i] and printed[j]) then
    return shown[i] == printed[j]
  end
  return token_agrees(shown[i], printed[j]) and agree(shown, printed, i + 1, j + 1)
end

-- Runs a script in an empty folder. Returns a list of its faults: an error, or each `-->` value that
-- differs from the output of the nearest `print` at or above it.
function pages.faults(name, source)
  local folder = helpers.temporary "folder"
  local words = { folder, folder, helpers.executable, MARK_OUTPUT, helpers.temporary(name, source) }
  local result =
    helpers.run(("mkdir %s && cd %s && %s -e %s %s"):format(table.unpack(tables.map(words, helpers.quote))))
  if result.status ~= 0 then
    return { result.err }
  end
  local output, faults = {}, {}
  for line, text in result.out:gmatch "%z(%d+)%z([^%z]*)%z%z" do
    output[tonumber(line)] = (output[tonumber(line)] or "") .. text
  end
  for _, shown in ipairs(shown_values(source)) do
    local line = shown.line
    while line > 1 and not output[line] do
      line = line - 1
    end
    if not agree(tokens(shown.text), tokens(output[line] or ""), 1, 1) then
      faults[#faults + 1] = ("%s:%d shows%s, but prints %s"):format(
        name,
        shown.line,
        shown.text,
        output[line]
      )
    end
  end
  return faults
end

return pages
