--- A first look: three kinds of model on handwritten digits, then a search for the SVM's C and gamma.
local cleave = require "cleave"

-- The file is installed with the Lua modules. `cleave.datasets.digits()` is the short way to it.
local csv_files = package.path:gsub("%?%.lua", "?.csv")
local digits = cleave.load(assert(package.searchpath("cleave.data.bundled.digits", csv_files)))
local train, test = digits:split { test = 0.25 }
print(("Handwritten digits of 8 x 8 pixels: %d to train on, %d to test with\n"):format(#train, #test))

---@param name string
---@param train_model fun(): cleave.Model
local function compare(name, train_model)
  local start = cleave.clock()
  local model = train_model()
  local seconds = cleave.clock() - start
  print(("%-24s %13.3f %9.3f"):format(name, model:score(test), seconds))
end

print(("%-24s %13s %9s"):format("model", "test accuracy", "seconds"))
compare("perceptron", function()
  return cleave.perceptron({ average = true, epochs = 20 }):fit(train)
end)
compare("network of 100 units", function()
  return cleave.pipeline({ cleave.standardize(), cleave.mlp() }):fit(train)
end)
compare("RBF SVM", function()
  return cleave.svm():fit(train)
end)

local search
compare("RBF SVM, after a sweep", function()
  local space = { C = cleave.powers(2, -3, 5, 2), gamma = cleave.powers(2, -16, -6, 2) }
  search = cleave.sweep { model = cleave.svm(), data = train, space = space }
  return search.model
end)

local best = search.best.params
print(
  ("\nThe sweep tried %d settings on 5 folds, and chose C = %g, gamma = %g.\n"):format(
    #search.trials,
    best.C,
    best.gamma
  )
)
cleave.plot.heatmap(search)
