--- k-nearest neighbours by Euclidean distance, for classes or numbers. Public calls alone.
local cleave = require "cleave"

--- Rows are answered in blocks of about this many distances, which bounds the memory.
local BLOCK_VALUES = 1 << 22
local MAX_BLOCK_ROWS = 256

--- The list of candidates for a doubtful query grows by this factor until it holds them all.
local GROWTH = 4

--- For each state, its `error_share`.
local error_shares = setmetatable({}, { __mode = "k" })

---@class cleave.KnnState
---@field x cleave.Matrix The training rows.
---@field origin? cleave.Matrix A row that files of version 1 have subtracted from them.
---@field half_squares cleave.Matrix A row with ‖x‖²/2 for each.
---@field targets any[] Class numbers, numbers or rows of numbers.
---@field weights? number[]

--- Rows of weight 0 would take a neighbour's place and then have no vote.
---@param data cleave.Dataset
---@return cleave.Dataset
local function voters(data)
  local rows = {}
  for row, weight in ipairs(data.weights or {}) do
    rows[#rows + 1] = weight > 0 and row or nil
  end
  return data.weights and data:take(rows) or data
end

---@param self any
---@param data cleave.Dataset
---@return cleave.KnnState
---@return table report
local function fit(self, data)
  data = voters(data)
  local x, targets, class_of = data:matrix(), assert(data:labels()), {}
  for class, label in ipairs(self.classes or {}) do
    class_of[label] = class
  end
  for row = 1, self.classes and #targets or 0 do
    targets[row] = class_of[targets[row]]
  end
  local state = {
    x = x,
    half_squares = (x ^ 2):sum(2):t() / 2,
    targets = targets,
    weights = data.weights,
  }
  return state, { reason = ("stored %d rows"):format(#data) }
end

--- A sum of n products is off by at most n·2⁻⁵³ of the sum of their sizes (Higham, "Accuracy and
--- Stability of Numerical Algorithms", §3.1). So ‖x‖²/2 - x·q is off by at most this share of
--- ‖x‖²/2 + ‖q‖²/2, with a factor of two to spare.
---@param x cleave.Matrix
---@return number
local function error_share(x)
  local terms = x.sparse and x:abs():greater(0):sum(2):max() or x.cols
  return (terms + 4) * 2 ^ -51
end

--- The rows whose lower bounds do not exceed the limit, in ascending order.
---@param lower cleave.Matrix One row.
---@param limit number
---@param count integer Fewer than this will not do.
---@return integer[]
local function candidates(lower, limit, count)
  local rows
  repeat
    count = math.min(GROWTH * count, lower.cols)
    rows = lower:smallest(count)[1]
  until count == lower.cols or lower:get(1, rows[count]) > limit
  while lower:get(1, rows[#rows]) > limit do
    rows[#rows] = nil
  end
  table.sort(rows)
  return rows
end

--- The k of those rows that are nearest, by the differences themselves. A tie goes to the earlier row.
---@param x cleave.Matrix
---@param rows integer[]
---@param query cleave.Matrix
---@param k integer
---@return integer[]
local function nearest_among(x, rows, query, k)
  local distances = {}
  if x.sparse then
    local wanted, columns, values = {}, query:entries(1)
    for n, column in ipairs(columns) do
      wanted[column] = values[n]
    end
    for i, row in ipairs(rows) do
      local sum, shared, own_columns, own_values = 0, {}, x:entries(row)
      for n, column in ipairs(own_columns) do
        sum, shared[column] = sum + (own_values[n] - (wanted[column] or 0)) ^ 2, true
      end
      for n, column in ipairs(columns) do
        sum = shared[column] and sum or sum + values[n] ^ 2
      end
      distances[i] = sum
    end
  else
    distances = ((x:take(rows) - query) ^ 2):sum(2):column(1)
  end
  local chosen = cleave.matrix({ distances }):smallest(k)[1]
  for rank, position in ipairs(chosen) do
    chosen[rank] = rows[position]
  end
  return chosen
end

--- The nearest training rows of each query. ‖x‖²/2 - x·q ranks them as ‖x - q‖ does, and one product
--- of matrices gives all of those. Where rounding leaves the ranking in doubt, the distances decide.
---@param state cleave.KnnState
---@param queries cleave.Matrix
---@param k integer
---@return integer[][]
local function nearest(state, queries, k)
  queries = state.origin and queries - state.origin or queries
  error_shares[state] = error_shares[state] or error_share(state.x)
  local share, count = error_shares[state], state.x.rows
  local columns <close> = queries:t()
  local products <close> = state.x:dot(columns)
  local by_query <close> = products:t()
  local lower <close> = state.half_squares * (1 - share) - by_query
  local query_squares, found = (queries ^ 2):sum(2), lower:smallest(math.min(k + 1, count))
  for i, rows in ipairs(k < count and found or {}) do
    -- A row x has ‖x‖²/2 ≤ ‖x - q‖² + ‖q‖² = 2·(‖x‖²/2 - x·q) + 2‖q‖², which bounds the error of all k.
    local runner_up, last = table.remove(rows), lower:get(i, rows[k])
    local limit = last + share * (4 * math.abs(last) + 6 * query_squares:get(i, 1))
    limit = limit < math.huge and limit or math.huge
    if lower:get(i, runner_up) <= limit or limit == math.huge then
      found[i] = nearest_among(state.x, candidates(lower:take { i }, limit, k + 1), queries:take { i }, k)
    end
  end
  return found
end

--- Calls `visit` with each row's number, each of its neighbours, and that one's share of the vote.
---@param self any
---@param data cleave.Dataset
---@param visit fun(row: integer, target: any, share: number)
local function poll(self, data, visit)
  local state, x = self.state, data:matrix()
  local weights = state.weights or {}
  local side = math.max(state.x.rows, state.x.sparse and 1 or x.cols)
  local block_rows = math.max(1, math.min(MAX_BLOCK_ROWS, BLOCK_VALUES // side))
  for before = 0, x.rows - 1, block_rows do
    local rows = {}
    for i = 1, math.min(block_rows, x.rows - before) do
      rows[i] = before + i
    end
    for i, neighbours in ipairs(nearest(state, x:take(rows), self.options.k)) do
      local total = 0
      for _, neighbour in ipairs(neighbours) do
        total = total + (weights[neighbour] or 1)
      end
      for _, neighbour in ipairs(neighbours) do
        visit(before + i, state.targets[neighbour], (weights[neighbour] or 1) / total)
      end
    end
  end
end

---@param self any
---@param data cleave.Dataset
---@return cleave.Matrix
local function probability(self, data)
  local votes = cleave.matrix(#data, #self.classes)
  poll(self, data, function(row, class, share)
    votes:set(row, class, votes:get(row, class) + share)
  end)
  return votes
end

---@param self any
---@param data cleave.Dataset
---@return any[]
local function mean_target(self, data)
  local several = type(self.state.targets[1]) == "table"
  local means = cleave.matrix(#data, several and #self.state.targets[1] or 1)
  poll(self, data, function(row, target, share)
    for j = 1, means.cols do
      means:set(row, j, means:get(row, j) + share * (several and target[j] or target))
    end
  end)
  return several and means:totable() or means:column(1)
end

---@param self any
---@param data cleave.Dataset
---@return any[]
local function predict(self, data)
  if not self.classes then
    return mean_target(self, data)
  end
  local labels = {}
  for row, winners in ipairs((-probability(self, data)):smallest(1)) do
    labels[row] = self.classes[winners[1]]
  end
  return labels
end

local knn = cleave.define {
  name = "knn",
  summary = "k-nearest neighbours: the vote, or the mean target, of the k closest training rows.",
  example = "local train, test = cleave.datasets.iris():split()\nprint(cleave.knn { k = 3 }:fit(train):score(test))",
  weighted = true,
  options = {
    {
      name = "k",
      type = "integer",
      min = 1,
      default = 5,
      help = "How many neighbours; all rows if there are fewer.",
    },
    { name = "task", choices = { "classification", "regression" }, help = "By default the data's." },
  },
  fit = fit,
  predict = predict,
  probability = probability,
  batch_only = true,
  axes = { k = { 1, 3, 5, 7, 11, 15, 21, 31 } },
}

return { knn = knn }
