--- What a formula can do. Each operation takes one row's values, and does a bounded amount of work.
local errors = require "cleave.errors"
local rows = require "cleave.data.rows"
local text = require "cleave.text"

---@alias cleave.ValueType "number"|"text"

--- In `takes`, the arguments marked "same" share one type, which `gives` may name too.
---@class cleave.Operation
---@field takes string[]
---@field gives string
---@field compute fun(...): any
---@field sees_missing? boolean Otherwise a missing argument makes the result missing.

---@type table<string, cleave.Operation>
local operations = {}

--- As long as the longest cell of a file.
local MAX_BYTES = 1 << 20

---@param name string
---@param signature string Such as "text, number -> text".
---@param compute fun(...): any It may give a boolean for 0 or 1, and nil for a missing value.
---@param sees_missing? boolean
local function define(name, signature, compute, sees_missing)
  local takes = {}
  for word in signature:gmatch "%a+" do
    takes[#takes + 1] = word
  end
  operations[name] =
    { gives = table.remove(takes), takes = takes, compute = compute, sees_missing = sees_missing }
end

local ARITHMETIC, COMPARISON = "number, number -> number", "same, same -> number"

-- stylua: ignore start
define("+", ARITHMETIC, function(a, b) return a + b end)
define("-", ARITHMETIC, function(a, b) return a - b end)
define("*", ARITHMETIC, function(a, b) return a * b end)
define("/", ARITHMETIC, function(a, b) return a / b end)
define("%", ARITHMETIC, function(a, b) return a % b end)
define("^", ARITHMETIC, function(a, b) return a ^ b end)
define("<", ARITHMETIC, function(a, b) return a < b end)
define(">", ARITHMETIC, function(a, b) return a > b end)
define("<=", ARITHMETIC, function(a, b) return a <= b end)
define(">=", ARITHMETIC, function(a, b) return a >= b end)
define("==", COMPARISON, function(a, b) return a == b end)
define("~=", COMPARISON, function(a, b) return a ~= b end)
define("and", ARITHMETIC, function(a, b) return a ~= 0 and b ~= 0 end)
define("or", ARITHMETIC, function(a, b) return a ~= 0 or b ~= 0 end)
define("not", "number -> number", function(a) return a == 0 end)

define("min", ARITHMETIC, function(a, b) return math.min(a, b) end)
define("max", ARITHMETIC, function(a, b) return math.max(a, b) end)
for _, name in ipairs { "abs", "cos", "exp", "floor", "log", "sin", "sqrt" } do
  define(name, "number -> number", math[name])
end

define("missing", "any -> number", function(a) return a ~= a end, true)
define("fill", "same, same -> same", function(a, b) return a == a and a or b end, true)
define("choose", "number, same, same -> same", function(test, a, b)
  return test == test and (test ~= 0 and a or b) or nil
end, true)

define("text", "any -> text", rows.text)
define("lower", "text -> text", text.fold)
define("length", "text -> number", function(s) return utf8.len(s) or #s end)
define("contains", "text, text -> number", function(s, part) return s:find(part, 1, true) ~= nil end)
-- stylua: ignore end

define("..", "any, any -> text", function(a, b)
  local joined = rows.text(a) .. rows.text(b)
  return #joined <= MAX_BYTES and joined
    or errors.raise("a formula made a text of more than %d bytes", MAX_BYTES)
end)

define("left", "text, number -> text", function(s, count)
  local after = utf8.len(s) and utf8.offset(s, math.floor(math.max(0, math.min(count, #s))) + 1)
  return after and s:sub(1, after - 1) or s
end)

define("before", "text, text -> text", function(s, mark)
  local first = s:find(mark, 1, true)
  return first and s:sub(1, first - 1)
end)

define("after", "text, text -> text", function(s, mark)
  local _, last = s:find(mark, 1, true)
  return last and s:sub(last + 1)
end)

return operations
