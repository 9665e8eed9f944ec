--- The prompt's variables, and the compiling of input that sees them.
---
--- A top-level `local` stays a true Lua local. A closure made just after its declaration keeps it
--- alive, and later inputs are joined to that closure's upvalue.
local statements = require "cleave.repl.statements"
local tables = require "cleave.tables"
local tokens = require "cleave.repl.tokens"

local globals, next, rawget, rawset, type = _G, next, rawget, rawset, type

--- Lua's and cleave's own globals, with their first values.
local STANDARD = {}
for name in
  ([[_G _VERSION arg assert cleave collectgarbage coroutine debug dofile error getmetatable io
  ipairs load loadfile math next os package pairs pcall print rawequal rawget rawlen rawset require select
  setmetatable string table tonumber tostring type utf8 warn xpcall]]):gmatch "%S+"
do
  STANDARD[name] = rawget(globals, name)
end

---@class cleave.Scope
---@field holders table<string, function> For each local, a closure whose only upvalue it is.
---@field show? fun(...: any) Gets the values of an expression in the middle of an input.
---@field sources table<string, string> What was typed, by chunk name.
local Scope = {}
Scope.__index = Scope

---@return cleave.Scope
function Scope.new()
  local self = setmetatable({ holders = {}, sources = {} }, Scope)
  self:declare("_", nil)
  return self
end

---@param name string
---@param value any
function Scope:declare(name, value)
  self.holders[name] = function()
    return value
  end
end

---@param name string
---@return any
function Scope:get(name)
  if self.holders[name] then
    return self.holders[name]()
  end
  return rawget(globals, name)
end

--- Whether it is a local, even one that holds nil, or a global.
---@param name string
---@return boolean
function Scope:has(name)
  return self.holders[name] ~= nil or self:get(name) ~= nil
end

---@param name string
---@param value any
function Scope:set(name, value)
  if self.holders[name] then
    debug.setupvalue(self.holders[name], 1, value)
  else
    rawset(globals, name, value)
  end
end

--- The names of all variables, sorted.
---@param own? boolean Leaves out the standard globals and `_`.
---@return string[]
function Scope:names(own)
  local names = tables.merge(self.holders)
  for name in next, globals do
    if type(name) == "string" and not (own and STANDARD[name] ~= nil) then
      names[name] = true
    end
  end
  names._ = not own or nil
  return tables.sorted_keys(names)
end

--- After `type = "a"` the prompt and the library would fail, so the value moves to a local.
---@return string? name One of those moved.
function Scope:rescue_standard_globals()
  local moved
  for name, standard in next, STANDARD do
    local value = rawget(globals, name)
    local replaced = type(standard) == "table" and value ~= standard or type(value) ~= type(standard)
    if replaced and name ~= "arg" then
      self:declare(name, value)
      rawset(globals, name, standard)
      moved = name
    end
  end
  return moved
end

---@alias cleave.Edit { first: integer, last: integer, text: string, position: integer? }

---@param source string
---@param edits cleave.Edit[] In order.
---@return string
local function edited(source, edits)
  local pieces, from = {}, 1
  for _, edit in ipairs(edits) do
    pieces[#pieces + 1] = source:sub(from, edit.first - 1) .. edit.text
    from = edit.last + 1
  end
  return table.concat(pieces) .. source:sub(from)
end

--- Edits that hand each top-level local to `__keep`. Attributes go, since a constant has no upvalue
--- and a <close> variable must outlive its line.
---@param all cleave.Statement[]
---@return cleave.Edit[]
local function keeping_locals(all)
  local edits = {}
  for _, statement in ipairs(all) do
    local names, attributes = statements.declared(statement)
    for _, token in ipairs(attributes) do
      edits[#edits + 1] = { first = token.first, last = token.last, text = " " }
    end
    local last = statement[#statement].last
    for _, name in ipairs(names) do
      local text = (";__keep(%q, function() return %s end);"):format(name, name)
      edits[#edits + 1] = { first = last + 1, last = last, text = text }
    end
  end
  return edits
end

--- Edits that return the final expression, and hand each earlier one that has a line to itself to
--- `__show`. A call is a valid statement, so its values are dropped as they are in a script.
---@param source string
---@param all cleave.Statement[]
---@return cleave.Edit[]
local function showing_expressions(source, all)
  local edits = {}
  local function insert(at, text)
    edits[#edits + 1] = { first = at, last = at - 1, text = text }
  end
  for i, statement in ipairs(all) do
    local first, last = statement[1].first, statement[#statement].last
    if statements.is_expression(statement) and i == #all then
      insert(first, "return ")
    elseif statements.is_expression(statement) and source:sub(last, all[i + 1][1].first):find "\n" then
      local code = source:sub(first, last)
      if not load(code) and load("return " .. code) and statement[#statement].kind ~= ";" then
        insert(first, ";__show(")
        insert(last + 1, ");")
      end
    end
  end
  return edits
end

--- Why the source does not compile, and whether more lines could mend that.
---@param source string
---@param showing cleave.Edit[]
---@param chunk_name string
---@return string? message
---@return boolean? unfinished
local function syntax_error(source, showing, chunk_name)
  -- With a final newline, an unclosed quote is an error of its own line and not of the end.
  local _, message = load(edited(source, showing) .. "\n", chunk_name, "t")
  if message and message:find "near 'return'$" then
    message = select(2, load(source .. "\n", chunk_name, "t")) or message
  end
  return message, message and message:find "<eof>$" and not message:find "break outside"
end

--- Wraps code in a function that sees the locals which it mentions. The <close> variable rules out
--- tail calls, which would hide the user's line from error messages.
---@param code string
---@param list cleave.Token[]
---@param chunk_name string
---@return function? chunk
---@return string? message
function Scope:link(code, list, chunk_name)
  local mentioned = { _ = self.holders._ }
  for _, token in ipairs(list) do
    mentioned[token.text] = self.holders[token.text]
  end
  local template = "local __keep, __show, %s = ...; return function(...) local __frame <close> = nil; %s\nend"
  local outer, message =
    load(template:format(table.concat(tables.sorted_keys(mentioned), ", "), code), chunk_name)
  if not outer then
    return nil, message
  end
  local chunk = outer(function(name, holder)
    self.holders[name] = holder
  end, self.show)
  for i = 1, debug.getinfo(chunk, "u").nups do
    local holder = mentioned[debug.getupvalue(chunk, i)]
    if holder then
      debug.upvaluejoin(chunk, i, holder, 1)
    end
  end
  return chunk
end

---@class cleave.Compiled
---@field chunk? function Returns the values of a final expression.
---@field silent? boolean Whether the source ends in a semicolon.
---@field message? string The syntax error.
---@field unfinished? boolean

---@param source string
---@param chunk_name string
---@return cleave.Compiled
function Scope:compile(source, chunk_name)
  local list = tokens.of(source)
  local all = statements.split(list)
  local showing = showing_expressions(source, all)
  self.sources[chunk_name] = source
  local message, unfinished = syntax_error(source, showing, chunk_name)
  if message then
    return { message = message, unfinished = unfinished }
  end
  local edits = tables.append(keeping_locals(all), showing)
  for position, edit in ipairs(edits) do
    edit.position = position
  end
  table.sort(edits, function(a, b)
    return a.first < b.first or a.first == b.first and a.position < b.position
  end)
  local chunk, failure = self:link(edited(source, edits), list, chunk_name)
  return { chunk = chunk, message = failure, silent = #list > 0 and list[#list].kind == ";" }
end

return Scope
