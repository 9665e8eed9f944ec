--- Shares out the work of `cleave.auto`. Work is counted in multiply-adds, not timed, so that a seed gives
--- one model on a quick machine and on a slow one. Only a time limit brings in the clock.
local cleave = require "cleave"
local native = require "cleave.native"

---@class cleave.AutoBudget
---@field start number
---@field deadline? number
---@field done number The work of the candidates that have been timed.
---@field seconds number What that work took.
---@field overhead? number The seconds of the quickest candidate, which each needs to cut, prepare and score the rows.
local Budget = {}
Budget.__index = Budget

--- The work of all the fits of a candidate whose share is 1. Beyond these rows it grows as their square root.
local WORK, WORK_ROWS = 1.2e11, 12800
--- How many times as much a generous time limit may buy.
local MAX_EFFORT = 4
--- The prepared values that one fit may hold, and that each second of a time limit allows.
local MAX_VALUES, VALUES_A_SECOND = 1e8, 4e5
--- A fit holds several copies of each value as it prepares them.
local BYTES_A_VALUE = 64
--- What a row costs besides its values.
local VALUES_A_ROW = 240
--- The work of a thread in a second is guessed at first. The guess counts as a measurement of this length.
local GUESSED_SPEED, GUESSED_SECONDS = 4e9, 0.1
--- The part of the time left that is planned for. Fits are stopped a little later.
local PLANNED, ALLOWED = 0.75, 0.85
--- When time is short a few finished candidates beat many starved ones, so each may take this part of it.
local GREEDY_PART = 0.7

---@return number
function Budget:seconds_left()
  return self.deadline and self.deadline - cleave.clock() or math.huge
end

--- The most rows that memory and time allow.
---@param entries number The values in a prepared row.
---@return number
function Budget:rows(entries)
  local limit = self.deadline and self.deadline - self.start or math.huge
  return math.max(100, math.min(MAX_VALUES / entries, VALUES_A_SECOND * limit / (entries + VALUES_A_ROW)))
end

--- How many folds to fit side by side. Networks this small gain little from threads within one fit.
---@param values number In the prepared table.
---@return integer
function Budget.jobs(values)
  return math.max(
    1,
    math.min(cleave.threads(), math.floor(native.memory_budget() / (BYTES_A_VALUE * values)))
  )
end

--- The work for all the fits of a candidate. It is below 0 if there is no time for any.
---@param rows integer That each fit trains on.
---@param share number
---@param shares_left number Of this candidate and those after it.
---@return number
function Budget:work(rows, share, shares_left)
  local usual = share * WORK * math.sqrt(math.max(1, rows / WORK_ROWS))
  if not (self.deadline and self.overhead) then
    return usual
  end
  local function affordable(part)
    return (part * PLANNED * self:seconds_left() - self.overhead / 2) * self.done / self.seconds
  end
  local fair = math.min(MAX_EFFORT * usual, affordable(share / shares_left))
  return math.max(fair, math.min(usual, affordable(GREEDY_PART)))
end

--- The `time_limit` of a candidate's fit.
---@return number?
function Budget:time_limit()
  return self.deadline and math.max(1e-3, ALLOWED * self:seconds_left() - (self.overhead or 0))
end

---@param work number
---@param seconds number
function Budget:record(work, seconds)
  if self.overhead then
    self.done, self.seconds = self.done + work, self.seconds + math.max(seconds - self.overhead, seconds / 4)
  end
  self.overhead = math.min(self.overhead or math.huge, seconds)
end

---@param start number On `cleave.clock()`.
---@param time_limit? number
---@return cleave.AutoBudget
return function(start, time_limit)
  local self = { start = start, deadline = time_limit and start + time_limit }
  self.done, self.seconds = GUESSED_SPEED * cleave.threads() * GUESSED_SECONDS, GUESSED_SECONDS
  return setmetatable(self, Budget)
end
