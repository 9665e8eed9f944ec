--- The unit of a sweep's work: some points, scored one after another on one fold.
local errors = require "cleave.errors"
local native = require "cleave.native"

---@class cleave.SweepTask
---@field id integer
---@field fold integer
---@field budget number
---@field points cleave.Params[]
---@field limits? number[] Seconds that each point may take.
---@field seed integer For `math.random` in a worker.
---@field rivals integer How many tasks its batch has, which decides each one's share of the threads.

--- What became of one point of a task.
---@class cleave.Outcome
---@field task integer
---@field position integer
---@field seconds number
---@field score? number
---@field error? string
---@field status? "error"|"crash"|"timeout" After a crash or a timeout, the rest of the task did not run.
---@field last boolean Whether the task is over.
---@field notices? string[]

--- Somewhere to run tasks: this process, its workers, or MPI ranks.
---@class cleave.Executor
---@field size integer
---@field has_room fun(self: any): boolean
---@field submit fun(self: any, task: cleave.SweepTask)
---@field collect fun(self: any, handle: (fun(outcome: cleave.Outcome): boolean?), seconds: number) Passes on the
--- outcomes that come within that time. If `handle` returns true, no more are needed.

local task = {}

---@param scorer cleave.Scorer
---@param work cleave.SweepTask
---@param handle fun(outcome: cleave.Outcome): boolean?
function task.run(scorer, work, handle)
  for position, params in ipairs(work.points) do
    local start = native.clock()
    local ok, result = pcall(scorer.score, scorer, params, work)
    local outcome = { task = work.id, position = position, last = position == #work.points }
    outcome.seconds = native.clock() - start
    if ok then
      outcome.score = result
    elseif errors.is_interrupt(result) then
      error(result, 0)
    else
      outcome.status, outcome.error = "error", errors.reason(result)
    end
    if handle(outcome) then
      break
    end
  end
  if scorer.end_task then
    scorer:end_task()
  end
end

--- The executor that runs each task in the calling process.
---@param scorer cleave.Scorer
---@return cleave.Executor
function task.in_process(scorer)
  local waiting
  return setmetatable({
    size = 1,
    has_room = function()
      return waiting == nil
    end,
    submit = function(_, work)
      waiting = work
    end,
    collect = function(_, handle)
      task.run(scorer, waiting, handle)
      waiting = nil
    end,
  }, { __close = function() end })
end

return task
