--- What a sweep's SVM fits share. A pool holds the encoded rows and their products, which serve every
--- gamma and fold. Along a path of rising C, each fit starts from the solution and the kernel rows of the one before.
---
--- Such a fit and a separate one are both within the tolerance of the optimum, but not at the same
--- point. Wherever that could change the score, the trial is fitted separately after all.
local errors = require "cleave.errors"
local estimator = require "cleave.estimator"
local examples = require "cleave.model.examples"
local fit = require "cleave.model.fit"
local native = require "cleave.native"
local options = require "cleave.models.svm.options"
local schema = require "cleave.data.schema"

local path = { along = "C" }

local MEGABYTE = 1 << 20

--- The rest of the budget is the path's row cache.
local POOL_SHARE = 0.75

--- The two fits' decision values differ by up to about this many tolerances.
local DIFFERENCE = 2

--- That is harmless if no more than this share of the values on the held-out rows could change sign: none,
--- in a small fold. A score that uses their size or order also needs them to span this many tolerances.
local LEAST_SPREAD = 1000
local DOUBTFUL_SHARE = 0.002

---@class cleave.SvmPath
---@field pool cleave.SvmPool
---@field train cleave.Dataset
---@field held_out cleave.Dataset
---@field train_rows integer[]
---@field test_rows integer[]
---@field solutions userdata
---@field gamma? number As resolved on the training rows.
---@field examples? cleave.Examples Those rows, as the first fit prepared them.
local Path = {}
Path.__index = Path

--- Gives false instead of a score that a separate fit might not share.
---@param unfitted cleave.SVM
---@param score fun(fitted: cleave.Model, held_out: cleave.Dataset): any
---@param of_labels boolean
---@return boolean reliable
---@return any score
function Path:score_warm(unfitted, score, of_labels)
  local encoded = self.pool.encoded
  local shared = { pool = encoded, train = self.train_rows, solutions = self.solutions }
  local extras =
    { shared = shared, gamma = self.gamma, cache_mb = self.pool.cache_mb, examples = self.examples }
  self.examples = fit.run(unfitted, self.train, {}, extras)
  local fitted = estimator.instance(unfitted)
  local tolerance = fitted.options.tolerance
  self.gamma = fitted.options.gamma
  if not fitted.report.converged or not of_labels and fitted.spread < LEAST_SPREAD * tolerance then
    return false
  end
  local query = { pool = encoded, train = self.train_rows, examples = #self.train, test = self.test_rows }
  query.near_zero = fitted.classes and DIFFERENCE * tolerance
  local held_out = { x = self.held_out.x, query = query, near_zero = 0 }
  local _ <close> = errors.finally(function()
    fitted.held_out = nil
  end)
  fitted.held_out = held_out
  local result = score(unfitted, self.held_out)
  return held_out.near_zero <= DOUBTFUL_SHARE * #self.held_out * #fitted.bounds, result
end

---@param unfitted cleave.SVM
---@param score fun(fitted: cleave.Model, held_out: cleave.Dataset): any
---@param of_labels boolean
---@return any
function Path:score(unfitted, score, of_labels)
  local reliable, result = self:score_warm(unfitted, score, of_labels and not unfitted.options.probability)
  if reliable then
    return result
  end
  native.svm.trim_path(self.solutions) -- so that the two caches never exceed the budget together
  fit.run(unfitted, self.train, {}, { cache_mb = self.pool.cache_mb, examples = self.examples })
  return score(unfitted, self.held_out)
end

function Path:close()
  self
    .solutions --[[@as any]]
    :close()
end
Path.__close = Path.close

---@class cleave.SvmPool
---@field data cleave.Dataset
---@field encoded any
---@field cache_mb number
local Pool = {}
Pool.__index = Pool

---@param train_rows integer[]
---@param test_rows integer[]
---@return cleave.SvmPath
function Pool:path(train_rows, test_rows)
  return setmetatable({
    pool = self,
    train = self.data:take(train_rows),
    held_out = self.data:take(test_rows),
    train_rows = train_rows,
    test_rows = test_rows,
    solutions = native.svm.solution_path(),
  }, Path)
end

function Pool:close()
  self.encoded:close()
end
Pool.__close = Pool.close

--- A kernel that is not convex has local optima, and the start decides which of them is found.
---@param model cleave.Model
---@return string?
function path.pool_key(model)
  local exact = model.options.C and not model.options.approximate
  return exact and native.kernel.is_convex(options.for_solver(model)) and model.options.kernel or nil
end

---@param model cleave.Model
---@param megabytes number
---@param jobs integer
---@return cleave.Model
---@return number megabytes
function path.share_memory(model, megabytes, jobs)
  megabytes = (model.given.cache_mb or megabytes) / jobs
  return model:with { cache_mb = math.max(megabytes, 1) }, megabytes
end

--- `data` holds labelled rows only. The pool serves models with this one's kind of kernel.
---@param model cleave.Model
---@param data cleave.Dataset
---@param budget_mb number
---@return cleave.SvmPool
function path.pool(model, data, budget_mb)
  schema.check_numeric(data)
  local classes = model.family.task(model.given, data, model) == "classification" and #examples.classes(data)
    or 0
  local encoded, bytes = native.svm.pool(data.x, options.for_solver(model, POOL_SHARE * budget_mb), classes)
  return setmetatable(
    { data = data, encoded = encoded, cache_mb = math.max(0, budget_mb - bytes / MEGABYTE) },
    Pool
  )
end

return path --[[@as cleave.PathHooks]]
