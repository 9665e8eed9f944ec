--- This process's place among those that mpirun or srun started, and its link to the others.
local api = require "cleave.api"
local errors = require "cleave.errors"
local native = require "cleave.native"

local cluster = {}

--- Where Open MPI, Slurm's srun and PMI launchers put the rank and the number of ranks. Slurm's
--- step variable, unlike SLURM_NTASKS, is unset in a batch script that starts a single process.
local LAUNCHERS = {
  { rank = "OMPI_COMM_WORLD_RANK", size = "OMPI_COMM_WORLD_SIZE" },
  { rank = "PMI_RANK", size = "PMI_SIZE" },
  { rank = "SLURM_PROCID", size = "SLURM_STEP_NUM_TASKS" },
}

---@return integer rank
---@return integer size
local function launched_as()
  for _, names in ipairs(os.getenv "CLEAVE_RANK_TAKEN" and {} or LAUNCHERS) do
    local rank = math.tointeger(tonumber(os.getenv(names.rank) or ""))
    local size = math.tointeger(tonumber(os.getenv(names.size) or ""))
    if rank and size then
      return rank, size
    end
  end
  return 0, 1
end

local rank, size = launched_as()
local started = false

--- The link to the other ranks. Nil when there are none to reach, as in a sweep's worker.
---@type cleave.World?
cluster.world = nil

api.declare {
  name = "cleave.rank",
  signature = "() -> rank, size",
  summary = "Gives this process's MPI rank, from 0, and the number of ranks: 0 and 1 without a launcher.",
  example = "print(cleave.rank())",
}

---@return integer rank
---@return integer size
function cluster.rank()
  return rank, size
end

---@return cleave.World?
---@return string? obstacle
local function join()
  if not package.searchpath("cleave.mpi", package.cpath) then
    return nil, "the MPI module is missing (install libopenmpi-dev and build cleave again)"
  end
  local world = require("cleave.mpi").join()
  if not world then
    return nil, "the host program is using MPI itself"
  elseif world.size ~= size then
    return nil, "Open MPI cannot reach them (use its own mpirun, or srun --mpi=pmix)"
  end
  native.threads(math.max(1, math.min(native.threads(), world.cpus))) -- ranks share their machine
  return world
end

--- Joins the other ranks, if a launcher started any, and leaves printing to rank 0.
function cluster.start()
  if started or size == 1 then
    return
  end
  started = true
  local obstacle
  cluster.world, obstacle = join()
  if obstacle and rank == 0 then
    errors.notice("started as %d ranks, but %s, so each rank will do all the work", size, obstacle)
  end
  if rank ~= 0 then
    native.discard_output()
    errors.divert_notices(function() end)
    require("cleave.progress").enabled = false
  end
end

return cluster
