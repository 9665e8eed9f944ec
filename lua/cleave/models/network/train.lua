--- The loop over epochs: rates, stopping rules and the best weights. C runs each epoch.
local api = require "cleave.api"
local design = require "cleave.models.network.design"
local errors = require "cleave.errors"
local foreign = require "cleave.models.network.foreign"
local native = require "cleave.native"
local online = require "cleave.models.network.online"
local schedule = require "cleave.models.network.schedule"
local start = require "cleave.models.network.start"
local tables = require "cleave.tables"

--- All that `resume` needs besides the C object's stores.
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
---@field rewound boolean Whether those are in use, and the latest are in the spare store.
---@field by_schedule? boolean Whether the rates came from a `schedule` function, which no file keeps.
---@field by_anneal? boolean The same for `anneal`.
---@field scaling? cleave.Matrix The centre and the scale of each target.

local train = {}

--- By default small data gets more epochs: fewer updates leave it half learned, and more fit its noise.
local MIN_EPOCHS, MIN_UPDATES = 200, 1000
local MIN_PATIENCE, MIN_PATIENT_UPDATES = 10, 100

--- ReLU units that blow up often die before they overflow, and leave a finite, useless network.
local EXPLOSION = 1e12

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

--- Whether the latest weights are in use while better ones wait in the spare store, as they may in
--- a network saved from a callback.
---@param net cleave.Network
---@return boolean
function train.is_past_best(net)
  local state = net.state
  local past = not state.rewound and (state.best_epoch or math.huge) < state.epochs
  return past and native.network.has(net, "spare")
end

--- One call of `fit`.
---@class cleave.NetworkFit
---@field net cleave.Network
---@field state cleave.NetworkState
---@field options table
---@field run cleave.Run
---@field plan table What C needs for an epoch.
---@field updates integer In an epoch.
---@field host cleave.NetworkHost
---@field keeps_best boolean
---@field loss_unit number The size of a loss that is 1 in standardised targets.
---@field best? number The lowest validation loss, whose weights are in the spare store.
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
  local options, state, rows = net.options, net.state, run.feed and run.feed.rows or examples.x.rows
  local batch = options.batch == "all" and rows or math.min(options.batch, rows)
  local updates = math.ceil(rows / batch)
  options.epochs = options.epochs or math.max(MIN_EPOCHS, math.ceil(MIN_UPDATES / updates))
  if run.feed and not net.given.epochs then
    options.epochs = run.feed:epochs(options.epochs)
  end
  if net.given.patience == nil then
    local patient = run.validation or (not net.family.textbook and not options.target_error)
    options.patience = patient and math.max(MIN_PATIENCE, math.ceil(MIN_PATIENT_UPDATES / updates)) or false
  end
  if state.rows ~= rows then
    state.rows, state.row, state.error = rows, 0, 0
  end
  start.check_batch(net, batch)
  local plan = tables.merge(options, design.objective(net, examples), { batch = batch })
  local fit = { net = net, state = state, options = options, run = run, plan = plan, updates = updates }
  fit.host = tables.merge(foreign.host(net.design, true), { deadline = run.deadline })
  fit.keeps_best = options.keep_best or options.keep_best == nil and options.patience ~= false
  fit.loss_unit = mean_variance(state.scaling)
  return setmetatable(fit, Fit)
end

--- Without label smoothing, which is a means of training and no part of the error.
---@return number
function Fit:validation_loss()
  local net = self.net
  return native.network.mean_error(net, foreign.host(net.design), design.objective(net, self.run.validation))
end

--- Takes up the latest weights again. The kept ones are judged anew, since the rows may differ.
function Fit:resume()
  local net, state, validation = self.net, self.state, self.run.validation
  if train.is_past_best(net) then
    native.network.swap(net)
    state.rewound = true
  end
  local best = validation and self.keeps_best and state.best_epoch and self:validation_loss()
  if state.rewound then
    native.network.swap(net)
  elseif best then
    native.network.keep(net)
  end
  self.best, state.rewound, state.best_epoch = best or nil, false, best and state.best_epoch or nil
  if state.validated ~= (validation ~= nil) then
    state.validated, state.lowest, state.stale = validation ~= nil, math.huge, 0
  end
end

--- Gives the epoch's mean loss, or nothing if it was cut short.
---@return number?
function Fit:run_epoch()
  local state, plan, host = self.state, self.plan, self.host
  plan.rate = schedule.rate(self.options, state.epochs + 1)
  plan.annealing = schedule.annealing(self.options, state.epochs + 1, self.updates)
  local opening = self.run.feed and online.stream_epoch(self)
    or native.network.train_epoch(self.net, host, plan, state)
  if host.failure then
    error(host.failure[1], 0)
  end
  local loss = state.error
  self.ceiling = self.ceiling or EXPLOSION * math.max(math.abs(opening), self.loss_unit)
  self.diverged = host.stopped == "diverged" or not api.is_finite(loss) or loss > self.ceiling
  self.run.stopped = host.stopped
  if self.diverged or state.row < state.rows then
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
  if validation and self.keeps_best and validation < (self.best or math.huge) then
    native.network.keep(self.net)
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
  schedule.note_resuming(self.options, state)
  self:resume()
  while state.epochs < total and not run.stopped do
    local loss = self:run_epoch()
    if not loss then
      return nil
    end
    local validation = run.validation and self:validation_loss()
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

--- The `fit` hook of every network.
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
    if fit.host.failure and state.steps == 0 and run.stopped ~= "interrupt" then
      error(result, 0) -- nothing was learned, so the model stays what it was
    end
  elseif fit.diverged then
    errors.raise(
      "training diverged in epoch %d: the loss exploded or is not finite; scale the features with "
        .. "cleave.standardize(), or lower `rate` from %g",
      state.epochs + 1,
      fit.options.rate
    )
  end
  if fit.best and (state.best_epoch < state.epochs or state.row > 0) then
    native.network.swap(net)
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
