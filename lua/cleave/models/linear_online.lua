--- The linear models' `update` and `fit_stream`. src/models/linear/online.h explains the pass.
local errors = require "cleave.errors"
local feeds = require "cleave.stream.feed"
local native = require "cleave.native"
local planes = require "cleave.models.planes"
local rare = require "cleave.stream.rare"

---@class cleave.LinearState
---@field visits? integer How many rows the planes stand for.
---@field latest? cleave.Matrix After an update: the planes that the steps move, whose mean is `planes`.
---@field lag? cleave.Matrix The sum of each step times the visits before it.

local online = {}

--- What the planes of a file from another program are taken to stand for.
local UNKNOWN_VISITS = 10000

--- With this many rows for each feature, a part alone places the planes well.
local TALL_FROM = 50

local MAX_EPOCHS = 20

--- Planes that an epoch moves by less than this share of their length have settled.
local SETTLED = 0.01

--- From a state that updates change in place to the instance that it belongs to. Copies of a model share a state.
local owners = setmetatable({}, { __mode = "kv" })

---@param self cleave.LinearSVM
---@param use "update"|"stream"
---@return string?
function online.obstacle(self, use)
  return use == "update" and self.options.penalty == "l1" and 'penalty = "l1"' or nil
end

---@param self cleave.LinearSVM
---@param width integer
---@param state? cleave.LinearState
---@return cleave.LinearState
local function own_state(self, width, state)
  local mean = state and state.planes:copy() or planes.zeros(self, width)
  local own = { planes = mean, visits = state and (state.visits or UNKNOWN_VISITS) or 0 }
  own.latest = (state and state.latest or mean):copy()
  own.lag = state and state.lag and state.lag:copy() or planes.zeros(self, width)
  owners[own] = self
  return own
end

---@param self cleave.LinearSVM
---@param examples cleave.Examples
---@param run cleave.Run
---@return table report
function online.update(self, examples, run)
  if not rawequal(owners[self.state or false], self) then
    self.state = own_state(self, examples.x.cols, self.state)
  end
  native.linear.pass(examples, self.options, self.state, run)
  return {
    converged = false,
    reason = "made one pass",
    iterations = (run.resume and self.report.iterations or 0) + 1,
  }
end

--- Solves each part exactly, as if its rows were all the rows, and averages the planes (Zhang, Duchi and
--- Wainwright 2013, "Communication-efficient algorithms for statistical optimization").
---@param self cleave.LinearSVM
---@param first cleave.Examples
---@param run cleave.Run
---@return table report
local function average_parts(self, first, run)
  local feed = run.feed --[[@as cleave.Feed]]
  local sum, rows, count = planes.zeros(self, first.x.cols), 0, 0
  local converged, from, shared = true, nil, rare.gather(feed, first, run)
  local whole = not run.stopped
    and feed:each(run, 1, function(part)
      local report = feeds.share(run, { resume = false, from = from }, function(share)
        return self.family.fit(self, rare.stand_in(feed, part, shared), share)
      end)
      if count == 0 or not run.stopped then
        sum, rows, count = sum + self.state.planes * part.x.rows, rows + part.x.rows, count + 1
      end
      converged, from = converged and report.converged, { state = { planes = self.state.planes } }
      if not run.stopped then
        feeds.report(
          run,
          { unit = "part", iteration = count, total = feed.count, measure = "gap", gap = report.gap }
        )
      end
    end)
  self.state = { planes = sum / math.max(rows, 1), visits = rows }
  return {
    converged = whole and converged,
    reason = ("averaged the fits of %d parts"):format(count),
    iterations = count,
  }
end

---@param x cleave.Matrix
---@return number
local function length(x)
  local squares = 0
  for _, each in ipairs(native.planes.lengths(x)) do
    squares = squares + each ^ 2
  end
  return math.sqrt(squares)
end

--- Dual coordinate descent, with each part's dual variables kept beside it on disk (Yu, Hsieh, Chang and
--- Lin 2010, "Large linear classification when data cannot fit in memory"). The answer is the last epoch's mean.
---@param self cleave.LinearSVM
---@param first cleave.Examples
---@param run cleave.Run
---@return table report
local function descend(self, first, run)
  local feed = run.feed --[[@as cleave.Feed]]
  local state, places =
    { planes = planes.zeros(self, first.x.cols), latest = planes.zeros(self, first.x.cols) }, {}
  local report, total = { converged = false, iterations = 0 }, feed:epochs(MAX_EPOCHS)
  while report.iterations < total and not report.converged and not run.stopped do
    local before <close> = state.planes:copy()
    local lag <close> = planes.zeros(self, first.x.cols) -- wide planes are too large to leave to the collector
    state.visits, state.lag = 0, lag
    local whole = feed:each(run, report.iterations + 1, function(part, number)
      state.duals = places[number] and feed:get(places[number])
        or native.zeros(planes.count(self), part.x.rows)
      native.linear.pass(part, self.options, state, run)
      places[number] = feed:put(state.duals, places[number])
    end)
    if whole then
      lag:close()
      local moved <close> = state.planes - before
      local change = length(moved) / math.max(length(state.planes), 1e-300)
      report.iterations, report.converged = report.iterations + 1, change < SETTLED
      feeds.report(
        run,
        { unit = "epoch", iteration = report.iterations, total = total, measure = "change", change = change }
      )
    elseif report.iterations > 0 then
      state.planes = before:copy()
    end
  end
  self.state = { planes = state.planes, visits = feed.rows }
  report.reason = report.converged and "the weights stopped changing" or "reached the limit of epochs"
  return report
end

---@param self cleave.LinearSVM
---@param first cleave.Examples
---@param run cleave.Run
---@return table report
function online.fit_stream(self, first, run)
  local is_tall = first.x.rows >= TALL_FROM * first.x.cols
  return ((is_tall or self.options.penalty == "l1") and average_parts or descend)(self, first, run)
end

--- What a file needs besides the planes, so that updates go on exactly.
---@param state cleave.LinearState
---@return table?
function online.snapshot(state)
  return state.visits and { visits = state.visits, latest = state.latest, lag = state.lag }
end

---@param state cleave.LinearState
---@param saved any
function online.restore(state, saved)
  local function fits(x)
    return native.typename(x) == "cleave.Matrix"
      and not x.sparse
      and x.rows == state.planes.rows
      and x.cols == state.planes.cols
  end
  local counted = type(saved) == "table" and math.type(saved.visits) == "integer" and saved.visits >= 0
  if
    not (counted and (saved.latest == nil and saved.lag == nil or fits(saved.latest) and fits(saved.lag)))
  then
    errors.raise "it is damaged: the state of its updates does not fit its weights"
  end
  state.visits, state.latest, state.lag = saved.visits, saved.latest, saved.lag
end

return online
