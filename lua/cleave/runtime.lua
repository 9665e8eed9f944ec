--- The version, the instruction set, threads and the clock.
local api = require "cleave.api"
local native = require "cleave.native"

local runtime = { version = native.version, clock = native.clock }

api.declare { name = "cleave.version", summary = "The version, as text." }

api.declare {
  name = "cleave.clock",
  signature = "() -> seconds",
  summary = "Reads a monotonic wall clock.",
  example = "local start = cleave.clock()\nprint(cleave.clock() - start)",
}

api.declare {
  name = "cleave.info",
  signature = "() -> { version, isa, threads }",
  summary = 'Says what is running. `isa` is "avx512", "avx2", "neon" or "baseline"; CLEAVE_ISA forces one.',
  example = "print(cleave.info().isa)",
}

---@return { version: string, isa: string, threads: integer }
function runtime.info()
  return setmetatable({ version = native.version, isa = native.isa, threads = native.threads() }, {
    __tostring = function(info)
      return ("cleave %s (%s, threads: %d)"):format(info.version, info.isa, info.threads)
    end,
  })
end

api.declare {
  name = "cleave.threads",
  signature = "([count]) -> count",
  summary = "Gets or sets the thread count: by default OMP_NUM_THREADS, else the CPUs that the process may use.",
  example = "print(cleave.threads())",
}

---@param count? integer
---@return integer
function runtime.threads(count)
  if count ~= nil then
    api.check(
      "cleave.threads",
      { name = "the count", type = "integer", min = 1, max = native.max_threads },
      count
    )
  end
  return native.threads(count)
end

return runtime
