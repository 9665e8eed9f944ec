--- One-line hints for habits from Python, found in the tokens of an input.
local native = require "cleave.native"
local tables = require "cleave.tables"
local tokens = require "cleave.repl.tokens"

local habits = {}

--- A token, with what is around it.
---@class cleave.Place
---@field token cleave.Token
---@field before string The kind of the token before it, or "".
---@field after cleave.Token[] The next three, padded with empty ones.
---@field bracket? string The innermost one that is open.
---@field undefined boolean Whether it is a variable that nothing has set.
---@field source string
---@field scope cleave.Scope

local CONSTANTS =
  { True = "true", False = "false", None = "nil", TRUE = "true", FALSE = "false", NULL = "nil" }

local WORDS = {
  len = "the length of x is #x",
  range = "count with  for i = 1, n do ... end",
  enumerate = "walk a list with  for i, value in ipairs(list) do ... end",
  str = "tostring(x) makes text, and .. joins it",
  def = "write  function name(a, b) ... end",
  lambda = "write  function(x) return ... end",
  elif = "Lua spells it elseif",
  import = 'cleave is loaded already; other modules come by  local m = require "name"',
}

-- stylua: ignore
local WIDE_PUNCTUATION = {
  ["，"] = ",", ["、"] = ",", ["；"] = ";", ["："] = ":", ["。"] = ".", ["＝"] = "=", ["（"] = "(", ["）"] = ")",
  ["｛"] = "{", ["｝"] = "}", ["“"] = '"', ["”"] = '"', ["‘"] = "'", ["’"] = "'", ["−"] = "-",
}

local INDEXABLE = tables.positions { "name", ")", "]", "}", "string" }
local BLOCK_WORDS = tables.positions { "for", "if", "while", "else", "def", "elif" }

--- Mistakes that Lua runs without a word, so that these are worth saying even when nothing failed.
---@type (fun(at: cleave.Place): string?)[]
local SILENT = {
  function(at)
    local constant = at.undefined and CONSTANTS[at.token.text]
    return constant and ("%s is not defined; Lua spells it %s"):format(at.token.text, constant) or nil
  end,
  function(at)
    local is_option = at.bracket == "{" and at.before == "=" and at.after[1].kind:find "^[,}]$"
    local name = at.token.text
    return at.undefined
        and is_option
        and ('%s is not defined, so it counts as nil; for text write "%s"'):format(name, name)
      or nil
  end,
  function(at)
    local reads_zero = at.after[1].kind == "[" and at.after[2].text == "0" and at.after[3].kind == "]"
    local value = reads_zero and at.token.kind == "name" and at.before ~= "." and at.scope:get(at.token.text)
    if native.typename(value) then
      return ("indices start at 1, and the first row is %s:row(1)"):format(at.token.text)
    elseif type(value) == "table" and rawget(value, 0) == nil and rawget(value, 1) ~= nil then
      return ("indices start at 1, so the first item is %s[1]"):format(at.token.text)
    end
  end,
  function(at)
    local is_rows = at.token.kind == "string" and at.token.text:find "^%[%[[-%d., ]+%], *%["
    return is_rows and "[[ ... ]] is text in Lua; rows go in braces, as in { { 1, 2 }, { 3, 4 } }" or nil
  end,
}

--- Likely causes of an error.
---@type (fun(at: cleave.Place): string?)[]
local FAILING = {
  function(at)
    local character = at.source:match("^" .. utf8.charpattern, at.token.first)
    local plain = WIDE_PUNCTUATION[character]
    return plain and ("%s is not the plain character; type %s instead"):format(character, plain)
  end,
  function(at)
    return at.token.kind == "#"
        and at.source:find("^# ", at.token.first)
        and at.before ~= "="
        and "comments start with --, and # means length"
      or nil
  end,
  function(at)
    return at.token.kind == "!" and at.after[1].kind == "=" and 'Lua writes "not equal" as ~=' or nil
  end,
  function(at)
    return at.token.kind == "*" and at.after[1].kind == "*" and "Lua writes a power as x ^ 2" or nil
  end,
  function(at)
    local name = at.token.text
    local is_update = at.token.kind == "name" and at.after[1].kind:find "^[-+*/]$" and at.after[2].kind == "="
    return is_update
        and ("Lua has no %s=; write %s = %s %s ..."):format(at.after[1].kind, name, name, at.after[1].kind)
      or nil
  end,
  function(at)
    local is_keyword = at.bracket == "(" and at.before:find "^[(,]$" and at.after[1].kind == "="
    return is_keyword
        and ("named options go in braces, as in f { %s = ... } or f(x, { %s = ... })"):format(
          at.token.text,
          at.token.text
        )
      or nil
  end,
  function(at)
    local is_list = at.token.kind == "["
      and not INDEXABLE[at.before]
      and not (at.bracket == "{" and at.after[3].kind == "=")
    return is_list and "lists go in braces, as in { 1, 2 }" or nil
  end,
  function(at)
    local is_pair = at.bracket == "{" and at.token.kind == "string" and at.after[1].kind == ":"
    return is_pair and "a table's fields are written { name = value }" or nil
  end,
  function(at)
    local is_format = at.undefined and at.token.text == "f" and at.after[1].kind == "string"
    return is_format and at.after[1].text:find "{" and 'fill in text with  string.format("%.2f", x)' or nil
  end,
  function(at)
    local is_slice = at.bracket == "[" and at.token.kind == ":" and at.after[1].kind ~= "name"
    return is_slice and "Lua has no slices; data:head(n) and data:take { 2, 3 } give rows" or nil
  end,
  function(at)
    return at.undefined and WORDS[at.token.text] or nil
  end,
}

--- The names that the input itself may set: its locals, parameters, loop variables and targets.
---@param list cleave.Token[]
---@return table<string, boolean>
local function names_set_in(list)
  local names, declaring = {}, false
  for i, token in ipairs(list) do
    local after = list[i + 1] and list[i + 1].kind
    if
      token.kind == "name"
      and (declaring or after == "=" or after == "," and list[i + 3] and list[i + 3].kind == "=")
    then
      names[token.text] = true
    end
    local goes_on = token.kind == "name" or token.kind:find "^[,(.:]$"
    declaring = token.kind == "local"
      or token.kind == "for"
      or token.kind == "function"
      or declaring and goes_on ~= nil
  end
  return names
end

local NOTHING = { kind = "", text = "" }

--- The first hint that one of the rules gives.
---@param rules (fun(at: cleave.Place): string?)[]
---@param source string
---@param scope cleave.Scope
---@return string?
local function first_hint(rules, source, scope)
  local list, open = tokens.of(source), {}
  local set_here = names_set_in(list)
  for i, token in ipairs(list) do
    local before = (list[i - 1] or NOTHING).kind
    local is_variable = token.kind == "name" and before ~= "." and before ~= ":"
    local at = {
      token = token,
      before = before,
      after = { list[i + 1] or NOTHING, list[i + 2] or NOTHING, list[i + 3] or NOTHING },
      bracket = open[#open],
      undefined = is_variable and not set_here[token.text] and not scope:has(token.text),
      source = source,
      scope = scope,
    }
    for _, rule in ipairs(rules) do
      local hint = rule(at)
      if hint then
        return hint
      end
    end
    if token.kind:find "^[({[]$" then
      open[#open + 1] = token.kind
    elseif token.kind:find "^[]})]$" then
      open[#open] = nil
    end
  end
end

--- Whether the input opens a block with a colon. Lua would wait for a method's name.
---@param source string
---@return boolean
function habits.opens_python_block(source)
  local list = tokens.of(source:match "[^\n]*")
  return #list > 1 and BLOCK_WORDS[list[1].text] ~= nil and list[#list].kind == ":"
end

---@param source string
---@param scope cleave.Scope
---@param failed boolean Whether the input ended in an error.
---@return string?
function habits.hint(source, scope, failed)
  return failed and first_hint(FAILING, source, scope)
    or failed and habits.opens_python_block(source) and "blocks are  if ... then ... end  and  for ... do ... end"
    or first_hint(SILENT, source, scope)
end

return habits
