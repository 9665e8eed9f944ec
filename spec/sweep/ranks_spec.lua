local helpers = require "spec.support.helpers"
local support = require "spec.sweep.support"
local tables = require "cleave.tables"

local function exists(path)
  return helpers.run({ "test", "-e", path }).status == 0
end

local function lacking()
  if helpers.run("command -v mpirun").status ~= 0 or not exists(helpers.build .. "/lib/cleave/mpi.so") then
    return "needs openmpi-bin and libopenmpi-dev"
  end
end

local function with_mpi(name, body)
  local reason = lacking()
  if reason then
    pending(("%s (%s)"):format(name, reason))
  else
    it(name, body)
  end
end

-- Shared memory alone, so that nothing probes for network hardware. Open MPI leaks by design.
local function launch(ranks, ...)
  return helpers.run {
    "env",
    "ASAN_OPTIONS=detect_leaks=0",
    "OMPI_MCA_pml=ob1",
    "OMPI_MCA_btl=self,vader",
    "OMPI_MCA_odls_base_sigkill_timeout=0",
    "mpirun",
    "--allow-run-as-root",
    "--oversubscribe",
    "--timeout",
    120,
    "-n",
    ranks,
    ...,
  }
end

local function mpirun(ranks, source, ...)
  return launch(ranks, helpers.executable, helpers.temporary("sweep.lua", support.PRELUDE .. source), ...)
end

local function distinct(lines)
  return tables.sorted_keys(tables.positions(lines))
end

describe("a sweep over MPI ranks", function()
  with_mpi("gives every rank what one process finds, and lets rank 0 alone print and write", function()
    local source = [[
      local rank, lines = cleave.rank(), {}
      for _, search in ipairs { "grid", "halving", "tpe" } do
        local result = cleave.sweep {
          model = cleave.pipeline { cleave.minmax(), cleave.svm() },
          data = cleave.datasets.iris(),
          space = { C = { -1, 0.1, 1, 10 }, gamma = { 0.01, 0.1, 1 } },
          search = search,
          jobs = 1,
        }
        for _, trial in ipairs(result.trials) do
          lines[#lines + 1] = ("%s %a"):format(trial.key, trial.score or 0)
        end
        lines[#lines + 1] = result.model:predict { 6, 3, 5, 2 }
        result:save(arg[1] .. rank)
      end
      log(arg[2], table.concat(lines, " "))
      print(table.concat(lines, " "))]]
    local csv, seen = helpers.temporary "csv", helpers.temporary "seen"
    local script = helpers.temporary("alone.lua", support.PRELUDE .. source)
    local alone = helpers.run { helpers.executable, script, helpers.temporary(), helpers.temporary() }
    local run = mpirun(3, source, csv, seen)
    assert.same({ 0, alone.out }, { run.status, run.out }, run.err)
    assert.equal(alone.out:rep(3), helpers.read(seen))
    assert.same({ true, false, false }, { exists(csv .. 0), exists(csv .. 1), exists(csv .. 2) })
  end)

  with_mpi("uses every rank, survives a crashed trial, and fails on all ranks together", function()
    local used, failed = helpers.temporary "used", helpers.temporary "failed"
    local run = mpirun(
      3,
      [[
      local function objective(params)
        log(arg[1], ("%d/%d"):format(cleave.rank()))
        return params.x == 3 and os.exit(9) or params.x
      end
      print(cleave.sweep { objective = objective, space = { x = cleave.integers(1, 9) }, jobs = 1 })
      local function failure(objective)
        return select(2, pcall(cleave.sweep, { objective = objective, space = { x = { 1 } } }))
      end
      log(arg[2], failure(function() error "no" end):match "all trials")
      local own = cleave.matrix { { (cleave.rank()) } }
      log(arg[2], failure(function() return own:sum() end):match "other data")
      if cleave.rank() == 0 then
        os.execute(arg[-1] .. " -e 'print(cleave.rank())'")
        print("alone", cleave.sweep { objective = function() return 7 end, space = { x = { 1, 2 } } }.best.score)
      end]],
      used,
      failed
    )
    assert.equal(0, run.status, run.err)
    assert.matches("9 trials, 1 failed.*exit status 9.*alone\t7", run.out)
    assert.matches("0\t1\n", run.out) -- a command that a rank starts is no rank
    assert.same({ "0/3", "1/3", "2/3" }, distinct(support.lines(used)))
    assert.same({ 9, 6 }, { #support.lines(used), #support.lines(failed) })
    assert.same({ "all trials", "other data" }, distinct(support.lines(failed)))
  end)

  with_mpi("resumes from its journal after a rank is killed", function()
    local source = [[
      local function objective(params)
        log(arg[2], params.x)
        if arg[3] and params.x > 10 then
          os.execute(cleave.rank() == 1 and "kill -KILL " .. select(2, pids()) or "sleep 100")
        end
        return params.x
      end
      local space = { x = cleave.integers(1, 20) }
      print(#cleave.sweep { objective = objective, space = space, journal = arg[1], study = "kill", jobs = 1 }.trials)]]
    local journal, started = helpers.temporary "runs.db", helpers.temporary "started"
    assert.are_not.equal(0, mpirun(2, source, journal, helpers.temporary(), "kill").status)
    local kept = support.query(journal, "SELECT params ->> 'x' AS x FROM trials")
    assert.is_true(#kept >= 9 and #kept <= 10, #kept)
    assert.equal("20\n", mpirun(3, source, journal, started).out)
    assert.equal(20 - #kept, #support.lines(started))
  end)

  with_mpi("names a file that only another rank saved, and lets a trial save on any rank", function()
    local path = helpers.temporary "model"
    local run = mpirun(
      2,
      [[
      local model = cleave.knn():fit(cleave.datasets.iris())
      model:save(arg[1])
      model:save(arg[1] .. "-of-" .. cleave.rank())
      local function objective(params)
        model:save(arg[1] .. params.x)
        return cleave.rank()
      end
      print(cleave.sweep { objective = objective, space = { x = { 1, 2 } }, jobs = 1 }.best.score)]],
      path
    )
    assert.same({
      status = 0,
      out = "1\n",
      err = ("cleave: rank 1 did not write %s-of-1; under MPI, rank 0 alone saves files\n"):format(path),
    }, run)
    assert.same({ true, true, true }, { exists(path), exists(path .. 1), exists(path .. 2) })
  end)

  with_mpi("divides a machine's memory and CPUs among its ranks", function()
    local report = 'print(require("cleave.native").memory_budget(), cleave.threads())'
    local memory, threads = helpers.run_lua(report).out:match "(%d+)\t(%d+)"
    local own_memory, own_threads = mpirun(3, report).out:match "(%d+)\t(%d+)"
    assert.near(memory / 3, tonumber(own_memory), 1)
    assert.is_true(tonumber(own_threads) <= math.max(1, threads // 3))
  end)

  with_mpi("runs a second script in the same job as ordinary processes", function()
    local run = launch(2, "sh", "-c", '"$0" -e "print(1)" && "$0" -e "print(2)"', helpers.executable)
    assert.same({ 0, 3 }, { run.status, select(2, run.out:gsub("\n", "")) }, run.err)
  end)

  describe("under a launcher that gives no MPI world", function()
    local function task(source, ...)
      local words = { "env", "SLURM_JOBID=7", "SLURM_STEP_ID=0", "SLURM_NODELIST=node", "SLURM_PROCID=1" }
      tables.append(words, { "SLURM_STEP_NUM_TASKS=4", "SLURM_STEP_TASKS_PER_NODE=1(x2),2", ... })
      return helpers.run(tables.append(words, { helpers.executable, "-e", source }))
    end

    it("a task prints, saves and keeps a journal as any process does", function()
      local path = helpers.temporary "model"
      local saved =
        task(("cleave.knn():fit(cleave.datasets.iris()):save %q print(cleave.rank())"):format(path))
      assert.same({ { status = 0, out = "1\t4\n", err = "" }, true }, { saved, exists(path) })
      local sweep =
        "cleave.sweep { objective = function() return 1 end, space = { x = { 1 } }, journal = %q }"
      local swept = task(sweep:format(path .. ".db"), "PMI_RANK=1", "PMI_SIZE=4")
      assert.matches("each rank will do all the work", swept.err)
      assert.same({ 0, 1 }, { swept.status, #support.query(path .. ".db", "SELECT * FROM trials") })
    end)

    it("tasks on one machine share its memory", function()
      local report = 'print(require("cleave.native").memory_budget())'
      assert.near(helpers.run_lua(report).out / 2, tonumber(task(report).out), 1)
    end)
  end)

  it("runs alone, and says why, when the module does not load", function()
    local run = helpers.run_lua(
      ([[
      local getenv, set = os.getenv, { PMIX_NAMESPACE = "job", PMIX_RANK = "1", PMI_RANK = "1", PMI_SIZE = "2" }
      os.getenv = function(name) return set[name] or getenv(name) end
      package.cpath = %q
      require("cleave.cluster").start()
      print(cleave.sweep { objective = function() return 1 end, space = { x = { 1 } } }.best.score)]]):format(
        helpers.temporary("mpi.so", "no library")
      )
    )
    assert.equal("1\n", run.out)
    assert.matches("the MPI module does not load", run.err)
  end)

  it("says so when the module is missing", function()
    local run = helpers.run_lua [[
      local getenv = os.getenv
      os.getenv = function(name)
        return ({ SLURM_PROCID = "0", SLURM_STEP_NUM_TASKS = "4" })[name] or getenv(name)
      end
      package.cpath = ""
      print(cleave.sweep { objective = function() return 1 end, space = { x = { 1 } } }.best.score, cleave.rank())]]
    assert.equal("1\t0\t4\n", run.out)
    assert.matches("started as 4 ranks, but the MPI module is missing", run.err)
  end)

  it("is rank 0 of 1 without a launcher", function()
    assert.same({ 0, 1 }, { require("cleave").rank() })
  end)
end)
