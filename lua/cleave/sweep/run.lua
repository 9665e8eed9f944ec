--- Carries out one sweep whose options are checked: chooses where trials run, searches and ranks.
local cluster = require "cleave.cluster"
local codecs = require "cleave.sweep.codec"
local errors = require "cleave.errors"
local native = require "cleave.native"
local results = require "cleave.sweep.result"
local search = require "cleave.sweep.search"
local spaces = require "cleave.sweep.space"
local tables = require "cleave.tables"
local tasks = require "cleave.sweep.task"
local workers = require "cleave.sweep.workers"

---@param setting table
---@param executor cleave.Executor
---@return cleave.Findings
local function lead(setting, executor)
  local options = setting.options
  local journal <close> = options.journal
      and require "cleave.sweep.journal"(options, setting.scorer, setting.codec)
    or nil
  return search(tables.merge(setting, { executor = executor, journal = journal }))
end

--- A sweep inside a trial of this one must stay on its own rank.
---@param setting table
---@param world cleave.World
---@param pool cleave.Workers
---@return cleave.Findings
local function spread(setting, world, pool)
  cluster.world = nil
  local _ <close> = errors.finally(function()
    cluster.world = world
  end)
  local ranks = require "cleave.sweep.ranks"
  local fingerprint =
    require("cleave.sweep.fingerprint").of { setting.options.space, (setting.scorer:identity()) }
  if cluster.rank() ~= 0 then
    return ranks.follow(world, pool, fingerprint)
  end
  return ranks.lead(world, pool, fingerprint, function(executor)
    return lead(setting, executor)
  end)
end

--- Trials run in workers even on one core, unless the user asks for one job: a crash or a time
--- limit then costs a trial, not the sweep.
---@param setting table
---@param jobs integer
---@return cleave.Findings
local function find(setting, jobs)
  local options, world = setting.options, cluster.world
  if options.jobs == 1 and not options.trial_time_limit and not world then
    return lead(setting, tasks.in_process(setting.scorer))
  end
  local pool <close> = workers(setting.scorer, setting.codec, jobs)
  if world then
    return spread(setting, world, pool)
  end
  return lead(setting, pool)
end

--- The result has no model yet.
---@param options table
---@param earlier? cleave.Trial[] Trials that need not run again.
---@return cleave.Sweep
return function(options, earlier)
  cluster.begin_sweep()
  local start, jobs = native.clock(), options.jobs or native.threads()
  local _ <close> = errors.notice_once()
  local finite = spaces.cube(options.space).size < math.huge
  options = tables.merge({ search = finite and "grid" or "random" }, options)
  local codec = codecs.new(options.space)
  local scorer <close> = options.objective and require "cleave.sweep.objective"(options)
    or require "cleave.sweep.validation"(options, codec, jobs)
  local setting = { options = options, scorer = scorer, codec = codec, earlier = earlier }
  return results.new(tables.merge(find(setting, jobs), {
    metric = scorer.metric,
    goal = scorer.goal,
    space = options.space,
    codec = codec,
    search = options.search,
    seconds = native.clock() - start,
  }))
end
