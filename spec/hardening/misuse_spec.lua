local helpers = require "spec.support.helpers"
local support = require "spec.hardening.support"

describe("a public call with one wrong part", function()
  it("works, or raises a clear error at the caller's line", function()
    local folder = helpers.quote(helpers.temporary "folder")
    local result = helpers.run(
      ("mkdir %s && cd %s && LUA_PATH=%s %s %s %s >/dev/null"):format(
        folder,
        folder,
        helpers.quote(helpers.root .. "/?.lua;;"),
        helpers.quote(helpers.executable),
        helpers.quote(helpers.root .. "/spec/hardening/misuse.lua"),
        support.exhaustive and 1 or 0.08
      )
    )
    assert.equal(0, result.status, result.err)
  end)
end)
