local show = require "cleave.repl.show"
local text = require "cleave.text"

local function shown(value, width, height)
  local function paint(_, plain)
    return plain
  end
  return show.results({ value, n = 1 }, { width = width or 80, height = height or 22, paint = paint })
end

describe("a result", function()
  it("has its list first and its other keys sorted", function()
    local value = { "a\n", b = 0 / 0, a = {}, [false] = 1, [7] = true, ["end"] = 0.5 }
    assert.equal('{ "a\\n", [false] = 1, [7] = true, a = {}, b = nan, ["end"] = 0.5 }', shown(value))
  end)

  it("nests when it does not fit on a line", function()
    local value = { name = "a long enough name", inner = { list = { 1, 2, 3 }, text = "more words here" } }
    local expected = [[
{
  inner = {
    list = { 1, 2, 3 },
    text = "more words here",
  },
  name = "a long enough name",
}]]
    assert.equal(expected, shown(value, 32))
  end)

  it("marks a cycle, but not a table that is merely shared", function()
    local shared = { 1 }
    local value = { shared, shared }
    value.self = value
    assert.equal("{ { 1 }, { 1 }, self = <cycle> }", shown(value))
  end)

  it("fits the screen whatever its shape", function()
    local deep, wide, doubling = {}, {}, {}
    for i = 1, 2000 do
      deep, wide["键" .. i] = { deep }, { ("瓜"):rep(i % 90), i }
    end
    for _ = 1, 100 do
      doubling = { doubling, doubling }
    end
    local matrix = require("cleave").matrix(50, 50)
    for _, value in ipairs { deep, wide, doubling, { matrix, matrix }, { ("x"):rep(1e5) } } do
      local lines = 0
      for line in shown(value, 60, 12):gmatch "[^\n]+" do
        lines = lines + 1
        assert.is_true(text.width(line) <= 60, line)
      end
      assert.is_true(lines >= 1 and lines <= 12)
    end
  end)

  it("says how much was left out", function()
    local list = require("cleave.tables").range(100)
    assert.equal("{\n  1, 2, 3, 4, 5, 6,\n  … 94 more\n}", shown(list, 20, 4))
  end)

  it("never sends a string's control characters to the terminal", function()
    assert.equal('"\\x1B[2J\\n\\xFF"', shown "\27[2J\n\xFF")
  end)
end)
