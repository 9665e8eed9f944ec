local helpers = require "spec.support.helpers"

local UNSUPPORTED = 77

describe("vector kernels", function()
  for name in helpers.run("ls spec/simd").out:gmatch "([%w_]+_check)%.c" do
    it(name .. " agrees with plain loops on every instruction set that this CPU runs", function()
      for _, isa in ipairs { "baseline", "neon", "avx2", "avx512" } do
        local result = helpers.run { "env", "CLEAVE_ISA=" .. isa, helpers.build .. "/checks/" .. name }
        if isa == "baseline" or result.status ~= UNSUPPORTED then
          assert.equal(0, result.status, result.out .. result.err)
          assert.matches(isa .. ": 0 of", result.out, 1, true)
        end
      end
    end)
  end
end)
