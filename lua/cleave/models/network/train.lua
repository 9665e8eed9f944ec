--- The loop over epochs: rates, stopping rules and the best weights. C runs each epoch.
local api = require "cleave.api"
local errors = require "cleave.errors"
local native = require "cleave.native"
local start = require "cleave.models.network.start"

--- All that `resume` needs besides the C object's banks.
---@class cleave.NetworkState
---@field epochs integer Finished.
---@field steps integer Updates made.
---@field rows integer How many rows the unfinished epoch has.
---@field row integer How many of them it has learned from.
---@field error number Their part of its mean loss.
---@field loss? number The mean loss of the last finished epoch.
---@field lowest number The loss, on the validation rows if there are any, that counts as improved upon.
---@field stale integer Epochs since then.
---@field validated boolean Whether `lowest` was measured on validation rows.
---@field best_epoch? integer Whose weights early stopping keeps.
---@field rewound boolean Whether those are in use, and the latest are in the spare bank.
---@field scaling? cleave.Matrix The centre and the scale of each target.

local train = {}

--- By default small data gets more epochs: fewer updates leave it half learned, and more fit its noise.
local MIN_EPOCHS, MIN_UPDATES = 200, 1000
local MIN_PATIENCE, MIN_PATIENT_UPDATES = 10, 100

--- ReLU units that blow up often die before they overflow, and leave a finite, useless network.
local EXPLOSION = 1e12

---@type table<string, fun(epoch: integer, rate: number, epochs: integer): number>
local SCHEDULES = {
  constant = function(_, rate)
    return rate
  end,
  inverse_sqrt = function(epoch, rate)
    return rate / math.sqrt(epoch)
  end,
  exponential = function(epoch, rate)
    return rate * 0.95 ^ (epoch - 1)
  end,
  cosine = function(epoch, rate, epochs)
    return rate * (1 + math.cos(math.pi * ((epoch - 1) % epochs) / epochs)) / 2
  end,
}

---@param scaling? cleave.Matrix
---@return cleave.NetworkState
function train.new_state(scaling)
  return {
    epochs = 0,
    steps = 0,
    rows = 0,
    row = 0,
    error = 0,
    lowest = math.huge,
    stale = 0,
    validated = false,
    rewound = false,
    scaling = scaling,
  }
end

--- Whether the latest weights are in use while better ones wait in the spare bank, as they may in
--- a network saved from a callback.
---@param net cleave.Network
---@return boolean
function train.is_past_best(net)
  local state = net.state
  local past = not state.rewound and (state.best_epoch or math.huge) < state.epochs
  return past and native.network_has(net, "spare")
end

--- One call of `fit`.
---@class cleave.NetworkFit
---@field net cleave.Network
---@field state cleave.NetworkState
---@field options table
---@field examples cleave.Examples
---@field run cleave.Run
---@field plan table What C needs for an epoch.
---@field loss_unit number The size of a loss that is 1 in standardised targets.
---@field best? number The lowest validation loss, whose weights are in the spare bank.
---@field ceiling? number A loss above this has exploded.
---@field diverged? boolean
local Fit = {}
Fit.__index = Fit

---@param scaling? cleave.Matrix
---@return number
local function mean_variance(scaling)
  local scales, sum = scaling and scaling:row(2) or { 1 }, 0
  for _, scale in ipairs(scales) do
    sum = sum + scale ^ 2
  end
  return sum / #scales
end

---@param net cleave.Network
---@param examples cleave.Examples
---@param run cleave.Run
---@return cleave.NetworkFit
local function new_fit(net, examples, run)
  local options, state, rows = net.options, net.state, examples.x.rows
  local batch = options.batch == "all" and rows or math.min(options.batch, rows)
  local updates = math.ceil(rows / batch)
  options.epochs = options.epochs or math.max(MIN_EPOCHS, math.ceil(MIN_UPDATES / updates))
  if net.given.patience == nil then
    local patient = run.validation or (net.family.name == "mlp" and not options.target_error)
    options.patience = patient and math.max(MIN_PATIENCE, math.ceil(MIN_PATIENT_UPDATES / updates)) or false
  end
  if state.rows ~= rows then
    state.rows, state.row, state.error = rows, 0, 0
  end
  local plan = { batch = batch, scaling = state.scaling, deadline = run.deadline }
  for _, name in ipairs { "optimizer", "momentum", "l2", "dropout", "shuffle", "seed" } do
    plan[name] = options[name]
  end
  local fit = { net = net, state = state, options = options, examples = examples, run = run, plan = plan }
  fit.loss_unit = mean_variance(state.scaling)
  return setmetatable(fit, Fit)
end

---@param epoch integer
---@return number
function Fit:rate(epoch)
  local options = self.options
  local rate = (SCHEDULES[options.schedule] or options.schedule)(epoch, options.rate, options.epochs)
  if type(rate) ~= "number" or not (rate >= 0 and rate < math.huge) then
    errors.raise(
      "the schedule must give a rate of at least 0, but gave %s for epoch %d",
      errors.show(rate),
      epoch
    )
  end
  return rate
end

--- Takes up the latest weights again. The kept ones are judged anew, since the rows may differ.
function Fit:resume()
  local net, state, validation = self.net, self.state, self.run.validation
  if train.is_past_best(net) then
    native.network_swap(net)
    state.rewound = true
  end
  local best = validation
    and self.options.patience
    and state.best_epoch
    and native.network_mean_error(net, validation)
  if state.rewound then
    native.network_swap(net)
  elseif best then
    native.network_keep(net)
  end
  self.best, state.rewound, state.best_epoch = best or nil, false, best and state.best_epoch or nil
  if state.validated ~= (validation ~= nil) then
    state.validated, state.lowest, state.stale = validation ~= nil, math.huge, 0
  end
end

--- Gives the epoch's mean loss, or nothing if it was cut short.
---@return number?
function Fit:run_epoch()
  local state = self.state
  self.plan.rate = self:rate(state.epochs + 1)
  local interrupted, steps, row, loss, opening =
    native.network_train_epoch(self.net, self.examples, self.plan, state)
  state.steps, state.row, state.error = steps, row, loss
  self.ceiling = self.ceiling or EXPLOSION * math.max(opening, self.loss_unit)
  self.diverged = not api.is_finite(loss) or loss > self.ceiling
  self.run.stopped = interrupted and "interrupt" or nil
  if self.diverged or state.row < state.rows then
    self.run.stopped = self.run.stopped or "time_limit"
    return nil
  end
  state.epochs, state.row, state.error, state.loss = state.epochs + 1, 0, 0, loss
  return loss
end

--- Keeps the best weights and the count of idle epochs. Gives the reason if training has converged.
---@param loss number
---@param validation? number
---@return string?
function Fit:judge(loss, validation)
  local state, options = self.state, self.options
  if validation and options.patience and validation < (self.best or math.huge) then
    native.network_keep(self.net)
    self.best, state.best_epoch = validation, state.epochs
  end
  local watched = validation or loss
  state.stale = watched < state.lowest - options.tolerance * self.loss_unit and 0 or state.stale + 1
  state.lowest = state.stale == 0 and watched or state.lowest
  if options.target_error and loss <= options.target_error then
    return "reached the target error"
  elseif options.patience and state.stale >= options.patience then
    state.stale = 0
    return ("the %s loss stopped improving"):format(validation and "validation" or "training")
  end
end

--- Gives the reason if training converged.
---@return string?
function Fit:run_epochs()
  local run, state = self.run, self.state
  local total = state.epochs + math.min(self.options.epochs, math.maxinteger - state.epochs)
  self:resume()
  while state.epochs < total and not run.stopped do
    local loss = self:run_epoch()
    if not loss then
      return nil
    end
    local validation = run.validation and native.network_mean_error(self.net, run.validation)
    local reason = self:judge(loss, validation)
    local wanted = run.report {
      unit = "epoch",
      iteration = state.epochs,
      epoch = state.epochs,
      total = total,
      measure = "loss",
      loss = loss,
      validation = validation,
      rate = self.plan.rate,
    }
    if reason then
      return reason
    end
    run.stopped = run.stopped or (not wanted and "callback" or nil)
  end
end

--- Squared error can judge sigmoid outputs by any targets, though it cannot train them on any.
---@param net cleave.Network
---@param run cleave.Run
local function check_validation(net, run)
  if run.validation then
    start.check_targets(net, run.validation, "validation set", net.design.loss == "cross_entropy")
  end
end

---@param net cleave.Network
---@param examples cleave.Examples
---@param run cleave.Run
function train.check_resume(net, examples, run)
  start.check_targets(net, examples, "data", net.design.output == "sigmoid")
  check_validation(net, run)
end

--- The `fit` hook of both families.
---@param net cleave.Network
---@param examples cleave.Examples
---@param run cleave.Run
---@return table report
function train.fit(net, examples, run)
  if not run.resume then
    net.state = train.new_state(start.fresh(net, examples, run.from --[[@as cleave.Network?]]))
    check_validation(net, run)
  end
  local fit, state = new_fit(net, examples, run), net.state
  local ok, result = pcall(fit.run_epochs, fit)
  if not ok then
    run.stopped, run.failure = errors.is_interrupt(result) and "interrupt" or "callback", { result }
  elseif fit.diverged then
    errors.raise(
      "training diverged in epoch %d: the loss exploded or is not finite; scale the features with "
        .. "cleave.standardize(), or lower `rate` from %g",
      state.epochs + 1,
      fit.options.rate
    )
  end
  if fit.best and (state.best_epoch < state.epochs or state.row > 0) then
    native.network_swap(net)
    state.rewound = true
  end
  local reason = ok and result or nil
  return {
    converged = reason ~= nil,
    reason = reason or "reached the limit of epochs",
    iterations = state.epochs,
    objective = state.loss,
    best_epoch = state.best_epoch,
  }
end

return train
