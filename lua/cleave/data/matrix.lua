--- `cleave.matrix`: the constructor, and the methods that need no loop in C.
local api = require "cleave.api"
local errors = require "cleave.errors"
local native = require "cleave.native"

local matrix = {}

---@class cleave.Matrix
local Matrix = native.matrix_methods

matrix.MAX_SIDE = 0x7fffffff

api.declare {
  name = "cleave.matrix",
  signature = "(rows) or (n, m) -> matrix",
  summary = "Makes a matrix from a list of rows, from one row, or of n by m zeros. It has `rows`, `cols` and "
    .. "`sparse`, and + - * / ^ work by element, repeating a number, a single row or a single column.",
  example = "local m = cleave.matrix { { 1, 2 }, { 3, 4 } }\nprint((m - m:mean(1)) * 2)",
}

for _, method in ipairs {
  { "get", "(i, j) -> number", "Gives one value.", "m:get(2, 1)" },
  { "set", "(i, j, value) -> matrix", "Changes one value.", "m:set(2, 1, 9)" },
  { "row", "(i) -> list", "Gives a row as a list.", "m:row(2)[1]" },
  { "column", "(j) -> list", "Gives a column as a list.", "m:column(2)[1]" },
  { "entries", "(i) -> columns, values", "Gives a row's non-zero entries.", "#m:entries(1)" },
  { "totable", "() -> rows", "Gives a list of rows.", "m:totable()[2][1]" },
  { "take", "(rows) -> matrix", "Gives the listed rows.", "m:take { 2, 1 }" },
  { "copy", "() -> matrix", "Gives a copy.", "m:copy()" },
  { "dense", "() -> matrix", "Gives a dense copy.", "m:dense()" },
  { "compress", "() -> matrix", "Gives a sparse copy.", "m:compress()" },
  { "t", "() -> matrix", "Gives the transpose.", "m:t()" },
  { "dot", "(other) -> matrix", "Gives the matrix product.", "m:dot(m:t())" },
  { "map", "(f) -> matrix", "Gives f of every value.", "m:map(math.sqrt)" },
  { "sum", "([dim]) -> number or matrix", "Sums everything, each column (1) or each row (2).", "m:sum(1)" },
  {
    "mean",
    "([dim]) -> number or matrix",
    "Averages everything, each column (1) or each row (2).",
    "m:mean(1)",
  },
  {
    "smallest",
    "(k) -> lists",
    "Gives the columns of each row's k lowest values, lowest first.",
    "m:smallest(1)[1][1]",
  },
} do
  api.declare {
    name = "matrix:" .. method[1],
    signature = method[2],
    summary = method[3],
    example = ("local m = cleave.matrix { { 1, 2 }, { 3, 4 } }\nprint(%s)"):format(method[4]),
  }
end

---@param row any
---@param i integer
---@param cols integer
local function refuse_row(row, i, cols)
  if type(row) ~= "table" then
    errors.raise("cleave.matrix: row %d must be a list of numbers, not %s", i, errors.show(row))
  end
  for j = 1, math.min(rawlen(row), cols) do
    if type(rawget(row, j)) ~= "number" then
      errors.raise(
        "cleave.matrix: row %d, column %d must be a number, not %s",
        i,
        j,
        errors.show(rawget(row, j))
      )
    end
  end
  errors.raise("cleave.matrix: row %d has %d values, but row 1 has %d", i, rawlen(row), cols)
end

---@param name string
---@param side any
---@return integer
local function check_side(name, side)
  return api.check("cleave.matrix", { name = name, type = "integer", min = 0, max = matrix.MAX_SIDE }, side)
end

---@param rows number[][]|number[]|cleave.Matrix|integer
---@param cols? integer
---@return cleave.Matrix
function matrix.matrix(rows, cols)
  if native.typename(rows) == "cleave.Matrix" then
    return Matrix.copy(rows --[[@as cleave.Matrix]])
  elseif type(rows) == "number" then
    return native.zeros(check_side("the row count", rows), check_side("the column count", cols))
  elseif type(rows) ~= "table" or (rows[1] == nil and next(rows) ~= nil) then
    errors.raise("cleave.matrix takes a list of rows, or two sizes, not %s", errors.show(rows))
  end
  local list = type(rows[1]) == "number" and { rows } or rows --[[@as table]]
  local width = type(list[1]) == "table" and rawlen(list[1]) or 0
  local result, bad = native.read_rows(list, width)
  if bad then
    refuse_row(list[bad], bad, width)
  end
  return result
end

---@param dim? integer
---@return any
function Matrix:mean(dim)
  local sum = Matrix.sum(self, dim)
  return sum / (dim == 1 and self.rows or dim == 2 and self.cols or self.rows * self.cols)
end

---@return string
function Matrix:summary()
  api.check("matrix:summary", { name = "the receiver", type = "cleave.Matrix" }, self)
  return require("cleave.data.display").matrix(self)
end

return matrix
