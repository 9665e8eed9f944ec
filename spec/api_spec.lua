local api = require "cleave.api"
local helpers = require "spec.support.helpers"

describe("declared options", function()
  local declared = api.declare {
    name = "sample",
    summary = "For this spec.",
    options = {
      { name = "rate", type = "number", above = 0, default = 0.5 },
      { name = "epochs", type = "integer", min = 1 },
      { name = "order", choices = { "random", "cyclic" }, default = "random" },
      { name = "patience", type = "integer", choices = { false }, default = 3 },
    },
  }
  api.declared.sample = nil

  local function resolving(options)
    return function()
      declared:resolve(options)
    end
  end

  it("fill in defaults, keep false and make whole numbers integers", function()
    local resolved = declared:resolve { epochs = 2.0, patience = false }
    assert.same({ rate = 0.5, epochs = 2, order = "random", patience = false }, resolved)
    assert.equal("integer", math.type(resolved.epochs))
  end)

  it("name the nearest option or choice", function()
    helpers.raises(resolving { learning_rate = 1 }, "unknown option 'learning_rate'", "'rate'")
    helpers.raises(resolving { order = "cycle" }, 'did you mean "cyclic"')
  end)

  it("refuse numbers out of range, NaN and infinity", function()
    for _, rate in ipairs { 0, -1, 0 / 0, math.huge, "1" } do
      helpers.raises(resolving { rate = rate }, "rate must be a number above 0")
    end
    helpers.raises(resolving { epochs = 1.5 }, "a whole number at least 1")
  end)

  it("point at the caller's line", function()
    assert.matches("^spec/api_spec.lua:%d+: ", helpers.raises(resolving(7), "options come in a table"))
  end)
end)
