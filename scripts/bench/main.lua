--- `make bench`: times cleave beside its peers, and prints Markdown tables as the results come in.
---
--- A ratio is the fastest peer's median time over ours, from alternating runs with every core, the
--- data in memory and no imports or warm-up. It counts only at equal quality.
local cleave = require "cleave"
local contenders = require "bench.contenders"
local race = require "bench.race"
local report = require "bench.report"
local settings = require "bench.settings"
local tables = require "cleave.tables"
local workloads = require "bench.workloads"

local GROUPS = { "named", "shapes", "growth" }

--- The names that ONLY lists, as a set; nil if it is not set.
---@return table<string, boolean>?
local function wanted_names()
  if not settings.only then
    return nil
  end
  local known, wanted = { "tile" }, {}
  for _, group in ipairs(GROUPS) do
    table.insert(known, group)
    for _, workload in ipairs(workloads[group]) do
      table.insert(known, workload.name)
    end
  end
  for name in settings.only:gmatch "[^, ]+" do
    if not tables.positions(known)[name] then
      io.stderr:write(("no workload is named %s; ONLY takes: %s\n"):format(name, table.concat(known, ", ")))
      os.exit(2)
    end
    wanted[name] = true
  end
  return wanted
end

local wanted = wanted_names()

--- Prints a table with a row for each chosen workload of the group.
---@param group string
---@param heads string[]
---@param row_of fun(workload: bench.Workload): string[]?, string?
local function tabulate(group, heads, row_of)
  local started = false
  for _, workload in ipairs(workloads[group]) do
    if not wanted or wanted[group] or wanted[workload.name] then
      if not started then
        report.header(heads)
        started = true
      end
      local cells, absent = row_of(workload)
      report.row(cells or { workload.title, "not run: " .. absent })
    end
  end
end

local thread_rows = {}

---@param workload bench.Workload
---@return string[]?, string?
local function race_row(workload)
  local outcome, absent = race.against_peers(workload)
  if outcome and outcome.by_threads then
    table.insert(thread_rows, report.threads(workload, table.unpack(outcome.by_threads)))
  end
  return outcome and report.race(workload, outcome), absent
end

---@param workload bench.Workload
---@return string[]?, string?
local function growth_row(workload)
  local results, absent = race.against_tenth(workload)
  return results and report.growth(workload, table.unpack(results)), absent
end

local function introduce()
  local processor = require("cleave.files").read("/proc/cpuinfo"):match "model name%s*: ([^\n]*)"
  print(("%s on %s."):format(cleave.info(), processor or "an unnamed processor"))
  if os.getenv "CLEAVE_ISA" then
    print "CLEAVE_ISA binds cleave alone: the peers still use all of the processor."
  end
  if settings.scale < 1 then
    print(("SCALE=%g: with so few of the rows, the verdicts mean nothing."):format(settings.scale))
  end
end

local function compare_with_peers()
  if not wanted or wanted.tile then
    report.tile(assert(contenders.answer_of(settings.programs .. "tile")))
  end
  tabulate("named", report.RACE, race_row)
  if #thread_rows > 0 then
    report.header(report.THREADS)
    for _, row in ipairs(thread_rows) do
      report.row(row)
    end
  end
  tabulate("shapes", report.RACE, race_row)
  contenders.dismiss "."
  tabulate("growth", report.GROWTH, growth_row)
end

local function compare_with_release()
  local released = dofile(settings.release .. "/scripts/bench/workloads.lua")
  for _, group in ipairs(GROUPS) do
    local names = tables.positions(tables.map(released[group] or {}, function(workload)
      return workload.name
    end))
    tabulate(group, report.RELEASE, function(workload)
      if not (names[workload.name] or workload.portable) then
        return nil, "the release lacks this row"
      end
      local results, absent = race.against_release(workload)
      return results and report.release(workload, table.unpack(results)), absent
    end)
  end
end

local start = cleave.clock()
local clear_scratch = contenders.command("rm", "-rf", settings.scratch)
assert(os.execute(clear_scratch .. " && " .. contenders.command("mkdir", "-p", settings.scratch)))
introduce()
if settings.release then
  compare_with_release()
else
  compare_with_peers()
end

assert(os.execute(clear_scratch))
print(("\nThe benchmark took %.0f s."):format(cleave.clock() - start))
