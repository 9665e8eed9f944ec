--- A network's passes over rows that are not all of its data: an `update`, or the parts of a stream.
local api = require "cleave.api"
local design = require "cleave.models.network.design"
local errors = require "cleave.errors"
local foreign = require "cleave.models.network.foreign"
local native = require "cleave.native"
local schedule = require "cleave.models.network.schedule"
local start = require "cleave.models.network.start"
local tables = require "cleave.tables"

local online = {}

---@param net cleave.Network
---@return string?
function online.obstacle(net)
  local options = net.options
  return options.optimizer == "rprop" and 'optimizer = "rprop"'
    or options.batch == "all" and 'batch = "all"'
    or options.anneal and "`anneal`"
    or nil
end

--- One pass. The count of updates seeds it, so that each pass has its own order and dropout.
---@param net cleave.Network
---@param host cleave.NetworkHost
---@param examples cleave.Examples
---@param settings table What differs from the options.
---@return number opening The first batch's loss.
---@return number loss The mean.
local function learn_rows(net, host, examples, settings)
  local state, batch = net.state, math.min(net.options.batch, examples.x.rows)
  start.check_targets(net, examples, "data", net.design.output == "sigmoid")
  start.check_batch(net, batch)
  local plan = tables.merge(net.options, design.objective(net, examples), settings, { batch = batch })
  local position = { epochs = state.steps, steps = state.steps, row = 0, error = 0 }
  local opening = native.network.train_epoch(net, host, plan, position)
  state.steps = position.steps
  return opening, position.error
end

--- An epoch of a fit from a stream. It sets the state's `error` and `row` as one in memory does.
---@param fit cleave.NetworkFit
---@return number opening
function online.stream_epoch(fit)
  local state, host, opening = fit.state, fit.host, nil
  state.row, state.error = 0, 0
  fit.run.feed:each(fit.run, state.epochs + 1, function(part)
    local first, loss = learn_rows(fit.net, host, part, { rate = fit.plan.rate, shuffle = true })
    opening, state.error = opening or first, state.error + loss * part.x.rows / state.rows
    state.row = state.row + (host.stopped and 0 or part.x.rows)
    return not host.stopped
  end)
  host.stopped = host.stopped or fit.run.stopped
  state.rows = state.row < state.rows and math.maxinteger or state.rows -- no later fit takes this epoch up
  return opening or 0
end

--- It goes on from the weights that predict. An update is no epoch, so a schedule stands still.
---@param net cleave.Network
---@param examples cleave.Examples
---@param run cleave.Run
---@return table report
function online.update(net, examples, run)
  if not run.resume then
    local train = require "cleave.models.network.train"
    net.state = train.new_state(start.fresh(net, examples, run.from --[[@as cleave.Network?]]))
  end
  local state, host = net.state, foreign.host(net.design, true)
  local rate =
    schedule.rate(tables.merge({ epochs = math.maxinteger }, net.options), math.max(1, state.epochs))
  state.rewound, state.best_epoch, state.row, state.error = false, nil, 0, 0
  native.network.keep(net)
  local _, loss = learn_rows(net, host, examples, { rate = rate })
  if host.stopped == "diverged" or not api.is_finite(loss) then
    native.network.swap(net)
    errors.raise(
      "the update diverged and was undone; scale the features with cleave.standardize(), or lower `rate` from %g",
      net.options.rate
    )
  end
  run.stopped, run.failure = host.stopped, host.failure
  return { converged = false, reason = "made one pass", iterations = state.epochs, objective = loss }
end

return online
