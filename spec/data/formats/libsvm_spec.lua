local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local loading = require "spec.support.loading"

local rows_of, refuses = loading.rows_of, loading.refuses

describe("a LIBSVM file", function()
  it("stays sparse, takes indices in any order and names features by them", function()
    local data = loading.text "+1 3:1 1:2\n-1 2:0.5\n"
    assert.same({ { 2, 0, 1, 1 }, { 0, 0.5, 0, -1 } }, loading.rows(data))
    assert.same({ true, "integer", "1" }, { data.x.sparse, math.type(data.y[1]), data.features[1] })
  end)

  it("has a column 0 only if it uses one, and an index means the same in every file", function()
    local train = loading.text "1 0:1 2:1\n-1 1:1\n"
    assert.same({ "0", "1", "2" }, train.features)
    local model = cleave.linear_svm():fit(train)
    assert.equal(model:decision(train):get(2, 1), model:decision((loading.text "-1 1:1\n")):get(1, 1))
  end)

  it("may have comments, query IDs, a label alone or none", function()
    assert.same({ { 0, 1 }, { 5, 2 } }, rows_of "# top\n1\n\n2 1:5 # note\r\n")
    assert.same({ 7, 8 }, loading.text("1 qid:7 1:1\n0 qid:8 1:2\n").groups)
    assert.is_nil(loading.text("1:1 2:3\n2:1\n").y)
  end)

  it("refuses a repeated index, except in ranking rows", function()
    refuses("1 1:1\n1 2:1 2:5\n", nil, "line 2", "index 2")
    local data, notices = loading.text "1 qid:1 2:1 1:3 2:5\n"
    assert.same({ { 3, 5, 1 } }, loading.rows(data))
    assert.matches("last value", notices)
  end)

  it("refuses what is not a label or a pair", function()
    refuses("1 2147483648:1\n", nil, "line 1", "2147483648")
    refuses("1 0:1 2147483647:1\n", nil, "limit")
    refuses("1 1:1\n1 -2:1\n", nil, "line 2", "-2")
    refuses("1 1:1\n1 2:x\n", nil, "line 2", "2:x")
    refuses("1 1:1\n1,2 2:1\n", nil, "line 2", "1,2")
    refuses("1 1:1\n", { target = 1 }, "target")
    refuses("1 1:1\n", { separator = "," }, "libsvm", "separator")
  end)

  it("takes the largest index without room for the others", function()
    assert.equal(2147483647, loading.text("1 2147483647:1\n").x.cols)
  end)

  helpers.with_data(it, pending)("loads as published", function(folder)
    for name, shape in pairs {
      ["libsvm/w8a"] = { 49749, 300 },
      ["svmlight/svmlight_classification.txt"] = { 4, 21 },
      ["svmlight/tf_ranking_train.txt"] = { 119, 136 },
    } do
      local _, data = helpers.notices(function()
        return cleave.load(folder .. "/" .. name)
      end)
      assert.same(shape, { #data, data.x.cols })
    end
  end)
end)
