--- Hebb's rule (1949): a weight grows when its input and the target agree. Public calls alone.
local cleave = require "cleave"
local units = require "cleave.models.units"

local hebb = cleave.define {
  name = "hebb",
  summary = "Hebb's rule: one pass of w ← w + rate·y·x, with y = ±1. It suits centred inputs, such as ±1.",
  example = "print(cleave.hebb():fit({ { 1, 1 }, { 1, -1 }, { -1, 1 }, { -1, -1 } }, { 1, -1, -1, -1 }):weights())",
  task = "classification",
  weighted = true,
  options = {
    { name = "rate", type = "number", above = 0, default = 1, help = "Scales every update." },
  },
  fit = function(self, data, run)
    local x, targets = data:matrix(), units.targets(data, self.classes)
    local layer = run.state or units.zeros(x.cols, targets.cols)
    -- No update depends on the weights, so the whole pass is one product.
    local signals = targets * units.row_weights(data) * self.options.rate
    return units.updated(layer, x, signals), { reason = "made its one pass" }
  end,
  decision = units.decision,
  methods = units.methods,
  row_methods = { "distance" },
  export = units.export,
  regressor = "linear_svr",
}

return { hebb = hebb }
