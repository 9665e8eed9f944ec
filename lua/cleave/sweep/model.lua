--- A sweep without data, as a model: fitting it searches and refits, and the winner then predicts.
--- Cross-validating one gives an estimate that the search itself has not flattered.
local api = require "cleave.api"
local declarations = require "cleave.sweep.declarations"
local errors = require "cleave.errors"
local fit = require "cleave.model.fit"
local models = require "cleave.model"
local run = require "cleave.sweep.run"
local tables = require "cleave.tables"

---@class cleave.SweepModel: cleave.Model
---@field sweep? cleave.Sweep
---@field remake fun(changes: table?): cleave.SweepModel
local SweepModel = {}

local meta = { __name = "cleave.Model" }

--- What a fitted sweep has of its winner.
local BORROWED = tables.positions { "classes", "eligible", "task", "schema", "report" }

function meta.__index(self, key)
  local sweep = rawget(self, "sweep")
  return SweepModel[key] or (sweep and BORROWED[key] and sweep.model[key] or nil)
end

for _, method in ipairs { "predict", "decision", "probability", "score", "save", "dump", "export" } do
  SweepModel[method] = function(self, ...)
    models.check_fitted(self)
    return self.sweep.model[method](self.sweep.model, ...)
  end
end

--- The fit's options apply to the winner's refit.
---@param x any
---@param y? any
---@param options? table
---@return self
function SweepModel:fit(x, y, options)
  models.check(self)
  local data, fit_options = fit.arguments(x, y, options)
  local sweep = run(tables.merge(self.options, { data = data }))
  sweep.model = self.options.model:with(sweep.best.params):fit(data, fit_options)
  self.sweep, self.fitted = sweep, true
  return self
end

---@param changes? table Options of the sweep.
---@return cleave.SweepModel
function SweepModel:with(changes)
  models.check(self)
  return self.remake(changes and api.check("model:with", { name = "the options", type = "table" }, changes))
end

function SweepModel:close()
  models.check(self)
  self.sweep, self.fitted = nil, false
end
meta.__close = SweepModel.close

function meta.__tostring(self)
  local names = table.concat(tables.sorted_keys(self.options.space), ", ")
  return ("sweep of %s over %s\n%s"):format(
    self.options.model.family.name,
    names,
    self.sweep or "  not fitted"
  )
end

---@param options table The sweep's, checked.
---@param remake fun(changes: table?): cleave.SweepModel
---@return cleave.SweepModel
return function(options, remake)
  local base = options.model
  local learner = models.learner(base)
  local family = {
    name = "sweep",
    declaration = declarations.sweep,
    snapshot = function()
      errors.raise "cannot save a pipeline that ends in a sweep; give the whole pipeline to the sweep as its `model`"
    end,
    decision = learner.family.decision and SweepModel.decision,
    probability = SweepModel.probability,
    has_probability = function(self)
      return models.has_probability(self.sweep.model)
    end,
    task = function(_, data)
      return base.family.task(base.given, data)
    end,
  }
  return setmetatable(
    { family = family, given = options, options = options, remake = remake, fitted = false },
    meta
  )
end
