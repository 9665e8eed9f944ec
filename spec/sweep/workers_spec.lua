local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local support = require "spec.sweep.support"

local function errors_by_x(result)
  local reasons = {}
  for _, trial in ipairs(result.trials) do
    reasons[trial.params.x] = trial.error
  end
  return reasons
end

describe("a sweep's workers", function()
  it("see closures, and keep their changes to themselves", function()
    local offset, calls = 10, 0
    local function objective(params)
      calls = calls + 1
      return params.x + offset
    end
    assert.equal(13, cleave.sweep({ objective = objective, space = { x = { 1, 2, 3 } } }).best.score)
    assert.equal(0, calls)
  end)

  it("turn each kind of failure into one failed trial", function()
    local fates = {
      raises = function()
        error "boom"
      end,
      exits = function()
        os.exit(3)
      end,
      dies = function()
        os.execute "kill -KILL $PPID"
      end,
      diverges = function()
        return 0 / 0
      end,
      forgets = function() end,
      works = function()
        return 1
      end,
    }
    local result = cleave.sweep {
      objective = function(params)
        return fates[params.x]()
      end,
      space = { x = { "raises", "exits", "dies", "diverges", "forgets", "works" } },
    }
    assert.equal("works", result.best.params.x)
    assert.same({
      raises = "boom",
      exits = "its worker died with exit status 3",
      dies = "its worker died with signal 9 (Killed)",
      diverges = "the score is NaN",
      forgets = "the objective must return a number, not nil",
    }, errors_by_x(result))
  end)

  it("are cut short at trial_time_limit, with the commands that they started", function()
    local pid_file = helpers.temporary "pid"
    local result = cleave.sweep {
      objective = function(params)
        return params.x == 1 and os.execute(("echo $$ > %s; exec sleep 100"):format(helpers.quote(pid_file)))
          or 0
      end,
      space = { x = { 1, 2 } },
      trial_time_limit = 0.5,
      jobs = 1,
    }
    assert.same({ "passed the time limit (trial_time_limit = 0.5)" }, errors_by_x(result))
    assert.is_true(support.ends(tonumber(helpers.read(pid_file))))
  end)

  it("stop at time_limit with what has finished", function()
    local result = cleave.sweep {
      objective = function(params)
        return params.x > 1 and os.execute "sleep 100" or params.x
      end,
      space = { x = { 1, 2, 3 } },
      time_limit = 0.05,
    }
    assert.same({ 1, true }, { #result.trials, result.timed_out })
  end)

  it("share out the threads", function()
    local threads = cleave.threads()
    finally(function()
      cleave.threads(threads)
    end)
    cleave.threads(4)
    local function threads_in(trials)
      local function objective()
        return cleave.threads()
      end
      return cleave.sweep({ objective = objective, space = { x = cleave.integers(1, trials) } }).best.score
    end
    assert.same({ 4, 2, 1, 4 }, { threads_in(1), threads_in(2), threads_in(9), cleave.threads() })
  end)

  it("run after a threaded fit, twice, with threads of their own", function()
    local threads = cleave.threads()
    finally(function()
      cleave.threads(threads)
    end)
    cleave.threads(2)
    local digits = cleave.datasets.digits()
    local function objective(params)
      return cleave.mlp({ epochs = params.x }):fit(digits):score(digits)
    end
    local expected = objective { x = 2 }
    assert.equal(expected, cleave.sweep({ objective = objective, space = { x = { 2 } } }).best.score)
    assert.equal(expected, cleave.sweep({ objective = objective, space = { x = { 1, 2 } } }).best.score)
  end)

  it("draw different numbers from math.random, whichever worker runs a trial", function()
    local function draws(jobs)
      local function objective()
        return math.random()
      end
      return support.ranking(cleave.sweep { objective = objective, space = { x = { 1, 2, 3 } }, jobs = jobs })
    end
    local two = draws(2)
    assert.same(two, draws(3))
    assert.is_true(two[1].score > two[2].score and two[2].score > two[3].score)
  end)

  it("pass on each notice once", function()
    local notices = helpers.notices(function()
      local function objective()
        require("cleave.errors").notice "take care"
        return 0
      end
      cleave.sweep { objective = objective, space = { x = { 1, 2, 3 } }, jobs = 2 }
    end)
    assert.equal("take care", notices)
  end)

  it("print their own output, and none of their parent's again", function()
    local run = helpers.run_lua [[
      io.write "before "
      cleave.sweep { objective = function() io.write "trial " return 0 end, space = { x = { 1, 2 } } }
      io.write "after"]]
    assert.equal("before trial trial after", run.out)
  end)

  for _, signal in ipairs { "KILL", "INT" } do
    it(("end with a parent that gets SIG%s, which keeps finished trials"):format(signal), function()
      local pid_file, journal = helpers.temporary "pid", helpers.temporary "runs.db"
      local source = support.PRELUDE
        .. ([[
        local function objective(params)
          if params.x == 3 then
            local own, parent = pids()
            log(%q, own)
            os.execute("kill -%s " .. parent)
            while true do end
          end
          return params.x
        end
        cleave.sweep { objective = objective, space = { x = { 1, 2, 3 } }, journal = %q, jobs = 1, trial_time_limit = 60 }
      ]]):format(pid_file, signal, journal)
      local run = support.run_script(helpers.temporary("sweep.lua", source))
      assert.are_not.equal(0, run.status)
      assert.is_true(support.ends(tonumber(helpers.read(pid_file))))
      assert.same({ { count = 2 } }, support.query(journal, "SELECT count(*) AS count FROM trials"))
      if signal == "INT" then
        assert.matches("stopped after 2 trials, which the journal keeps.*interrupted!", run.err)
      end
    end)
  end

  it("are not needed for Ctrl-C to end the whole sweep", function()
    local run = helpers.run_lua(support.PRELUDE .. [[
      local function objective()
        io.popen("kill -INT " .. pids()):close()
        while true do end
      end
      cleave.sweep { objective = objective, space = { x = { 1, 2 } }, jobs = 1 }]])
    assert.matches("interrupted!", run.err)
    assert.not_matches("failed", run.err)
  end)
end)
