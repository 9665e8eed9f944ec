local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local problems = require "spec.models.svm.problems"
local tables = require "cleave.tables"

describe("a precomputed kernel in LIBSVM's layout", function()
  local X, y = problems.rows { rows = 45, features = 3, classes = 3 }
  local gram = cleave.matrix(X):dot(cleave.matrix(X):t())
  local plain = cleave.svm { kernel = "linear", tolerance = 1e-9 }
  local model = plain:with { kernel = "precomputed" }

  local function file(rows, serial)
    local lines = tables.map(rows, function(i)
      local words = { ("%d 0:%d"):format(y[i], serial or i) }
      for j, value in ipairs(gram:row(i)) do
        words[j + 1] = ("%d:%.17g"):format(j, value)
      end
      return table.concat(words, " ") .. "\n"
    end)
    return helpers.temporary("gram.libsvm", table.concat(lines))
  end

  local all, some = tables.range(45), {}
  for i = 45, 1, -2 do
    some[#some + 1] = i
  end

  it("trains on all or some of the rows in any order, and ignores the test rows' serials", function()
    for _, rows in ipairs { all, some } do
      local expected = plain:fit(cleave.dataset(X, y):take(rows)):decision(X, { pairwise = true })
      model:fit(cleave.load(file(rows)))
      for _, copy in ipairs { model, cleave.restore(model:dump()) } do
        helpers.near(expected, copy:decision(cleave.load(file(all, 0)), { pairwise = true }), 1e-6)
      end
    end
  end)

  it("cross-validates as the kernel itself does", function()
    assert.same(
      cleave.cross_validate(plain, cleave.dataset(X, y)).scores,
      cleave.cross_validate(model, cleave.load(file(all))).scores
    )
  end)

  it("exports the serial numbers, for LIBSVM and as code", function()
    local test = file(all)
    local data = cleave.load(test)
    local expected = model:fit(cleave.load(file(some))):predict(data)
    local path, answers = helpers.temporary "model", helpers.temporary "answers"
    model:export(path, { format = "libsvm" })
    helpers.run(
      ("svm-predict %s %s %s"):format(helpers.quote(test), helpers.quote(path), helpers.quote(answers))
    )
    assert.same(
      expected,
      cleave.load(answers, { format = "csv", target = false, header = false }).x:column(1)
    )
    model:export(path, { format = "lua" })
    assert.same(expected, tables.map(data.x:totable(), dofile(path).predict))
  end)
end)
