-- The sweeps that cleave 0.1 ran to make journal_v1_models.sql. The path is for a small table.
local cleave = require "cleave"

return function(path)
  local file = assert(io.open(path, "w"))
  file:write "tag,ring,mass,label\n"
  for i = 1, 30 do
    file:write(
      ("B%d,%s,%d,%s\n"):format(i, ({ "x", "red", "blue" })[i % 3 + 1], i * 7 % 31, i > 15 and "b" or "a")
    )
  end
  file:close()
  local iris, diabetes, birds = cleave.datasets.iris(), cleave.datasets.diabetes(), cleave.load(path)
  local function sweep(model, data, name, value, metric)
    return { model = model, data = data, space = { [name] = { value } }, folds = 3, metric = metric }
  end
  local scaled = cleave.pipeline { cleave.impute(), cleave.minmax(), cleave.standardize(), cleave.svm() }
  return {
    svm = sweep(cleave.svm(), iris, "C", 2),
    scaled = sweep(scaled, iris, "gamma", 0.5, "f1"),
    prepared = sweep(cleave.pipeline { cleave.prepare(), cleave.linear_svm() }, birds, "C", 2),
    svr = sweep(cleave.svr { kernel = "linear" }, diabetes:head(60), "C", 0.01),
    linear_svr = sweep(cleave.linear_svr(), diabetes, "C", 0.01, "mae"),
    mlp = sweep(cleave.mlp { hidden = { 3 }, epochs = 2 }, iris, "rate", 0.1),
    bp = sweep(cleave.bp { epochs = 2 }, iris, "rate", 0.1),
    perceptron = sweep(cleave.perceptron { epochs = 2 }, iris, "rate", 0.1),
    own_kernel = sweep(
      cleave.svm { C = 2 },
      iris,
      "kernel",
      load "local a, b = ... return math.exp(-(a[1] - b[1]) ^ 2)"
    ),
    knn = sweep(cleave.knn(), iris, "k", 3),
  }
end
