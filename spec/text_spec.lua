local text = require "cleave.text"

describe("text", function()
  it("measures columns, not bytes", function()
    assert.equal(4, text.width "好瓜")
    assert.equal(1, text.width "e\u{301}")
    assert.equal(3, text.width "a\xFFb")
  end)

  it("pads and cuts by columns", function()
    assert.equal("好瓜 ", text.pad("好瓜", 5))
    assert.equal(" 好瓜", text.pad("好瓜", 5, "right"))
    assert.equal("好瓜", text.truncate("好瓜", 4))
    assert.equal("好…", text.truncate("好瓜好", 4))
    assert.equal("", text.truncate("abc", 0))
  end)

  it("wraps between words", function()
    assert.same({ "one two", "three", "overlong" }, text.wrap("one two three overlong", 7))
  end)

  it("aligns a table and disarms control characters", function()
    local rows = { { "好瓜", 1, "" }, { "a\n\27\xFF", 100, "x" } }
    assert.equal(
      "好瓜           1\na\\n\\x1B\\xFF  100  x",
      text.table(rows, { align = { "left", "right" } })
    )
  end)

  it("matches names whatever their case or composition", function()
    assert.equal("\u{E9}", text.normalize "e\u{301}")
    assert.equal(text.fold "STRASSE\u{C9}", text.fold "Straßee\u{301}")
    assert.equal("a\0b", text.fold "A\0B")
    assert.equal("\xFF", text.fold "\xFF")
  end)

  it("writes the shortest number that reads back", function()
    local cases = {
      ["0.1"] = 0.1,
      ["3"] = 3.0,
      ["0.30000000000000004"] = 0.1 + 0.2,
      ["5e-324"] = 2 ^ -1074,
      ["9223372036854775807"] = math.maxinteger,
      ["-inf"] = -math.huge,
      ["nan"] = 0 / 0,
    }
    for expected, value in pairs(cases) do
      assert.equal(expected, text.number(value))
    end
    local random = require("cleave.native").random(1)
    for _ = 1, 1000 do
      local value = random:normal() * 10.0 ^ random:integer(-300, 300)
      assert.equal(value, tonumber(text.number(value)) + 0.0)
    end
  end)

  it("quotes CSV cells and keeps formulas from running", function()
    assert.equal('1.5,,"a,b","say ""x""",false', text.csv_line { 1.5, 0 / 0, "a,b", 'say "x"', false })
    assert.equal("'=1+1,'@a,'-1+2,' =1,+1,-2", text.csv_line { "=1+1", "@a", "-1+2", " =1", "+1", -2 })
  end)
end)
