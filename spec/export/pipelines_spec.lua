-- Random pipelines give cleave's own answers in each export. `make check-onnx` has ONNX Runtime.
local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local pipelines = require "spec.export.pipelines"
local runners = require "spec.export.runners"
local samples = require "spec.storage.samples"

describe("a random pipeline", function()
  for seed = 1, 2 * pipelines.ROUND do
    it(("of seed %d agrees with its Lua and C exports"):format(seed), function()
      local model, data = pipelines.make(seed)
      runners.assert_agree(model, data, runners.lua(model, data, seed % 2 == 0 and "luajit" or "lua5.4"))
      runners.assert_agree(model, data, runners.c(model, data))
    end)
  end

  it("keeps each member's own numbering of categories in an ensemble", function()
    local first = cleave.pipeline { cleave.prepare(), cleave.svm() }
    local second =
      cleave.pipeline { cleave.impute(), cleave.onehot { max_categories = 2 }, cleave.linear_svm() }
    local model = samples.fit(cleave.ensemble { first, second, folds = 3 }, samples.messy(14))
    local data = samples.messy(20, 2)
    runners.assert_agree(model, data, runners.lua(model, data, "lua5.4"))
  end)

  it("has the categories that only a part of `columns`, or a step behind it, knows", function()
    local colour = { 'col"our' }
    for _, first in ipairs {
      cleave.columns { { colour, cleave.onehot() } },
      cleave.columns { { colour, cleave.impute() }, { colour, cleave.onehot { max_categories = 2 } } },
      cleave.columns { { { "size" }, cleave.impute() } },
    } do
      local model = samples.fit(cleave.pipeline { first, cleave.prepare(), cleave.svm() }, samples.messy())
      local data = samples.messy(20, 2)
      runners.assert_agree(model, data, runners.lua(model, data, "lua5.4"))
      runners.assert_agree(model, data, runners.c(model, data))
    end
  end)

  it("agrees for an SVM with enough rows to be approximate", function()
    local data = cleave.datasets.moons { rows = 6000, noise = 0.4 }
    local model, few = cleave.svm({ approximate = 32 }):fit(data), data:head(20)
    assert.is_true(model.report.approximate)
    runners.assert_agree(model, few, runners.lua(model, few, "lua5.4"))
  end)

  it("keeps a linear kernel's digits on a large offset", function()
    for new, labels in pairs { [cleave.svm] = { 1, 2, 3 }, [cleave.svr] = false } do
      local clouds = samples.clouds(labels or nil)
      local far = cleave.dataset(clouds:matrix() + 1e8, clouds:labels())
      local model = samples.fit(new { kernel = "linear" }, far)
      runners.assert_agree(model, far, runners.lua(model, far, "lua5.4"))
    end
  end)
end)

describe("an ONNX file", function()
  it("is refused for a column whose name an output needs", function()
    local data = cleave.dataset({ { 1 }, { 2 } }, { 0, 1 }, { features = { "decision" } })
    helpers.raises(function()
      runners.exported(cleave.svm():fit(data), "model.onnx")
    end, 'the column "decision"', "rename")
  end)

  if not runners.onnx_python then
    pending "agrees with cleave in ONNX Runtime (needs CLEAVE_ONNX_PYTHON; see make check-onnx)"
    return
  end

  it("agrees with cleave in ONNX Runtime, for random pipelines", function()
    local cases = {}
    for seed = 1, 6 * pipelines.ROUND do
      cases[seed] = { pipelines.make(seed) }
    end
    local answers = runners.onnx(cases)
    for seed, case in ipairs(cases) do
      local agrees, why = pcall(runners.assert_agree, case[1], case[2], answers[seed])
      assert(agrees, ("seed %d, %s: %s"):format(seed, case[1], why))
    end
  end)

  it("has an input for each column that is used, and fails on a gap that nothing fills", function()
    local prepared = samples.fit(cleave.pipeline { cleave.prepare(), cleave.svm() }, samples.messy())
    local plain = cleave.linear_svm():fit(samples.clouds { 1, 2 })
    local answers = runners.onnx {
      { prepared, samples.messy(5, 2) },
      { plain, samples.clouds({ 1, 2 }, 5) },
      { plain, cleave.dataset { { 1, 0 / 0, 2 } } },
    }
    assert.same({ 'col"our', "size", "income" }, answers[1].inputs)
    assert.same({ "x" }, answers[2].inputs)
    assert.matches("missing or infinite value", answers[3].error)
  end)

  it("keeps distances exact on a large offset, and gives several outputs", function()
    local clouds = samples.clouds { 1, 2, 3 }
    local far = cleave.dataset(clouds:matrix() + 1e7, clouds:labels())
    local several = cleave.dataset(clouds:matrix(), clouds:matrix():totable())
    local svm, net = cleave.svm():fit(far), samples.fit(cleave.mlp { hidden = { 3 }, epochs = 2 }, several)
    local answers = runners.onnx { { svm, far }, { net, several } }
    runners.assert_agree(svm, far, answers[1])
    helpers.near(net:predict(several), answers[2].prediction, 1e-9)
  end)
end)

describe("the programs in docs/export.md", function()
  local page, folder = helpers.read "docs/export.md", helpers.temporary "folder"
  local blocks = {}
  for language, code in page:gmatch "```(%a+)\n(.-)```" do
    blocks[blocks[language] and "luajit" or language] = code
  end

  local function run(command, language)
    local result =
      helpers.run(("mkdir -p %s && cd %s && %s"):format(folder, folder, command), blocks[language])
    assert.equal(0, result.status, result.err)
    return result.out
  end

  it("print the same answer", function()
    run(helpers.executable .. " -", "lua")
    local expected = run("luajit -", "luajit")
    assert.matches("^virginica 0%.9%d\n$", expected)
    assert.equal(expected, run("cc -x c - -lm && ./a.out", "c"))
    if runners.onnx_python then
      assert.equal(expected, run(runners.onnx_python .. " -", "python"))
    end
  end)
end)
