--- How the rate changes: from epoch to epoch by `schedule`, and from update to update by `anneal`.
local api = require "cleave.api"
local errors = require "cleave.errors"
local matrix = require "cleave.data.matrix"

local schedule = {}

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

---@param options table
---@param epoch integer
---@return number
function schedule.rate(options, epoch)
  local rate = (SCHEDULES[options.schedule] or options.schedule)(epoch, options.rate, options.epochs)
  if not api.is_finite(rate) or rate < 0 then
    errors.raise(
      "the schedule must give a rate of at least 0, but gave %s for epoch %d",
      errors.show(rate),
      epoch
    )
  end
  return rate
end

--- The values of `anneal` that have a name. "cycles" is that of RealMLP (Holzmüller et al. 2024).
---@type table<string, fun(t: number): number, number, number>
local ANNEALINGS = {
  cycles = function(t)
    local fade = t < 0.5 and 1 or 0.5 + 0.5 * math.cos(math.pi * (2 * t - 1))
    return 0.5 - 0.5 * math.cos(2 * math.pi * math.log(1 + 15 * t, 2)), fade, fade
  end,
}

local FACTORS = {
  { name = "the factor for the rate", type = "number", min = 0 },
  { name = "the factor for dropout", type = "number", min = 0, max = 1 },
  { name = "the factor for weight_decay", type = "number", min = 0 },
}

--- A row of factors for each update of the epoch. Like the cosine, it starts over every `epochs` epochs.
---@param options table
---@param epoch integer
---@param updates integer
---@return cleave.Matrix?
function schedule.annealing(options, epoch, updates)
  if not options.anneal then
    return nil
  end
  local rows, anneal = {}, ANNEALINGS[options.anneal] or options.anneal
  for k = 1, updates do
    local rate, dropout, decay = anneal(((epoch - 1) % options.epochs + (k - 1) / updates) / options.epochs)
    rows[k] = { rate, dropout or 1, decay or 1 }
    for j, rule in ipairs(FACTORS) do
      api.check("anneal", rule, rows[k][j])
    end
  end
  return matrix.matrix(rows)
end

--- Tells the user where a resumed fit will not go on at the rates of one longer fit.
---@param options table
---@param state cleave.NetworkState
function schedule.note_resuming(options, state)
  local by_schedule, by_anneal = type(options.schedule) == "function", options.anneal ~= nil
  local lost = state.by_schedule and not by_schedule and "schedule"
    or state.by_anneal and not by_anneal and "anneal"
  if lost then
    errors.notice(
      "the `%s` function was not saved with this network, so training goes on without it, from a rate of %g; "
        .. "to use it, call net:with({ %s = f }):fit(data, { from = net })",
      lost,
      options.rate,
      lost
    )
  elseif state.epochs > 0 and (options.schedule == "cosine" or by_anneal) then
    errors.notice(
      "%s spans %d epochs and then starts over, so resuming is not the same as one longer fit",
      by_anneal and "`anneal`" or "the cosine schedule",
      options.epochs
    )
  end
  state.by_schedule, state.by_anneal = by_schedule or nil, by_anneal or nil
end

return schedule
