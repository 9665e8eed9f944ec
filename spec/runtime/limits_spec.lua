local helpers = require "spec.support.helpers"

local MB = 1 << 20
local it_unsanitized = helpers.sanitized and pending or it

local function run(prefix, source)
  local script = helpers.temporary("script.lua", 'local native = require "cleave.native"\n' .. source)
  local result = helpers.run(("unset OMP_NUM_THREADS; %s %s %s"):format(prefix, helpers.executable, script))
  assert.equal(0, result.status, result.err)
  return result.out
end

-- The variable that makes a process see these cgroups, and these files under /sys/fs/cgroup.
local function in_cgroups(membership, files)
  local root = helpers.temporary "root"
  local all = { ["proc/self/cgroup"] = membership }
  for name, content in pairs(files) do
    all["sys/fs/cgroup/" .. name] = content
  end
  for name, content in pairs(all) do
    helpers.run { "mkdir", "-p", root .. "/" .. name:match "^(.*)/" }
    local file <close> = assert(io.open(root .. "/" .. name, "w"))
    file:write(content, "\n")
  end
  return "CLEAVE_SYSTEM_ROOT=" .. root
end

local function number_in(prefix, expression)
  return tonumber(run(prefix, ("print(%s)"):format(expression)))
end

local CPUS = tonumber(helpers.run("env -u OMP_NUM_THREADS nproc").out)

describe("the memory limit", function()
  it("is the least of all the cgroups that enclose the process", function()
    local slurm = in_cgroups("0::/slurm/job_7/step_0/task_0", {
      ["slurm/memory.max"] = 900 * MB,
      ["slurm/job_7/memory.max"] = 300 * MB,
      ["slurm/job_7/step_0/task_0/memory.max"] = "max",
      ["slurm/job_8/memory.max"] = 100 * MB,
    })
    assert.equal(300 * MB, number_in(slurm, "native.memory_limit()"))
  end)

  it("is read from version 1 too, and from a container that sees only the top", function()
    local membership = "5:cpuset:/other\n4:memory:/docker/abc\n0::/"
    for _, folder in ipairs { "memory/docker/abc", "memory" } do
      local files = { ["memory/docker/memory.limit_in_bytes"] = "9223372036854771712" }
      files[folder .. "/memory.limit_in_bytes"] = 200 * MB
      assert.equal(200 * MB, number_in(in_cgroups(membership, files), "native.memory_limit()"))
    end
  end)

  it("refuses a matrix that would pass it", function()
    local small = in_cgroups("0::/job", { ["job/memory.max"] = 100 * MB })
    assert.matches("memory", run(small, "print(select(2, pcall(cleave.matrix, 5000, 5000)))"))
  end)

  it("is divided into budgets among processes that share it", function()
    local job = in_cgroups("0::/job", { ["job/memory.max"] = 400 * MB })
    local out =
      run(job, "print(native.share_memory(4), native.memory_budget() >> 20, native.memory_limit() >> 20)")
    assert.equal("1\t100\t400\n", out)
  end)
end)

describe("the number of threads", function()
  it("is that of the allowed CPUs, where no quota is set", function()
    local free =
      in_cgroups("0::/job\n2:cpu:/job", { ["job/cpu.max"] = "max 100000", ["cpu/job/cpu.cfs_quota_us"] = -1 })
    assert.equal(CPUS, number_in(free, "cleave.threads()"))
    local cpu = helpers.read("/proc/self/status"):match "Cpus_allowed_list:%s*(%d+)"
    assert.equal(1, number_in("taskset -c " .. cpu, "cleave.threads()"))
  end)

  it("keeps to a CPU quota, rounded up", function()
    local half = in_cgroups("0::/a/b", { ["a/cpu.max"] = "25000 50000", ["a/b/cpu.max"] = "800000 100000" })
    assert.equal("0.5\t1\n", run(half, "print(native.cpu_quota(), cleave.threads())"))
    local older = in_cgroups(
      "3:cpu,cpuacct:/a",
      { ["cpu/a/cpu.cfs_quota_us"] = 150000, ["cpu/a/cpu.cfs_period_us"] = 100000 }
    )
    assert.equal(
      ("1.5\t%d\n"):format(math.min(2, CPUS)),
      run(older, "print(native.cpu_quota(), cleave.threads())")
    )
  end)

  it("follows OMP_NUM_THREADS, unless that is no count", function()
    local free = in_cgroups("0::/", {})
    for value, expected in pairs { ["7"] = 7, ["3,2"] = 3, ["99999"] = 1024, ["0"] = CPUS, many = CPUS } do
      assert.equal(expected, number_in(free .. " OMP_NUM_THREADS=" .. value, "cleave.threads()"))
    end
  end)
end)

describe("the thread pool", function()
  local PRODUCT = [[
    local x = cleave.random(1):normal(400, 300)
    local function product() return native.digest(x:dot(x:t())) end
    local function status(name) return io.open("/proc/self/status"):read("a"):match(name .. ":%s*(%S+)") end
  ]]

  it("starts afresh in a sweep's workers, which OMP_PROC_BIND does not pin", function()
    local allowed = helpers.read("/proc/self/status"):match "Cpus_allowed_list:%s*(%S+)"
    local script = PRODUCT
      .. [[
      local expected = product()
      local results = cleave.sweep { space = { trial = { 1, 2 } }, jobs = 2, goal = "max", objective = function()
        cleave.threads(3)
        local right = product() == expected and tonumber(status "Threads") >= 3
        return right and status "Cpus_allowed_list" == %q and 1 or 0
      end }
      print(results.trials[1].score + results.trials[2].score == 2)]]
    script = script:gsub("%%q", ("%q"):format(allowed))
    assert.equal("true\n", run("OMP_NUM_THREADS=2 OMP_PROC_BIND=true", script))
  end)

  -- No thread can have a stack of 8 GB in an address space of 4 GB.
  it_unsanitized("works on when the system refuses it a thread", function()
    local script = PRODUCT .. 'cleave.threads(4) print(product(), status "Threads")'
    local product, threads = run("", script):match "(%S+)\t(%d+)"
    assert.equal("4", threads)
    assert.equal(product .. "\t1\n", run("ulimit -s 8000000; ulimit -v 4000000;", script))
  end)
end)
