--- `cleave.matrix`: the constructors, and the methods that need no loop in C.
local api = require "cleave.api"
local errors = require "cleave.errors"
local native = require "cleave.native"

local matrix = {}

---@class cleave.Matrix
local Matrix = native.matrix_methods

matrix.MAX_SIDE = 0x7fffffff

local RECEIVER = { name = "the receiver", type = "cleave.Matrix" }
local PACKED_AT_ONCE = 4096 -- values, well within Lua's limit on a call's arguments

api.declare {
  name = "cleave.matrix",
  signature = "(rows) or (n, m) -> matrix",
  summary = "Makes a matrix from a list of rows, from one row, or of n by m zeros. It has `rows`, `cols` and "
    .. "`sparse`, and + - * / ^ work by element, repeating a number, a single row or a single column.",
  example = "local m = cleave.matrix { { 1, 2 }, { 3, 4 } }\nprint((m - m:mean(1)) * 2)",
}

-- stylua: ignore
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
  { "mean", "([dim]) -> number or matrix", "Averages everything, each column (1) or each row (2).", "m:mean(1)" },
  { "min", "([dim]) -> number or matrix", "Gives the least of all, of each column (1) or of each row (2).", "m:min(1)" },
  { "max", "([dim]) -> number or matrix", "Gives the greatest of all, of each column (1) or of each row (2).", "m:max()" },
  { "std", "([dim]) -> number or matrix",
    "Gives the population standard deviation of all, of each column (1) or of each row (2).", "m:std(1)" },
  { "argmax", "(dim) -> matrix", "Gives the position of each column's (1) or each row's (2) first maximum.", "m:argmax(2)" },
  { "smallest", "(k) -> lists", "Gives the columns of each row's k lowest values, lowest first.", "m:smallest(1)[1][1]" },
  { "nearest", "(queries, k) -> lists", "Gives the k rows that are nearest to each row of `queries`, nearest first.",
    "m:nearest(cleave.matrix { { 3, 3 } }, 1)[1][1]" },
  { "exp", "() -> matrix", "Gives e to the power of each value.", "m:exp()" },
  { "log", "() -> matrix", "Gives the natural logarithm of each value.", "m:log()" },
  { "sqrt", "() -> matrix", "Gives the square root of each value.", "m:sqrt()" },
  { "abs", "() -> matrix", "Gives the absolute value of each value.", "(-m):abs()" },
  { "tanh", "() -> matrix", "Gives the hyperbolic tangent of each value.", "m:tanh()" },
  { "sigmoid", "() -> matrix", "Gives 1 / (1 + exp(-x)) of each value x.", "m:sigmoid()" },
  { "clip", "(low, high) -> matrix", "Moves each value into those limits, of which one may be nil.", "m:clip(2, 3)" },
  { "greater", "(other) -> matrix", "Gives 1 where a value is above the number or matrix, and 0 elsewhere.", "m:greater(2)" },
  { "columns", "(list) -> matrix", "Gives the listed columns.", "m:columns { 2, 1 }" },
  { "reshape", "(rows, cols) -> matrix", "Gives the same values, read row by row, in that shape.", "m:reshape(1, 4)" },
  { "solve", "(other) -> matrix", "Gives the x with m:dot(x) = other, by least squares if m is not square.",
    "m:solve(cleave.matrix { { 5 }, { 11 } })" },
  { "svd", "() -> u, s, v", "Gives the singular value decomposition m = (u * s):dot(v:t()), where s is a descending row.",
    "select(2, m:svd())" },
  { "eigen", "() -> values, vectors",
    "Gives a symmetric matrix's eigenvalues as a descending row, and its eigenvectors as columns.",
    "(m + m:t()):eigen()" },
  { "save", "(path)", "Writes a NumPy .npy file, which cleave.load and numpy.load read.", 'm:save "m.npy"' },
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

api.declare {
  name = "cleave.identity",
  signature = "(n) -> matrix",
  summary = "Makes the n by n identity matrix.",
  example = "print(cleave.identity(3))",
}

---@param n integer
---@return cleave.Matrix
function matrix.identity(n)
  n = api.check("cleave.identity", { name = "the size", type = "integer", min = 0, max = matrix.MAX_SIDE }, n)
  local result = native.zeros(n, n)
  for i = 1, n do
    result:set(i, i, 1)
  end
  return result
end

--- The matrices of a call that takes them in a list or one by one. All must agree in one side.
---@param caller string
---@param side "rows"|"cols"
---@param ... any
---@return cleave.Matrix[]
local function stacked_parts(caller, side, ...)
  local listed = select("#", ...) == 1 and type(...) == "table"
  local parts = listed and ... or { ... }
  for p = 1, math.max(listed and #parts or select("#", ...), 1) do
    local part = api.check(caller, { name = "item " .. p, type = "cleave.Matrix" }, parts[p])
    if part[side] ~= parts[1][side] then
      local what = side == "rows" and "rows" or "columns"
      errors.raise("%s: item %d has %d %s, but item 1 has %d", caller, p, part[side], what, parts[1][side])
    end
  end
  return parts
end

api.declare {
  name = "cleave.vstack",
  signature = "(matrices) -> matrix",
  summary = "Puts matrices one below another. They may come in a list or as separate arguments.",
  example = "print(cleave.vstack { cleave.identity(2), cleave.matrix { 5, 6 } })",
}

---@param ... cleave.Matrix|cleave.Matrix[]
---@return cleave.Matrix
function matrix.vstack(...)
  return native.stack_rows(stacked_parts("cleave.vstack", "cols", ...))
end

--- By halves, so that a value is copied a logarithmic number of times.
---@param parts cleave.Matrix[]
---@param first integer
---@param last integer
---@return cleave.Matrix
local function join_columns(parts, first, last)
  if first == last then
    return parts[first]
  end
  local middle = (first + last) // 2
  return native.join_columns(join_columns(parts, first, middle), join_columns(parts, middle + 1, last))
end

api.declare {
  name = "cleave.hstack",
  signature = "(matrices) -> matrix",
  summary = "Puts matrices side by side. They may come in a list or as separate arguments.",
  example = "print(cleave.hstack { cleave.identity(2), cleave.matrix(2, 1) + 7 })",
}

---@param ... cleave.Matrix|cleave.Matrix[]
---@return cleave.Matrix
function matrix.hstack(...)
  local parts = stacked_parts("cleave.hstack", "rows", ...)
  return #parts == 1 and parts[1]:copy() or join_columns(parts, 1, #parts)
end

---@param list integer[]
---@return cleave.Matrix
function Matrix:columns(list)
  api.check("matrix:columns", RECEIVER, self)
  api.check("matrix:columns", { name = "the columns", type = "table" }, list)
  local rule = { name = "each column", type = "integer", min = 1, max = self.cols }
  local distinct, place_of, places = {}, {}, {}
  for k = 1, #list do
    local j = api.check("matrix:columns", rule, list[k])
    if not place_of[j] then
      table.insert(distinct, j)
      place_of[j] = #distinct
    end
    places[k] = place_of[j]
  end
  local selected = native.select_columns(self, distinct)
  return #distinct == #places and selected or selected:t():take(places):t()
end

--- NumPy's format 1.0: a header that ends on a multiple of 64 bytes, then the values row by row.
---@param path string
function Matrix:save(path)
  api.check("matrix:save", RECEIVER, self)
  if not api.check("matrix:save", { name = "the path", type = "string" }, path):lower():find "%.npy$" then
    errors.raise "matrix:save writes NumPy's format, so end the name in .npy; for CSV use cleave.dataset(m):save"
  end
  local header = ("{'descr': '<f8', 'fortran_order': False, 'shape': (%d, %d), }"):format(
    self.rows,
    self.cols
  )
  require("cleave.files").write(path, function(put)
    put("\147NUMPY\1\0", string.pack("<s2", header .. (" "):rep(-(#header + 11) % 64) .. "\n"))
    for i = 1, self.rows do
      local row = self:row(i)
      for first = 1, #row, PACKED_AT_ONCE do
        local last = math.min(first + PACKED_AT_ONCE - 1, #row)
        put(string.pack("<" .. ("d"):rep(last - first + 1), table.unpack(row, first, last)))
      end
    end
  end)
end

---@param dim? integer
---@return any
function Matrix:mean(dim)
  local sum = Matrix.sum(self, dim)
  return sum / (dim == 1 and self.rows or dim == 2 and self.cols or self.rows * self.cols)
end

---@return string
function Matrix:summary()
  api.check("matrix:summary", RECEIVER, self)
  return require("cleave.data.display").matrix(self)
end

require("cleave.misspelt").watch(Matrix, "a matrix has no method '%s'; did you mean '%s'?")

return matrix
