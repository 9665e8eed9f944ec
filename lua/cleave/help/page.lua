--- Lays declarations out as text for a terminal.
local api = require "cleave.api"
local errors = require "cleave.errors"
local native = require "cleave.native"
local tables = require "cleave.tables"
local text = require "cleave.text"

local page = {}

local MAX_WIDTH = 100

---@return integer
local function width()
  return math.max(40, math.min(native.terminal_size "stdout" or 80, MAX_WIDTH)) - 1
end

---@param words string
---@param indent integer
---@return string
function page.paragraph(words, indent)
  local margin = (" "):rep(indent)
  return margin .. table.concat(text.wrap(words, width() - indent), "\n" .. margin)
end

--- Such as "cleave.load(path, options) -> dataset".
---@param declaration cleave.Declaration
---@return string
function page.heading(declaration)
  local signature = declaration.signature or ""
  return declaration.name .. (signature:find "^[^(]" and " " or "") .. signature
end

--- An option's default as Lua source, or nil if it has none.
---@param option cleave.Option
---@return string?
function page.default(option)
  local default = option.default
  if tables.is_plain(default) then
    local items = {}
    for position, key in ipairs(tables.sorted_keys(default)) do
      items[position] = (key == position and "" or tostring(key) .. " = ") .. errors.show(default[key])
    end
    return #items == 0 and "{}" or "{ " .. table.concat(items, ", ") .. " }"
  end
  return default ~= nil and errors.show(default) or nil
end

---@param option cleave.Option
---@return string
local function option_entry(option)
  local default = page.default(option)
  local name = option.name .. (default and " = " .. default or option.required and " (required)" or "")
  local obvious = option.type == "any" or option.type == "boolean" and default and not option.choices
  local meaning = (option.help or "") .. (obvious and "" or (" Takes %s."):format(api.expected(option)))
  local column = 24
  local body = page.paragraph(meaning, column)
  if text.width(name) + 4 > column then
    return "  " .. name .. "\n" .. body
  end
  return meaning == "" and "  " .. name or text.pad("  " .. name, column) .. body:sub(column + 1)
end

--- One line for each declaration: its name and the start of its summary.
---@param declarations cleave.Declaration[]
---@return string
function page.list(declarations)
  local rows = tables.map(declarations, function(declaration)
    return { "", declaration.name, declaration.summary:match "^(.-%.) %u" or declaration.summary }
  end)
  return (text.table(rows):gsub("[^\n]+", function(line)
    return text.truncate(line, width())
  end))
end

---@param declaration cleave.Declaration
---@return string
function page.of(declaration)
  local parts = { page.heading(declaration) .. "\n" .. page.paragraph(declaration.summary or "", 2) }
  if declaration.options and #declaration.options > 0 then
    parts[#parts + 1] = "Options\n" .. table.concat(tables.map(declaration.options, option_entry), "\n")
  end
  if declaration.example then
    parts[#parts + 1] = "Example\n" .. declaration.example:gsub("\n+$", ""):gsub("[^\n]+", "  %0")
  end
  return table.concat(parts, "\n\n")
end

return page
