local api = require "cleave.api"
local catalog = require "cleave.help.catalog"
local cleave = require "cleave"
local helpers = require "spec.support.helpers"

describe("help", function()
  it("gives the signature, each option with its default, and an example", function()
    local page = cleave.help "perceptron"
    assert.matches("^cleave.perceptron { options } %-> model\n", page)
    assert.matches('\n  form = "primal" .*\n  epochs = 1000 .*\nExample\n', page)
  end)

  it("finds the same page by any name, and by the function", function()
    assert.equal(cleave.help "mlp", cleave.help(cleave.mlp))
    assert.equal(cleave.help "cleave.datasets.iris", cleave.help(cleave.datasets.iris))
    assert.equal(cleave.help "datasets.iris", cleave.help "iris")
    assert.equal(cleave.help "model:fit", cleave.help "model.fit")
    assert.equal(cleave.help "model:fit", cleave.help(cleave.mlp().fit))
    assert.equal(cleave.help "net:layers", cleave.help(cleave.bp().layers))
    assert.equal(cleave.help "split", cleave.help(cleave.datasets.xor().split))
  end)

  it("lists an object's methods, a table's functions and the meanings of a name", function()
    assert.matches("^cleave.bp .*\nMethods\n.*model:fit.*net:layers", cleave.help(cleave.bp()))
    assert.matches("data:split", cleave.help(cleave.datasets.xor()))
    assert.matches("cleave.folds.time", cleave.help(cleave.folds))
    assert.matches("model:fit.*transform:fit", cleave.help "fit")
    assert.matches("cleave.cross_validate", cleave.help(cleave))
  end)

  it("covers a user's own model and function", function()
    local new = cleave.define {
      name = "help_example",
      options = { depth = 3 },
      fit = function()
        return {}
      end,
      predict = error,
    }
    finally(function()
      api.declared["cleave.help_example"], require("cleave.model").families.help_example = nil, nil
    end)
    assert.matches("depth = 3", cleave.help "help_example")
    assert.equal(cleave.help "help_example", cleave.help(new))
    assert.matches("depth = 3.*model:predict", cleave.help(new()))
    assert.matches("^function%(call, ...%), defined at .*helpers.lua:%d+$", cleave.help(helpers.raises))
  end)

  it("suggests the nearest name", function()
    helpers.raises(function()
      cleave.help "percepton"
    end, 'did you mean "perceptron"')
  end)

  it("has a page for every public name and declaration", function()
    for name in pairs(getmetatable(cleave).modules) do
      assert.equal("cleave." .. name, cleave.help(name):match "^ *(cleave%.[%w_]+)")
    end
    for _, name in ipairs(catalog.names()) do
      assert.equal(name, cleave.help(name):sub(1, #name))
    end
  end)

  it("is the source of the reference page", function()
    local path = helpers.temporary "reference.md"
    assert.equal(0, helpers.run({ helpers.executable, "scripts/reference.lua", path }).status)
    assert.matches("\n### `cleave.perceptron`\n.-\n| `epochs` | `1000` |", helpers.read(path))
  end)
end)
