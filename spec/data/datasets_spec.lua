local cleave = require "cleave"
local helpers = require "spec.support.helpers"

describe("cleave.datasets", function()
  it("has iris, digits and diabetes with their published sums", function()
    local iris, digits, diabetes =
      cleave.datasets.iris(), cleave.datasets.digits(), cleave.datasets.diabetes()
    helpers.near({ { 876.5, 458.6, 563.7, 179.9 } }, iris.x:sum(1), 1e-9)
    assert.same({ 150, "setosa", "virginica", "species" }, { #iris, iris.y[1], iris.y[150], iris.target })
    assert.same(
      { 1797, 64, 561718, "classification" },
      { #digits, #digits.features, digits.x:sum(), digits.task }
    )
    assert.same(
      { 442, 10, 151, "regression" },
      { #diabetes, #diabetes.features, diabetes.y[1], diabetes.task }
    )
  end)

  it("has exclusive or", function()
    local data = cleave.datasets.xor()
    for i = 1, 4 do
      local row, label = data:row(i)
      assert.equal(row[1] ~= row[2] and 1 or 0, label)
    end
  end)

  it("puts noiseless rows on their shapes", function()
    local circles, moons =
      cleave.datasets.circles { noise = 0, factor = 0.3 }, cleave.datasets.moons { noise = 0 }
    for i = 1, 200 do
      local row, label = circles:row(i)
      assert.near(label == 1 and 0.3 or 1, math.sqrt(row[1] ^ 2 + row[2] ^ 2), 1e-12)
      row, label = moons:row(i)
      assert.near(1, (row[1] - label) ^ 2 + (row[2] - label / 2) ^ 2, 1e-12)
    end
    local blobs = cleave.datasets.blobs { rows = 5, classes = 5, features = 3, noise = 0 }
    local a, b = blobs:row(1), blobs:row(2)
    assert.near(100, (a[1] - b[1]) ^ 2 + (a[2] - b[2]) ^ 2, 1e-9)
    assert.same({ { 0, 1, 2, 3, 4 }, 3 }, { blobs.y, #a })
  end)

  it("draws the same rows from the same seed", function()
    local function draw(seed)
      return cleave.datasets.moons({ rows = 10, seed = seed }).x:totable()
    end
    assert.same(draw(2), draw(2))
    assert.not_same(draw(2), draw(3))
  end)

  it("refuse options that they do not have", function()
    require("spec.support.helpers").raises(function()
      cleave.datasets.iris { bogus = 1 }
    end, "bogus")
  end)
end)
