local cleave = require "cleave"
local helpers = require "spec.support.helpers"

describe("cleave.pca", function()
  local iris = cleave.datasets.iris()

  it("gives the published components of the iris data", function()
    local pca = cleave.pca({ components = 2 }):fit(iris)
    local directions, shares = pca:components()
    helpers.near({ 0.9246, 0.0531 }, shares, 1e-4)
    helpers.near({ 0.3614, -0.0845, 0.8567, 0.3583 }, directions:row(1), 1e-4)
    helpers.near({ -2.6841, 0.3194 }, pca:transform { 5.1, 3.5, 1.4, 0.2 }, 1e-4)
    assert.same({ "pc1", "pc2" }, pca:transform(iris).features)
  end)

  it("keeps the fewest components that cover a share", function()
    for share, count in pairs { [0.9] = 1, [0.95] = 2, [0.999] = 4 } do
      assert.equal(count, cleave.pca({ components = share }):fit(iris):components().rows)
    end
  end)

  it("agrees with the SVD on tall, wide, sparse and offset rows", function()
    for _, shape in ipairs { { 20, 6 }, { 6, 20 } } do
      local random = cleave.random(shape[1])
      local x = random:normal(shape[1], shape[2]) * random:uniform(shape[1], shape[2]):greater(0.5)
      local u, s = (x - x:mean(1)):svd()
      for _, form in ipairs { x, x:compress(), x + 1e6 } do
        local coordinates = cleave.pca({ components = 3 }):fit(form):transform(form)
        helpers.near((u * s):columns { 1, 2, 3 }, coordinates, 1e-8)
      end
    end
  end)

  it("says when the rows vary in fewer directions than asked for", function()
    local notices, pca = helpers.notices(function()
      return cleave.pca({ components = 2 }):fit { { 1, 2 }, { 2, 4 }, { 3, 6 } }
    end)
    assert.matches("only 1 direction", notices)
    assert.equal(1, pca:components().rows)
    helpers.raises(function()
      cleave.pca():fit { { 1, 2 }, { 1, 2 } }
    end, "all the rows are the same")
  end)

  it("is saved and exported inside a pipeline", function()
    local model = cleave.pipeline({ cleave.pca { components = 2 }, cleave.linear_svm() }):fit(iris)
    local path = helpers.temporary "model.lua"
    model:export(path)
    local exported, restored = dofile(path), cleave.restore(model:dump())
    assert.same(model:predict(iris), restored:predict(iris))
    for i = 1, #iris, 7 do
      assert.equal(model:predict((iris:row(i))), exported.predict((iris:row(i))))
    end
  end)
end)
