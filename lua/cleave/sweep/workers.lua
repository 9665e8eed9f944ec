--- The executor that runs tasks in forked workers, so that a trial can crash or be cut short alone.
local errors = require "cleave.errors"
local native = require "cleave.native"
local progress = require "cleave.progress"
local tables = require "cleave.tables"
local tasks = require "cleave.sweep.task"

---@class cleave.Worker
---@field channel cleave.Channel
---@field task cleave.SweepTask
---@field position integer The point that it is scoring.
---@field since number When it began that point.

---@class cleave.Workers: cleave.Executor
---@field scorer cleave.Scorer
---@field codec cleave.Codec
---@field idle cleave.Channel[]
---@field busy cleave.Worker[]
local Workers = {}
Workers.__index = Workers

--- A worker's whole life.
---@param parent cleave.Channel
function Workers:serve(parent)
  local threads, notices = native.threads(), nil
  native.share_memory(native.share_memory(1) * self.size)
  progress.enabled = false
  errors.divert_notices(function(message)
    notices = notices or {}
    notices[#notices + 1] = message
  end)
  local function answer(outcome)
    outcome.notices, notices = notices, nil
    parent:send(self.codec:pack(outcome))
  end
  for message in parent.receive, parent do
    local task = self.codec:unpack(message)
    native.threads(math.max(1, threads // math.min(self.size, task.rivals)))
    math.randomseed(task.seed) -- or all workers would draw the same numbers
    tasks.run(self.scorer, task, answer)
  end
end

---@return boolean
function Workers:has_room()
  return #self.busy < self.size
end

---@param task cleave.SweepTask
function Workers:submit(task)
  local channel = table.remove(self.idle) or native.spawn(function(parent)
    self:serve(parent)
  end)
  table.insert(self.busy, { channel = channel, task = task, position = 1, since = native.clock() })
  channel:send(self.codec:pack(task))
end

---@param worker cleave.Worker
---@return number
local function seconds_left(worker)
  local limits = worker.task.limits
  return limits and worker.since + limits[worker.position] - native.clock() or math.huge
end

--- Ends a worker that has died or run out of time.
---@param worker cleave.Worker
---@param status "crash"|"timeout"
---@return cleave.Outcome
local function bury(worker, status)
  local ending = worker.channel:stop()
  worker.channel:close()
  return {
    task = worker.task.id,
    position = worker.position,
    seconds = native.clock() - worker.since,
    status = status,
    error = "its worker died with " .. ending,
    last = true,
  }
end

---@param worker cleave.Worker
---@return cleave.Outcome
function Workers:read(worker)
  local message = worker.channel:receive()
  if not message then
    return bury(worker, "crash")
  end
  local outcome = self.codec:unpack(message)
  worker.position, worker.since = worker.position + 1, native.clock()
  if outcome.last then
    table.insert(self.idle, worker.channel)
  end
  return outcome
end

---@param handle fun(outcome: cleave.Outcome): boolean?
---@param seconds number
function Workers:collect(handle, seconds)
  local channels = tables.map(self.busy, function(worker)
    seconds = math.min(seconds, seconds_left(worker))
    return worker.channel
  end)
  local ready = native.wait(channels, seconds)
  for i = #channels, 1, -1 do
    local worker = self.busy[i]
    local outcome = ready[i] and self:read(worker) or seconds_left(worker) <= 0 and bury(worker, "timeout")
    if outcome then
      if outcome.last then
        table.remove(self.busy, i)
      end
      handle(outcome)
    end
  end
end

function Workers:__close()
  for _, worker in ipairs(self.busy) do
    worker.channel:close()
  end
  for _, channel in ipairs(self.idle) do
    channel:close()
  end
end

--- Workers start as tasks need them, and live until the result is closed.
---@param scorer cleave.Scorer
---@param codec cleave.Codec
---@param size integer
---@return cleave.Workers
return function(scorer, codec, size)
  return setmetatable({ scorer = scorer, codec = codec, size = size, idle = {}, busy = {} }, Workers)
end
