--- Adaline (Widrow and Hoff, 1960): the delta rule on the squared error of linear units, before
--- their threshold. Public calls alone.
local cleave = require "cleave"
local units = require "cleave.models.units"

---@alias cleave.AdalineBatch { x: cleave.Matrix, targets: cleave.Matrix, weights: cleave.Matrix }

--- Calls `visit` for each run of `size` rows, in order.
---@param all cleave.AdalineBatch
---@param size integer
---@param visit fun(batch: cleave.AdalineBatch)
local function each_batch(all, size, visit)
  if size >= all.x.rows then
    return visit(all)
  end
  for first = 1, all.x.rows, size do
    local rows = {}
    for row = first, math.min(first + size - 1, all.x.rows) do
      rows[#rows + 1] = row
    end
    visit { x = all.x:take(rows), targets = all.targets:take(rows), weights = all.weights:take(rows) }
  end
end

--- A batch's mean of ‖x‖² + 1 bounds its curvature, so the inverse of the largest cannot diverge.
---@param all cleave.AdalineBatch
---@param size integer
---@return number
local function stable_rate(all, size)
  local steepest = 0
  each_batch(all, size, function(batch)
    steepest = math.max(steepest, (((batch.x ^ 2):sum(2) + 1) * batch.weights):mean())
  end)
  return 1 / steepest
end

--- One pass. Its loss is half the mean squared error, each row's taken just before its update.
---@param self any
---@param all cleave.AdalineBatch
---@param size integer
---@return number loss
local function run_epoch(self, all, size)
  local squares = 0
  each_batch(all, size, function(batch)
    local errors = batch.targets - units.outputs(self.state, batch.x)
    local weighted = errors * batch.weights
    squares = squares + (errors * weighted):sum()
    self.state = units.updated(self.state, batch.x, weighted * (self.options.rate / batch.x.rows))
  end)
  return squares / (2 * all.x.rows)
end

---@param self any
---@param data cleave.Dataset
---@param run cleave.DefinedRun
---@return cleave.Units
---@return table report
local function fit(self, data, run)
  local options, weights = self.options, units.row_weights(data)
  local all = {
    x = data:matrix(),
    targets = units.targets(data, self.classes),
    weights = weights / weights:mean(),
  }
  local size = options.batch == "all" and #data or options.batch
  options.rate = options.rate == "auto" and stable_rate(all, size) or options.rate
  self.state = run.state or units.zeros(all.x.cols, all.targets.cols)
  local loss, settled = math.huge, false
  for epoch = 1, options.epochs do
    local before = loss
    loss = run_epoch(self, all, size)
    if loss - loss ~= 0 or options.rate == 0 then
      error(
        ("adaline diverged in epoch %d; lower the rate, or scale the data with cleave.standardize()"):format(
          epoch
        ),
        0
      )
    end
    settled = math.abs(before - loss) <= options.tolerance * loss
    if not run.step("loss", loss) or settled then
      break
    end
  end
  local reason = settled and "the loss settled"
    or "reached the epoch limit; raise `epochs` or standardize the data"
  return self.state, { converged = settled, reason = reason, objective = loss }
end

local adaline = cleave.define {
  name = "adaline",
  summary = "The delta rule w ← w + rate·(y - w·x - b)·x, with y = ±1. One-vs-rest for many classes.",
  example = "local moons = cleave.datasets.moons()\nprint(cleave.adaline():fit(moons):score(moons))",
  task = "classification",
  weighted = true,
  options = {
    {
      name = "rate",
      type = "number",
      above = 0,
      choices = { "auto" },
      default = "auto",
      help = 'The step size; "auto" is one that cannot diverge.',
    },
    { name = "epochs", type = "integer", min = 1, default = 1000, help = "The most passes over the rows." },
    {
      name = "batch",
      type = "integer",
      min = 1,
      choices = { "all" },
      default = "all",
      help = "Rows averaged in an update; 1 is the original rule.",
    },
    {
      name = "tolerance",
      type = "number",
      min = 0,
      default = 1e-8,
      help = "Stop when an epoch changes the loss by less than this share.",
    },
  },
  fit = fit,
  decision = units.decision,
  methods = units.methods,
  row_methods = { "distance" },
  export = units.export,
  regressor = "linear_svr",
  axes = function(_, scales)
    return { rate = scales.powers(1, -14, -4, 2) }
  end,
}

return { adaline = adaline }
