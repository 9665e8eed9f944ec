local api = require "cleave.api"
local catalog = require "cleave.help.catalog"
local cleave = require "cleave"
local help = require "cleave.help"
local helpers = require "spec.support.helpers"

describe("help", function()
  it("prints from a script", function()
    -- A page with no list of registered names, to which other specs add.
    local result = helpers.run_lua [[cleave.help "standardize"]]
    assert.equal(help.text "standardize" .. "\n", result.out)
  end)

  it("gives the signature, each option with its default, and an example", function()
    local page = help.text "perceptron"
    assert.matches("^cleave.perceptron { options } %-> model\n", page)
    assert.matches('\n  form = "primal" .*\n  epochs = 1000 .*\nExample\n', page)
  end)

  it("finds the same page by any name, and by the function", function()
    assert.equal(help.text "mlp", help.text(cleave.mlp))
    assert.equal(help.text "cleave.datasets.iris", help.text(cleave.datasets.iris))
    assert.equal(help.text "datasets.iris", help.text "iris")
    assert.equal(help.text "model:fit", help.text "model.fit")
    assert.equal(help.text "model:fit", help.text(cleave.mlp().fit))
    assert.equal(help.text "net:layers", help.text(cleave.bp().layers))
    assert.equal(help.text "split", help.text(cleave.datasets.xor().split))
  end)

  it("lists an object's methods, a table's functions and the meanings of a name", function()
    assert.matches("^cleave.bp .*\nMethods\n.*model:fit.*net:layers", help.text(cleave.bp()))
    assert.matches("data:split", help.text(cleave.datasets.xor()))
    assert.matches("cleave.folds.time", help.text(cleave.folds))
    assert.matches("model:fit.*transform:fit", help.text "fit")
    assert.matches("cleave.cross_validate", help.text(cleave))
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
    assert.matches("depth = 3", help.text "help_example")
    assert.equal(help.text "help_example", help.text(new))
    assert.matches("depth = 3.*model:predict", help.text(new()))
    assert.matches("^function%(call, ...%), defined at .*helpers.lua:%d+$", help.text(helpers.raises))
  end)

  it("covers activations and losses, with a registered one's summary", function()
    assert.matches('Choose it with loss = "huber"', help.text "huber")
    local script =
      'cleave.register("activation", "soft", { value = print, slope = print, summary = "Bends." })'
    assert.matches("written in Lua.*Bends", helpers.run_lua(script .. 'cleave.help "soft"').out)
  end)

  it("suggests the nearest name", function()
    helpers.raises(function()
      help.text "percepton"
    end, 'did you mean "perceptron"')
  end)

  it("has a page for every public name and declaration", function()
    for name in pairs(getmetatable(cleave).modules) do
      assert.equal("cleave." .. name, help.text(name):match "^ *(cleave%.[%w_]+)")
    end
    for _, name in ipairs(catalog.names()) do
      assert.equal(name, help.text(name):sub(1, #name))
    end
  end)

  it("is the source of the reference page", function()
    local path = helpers.temporary "reference.md"
    assert.equal(0, helpers.run({ helpers.executable, "scripts/reference.lua", path }).status)
    assert.matches("\n### `cleave.perceptron`\n.-\n| `epochs` | `1000` |", helpers.read(path))
  end)
end)
