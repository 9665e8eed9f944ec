--- Splits Lua source into tokens. It accepts anything, since the source may be half typed.
local tables = require "cleave.tables"

---@class cleave.Token
---@field kind string "name", "number", "string", or else the keyword or symbol itself.
---@field text string
---@field first integer
---@field last integer
---@field open? boolean Whether it is a string that lacks its end.

local tokens = {}

tokens.keywords = tables.positions {
  "and",
  "break",
  "do",
  "else",
  "elseif",
  "end",
  "false",
  "for",
  "function",
  "goto",
  "if",
  "in",
  "local",
  "nil",
  "not",
  "or",
  "repeat",
  "return",
  "then",
  "true",
  "until",
  "while",
}

local SYMBOLS = { "^%.%.%.?", "^[=~<>]=", "^::", "^." }

--- Where the long string or comment at `first` ends: nil if there is none, false if it has no end.
---@param source string
---@param first integer
---@return integer|false|nil
local function long_bracket_end(source, first)
  local level = source:match("^%[(=*)%[", first)
  return level and (select(2, source:find("]" .. level .. "]", first, true)) or false)
end

---@param source string
---@param first integer
---@return integer|false
local function quoted_end(source, first)
  local special = "[\\" .. source:sub(first, first) .. "]"
  local at = source:find(special, first + 1)
  while at and source:sub(at, at) == "\\" do
    at = source:find(special, at + 2)
  end
  return at or false
end

---@param source string
---@param first integer
---@return string kind
---@return integer|false|nil last False for a string or comment with no end.
local function scan(source, first)
  if source:find("^%-%-", first) then
    local last = long_bracket_end(source, first + 2)
    return "comment", last == nil and select(2, source:find("^[^\n]*", first)) or last
  elseif source:find("^%[=*%[", first) then
    return "string", long_bracket_end(source, first)
  elseif source:find("^[\"']", first) then
    return "string", quoted_end(source, first)
  end
  local word = source:match("^%.?%d[%w_.]*", first)
  if word then
    return "number", first + #word - 1
  end
  word = source:match("^[%a_][%w_]*", first)
  if word then
    return tokens.keywords[word] and word or "name", first + #word - 1
  end
  for _, pattern in ipairs(SYMBOLS) do
    word = word or source:match(pattern, first)
  end
  return word, first + #word - 1
end

--- Comments are left out.
---@param source string
---@return cleave.Token[]
function tokens.of(source)
  local list, first = {}, source:find "%S"
  while first do
    local kind, found = scan(source, first)
    local last = found or #source
    if kind ~= "comment" then
      list[#list + 1] =
        { kind = kind, text = source:sub(first, last), first = first, last = last, open = not found }
    end
    first = source:find("%S", last + 1)
  end
  return list
end

return tokens
