--- The perceptron's `update` and `fit_stream`. Its rule is online already, so both are single epochs of `fit`.
local feeds = require "cleave.stream.feed"

---@class cleave.Run
---@field settings? table For a perceptron, what differs from its options. With `new_rows`, a stopped epoch is dropped.

local online = {}

---@param self cleave.Perceptron
---@param use "update"|"stream"
---@return string?
function online.obstacle(self, use)
  return self.options.form == "dual" and 'form = "dual"'
    or use == "update" and self.options.pocket and "`pocket`"
    or nil
end

---@param self cleave.Perceptron
---@param examples cleave.Examples
---@param run table
---@return table report
function online.update(self, examples, run)
  run.settings = { epochs = 1, new_rows = true }
  local report = self.family.fit(self, examples, run)
  report.reason = "made one pass"
  return report
end

---@param self cleave.Perceptron
---@param first cleave.Examples
---@param run cleave.Run
---@return table report
function online.fit_stream(self, first, run)
  local feed = run.feed --[[@as cleave.Feed]]
  local done = run.resume and self.report.iterations or 0
  local last = done + math.min(self.given.epochs or feed:epochs(self.options.epochs), math.maxinteger - done)
  local report, settings =
    { converged = false, iterations = done }, { epochs = 1, new_rows = true, order = "random" }
  local function learn(examples, fields)
    report.updates = feeds.share(run, fields, function(share)
      return self.family.fit(self, examples, share)
    end).updates
  end
  learn(first, { resume = run.resume, from = run.from, settings = { epochs = 0 } }) -- sets the start values
  while report.iterations < last and not report.converged and not run.stopped do
    local info =
      { unit = "epoch", iteration = report.iterations + 1, total = last, measure = "mistakes", mistakes = 0 }
    local function tally(step)
      info.mistakes, info.validation = info.mistakes + step.mistakes, step.validation
      return true
    end
    local whole = feed:each(run, info.iteration, function(part, _, is_last)
      learn(
        part,
        { resume = true, settings = settings, report = tally, validation = is_last and run.validation or nil }
      )
    end)
    if whole then
      report.iterations, report.mistakes, report.converged =
        info.iteration, math.tointeger(info.mistakes), info.mistakes == 0
      feeds.report(run, info)
    end
  end
  report.reason = report.converged and "a whole pass made no mistake" or "reached the epoch limit"
  return report
end

return online
