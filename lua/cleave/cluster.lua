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

--- Why the tasks that a launcher started are ordinary processes, until a sweep has said so.
---@type string?
local obstacle

---@type table<string, boolean>
local skipped_files = {}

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

--- Open MPI aborts a second process that joins in a rank's name, as in `mpirun sh -c "cleave a.lua;
--- cleave b.lua"`. The first leaves a mark in the launcher's folder, which goes when the job ends.
---@return boolean
local function is_first_of_rank()
  local folder = os.getenv "PMIX_SERVER_TMPDIR"
  local mark = folder and ("%s/cleave-%s-%d"):format(folder, os.getenv "PMIX_NAMESPACE", rank)
  local earlier <close> = mark and io.open(mark)
  local _ <close> = mark and io.open(mark, "a")
  return not earlier
end

--- Open MPI aborts the process if it is started under Slurm with no PMIx server to talk to.
---@return cleave.World?
---@return string? obstacle
local function join()
  local UNREACHABLE = "Open MPI cannot reach them (use its own mpirun, or srun --mpi=pmix)"
  if not package.searchpath("cleave.mpi", package.cpath) then
    return nil, "the MPI module is missing (install libopenmpi-dev and build cleave again)"
  elseif not (os.getenv "PMIX_NAMESPACE" and os.getenv "PMIX_RANK") then
    return nil, UNREACHABLE
  elseif not is_first_of_rank() then
    return nil, "an earlier cleave has used their MPI world (give each script its own mpirun)"
  end
  local loaded, mpi = pcall(require, "cleave.mpi")
  if not loaded then
    return nil, ("the MPI module does not load (%s)"):format(mpi:match "[^\t\n]*$")
  end
  local world = mpi.join()
  if not world then
    return nil, "the host program is using MPI itself"
  elseif world.size ~= size then
    return nil, UNREACHABLE
  end
  return world
end

--- The most tasks that the launcher put on one machine. Slurm lists them as in "4(x2),3".
---@return integer
local function tasks_per_machine()
  local list, most = os.getenv "OMPI_COMM_WORLD_LOCAL_SIZE" or os.getenv "SLURM_STEP_TASKS_PER_NODE" or "", 1
  for count in list:gmatch "%f[x%d]%d+" do
    most = math.max(most, math.min(size, tonumber(count)))
  end
  return most
end

--- Joins the other ranks, if a launcher started any, and leaves printing to rank 0.
function cluster.start()
  if started or size == 1 then
    return
  end
  started = true
  cluster.world, obstacle = join()
  local world = cluster.world
  native.share_memory(world and world.neighbours or tasks_per_machine())
  if not world then
    return
  end
  local cpus = math.min(native.threads(), world.cpus, native.cpu_quota() / world.neighbours)
  native.threads(math.max(1, math.floor(cpus)))
  if rank ~= 0 then
    native.discard_output()
    errors.divert_notices(function() end)
    require("cleave.progress").enabled = false
  end
end

--- Says, once, if the tasks that a launcher started cannot share a sweep.
function cluster.begin_sweep()
  cluster.start()
  if obstacle then
    errors.notice("started as %d ranks, but %s, so each rank will do all the work", size, obstacle)
    obstacle = nil
  end
end

--- Every rank runs the same script, so rank 0 saves for them all. A trial runs on one rank only,
--- and saves its own files.
---@param path string
---@return boolean
function cluster.leaves_to_rank_0(path)
  if not cluster.world or rank == 0 then
    return false
  elseif not skipped_files[path] and native.file_kind(path) == "file" then
    skipped_files[path] = true
    cluster.world.skip_file(path)
  end
  return true
end

return cluster
