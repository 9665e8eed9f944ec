local Terminal = require "spec.support.terminal"
local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local text = require "cleave.text"

local function count_of(pattern, s)
  return select(2, s:gsub(pattern, ""))
end

describe("a printed dataset", function()
  it("shows every row of a head, and of a small dataset", function()
    local iris = cleave.datasets.iris()
    assert.equal(17, count_of("setosa\n", tostring(iris:head(17)) .. "\n"))
    assert.equal(45, count_of("setosa\n", tostring(iris:head(45)) .. "\n"))
    assert.matches("145 more rows", tostring(iris))
  end)

  it("keeps within the terminal's width, as does its description", function()
    local script = helpers.temporary(
      "wide.lua",
      [[
      local data = cleave.datasets.digits():set(("long name "):rep(9), function(_, _, i) return i / 7e9 end)
      print(data:relabel(function(digit) return ("digit "):rep(3) .. digit end))
      print(data:describe())
      print "done"]]
    )
    local output = Terminal.start({ arguments = helpers.quote(script) }):wait "done"
    assert.matches("<target>", output)
    for line in output:gmatch "[^\n]+" do
      assert.is_true(text.width(line) <= 80, line)
    end
  end)
end)

describe("cleave.show", function()
  it("prints values as the prompt does, with as many rows as are asked for", function()
    local out = helpers.run_lua([[
      cleave.show { 1, "a", b = { true } }
      cleave.show(cleave.datasets.iris(), { rows = 8 })
      cleave.show(cleave.matrix(40, 1), { rows = 12 })]]).out
    assert.matches('{ 1, "a", b = { true } }\n', out, 1, true)
    assert.matches("142 more rows.*28 more rows", out)
  end)
end)
