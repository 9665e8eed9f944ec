--- Finds the top-level statements of Lua source. Judging their syntax is left to the compiler.
local tables = require "cleave.tables"

---@class cleave.Statement
---@field [integer] cleave.Token Its tokens, nested ones included.
---@field assigns? boolean

local statements = {}

local set = tables.positions
local OPENERS = set { "(", "[", "{", "function", "if", "for", "while", "do", "repeat" }
local CLOSERS = set { ")", "]", "}", "end", "until" }
local KEYWORD_STARTS = set { "local", "if", "for", "while", "do", "repeat", "return", "goto", "break", "::" }
local ENDINGS = set { "name", "number", "string", "nil", "true", "false", "...", ")", "]", "}", "end", ";" }
local OPERAND_STARTS = set { "name", "number", "function", "nil", "true", "false", "not", "#" }

--- Two operands never meet inside a statement, and a statement's keyword never continues one.
---@param previous cleave.Token
---@param token cleave.Token
---@param statement cleave.Statement So far.
---@return boolean
local function begins_statement(previous, token, statement)
  if statement[1].kind == "::" then
    return #statement == 3
  elseif previous.kind == ";" or KEYWORD_STARTS[token.kind] then
    return true
  end
  local ends_attribute = previous.kind == ">" and statement[1].kind == "local" and not statement.assigns
  return (ends_attribute or ENDINGS[previous.kind] ~= nil) and OPERAND_STARTS[token.kind] ~= nil
end

--- Keeps a stack of what is open. A loop's `do` takes the place of its `for` or `while`.
---@param open string[]
---@param kind string
local function follow_nesting(open, kind)
  if kind == "do" and (open[#open] == "for" or open[#open] == "while") then
    open[#open] = kind
  elseif OPENERS[kind] then
    open[#open + 1] = kind
  elseif CLOSERS[kind] then
    open[#open] = nil
  end
end

---@param list cleave.Token[]
---@return cleave.Statement[]
function statements.split(list)
  local all, open = {}, {}
  for i, token in ipairs(list) do
    if i == 1 or #open == 0 and begins_statement(list[i - 1], token, all[#all]) then
      all[#all + 1] = {}
    end
    local statement = all[#all]
    statement[#statement + 1] = token
    statement.assigns = statement.assigns or #open == 0 and token.kind == "="
    follow_nesting(open, token.kind)
  end
  return all
end

--- Whether it can only be meant as a list of expressions. A call counts.
---@param statement cleave.Statement
---@return boolean
function statements.is_expression(statement)
  local first, second = statement[1].kind, statement[2] and statement[2].kind
  if first == "function" then
    return second == "("
  end
  return not statement.assigns and not KEYWORD_STARTS[first]
end

--- The names that a `local` statement declares, and the tokens of their <const> and <close>.
---@param statement cleave.Statement
---@return string[] names
---@return cleave.Token[] attributes
function statements.declared(statement)
  if statement[1].kind ~= "local" or #statement == 1 then
    return {}, {}
  elseif statement[2].kind == "function" then
    return { statement[3] and statement[3].text }, {}
  end
  local names, attributes = {}, {}
  for i = 2, #statement do
    local token = statement[i]
    if token.kind == "=" or token.kind == ";" then
      break
    elseif token.kind == "<" or statement[i - 1].kind == "<" or token.kind:find "^>" then
      attributes[#attributes + 1] = token
    elseif token.kind == "name" then
      names[#names + 1] = token.text
    end
  end
  return names, attributes
end

return statements
