--- The history file: one entry a line, added as it is typed, so that sessions can share it.
local errors = require "cleave.errors"
local tables = require "cleave.tables"
local terminal = require "cleave.terminal"

local KEPT_ENTRIES = 2000
local ESCAPES = { ["\\"] = "\\\\", ["\n"] = "\\n" }
local UNESCAPES = { ["\\\\"] = "\\", ["\\n"] = "\n" }

---@class cleave.History
---@field path? string Nil if nothing can be saved.
---@field last? string
local History = {}
History.__index = History

---@param path string
---@return string[]
local function recent_lines(path)
  local file <close> = io.open(path)
  local lines = {}
  for line in (file and file:read "a" or ""):gmatch "[^\n]+" do
    lines[#lines + 1] = line
  end
  local recent = tables.slice(lines, math.max(1, #lines - KEPT_ENTRIES + 1), #lines)
  if #lines > 2 * KEPT_ENTRIES then
    -- If this fails, so will the first entry, which says why.
    pcall(require("cleave.files").write, path, table.concat(recent, "\n") .. "\n")
  end
  return recent
end

--- Gives the saved entries to Readline.
---@param path string?
---@return cleave.History
function History.load(path)
  local self = setmetatable({ path = path }, History)
  for _, line in ipairs(path and recent_lines(path) or {}) do
    self.last = line:gsub("\\.", UNESCAPES)
    terminal.remember(self.last)
  end
  return self
end

---@param path string
---@param line string
---@return any written
---@return string? problem
local function append(path, line)
  terminal.make_private_folders(path)
  local file <close>, problem = io.open(path, "a")
  if not file then
    return nil, problem
  end
  file:write(line .. "\n")
  return file:flush()
end

---@param entry string
function History:add(entry)
  if entry == self.last or not entry:find "%S" then
    return
  end
  self.last = entry
  terminal.remember(entry)
  if self.path then
    local written, problem = append(self.path, (entry:gsub("[\\\n]", ESCAPES)))
    if not written then
      errors.notice("history will not be saved (%s); set XDG_STATE_HOME to a folder you can write", problem)
      self.path = nil
    end
  end
end

return History
