--- One sweep over MPI ranks. Rank 0 leads the search, and every rank lends it its workers.
---
--- Each other rank says `hello`, answers tasks with outcomes until it gets the `ending`, and says
--- `bye`, so that nothing of this sweep is left in flight for the next.
local errors = require "cleave.errors"
local native = require "cleave.native"

local ranks = {}

--- MPI has no descriptor to wait on, so it is polled this often.
local POLL_SECONDS = 0.001
local SCRIPT_ENDED = ""

--- Ranks whose script is over, which later sweeps must not wait for.
---@type table<integer, boolean>
local gone = {}

--- The next message from a rank, or nil if it is gone.
---@param world cleave.World
---@param rank integer
---@return string?
local function await(world, rank)
  while not gone[rank] do
    local message = world.receive(rank)
    if message == SCRIPT_ENDED then
      gone[rank] = true
    elseif message then
      return message
    else
      native.wait({}, POLL_SECONDS)
    end
  end
end

--- The executor of rank 0.
---@class cleave.Ranks: cleave.Executor
---@field world cleave.World
---@field workers cleave.Workers
---@field members integer[] The other ranks that take part.
---@field places integer[] A rank for each of their workers that has no task.
local Ranks = {}
Ranks.__index = Ranks

---@return boolean
function Ranks:has_room()
  return #self.places > 0 or self.workers:has_room()
end

---@param task cleave.SweepTask
function Ranks:submit(task)
  if self.workers:has_room() then
    self.workers:submit(task)
  else
    self.world.send(table.remove(self.places, 1), self.workers.codec:pack { task = task })
  end
end

---@param handle fun(outcome: cleave.Outcome): boolean?
function Ranks:collect(handle)
  local message, rank = self.world.receive()
  self.workers:collect(handle, message and 0 or POLL_SECONDS)
  if message == SCRIPT_ENDED then
    gone[rank or 0] = true
    errors.raise("cleave.sweep: rank %d left in the middle of the sweep", rank)
  elseif message then
    local outcome = self.workers.codec:unpack(message)
    self.places[#self.places + 1] = outcome.last and rank or nil
    handle(outcome)
  end
end

--- Waits until each rank has reached the sweep or ended its script.
---@param fingerprint string
function Ranks:gather(fingerprint)
  local stranger
  for rank = 1, self.world.size - 1 do
    local message = await(self.world, rank)
    if message then
      local hello = self.workers.codec:unpack(message)
      stranger = hello.fingerprint ~= fingerprint and rank or stranger
      table.insert(self.members, rank)
      for _ = 1, hello.workers do
        table.insert(self.places, rank)
      end
    end
  end
  self.size = self.workers.size + #self.places
  if stranger then
    errors.raise(
      "cleave.sweep: rank %d has other data, another model or another objective than rank 0; "
        .. "every rank must make the same calls, with any math.random seeded alike",
      stranger
    )
  end
end

---@param ending { findings: cleave.Findings?, error: string? }
function Ranks:dismiss(ending)
  local codec = self.workers.codec
  local message = codec:pack { ending = ending }
  for _, rank in ipairs(self.members) do
    self.world.send(rank, message)
  end
  for _, rank in ipairs(self.members) do
    repeat
      local reply = await(self.world, rank)
    until not reply or codec:unpack(reply).bye
  end
end

--- Runs a search on rank 0 with the workers of all ranks, and tells them how it ended.
---@param world cleave.World
---@param workers cleave.Workers
---@param fingerprint string
---@param search fun(executor: cleave.Executor): cleave.Findings
---@return cleave.Findings
function ranks.lead(world, workers, fingerprint, search)
  local self = setmetatable({ world = world, workers = workers, members = {}, places = {} }, Ranks)
  local ok, result = pcall(function()
    self:gather(fingerprint)
    return search(self)
  end)
  self:dismiss(ok and { findings = result } or { error = tostring(result) })
  if not ok then
    error(result, 0)
  end
  return result
end

--- Works for rank 0 until its search is over.
---@param world cleave.World
---@param workers cleave.Workers
---@param fingerprint string
---@return cleave.Findings
function ranks.follow(world, workers, fingerprint)
  local function tell(message)
    world.send(0, workers.codec:pack(message))
  end
  tell { fingerprint = fingerprint, workers = workers.size }
  while true do
    local message = gone[0] and SCRIPT_ENDED or world.receive(0)
    if message == SCRIPT_ENDED then
      gone[0] = true
      errors.raise "cleave.sweep: rank 0 ended without making this sweep; every rank must make the same calls"
    end
    local order = message and workers.codec:unpack(message) or {}
    if order.ending then
      tell { bye = true }
      return order.ending.findings or error(order.ending.error, 0)
    elseif order.task then
      workers:submit(order.task)
    end
    workers:collect(tell, message and 0 or POLL_SECONDS)
  end
end

return ranks
