local helpers = require "spec.support.helpers"
local support = require "spec.ship.support"

-- Runs .ci/run with a make that runs the given shell `case` branches. Gives its last line and status.
local function run_ci(branches)
  local bin = support.folder "bin"
  support.shell(
    bin,
    "install %s make",
    helpers.temporary("make", "#!/bin/sh\ncase $2 in " .. branches .. " esac")
  )
  local result = support.try(helpers.root, "PATH=%s:$PATH bash .ci/run", bin)
  return { result.out:match "([^\n]*)\n$", result.status }
end

describe(".ci/run", function()
  local GOOD_SUITE = 'test) echo "7 successes / 0 failures / 0 errors / 2 pending : 0.1 seconds";;'

  it("adds up specs and kernel checks", function()
    local kernels = 'check-neon) echo "dot_check neon: 0 of 9 differ";;'
    assert.same({ "8 passed, 0 failed, 2 skipped", 0 }, run_ci(GOOD_SUITE .. kernels))
  end)

  it("counts failures, errors and mismatches", function()
    local suite = 'test) echo "1 success / 1 failure / 2 errors / 0 pending : 0.1 seconds"; exit 2;;'
    local kernels = 'check-neon) echo "dot_check neon: 3 of 9 differ"; exit 2;;'
    assert.same({ "1 passed, 4 failed, 0 skipped", 1 }, run_ci(suite .. kernels))
  end)

  it("fails for a step that fails without a count", function()
    assert.same({ "7 passed, 1 failed, 2 skipped", 1 }, run_ci(GOOD_SUITE .. "lint) exit 2;;"))
  end)

  it("fails when nothing ran", function()
    assert.same({ "0 passed, 0 failed, 0 skipped", 1 }, run_ci "")
  end)
end)
