-- What the sweep specs share.
local helpers = require "spec.support.helpers"

local support = {}

-- The ranked trials without their timings, which differ from run to run.
function support.ranking(result)
  local rows = {}
  for rank, trial in ipairs(result.trials) do
    rows[rank] = { params = trial.params, score = trial.score, budget = trial.budget, error = trial.error }
  end
  return rows
end

-- The rows that a query gives, read by SQLite itself.
function support.query(path, sql)
  local database <close> = assert(require("cleave.native").open_database(path))
  return assert(database:query(sql))
end

-- The lines of a file that may not exist yet.
function support.lines(path)
  local lines, file = {}, io.open(path)
  if file then
    for line in file:lines() do
      lines[#lines + 1] = line
    end
    file:close()
  end
  return lines
end

-- Whether a process ends within a few seconds. A zombie has ended.
function support.ends(pid)
  local alive = ("grep -qs '^State:.[^Z]' /proc/%d/status"):format(pid)
  return helpers.run(("for i in $(seq 500); do %s || exit 0; sleep 0.01; done; exit 1"):format(alive)).status
    == 0
end

-- Runs a script that may be killed. The inner shell keeps its remark on that out of the suite's output.
function support.run_script(...)
  return helpers.run { "sh", "-c", '"$@"; exit $?', "sh", helpers.executable, ... }
end

-- Source for a script: the pids of a process and its parent, and a log that outlives a kill.
support.PRELUDE = [[
local function pids()
  local stat <close> = assert(io.open "/proc/self/stat")
  return stat:read("a"):match "^(%d+) .*%) %a (%d+)"
end
local function log(path, line)
  local file <close> = assert(io.open(path, "a"))
  file:write(line .. "\n")
end
]]

return support
