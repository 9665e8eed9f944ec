local cleave = require "cleave"
local helpers = require "spec.support.helpers"

local matrix, near = cleave.matrix, helpers.near

-- About half zeros, so that the sparse form differs from the dense.
local function holey(seed, rows, cols)
  local random = cleave.random(seed)
  return random:normal(rows, cols) * random:uniform(rows, cols):greater(0.5)
end

describe("a matrix's functions", function()
  -- stylua: ignore
  local FUNCTIONS = {
    exp = math.exp, abs = math.abs, sqrt = math.sqrt, log = math.log,
    tanh = function(x) return 1 - 2 / (math.exp(2 * x) + 1) end,
    sigmoid = function(x) return 1 / (1 + math.exp(-x)) end,
  }

  for name, f in pairs(FUNCTIONS) do
    it(name .. " agrees with Lua's math, dense or sparse", function()
      local m = holey(1, 7, 13)
      m = name == "log" and m:abs() + 0.1 or name == "sqrt" and m:abs() or m
      near(m:map(f), m[name](m), 1e-14)
      near(m:map(f), m[name](m:compress()), 1e-14)
      assert.equal(f(0) == 0, m[name](m:compress()).sparse)
    end)
  end

  it("clip and compare with numbers, rows and open ends", function()
    local m = matrix { { -1, 5 }, { 2, 0 } }
    assert.same({ { 0, 3 }, { 2, 0 } }, m:clip(0, 3):totable())
    assert.same({ { 0, 5 }, { 2, 0 } }, m:clip(0):totable())
    assert.same({ { -1, 4 }, { 1, 0 } }, m:clip(nil, matrix { 1, 4 }):totable())
    assert.same({ { 0, 1 }, { 1, 0 } }, m:greater(0):totable())
    assert.same({ { 0, 1 }, { 0, 0 } }, m:greater(matrix { 2, 0 }):totable())
    local kept = matrix({ 0 / 0 }):clip(0, 1):get(1, 1)
    assert.is_true(kept ~= kept)
    helpers.raises(function()
      m:clip(3, 0)
    end, "low", "at most high")
  end)
end)

describe("a matrix's reductions", function()
  it("match plain loops along both sides, dense or sparse", function()
    for seed = 1, 20 do
      local m = holey(seed, 5, 3)
      for _, form in ipairs { m, m:compress() } do
        for i, row in ipairs(m:totable()) do
          local high, mean, squares = math.max(table.unpack(row)), (row[1] + row[2] + row[3]) / 3, 0
          local first = row[1] == high and 1 or row[2] == high and 2 or 3
          for _, value in ipairs(row) do
            squares = squares + (value - mean) ^ 2
          end
          local wanted =
            { min = math.min(table.unpack(row)), max = high, argmax = first, std = (squares / 3) ^ 0.5 }
          for name, value in pairs(wanted) do
            assert.near(value, form[name](form, 2):get(i, 1), 1e-14, name)
            assert.near(value, form[name](form:t(), 1):get(1, i), 1e-14, name)
          end
        end
        near(
          { m:min(1):min(), m:max(2):max(), m:reshape(1, 15):std(2):sum() },
          { form:min(), form:max(), form:std() },
          1e-14
        )
      end
    end
  end)

  it("keep a tiny spread on a large offset, pass NaN on, and refuse no values", function()
    assert.near(0.5, matrix({ 1e12, 1e12 + 1 }):std(), 1e-12)
    local high = matrix({ 1, 0 / 0, 2 }):max()
    assert.is_true(high ~= high)
    helpers.raises(function()
      matrix(0, 3):max(1)
    end, "no values")
  end)
end)

describe("rearranging a matrix", function()
  local m = matrix { { 1, 0, 3 }, { 4, 5, 0 } }

  for _, form in ipairs { m, m:compress() } do
    it("picks, reshapes and stacks " .. (form.sparse and "sparse" or "dense") .. " values", function()
      assert.same({ { 3, 1, 3 }, { 0, 4, 0 } }, form:columns({ 3, 1, 3 }):totable())
      assert.same({ { 1, 0 }, { 3, 4 }, { 5, 0 } }, form:reshape(3, 2):totable())
      assert.same(
        { { 7, 0, 9 }, { 1, 0, 3 }, { 4, 5, 0 } },
        cleave.vstack(matrix { 7, 0, 9 }, form):totable()
      )
      local wide = cleave.hstack { cleave.identity(2), form, matrix { { 8 }, { 9 } } }
      assert.same({ { 1, 0, 1, 0, 3, 8 }, { 0, 1, 4, 5, 0, 9 } }, wide:totable())
      assert.same({ form.sparse, form.sparse }, { wide.sparse, cleave.vstack({ m, form }).sparse })
    end)
  end

  it("names the sizes that do not fit", function()
    helpers.raises(function()
      m:reshape(4, 2)
    end, "2 x 3", "4 x 2")
    helpers.raises(function()
      cleave.vstack(m, m:t())
    end, "item 2 has 2 columns", "item 1 has 3")
    helpers.raises(function()
      m:columns { 4 }
    end, "at most 3")
  end)

  it("suggests the method that was meant", function()
    helpers.raises(function()
      m:colums { 1 }
    end, "did you mean 'columns'")
  end)

  it("saves NumPy's format", function()
    local path, values = helpers.temporary "m.npy", holey(1, 2, 5000)
    values:save(path)
    local bytes = helpers.read(path)
    assert.equal(
      "\147NUMPY\1\0v\0{'descr': '<f8', 'fortran_order': False, 'shape': (2, 5000), }",
      bytes:match "^.-}"
    )
    assert.equal(128 + 8 * 10000, #bytes)
    assert.same(values:totable(), cleave.load(path, { target = false }):matrix():totable())
    helpers.raises(function()
      values:save "m.csv"
    end, ".npy")
  end)
end)

describe("solving and factoring", function()
  it("solves a square system, and refuses a singular one", function()
    near({ { 1 }, { 2 } }, matrix({ { 1, 2 }, { 3, 4 } }):solve(matrix { { 5 }, { 11 } }), 1e-14)
    near({ { 1e20 }, { 1 } }, matrix({ { 1e-20, 0 }, { 0, 1 } }):solve(matrix(2, 1) + 1), 1e5)
    helpers.raises(function()
      matrix({ { 1, 2, 3 }, { 4, 5, 6 }, { 7, 8, 9 } }):solve(matrix(3, 1) + 1)
    end, "singular")
    helpers.raises(function()
      matrix({ { 1, 0 / 0 } }):solve(matrix(1, 1))
    end, "row 1, column 2")
  end)

  it("gives the least squares, and the shortest of many exact answers", function()
    local a, b = holey(1, 30, 4), holey(2, 30, 2)
    near(matrix(4, 2), a:t():dot(a:dot(a:compress():solve(b)) - b), 1e-12)
    near({ { 1 }, { 1 } }, matrix({ 1, 1 }):solve(matrix { 2 }), 1e-14)
  end)

  it("gives an SVD whose orthonormal factors rebuild the matrix", function()
    for _, a in ipairs { holey(3, 9, 4), holey(4, 4, 9):compress() } do
      local u, s, v = a:svd()
      near(a, (u * s):dot(v:t()), 1e-13)
      near(cleave.identity(4), u:t():dot(u), 1e-13)
      near(cleave.identity(4), v:t():dot(v), 1e-13)
    end
    near({ { 5, 3 } }, select(2, matrix({ { 3, 2, 2 }, { 2, 3, -2 } }):svd()), 1e-14)
  end)

  it("gives descending eigenvalues with their vectors, for symmetric matrices alone", function()
    local values, vectors = matrix({ { 5, 2 }, { 2, 2 } }):eigen()
    near({ { 6, 1 } }, values, 1e-14)
    near(matrix { { 2, -1 }, { 1, 2 } } / 5 ^ 0.5, vectors, 1e-14)
    helpers.raises(function()
      matrix({ { 1, 2 }, { 3, 4 } }):eigen()
    end, "(1, 2) and (2, 1)")
  end)

  it("works in a sweep's workers after the parent has used it", function()
    local a = holey(5, 150, 150) + cleave.identity(150) * 20
    local total = select(2, a:svd()):sum()
    local function objective(point)
      return select(2, (a * point.scale):svd()):sum()
    end
    local search =
      cleave.sweep { objective = objective, goal = "max", space = { scale = { 1, 2 } }, jobs = 2 }
    assert.near(2 * total, search.best.score, 1e-8)
  end)
end)

describe("cleave.random", function()
  it("repeats for a seed, and draws from the named distributions", function()
    assert.same(cleave.random(3):normal(2, 2):totable(), cleave.random(3):normal(2, 2):totable())
    assert.are_not.equal(cleave.random(3):uniform(), cleave.random(4):uniform())
    local normal, uniform = cleave.random():normal(200, 100), cleave.random():uniform(200, 100)
    near({ 0, 1, 0.5, 12 ^ -0.5 }, { normal:mean(), normal:std(), uniform:mean(), uniform:std() }, 0.02)
  end)

  it("gives whole matrices as a script's first call", function()
    assert.equal("1\n", helpers.run_lua("print(cleave.random():normal(2, 2):columns({ 1 }).cols)").out)
  end)

  it("permutes", function()
    local order = cleave.random():permutation(6)
    assert.are_not.same({ 1, 2, 3, 4, 5, 6 }, order)
    table.sort(order)
    assert.same({ 1, 2, 3, 4, 5, 6 }, order)
  end)
end)
