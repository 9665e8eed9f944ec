-- Drives each threaded path with enough work for several threads, and compares its bits with one
-- thread's. `make check-threads` runs this file under ThreadSanitizer.
local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local native = require "cleave.native"
local problems = require "spec.support.problems"

local random = cleave.random(1)
local wide, narrow = random:normal(2700, 100), random:normal(3000, 12)

local function labels(x, classes)
  local y, noise = {}, random:normal(x.rows, 1):column(1)
  for i, value in ipairs(x:column(1)) do
    y[i] = classes and math.floor(2 * value + noise[i] / 4) % classes or value + noise[i] / 4
  end
  return y
end

local function first_rows(x, count)
  return cleave.dataset(x, x:column(1)):head(count).x
end

local function fitted(model, x, classes)
  local y = labels(x, classes)
  return function()
    local trained = model:with({}):fit(x, y)
    return classes and model.family.name ~= "mlp" and trained:decision(x) or cleave.matrix(trained:predict(x))
  end
end

local function transformed(transform, x)
  return function()
    return transform:with({}):fit(x):transform(x)
  end
end

local function loaded(path, options)
  return function()
    return cleave.load(path, options).x
  end
end

local function table_file()
  local lines = { "a,b,kind,y" }
  for i = 1, 120000 do
    lines[i + 1] = ("%d.125,%d,k%d,%d"):format(i, i * 7919 % 1000, i % 13, i % 2)
  end
  return helpers.temporary("rows.csv", table.concat(lines, "\n"))
end

local function documents()
  local lines = { "text,y" }
  for i = 1, 3000 do
    local words = {}
    for k = 1, 30 do
      words[k] = "word" .. (i * k * 7919) % 1009
    end
    lines[i + 1] = table.concat(words, " ") .. "," .. i % 3
  end
  return cleave.load(helpers.temporary("texts.csv", table.concat(lines, "\n")))
end

local WORK = {
  ["matrix arithmetic"] = function()
    return (wide * wide + 1):t():copy()
  end,
  ["dense and sparse products"] = function()
    local part = first_rows(wide, 400)
    return part:dot(part:t()) + part:compress():dot(part:t())
  end,
  ["reductions"] = function()
    return cleave.hstack { wide:sum(1), wide:t():sum(2):t() }
  end,
  ["standardize"] = transformed(cleave.standardize(), wide:t()),
  ["normalize"] = transformed(cleave.normalize(), wide),
  ["polynomial features"] = transformed(cleave.polynomial(), narrow),
  ["tfidf"] = function()
    local data = documents()
    return cleave.tfidf({ ngrams = 2 }):fit(data):transform(data).x
  end,
  ["reading a table"] = loaded(table_file()),
  ["reading an array"] = loaded(
    helpers.temporary("images.idx", (">I4I4I4"):pack(0x802, 3000, 100) .. ("abc"):rep(1e5))
  ),
  ["a linear SVM's rows"] = fitted(cleave.linear_svm(), wide, 2),
  ["a linear SVM's planes"] = fitted(cleave.linear_svm(), narrow, 4),
  ["coordinate descent"] = fitted(cleave.linear_svm { C = 0.001 }, first_rows(wide:t(), 60), 3),
  ["the L1 penalty"] = fitted(cleave.linear_svm { C = 0.1, loss = "logistic", penalty = "l1" }, wide, 2),
  ["a sparse Hessian"] = fitted(cleave.linear_svm { loss = "logistic" }, narrow:compress(), 2),
  ["a Cholesky factor"] = fitted(
    cleave.linear_svr { C = 1e4 },
    first_rows(wide, 420) * random:normal(1, 100) ^ 4
  ),
  ["an averaged perceptron"] = fitted(cleave.perceptron { epochs = 1, average = true }, wide, 4),
  ["a pocket perceptron"] = fitted(cleave.perceptron { epochs = 1, pocket = true }, wide, 4),
  ["a Gram matrix"] = fitted(
    cleave.perceptron { epochs = 1, form = "dual", kernel = "rbf" },
    first_rows(wide, 500),
    2
  ),
  ["an SVM's kernel rows"] = fitted(cleave.svm { tolerance = 0.1 }, first_rows(wide, 1500), 2),
  ["an SVM's class pairs"] = fitted(cleave.svm { tolerance = 0.1 }, first_rows(narrow, 900), 4),
  ["an SVM with the linear kernel"] = fitted(
    cleave.svm { kernel = "linear", C = 0.001 },
    first_rows(wide, 1200),
    2
  ),
  ["a network"] = fitted(cleave.mlp { hidden = { 96, 32 }, batch = 200, epochs = 1 }, wide, 3),
}

describe("several threads", function()
  it("keep the pool's promises", function()
    local result = helpers.run { helpers.build .. "/checks/pool" }
    assert.equal(0, result.status, result.err)
  end)

  for name, work in pairs(WORK) do
    it("give one thread's result for " .. name, function()
      local alone = native.digest(problems.with_threads(1, work))
      assert.equal(alone, native.digest(problems.with_threads(3, work)))
    end)
  end
end)
