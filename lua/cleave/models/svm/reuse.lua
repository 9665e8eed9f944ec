--- What a sweep's SVM fits share: the products of all rows, which serve every gamma and fold, and
--- along a chain of rising C, each solution with its gradient. No result depends on the budget.
local errors = require "cleave.errors"
local estimator = require "cleave.estimator"
local examples = require "cleave.model.examples"
local fit = require "cleave.model.fit"
local native = require "cleave.native"
local options = require "cleave.models.svm.options"
local schema = require "cleave.data.schema"

---@type cleave.PathHooks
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
local Chain = {}
Chain.__index = Chain

---@param unfitted cleave.SVM
---@param score fun(fitted: cleave.Model, held_out: cleave.Dataset): any
---@return any
function Chain:score(unfitted, score)
  local space = self.pool.space
  local shared = { pool = space, train = self.train_rows, trail = self.trail }
  fit.run(unfitted, self.train, {}, { shared = shared, gamma = self.gamma, cache_mb = self.pool.cache_mb })
  local fitted = estimator.instance(unfitted)
  self.gamma = fitted.options.gamma
  local query = { pool = space, train = self.train_rows, examples = #self.train, test = self.test_rows }
  local _ <close> = errors.finally(function()
    fitted.shortcut = nil
  end)
  fitted.shortcut = { x = self.held_out.x, query = query }
  return score(unfitted, self.held_out)
end

function Chain:close()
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
function Pool:path(train_rows, test_rows)
  return setmetatable({
    pool = self,
    train = self.data:take(train_rows),
    held_out = self.data:take(test_rows),
    train_rows = train_rows,
    test_rows = test_rows,
    trail = native.svm.trail(),
  }, Chain)
end

function Pool:close()
  self.space:close()
end
Pool.__close = Pool.close

---@param model cleave.Model
---@return string?
function reuse.pool_key(model)
  return model.options.C and not options.is_tabulated(model.options) and model.options.kernel or nil
end

---@param model cleave.Model
---@param megabytes number
---@param jobs integer
---@return cleave.Model
---@return number megabytes
function reuse.share_memory(model, megabytes, jobs)
  megabytes = (model.given.cache_mb or megabytes) / jobs
  return model:with { cache_mb = math.max(megabytes, 1) }, megabytes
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
