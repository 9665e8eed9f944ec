local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local support = require "spec.support.network"

local BEFORE = {
  { weights = { { 0.1, 0.4 }, { 0.3, 0.2 } }, thresholds = { 0.2, 0.6 } },
  { weights = { { 0.5, 0.7 }, { 0.9, 0.3 } }, thresholds = { 0.4, 0.8 } },
}
local AFTER = {
  { weights = { { 0.0974687, 0.4079161 }, { 0.2987344, 0.2039580 } }, thresholds = { 0.2025313, 0.5920839 } },
  { weights = { { 0.5269701, 0.6733180 }, { 0.9249979, 0.2752691 } }, thresholds = { 0.3473752, 0.8520627 } },
}
local XOR, TRUTH = { { 0, 0 }, { 0, 1 }, { 1, 0 }, { 1, 1 } }, { 0, 1, 1, 0 }

describe("the textbook's network", function()
  it("shows its start values as they were typed", function()
    assert.same(BEFORE, cleave.bp({ init = BEFORE }):layers())
    assert.same(BEFORE, cleave.bp({ hidden = { 9 } }):set_layers(BEFORE):layers())
  end)

  it("gives b, ŷ, E, g and e before any fit", function()
    local net = cleave.bp { init = BEFORE }
    local trace = net:gradient({ 1, 0.5 }, { 1, 0 })
    helpers.near({ 0.5704696, 0.4258642 }, net:forward { 1, 0.5 }, 1e-7)
    helpers.near({ 0.5124974, 0.4750208 }, trace[1].output, 1e-7)
    helpers.near(0.1829283, trace.error, 1e-7)
    helpers.near({ 0.1052496, -0.1041254 }, trace[2].delta, 1e-7)
    helpers.near({ -0.0050626, 0.0158321 }, trace[1].delta, 1e-7)
  end)

  it("takes the worked step, from init or from set_layers", function()
    for _, net in ipairs {
      cleave.bp { init = BEFORE, epochs = 1 },
      cleave.bp({ epochs = 1 }):set_layers(BEFORE),
    } do
      net:fit({ { 1, 0.5 } }, { { 1, 0 } })
      support.near(AFTER, net:layers(), 1e-6)
      helpers.near(0.1829283, net.report.history[1].loss, 1e-6)
    end
  end)

  it("starts from values between 0 and 1", function()
    local layers = cleave.bp({ epochs = 1, rate = 1e-30 }):fit(XOR, TRUTH):layers()
    support.each_parameter(layers, {}, function(list, j)
      assert.is_true(list[j] > 0 and list[j] < 1)
    end)
  end)

  it("says when those saturate its units", function()
    local function notices(init)
      return (
        helpers.notices(function()
          cleave.bp({ epochs = 1, init = init }):fit({ { 90, 70 }, { 60, 80 } }, { 0, 1 })
        end)
      )
    end
    assert.matches("saturate", notices "unit")
    assert.equal("", notices "glorot")
  end)

  it("solves XOR from every seed, and stops at the target error", function()
    for seed = 1, 10 do
      local net = cleave.bp({ seed = seed, target_error = 0.01 }):fit(XOR, TRUTH)
      assert.same(TRUTH, net:predict(XOR))
      assert.is_true(net.report.converged)
      assert.is_true(
        net.report.objective <= 0.01 and net.report.history[net.report.iterations - 1].loss > 0.01
      )
    end
  end)

  it("is matched on XOR by the defaults of mlp and by RPROP", function()
    for seed = 1, 6 do
      assert.same(TRUTH, cleave.mlp({ seed = seed }):fit(XOR, TRUTH):predict(XOR))
      assert.same(TRUTH, cleave.mlp({ seed = seed, optimizer = "rprop" }):fit(XOR, TRUTH):predict(XOR))
    end
  end)
end)
