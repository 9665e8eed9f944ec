--- k-nearest neighbours learns nothing, and pays at each prediction by visiting every training row.
--- An SVM visits its support vectors, and a perceptron takes one dot product.
local cleave = require "cleave"

---@param rows integer
---@param seed integer
---@return cleave.Dataset
local function clouds(rows, seed)
  return cleave.datasets.blobs { classes = 2, features = 10, noise = 2, rows = rows, seed = seed }
end

local SIZES = { 100, 400, 1600, 6400 }
local test = clouds(200, 2)

local curves = {}

---@param name string
---@param model cleave.Model
---@param products fun(rows: integer): integer
local function measure(name, model, products)
  local curve = { name = name, x = SIZES, y = {} }
  for i, rows in ipairs(SIZES) do
    model:fit(clouds(rows, 1))
    local start = cleave.clock()
    model:predict(test)
    curve.y[i] = (cleave.clock() - start) / #test * 1e6
    print(("%-10s %6d %9.3f %13d %13.2f"):format(name, rows, model:score(test), products(rows), curve.y[i]))
  end
  table.insert(curves, curve)
end

print "model        rows  accuracy  dot products  microseconds"
measure("k-NN", cleave.knn(), function(rows)
  return rows
end)
local svm = cleave.svm()
measure("SVM", svm, function()
  return #svm:support()
end)
measure("perceptron", cleave.perceptron { average = true, epochs = 10 }, function()
  return 1
end)

print()
cleave.plot.lines(
  curves,
  { ylabel = "microseconds a prediction", xlabel = "training rows", log_x = true, log_y = true, height = 20 }
)
