--- Tab completion. It reads values and declarations, and never runs the user's code.
local api = require "cleave.api"
local catalog = require "cleave.help.catalog"
local members = require "cleave.help.members"
local tables = require "cleave.tables"
local terminal = require "cleave.terminal"
local tokens = require "cleave.repl.tokens"

local complete = {}

local OPENER_OF = { [")"] = "(", ["]"] = "[", ["}"] = "{" }
local SHELL_SPECIAL = "[%[%] !\"#$&'()*;<>?\\`{|}~]"
local IS_OPENER = tables.positions { "(", "[", "{" }

--- The tokens before the word being typed, and the variables that they may name.
---@class cleave.CompletionContext
---@field list cleave.Token[]
---@field scope cleave.Scope
local Context = {}
Context.__index = Context

---@param position integer
---@return string?
function Context:kind(position)
  return self.list[position] and self.list[position].kind
end

--- The position of the innermost bracket that is open just after `position`.
---@param position integer
---@return integer?
function Context:open_bracket(position)
  local depth = 0
  for at = position, 1, -1 do
    depth = depth + (OPENER_OF[self:kind(at)] and 1 or IS_OPENER[self:kind(at)] and -1 or 0)
    if depth < 0 then
      return at
    end
  end
end

--- A stand-in for what a call gives, where that is known without making it.
---@param callee integer The position of the function's name.
---@return any
function Context:result_of(callee)
  if self:kind(callee - 1) == ":" then
    local method = self.list[callee].text
    local keeps_type = method == "fit" or method == "with" or method == "head" or method == "take"
    return keeps_type and self:value(callee - 2) or nil
  end
  local declaration = catalog.of(self:value(callee))
  local name = declaration and declaration.name:match "^cleave%.(.*)"
  local model = require "cleave.model"
  if declaration and (declaration.signature or ""):find "%-> dataset$" then
    return require("cleave.native").dataset_methods
  elseif model.families[name] or (model.composites[name] or {}).new then
    local family = model.families[name] or model.composites[name]
    return tables.merge(model.methods, family.methods, { family = family })
  end
end

--- The value of the expression that ends at a position, if it can be read off: `a.b[1]["c"]`.
---@param last integer
---@return any
function Context:value(last)
  local token, kind = self.list[last], self:kind(last)
  if kind == "name" and (self:kind(last - 1) == "." or self:kind(last - 1) == ":") then
    return members.get(self:value(last - 2), token.text)
  elseif kind == "name" then
    return self.scope:get(token.text)
  elseif kind == "number" then
    return tonumber(token.text)
  elseif kind == "string" then
    return token.text:sub(2, -2)
  elseif kind == "]" and self:kind(last - 2) == "[" then
    local key = self:value(last - 1)
    return key ~= nil and members.get(self:value(last - 3), key) or nil
  end
  local opener = OPENER_OF[kind] and kind ~= "]" and self:open_bracket(last - 1)
  return opener and self:kind(opener - 1) == "name" and self:result_of(opener - 1) or nil
end

--- The declaration of the function or method whose name is at a position.
---@param callee integer
---@return cleave.Declaration?
function Context:declaration(callee)
  if self:kind(callee) ~= "name" then
    return nil
  elseif self:kind(callee - 1) ~= ":" then
    return catalog.of(self:value(callee))
  end
  local object, method = self:value(callee - 2), self.list[callee].text
  if method == "with" then
    return catalog.maker(members.get(object, "model") or object)
  end
  return catalog.method(object, method) or catalog.any_method(method)
end

--- The declaration whose options the innermost open brace holds: `f { ` or `f(x, { `.
---@return cleave.Declaration?
function Context:options_owner()
  local brace = self:open_bracket(#self.list)
  if not brace or self:kind(brace) ~= "{" then
    return nil
  end
  local is_argument = self:kind(brace - 1) == "(" or self:kind(brace - 1) == ","
  local start = is_argument and self:open_bracket(brace - 1) or brace
  return (start == brace or self:kind(start) == "(") and self:declaration(start - 1) or nil
end

---@return string[]? names Nil unless an option's name comes next.
function Context:option_names()
  local previous = self:kind(#self.list)
  local owner = (previous == "{" or previous == ",") and self:options_owner()
  return owner
      and owner.options
      and tables.map(owner.options, function(option)
        return option.name .. " = "
      end)
    or nil
end

--- The words that the option being set accepts.
---@return string[]
function Context:choices()
  local last = #self.list
  local owner = self:kind(last) == "=" and self:kind(last - 1) == "name" and self:options_owner()
  local option, words = owner and owner:option(self.list[last - 1].text), {}
  for _, choice in ipairs(option and api.choices(option) or {}) do
    words[#words + 1] = type(choice) == "string" and choice or nil
  end
  return words
end

--- Fields of cleave's objects that are for the library alone.
local PRIVATE =
  tables.positions { "codec", "declaration", "eligible", "family", "given", "schema", "shown", "x", "y" }

---@param methods_only boolean
---@return string[]
function Context:fields(methods_only)
  local names, object = {}, self:value(#self.list - 1)
  local type_name = rawget(debug.getmetatable(object) or {}, "__name")
  local private = type(type_name) == "string" and type_name:find "^cleave%." and PRIVATE or {}
  for name, value in pairs(members.all(object)) do
    local wanted = name:find "^[%a_][%w_]*$" and (type(value) == "function" or not methods_only)
    names[#names + 1] = wanted and not private[name] and name or nil
  end
  return names
end

--- Names that start with two underscores are offered only to someone who typed one.
---@param names string[]
---@param word string
---@param suffix? string
---@return string[]
local function starting_with(names, word, suffix)
  local found = {}
  for _, name in ipairs(names) do
    if name:sub(1, #word) == word and (word ~= "" or not name:find "^__") then
      found[#found + 1] = name .. (suffix or "")
    end
  end
  table.sort(found)
  return found
end

--- Names with control characters are left out, since no one escape suits both Lua and the shell.
---@param typed string With its escapes.
---@param closing string What follows the name of a file, though not of a folder.
---@param special string A pattern for the characters that need a backslash.
---@return string[] candidates
---@return string word
local function file_names(typed, closing, special)
  -- Readline's word cannot hold the character that comes before it, even escaped.
  local before, word = typed:match "^(.*/)" or "", typed:match("[^/" .. closing .. "]*$")
  local settled, names = #typed - #before - #word, {}
  local pattern = require("cleave.files").expand((typed:gsub("\\(.)", "%1"))):gsub("[%[%]*?\\]", "\\%0")
    .. "*"
  for _, path in ipairs(terminal.glob(pattern)) do
    local name, slash = path:match "([^/]*)(/?)$"
    local ending = slash == "" and closing or slash
    names[#names + 1] = not name:find "%c" and name:gsub(special, "\\%0"):sub(settled + 1) .. ending or nil
  end
  return names, word
end

---@param context cleave.CompletionContext
---@param unfinished string A string token that lacks its end.
---@return string[] candidates
---@return string word
local function in_string(context, unfinished)
  local quote, typed = unfinished:match "^([\"'])([^\n]*)$"
  if not quote or typed:gsub("\\.", ""):find(quote, 1, true) then
    return {}, ""
  end
  local choices = context:choices()
  if #choices > 0 then
    return starting_with(choices, typed, quote), typed
  end
  return file_names(typed, quote, "[\\" .. quote .. "]")
end

---@param context cleave.CompletionContext
---@param word string
---@return string[]
local function in_code(context, word)
  local previous = context:kind(#context.list)
  if previous == "." or previous == ":" then
    return starting_with(context:fields(previous == ":"), word)
  end
  local options = starting_with(context:option_names() or {}, word)
  if #options > 0 then
    return options
  end
  local names = tables.merge(tables.positions(context.scope:names()), word ~= "" and tokens.keywords or nil)
  if previous == "?" then
    names = tables.merge(names, members.all(require "cleave"))
  end
  return starting_with(tables.sorted_keys(names), word)
end

--- The candidates for the word at the end of some input, and that word.
---@param source string
---@param scope cleave.Scope
---@return string[] candidates
---@return string word
function complete.at_end(source, scope)
  if source:find "^ *$" or source:find "\n *$" then
    return { "  " }, ""
  elseif source:find "^!" then
    local last_word = source:gsub("\\.", "__"):match "[^ !]*$"
    return file_names(source:sub(#source - #last_word + 1), " ", SHELL_SPECIAL)
  elseif source:find "^%%%a*$" then
    return starting_with(require("cleave.repl.commands").names, source:sub(2), " "), source:sub(2)
  end
  local list = tokens.of(source)
  local context = setmetatable({ list = list, scope = scope }, Context)
  if #list > 0 and list[#list].open then
    return in_string(context, table.remove(list).text)
  end
  local at_word = #list > 0 and list[#list].last == #source and list[#list].text:find "^[%a_]"
  local word = at_word and table.remove(list).text or ""
  if source:find "^%%reload +[%w_]*$" then
    return starting_with(tables.sorted_keys(package.loaded), word), word
  end
  return in_code(context, word), word
end

--- The value of a path such as `model.report`, and of what comes before its last field.
---@param path string
---@param scope cleave.Scope
---@return any value
---@return any owner
function complete.read_path(path, scope)
  local list = tokens.of(path)
  local context = setmetatable({ list = list, scope = scope }, Context)
  return context:value(#list), path:find "[.:][%w_]+$" and context:value(#list - 2) or nil
end

return complete
