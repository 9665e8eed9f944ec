--- Runs one workload's contenders in turn, and sums up their runs.
local contenders = require "bench.contenders"
local settings = require "bench.settings"
local tables = require "cleave.tables"

local race = {}

local CACHE_MB, RUNS, PATIENCE = 2000, 3, 600

--- A peer is cut off at this many times the fastest peer's time, plus the grace. It cannot be the
--- fastest by then. One that ends in time, but this far behind, is not run again.
local CUT_OFF, GRACE_SECONDS, BEHIND = 1.5, 0.5, 1.25

--- After a run, OpenMP's threads go on spinning for up to 0.2 s, and would take a core from the next contender.
local PAUSE_SECONDS = 0.25

--- Their accuracy depends on the seed, so it is averaged over the runs.
local STOCHASTIC = { perceptron = true, mlp = true, conv = true, bp = true }

--- A contender's runs together: the median time, the highest peak and the mean quality.
---@class bench.Result: bench.Run
---@field name string
---@field runs bench.Run[]
---@field failure? bench.Failure
---@field limit? number The seconds that its last run was allowed.

---@param runs bench.Run[]
---@param field string
---@return number[]
local function sorted_values(runs, field)
  local values = {}
  for _, run in ipairs(runs) do
    values[#values + 1] = run[field]
  end
  table.sort(values)
  return values
end

---@param values number[]
---@return number?
local function mean(values)
  local sum = 0
  for _, value in ipairs(values) do
    sum = sum + value
  end
  return #values > 0 and sum / #values or nil
end

---@param name string
---@return bench.Result
local function new_result(name)
  return { name = name, runs = {}, seconds = math.huge }
end

---@param result bench.Result
---@param contender bench.Contender
---@param request bench.Request
local function run_once(result, contender, request)
  assert(os.execute(contenders.command("sleep", PAUSE_SECONDS)))
  local run, failure = contender(request)
  result.limit = request.limit
  if not run then
    result.failure = failure
    return
  end
  table.insert(result.runs, run)
  local times = sorted_values(result.runs, "seconds")
  result.seconds = (times[(#times + 1) // 2] + times[#times // 2 + 1]) / 2
  result.peak_mb = table.remove(sorted_values(result.runs, "peak_mb"))
  for _, field in ipairs { "accuracy", "objective", "checksum", "limit_mb" } do
    result[field] = mean(sorted_values(result.runs, field))
  end
end

--- What the contenders are told, or nil and the data that is absent.
---@param workload bench.Workload
---@return table?, string?
local function job_of(workload)
  local job = {
    name = workload.name,
    kind = workload.kind,
    options = workload.options,
    peer_options = workload.peer_options,
    portable = workload.portable,
    cache_mb = CACHE_MB,
    limit_mb = workload.limit_mb,
    stochastic = STOCHASTIC[workload.kind],
  }
  for _, part in ipairs { "train", "test" } do
    if workload[part] then
      local stored, absent = workload[part]()
      if not stored then
        return nil, absent
      end
      job[part] = stored
    end
  end
  return job
end

---@param workload bench.Workload
---@return integer
local function rounds_of(workload)
  return settings.runs or workload.runs or RUNS
end

--- Ours is judged last, since the heap that judging leaves behind would count in a later run's peak.
---@param workload bench.Workload
---@param job table
---@param round integer
---@return bench.Request
local function request_for(workload, job, round)
  return {
    job = job,
    seed = round,
    judge = job.stochastic or round == rounds_of(workload),
    limit = workload.patience or PATIENCE,
  }
end

---@param peers bench.Result[]
---@return bench.Result?
local function fastest_of(peers)
  local fastest
  for _, peer in ipairs(peers) do
    if #peer.runs > 0 and (not fastest or peer.seconds < fastest.seconds) then
      fastest = peer
    end
  end
  return fastest
end

--- A peer is judged first, since it may not run again.
---@param peers bench.Result[]
---@param request bench.Request
local function run_peers(peers, request)
  for _, peer in ipairs(peers) do
    local fastest = fastest_of(peers)
    local behind = #peer.runs > 0 and fastest and peer.seconds > BEHIND * fastest.seconds
    if not peer.failure and not behind then
      local limit = #peer.runs == 0 and fastest and CUT_OFF * fastest.seconds + GRACE_SECONDS or request.limit
      local judge = request.job.stochastic or #peer.runs == 0
      run_once(peer, contenders.peers[peer.name], tables.merge(request, { limit = limit, judge = judge }))
    end
  end
end

--- Variants of our own run, each a change to the request. They take turns with no peer between
--- them, since a run that follows a peer's finds the memory and the other core cold.
---@param workload bench.Workload
---@param job table
---@param variants table[]
---@return bench.Result[]
local function take_turns(workload, job, variants)
  local results = tables.map(variants, function()
    return new_result "cleave"
  end)
  for round = 1, rounds_of(workload) do
    for i, changes in ipairs(variants) do
      run_once(results[i], contenders.cleave, tables.merge(request_for(workload, job, round), changes))
    end
  end
  return results
end

local ONE_AND_TWO_THREADS = { { threads = 1, judge = false }, { threads = 2, judge = false } }

---@class bench.Outcome
---@field ours bench.Result
---@field peers bench.Result[]
---@field fastest? bench.Result
---@field by_threads? bench.Result[] Ours on one thread and on two, if the workload asks.
---@field stochastic? boolean

---@param workload bench.Workload
---@return bench.Outcome?, string? absent
function race.against_peers(workload)
  local job, absent = job_of(workload)
  if not job then
    return nil, absent
  end
  local ours, peers = new_result "cleave", tables.map(workload.peers, new_result)
  for round = 1, rounds_of(workload) do
    local request = request_for(workload, job, round)
    run_once(ours, contenders.cleave, request)
    run_peers(peers, request)
  end
  local by_threads = workload.threads and take_turns(workload, job, ONE_AND_TWO_THREADS)
  contenders.dismiss "^cleave"
  return {
    ours = ours,
    peers = peers,
    fastest = fastest_of(peers),
    by_threads = by_threads,
    stochastic = job.stochastic,
  }
end

--- The earlier release, and ours.
---@param workload bench.Workload
---@return bench.Result[]?, string? absent
function race.against_release(workload)
  local job, absent = job_of(workload)
  if not job then
    return nil, absent
  end
  local results = take_turns(workload, job, { { release = settings.release }, {} })
  contenders.dismiss "^cleave"
  return results
end

--- Ours on a tenth of the rows, and on all of them.
---@param workload bench.Workload
---@return bench.Result[]?, string? absent
function race.against_tenth(workload)
  local job, absent = job_of(workload)
  if not job then
    return nil, absent
  end
  local tenth = job_of(tables.merge(workload, workload.tenth, { name = "tenth" }))
  local results = take_turns(workload, job, { { job = tenth }, {} })
  contenders.dismiss "^cleave"
  return results
end

return race
