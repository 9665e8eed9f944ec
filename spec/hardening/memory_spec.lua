local helpers = require "spec.support.helpers"

-- Prints the growth of the resident set and of Lua's heap, in kilobytes, after a warm-up.
local FITS = [[
package.path = "./?.lua;" .. package.path
local support = require "spec.hardening.support"
local subjects, data = support.models(), {}
local function fit_many(count)
  for i = 1, count do
    local subject = subjects[i % #subjects + 1]
    data[subject] = data[subject] or subject.data()
    subject.new():fit(data[subject]):predict { 1, 2 }
  end
  collectgarbage()
  collectgarbage()
  local status <close> = assert(io.open "/proc/self/status")
  return tonumber(status:read("a"):match "VmHWM:%s*(%d+)"), collectgarbage "count"
end
local resident, heap = fit_many(4000)
local resident_after, heap_after = fit_many(10000)
print(resident_after - resident, heap_after - heap)
]]

local function under_limit(source)
  local script = helpers.temporary("script.lua", source)
  return helpers.run(
    ("ulimit -v 500000; %s %s"):format(helpers.quote(helpers.executable), helpers.quote(script))
  )
end

-- The sanitizer holds freed memory back, and reserves more address space than any limit allows.
local unsanitized = helpers.sanitized and function() end or it

describe("memory", function()
  unsanitized("stays flat over 10,000 fits", function()
    local result = helpers.run_lua(FITS)
    assert.equal(0, result.status, result.err)
    local resident, heap = result.out:match "(%S+)\t(%S+)"
    assert.is_true(tonumber(resident) < 2048 and tonumber(heap) < 64, result.out)
  end)

  for _, job in ipairs {
    "cleave.matrix(20000, 20000)",
    "cleave.matrix(20000, 1):dot(cleave.matrix(1, 20000))",
    "cleave.datasets.blobs { rows = 100000, features = 10000 }",
    "cleave.mlp { hidden = { 20000, 20000 } }:fit(cleave.datasets.xor())",
    "cleave.polynomial():fit(cleave.matrix(1000, 700)):transform(cleave.matrix(1000, 700))",
    "cleave.perceptron { form = 'dual' }:fit(cleave.datasets.moons { rows = 30000 })",
  } do
    unsanitized("past the process's limit is refused for " .. job, function()
      local result = under_limit(job)
      assert.equal(1, result.status)
      assert.matches("script.lua:1: [^\n]*" .. (job:find "dual" and "7.2 GB" or "memory"), result.err)
    end)
  end
end)
