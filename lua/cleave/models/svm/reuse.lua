--- What a sweep's SVM fits share: the products of all rows, which serve every gamma and fold, and
--- along a chain of rising C, each solution with its gradient. No result depends on the budget.
local examples = require "cleave.model.examples"
local fit = require "cleave.model.fit"
local native = require "cleave.native"
local options = require "cleave.models.svm.options"
local schema = require "cleave.data.schema"

local reuse = { along = "C" }

local MEGABYTE = 1 << 20

--- The rest of the budget is the chain's row cache.
local POOL_SHARE = 0.75

---@class cleave.SvmChain
---@field pool cleave.SvmPool
---@field train cleave.Dataset
---@field held_out cleave.Dataset
---@field train_rows integer[]
---@field test_rows integer[]
---@field trail userdata
---@field gamma? number As resolved on the training rows.
---@field open boolean
local Chain = {}
Chain.__index = Chain

---@param unfitted cleave.SVM
---@return cleave.SVM fitted
---@return cleave.Dataset held_out
function Chain:fit(unfitted)
  local space = self.pool.space
  local shared = { pool = space, train = self.train_rows, trail = self.trail }
  fit.run(unfitted, self.train, {}, { shared = shared, gamma = self.gamma, cache_mb = self.pool.cache_mb })
  self.gamma = unfitted.options.gamma
  local query = { pool = space, train = self.train_rows, examples = #self.train, test = self.test_rows }
  unfitted.shortcut = { x = self.held_out.x, chain = self, query = query }
  return unfitted, self.held_out
end

function Chain:close()
  self.open = false
  self
    .trail --[[@as any]]
    :close()
end
Chain.__close = Chain.close

---@class cleave.SvmPool
---@field data cleave.Dataset
---@field space any
---@field cache_mb number
local Pool = {}
Pool.__index = Pool

---@param train_rows integer[]
---@param test_rows integer[]
---@return cleave.SvmChain
function Pool:chain(train_rows, test_rows)
  return setmetatable({
    pool = self,
    train = self.data:take(train_rows),
    held_out = self.data:take(test_rows),
    train_rows = train_rows,
    test_rows = test_rows,
    trail = native.svm.trail(),
    open = true,
  }, Chain)
end

function Pool:close()
  self.space:close()
end
Pool.__close = Pool.close

---@param model cleave.Model
---@return boolean
function reuse.applies(model)
  return model.options.C ~= nil and not options.is_tabulated(model.options)
end

--- `data` holds labelled rows only. The pool serves models with this one's kind of kernel.
---@param model cleave.Model
---@param data cleave.Dataset
---@param budget_mb number
---@return cleave.SvmPool
function reuse.pool(model, data, budget_mb)
  schema.check_numeric(data)
  local classes = model.family.name == "svm" and #examples.classes(data) or 0
  local space, bytes = native.svm.pool(data.x, options.for_solver(model, POOL_SHARE * budget_mb), classes)
  return setmetatable(
    { data = data, space = space, cache_mb = math.max(0, budget_mb - bytes / MEGABYTE) },
    Pool
  )
end

return reuse
