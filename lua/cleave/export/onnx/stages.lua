--- Each kind of stage as ONNX operators on a matrix of doubles, with a row for each of N examples.
--- ONNX's own SVM and convolution operators hold single precision only, so they are not used.
local Graph = require "cleave.export.onnx.graph"
local errors = require "cleave.errors"
local native = require "cleave.native"
local tables = require "cleave.tables"

---@type table<string, fun(x: cleave.OnnxTensor, stage: cleave.ExportStage, other: cleave.OnnxTensor?): cleave.OnnxTensor>
local stages = {}

local op = Graph.operator
local abs, exp, log, sqrt, sin, max, min =
  op "Abs", op "Exp", op "Log", op "Sqrt", op "Sin", op "Max", op "Min"
local where, less, equal, matmul = op "Where", op "Less", op "Equal", op "MatMul"

---@param x cleave.OnnxTensor
---@param values integer[]
---@return cleave.OnnxTensor
local function integers(x, values)
  return x.graph:constant(values, "int64")
end

--- The columns at those positions, from 1. The position 0 gives `absent`.
---@param x cleave.OnnxTensor
---@param positions number[]
---@param absent? number
---@return cleave.OnnxTensor
local function pick(x, positions, absent)
  local padded = x.graph:node("Pad", { x, integers(x, { 0, 1, 0, 0 }), absent or 0 })
  return x.graph:node("Gather", { padded, integers(x, positions) }, { axis = 1 })
end

---@param x cleave.OnnxTensor
---@param shape integer[] 0 keeps a size, and -1 takes what is left.
---@return cleave.OnnxTensor
local function reshape(x, shape)
  return x.graph:node("Reshape", { x, integers(x, shape) })
end

---@param x cleave.OnnxTensor
---@return cleave.OnnxTensor
local function row_sums(x)
  return x.graph:node("ReduceSum", { x, integers(x, { 1 }) })
end

---@param x cleave.OnnxTensor
---@return cleave.OnnxTensor
local function row_maxima(x)
  return x.graph:node("ReduceMax", { x }, { axes = { 1 } })
end

---@param list cleave.OnnxTensor[]
---@return cleave.OnnxTensor
local function join(list)
  return list[1].graph:node("Concat", list, { axis = 1 })
end

---@param x cleave.OnnxTensor
---@return cleave.OnnxTensor
local function is_finite(x)
  return less(abs(x), math.huge)
end

--- ONNX has no way to raise an error but to make an operator fail, here by an index that is too large.
function stages.finite(x)
  local faults = x.graph:node("Cast", { row_maxima(where(is_finite(x), 0, 1)) }, { to = Graph.TYPES.int64 })
  local title = "A row has a missing or infinite value, which this model does not fill in."
  return x + x.graph:node("Gather", { x.graph:constant { 0 }, faults }, nil, { title = title })
end

function stages.encode(x, stage)
  local p = stage.parameters --[[@as table<string, number[]>]]
  local function list(name)
    return x.graph:constant(p[name])
  end
  local value, match, fill, unit = pick(x, p.source), list "match", list "fill", list "unit"
  local present = is_finite(value)
  local squashed = where(less(0, unit), op "Sign"(value) * log(1 + abs(value) / unit), value)
  local number = where(op "Or"(present, op "Not"(equal(fill, fill))), squashed, fill)
  local indicator = where(less(match, 0), where(present, 0, 1), where(equal(value, match), 1, 0))
  return where(
    equal(match, 0),
    (number - list "centre") / list "spread" * list "width" + list "offset",
    indicator
  )
end

function stages.normalize(x, stage)
  local largest, norm = row_maxima(abs(x)), stage.parameters.norm
  local scaled = x / largest
  local length = norm == 2 and sqrt(row_sums(scaled * scaled)) or norm == 1 and row_sums(abs(scaled)) or 1
  return where(equal(largest, 0), x, scaled / length)
end

--- Multiplies by each product's last factor, then by the one before it, and so on.
function stages.products(x, stage)
  local p = stage.parameters --[[@as table<string, integer[]>]]
  local terms, result = tables.range(stage.size), nil
  repeat
    local factors, any_left = {}, false
    for k, term in ipairs(terms) do
      factors[k], terms[k] = p.factor[term] or 0, p.parent[term] or 0
      any_left = any_left or terms[k] > 0
    end
    result = result and result * pick(x, factors, 1) or pick(x, factors, 1)
  until not any_left
  return result
end

function stages.affine(x, stage)
  local p = stage.parameters --[[@as table]]
  local inputs = stage.input.size // p.repeats
  local weights = x.graph:matrix(native.column(p.weights):reshape(#p.biases, inputs):t())
  return reshape(matmul(reshape(x, { -1, inputs }), weights) + x.graph:constant(p.biases), { -1, stage.size })
end

function stages.scale(x, stage)
  return x * x.graph:constant(stage.parameters.factors) + x.graph:constant(stage.parameters.offsets)
end

function stages.pick(x, stage)
  return pick(x, stage.parameters.source --[[@as integer[] ]])
end

function stages.join(x, _, other)
  return join { x, other }
end

function stages.greatest(x, stage)
  return reshape(row_maxima(reshape(x, { -1, stage.input.size // stage.size })), { -1, stage.size })
end

function stages.softmax(x)
  return x.graph:node("Softmax", { x }, { axis = 1 })
end

---@param stage cleave.ExportStage
---@return cleave.Matrix
local function vectors_of(stage)
  local p = stage.parameters --[[@as table]]
  Graph.check_size(stage.size, stage.input.size)
  return native.read_entries(p.ends, p.columns, p.values, stage.input.size):dense()
end

function stages.dots(x, stage)
  return matmul(x, x.graph:matrix(vectors_of(stage):t()))
end

--- ‖x − v‖² = ‖x‖² − 2 x·v + ‖v‖², about the vectors' mean so that a common offset cannot cancel.
function stages.distances(x, stage)
  local vectors = vectors_of(stage)
  local mean = vectors:sum(1) / math.max(vectors.rows, 1)
  vectors, x = vectors - mean, x - x.graph:matrix(mean)
  local cross = matmul(x, x.graph:matrix(vectors:t() * -2))
  return max(row_sums(x * x) + cross + x.graph:matrix((vectors ^ 2):sum(2):t()), 0)
end

--- Calls `visit` for each pair of classes i < j, with its position.
---@param classes integer
---@param visit fun(i: integer, j: integer, pair: integer)
local function each_pair(classes, visit)
  local pair = 0
  for i = 1, classes do
    for j = i + 1, classes do
      pair = pair + 1
      visit(i, j, pair)
    end
  end
end

--- Each class's vectors give its share of its machines, and a pair's value adds up two shares.
function stages.duels(x, stage)
  local p = stage.parameters --[[@as table]]
  local rivals, shares, firsts, seconds = p.classes - 1, {}, {}, {}
  local coefficients = native.column(p.coefficients):reshape(rivals, stage.input.size):t()
  for class = 1, p.classes do
    local own = tables.slice(tables.range(p.ends[class]), (p.ends[class - 1] or 0) + 1, p.ends[class])
    local weights = #own > 0 and coefficients:take(own) or native.zeros(1, rivals)
    shares[class] = matmul(pick(x, #own > 0 and own or { 0 }), x.graph:matrix(weights))
  end
  each_pair(p.classes, function(i, j, pair)
    firsts[pair], seconds[pair] = (i - 1) * rivals + j - 1, (j - 1) * rivals + i
  end)
  local all = join(shares)
  return pick(all, firsts) + pick(all, seconds) - x.graph:constant(p.rho)
end

--- From each pair's share for its first class, the k × k table of the row's class against the
--- column's, with zeros on the diagonal, as a row of k² values.
---@param firsts cleave.OnnxTensor
---@param classes integer
---@param transposed? boolean
---@return cleave.OnnxTensor
local function against_each_other(firsts, classes, transposed)
  local pairs_count, positions = classes * (classes - 1) // 2, native.zeros(classes, classes)
  each_pair(classes, function(i, j, pair)
    positions:set(i, j, pair):set(j, i, pairs_count + pair)
  end)
  return pick(join { firsts, 1 - firsts }, native.values(transposed and positions:t() or positions))
end

--- The sums of each row of such a table.
---@param square cleave.OnnxTensor
---@param classes integer
---@return cleave.OnnxTensor
local function class_sums(square, classes)
  return reshape(row_sums(reshape(square, { -1, classes })), { -1, classes })
end

function stages.votes(x, stage)
  return class_sums(against_each_other(where(less(0, x), 1, 0), stage.size), stage.size)
end

--- One round of coordinate descent on pᵀQp (Wu, Lin and Weng 2004). Rows that already meet LIBSVM's
--- stopping rule stay as they are. Also gives whether any did not.
---@param p cleave.OnnxTensor
---@param q cleave.OnnxTensor N × k × k
---@param order integer[]
---@return cleave.OnnxTensor, cleave.OnnxTensor
local function coupling_round(p, q, order)
  local body, k = p.graph, #order
  local function slopes(of)
    return reshape(matmul(q, reshape(of, { -1, k, 1 })), { -1, k })
  end
  local gradient, improved = slopes(p), p
  local objective = row_sums(p * gradient)
  local worst = row_maxima(abs(gradient - objective))
  for _, i in ipairs(order) do
    local row = body:node("Gather", { q, body:constant(i - 1, "int64") }, { axis = 1 })
    local own, slope = pick(row, { i }), row_sums(row * improved)
    local change = (objective - slope) / own
    objective = (objective + change * (change * own + 2 * slope)) / ((1 + change) * (1 + change))
    improved = (improved + change * body:matrix(native.zeros(1, k):set(1, i, 1))) / (1 + change)
  end
  local tolerance = 0.005 / k
  local any_unsettled = less(tolerance, body:node("ReduceMax", { worst }, { keepdims = 0 }))
  return where(less(worst, tolerance), p, improved), any_unsettled
end

function stages.couple(x, stage)
  local graph, k, p = x.graph, stage.size, stage.parameters
  local firsts = max(min(1 / (1 + exp(x * graph:constant(p.a) + graph:constant(p.b))), 1 - 1e-7), 1e-7)
  if k == 2 then
    return join { firsts, 1 - firsts }
  end
  local wins, losses = against_each_other(firsts, k), against_each_other(firsts, k, true)
  local diagonal = native.zeros(k, k)
  for i = 1, k do
    diagonal:set(i, i, i)
  end
  local squares = class_sums(losses * losses, k)
  local q = reshape(pick(squares, native.values(diagonal)) - wins * losses, { -1, k, k })
  local body = Graph.new(graph)
  body:input(nil, "int64", {})
  body:input(nil, "bool", {})
  local improved, go_on =
    coupling_round(body:input(nil, "double", { "N", k }), q, p.order --[[@as integer[] ]])
  body:output(nil, go_on, "bool", {})
  body:output(nil, improved, "double", { "N", k })
  local start =
    { graph:constant(math.max(100, k), "int64"), graph:constant(true, "bool"), squares * 0 + 1 / k }
  return graph:node("Loop", start, { body = body })
end

--- A formula is valid Lua, so running it on tensors builds its nodes.
function stages.map(x, stage)
  local scope = { x = x, exp = exp, log = log, sqrt = sqrt, fabs = abs, fmin = min, fmax = max }
  scope.tanh, scope.pow = op "Tanh", op "Pow"
  function scope.cos(angle) -- runtimes have no cosine of doubles
    return sin(angle + math.pi / 2)
  end
  for name, f in pairs(scope) do
    scope[name] = name == "x" and x
      or function(first, ...)
        return f(type(first) == "number" and x.graph:constant(first) or first, ...)
      end
  end
  local formula = load("return " .. stage.formula, "=formula", "t", tables.merge(scope, stage.parameters))
  local built, result = pcall(formula or error)
  if not (built and result) then
    errors.raise("cannot export the formula %s as ONNX", errors.show(stage.formula))
  end
  return type(result) == "number" and where(is_finite(x), result, result) or result --[[@as cleave.OnnxTensor]]
end

function stages.code()
  return errors.raise "cannot export this model as ONNX: one of its stages is written in Lua and C alone" --[[@as any]]
end

return { of_kind = stages, pick = pick, reshape = reshape, join = join }
