local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local native = require "cleave.native"

local raises = helpers.raises

local function random_rows(count, width, seed)
  local random, rows = native.random(seed), {}
  for i = 1, count do
    rows[i] = {}
    for j = 1, width do
      rows[i][j] = random:uniform() < 0.5 and 0 or random:normal()
    end
  end
  return rows
end

for _, storage in ipairs { "dense", "compress" } do
  local function make(rows)
    local m = cleave.matrix(rows)
    return m[storage](m)
  end

  describe("a matrix from " .. storage, function()
    local m = make { { 1, 0, 3 }, { 0, 5, 6 } }

    it("gives back its values", function()
      assert.same({ 2, 3, storage == "compress" }, { m.rows, m.cols, m.sparse })
      assert.same({ { 1, 0, 3 }, { 0, 5, 6 } }, m:totable())
      assert.same({ 0, 5, { 0, 5, 6 }, { 3, 6 } }, { m:get(1, 2), m:get(2, 2), m:row(2), m:column(3) })
      assert.same({ { 1, 3 }, { 1, 3 } }, { m:entries(1) })
      assert.same({ { 1, 0 }, { 0, 5 }, { 3, 6 } }, m:t():totable())
      assert.same({ { 0, 5, 6 }, { 0, 5, 6 } }, m:take({ 2, 2 }):totable())
    end)

    it("changes a copy alone", function()
      assert.same({ 9, 3 }, { m:copy():set(1, 3, 9):get(1, 3), m:get(1, 3) })
    end)

    it("repeats numbers, rows and columns in arithmetic", function()
      assert.same({ { 2, 1, 4 }, { 1, 6, 7 } }, (m + 1):totable())
      assert.same({ { 0, 1, -2 }, { 1, -4, -5 } }, (1 - m):totable())
      assert.same({ { -2, 0, -6 }, { 0, -10, -12 } }, (2 * -m):totable())
      assert.same({ { 1, 0, 9 }, { 0, 25, 36 } }, (m * m):totable())
      assert.same({ { 1, 0, 27 }, { 0, 125, 216 } }, (m ^ 3):totable())
      assert.same({ { 1, 0, 1 }, { 0, 1, 2 } }, (m / make { 1, 5, 3 }):totable())
      assert.same({ { 11, 12 }, { 21, 22 } }, (make { { 10 }, { 20 } } + make { 1, 2 }):totable())
      assert.equal(m.sparse, (m / 2).sparse)
    end)

    it("sums, averages and maps", function()
      assert.same({ 15, 2.5 }, { m:sum(), m:mean() })
      assert.same({ { { 1, 5, 9 } }, { { 4 }, { 11 } } }, { m:sum(1):totable(), m:sum(2):totable() })
      assert.same({ { 0.5, 2.5, 4.5 } }, m:mean(1):totable())
      helpers.near({ { 4 / 3 }, { 11 / 3 } }, m:mean(2), 1e-15)
      assert.same({ math.exp(1), 1, math.exp(3) }, m:map(math.exp):row(1))
    end)

    it("multiplies as three plain loops do, on any number of threads", function()
      local a, b = random_rows(199, 131, 1), random_rows(131, 261, 2)
      local threads = cleave.threads()
      finally(function()
        cleave.threads(threads)
      end)
      cleave.threads(3)
      local product = make(a):dot(make(b))
      for _, i in ipairs { 1, 7, 192, 193, 199 } do
        for j = 1, 261 do
          local sum = 0
          for k = 1, 131 do
            sum = sum + a[i][k] * b[k][j]
          end
          assert.near(sum, product:get(i, j), 1e-12)
        end
      end
      cleave.threads(1)
      assert.equal(0, (product - make(a):dot(make(b))):map(math.abs):sum())
    end)

    it("ranks each row's lowest values, ties first come and NaN last", function()
      local scores = make { { 3, 0, 0 / 0, 0, -1 }, { 0 / 0, 4, 3, 2, 1 } }
      assert.same({ { 5, 2, 4, 1, 3 }, { 5, 4, 3, 2, 1 } }, scores:smallest(5))
      assert.same({ { 5, 2 }, { 5, 4 } }, scores:smallest(2))
    end)

    it("handles having no rows or no columns", function()
      local none = m:take {}
      assert.same(
        { {}, { { 0, 0, 0 } }, {} },
        { none:totable(), none:sum(1):totable(), (none + 1):totable() }
      )
      assert.same({ 0, 0, 0 }, none:t():dot(none):row(1))
    end)
  end)
end

describe("cleave.matrix", function()
  it("makes zeros, and prints its corner", function()
    assert.equal("matrix 2 x 2\n0  0.5\n0    0", tostring(cleave.matrix(2, 2):set(1, 2, 0.5)))
    local shown = tostring(cleave.matrix(500, 500))
    assert.matches("490 more rows", shown)
    assert.is_true(#shown < 1500)
  end)

  it("says what is wrong", function()
    local m = cleave.matrix(2, 3)
    -- stylua: ignore
    for message, call in pairs {
      ["row 2 has 1 values, but row 1 has 2"] = function() cleave.matrix { { 1, 2 }, { 3 } } end,
      ['row 1, column 2 must be a number, not "2"'] = function() cleave.matrix { { 1, "2" } } end,
      ["the row count must be a whole number"] = function() cleave.matrix(-1, 2) end,
      ["not enough memory"] = function() cleave.matrix(2e9, 2e9) end,
      ["the row must be a whole number from 1 to 2, not 3"] = function() m:get(3, 1) end,
      ["dim must be a whole number from 1 to 2"] = function() m:mean(3) end,
      ["a 2 x 3 and a 3 x 2 matrix do not fit"] = function() return m + m:t() end,
      ["dot needs as many columns"] = function() m:dot(m) end,
      ["must return a number"] = function() m:map(tostring) end,
      ["cannot gain an entry"] = function() m:compress():set(1, 1, 1) end,
      ["call methods with ':'"] = function() m.get(1, 1) end,
    } do
      raises(call, message, "matrix_spec.lua")
    end
  end)

  it("survives being closed by its own map", function()
    local m = cleave.matrix { 1, 2 }
    local doubled = m:map(function(value)
      m:close()
      return 2 * value
    end)
    assert.same({ 2, 4 }, doubled:row(1))
    raises(function()
      return m.rows
    end, "closed")
  end)
end)
