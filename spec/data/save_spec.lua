local cleave = require "cleave"
local helpers = require "spec.support.helpers"

local function saved(data, name, options)
  local path = helpers.temporary(name)
  data:save(path, options)
  return helpers.read(path), path
end

describe("data:save", function()
  it("writes CSV with quotes, gaps and no formulas", function()
    local data = cleave.dataset(
      { { 0.1, 'a,"b"' }, { 0 / 0, "=1+1" } },
      { 1, 2 },
      { features = { "label", "t" } }
    )
    assert.equal('label,t,label_\n0.1,"a,""b""",1\n,\'=1+1,2\n', (saved(data, "a.csv")))
    assert.equal("x1\tlabel1\tlabel2\n1\t2\t3\n", (saved(cleave.dataset({ { 1 } }, { { 2, 3 } }), "a.tsv")))
    assert.equal("x1\n1\nNA\n", (saved(cleave.dataset { { 1 }, { 0 / 0 } }, "a.csv")))
  end)

  it("writes LIBSVM with the data's own indices", function()
    local data = cleave.dataset(
      { { [0] = 1, [7] = 0.5 }, {} },
      { 1, -1 },
      { sparse = true, groups = { 4, 5 } }
    )
    local notices, content = helpers.notices(function()
      return saved(data, "a")
    end)
    assert.equal("1 qid:4 0:1 7:0.5\n-1 qid:5\n", content)
    assert.matches("qid = false", notices)
    assert.equal("1 0:1 7:0.5\n-1\n", (saved(data, "a", { qid = false })))
    notices, content = helpers.notices(function()
      return saved(cleave.dataset({ { 0, 2 }, { 3, 0 } }, { "z", "a" }), "a", { format = "libsvm" })
    end)
    assert.equal("2 2:2\n1 1:3\n", content)
    assert.matches('"a", "z" are written as 1 to 2', notices)
  end)

  it("writes numbers that load as the same doubles", function()
    local rows = { { 0.1 + 0.2, 1 / 3 }, { 5e-324, -1.7976931348623157e308 }, { 2 ^ 53 + 2, math.pi } }
    for _, name in ipairs { "a.csv", "a.libsvm" } do
      local data = cleave.load(select(2, saved(cleave.dataset(rows, { 0.1, 1 / 7, 3 }), name)))
      assert.same({ rows, { 0.1, 1 / 7, 3 } }, { data:matrix():totable(), data:labels() })
    end
  end)

  it("writes each number as printf's shortest form that reads back", function()
    local function by_printf(x)
      for digits = 15, 17 do
        local text = ("%." .. digits .. "g"):format(x)
        if tonumber(text) + 0.0 == x then
          return text
        end
      end
    end
    math.randomseed(1)
    local numbers = { 0.0, -0.0, 1e-4, 1e15, 1e15 - 0.125, 0.1 + 0.2, 1 - 2 ^ -53, 1000 - 2 ^ -43 }
    for _ = 1, 10000 do
      local scale = 10 ^ math.random(-6, 16)
      numbers[#numbers + 1] = (math.random() - 0.5) * scale
      numbers[#numbers + 1] = math.random(99999) / scale
      numbers[#numbers + 1] = math.random(64) * 2 ^ math.random(-20, 50)
    end
    local lines = saved(cleave.dataset(cleave.matrix(numbers):t()), "a.csv"):gmatch "\n([^\n]+)"
    for _, x in ipairs(numbers) do
      local expected, line = by_printf(x), lines()
      assert(expected == line, expected)
    end
  end)

  it("refuses an ending that promises another format, unless `format` is given", function()
    local data = cleave.dataset { { 1 } }
    for _, name in ipairs { "a.parquet", "a.JSON", "a.csv.zst", "a.h5" } do
      helpers.raises(function()
        saved(data, name)
      end, "cannot write a ." .. name:match("%w+$"):lower())
    end
    assert.equal("x1\n1\n", (saved(data, "a.parquet", { format = "csv" })))
    assert.equal("x1\n1\n", (saved(data, "a.txt")))
  end)

  it("leaves the old file when the format cannot hold the data", function()
    local path = helpers.temporary("a.libsvm", "old")
    helpers.raises(function()
      cleave.dataset({ { 1, "red" } }, { 1 }):save(path)
    end, "column 2", "cleave.prepare()")
    assert.equal("old", helpers.read(path))
    helpers.raises(function()
      cleave.dataset({ { 1 } }):save(helpers.temporary "a.npy")
    end, "cannot write a .npy file")
  end)
end)
