local cleave = require "cleave"
local helpers = require "spec.support.helpers"

describe("search spaces", function()
  it("list powers, whole ones as integers", function()
    assert.same({ 0.125, 0.5, 2, 8 }, cleave.powers(2, -3, 3, 2))
    assert.same({ 100, 10, 1 }, cleave.powers(10, 2, 0))
    assert.equal("integer", math.type(cleave.powers(2, 4, 4)[1]))
    assert.equal(4, #cleave.powers(10, 0, 0.3, 0.1))
  end)

  it("lay ranges along [0, 1]", function()
    assert.equal(3, cleave.uniform(2, 6):at(0.25))
    assert.near(10, cleave.loguniform(1, 100):at(0.5), 1e-12)
    assert.same(
      { 1, 2, 3 },
      { cleave.integers(1, 3):at(0), cleave.integers(1, 3):at(0.5), cleave.integers(1, 3):at(1) }
    )
    assert.equal("loguniform(0.5, 8)", tostring(cleave.loguniform(0.5, 8)))
  end)

  it("refuse bounds and steps that make no range", function()
    for _, case in ipairs {
      { "powers", { 2, 0, 5, 0 }, "steps of 0" },
      { "powers", { 2, 0, 5, -1 }, "steps of -1" },
      { "powers", { 2, 0, 1e12 }, "at most 10000" },
      { "uniform", { 1, 1 }, "high must be a number above 1" },
      { "uniform", { 0, math.huge }, "high must be" },
      { "loguniform", { 0, 1 }, "low must be a number above 0" },
      { "integers", { 1.5, 3 }, "whole number" },
      { "integers", { 3 }, "high must be" },
    } do
      helpers.raises(function()
        cleave[case[1]](table.unpack(case[2]))
      end, case[3])
    end
  end)

  it("must give each name choices or a range", function()
    for _, case in ipairs {
      { {}, "the space is empty" },
      { { { 1, 2 } }, "needs names" },
      { { x = 5 }, "space.x must be a list" },
      { { x = {} }, "an empty list" },
      { { x = { low = 1, high = 2 } }, "space.x must be a list" },
      { { x = { 0 / 0 } }, "space.x must be a list" },
    } do
      helpers.raises(function()
        cleave.sweep { objective = os.clock, space = case[1] }
      end, case[2])
    end
  end)
end)
