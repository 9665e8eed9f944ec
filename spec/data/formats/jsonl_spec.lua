local loading = require "spec.support.loading"

local refuses, rows_of = loading.refuses, loading.rows_of

describe("JSON Lines", function()
  it("names nested values by their path, and matches keys in any order", function()
    local data = loading.text [[
{"user": {"age": 31, "town": "K\u00f6ln, \"Nord\""}, "v": [1, 2.5], "y": "p"}

{"v": [3], "user": null, "extra": 7, "y": "q"}
{"y": "p", "user": {"town": "Graz"}}
]]
    assert.same({ "user.age", "user.town", "v.1", "v.2", "extra" }, data.features)
    assert.same({
      { 31, 'Köln, "Nord"', 1, 2.5, "?", "p" },
      { "?", "?", 3, "?", 7, "q" },
      { "?", "Graz", "?", "?", "?", "p" },
    }, loading.rows(data))
  end)

  it("takes what Python writes beyond the standard", function()
    local content = '\u{FEFF}{"a": NaN, "b": -Infinity, "c": 100000000000000000000, "y": "\\" NaN"}\r\n'
      .. '{"a": 1, "b": 2, "c": 3, "y": "q"}'
    assert.same({ { "?", -math.huge, 1e20, '" NaN' }, { 1, 2, 3, "q" } }, rows_of(content))
  end)

  it("takes the options of a table", function()
    local content = '{"y": 1, "zip": 10115, "n": 2}\n{"y": 0, "zip": 80331, "n": 3}\n'
    assert.same({ "10115", 1 }, rows_of(content, { target = "y", categorical = "zip", drop = "n" })[1])
  end)

  it("names the line of a fault", function()
    refuses('{"a": 1}\n{"a": 2\n', nil, "line 2", "one whole object on each line")
    refuses(('{"a": 1, "y": 2}\n'):rep(40) .. '{"a": "oops", "y": 2}\n', nil, "line 41", "oops")
    refuses('{"a": 1}\n[1]\n', nil, "line 2", "a list")
    refuses('{"a": 1, "a": 2}\n', nil, "line 1", "duplicate")
    refuses('{"a.b": 1, "a": {"b": 2}}\n', nil, 'two values have the name "a.b"')
    refuses(('{"a":'):rep(40) .. "1" .. ("}"):rep(40), nil, "32 levels")
    refuses(('{"a":'):rep(100000), nil, "line 1")
  end)
end)
