-- What the estimator base promises: private state, one life cycle, and composites that need no code of their own.
local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local parts = require "cleave.estimator.parts"
local tables = require "cleave.tables"
local wrapper = require "cleave.model.wrapper"

local iris, moons = cleave.datasets.iris(), cleave.datasets.moons()

local function raises(call, ...)
  helpers.raises(call, "estimator_spec.lua", ...)
end

local function piped(model)
  return cleave.pipeline { cleave.standardize(), model }
end

local MODELS = {
  svm = cleave.svm(),
  mlp = cleave.mlp { epochs = 3 },
  perceptron = cleave.perceptron { epochs = 3 },
  linear_svm = cleave.linear_svm(),
  knn = cleave.knn(),
  pipeline = piped(cleave.svm()),
  sweep = cleave.sweep { model = cleave.svm(), space = { C = { 1 } }, folds = 2, jobs = 1 },
}

for name, template in pairs(MODELS) do
  describe("a fitted " .. name, function()
    local option = name == "knn" and "k" or "seed"

    it("is changed by no assignment", function()
      local model = template:with({}):fit(iris)
      local dump, predicted, score = model:dump(), model:predict(iris), model:score(iris)
      raises(function()
        model.options[option] = 500
      end, (":with { %s = "):format(option))
      table.sort(model.classes, function(a, b)
        return a > b
      end)
      model.report.iterations, model.schema.count = -1, 1
      for _, field in ipairs { "options", "classes", "fitted", "report", "task", "family", "schema" } do
        raises(function()
          model[field] = {}
        end, "cannot be assigned")
      end
      pcall(function()
        model.state = {}
      end)
      assert.same({ dump, predicted, score }, { model:dump(), model:predict(iris), model:score(iris) })
      assert.same({ "setosa", "versicolor", "virginica" }, model.classes)
    end)

    it("keeps the user's own fields, whatever the library calls its own", function()
      local model = template:with {}
      model.training, model.note, model.parts, model.vectors = iris, "mine", 1, 2
      assert.is_true(model:fit(iris):score(iris) > 0.3)
      assert.same({ "mine", 1, 2 }, { model.note, model.parts, model.vectors })
      assert.equal(iris, model.training)
      assert.is_nil(model.absent)
    end)

    it("closes to an unfitted model that can be fitted again", function()
      local model = template:with({}):fit(iris)
      local predicted = model:predict(iris)
      do
        local _ <close> = model
      end
      model:close()
      assert.is_false(model.fitted)
      raises(function()
        model:predict(iris)
      end, "is not fitted, since it is closed")
      assert.same(predicted, model:fit(iris):predict(iris))
    end)
  end)
end

describe("an estimator", function()
  it("stays C userdata for the three core types", function()
    for name, type_name in pairs { svm = "SVM", mlp = "Network", perceptron = "Perceptron" } do
      assert.same(
        { "userdata", "cleave." .. type_name },
        { type(MODELS[name]), getmetatable(MODELS[name]).__name }
      )
    end
  end)

  it("prints its report, with the history in brief", function()
    local shown = tostring(piped(cleave.mlp { epochs = 3 }):fit(moons).report)
    assert.matches("^not converged: .*\niterations: 3, in .* s\nobjective: [%d.]+\nhistory: 3 epochs$", shown)
  end)

  it("points an assignment of an option to `with`", function()
    for _, model in ipairs { cleave.svm(), cleave.linear_svm(), piped(cleave.svm()) } do
      raises(function()
        model.C = 10
      end, ":with { C = ")
      raises(function()
        model.options.C = 10
      end, ":with { C = ")
    end
  end)

  it("lends its options to another, and shares no table with it", function()
    local net = cleave.mlp { hidden = { 3 }, epochs = 2 }
    net.options.hidden[1] = 99
    assert.same({ 3 }, cleave.mlp(net.options).options.hidden)
  end)

  it("is left as it was by a refused fit", function()
    local lopsided = cleave.dataset(
      moons:head(30):matrix(),
      tables.map(tables.range(30), function(i)
        return i == 1 and 1 or 0
      end)
    )
    for _, model in ipairs { cleave.svm { nu = 0.5 }, piped(cleave.svm { nu = 0.5 }) } do
      local dump = model:fit(moons):dump()
      for _, options in ipairs { {}, { resume = true } } do
        helpers.notices(function()
          raises(function()
            model:fit(lopsided, options)
          end, "nu")
        end)
        assert.equal(dump, model:dump())
      end
    end
    local scaler = cleave.normalize():fit { { 3, 4 } }
    raises(function()
      scaler:fit { { "text" } }
    end, "holds text")
    assert.same({ 1, 0 }, scaler:transform { 2, 0 })
  end)

  it("is left as it was by a resumed fit that diverges", function()
    local net = cleave.mlp { optimizer = "sgd", epochs = 3, task = "regression" }
    local dump = net:fit({ { 0 }, { 1 } }, { 0.5, 1.5 }):dump()
    raises(function()
      net:fit({ { 1e30 }, { -1e30 } }, { 0.5, 1.5 }, { resume = true })
    end, "diverged")
    assert.equal(dump, net:dump())
  end)

  it("is not loaded with another meaning of its kernel's name", function()
    local own, plain = helpers.temporary "own.cleave", helpers.temporary "plain.cleave"
    local register = 'cleave.register("kernel", "rbf", function(a, b) return a[1] * b[1] end) '
    local show = "print(cleave.load_model(%q):decision { 1, 2 })"
    local save = register .. "cleave.svm():fit(cleave.datasets.moons()):save(%q) " .. show
    local written = helpers.run_lua(save:format(own, own))
    assert.is_number(tonumber(written.out))
    assert.equal(written.out, helpers.run_lua(register .. show:format(own)).out)
    raises(function()
      cleave.load_model(own)
    end, 'needs the kernel "rbf"', "cleave.register")
    cleave.svm():fit(moons):save(plain)
    assert.matches("needs the built%-in kernel", helpers.run_lua(register .. show:format(plain)).err)
  end)

  it("is not loaded with another meaning of a layer's activation", function()
    local path = helpers.temporary "own.cleave"
    local register =
      'cleave.register("activation", "mish", { value = function(z) return z end, slope = function(z) return z ^ 0 end }) '
    local fit = 'cleave.network { layers = { cleave.layers.dense { units = 2, activation = "mish" } }, epochs = 1 }'
      .. (":fit(cleave.datasets.moons()):save(%q) "):format(path)
    local load = ("cleave.load_model(%q)"):format(path)
    assert.equal(0, helpers.run_lua(register .. fit .. load).status)
    raises(function()
      cleave.load_model(path)
    end, 'needs the activation "mish"')
    assert.matches("needs the built%-in activation", helpers.run_lua(fit .. register .. load).err)
  end)

  it("prints a minor option only if it is changed", function()
    assert.is_nil(tostring(cleave.mlp()):find "beta1")
    assert.matches("beta1 = 0.5", tostring(cleave.mlp { beta1 = 0.5 }))
  end)
end)

describe("a mistake", function()
  local model = cleave.svm():fit(moons)

  -- stylua: ignore
  for message, call in pairs {
    ["model:predict: unknown option 'threshold'"] = function() model:predict(moons, { threshold = 0.9 }) end,
    ["model:score: unknown option 'metric'"] = function() model:score(moons, { metric = "f1" }) end,
    ["model:save: unknown option 'format'"] = function() model:save(helpers.temporary "m", { format = "c" }) end,
    ["metrics.f1: unknown option 'bogus'"] = function() cleave.metrics.f1({ 1 }, { 1 }, { bogus = 1 }) end,
    ['a series has no field "style"'] = function() cleave.plot.lines { { name = "a", y = { 1 }, style = "-" } } end,
    ["no method 'fitt'; did you mean 'fit'?"] = function() model:fitt(moons) end,
    ["did you mean 'probability'?"] = function() return piped(model):predict_proba(moons) end,
    ["did you mean cleave.standardize?"] = function() cleave.standardise() end,
    ["did you mean cleave.datasets.iris?"] = function() cleave.datasets.irs() end,
    ["did you mean cleave.metrics.accuracy?"] = function() cleave.metrics.acuracy({ 1 }, { 1 }) end,
    ["did you mean cleave.plot.boundary?"] = function() cleave.plot.boundry(model) end,
    ["no method 'splitt'; did you mean 'split'?"] = function() moons:splitt() end,
    ['named "zebra"; there are '] = function() iris:column "zebra" end,
    ["transform:fit: unknown option 'low'"] = function() cleave.minmax():fit(moons, { low = 0 }) end,
    ["transform:transform: unknown option 'low'"] = function() cleave.minmax():fit(moons):transform(moons, { low = 0 }) end,
    ["data:matrix: unknown option 'sparse'"] = function() moons:matrix { sparse = true } end,
    ["data:describe: unknown option 'all'"] = function() moons:describe { all = true } end,
    ['did you mean "rbf"?'] = function() cleave.svm { kernel = "gaussian" } end,
    ["'eta'; did you mean 'rate'?"] = function() cleave.perceptron { eta = 1 } end,
    ["'lr'; did you mean 'rate'?"] = function() cleave.mlp { lr = 1 } end,
    ["'max_iter'; did you mean 'epochs'?"] = function() cleave.mlp { max_iter = 1 } end,
    ["'gmama'; did you mean 'gamma'?"] = function() cleave.svm { gmama = 1 } end,
    ["'chunk'; it takes "] = function() cleave.load("x.csv", { chunk = 1 }) end,
  } do
    it("is told: " .. message, function()
      helpers.raises(call, message)
    end)
  end

  it("that a defined method blames on its caller is reported at the caller's line", function()
    raises(function()
      cleave.hebb():weights()
    end, "not fitted")
    raises(function()
      cleave.adaline({ epochs = 1, rate = 1e-4 }):fit(iris):weights()
    end, "two classes")
  end)

  it("in a name reads as nil, and leaves other calls of nil their own message", function()
    assert.same({ true, true }, { model.fitt == nil, cleave.standardise == nil })
    raises(function()
      moons.nothing_like_it()
    end, "attempt to call a nil value (field 'nothing_like_it')")
    assert.is_nil(debug.getmetatable(nil))
  end)
end)

describe("a pipeline", function()
  it("has its model's methods, and transforms their rows", function()
    local joined = piped(cleave.svm { kernel = "linear" }):fit(moons)
    assert.same({ joined.model:weights() }, { joined:weights() })
    assert.equal(joined.model:distance(joined:transform { 1, 2 }), joined:distance { 1, 2 })
    assert.equal(
      joined.model:kkt(joined:transform(moons)),
      joined:kkt(moons:matrix():totable(), moons:labels())
    )
    assert.is_nil(piped(cleave.knn()).weights)
  end)

  it("does not guess whether another method takes rows", function()
    local joined = piped(cleave.bp { epochs = 1 }):fit(moons)
    raises(function()
      joined:set_layers(joined:layers())
    end, "model.model:set_layers(")
  end)
end)

describe("a new wrapper", function()
  local shifted = wrapper.family {
    name = "spec_shifted",
    summary = "Adds the mean residual, and a constant, to a regressor's predictions.",
    options = { { name = "by", type = "number", default = 0 } },
    fit = function(self, data, options)
      wrapper.fit_main(self, data, options)
      self.state =
        { residual = (cleave.matrix(data:labels()) - cleave.matrix(parts.main(self):predict(data))):mean() }
    end,
    predict = function(self, data)
      return (cleave.matrix(parts.main(self):predict(data)) + self.state.residual + self.options.by):row(1)
    end,
  }
  local line = cleave.dataset({ { 1 }, { 2 }, { 3 }, { 4 }, { 5 }, { 6 } }, { 1.5, 3, 4.5, 6, 7.5, 9 })
  local model = shifted(cleave.pipeline { cleave.minmax(), cleave.linear_svr() })

  it("reaches its own options and the wrapped ones by `with`", function()
    local changed = model:with { by = 1, C = 9, ["minmax.low"] = -2, ["1.high"] = 3 }
    assert.same({ 1, 9 }, { changed.options.by, changed.options.C })
    assert.same({ low = -2, high = 3 }, changed.model.steps[1].options)
    raises(function()
      model:with { low = 0 }
    end, 'did you mean ["minmax.low"]')
  end)

  it("is swept, saved, printed and closed", function()
    local space = { by = { 0, 5 }, C = { 1e-3, 100 }, ["minmax.low"] = { -2 } }
    local search =
      cleave.sweep { model = model, data = line, space = space, folds = 2, metric = "mse", jobs = 1 }
    assert.same({ by = 0, C = 100, ["minmax.low"] = -2 }, search.best.params)
    local fitted = search.model
    assert.same(fitted:predict(line), cleave.restore(fitted:dump()):predict(line))
    assert.same({ fitted.model.model:weights() }, { fitted:weights() })
    assert.matches("^spec_shifted { by = 0 }\n  1. pipeline\n.*1. minmax", tostring(fitted))
    raises(function()
      fitted:export(helpers.temporary "model.c")
    end, "cannot export spec_shifted")
    fitted:close()
    assert.same({ false, false }, { fitted.fitted, fitted.model.steps[1].fitted })
  end)
end)
