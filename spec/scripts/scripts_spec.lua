local helpers = require "spec.support.helpers"

local function run_script(name, ...)
  return helpers.run { helpers.executable, ("%s/scripts/%s.lua"):format(helpers.root, name), ... }
end

describe("the demo", function()
  it("compares the three models and draws its sweep, from any folder", function()
    local result = helpers.run { "env", "-C", "/", helpers.executable, helpers.root .. "/scripts/demo.lua" }
    assert.equal(0, result.status, result.err)
    for _, name in ipairs { "perceptron", "network of 100 units", "RBF SVM", "RBF SVM, after a sweep" } do
      assert.is_true(tonumber(result.out:match("\n" .. name .. " +(%S+)")) > 0.93, name)
    end
    assert.matches("* best", result.out, 1, true)
  end)
end)

describe("the Fashion-MNIST script", function()
  -- Images of 2 x 2 pixels by default, in which the label is the bright quarter.
  local function tiny_folder(side)
    side = side or 2
    local quarter = side * side // 4
    local folder, images, labels = helpers.temporary "fashion", {}, {}
    for i = 1, 400 do
      images[i] = ("\0"):rep(i % 4 * quarter) .. ("\255"):rep(quarter) .. ("\0"):rep((3 - i % 4) * quarter)
      labels[i] = string.char(i % 4)
    end
    helpers.run { "mkdir", folder }
    local files = require "cleave.files"
    for _, part in ipairs { "train", "t10k" } do
      local stem = folder .. "/" .. part
      files.write(
        stem .. "-images-idx3-ubyte",
        (">I4I4I4I4"):pack(0x803, 400, side, side) .. table.concat(images)
      )
      files.write(stem .. "-labels-idx1-ubyte", (">I4I4"):pack(0x801, 400) .. table.concat(labels))
    end
    return folder
  end

  it("trains all three models on a folder's files", function()
    local result = run_script("fashion_mnist", tiny_folder())
    assert.equal(0, result.status, result.err)
    assert.matches(
      "perceptron[^\n]* 400 +1.0000 .*\nnetwork[^\n]* 400 .*\nRBF SVM[^\n]* 400 +1.0000",
      result.out
    )
  end)

  it("sets the published figures beside its own", function()
    assert.matches(
      "1.0000 +%S+ +0.782\n.*0.871.*0.897\n",
      run_script("fashion_mnist", "--published", tiny_folder()).out
    )
  end)

  it("has a convolutional counterpart", function()
    local result = run_script("fashion_conv", tiny_folder(28))
    assert.equal(0, result.status, result.err)
    assert.matches("epoch 10 .*pool 7x7x32.*test accuracy 1.0000", result.out)
  end)

  it("refuses an unknown flag", function()
    local result = run_script("fashion_mnist", "--all")
    assert.equal(2, result.status)
    assert.matches("usage", result.err)
  end)
end)

describe("illustrate.lua", function()
  it("fills in a page's output and pictures, and makes its notebook", function()
    local folder = helpers.temporary "pages"
    helpers.run { "mkdir", folder }
    local function page(output)
      return "See [this](svm.md).\n```lua\nlocal x = 6\n```\n```lua\nprint(x * 7)\ncleave.plot.lines { 1, x }\n```\n"
        .. ("```output\n%s\n```\n![A line](line.png)\n"):format(output)
    end
    require("cleave.files").write(folder .. "/page.md", page "stale")
    require("cleave.files").write(folder .. "/page.ipynb", "")
    local result = run_script("illustrate", folder .. "/page.md")
    assert.equal(0, result.status, result.err)
    assert.equal(page "42", helpers.read(folder .. "/page.md"))
    assert.equal("\137PNG", helpers.read(folder .. "/line.png"):sub(1, 4))
    local cells = require("dkjson").decode(helpers.read(folder .. "/page.ipynb")).cells
    assert.same(
      { 3, "See this (`docs/svm.md`).", "local x = 6" },
      { #cells, cells[1].source[1], cells[2].source[1] }
    )
  end)
end)
