--- What the environment asks of the benchmark, and where things are.

---@param name string
---@return string?
local function variable(name)
  local value = os.getenv(name)
  return value ~= "" and value or nil
end

local build = variable "BUILD" or "build"

local settings = {
  --- Names of workloads or groups, separated by commas. By default all run.
  only = variable "ONLY",
  --- How many alternating runs make a median. By default each workload has its own number.
  runs = tonumber(variable "RUNS"),
  --- The share of each dataset's rows to use. Below 1 it only tries the harness.
  scale = tonumber(variable "SCALE" or 1),
  --- The folder of the public data files.
  public_data = variable "CLEAVE_TEST_DATA",
  --- The tree of an earlier release. If it is set, that release takes the place of the peers.
  release = variable "CLEAVE_RELEASE",
  --- The tree of the first release, which is the peer of `tune`.
  peer_release = variable "PEER_RELEASE" or "release",
  cleave = build .. "/cleave",
  programs = build .. "/bench/",
  peers = (variable "PEERS" or "peers") .. "/bin/",
  scratch = build .. "/bench/scratch/",
}

assert(
  not variable "RUNS" or math.type(settings.runs) == "integer" and settings.runs > 0,
  "RUNS must be 1 or more"
)
assert(settings.scale and settings.scale > 0 and settings.scale <= 1, "SCALE must be above 0 and at most 1")

---@param rows integer
---@return integer
function settings.scaled(rows)
  return math.ceil(rows * settings.scale)
end

return settings
