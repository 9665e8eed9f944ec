-- The expected values are those of scikit-learn 1.2.1.
local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local roc = require "cleave.evaluation.roc"

local metrics = cleave.metrics
local EXACT = 1e-12

local function letters(word)
  local list = {}
  for letter in word:gmatch "." do
    list[#list + 1] = letter
  end
  return list
end

describe("metrics of labels", function()
  local truth, predicted = letters "aaaabbbccccc", letters "aabcbbaccdcb"

  for name, expected in pairs {
    accuracy = 0.5833333333333334,
    balanced_accuracy = 0.5888888888888889,
    precision = 0.47916666666666663,
    recall = 0.44166666666666665,
    f1 = 0.4523809523809524,
    mcc = 0.4085036851028334,
  } do
    it(name .. " agrees, with a class that is only predicted", function()
      assert.near(expected, metrics[name](truth, predicted), EXACT)
    end)
  end

  it("counts a confusion matrix by true and predicted class", function()
    local counts, classes = metrics.confusion(truth, predicted)
    assert.same({ { 2, 1, 1, 0 }, { 1, 2, 0, 0 }, { 0, 1, 3, 1 }, { 0, 0, 0, 0 } }, counts)
    assert.same({ "a", "b", "c", "d" }, classes)
  end)

  it("gives each class's precision, recall and support", function()
    local c = metrics.per_class(truth, predicted)[3]
    assert.same({ "c", 0.75, 0.6, 5 }, { c.label, c.precision, c.recall, c.support })
    assert.near(2 / 3, c.f1, EXACT)
  end)

  it("takes false as a label, and gives a constant prediction no correlation", function()
    assert.equal(0.5, metrics.balanced_accuracy({ false, false, true }, { false, false, false }))
    assert.equal(0, metrics.mcc({ false, false, true }, { false, false, false }))
  end)
end)

describe("metrics of scores", function()
  local truth, scores = { 0, 0, 1, 1, 0, 1, 1, 0 }, { 0.1, 0.4, 0.4, 0.8, 0.8, 0.9, 0.2, 0.3 }

  it("agree for two classes, with tied scores", function()
    assert.near(0.6875, metrics.auc(truth, scores), EXACT)
    assert.near(0.6795664633846177, metrics.log_loss(truth, scores), EXACT)
    assert.same(
      { { 0, 0, 0.25, 0.5, 0.75, 0.75, 1 }, { 0, 0.25, 0.5, 0.75, 0.75, 1, 1 } },
      { roc.curve({ false, false, true, true, false, true, true, false }, scores) }
    )
  end)

  it("agree for many classes", function()
    local labels = { 1, 1, 2, 2, 7, 1 }
    local rows = {
      { 0.7, 0.2, 0.1 },
      { 0.3, 0.4, 0.3 },
      { 0.2, 0.5, 0.3 },
      { 0.4, 0.4, 0.2 },
      { 0.1, 0.2, 0.7 },
      { 0.3, 0.3, 0.4 },
    }
    assert.near(0.9050925925925926, metrics.auc(labels, rows), EXACT)
    assert.near(0.7884555681605728, metrics.log_loss(labels, cleave.matrix(rows)), EXACT)
  end)

  it("charge a finite loss for a certain mistake", function()
    assert.near(18.021826694558577, metrics.log_loss({ 0, 1 }, { 1, 1 }), EXACT)
  end)

  it("leave AUC undefined on one class", function()
    local auc = metrics.auc({ 1, 1 }, { 0.2, 0.4 }, { 0, 1 })
    assert.is_true(auc ~= auc)
  end)
end)

describe("metrics of numbers", function()
  it("agree for one output", function()
    local truth, predicted = { 3, -0.5, 2, 7 }, { 2.5, 0, 2, 8 }
    assert.near(0.375, metrics.mse(truth, predicted), EXACT)
    assert.near(math.sqrt(0.375), metrics.rmse(truth, predicted), EXACT)
    assert.near(0.5, metrics.mae(truth, predicted), EXACT)
    assert.near(0.9486081370449679, metrics.r2(truth, predicted), EXACT)
  end)

  it("average over several outputs", function()
    local truth, predicted = { { 0.5, 1 }, { -1, 1 }, { 7, -6 } }, { { 0, 2 }, { -1, 2 }, { 8, -5 } }
    assert.near(0.7083333333333334, metrics.mse(truth, predicted), EXACT)
    assert.near(0.75, metrics.mae(truth, predicted), EXACT)
    assert.near(0.9368005266622779, metrics.r2(truth, predicted), EXACT)
  end)

  it("give a constant target an R² of 1 or 0", function()
    assert.equal(1, metrics.r2({ 0.1, 0.1, 0.1 }, { 0.1, 0.1, 0.1 }))
    assert.equal(0, metrics.r2({ 0.1, 0.1, 0.1 }, { 0.1, 0.1, 0.2 }))
  end)

  it("do not wrap round on large whole numbers", function()
    assert.equal(2.0 ^ 64, metrics.mae({ math.maxinteger }, { math.mininteger }))
  end)
end)

describe("a metric refuses", function()
  for message, call in pairs {
    ["2 true values and 1 predictions"] = { "accuracy", { 1, 2 }, { 1 } },
    ["0 true values"] = { "f1", {}, {} },
    ["predicted must be a table"] = { "mcc", { 1 } },
    ['row 2 has "x"'] = { "mse", { 1, "x" }, { 1, 2 } },
    ["row 1 has NaN"] = { "auc", { 0, 1 }, { 0 / 0, 1 } },
    ["do not match 3 classes"] = { "auc", { 1, 2, 3 }, { 0.1, 0.2, 0.3 } },
  } do
    it("input with " .. message, function()
      helpers.raises(function()
        metrics[call[1]](call[2], call[3])
      end, message)
    end)
  end
end)
