-- The same work for an earlier release and for this code. It uses only calls that both have.
local cleave = require "cleave"

local work = {}

local function messy()
  local rows, labels, colours = {}, {}, { "red", "green", "blue" }
  for i = 1, 90 do
    local size = (i * 37 % 23) / 4
    rows[i] = { "id" .. i, i % 11 == 0 and 0 / 0 or colours[i % 3 + 1], i % 7 == 0 and 0 / 0 or size }
    labels[i] = size + i % 3 > 3.5 and "large" or "small"
  end
  return cleave.dataset(rows, labels, { features = { "id", "colour", "size" } })
end

local function numbers()
  local x = cleave.datasets.iris():matrix()
  return cleave.dataset(x, (x:sum(2) / 10):column(1))
end

local iris, moons = cleave.datasets.iris, cleave.datasets.moons

local centroid = cleave.define {
  name = "released_centroid",
  task = "regression",
  fit = function(_, data)
    return { centre = data:matrix():mean(1) }
  end,
  predict = function(self, data)
    return ((data:matrix() - self.state.centre) ^ 2):sum(2):column(1)
  end,
}

-- By name: a model, its data, and whether more epochs from its saved state are compared too.
work.models = {
  perceptron = { cleave.perceptron { epochs = 3, average = true }, iris, true },
  dual = { cleave.perceptron { epochs = 3, form = "dual", kernel = "rbf" }, moons, true },
  mlp = {
    cleave.mlp { hidden = { 6, 5 }, epochs = 4, rate = 0.01, batch = 16, patience = false },
    iris,
    true,
  },
  mlp_regression = { cleave.mlp { hidden = { 5 }, epochs = 4, activation = "tanh" }, numbers, true },
  bp = { cleave.bp { epochs = 5, momentum = 0.5 }, moons, true },
  svm = { cleave.svm { probability = true }, iris },
  nu_svm = { cleave.svm { nu = 0.3, kernel = "poly" }, moons },
  svr = { cleave.svr(), numbers },
  oneclass = { cleave.oneclass(), moons },
  linear_svm = { cleave.linear_svm(), iris },
  linear_svr = { cleave.linear_svr(), numbers },
  knn = { cleave.knn(), iris },
  hebb = { cleave.hebb(), moons },
  adaline = { cleave.adaline { epochs = 5 }, iris, true },
  defined = { centroid(), numbers },
  prepared = { cleave.pipeline { cleave.prepare(), cleave.svm() }, messy },
  transformed = {
    cleave.pipeline {
      cleave.impute(),
      cleave.onehot(),
      cleave.standardize(),
      cleave.minmax(),
      cleave.polynomial(),
      cleave.normalize(),
      cleave.linear_svm(),
    },
    messy,
  },
}

-- A model's predictions, and its decision values if it has them.
function work.answers(model, data)
  local has_decisions = model.classes and not tostring(model):find "^knn"
  return { predictions = model:predict(data), decisions = has_decisions and model:decision(data):totable() }
end

local function bowl(point)
  return (point.x - 2) ^ 2
end

-- By name: the options of a sweep, as a function of the values to try.
work.sweeps = {
  model = function(values)
    return { model = cleave.svm(), data = iris(), space = { C = values } }
  end,
  pipeline = function(values)
    return {
      model = cleave.pipeline { cleave.prepare(), cleave.svm() },
      data = messy(),
      space = { C = values },
    }
  end,
  network = function(values)
    return { model = cleave.mlp { hidden = { 3 } }, data = iris(), space = { epochs = values } }
  end,
  objective = function(values)
    return { objective = bowl, goal = "min", space = { x = values } }
  end,
}

return work
