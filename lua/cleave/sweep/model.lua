--- A sweep without data, as a model: fitting it searches and refits, and the winner then predicts.
--- Cross-validating one gives an estimate that the search itself has not flattered.
local declarations = require "cleave.sweep.declarations"
local estimator = require "cleave.estimator"
local parts = require "cleave.estimator.parts"
local run = require "cleave.sweep.run"
local tables = require "cleave.tables"
local wrapper = require "cleave.model.wrapper"

---@type cleave.WrapperFamily
local family = {
  name = "sweep",
  declaration = declarations.sweep,
  stand_in = true,
  fields = {
    sweep = function(self)
      return self.state and self.state.sweep
    end,
  },
  main = function(self)
    return self.state and self.state.winner or self.parts[1]
  end,
  -- The fit's options apply to the winner's refit.
  fit = function(self, data, options)
    local sweep = run(tables.merge(self.options, { model = self.parts[1], data = data }))
    sweep.model = self.parts[1]:with(sweep.best.params):fit(data, options)
    self.state = { sweep = sweep, winner = sweep.model }
  end,
  export = function(self, stages)
    stages:append(parts.main(self))
  end,
  remake = function(given, copies)
    return require("cleave.sweep").sweep(tables.merge({ model = copies[1] }, given))
  end,
  show = function(self)
    local names = table.concat(tables.sorted_keys(self.options.space), ", ")
    local outcome = self.state and self.state.sweep or "  not fitted"
    return ("sweep of %s over %s\n%s"):format(self.parts[1].family.name, names, outcome)
  end,
}
wrapper.family(family)
family.new = nil -- `cleave.sweep` is the constructor

---@param given table The sweep's options, checked.
---@return cleave.Model
return function(given)
  local own = tables.merge(given)
  own.model = nil
  return estimator.new(family, own, { given.model:with {} })
end
