--- Reads a formula such as "area = width * height" into a tree. Operators bind as they do in Lua.
local errors = require "cleave.errors"
local operations = require "cleave.transforms.formulas.operations"
local tables = require "cleave.tables"

--- A constant `value`, a `column`, or an `operation` on the nodes in its list.
---@class cleave.FormulaNode
---@field value? number|string
---@field column? string
---@field operation? string
---@field [integer] cleave.FormulaNode

--- It also bounds the depth of a tree.
local MAX_TOKENS = 1000

--- How tightly each operator binds to its left and to its right.
-- stylua: ignore
local BINDING = {
  ["or"] = { 1, 1 }, ["and"] = { 2, 2 },
  ["<"] = { 3, 3 }, [">"] = { 3, 3 }, ["<="] = { 3, 3 }, [">="] = { 3, 3 }, ["=="] = { 3, 3 }, ["~="] = { 3, 3 },
  [".."] = { 4, 4 }, ["+"] = { 5, 5 }, ["-"] = { 5, 5 }, ["*"] = { 6, 6 }, ["/"] = { 6, 6 }, ["%"] = { 6, 6 },
  ["^"] = { 9, 8 },
}
local UNARY_BINDING = 7

--- The kind of token that each pattern finds. The first that matches wins.
local TOKENS = {
  { "number", "^(%d+%.?%d*[eE][+-]?%d+)()" },
  { "number", "^(%d*%.%d+)()" },
  { "number", "^(%d+)()" },
  { "symbol", "^(and)%f[^%w_\128-\255]()" },
  { "symbol", "^(or)%f[^%w_\128-\255]()" },
  { "symbol", "^(not)%f[^%w_\128-\255]()" },
  { "name", "^([%w_\128-\255]+)()" },
  { "name", "^`([^`]+)`()" },
  { "text", "^'([^']*)'()" },
  { "text", '^"([^"]*)"()' },
  { "symbol", "^([<>=~]=)()" },
  { "symbol", "^(%.%.)()" },
  { "symbol", "^(.)()" },
}

---@class cleave.FormulaParser
---@field formula string
---@field at integer Where the present token starts.
---@field after integer Where it ends.
---@field kind? string Nil at the end.
---@field token? string
---@field count integer
local Parser = {}
Parser.__index = Parser

---@param problem string
function Parser:refuse(problem)
  errors.raise("cleave.formulas: in %s, %s", errors.show(self.formula), problem)
end

---@param wanted string
function Parser:refuse_token(wanted)
  local rest = self.kind and errors.show(self.formula:sub(self.at)) or "the end"
  local hint = self.kind
      and self.formula:find("^[!&|=]", self.at)
      and "The operators are Lua's: ==, ~=, and, or, not"
    or "Write a name such as `1st floor` in backquotes"
  self:refuse(("expected %s before %s. %s"):format(wanted, rest, hint))
end

--- Moves on, and gives the token that it leaves.
---@return string
function Parser:advance()
  local left = self.token
  self.at, self.kind, self.token, self.count =
    self.formula:match("^%s*()", self.after), nil, nil, self.count + 1
  if self.count > MAX_TOKENS then
    self:refuse(("there are more than %d words and signs; split it into several"):format(MAX_TOKENS))
  end
  for _, rule in ipairs(TOKENS) do
    local token, after = self.formula:match(rule[2], self.at)
    if token then
      self.kind, self.token, self.after = rule[1], token, after
      break
    end
  end
  return left --[[@as string]]
end

---@param symbol string
---@return boolean
function Parser:accept(symbol)
  return self.kind == "symbol" and self.token == symbol and self:advance() ~= nil
end

---@param symbol string
function Parser:expect(symbol)
  if not self:accept(symbol) then
    self:refuse_token(errors.show(symbol))
  end
end

---@param name string
---@return cleave.FormulaNode
function Parser:call(name)
  local operation, node = operations[name], { operation = name }
  if not operation then
    local names = {}
    for _, known in ipairs(tables.sorted_keys(operations)) do
      names[#names + 1] = not BINDING[known] and known ~= "not" and known or nil
    end
    self:refuse(
      ("there is no function %s; there are %s"):format(errors.show(name), table.concat(names, ", "))
    )
  end
  repeat
    node[#node + 1] = self:expression(0)
  until not self:accept ","
  self:expect ")"
  if #node ~= #operation.takes then
    self:refuse(("%s takes %d, not %d, arguments"):format(name, #operation.takes, #node))
  end
  return node
end

---@return cleave.FormulaNode
function Parser:operand()
  if self.kind == "number" then
    return { value = tonumber(self:advance()) + 0.0 }
  elseif self.kind == "text" then
    return { value = self:advance() }
  elseif self.kind == "name" then
    local name = self:advance()
    return self:accept "(" and self:call(name) or { column = name }
  elseif self:accept "-" then
    return { operation = "-", { value = 0.0 }, self:expression(UNARY_BINDING) }
  elseif self:accept "not" then
    return { operation = "not", self:expression(UNARY_BINDING) }
  elseif not self:accept "(" then
    self:refuse_token "a value"
  end
  local node = self:expression(0)
  self:expect ")"
  return node
end

--- Reads operands for as long as the operators between them bind more tightly than `limit`.
---@param limit integer
---@return cleave.FormulaNode
function Parser:expression(limit)
  local node = self:operand()
  while self.kind == "symbol" and BINDING[self.token] and BINDING[self.token][1] > limit do
    local operator = self:advance()
    node = { operation = operator, node, self:expression(BINDING[operator][2]) }
  end
  return node
end

---@param formula string
---@return string name Of the column that it makes.
---@return cleave.FormulaNode
return function(formula)
  local parser = setmetatable({ formula = formula, after = 1, count = 0 }, Parser)
  parser:advance()
  if parser.kind ~= "name" then
    parser:refuse_token "the new column's name"
  end
  local name = parser:advance()
  parser:expect "="
  local tree = parser:expression(0)
  if parser.kind then
    parser:refuse_token "an operator"
  end
  return name, tree
end
