--- Trains all three kinds of model on Fashion-MNIST (Debian's dataset-fashion-mnist), and prints
--- their test accuracy and time.
---
--- With --published it repeats three rows of Xiao, Rasul and Vollgraf (2017, table 3), on
--- standardised pixels and all 60,000 rows, and fails if a score is more than 0.003 below theirs.
local cleave = require "cleave"

local SHORTFALL = 0.003

local published = arg[1] == "--published"
local folder = arg[published and 2 or 1]
if #arg > (published and 2 or 1) or (folder or ""):find "^%-" then
  io.stderr:write "usage: cleave fashion_mnist.lua [--published] [FOLDER]\n"
  os.exit(2)
end

local train, test = cleave.datasets.fashion_mnist(folder)

---@param name string
---@param model cleave.Model
---@param data cleave.Dataset
---@param target? number The published accuracy.
---@return boolean reached
local function try(name, model, data, target)
  local start = cleave.clock()
  model:fit(data)
  local seconds = cleave.clock() - start
  local accuracy = model:score(test)
  local reached = not target or accuracy >= target - SHORTFALL
  local comparison = target and ("%10.3f%s"):format(target, reached and "" or "  missed") or ""
  print(("%-32s %6d %13.4f %8.2f%s"):format(name, #data, accuracy, seconds, comparison))
  return reached
end

print(
  ("%-32s %6s %13s %8s%s"):format(
    "model",
    "rows",
    "test accuracy",
    "seconds",
    published and " published" or ""
  )
)
local perceptron = cleave.perceptron { epochs = 10, average = true }

if published then
  local scaling = cleave.standardize():fit(train)
  train, test = scaling:transform(train), scaling:transform(test)
  local network = cleave.mlp { epochs = 20, schedule = "cosine" }
  local perceptron_reached = try("averaged perceptron, 10 epochs", perceptron, train, 0.782)
  local network_reached = try("network of 100 units, 20 epochs", network, train, 0.871)
  local svm_reached = try("RBF SVM, C = 10", cleave.svm { C = 10 }, train, 0.897)
  os.exit(perceptron_reached and network_reached and svm_reached, true)
end

try("averaged perceptron, 10 epochs", perceptron, train)
try("network of 100 units, 5 epochs", cleave.mlp { epochs = 5 }, train)
try("RBF SVM, C = 10, gamma = 0.01", cleave.svm { C = 10, gamma = 0.01 }, train:head(10000))
