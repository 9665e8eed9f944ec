local cleave = require "cleave"
local helpers = require "spec.support.helpers"

local it_with_data = helpers.with_data(it, pending)

describe("the hard-margin SVM", function()
  local function alphas(model, count)
    local rows, values = model:support()
    local all = cleave.matrix(1, count)
    for k, row in ipairs(rows) do
      all:set(1, row, values[k])
    end
    return all:row(1)
  end
  local XOR, XOR_LABELS = { { -1, 1 }, { 1, -1 }, { -1, -1 }, { 1, 1 } }, { 1, 1, -1, -1 }

  it("solves the three-point example", function()
    local model = cleave
      .svm({ kernel = "linear", C = math.huge })
      :fit({ { 3, 3 }, { 4, 3 }, { 1, 1 } }, { 1, 1, -1 })
    helpers.near({ { 0.5, 0.5 }, -2 }, { model:weights() }, 1e-9)
    helpers.near({ 0.25, 0, 0.25 }, alphas(model, 3), 1e-9)
    assert.near(math.sqrt(2), model:margin(), 1e-9)
    assert.near(-math.sqrt(2), model:distance { 1, 1 }, 1e-9)
    assert.near(-0.25, model.report.objective, 1e-9)
  end)

  it("solves the five-point example", function()
    local X = { { 1, 2 }, { 2, 3 }, { 3, 3 }, { 2, 1 }, { 3, 2 } }
    local model = cleave.svm({ kernel = "linear", C = math.huge }):fit(X, { 1, 1, 1, -1, -1 })
    helpers.near({ { -1, 2 }, -2 }, { model:weights() }, 1e-8)
    helpers.near({ 0.5, 0, 2, 0, 2.5 }, alphas(model, 5), 1e-8)
  end)

  it("solves XOR with the quadratic kernel", function()
    local model =
      cleave.svm({ kernel = "poly", degree = 2, gamma = 1, coef0 = 1, C = math.huge }):fit(XOR, XOR_LABELS)
    helpers.near({ 0.125, 0.125, 0.125, 0.125 }, alphas(model, 4), 1e-9)
    assert.near(-0.3 * 2, model:decision { 0.3, 2 }, 1e-8)
  end)

  it("says when the classes are not separable", function()
    for _, data in ipairs { cleave.dataset(XOR, XOR_LABELS), cleave.datasets.circles() } do
      local _, report = helpers.notices(function()
        return cleave.svm({ kernel = "linear", C = math.huge }):fit(data).report
      end)
      assert.is_false(report.converged)
      assert.matches("not separable", report.reason)
    end
  end)
end)

describe("LIBSVM 3.37's answers", function()
  -- LIBSVM calls the first label of a file positive, which in heart_scale is our second class.
  for _, case in ipairs {
    { "rbf", "svm", {}, -100.877292, 0.424508, 234 },
    { "linear", "svm", { kernel = "linear" }, -92.473359, -1.049100, 229 },
    { "poly", "svm", { kernel = "poly" }, -131.800253, -0.165708, 232 },
    { "sigmoid", "svm", { kernel = "sigmoid" }, -110.099366, -0.334334, 230 },
    { "weighted", "svm", { class_weight = { [1] = 3 } }, -162.029983, -0.424900, 226 },
    { "nu-SVC", "svm", { nu = 0.5 }, 9.563630, 0.226564, 229 },
    { "one-class", "oneclass", {}, 3366.935440, 54.425723 },
    { "epsilon-SVR", "svr", { C = 10 }, -14035.931147, -28.130702, 16.6749 },
    { "nu-SVR", "svr", { C = 10, nu = 0.5 }, -12812.006871, -29.672587, 16.8848 },
  } do
    local name, family, options, objective, rho, quality = table.unpack(case)
    it_with_data(name .. " has its objective and bias", function(folder)
      local data =
        cleave.load(folder .. (family == "svr" and "/libsvm/housing_scale" or "/libsvm/heart_scale"))
      local model = cleave[family](options):with({ gamma = "auto", tolerance = 1e-6 }):fit(data)
      assert.near(objective, model.report.objective, 1e-5 * math.abs(objective))
      assert.near(
        family == "svm" and -rho or rho,
        model.family.snapshot(require("cleave.estimator").instance(model)).rho[1],
        1e-3
      )
      if family == "svm" then
        assert.near(quality, model:score(data) * #data, 1e-9)
      elseif family == "svr" then
        assert.near(quality, cleave.evaluate(model, data).mse, 1e-3)
      end
    end)
  end

  for _, case in ipairs {
    { "svmguide1", "raw", {}, 2677 },
    { "svmguide1", "scaled", {}, 3846 },
    { "svmguide1", "scaled", { C = 2, gamma = 2 }, 3875 },
    { "svmguide3", "raw", {}, 1 },
    { "svmguide3", "scaled", {}, 5 },
    { "svmguide3", "scaled", { C = 128, gamma = 0.125 }, 36 },
    { "a1a", "raw", { gamma = 0.05 }, 26072 },
    { "a9a", "raw", { gamma = 0.05 }, 13853 },
    { "dna.scale", "raw", { C = 8, gamma = 1 / 64 }, 1132 },
  } do
    local file, form, options, correct = table.unpack(case)
    it_with_data(("%s, %s, gets %d test rows right"):format(file, form, correct), function(folder)
      local path = folder .. "/libsvm/" .. file
      local model, test = cleave.svm({ gamma = "auto" }):with(options), cleave.load(path .. ".t")
      model = form == "scaled" and cleave.pipeline { cleave.minmax(), model } or model
      assert.near(correct, model:fit(cleave.load(path)):score(test) * #test, 0.001 * #test)
    end)
  end
end)

describe("svm:kkt", function()
  it("takes plain rows and labels, as fit does", function()
    local x, y = { { 3, 3 }, { 4, 3 }, { 1, 1 } }, { 1, 1, -1 }
    local model = cleave.svm({ kernel = "linear", C = math.huge }):fit(x, y)
    assert.near(0, model:kkt(x, y), 1e-6)
    assert.is_true(model:kkt({ { 3, 3 }, { 0, 0 }, { 1, 1 } }, y) > 1)
  end)
end)
