-- Writes a tool's manual page from its --help: cleave scripts/manual.lua train > cleave-train.1
local command = require "cleave.tools.command"

local tool = require("cleave.tools." .. arg[1])
local UNWRAPPED = 10000

---@param words string
---@return string
local function roff(words)
  return "\\&" .. words:gsub("\\", "\\e"):gsub("%-", "\\-")
end

local help = command.parser(tool):help_max_width(UNWRAPPED):get_help()
local lines = {
  ('.TH %s 1 "" cleave "User Commands"'):format(tool.name:upper()),
  ".SH NAME",
  roff(("%s - %s"):format(tool.name, tool.summary)),
  ".SH SYNOPSIS",
  roff(("%s %s [options]"):format(tool.name, tool.operands)),
  ".SH DESCRIPTION",
  roff(tool.description),
}
for heading, entries in (help:gsub("\n\n", "\0\0") .. "\0"):gmatch "\0([^\0\n]*):(\n[^\0]*)\0" do
  lines[#lines + 1] = ".SH " .. heading:upper()
  for entry in entries:gsub(",\n +", ", "):gsub("\n" .. (" "):rep(20), " "):gmatch "[^ \n][^\n]*" do
    local flag, meaning = entry:match "^(.-)  +(.*)$"
    lines[#lines + 1] = flag and (".TP\n.B %s\n%s"):format(roff(flag), roff(meaning)) or roff(entry)
  end
end
print(table.concat(lines, "\n"))
print [[
.SH EXIT STATUS
0 when done, 1 if a file or the fit failed, 2 if the arguments are wrong, and 130 after Ctrl-C.
.SH SEE ALSO
.BR cleave (1),
and tools.md among cleave's documents.]]
