--- k-nearest neighbours by Euclidean distance, for classes or numbers. Public calls alone.
local cleave = require "cleave"

--- Rows are answered in blocks with about this many neighbours in all, which bounds the memory.
local BLOCK_NEIGHBOURS = 1 << 18

---@class cleave.KnnState
---@field x cleave.Matrix The training rows.
---@field origin? cleave.Matrix A row that files of version 1 have subtracted from them.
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
  local state = { x = x, targets = targets, weights = data.weights }
  return state, { reason = ("stored %d rows"):format(#data) }
end

--- Calls `visit` with each row's number, each of its neighbours, and that one's share of the vote.
---@param self any
---@param data cleave.Dataset
---@param visit fun(row: integer, target: any, share: number)
local function poll(self, data, visit)
  local state, x = self.state, data:matrix()
  local weights, k = state.weights or {}, math.min(self.options.k, state.x.rows)
  local block_rows = math.max(1, BLOCK_NEIGHBOURS // k)
  for before = 0, x.rows - 1, block_rows do
    local rows = {}
    for i = 1, math.min(block_rows, x.rows - before) do
      rows[i] = before + i
    end
    local queries <close> = state.origin and x:take(rows) - state.origin or x:take(rows)
    for i, neighbours in ipairs(state.x:nearest(queries, k)) do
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
