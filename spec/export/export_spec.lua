-- Each export runs on the real thing: five Lua interpreters, and the C compiler.
local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local runners = require "spec.export.runners"
local samples = require "spec.storage.samples"

local INTERPRETERS = { "lua5.1", "lua5.2", "lua5.3", "lua5.4", "luajit" }
local exported = runners.exported

local function check_lua(model, data)
  for _, interpreter in ipairs(INTERPRETERS) do
    runners.assert_agree(model, data, runners.lua(model, data, interpreter))
  end
end

local function check_c(model, data)
  runners.assert_agree(model, data, runners.c(model, data))
end

local function run_c(model, options, main)
  return runners.run_c(exported(model, "model.c", options), main)
end

describe("an export as Lua and as C", function()
  for name, sample in pairs(samples.models()) do
    if not sample[1].family.definition then
      it("predicts as " .. name .. " does", function()
        local model, test = samples.fit(sample[1], sample[2]()), sample[2](60, 2)
        check_lua(model, test)
        check_c(model, test)
      end)
    end
  end

  it("couples the probabilities of two classes, and looks up a precomputed kernel", function()
    local data = samples.clouds({ -1.5, 2 }, 30)
    local gram = cleave.dataset(data.x:dot(data.x:t()), data.y)
    check_lua(cleave.svm({ probability = true }):fit(data), data)
    check_lua(cleave.svm({ kernel = "precomputed" }):fit(gram), gram)
  end)

  it("gives several outputs", function()
    local data = samples.clouds()
    local net =
      samples.fit(cleave.mlp { hidden = { 3 }, epochs = 2 }, cleave.dataset(data.x, data.x:totable()))
    local expected = net:predict { 1, 0, -1 }
    helpers.near(expected, dofile(exported(net, "net.lua")).predict { 1, 0, -1 }, 1e-5)
    local main =
      'double row[] = {1, 0, -1}, y[3]; net_predict_all(row, y); printf("%zu %.9f", net_outputs, y[2]);'
    local count, last = run_c(net, { prefix = "net" }, main).out:match "(%d+) (.*)"
    helpers.near({ 3, expected[3] }, { tonumber(count), tonumber(last) }, 1e-5)
  end)

  it("stays within every Lua's limits on constants", function()
    local names, weights, count = {}, {}, 70000 -- LuaJIT allows 65,536 of each type
    for j = 1, count do
      names[j], weights[j] = "f" .. j, j + 0.5
    end
    local model = cleave.perceptron { epochs = 1, init = { w = weights } }
    samples.fit(model, cleave.dataset(cleave.matrix(2, count), { 1, 2 }, { features = names }))
    local driver = [[
      local model, row = dofile(%q), {}
      for j, name in ipairs(model.features) do row[name] = j == 1 and -1 or 0 end
      local before = model.predict(row)
      row.f70000 = 1
      io.write(before, model.predict(row))]]
    local script = helpers.temporary("driver.lua", driver:format(exported(model, "model.lua")))
    for _, interpreter in ipairs(INTERPRETERS) do
      assert.equal("12", helpers.run({ interpreter, script }).out)
    end
  end)

  it("takes rows by name, leaves out dropped columns' texts, and says what a row lacks", function()
    local model = samples.fit(cleave.pipeline { cleave.prepare(), cleave.linear_svm() }, samples.messy())
    local path = exported(model, "model.lua")
    local module = dofile(path)
    for _, colour in ipairs { "red", "RED", "pink", 0 / 0 } do
      for size = -2, 3 do
        local row = { ['col"our'] = colour, size = size, income = 1 }
        assert.equal(samples.predict(model, row), module.predict(row))
      end
    end
    assert.same(model.classes, module.classes)
    assert.is_nil((helpers.read(path) .. helpers.read(exported(model, "model.c"))):find "secret")
    for reason, row in pairs {
      ["lacks feature size"] = { ['col"our'] = "red", income = 1 },
      ["must be a number, not big"] = { "x", "red", "big", 1 },
      ["expected 4 features"] = { 1, 2, 3, 4, 5 },
    } do
      helpers.raises(function()
        module.predict(row)
      end, reason)
    end
  end)

  it("takes LIBSVM features by index, those that training never saw included", function()
    local model = cleave.svr():fit((samples.sparse()))
    local expected = model:predict(cleave.load(helpers.temporary("test.libsvm", "0 2:1 7:1.5\n")))
    assert.near(expected[1], dofile(exported(model, "model.lua")).predict { [2] = 1, [7] = 1.5 }, 1e-5)
  end)

  it("fails on a missing value that the model does not fill in", function()
    local model = cleave.linear_svm():fit(samples.clouds { 1, 2 })
    helpers.raises(function()
      dofile(exported(model, "model.lua")).predict { 1, 0 / 0, 1 }
    end, "missing")
    local main =
      'double row[] = {1, NAN, 1}; printf("%d %d", !model_label(row), !!isnan(model_predict(row)));'
    assert.equal("1 1", run_c(model, nil, main).out)
  end)

  it("takes an activation's formula only if it is the activation", function()
    local data = samples.clouds { 1, 2 }
    local function halving(formula)
      local activation = { formula = formula }
      function activation.value(z)
        return z / 2
      end
      function activation.slope(z)
        return z * 0 + 0.5
      end
      cleave.register("activation", "half", activation)
      return samples.fit(cleave.mlp { hidden = { 3 }, activation = "half", epochs = 2 }, data)
    end
    check_c(halving "1 / 2 * x * 10 * 1e-1", data)
    for formula, message in pairs {
      ["z / 2"] = "may have only x",
      ["x^1 / 2"] = "pow",
      ["x / 3"] = "`value` gives",
    } do
      helpers.raises(function()
        exported(halving(formula), "model.lua")
      end, message)
    end
  end)

  it("refuses by name what is not built in, and leaves the file alone", function()
    local data = samples.clouds { 1, 2 }
    local same = cleave.define {
      name = "same",
      transform = function(_, rows)
        return rows
      end,
    }
    cleave.register("kernel", "mine", require("cleave.models.kernels").linear.value)
    for name, model in pairs {
      knn = cleave.knn(),
      same = cleave.pipeline { same(), cleave.svm() },
      ['the kernel "mine"'] = cleave.svm { kernel = "mine" },
    } do
      for _, file in ipairs { "model.lua", "model.c", "model.onnx" } do
        local path = helpers.temporary(file, "old")
        helpers.raises(function()
          model:fit(data):export(path)
        end, "cannot export " .. name)
        assert.equal("old", helpers.read(path))
      end
    end
  end)
end)

describe("a model defined in one file", function()
  local nearest_mean = cleave.define {
    name = "spec_nearest_mean",
    task = "classification",
    options = { shrink = 0 },
    axes = { shrink = { 0.99, 0 } },
    fit = function(self, data)
      local means = {}
      for class, label in ipairs(self.classes) do
        local members = data:filter(function(_, y)
          return y == label
        end)
        means[class] = members:matrix():mean(1):row(1)
      end
      return { means = cleave.matrix(means) + 9 * self.options.shrink }
    end,
    decision = function(self, data)
      local means = self.state.means
      return data:matrix():dot(means:t()) * 2 - (means ^ 2):sum(2):t()
    end,
    export = function(self, stages)
      stages:distances(self.state.means)
      stages:map("sqrt(x) * scale", { scale = 2 })
      stages:code({
        lua = "for k = 1, outputs do y[k] = signs[k] * x[k] end",
        c = "for (size_t k = 0; k < outputs; k++) y[k] = signs[k] * x[k];",
      }, { signs = cleave.matrix(1, #self.classes) - 1 })
    end,
  }

  it("is tuned and exported", function()
    local iris = cleave.datasets.iris()
    local model, search = cleave.tune(iris, { model = nearest_mean(), jobs = 1 })
    assert.same({ 2, { shrink = 0 } }, { #search.trials, search.best.params })
    for _, answers in ipairs { runners.lua(model, iris, "luajit"), runners.c(model, iris) } do
      assert.same({ prediction = model:predict(iris) }, answers) -- its stages only rank the classes
    end
    helpers.raises(function()
      exported(model, "model.onnx")
    end, "written in Lua and C alone")
  end)

  it("is exported if it is hebb or adaline", function()
    for _, labels in ipairs { { 1, 2 }, { 1, 2, 3 } } do
      local data = samples.clouds(labels)
      check_lua(cleave.hebb():fit(data), data)
      check_c(cleave.adaline():fit(data), data)
    end
  end)
end)

describe("model:export", function()
  local model = cleave.linear_svm():fit(samples.clouds { 1, 2 })

  it("takes the format from the option, else from the extension", function()
    assert.matches("^solver_type", helpers.read(exported(model, "a.model")))
    assert.matches("^solver_type", helpers.read(exported(model, "a.lua", { format = "liblinear" })))
    assert.matches("^%-%- A model", helpers.read(exported(model, "a.LUA")))
    for reason, options in pairs {
      ["tells no format"] = {},
      ['did you mean "libsvm"'] = { format = "libsmv" },
      ["unknown option 'prefx'"] = { format = "c", prefx = "a" },
      ["a C identifier"] = { format = "c", prefix = "a(); int b" },
    } do
      helpers.raises(function()
        exported(model, "a.txt", options)
      end, reason)
    end
  end)

  it("calls a registered exporter with its own options", function()
    local received
    cleave.register("exporter", "note", function(...)
      received = { ... }
    end)
    local path = exported(model, "a.note", { width = 3 })
    assert.same({ model, path, { format = "note", width = 3 } }, received)
  end)
end)
