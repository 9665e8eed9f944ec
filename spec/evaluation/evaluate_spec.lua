local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local text = require "cleave.text"

-- A model that gives the label of the nearest whole number in 1..#labels.
local function lookup(labels)
  local rows = {}
  for i = 1, #labels do
    rows[i] = { i }
  end
  return cleave.knn({ k = 1, task = "classification" }):fit(rows, labels), cleave.dataset(rows, labels)
end

describe("cleave.evaluate", function()
  it("gives a classifier's metrics from its own outputs", function()
    local train, test = cleave.datasets.iris():split { test = 0.5 }
    local model = cleave.pipeline({ cleave.standardize(), cleave.knn { k = 15 } }):fit(train)
    local result, truth = cleave.evaluate(model, test), test:labels()
    assert.equal(model:score(test), result.accuracy)
    assert.equal(cleave.metrics.mcc(truth, model:predict(test)), result.mcc)
    assert.equal(cleave.metrics.auc(truth, model:probability(test)), result.auc)
    assert.equal(cleave.metrics.log_loss(truth, model:probability(test)), result.log_loss)
    assert.same(model.classes, result.classes)
    assert.same({ 25, 0, 0 }, result.confusion[1])
    assert.is_nil(result.mse)
  end)

  it("gives a regressor's metrics, and no others", function()
    local model = cleave.knn({ k = 1 }):fit({ { 1 }, { 2 }, { 3 }, { 4 } }, { 2.5, 0, 2, 8 })
    local result = cleave.evaluate(model, cleave.dataset({ { 1 }, { 2 }, { 3 }, { 4 } }, { 3, -0.5, 2, 7 }))
    assert.same({ 0.375, 0.5 }, { result.mse, result.mae })
    assert.same({ "r2", "mse", "rmse", "mae", "rmsle" }, result.metrics)
    assert.matches("r2 +0.9486", tostring(result))
  end)

  it("takes AUC from decision values, and leaves out log loss without probabilities", function()
    local data = cleave.dataset({ { -2 }, { -1 }, { 1 }, { 2 } }, { "a", "b", "a", "b" })
    local result = cleave.evaluate(cleave.hebb():fit(data), data)
    assert.equal(0.75, result.auc)
    assert.is_nil(result.log_loss)
  end)

  it("works on one class, with AUC undefined", function()
    local result = cleave.evaluate(lookup { "a", "b" }, cleave.dataset({ { 1 }, { 2 } }, { "b", "b" }))
    assert.equal(0.5, result.accuracy)
    assert.is_nil(result.auc)
    assert.same({ { 0, 0 }, { 1, 1 } }, result.confusion)
    assert.matches("auc +undefined", tostring(result))
  end)

  it("names labels that the model never saw", function()
    local model = lookup { "<=50K", ">50K" }
    helpers.raises(function()
      model:score({ { 1 }, { 2 } }, { "<=50K.", ">50K." })
    end, "never saw", '"<=50K.", ">50K."', '(it knows "<=50K", ">50K")')
    local notices, result = helpers.notices(function()
      return cleave.evaluate(model, cleave.dataset({ { 1 }, { 2 } }, { "<=50K", "other" }))
    end)
    assert.matches('1 of 2 rows count as wrong.*"other"', notices)
    assert.same({ "<=50K", ">50K", "other" }, result.classes)
    assert.equal(0.5, result.accuracy)
  end)

  it("skips rows with no label", function()
    local notices, result = helpers.notices(function()
      return cleave.evaluate(
        lookup { "a", "b" },
        cleave.dataset({ { 1 }, { 2 }, { 2 } }, { "a", 0 / 0, "b" })
      )
    end)
    assert.equal("skipped 1 of 3 rows, which have no label", notices)
    assert.same({ 2, 1 }, { result.rows, result.accuracy })
  end)

  it("finds the labels of a test file wherever their column is", function()
    local model =
      cleave.knn({ k = 1 }):fit(cleave.load(helpers.temporary("train.csv", "x,kind\n1.5,a\n9.5,b\n")))
    local test = cleave.load(helpers.temporary("test.csv", "kind,x\nb,8.5\na,2.5\na,7.5\n"))
    assert.near(2 / 3, model:score(test), 1e-12)
    assert.same({ { 1, 1 }, { 0, 1 } }, cleave.evaluate(model, test).confusion)
  end)

  it("lines its tables up under wide characters", function()
    local printed = tostring(cleave.evaluate(lookup { "好瓜", "坏", "é\n" }))
    local blocks = 0
    for block in (printed .. "\n\n"):gmatch "(.-)\n\n" do
      blocks = blocks + 1
      for line in block:gmatch "[^\n]+" do
        assert.equal(text.width(block:match "[^\n]+"), text.width(line), block)
      end
    end
    assert.equal(3, blocks)
  end)

  it("prints any number of long labels within 80 columns", function()
    for count, expected in pairs { [8] = "8 a long class name 8", [60] = "no mistakes" } do
      local labels = {}
      for i = 1, count do
        labels[i] = "a long class name " .. i
      end
      local printed = tostring(cleave.evaluate(lookup(labels)))
      assert.matches(expected, printed)
      for line in printed:gmatch "[^\n]+" do
        assert.is_true(text.width(line) <= 80, line)
      end
    end
  end)

  it("refuses wrong arguments", function()
    local model, data = lookup { "a", "b" }
    for message, arguments in pairs {
      ["must be a model"] = { data, model },
      ["must be a cleave.Dataset"] = { model, { { 1 } } },
      ["not fitted"] = { cleave.knn(), data },
      ["needs labels"] = { model, cleave.dataset { { 1 } } },
      ['"mse" is for regression'] = { model, data, { metrics = { "mse" } } },
    } do
      helpers.raises(function()
        cleave.evaluate(table.unpack(arguments))
      end, message)
    end
  end)

  local with_data = helpers.with_data(it, pending)

  with_data("names the full stops in adult.test", function(folder)
    helpers.notices(function()
      local train = cleave.load(folder .. "/csv/adult.data"):head(200)
      local model = cleave.pipeline({ cleave.prepare(), cleave.hebb() }):fit(train)
      helpers.raises(function()
        model:score(cleave.load(folder .. "/csv/adult.test"):head(200))
      end, "never saw", '"<=50K."')
    end)
  end)

  with_data("takes svmguide3.t, which has one class", function(folder)
    local model = cleave.knn():fit(cleave.load(folder .. "/libsvm/svmguide3"))
    local result = cleave.evaluate(model, cleave.load(folder .. "/libsvm/svmguide3.t"))
    assert.equal(41, result.rows)
    assert.is_nil(result.auc)
  end)
end)

describe("a registered metric", function()
  cleave.register("metric", "spec_doubt", {
    goal = "min",
    needs = "probability",
    score = function(truth, probabilities, classes)
      return 1 - probabilities:get(1, truth[1] == classes[1] and 1 or 2)
    end,
  })

  it("gets what it needs, wherever metrics are named", function()
    local data = cleave.dataset({ { 1 }, { 2 }, { 3 }, { 4 }, { 5 } }, { "a", "a", "b", "b", "b" })
    assert.near(
      0.6,
      cleave.evaluate(cleave.knn():fit(data), data, { metrics = { "spec_doubt" } }).spec_doubt,
      1e-12
    )
    assert.equal(
      0.75,
      cleave.cross_validate(cleave.knn(), data, { metric = "spec_doubt", folds = { { 1 } } }).mean
    )
    assert.equal(0.25, cleave.metrics.spec_doubt({ "b", "a" }, { { 0.25, 0.75 }, { 1, 0 } }))
    helpers.raises(function()
      cleave.evaluate(cleave.hebb():fit(data), data, { metrics = { "spec_doubt" } })
    end, "needs probability values")
  end)

  it("must be well formed, and give a number", function()
    helpers.raises(function()
      cleave.register("metric", "spec_bad", { goal = "max", needs = "probabilities", score = print })
    end, 'did you mean "probability"')
    cleave.register("metric", "spec_silent", { goal = "max", score = function() end })
    helpers.raises(function()
      cleave.metrics.spec_silent({ 1 }, { 1 })
    end, "must return a number, not nil")
  end)
end)
