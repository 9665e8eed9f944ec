-- Small data, and one model of every family, for the specs of saving and exporting.
local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local native = require "cleave.native"

local samples = {}

-- Overlapping clouds in three dimensions, with the labels first met in the order given. With no
-- labels the target is a number.
function samples.clouds(labels, count, seed)
  local random, rows, y = native.random(seed or 1), {}, {}
  for i = 1, count or 60 do
    local class = (i - 1) % (labels and #labels or 3) + 1
    local row = { math.cos(2 * class), math.sin(2 * class), 0 }
    for j = 1, 3 do
      row[j] = math.floor(64 * (row[j] + 0.6 * random:normal())) / 64
    end
    rows[i], y[i] = row, 3 * row[1] - row[2] * row[3] + 0.25
    if labels then
      y[i] = labels[class]
    end
  end
  return cleave.dataset(rows, y)
end

-- The same in a LIBSVM file, and as loaded from it.
function samples.sparse(...)
  local path = helpers.temporary "data.libsvm"
  samples.clouds(...):save(path)
  return cleave.load(path), path
end

-- Text, gaps, a skewed column and an ID.
function samples.messy(count, seed)
  local random, rows, y = native.random(seed or 1), {}, {}
  local colours = { "red", 'gr"een\\', "bl]]ue??/", "紫\n*/" }
  for i = 1, count or 80 do
    local colour, size = random:integer(1, #colours), random:normal()
    rows[i] = { "secret" .. i, i % 9 == 0 and 0 / 0 or colours[colour], i % 7 == 0 and 0 / 0 or size }
    rows[i][4] = math.exp(3 * random:normal())
    y[i] = size + colour > 3 and '"); os.exit(3) --' or colour == 1 and "é\r%s" or "plain"
  end
  return cleave.dataset(rows, y, { features = { "id", 'col"our', "size", "income" } })
end

-- By name: an unfitted model, and a function from a count and a seed to data for it.
function samples.models()
  local function clouds(labels)
    return function(count, seed)
      return samples.clouds(labels, count, seed)
    end
  end
  local function sparse(count, seed)
    return (samples.sparse({ 7, -1, 2 }, count, seed))
  end
  local two, three, numbers = clouds { true, false }, clouds { "c", "a", "b" }, clouds()
  return {
    perceptron = { cleave.perceptron { epochs = 3, average = true }, three },
    dual = { cleave.perceptron { epochs = 3, form = "dual", kernel = "poly", coef0 = 1 }, two },
    linear_svm = { cleave.linear_svm { class_weight = { [2] = 0 } }, sparse },
    linear_svr = { cleave.linear_svr(), numbers },
    mlp = { cleave.mlp { hidden = { 4, 3 }, epochs = 3, rate = 0.1, batch = 8, patience = false }, three },
    mlp_regression = {
      cleave.mlp { hidden = { 3 }, epochs = 3, activation = "tanh", patience = false },
      numbers,
    },
    bp = { cleave.bp { epochs = 3, rate = 4 }, two },
    svm = { cleave.svm(), sparse },
    svm_probability = { cleave.svm { kernel = "linear", probability = true }, three },
    svr = { cleave.svr { kernel = "sigmoid", gamma = 0.1 }, numbers },
    oneclass = { cleave.oneclass(), numbers },
    knn = { cleave.knn { k = 3 }, three },
    hebb = { cleave.hebb(), two },
    adaline = { cleave.adaline { epochs = 3 }, two },
    prepared = { cleave.pipeline { cleave.prepare(), cleave.linear_svm() }, samples.messy },
    transformed = {
      cleave.pipeline {
        cleave.impute(),
        cleave.onehot { max_categories = 3 },
        cleave.standardize(),
        cleave.minmax(),
        cleave.polynomial(),
        cleave.normalize(),
        cleave.perceptron { epochs = 3 },
      },
      samples.messy,
    },
  }
end

-- Calls `f` with notices silenced, and passes on its results.
function samples.quietly(f, ...)
  local arguments = table.pack(...)
  return select(
    2,
    helpers.notices(function()
      return f(table.unpack(arguments, 1, arguments.n))
    end)
  )
end

function samples.fit(model, data, options)
  return samples.quietly(model.fit, model, data, options)
end

function samples.predict(model, data)
  return samples.quietly(model.predict, model, data)
end

return samples
